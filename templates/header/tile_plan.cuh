// ---- Choosing a job's tiles, on the host

namespace alignsweep::detail {

// Whether some input would be read across its rows, or in rows too short to fill their sectors.
template <int Arrays> bool needs_tiles(const shape<Arrays> &job) {
    for (int a = 1; a < Arrays; a++) {
        int order[most_dimensions];
        if (job.by_stride(a, order) < 2 || !job.dim[0].stride[a])
            continue;
        if (Arrays > 2 && job.span(a) / job.size[a] * policy::least_repeats <= job.count())
            continue; // a small side input stays in the caches
        if (order[0] != 0)
            return true;
        const auto &next = job.dim[order[1]];
        const long long row = magnitude(job.dim[0].stride[a]) * job.dim[0].extent;
        const int longest = order[1] == 1                          ? policy::tiny_row_bytes
                            : next.stride[0] < policy::reuse_bytes ? policy::short_row_bytes
                                                                   : policy::scattered_row_bytes;
        if (row < longest && (order[1] != 1 || magnitude(next.stride[a]) == row))
            return true;
    }
    return false;
}

template <int Arrays> class tile_planner {
    static constexpr int most_shared_bytes = 48 << 10;
    const shape<Arrays> &job;
    tile_plan<Arrays - 1> &plan;
    const long long items; // words that a thread writes at a time
    long long box[most_dimensions];
    int cut[3] = {0, -1, -1}; // the dimensions x, y and z

    // Bytes of an array that the box covers in one piece, and the dimension that would add to them.
    std::pair<long long, int> run_of(int a, const int *order, int moving) const {
        long long bytes = 0;
        for (int i = 0; i < moving; i++) {
            const int d = order[i];
            const long long stride = magnitude(job.dim[d].stride[a]);
            if (bytes && stride > bytes + sector)
                break;
            bytes = stride * box[d];
            if (box[d] < job.dim[d].extent)
                return {bytes, d};
        }
        return {bytes, -1};
    }

    // About twice as much, such that the last tile is not much emptier than the others.
    static long long doubled(long long size, long long extent) {
        return extent > 16 * size ? 2 * size
                                  : ceil_div(extent, largest((extent + size) / (2 * size), 1));
    }

    // Lengthens the shortest of the arrays' runs until the box is full. The output's runs get
    // longer than the inputs', as their ends cost more.
    void grow(long long elements) {
        int order[Arrays][most_dimensions], moving[Arrays];
        for (int a = 0; a < Arrays; a++)
            moving[a] = job.by_stride(a, order[a]);
        for (long long volume = 1;;) {
            const auto can_double = [&](int d) {
                return volume * doubled(box[d], job.dim[d].extent) * 100 <=
                       elements * box[d] * policy::most_tile_percent;
            };
            long long shortest = most_array_bytes;
            int d = 0;
            while (d < job.rank && box[d] == job.dim[d].extent)
                d++;
            if (d == job.rank)
                return;
            for (int a = 0; a < Arrays; a++) {
                const auto [bytes, next] = run_of(a, order[a], moving[a]);
                const long long length = bytes * (a ? policy::output_run_percent : 100);
                if (next >= 0 && length < shortest && can_double(next))
                    shortest = length, d = next;
            }
            if (!can_double(d))
                return;
            const long long larger = doubled(box[d], job.dim[d].extent);
            volume = unsigned(volume) / unsigned(box[d]) * larger;
            box[d] = larger;
        }
    }

    // Fixes a tile's stretch of x, as threads of `word` elements can best share it.
    void plan_runs(int word) {
        int &x = cut[0];
        long long inner = 1;
        while (x + 1 < job.rank && box[x] == job.dim[x].extent &&
               job.dim[x + 1].stride[0] == job.dim[x].stride[0] * box[x] && box[x + 1] > 1)
            inner *= box[x++];
        const long long period = plan.period, length = inner * job.dim[x].extent,
                        stretch = inner * box[x];
        const long long moved = job.worst_phase(x + 1, period);
        const bool is_whole = stretch == length;
        plan.is_clipped = !is_whole && (moved || stretch % period) &&
                          (moved + inner - 1) * 100 > stretch * policy::most_margin_percent;

        // Best are threads whose words lie whole steps of x and whole sectors apart.
        const auto multiple = [](long long a, long long b) { return a / common_divisor(a, b) * b; };
        const long long aligned = largest(period, word);
        const long long wanted = stretch + (is_whole ? moved : plan.is_clipped ? period - 1 : 0);
        long long width = 0;
        for (const long long quantum :
             {items * multiple(inner, aligned), multiple(items * multiple(inner, word), period),
              items * aligned, multiple(items * word, period)})
            if ((width = round_up(wanted, quantum)) * 4 <= wanted * 5)
                break;
        plan.length = int(length);
        plan.width = int(width);
        plan.advance = int(plan.is_clipped ? stretch : width);
        plan.margin = plan.is_clipped ? 0 : int(moved);
        plan.is_periodic = width / items % inner == 0;
        plan.inner = divisor(inner);
        plan.bias = int(round_up(period, inner));
        // A long run needs fewer threads if each goes round several times, on one set of addresses.
        long long apart = width / items, words = width / word;
        for (int d = x + 1; d < job.rank; d++)
            words *= box[d];
        plan.rounds = 1;
        for (; apart % (2 * multiple(inner, aligned)) == 0 && apart >= 2 * word * warp &&
               words >= 2 * plan.rounds * items * policy::least_tile_threads;
             apart /= 2)
            plan.rounds *= 2;
        plan.run_threads = divisor(apart / word);
        const bool on_steps = plan.advance % inner == 0;
        box[x] = smallest(job.dim[x].extent,
                          ceil_div(plan.advance + plan.margin + (on_steps ? 0 : inner - 1), inner));
    }

    // Runs that share their end sectors should meet in L2. Batches would run too far apart.
    bool adjoins_runs(int d) const {
        return Arrays == 2 && d == cut[0] + 1 && job.dim[d].extent <= policy::most_adjoining_runs;
    }

    // Fixes y and z. Any other dimension is in the box whole, or counts batches of tiles.
    void plan_grid() {
        long long batches = 1, tiles[] = {ceil_div(plan.length + plan.margin, plan.advance), 1, 1};
        for (int d = cut[0] + 1, found = 1; d < job.rank; d++)
            if ((box[d] > 1 || adjoins_runs(d)) && box[d] < job.dim[d].extent && found < 3) {
                tiles[found] = ceil_div(job.dim[d].extent, box[d]);
                cut[found++] = d;
            } else if (box[d] < job.dim[d].extent) {
                box[d] = 1;
                plan.batches.append(job.dim[d].extent, job.dim[d].stride);
                batches *= job.dim[d].extent;
            }
        for (int i = 0; i < 3 && cut[i] >= 0; i++) {
            plan.cut[i].box = divisor(box[cut[i]]);
            plan.cut[i].last_corner = int(job.dim[cut[i]].extent - box[cut[i]]);
            for (int a = 0; a < Arrays; a++)
                plan.cut[i].stride[a] = unsigned(job.dim[cut[i]].stride[a]);
        }
        // The side with fewer tiles goes first, so that all of a tile's neighbours run near it.
        if ((plan.y_first = tiles[1] < tiles[0]))
            std::swap(tiles[0], tiles[1]);
        for (int i = 0; i < 3; i++)
            plan.tiles[i] = divisor(tiles[i]);
        plan.tile_count = unsigned(tiles[0] * tiles[1] * tiles[2] * batches);
    }

    // The bits of every distance between two boxes of an array.
    size_t box_starts(int a) const {
        size_t bits = 0;
        for (int d = 0; d < job.rank; d++) {
            const long long extent = job.dim[d].extent;
            const bool is_regular =
                d != cut[0] || (!plan.margin && plan.advance % plan.inner.value == 0);
            if (box[d] < extent)
                bits |= size_t(job.dim[d].stride[a] * (is_regular ? box[d] : 1)) |
                        size_t(job.dim[d].stride[a] * extent);
        }
        return bits;
    }

    long long plan_shared_memory(const int *alignment) {
        long long used = 0, shared[Arrays][most_dimensions] = {}, runs = 1;
        for (int a = 1; a < Arrays; a++) {
            used = plan.in[a - 1].plan(job, a, alignment[a], box, cut[0], box_starts(a), used,
                                       shared[a]);
            plan.origin[a] = unsigned(job.data[a] - job.lowest(a));
            plan.bias_offset[a - 1] = unsigned(plan.bias / plan.inner.value * shared[a][cut[0]]);
            plan.item_step[a - 1] =
                unsigned(plan.width / (items * plan.rounds) / plan.inner.value * shared[a][cut[0]]);
        }
        const auto append = [&](int d) {
            long long strides[Arrays] = {job.dim[d].stride[0]};
            for (int a = 1; a < Arrays; a++)
                strides[a] = shared[a][d];
            if (d <= cut[0])
                return plan.along.append(box[d], strides + 1);
            plan.across.append(box[d], strides);
            runs *= box[d];
        };
        for (int i = 1; i < 3 && cut[i] >= 0; i++)
            append(cut[i]);
        for (int d = 0; d < job.rank; d++)
            if (d != cut[1] && d != cut[2])
                append(d);
        plan.turns = unsigned(runs * plan.run_threads.value);
        return used;
    }

  public:
    tile_planner(const shape<Arrays> &of, tile_plan<Arrays - 1> &into, int at_a_time)
        : job(of), plan(into), items(at_a_time) {}

    // False if the tile does not fit shared memory.
    template <class Out, class... In> bool make(int tile_bytes) {
        plan.out = job.data[0];
        plan.out_step = int(job.dim[0].stride[0]);
        plan.period = are_native<Out> && plan.out_step == sizeof(Out) ? sector / sizeof(Out) : 1;
        for (long long &side : box)
            side = 1;
        grow(tile_bytes / largest(1, size_of_all<In...>));
        plan_runs(word_elements<Out>);
        plan_grid();
        plan.prefetches = plan.period > 1 && has_costly_gaps(job.merged_output());
        const int alignment[] = {0, alignof(In)...};
        const long long used = plan_shared_memory(alignment);
        plan.shared_bytes = unsigned(used + round_up(largest(sizeof(In)...), size_t(16)));
        plan.spare = unsigned(used);
        if (!plan.is_periodic &&
            plan.turns >= policy::least_tabulated_runs * plan.run_threads.value) {
            plan.table = plan.shared_bytes;
            plan.shared_bytes += (plan.period + plan.width) * sizeof...(In) * sizeof(short);
        }
        return plan.shared_bytes <= most_shared_bytes;
    }
};

// The kernel for any job whose offsets fit 32 bits.
template <class Out, class... In, class Op>
cudaError_t run_any_layout(cudaStream_t stream, const shape<1 + sizeof...(In)> &job,
                           const fenced<Op> &op) {
    if constexpr (suits_patches<Out, In...>)
        if (cudaError_t error; run_patches<Out, In...>(stream, job, op, error, numbers<2, 3, 4>()))
            return error;
    if constexpr (sizeof...(In) > 0)
        for (int bytes = needs_tiles(job) ? policy::tile_bytes : 0;
             bytes >= policy::least_tile_bytes; bytes /= 2) {
            tiles_job<signature<Out, In...>> tiles = {};
            if (tile_planner<1 + sizeof...(In)>(job, tiles, tiles.Items)
                    .template make<Out, In...>(bytes))
                return launch_job(stream, tiles, op, policy::tile_block, tiles.shared_bytes);
        }
    return run_strided<Out, In...>(stream, job, op);
}

} // namespace alignsweep::detail
