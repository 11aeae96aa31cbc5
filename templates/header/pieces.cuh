// ---- The pieces of a stretch of the output
// A piece is a row, or what one part of a `concat` adds to a row. A block lists the pieces of its
// stretch in shared memory, so that a thread need only look its addresses up.
//
// A position is an element's place in the stretch. Groups at aligned positions are aligned in the
// output: if that has gaps, each row is padded to whole sectors.
//
// A Source has `parts` pieces a row, and `piece(early, row, part)` gives one. In it, input a moves
// by `step(a)` elements: 1, -1 or 0. If it `has_absent_rows`, some may read as zeros.

namespace alignsweep::detail {

template <int Inputs> struct row_piece {
    unsigned first_col, cols;
    places<Inputs> at;
    bool has_room[largest(Inputs, 1)]; // the 15 bytes on each side belong to the array too
};

// Stands for the address of a row that reads as zeros. No offset makes it positive.
constexpr long long absent = -(1ll << 62);
ALIGNSWEEP_DEVICE bool is_absent(long long address) { return int(address >> 32) < 0; }

template <int Inputs> struct alignas(16) listed_piece {
    long long in[largest(Inputs, 1)]; // where position 0 would be read
    unsigned first_simple, simple;    // the positions of groups that can be read in blocks
    int first, end;
    unsigned out; // the element at which position 0 would be written

    ALIGNSWEEP_DEVICE bool is_simple(int group) const { return group - first_simple < simple; }
    ALIGNSWEEP_DEVICE bool meets(int from, int count) const {
        return (from < end) & (from + count > first);
    }
    template <class T> ALIGNSWEEP_DEVICE long long address(int a, int step, int position) const {
        return in[a] + position * (step * int(sizeof(T)));
    }
};

// What a group of N elements is shifted out of, and which of them has the lowest address.
template <class T, int N>
constexpr int block_unit = smallest(holding<N * sizeof(T)>, policy::lean_unit);
template <int N> ALIGNSWEEP_DEVICE int lowest_of_group(int step) { return step < 0 ? N - 1 : 0; }

struct output_stretch {
    unsigned row;
    int into;      // that row, in positions
    int near_into; // the same, were no row longer than a stretch
    int out;       // its first element, if it is whole
    bool is_whole; // each position is an element, and they are contiguous
};

template <class Signature, class Source, int Round> class piece_list;

template <class Out, int... A, class... In, class Source, int Round>
class piece_list<numbered<Out, numbers<A...>, In...>, Source, Round> {
    static constexpr int N = group_size<shift16, Out, In...>(), Inputs = sizeof...(In);
    static constexpr unsigned sector_elements = sector / sizeof(Out);
    unsigned cols, rows, entries;
    unsigned coarse = 0;               // bits that padded positions drop, to stay below 2^31
    divisor pitch;                     // of the rows, in such positions
    unsigned near_pitch, near_inverse; // at most length(), so that one multiplication divides by it
    unsigned phase = 0;                // of an output without gaps
    unsigned lead = 0;                 // stretches to read ahead by
    indexer<1> row_start;
    bool has_gaps, prefetches, is_large = false, reads_ahead[largest(Inputs, 1)] = {};

  public:
    using entry = listed_piece<Inputs>;
    Out *out;
    Source source;

    // The output's first dimension must be contiguous.
    template <int Arrays>
    piece_list(const shape<Arrays> &job, const Source &from)
        : cols(unsigned(job.dim[0].extent)), rows(unsigned(job.count() / cols)),
          out(reinterpret_cast<Out *>(job.data[0])), source(from) {
        const shape<1> merged = job.merged_output();
        has_gaps = merged.rank > 1;
        prefetches = has_costly_gaps(merged);
        if (has_gaps) {
            for (int d = 1; d < job.rank; d++)
                row_start.append(job.dim[d].extent, job.dim[d].stride, job.size);
            const unsigned pad = unsigned(job.worst_phase(1, sector_elements));
            while (1 << coarse < N)
                coarse++;
            pitch = divisor(round_up(pad + cols, sector_elements) >> coarse);
        } else {
            pitch = divisor(cols);
            phase = phase_of(out, line / sizeof(Out));
        }
        for (int a = 1; a < Arrays; a++)
            is_large |= reads_ahead[a - 1] = gains_by_reading_ahead(job, a);
        if (is_large)
            lead = unsigned(percent_of_l2(policy::read_ahead_percent) /
                            (length() * size_of_all<Out, In...>));
        near_pitch = smallest(pitch.value << coarse, length());
        near_inverse = ~0u / near_pitch + 1;
        entries = (ceil_div<unsigned>(length(), near_pitch) + 1) * source.parts.value;
    }

    // Of a stretch. A block covers it in rounds.
    ALIGNSWEEP_SHARED int length() const {
        return Inputs > 1 && is_large ? policy::dram_rounds * Round : Round;
    }
    unsigned stretches() const {
        return ceil_div<unsigned>(phase + rows * pitch.value, length() >> coarse);
    }
    unsigned shared_bytes() const { return entries * sizeof(entry); }

