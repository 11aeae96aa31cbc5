// ---- Views as a Source

namespace alignsweep::detail {

template <int Inputs> class strided_source {
    static constexpr int arrays = largest(Inputs, 1);
    indexer<Inputs> element; // from an input's lowest address
    offsets<Inputs> origin = {};
    unsigned cols;
    struct {
        const char *lowest;
        int step;
        unsigned first_roomy, roomy; // the rows that start here are well inside a dense array
    } in[arrays] = {};

  public:
    static constexpr bool has_absent_rows = false;
    one parts;

    explicit strided_source(const shape<1 + Inputs> &job) : cols(unsigned(job.dim[0].extent)) {
        for (int d = 0; Inputs > 0 && d < job.rank; d++)
            element.append(job.dim[d].extent, job.dim[d].stride + 1, job.size + 1);
        for (int a = 1; a <= Inputs; a++) {
            const int size = job.size[a], step = int(job.dim[0].stride[a]) / size;
            const long long clear = 16 / size, roomy = job.span(a) / size - cols + 1 - 2 * clear;
            origin[a - 1] = unsigned(job.data[a] - job.lowest(a)) / size;
            in[a - 1] = {job.lowest(a), step, unsigned(clear + (step < 0 ? cols - 1 : 0)),
                         job.is_dense(a) ? unsigned(largest(roomy, 0)) : 0};
        }
    }

    ALIGNSWEEP_DEVICE int step(int a) const { return in[a].step; }

    template <int Count>
    ALIGNSWEEP_DEVICE vec<places<Inputs>, Count> locate(unsigned,
                                                        vec<unsigned, Count> index) const {
        [[maybe_unused]] const auto offset = element(index, origin);
        vec<places<Inputs>, Count> at = {};
#pragma unroll
        for (int i = 0; i < Count; i++)
#pragma unroll
            for (int a = 0; a < Inputs; a++)
                at[i].in[a] = {in[a].lowest, offset[i][a], true};
        return at;
    }

    ALIGNSWEEP_DEVICE row_piece<Inputs> piece(unsigned early, unsigned row, unsigned) const {
        row_piece<Inputs> whole = {0, cols, locate<1>(early, {{row * cols}})[0], {}};
#pragma unroll
        for (int a = 0; a < Inputs; a++)
            whole.has_room[a] = whole.at.in[a].element - in[a].first_roomy < in[a].roomy;
        return whole;
    }
};

// Whether rows can be read in blocks, and are long enough that few groups are seams.
template <int Arrays> bool suits_blocks(const shape<Arrays> &job, int group) {
    bool has_gaps = !job.is_dense(0);
    for (int a = 1; a < Arrays; a++) {
        const long long step = magnitude(job.dim[0].stride[a]);
        if (step && step != job.size[a])
            return false;
        has_gaps |= step && !job.is_dense(a);
    }
    return job.dim[0].stride[0] == job.size[0] &&
           job.dim[0].extent >=
               group * (has_gaps ? policy::least_gapped_groups : policy::least_groups);
}

template <class Out, class... In, class Op>
cudaError_t run_strided(cudaStream_t stream, const shape<1 + sizeof...(In)> &job,
                        const fenced<Op> &op) {
    const strided_source<sizeof...(In)> source(job);
    constexpr int N = group_size<shift16, Out, In...>();
    if constexpr (are_native<Out, In...> && N >= policy::least_block_group)
        if (suits_blocks(job, N))
            return run_blocks<signature<Out, In...>>(stream, job, source, op);
    return run_elements<signature<Out, In...>>(stream, job, source, op);
}

} // namespace alignsweep::detail
