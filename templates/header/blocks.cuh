// ---- The kernel for long rows that are read in the order in which they are written
// A thread owns aligned groups of the output, and shifts each out of the aligned blocks that hold
// it. A group that spans two pieces, or whose blocks would stick out of an array, is a seam. The
// warp lists its seams, and shares out their elements.

namespace alignsweep::detail {

// One input's groups. Its rows run forwards or backwards, or repeat one element.
template <class T, int N, int Items, int Singles, bool MayBeAbsent> struct input_blocks {
    static constexpr int unit = block_unit<T, N>;
    int step;
    long long lowest[Items] = {};
    window<T, N, unit> blocks[Items] = {};
    vec<packed<T, 1>, Singles> singles = {};

    template <class Piece> ALIGNSWEEP_DEVICE void aim(int i, const Piece &of, int a, int position) {
        lowest[i] = of.template address<T>(a, step, position + lowest_of_group<N>(step));
    }

    ALIGNSWEEP_DEVICE bool is_read(int i, unsigned simple) const {
        return simple >> i & !(MayBeAbsent && is_absent(lowest[i]));
    }

    ALIGNSWEEP_DEVICE void fetch(unsigned simple) {
        const auto first = [&](int i) {
            return in_global(reinterpret_cast<const char *>(lowest[i] & -unit));
        };
        if (step) {
#pragma unroll
            for (int i = 0; i < Items; i++)
                if (is_read(i, simple))
                    blocks[i].fetch_body(first(i));
#pragma unroll
            for (int i = 0; i < Items; i++)
                blocks[i].fetch_overhang(first(i),
                                         is_read(i, simple) & (unsigned(lowest[i]) % unit != 0));
        } else {
#pragma unroll
            for (int i = 0; i < Items; i++)
                if (simple >> i & 1)
                    memcpy(blocks[i].word,
                           load_single(in_global(reinterpret_cast<const T *>(lowest[i]))).word,
                           round_up<int>(sizeof(T), 4));
        }
    }

    ALIGNSWEEP_DEVICE packed<T, N * Items> extract() {
        packed<T, N * Items> all;
        if (step) {
#pragma unroll
            for (int i = 0; i < Items; i++)
                all.set(i * N, blocks[i].extract(unsigned(lowest[i]) % unit));
            if (step < 0)
#pragma unroll
                for (int i = 0; i < Items; i++)
                    all.set(i * N, reversed(all.template get<N>(i * N)));
        } else {
#pragma unroll
            for (int i = 0; i < Items; i++)
                all.set(i * N, repeated(blocks[i].word));
        }
        return all;
    }

    static ALIGNSWEEP_DEVICE packed<T, N> reversed(packed<T, N> group) {
        packed<T, N> turned;
        if constexpr (sizeof(T) < 4 && N * sizeof(T) >= 4) {
#pragma unroll
            for (int i = 0; i < group.words; i++)
                turned.word[i] = __byte_perm(group.word[group.words - 1 - i], 0,
                                             sizeof(T) == 1 ? 0x0123 : 0x1032);
        } else {
#pragma unroll
            for (int i = 0; i < N; i++)
                turned.set(i, group.template get<1>(N - 1 - i));
        }
        return turned;
    }

    static ALIGNSWEEP_DEVICE packed<T, N> repeated(const unsigned *element) {
        packed<T, N> group;
#pragma unroll
        for (int i = 0; i < group.words; i++)
            group.word[i] = sizeof(T) < 4 ? __byte_perm(*element, 0, sizeof(T) == 1 ? 0 : 0x1010)
                                          : element[i % ceil_div<int>(sizeof(T), 4)];
        return group;
    }
};

template <class Signature, class Source> struct blocks_job;

template <class Out, int... A, class... In, class Source>
struct blocks_job<numbered<Out, numbers<A...>, In...>, Source> {
    static constexpr int N = group_size<shift16, Out, In...>(), group_bytes = N * sizeof(Out);
    static constexpr int Items = sizeof...(In) > 2 ? 1 : policy::block_items;
    static constexpr int groups = Items * policy::block_threads;
    static constexpr int Singles = Source::singles, seams_at_once = Singles * warp / N;
    piece_list<signature<Out, In...>, Source, groups * N> pieces;
    using piece = listed_piece<sizeof...(In)>;

    // Shared memory holds the seams' results by position, each warp's list of them, and the pieces.
    static constexpr unsigned seams_at = groups * group_bytes, pieces_at = seams_at + groups * 4;
    template <class T> static ALIGNSWEEP_DEVICE T *shared(unsigned byte) {
        return static_cast<T *>(in_shared(shared_start() + byte));
    }

    unsigned blocks() const { return pieces.stretches(); }
    unsigned shared_bytes() const { return pieces_at + pieces.shared_bytes(); }

    template <class Op> ALIGNSWEEP_DEVICE void run(unsigned early, fenced<Op> &op) const {
        const stretch mine = pieces.write(shared<piece>(pieces_at), early);
        run_groups(
            early, op, mine,
            input_blocks<In, N, Items, Singles, Source::has_absent_rows>{pieces.source.step(A)}...);
    }

