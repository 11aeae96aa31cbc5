// ---- The kernel for any layout: each element is found and read by itself
// Elements are counted in the output's order. A Source says where their inputs lie:
// `locate(early, indices)` gives their `places`. If it reads memory for that, it first awaits the
// kernel before.

namespace alignsweep::detail {

template <int Inputs> struct places {
    struct {
        const char *base;
        unsigned element;
        bool exists; // else it reads as zero
    } in[largest(Inputs, 1)];

    template <class T> ALIGNSWEEP_DEVICE const T *address(int a) const {
        return in_global(reinterpret_cast<const T *>(in[a].base)) + in[a].element;
    }
};

// A job's types, with a number for each input.
template <class Out, class Numbers, class... In> struct numbered;
template <class Out, class... In>
using signature = numbered<Out, std::make_integer_sequence<int, sizeof...(In)>, In...>;
template <int... A> using numbers = std::integer_sequence<int, A...>;

template <class T> constexpr int word_elements = are_native<T> ? largest(1, 4 / sizeof(T)) : 1;

template <class T, int Count>
ALIGNSWEEP_DEVICE packed<T, Count> end_to_end(const packed<T, 1> (&element)[Count]) {
    packed<T, Count> all;
#pragma unroll
    for (int i = 0; i < Count; i++)
        all.set(i, element[i]);
    return all;
}

template <class T, int Count, int Inputs>
ALIGNSWEEP_DEVICE packed<T, Count> read_elements(const vec<places<Inputs>, Count> &at, int a) {
    packed<T, 1> element[Count];
#pragma unroll
    for (int i = 0; i < Count; i++)
        if (at[i].in[a].exists)
            element[i] = load_single(at[i].template address<T>(a));
    return end_to_end(element);
}

// The output, if it has no gaps. Its groups count from a line.
struct dense_output {
    char *data;
    unsigned count;
};

// Any other. Its first dimension is a run that may begin and end within a sector.
struct strided_output {
    char *data;
    unsigned count;
    indexer<1> element;
    divisor run;
    bool prefetches;
};

// Whether to prefetch the sectors at the ends of a merged output's rows.
inline bool has_costly_gaps(const shape<1> &out) {
    return out.rank > 1 && out.is_contiguous(0) &&
           magnitude(out.dim[1].stride[0]) >= policy::least_prefetched_pitch &&
           size_t(out.span(0)) * 2 > percent_of_l2(policy::most_l2_percent);
}

template <class Signature, class Source, class Output> struct elements_job;

template <class Out, int... A, class... In, class Source, class Output>
struct elements_job<numbered<Out, numbers<A...>, In...>, Source, Output> {
    static constexpr bool dense = std::is_same_v<Output, dense_output>;
    static constexpr int N = dense ? word_elements<Out> : 1;
    static constexpr int Items = largest(
        1, smallest(policy::element_bytes / largest(N * int(sizeof(Out)), N *size_of_all<In...>),
                    policy::most_elements / N, policy::most_element_items));
    static constexpr int per_block = N * Items * policy::element_block;
    static constexpr unsigned period = dense && are_native<Out> ? line / sizeof(Out) : 1;
    Output out;
    Source source;

    unsigned blocks() const {
        return ceil_div<unsigned>(out.count + phase_of(reinterpret_cast<Out *>(out.data), period),
                                  per_block);
    }

    template <class Op> ALIGNSWEEP_DEVICE void run(unsigned early, fenced<Op> &op) const {
        Out *data = in_global(reinterpret_cast<Out *>(out.data));
        const int first = blockIdx.x * per_block - phase_of(data, period);
        const unsigned mine = first + (threadIdx.x / warp * warp * Items + threadIdx.x % warp) * N;
        vec<unsigned, N * Items> index;
#pragma unroll
        for (int i = 0; i < N * Items; i++)
            index[i] = mine + i / N * warp * N + i % N;
        if (first >= 0 && first + per_block <= int(out.count))
            return move(early, op, data, index, index, low_bits(N * Items));
        vec<unsigned, N * Items> inside;
        unsigned present = 0;
#pragma unroll
        for (int i = 0; i < N * Items; i++) {
            present |= unsigned(index[i] < out.count) << i;
            inside[i] = smallest(index[i], out.count - 1);
        }
        move(early, op, data, index, inside, present);
    }

    template <class Op>
    ALIGNSWEEP_DEVICE void move(unsigned early, fenced<Op> &op, Out *data,
                                const vec<unsigned, N * Items> &index,
                                const vec<unsigned, N * Items> &inside, unsigned present) const {
        [[maybe_unused]] const auto at = source.locate(early, inside);
        const auto ready = previous_kernel::await(early);
        put(ready, op, data, index[0], inside, present, read_elements<In>(at, A)...);
    }

    template <class Op, class... Read>
    ALIGNSWEEP_DEVICE void put(previous_kernel ready, fenced<Op> &op, Out *data,
                               [[maybe_unused]] unsigned first,
                               [[maybe_unused]] const vec<unsigned, N * Items> &inside,
                               unsigned present, Read... in) const {
        if constexpr (dense) {
            auto all = op.template apply<Out, N * Items, 1>(ready, present, in...);
#pragma unroll
            for (int i = 0; i < Items; i++)
                store_present(data + int(first) + i * warp * N, all.template get<N>(i * N),
                              present >> i * N);
        } else {
            const auto to = out.element(inside);
            if (out.prefetches) {
#pragma unroll
                for (int i = 0; i < Items; i++)
                    prefetch_ends(data + int(to[i][0]), inside[i]);
            }
            auto all = op.template apply<Out, Items, 1>(ready, present, in...);
#pragma unroll
            for (int i = 0; i < Items; i++)
                store_present(data + int(to[i][0]), all.template get<1>(i), present >> i);
        }
    }

    ALIGNSWEEP_DEVICE void prefetch_ends(const Out *element, unsigned index) const {
        const unsigned col = out.run.take_remainder(index);
        if (col == 0 || col + 1 == out.run.value)
            prefetch_split_sector(element + (col > 0));
    }
};

// Runs any job that has a method run(early, op).
template <class Job, class Op>
__global__ void job_kernel(unsigned early, fenced<Op> op, const __grid_constant__ Job job) {
    job.run(early, op);
}

template <class Job, class Op>
cudaError_t launch_job(cudaStream_t stream, const Job &job, const fenced<Op> &op,
                       unsigned block = policy::element_block, unsigned shared_bytes = 0) {
    return launch<job_kernel<Job, Op>>(stream, job.blocks(), block, shared_bytes, op, job);
}

template <class Signature, int Arrays, class Source, class Op>
cudaError_t run_elements(cudaStream_t stream, const shape<Arrays> &job, const Source &source,
                         const fenced<Op> &op) {
    const shape<1> out = job.merged_output();
    const unsigned count = unsigned(out.count());
    if (out.is_flat())
        return launch_job(
            stream, elements_job<Signature, Source, dense_output>{{out.data[0], count}, source},
            op);
    strided_output strided = {
        out.data[0], count, {}, divisor(out.dim[0].extent), has_costly_gaps(out)};
    for (int d = 0; d < out.rank; d++)
        strided.element.append(out.dim[d].extent, out.dim[d].stride, out.size);
    return launch_job(stream, elements_job<Signature, Source, strided_output>{strided, source}, op);
}

} // namespace alignsweep::detail