    // Every thread of the block calls this.
    ALIGNSWEEP_DEVICE output_stretch write(entry *list, unsigned early) const {
        constexpr unsigned threads = policy::block_threads;
        const output_stretch mine = nth_stretch(blockIdx.x);
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < entries; i += threads)
            list[i] = nth_piece(early, mine, i, prefetches);
        if (lead && blockIdx.x + lead < gridDim.x)
#pragma unroll 1
            for (unsigned i = threads - 1 - threadIdx.x; i < entries; i += threads)
                read_ahead(nth_piece(early, nth_stretch(blockIdx.x + lead), i, false));
        __syncthreads();
        return mine;
    }

    // The piece that each position is in, or the nearest of its row.
    template <int Count>
    ALIGNSWEEP_DEVICE vec<const entry *, Count> find(const entry *list, output_stretch mine,
                                                     const vec<int, Count> &position) const {
        vec<const entry *, Count> found;
#pragma unroll
        for (int i = 0; i < Count; i++)
            found[i] = list + __umulhi(largest(mine.near_into + position[i], 0), near_inverse) *
                                  source.parts.value;
#pragma unroll 1
        for (unsigned left = source.parts.value; left > 1; left -= left / 2)
#pragma unroll
            for (int i = 0; i < Count; i++)
                if (const entry *later = found[i] + left / 2; later->first <= position[i])
                    found[i] = later;
        return found;
    }

  private:
    template <int Arrays> static bool gains_by_reading_ahead(const shape<Arrays> &job, int a) {
        return magnitude(job.dim[0].stride[a]) * job.dim[0].extent >=
                   policy::least_read_ahead_row_bytes &&
               size_t(job.span(a)) > percent_of_l2(policy::most_l2_percent) &&
               is_in_own_memory(job.data[a]);
    }

    ALIGNSWEEP_DEVICE output_stretch nth_stretch(unsigned nth) const {
        const int start = nth * (length() >> coarse) - phase;
        const unsigned row = pitch.divide(largest(start, 0));
        const int into = (start - row * pitch.value) << coarse;
        const int left = smallest((pitch.value << coarse) - into, 2 * length());
        return {row, into, int(near_pitch) - left, start,
                !has_gaps && start >= 0 && unsigned(start) + length() <= rows * cols};
    }

    ALIGNSWEEP_DEVICE entry nth_piece(unsigned early, output_stretch of, unsigned nth,
                                      bool prefetches_ends) const {
        const unsigned part = source.parts.take_remainder(nth), row = of.row + nth;
        if (row >= rows)
            return {};
        const int row_out = has_gaps ? row_start.at(row)[0] : row * cols;
        const unsigned start = (nth * pitch.value << coarse) - of.into +
                               (has_gaps ? phase_of(out + row_out, sector_elements) : 0);
        if (prefetches_ends && part == 0 && start < unsigned(length()))
            prefetch_split_sector(out + row_out);
        if (prefetches_ends && part == 0 && start + cols - 1 < unsigned(length()))
            prefetch_split_sector(out + row_out + cols);

        const row_piece<Inputs> piece = source.piece(early, row, part);
        entry listed = {};
        listed.first = start + piece.first_col;
        listed.end = start + piece.first_col + piece.cols;
        listed.out = row_out - start;
        int head = 0, tail = 0; // elements that keep the blocks of a group inside every input
        (aim<In>(A, piece, listed, head, tail), ...);
        listed.first_simple = listed.first + head;
        listed.simple = largest(int(piece.cols) - head - tail - (N - 1), 0);
        return listed;
    }

    template <class T>
    ALIGNSWEEP_DEVICE void aim(int a, const row_piece<Inputs> &piece, entry &listed, int &head,
                               int &tail) const {
        constexpr int size = sizeof(T), unit = block_unit<T, N>;
        const int step = source.step(a);
        listed.in[a] = piece.at.in[a].exists ? (long long)piece.at.template address<T>(a) : absent;
        listed.in[a] = listed.template address<T>(a, step, -listed.first);
        const int skew =
            unsigned(listed.template address<T>(a, step, lowest_of_group<N>(step))) % unit;
        if (step && skew && !piece.has_room[a]) {
            head = largest(head, (step > 0 ? skew : unit - skew) / size);
            tail = largest(tail, (step > 0 ? unit - skew : skew) / size);
        }
    }

    ALIGNSWEEP_DEVICE void read_ahead(const entry &piece) const {
        const int from = largest(piece.first, 0), to = smallest(piece.end, length());
        if (from < to)
            (read_ahead<In>(A, piece, from, to), ...);
    }

    template <class T>
    ALIGNSWEEP_DEVICE void read_ahead(int a, const entry &piece, int from, int to) const {
        const int step = source.step(a), lowest = step > 0 ? from : to - 1;
        if (reads_ahead[a])
            prefetch_inside(reinterpret_cast<const T *>(piece.template address<T>(a, step, lowest)),
                            to - from);
    }
};

} // namespace alignsweep::detail