    template <class Op, class... Blocks>
    ALIGNSWEEP_DEVICE void run_groups(unsigned early, fenced<Op> &op, stretch mine,
                                      Blocks... in) const {
        const unsigned lane = threadIdx.x % warp, first = (threadIdx.x - lane) * Items;
        vec<int, Items> position;
#pragma unroll
        for (int i = 0; i < Items; i++)
            position[i] = (first + lane + i * warp) * N;
        const auto found = find(mine, position);
        unsigned simple = 0;
#pragma unroll
        for (int i = 0; i < Items; i++)
            simple |= unsigned(found[i]->is_simple(position[i])) << i;
        unsigned seams = simple ^ low_bits(Items);
        if (!mine.is_whole)
#pragma unroll
            for (int i = 0; i < Items; i++)
                seams &= ~(unsigned(!found[i]->meets(position[i], N)) << i);

        // Seams are read first. Behind the reads of all other warps, they would hold up this one.
        int *list = shared<int>(seams_at + first * 4);
        int left = list_seams(list, position, seams);
        const bool has_seams = left > 0;
#pragma unroll 1
        for (; left > seams_at_once; left -= seams_at_once, list += seams_at_once) {
            const seam_share share = locate_seams(mine, list, left);
            const auto ready = previous_kernel::await(early);
            finish_seams(ready, op, mine, share, read_each<In>(share.from, A)...);
        }
#pragma unroll
        for (int i = 0; i < Items; i++)
            (in.aim(i, *found[i], A, position[i]), ...);
        const seam_share last = locate_seams(mine, list, left);
        const auto ready = previous_kernel::await(early);
        ((in.singles = read_each<In>(last.from, A)), ...);
        (in.fetch(simple), ...);
        if (has_seams) {
            finish_seams(ready, op, mine, last, in.singles...);
            __syncwarp();
        }
        store_groups(mine, position, found, simple,
                     op.template apply<Out, N * Items, N>(ready, simple, in.extract()...));
    }

    template <int Count>
    ALIGNSWEEP_DEVICE auto find(stretch mine, const vec<int, Count> &position) const {
        return pieces.find(shared<piece>(pieces_at), mine, position);
    }

    ALIGNSWEEP_DEVICE void store_groups(stretch mine, const vec<int, Items> &position,
                                        const vec<const piece *, Items> &found, unsigned simple,
                                        packed<Out, N * Items> all) const {
        Out *out = in_global(pieces.out);
        if (mine.is_whole) {
#pragma unroll
            for (int i = 0; i < Items; i++) {
                auto group = all.template get<N>(i * N);
                if (!(simple >> i & 1))
                    read<group_bytes>(group.word, shared<Out>(position[i] * sizeof(Out)));
                store_group(out + (mine.out + position[0]) + i * warp * N, group);
            }
        } else {
#pragma unroll
            for (int i = 0; i < Items; i++)
                if (simple >> i & 1)
                    store_group(out + int(found[i]->out + position[i]), all.template get<N>(i * N));
        }
    }

    // Lists the positions of the warp's seams, and returns their number.
    static ALIGNSWEEP_DEVICE int list_seams(int *list, const vec<int, Items> &position,
                                            unsigned seams) {
        if (!__any_sync(~0u, seams))
            return 0;
        int count = 0;
#pragma unroll
        for (int i = 0; i < Items; i++) {
            const unsigned lanes = __ballot_sync(~0u, seams >> i & 1);
            if (seams >> i & 1)
                list[count + __popc(lanes & low_bits(threadIdx.x % warp))] = position[i];
            count += __popc(lanes);
        }
        __syncwarp();
        return count;
    }

    struct seam_share {
        vec<places<sizeof...(In)>, Singles> from;
        unsigned present;
        int to[Singles]; // a position in a whole stretch, or else an element of the output
    };

    // The thread's share of the first few of `count` seams.
    ALIGNSWEEP_DEVICE seam_share locate_seams(stretch mine, const int *list, int count) const {
        const int lane = threadIdx.x % warp;
        seam_share share = {};
#pragma unroll
        for (int i = 0; i < Singles; i++)
            if (const int nth = lane / N + i * (warp / N); nth < count) {
                const int position = list[nth] + lane % N;
                const piece &of = *find<1>(mine, {{position}})[0];
                const bool exists = mine.is_whole || of.meets(position, 1);
                share.present |= unsigned(exists) << i;
                share.to[i] = mine.is_whole ? position : of.out + position;
                (locate_single<In>(share.from[i], of, A, position, exists), ...);
            }
        return share;
    }

    template <class T>
    ALIGNSWEEP_DEVICE void locate_single(places<sizeof...(In)> &at, const piece &of, int a,
                                         int position, bool present) const {
        const long long address = of.template address<T>(a, pieces.source.step(a), position);
        at.in[a] = {reinterpret_cast<const char *>(address), 0,
                    present && !(Source::has_absent_rows && is_absent(address))};
    }

    // A whole stretch passes results to their groups' owners, as part of a sector is slow to write.
    template <class Op, class... Read>
    ALIGNSWEEP_DEVICE void finish_seams(previous_kernel ready, fenced<Op> &op, stretch mine,
                                        const seam_share &share, Read... in) const {
        auto all = op.template apply<Out, Singles, 1>(ready, share.present, joined(in)...);
#pragma unroll
        for (int i = 0; i < Singles; i++)
            if (share.present >> i & 1 && mine.is_whole)
                write<sizeof(Out)>(shared<Out>(share.to[i] * sizeof(Out)), all.at(i));
#pragma unroll
        for (int i = 0; i < Singles; i++)
            if (share.present >> i & 1 && !mine.is_whole)
                write<sizeof(Out)>(in_global(pieces.out) + share.to[i], all.at(i));
    }
};

// The output's first dimension must be contiguous.
template <class Signature, int Arrays, class Source, class Op>
cudaError_t run_blocks(cudaStream_t stream, const shape<Arrays> &job, const Source &source,
                       const fenced<Op> &op) {
    const blocks_job<Signature, Source> blocks = {{job, source}};
    return launch_job(stream, blocks, op, policy::block_threads, blocks.shared_bytes());
}

} // namespace alignsweep::detail
