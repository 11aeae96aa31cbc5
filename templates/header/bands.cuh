// ---- The kernel for a concat of narrow parts
// A thread takes the same columns in several bands of rows, so that it finds their parts only once.

namespace alignsweep::detail {

// A band is `apart` rows. As many warps as it has columns share it, N elements to a thread.
template <class Unit, int N> struct bands_job {
    static constexpr int Items = policy::band_items, apart = warp * N;
    Unit *out;
    int out_pitch;  // in elements
    unsigned phase; // the warps' elements start this far before a band
    bool prefetches;
    concat_source<Unit> source;

    unsigned blocks() const {
        const unsigned bands =
            ceil_div<unsigned>(source.rows + ceil_div(phase, source.cols.value), apart);
        return ceil_div(ceil_div<unsigned>(bands, Items) * source.cols.value,
                        policy::element_block / warp);
    }

    struct column {
        int row;
        unsigned col;
        const char *data; // of row 0
        int pitch;
    };

    template <class Op> ALIGNSWEEP_DEVICE void run(unsigned early, fenced<Op> &) const {
        unsigned nth = (blockIdx.x * policy::element_block + threadIdx.x) / warp;
        const unsigned in_band = source.cols.take_remainder(nth);
        const int first_row = (nth * Items - 1) * apart; // a band early, for the phase
        vec<column, N> mine;
#pragma unroll
        for (int k = 0; k < N; k++) {
            unsigned row =
                (source.cols.value + in_band) * apart + threadIdx.x % warp * N + k - phase;
            mine[k].col = source.cols.take_remainder(row);
            mine[k].row = first_row + row;
        }
        find_parts(mine);
        const auto ready = previous_kernel::await(early);
        if (first_row >= 0 && unsigned(first_row) + (Items + 1) * apart <= source.rows)
            move<true>(ready, mine);
        else
            move<false>(ready, mine);
    }

    // Lanes that read different parameters would take turns, so all read each part.
    ALIGNSWEEP_DEVICE void find_parts(vec<column, N> &mine) const {
#pragma unroll 1
        for (unsigned p = 0; p < source.parts.value; p++) {
            const auto &next = source.list[p];
#pragma unroll
            for (int k = 0; k < N; k++)
                if (mine[k].col >= next.first_col) {
                    mine[k].data = next.data + (mine[k].col - next.first_col) * sizeof(Unit);
                    mine[k].pitch = next.pitch;
                }
        }
    }

    template <bool Inside>
    ALIGNSWEEP_DEVICE void move(previous_kernel, const vec<column, N> &mine) const {
        packed<Unit, 1> element[Items][N];
        unsigned present[Items] = {};
#pragma unroll
        for (int i = 0; i < Items; i++)
#pragma unroll
            for (int k = 0; k < N; k++)
                if (const int row = mine[k].row + i * apart;
                    Inside || unsigned(row) < source.rows) {
                    element[i][k] = load_single(in_global(reinterpret_cast<const Unit *>(
                        mine[k].data + (long long)row * mine[k].pitch)));
                    present[i] |= 1 << k;
                }
#pragma unroll
        for (int i = 0; i < Items; i++) {
            Unit *to =
                in_global(out) + ((long long)(mine[0].row + i * apart) * out_pitch + mine[0].col);
            if (N == 1 && prefetches && present[i] && mine[0].col - 1 >= source.cols.value - 2)
                prefetch_split_sector(to + (mine[0].col > 0));
            store_present(to, end_to_end(element[i]), present[i]);
        }
    }
};

template <class Unit>
cudaError_t run_bands(cudaStream_t stream, const shape<1> &out, const concat_source<Unit> &source) {
    Unit *data = reinterpret_cast<Unit *>(out.data[0]);
    const shape<1> merged = out.merged_output();
    if (merged.is_flat())
        return launch_job(stream,
                          bands_job<Unit, word_elements<Unit>>{data, int(source.cols.value),
                                                               phase_of(data, line / sizeof(Unit)),
                                                               false, source},
                          fenced<unchanged>());
    return launch_job(stream,
                      bands_job<Unit, 1>{data, int(out.dim[1].stride[0]) / out.size[0], 0,
                                         has_costly_gaps(merged), source},
                      fenced<unchanged>());
}

} // namespace alignsweep::detail
