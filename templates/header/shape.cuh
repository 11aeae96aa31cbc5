// ---- A job's dimensions, on the host

namespace alignsweep::detail {

constexpr int most_dimensions = 7; // a view's, and the bytes of its element
constexpr long long most_array_bytes = 1ll << 48, most_launch_bytes = 2000000000;

inline long long magnitude(long long x) { return x < 0 ? -x : x; }
inline long long common_divisor(long long a, long long b) {
    return b ? common_divisor(b, a % b) : a;
}

// Array 0 is the output. Strides are in bytes.
template <int Arrays> struct shape {
    struct dimension {
        long long extent, stride[Arrays];
    };
    char *data[Arrays];
    int size[Arrays]; // of an element
    int rank = 0;
    dimension dim[most_dimensions];

    long long count() const {
        long long product = 1;
        for (int d = 0; d < rank; d++)
            product *= dim[d].extent;
        return product;
    }
    long long reach(int a, int d) const { return dim[d].stride[a] * (dim[d].extent - 1); }
    char *lowest(int a) const {
        char *address = data[a];
        for (int d = 0; d < rank; d++)
            address += smallest(reach(a, d), 0);
        return address;
    }
    long long span(int a) const {
        long long bytes = size[a];
        for (int d = 0; d < rank; d++)
            bytes += magnitude(reach(a, d));
        return bytes;
    }
    bool is_contiguous(int d) const {
        for (int a = 0; a < Arrays; a++)
            if (dim[d].stride[a] != size[a])
                return false;
        return true;
    }
    bool is_flat() const { return rank == 1 && is_contiguous(0); }

    // The most elements by which a run of the output starts past a sector, which holds `period` of
    // them. The dimensions from `first` on count the runs.
    long long worst_phase(int first, long long period) const {
        size_t strides = 0;
        for (int d = first; d < rank; d++)
            strides |= dim[d].stride[0];
        return strides % sector ? period - 1 : size_t(data[0]) / size[0] % period;
    }

    // The dimensions along which an array moves, nearest first. Returns how many there are.
    int by_stride(int a, int *order) const {
        int found = 0;
        for (int d = 0; d < rank; d++)
            if (reach(a, d)) {
                const long long stride = magnitude(dim[d].stride[a]);
                int i = found++;
                for (; i > 0 && magnitude(dim[order[i - 1]].stride[a]) > stride; i--)
                    order[i] = order[i - 1];
                order[i] = d;
            }
        return found;
    }

    // Whether every byte of the array's span belongs to it.
    bool is_dense(int a) const {
        int order[most_dimensions];
        long long covered = size[a];
        for (int i = 0, found = by_stride(a, order); i < found; i++) {
            if (magnitude(dim[order[i]].stride[a]) > covered)
                return false;
            covered += magnitude(reach(a, order[i]));
        }
        return true;
    }

    shape slice(int d, long long first, long long extent) const {
        shape part = *this;
        part.dim[d].extent = extent;
        for (int a = 0; a < Arrays; a++)
            part.data[a] += first * dim[d].stride[a];
        return part;
    }

    // The same job, with one dimension counted from its other end.
    void flip(int d) {
        for (int a = 0; a < Arrays; a++) {
            data[a] += reach(a, d);
            dim[d].stride[a] = -dim[d].stride[a];
        }
    }

    // The same job in the order of the output's addresses, with as few dimensions as can be.
    shape simplified() const {
        shape forwards = *this;
        for (int d = 0; d < rank; d++)
            if (dim[d].stride[0] < 0)
                forwards.flip(d);
        shape simple = forwards;
        simple.rank = 0;
        int order[most_dimensions];
        for (int i = 0, found = by_stride(0, order); i < found; i++)
            simple.append(forwards.dim[order[i]]);
        return simple.with_a_dimension();
    }

    // The output alone, in this order, with as few dimensions as can be.
    shape<1> merged_output() const {
        shape<1> out = {{data[0]}, {size[0]}, 0, {}};
        for (int d = 0; d < rank; d++) {
            const typename shape<1>::dimension next = {dim[d].extent, {dim[d].stride[0]}};
            out.append(next);
        }
        return out.with_a_dimension();
    }

    // Adds an outer dimension, or lengthens the last one if every array runs on into it.
    void append(const dimension &next) {
        bool continues = rank > 0;
        for (int a = 0; continues && a < Arrays; a++)
            continues = next.stride[a] == dim[rank - 1].stride[a] * dim[rank - 1].extent;
        if (continues)
            dim[rank - 1].extent *= next.extent;
        else if (next.extent > 1)
            dim[rank++] = next;
    }

    shape &with_a_dimension() {
        if (rank == 0)
            append_contiguous(1);
        return *this;
    }

    void append_contiguous(long long extent) {
        dim[rank].extent = extent;
        for (int a = 0; a < Arrays; a++)
            dim[rank].stride[a] = size[a];
        rank++;
    }

    // Cuts a job into parts whose offsets fit 32 bits, which is far cheaper on a GPU.
    template <class Run> cudaError_t in_launches(const Run &run) const {
        for (int a = 0; a < Arrays; a++)
            if (span(a) > most_launch_bytes) {
                int d = 0;
                for (int other = 1; other < rank; other++)
                    d = magnitude(reach(a, other)) > magnitude(reach(a, d)) ? other : d;
                const long long half = dim[d].extent / 2;
                const cudaError_t error = slice(d, 0, half).simplified().in_launches(run);
                return error ? error
                             : slice(d, half, dim[d].extent - half).simplified().in_launches(run);
            }
        return run(*this);
    }
};

// Whether its extents make sense and, unless it is empty, its pointer and strides too.
template <class T, int Rank> bool is_valid(const view<T, Rank> &array) {
    static_assert(sizeof(T) <= 64, "alignsweep: an element has at most 64 bytes");
    // __half2 and its like are plain bytes, although they declare a copy constructor.
    static_assert(std::is_trivially_destructible_v<T>, "alignsweep: an element is plain bytes");
    double count = 1, span = 1; // which cannot overflow
    for (int d = 0; d < Rank; d++) {
        const double extent = double(array.extent[d]), stride = double(array.stride[d]);
        if (extent < 0)
            return false;
        count *= extent;
        span += (extent - 1) * largest(stride, -stride);
    }
    return count == 0 || (array.data && past_boundary(array.data, alignof(T)) == 0 &&
                          largest(count, span) * sizeof(T) <= double(most_array_bytes));
}

template <class T, int Rank> bool is_empty(const view<T, Rank> &array) {
    for (const long long extent : array.extent)
        if (extent == 0)
            return true;
    return false;
}

// For valid views of one extent, which are not empty.
template <int Rank, class Out, class... In>
shape<1 + sizeof...(In)> shape_of(const view<Out, Rank> &out, const view<In, Rank> &...in) {
    const auto bytes = [](const void *p) { return static_cast<char *>(const_cast<void *>(p)); };
    shape<1 + sizeof...(In)> job = {
        {bytes(out.data), bytes(in.data)...}, {sizeof(Out), sizeof(In)...}, Rank, {}};
    for (int d = 0; d < Rank; d++) {
        const long long moves = out.extent[d] > 1; // else its strides may be anything
        job.dim[d] = {
            out.extent[d],
            {moves * out.stride[d] * int(sizeof(Out)), moves * in.stride[d] * int(sizeof(In))...}};
    }
    return job;
}

// A copy's elements as bytes.
inline shape<2> in_bytes(shape<2> job) {
    const int size = job.size[0];
    job.size[0] = job.size[1] = 1;
    job.append_contiguous(size);
    return job.simplified();
}

} // namespace alignsweep::detail
