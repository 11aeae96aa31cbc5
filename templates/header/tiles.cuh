// ---- The kernel for jobs that read in one order and write in another
// A block stages a box of each input. Then each lane picks the elements of aligned output words.
//
// A run of the output is the box's first dimensions, whole, and a stretch of the next one, x. Each
// run of a tile is moved back to start at a sector, so the box reaches a little before the tile in
// x. Of the dimensions that count the runs, two may be cut: y and z. At an array's far ends the box
// is moved back too, so that it is always whole.

namespace alignsweep::detail {

template <int Inputs> struct tile_plan {
    static constexpr int arrays = 1 + Inputs;
    char *out;
    int out_step;    // bytes
    unsigned period; // elements in a sector, or 1 if runs are not moved

    // Along a run, in elements.
    int length, advance, width; // all of it; from tile to tile; what a tile's threads span
    int margin;                 // how far the box reaches before the tile
    bool is_clipped;            // instead, a tile's runs end in partial words
    bool prefetches;            // the sectors at the ends of runs
    bool is_periodic;           // a thread's words lie whole steps of x apart
    divisor inner;              // elements in a step of x
    indexer<Inputs> along;      // in shared memory
    offsets<Inputs> item_step;  // likewise, between a thread's words
    int bias;                   // whole steps of x that keep a position from being negative
    offsets<Inputs> bias_offset;
    unsigned table; // where `along` is tabulated in shared memory, or 0

    indexer<arrays> across; // the runs: in the output, and in shared memory
    divisor run_threads;
    int rounds;     // of a thread along its run
    unsigned turns; // of threads in a tile

    struct {
        divisor box;
        int last_corner;
        offsets<arrays> stride;
    } cut[3];     // x, y, z
    bool y_first; // the order of the tiles
    divisor tiles[3];
    indexer<arrays> batches;
    offsets<arrays> origin;
    unsigned tile_count, shared_bytes, spare; // the last is room for any element
    staged_box in[Inputs];

    unsigned blocks() const { return tile_count; }
};

template <class Signature> struct tiles_job;

template <class Out, int... A, class... In>
struct tiles_job<numbered<Out, numbers<A...>, In...>> : tile_plan<sizeof...(In)> {
    static constexpr int N = word_elements<Out>, Inputs = sizeof...(In);
    static constexpr int Items =
        N * size_of_all<In...> > policy::most_tile_item_bytes ? 1 : policy::tile_items;

    using word_places = vec<offsets<Inputs>, N>;

    // A tile starts `at` along its runs, which exist in [from, to).
    struct stretch {
        int at, from, to;
    };

    template <class Op> ALIGNSWEEP_DEVICE void run(unsigned early, fenced<Op> &op) const {
        const tile_plan<Inputs> &p = *this;
        unsigned rest = blockIdx.x;
        const int first = p.tiles[0].take_remainder(rest), second = p.tiles[1].take_remainder(rest);
        const int start = (p.y_first ? second : first) * p.advance;
        const int wanted[] = {int(p.inner.divide(largest(start - p.margin, 0))),
                              (p.y_first ? first : second) * int(p.cut[1].box.value),
                              int(p.tiles[2].take_remainder(rest) * p.cut[2].box.value)};
        auto origin = p.batches.at(rest, p.origin);
        int corner[3];
#pragma unroll
        for (int d = 0; d < 3; d++) {
            corner[d] = smallest(wanted[d], p.cut[d].last_corner);
#pragma unroll
            for (int a = 0; a <= Inputs; a++)
                origin[a] += corner[d] * p.cut[d].stride[a];
        }

        // From here on, positions along a run count from the box.
        const int before = corner[0] * p.inner.value, at = start - before;
        if (p.table)
            tabulate(at);
        const auto ready = previous_kernel::await(early);
        ((origin[1 + A] = p.in[A].template stage<In>(ready, origin[1 + A])), ...);
        __syncthreads();

        const int from = p.is_clipped ? at : 0;
        const int to = (p.is_clipped ? smallest(start + p.advance, p.length) : p.length) - before;
        const unsigned taken[] = {unsigned(wanted[1] - corner[1]), unsigned(wanted[2] - corner[2])};
        const stretch along_runs = {at, from, to};
        if (p.is_periodic && !p.is_clipped && p.out_step == sizeof(Out) && at >= p.margin &&
            at + p.width <= to)
            write_runs<true>(ready, op, origin, taken, along_runs);
        else
            write_runs<false>(ready, op, origin, taken, along_runs);
    }

