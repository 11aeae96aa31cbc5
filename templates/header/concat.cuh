// ---- concat
// Parts that are rows of bytes, side by side in the output, share a launch. Any other is a copy.

namespace alignsweep {
namespace detail {

template <class Unit> class concat_batch {
    static constexpr int size = sizeof(Unit);
    cudaStream_t stream;
    shape<1> out = {{}, {size}, 2, {}}; // columns, then rows
    concat_source<Unit> source;
    unsigned count = 0;

  public:
    explicit concat_batch(cudaStream_t on) : stream(on) {}

    cudaError_t flush() {
        if (count == 0)
            return cudaSuccess;
        source.rows = unsigned(out.dim[1].extent);
        source.cols = divisor(out.dim[0].extent), source.parts = divisor(count);
        const bool are_wide = out.dim[0].extent * size >= 16 * policy::least_part_groups * count;
        const cudaError_t error =
            are_wide ? run_blocks<signature<Unit, Unit>>(stream, out, source, fenced<unchanged>())
                     : run_bands(stream, out, source);
        count = 0;
        return error;
    }

    // `bytes` copies contiguous rows. They may be a single one, or of a single byte.
    cudaError_t add(const shape<2> &bytes) {
        const int across = bytes.is_contiguous(0);
        const long long width = across ? bytes.dim[0].extent : 1;
        const auto rows = bytes.rank > across ? bytes.dim[across] : shape<2>::dimension{1, {}};
        const bool adjoins = count > 0 && count < policy::concat_parts &&
                             bytes.data[0] == out.data[0] + out.dim[0].extent * size &&
                             rows.extent == out.dim[1].extent &&
                             rows.stride[0] == out.dim[1].stride[0] &&
                             out.span(0) + width <= most_launch_bytes;
        if (!adjoins) {
            if (const cudaError_t error = flush())
                return error;
            out.data[0] = bytes.data[0];
            out.dim[0] = {0, {size}}, out.dim[1] = {rows.extent, {rows.stride[0]}};
        }
        source.list[count++] = {bytes.data[1], int(rows.stride[1]), unsigned(out.dim[0].extent)};
        out.dim[0].extent += width / size;
        return cudaSuccess;
    }
};

// Calls visit(shape) with the copy of each part that is not empty, until one returns an error.
template <class T, int Rank, class Part, class Visit>
cudaError_t for_each_part(view<T, Rank> out, int axis, const Part *parts, int count, Visit visit) {
    long long before = 0;
    for (int i = 0; i < count; i++) {
        const view<const T, Rank> part = alignsweep::view_of(parts[i]);
        if (is_empty(part))
            continue;
        view<T, Rank> slice = out;
        slice.data += before * out.stride[axis];
        before += slice.extent[axis] = part.extent[axis];
        if (const cudaError_t error = visit(shape_of(slice, part)))
            return error;
    }
    return cudaSuccess;
}

template <class T, int Rank, class Part>
bool parts_fill(const view<T, Rank> &out, int axis, const Part *parts, int count) {
    if (!is_valid(out) || axis < 0 || axis >= Rank || count < 0 || (count && !parts))
        return false;
    long long left = out.extent[axis];
    for (int i = 0; i < count; i++) {
        const view<const T, Rank> part = alignsweep::view_of(parts[i]);
        if (!is_valid(part))
            return false;
        for (int d = 0; d < Rank; d++)
            if (d == axis ? part.extent[d] > left : part.extent[d] != out.extent[d])
                return false;
        left -= part.extent[axis];
    }
    return left == 0;
}

} // namespace detail

// The parts, in order, fill `out` along `axis`. `parts`, views or mdspans, is on the host.
template <class T, int Rank, class Part, class In = detail::element_of<Part>>
cudaError_t concat(cudaStream_t stream, view<T, Rank> out, int axis, const Part *parts, int count) {
    using namespace detail;
    static_assert(std::is_same_v<T, In>, "alignsweep: concat does not convert");
    if (!parts_fill(out, axis, parts, count))
        return cudaErrorInvalidValue;
    if (is_empty(out))
        return cudaSuccess;
    const shape<1> whole = shape_of(out);
    const auto check = [&](const shape<2> &job) {
        return !is_in_place(job, 1) && share_a_byte(whole, job, 1) ? cudaErrorInvalidValue
                                                                   : cudaSuccess;
    };
    if (overlaps_itself(whole) || for_each_part(out, axis, parts, count, check))
        return cudaErrorInvalidValue;

    concat_batch<row_unit<T>> batch(stream);
    const auto run = [&](const shape<2> &job) {
        const shape<2> bytes = in_bytes(job);
        if (bytes.rank > 1 + bytes.is_contiguous(0))
            return copy_shape<T>(stream, job);
        return job.in_launches([&](const shape<2> &part) { // mostly the whole job
            return batch.add(&part == &job ? bytes : in_bytes(part));
        });
    };
    const cudaError_t error = for_each_part(out, axis, parts, count, run);
    return error ? error : batch.flush();
}

// The same into an mdspan.
template <class Out, class Part, class = detail::if_any_is_mdspan<Out>>
cudaError_t concat(cudaStream_t stream, const Out &out, int axis, const Part *parts, int count) {
    return alignsweep::concat(stream, alignsweep::view_of(out), axis, parts, count);
}

} // namespace alignsweep