    // The tiles before this one have `taken` its first few runs in y and z. In a Plain tile every
    // word is whole, and lies a fixed way from the one before.
    template <bool Plain, class Op>
    ALIGNSWEEP_DEVICE void write_runs(previous_kernel ready, fenced<Op> &op,
                                      offsets<1 + Inputs> origin, const unsigned *taken,
                                      stretch tile) const {
        const tile_plan<Inputs> &p = *this;
#pragma unroll 1
        for (unsigned turn = threadIdx.x; turn < p.turns; turn += policy::tile_block) {
            unsigned run = turn;
            const int in_run = p.run_threads.take_remainder(run);
            if (unsigned rest = run;
                (taken[0] | taken[1]) && (p.cut[1].box.take_remainder(rest) < taken[0] ||
                                          p.cut[2].box.take_remainder(rest) < taken[1]))
                continue;
            const auto start = p.across.at(run, origin);
            const Out *first = reinterpret_cast<Out *>(p.out + (start[0] + tile.at * p.out_step));
            int position = tile.at + in_run * N - phase_of(first, p.period);
            if (!Plain && p.prefetches && in_run == 0)
                prefetch_ends(first, tile);
            word_places word = locate(position, start);
#pragma unroll 1
            for (int round = 0; round < p.rounds; round++)
                write_words<Plain>(ready, op, start, tile, position, word,
                                   packed<In, N * Items>()...);
        }
    }

    ALIGNSWEEP_DEVICE void prefetch_ends(const Out *first, stretch tile) const {
        if (tile.at == 0)
            prefetch_split_sector(first);
        if (tile.to - tile.at <= this->width)
            prefetch_split_sector(first + (tile.to - tile.at));
    }

    // Writes the next few words of a run, and moves `position` and `word` past them.
    template <bool Plain, class Op, class... Picked>
    ALIGNSWEEP_DEVICE void write_words(previous_kernel ready, fenced<Op> &op,
                                       offsets<1 + Inputs> run, stretch tile, int &position,
                                       word_places &word, Picked... in) const {
        const int apart = this->run_threads.value * N,
                  step = Plain ? int(sizeof(Out)) : this->out_step;
        const unsigned first = run[0] + position * step;
        unsigned present = 0;
#pragma unroll
        for (int i = 0; i < Items; i++, position += apart) {
            const auto before = [&](int end) {
                return low_bits(largest(smallest(end - position, N), 0));
            };
            present |= (Plain ? low_bits(N) : before(tile.to) & ~before(tile.from)) << i * N;
            if (!Plain && this->table) // nvcc 13.0 never finishes if this is one expression
                word = look_up(position - tile.at, run);
            else if (!Plain && !this->is_periodic)
                word = locate(position, run);
            (pick<Plain>(in, i, word, A), ...);
        }
        auto results = op.template apply<Out, N * Items, 1>(ready, present, in...);
#pragma unroll
        for (int i = 0; i < Items; i++) {
            // A ragged word may start before the output.
            const std::conditional_t<Plain, unsigned, int> offset = first + i * apart * step;
            store_present(reinterpret_cast<Out *>(in_global(this->out) + offset),
                          results.template get<N>(i * N), present >> i * N, step);
        }
    }

    // Where the elements of a word lie in shared memory. It may start a little before the box.
    ALIGNSWEEP_DEVICE word_places locate(int first, offsets<1 + Inputs> run) const {
        vec<unsigned, N> position;
#pragma unroll
        for (int k = 0; k < N; k++)
            position[k] = first + this->bias + k;
        return this->along(position, {{run[1 + A] - this->bias_offset[A]...}});
    }

    // Where many runs are not periodic, they share a table of `along`. Its 16 bits hold any
    // distance in shared memory.
    using table_entry = vec<unsigned short, Inputs>;
    ALIGNSWEEP_DEVICE table_entry *entry_for(int in_tile) const {
        return static_cast<table_entry *>(in_shared(
            shared_start() + this->table + (in_tile + this->period) * sizeof(table_entry)));
    }

    ALIGNSWEEP_DEVICE void tabulate(int at) const {
#pragma unroll 1
        for (int i = threadIdx.x - this->period; i < this->width; i += policy::tile_block) {
            const auto place = this->along.at(at + i + this->bias);
            *entry_for(i) = {{(unsigned short)(place[A] - this->bias_offset[A])...}};
        }
    }

    ALIGNSWEEP_DEVICE word_places look_up(int in_tile, offsets<1 + Inputs> run) const {
        const table_entry *entry = entry_for(in_tile);
        word_places word;
#pragma unroll
        for (int k = 0; k < N; k++)
            word[k] = {
                {shared_start() + (run[1 + A] - shared_start() + entry[k][A]) % 0x10000 ...}};
        return word;
    }

    // What lies outside a run is read from anywhere in shared memory, and not used.
    template <bool Plain, class T>
    ALIGNSWEEP_DEVICE void pick(packed<T, N * Items> &all, int i, word_places &word, int a) const {
#pragma unroll
        for (int k = 0; k < N; k++) {
            const unsigned address = word[k][a];
            const unsigned inside =
                shared_start() + smallest(address - shared_start(), this->spare);
            read<tiling<alignof(T)>, sizeof(T)>(all.at(i * N + k),
                                                in_shared(Plain ? address : inside));
            word[k][a] += this->item_step[a];
        }
    }
};

} // namespace alignsweep::detail
