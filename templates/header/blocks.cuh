// ---- The kernel for long rows that are read in the order in which they are written
// A thread owns aligned groups of the output, and shifts each out of the aligned blocks that hold
// it. A group that spans two pieces, or whose blocks would stick out of an array, is a seam. The
// warp lists its seams, and shares out their elements.

namespace alignsweep::detail {

// One input's groups. Its rows run forwards or backwards, or repeat one element.
template <class T, int N, int Items, bool MayBeAbsent> struct input_blocks {
    static_assert(sizeof(T) <= 4 && N * sizeof(T) % 4 == 0);
    static constexpr int unit = block_unit<T, N>;
    int step;
    long long lowest[Items] = {};
    window<T, N, unit> blocks[Items] = {};
    long long single_at = 0; // the thread's element of a seam
    packed<T, 1> single = {};

    template <class Piece> ALIGNSWEEP_DEVICE void aim(int i, const Piece &of, int a, int position) {
        lowest[i] = of.template address<T>(a, step, position + lowest_of_group<N>(step));
    }

    template <class Piece> ALIGNSWEEP_DEVICE void aim_single(const Piece &of, int a, int position) {
        single_at = of.template address<T>(a, step, position);
    }

    ALIGNSWEEP_DEVICE void fetch_single(bool exists) {
        single = {};
        if (exists && !(MayBeAbsent && is_absent(single_at)))
            single = load_single(in_global(reinterpret_cast<const T *>(single_at)));
    }

    ALIGNSWEEP_DEVICE bool is_read(int i, unsigned simple) const {
        return (simple >> i & 1) & !(MayBeAbsent && is_absent(lowest[i]));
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
                                         is_read(i, simple) ? unsigned(lowest[i]) % unit : 0);
        } else {
#pragma unroll
            for (int i = 0; i < Items; i++)
                if (simple >> i & 1)
                    blocks[i].word[0] =
                        load_single(in_global(reinterpret_cast<const T *>(lowest[i]))).word[0];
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
                all.set(i * N, repeated(blocks[i].word[0]));
        }
        return all;
    }

    static ALIGNSWEEP_DEVICE packed<T, N> reversed(packed<T, N> group) {
        packed<T, N> turned;
#pragma unroll
        for (int i = 0; i < group.words; i++)
            turned.word[i] = __byte_perm(group.word[group.words - 1 - i], 0,
                                         sizeof(T) == 1   ? 0x0123
                                         : sizeof(T) == 2 ? 0x1032
                                                          : 0x3210);
        return turned;
    }

    static ALIGNSWEEP_DEVICE packed<T, N> repeated(unsigned element) {
        packed<T, N> group;
#pragma unroll
        for (int i = 0; i < group.words; i++)
            group.word[i] = __byte_perm(element, 0,
                                        sizeof(T) == 1   ? 0
                                        : sizeof(T) == 2 ? 0x1010
                                                         : 0x3210);
        return group;
    }
};

template <class Signature, class Source> struct blocks_job;

template <class Out, int... A, class... In, class Source>
struct blocks_job<numbered<Out, numbers<A...>, In...>, Source> {
    static constexpr int N = group_size<shift16, Out, In...>(), group_bytes = N * sizeof(Out);
    static constexpr int Items = sizeof...(In) > 2 ? 1 : policy::block_items;
    static constexpr int groups = Items * policy::block_threads;
    static constexpr int seams_at_once = warp / N;
    piece_list<signature<Out, In...>, Source, groups * N> pieces;
    using piece = listed_piece<sizeof...(In)>;

    // Shared memory holds the seams' results by position, each warp's list of them, and the pieces.
    static constexpr unsigned seams_at = groups * group_bytes, pieces_at = seams_at + groups * 4;
    template <class T> static ALIGNSWEEP_DEVICE T *shared(unsigned byte) {
        return static_cast<T *>(in_shared(shared_start() + byte));
    }

    static ALIGNSWEEP_DEVICE Out *passed(unsigned position) {
        return shared<Out>(position % (groups * N) * sizeof(Out));
    }

    unsigned blocks() const { return pieces.stretches(); }
    unsigned shared_bytes() const { return pieces_at + pieces.shared_bytes(); }

    template <class Op> ALIGNSWEEP_DEVICE void run(unsigned early, fenced<Op> &op) const {
        const output_stretch mine = pieces.write(shared<piece>(pieces_at), early);
#pragma unroll 1
        for (int start = 0; start < pieces.length(); start += groups * N)
            run_groups(
                early, op, mine, start,
                input_blocks<In, N, Items, Source::has_absent_rows>{pieces.source.step(A)}...);
    }

    template <class Op, class... Blocks>
    ALIGNSWEEP_DEVICE void run_groups(unsigned early, fenced<Op> &op, output_stretch mine,
                                      int start, Blocks... in) const {
        const unsigned lane = threadIdx.x % warp, first = (threadIdx.x - lane) * Items;
        vec<int, Items> position;
#pragma unroll
        for (int i = 0; i < Items; i++)
            position[i] = start + (first + lane + i * warp) * N;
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
            const seam_element next = aim_at_seam(mine, list, left, in...);
            const auto ready = previous_kernel::await(early);
            (in.fetch_single(next.exists), ...);
            finish_seam(ready, op, mine, next, in.single...);
        }
#pragma unroll
        for (int i = 0; i < Items; i++)
            (in.aim(i, *found[i], A, position[i]), ...);
        const seam_element last = aim_at_seam(mine, list, left, in...);
        const auto ready = previous_kernel::await(early);
        (in.fetch_single(last.exists), ...);
        (in.fetch(simple), ...);
        if (has_seams) {
            finish_seam(ready, op, mine, last, in.single...);
            __syncwarp();
        }
        store_groups(mine, position, found, simple,
                     op.template apply<Out, N * Items, N>(ready, simple, in.extract()...));
    }

    template <int Count>
    ALIGNSWEEP_DEVICE auto find(output_stretch mine, const vec<int, Count> &position) const {
        return pieces.find(shared<piece>(pieces_at), mine, position);
    }

    ALIGNSWEEP_DEVICE void store_groups(output_stretch mine, const vec<int, Items> &position,
                                        const vec<const piece *, Items> &found, unsigned simple,
                                        packed<Out, N * Items> all) const {
        Out *out = in_global(pieces.out);
        if (mine.is_whole) {
#pragma unroll
            for (int i = 0; i < Items; i++) {
                auto group = all.template get<N>(i * N);
                if (!(simple >> i & 1))
                    read<group_bytes>(group.word, passed(position[i]));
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

    struct seam_element {
        bool exists;
        int to; // a position in a whole stretch, or else an element of the output
    };

    // The thread's element of the first few of `count` seams.
    template <class... Blocks>
    ALIGNSWEEP_DEVICE seam_element aim_at_seam(output_stretch mine, const int *list, int count,
                                               Blocks &...in) const {
        const int lane = threadIdx.x % warp;
        if (lane / N >= count)
            return {};
        const int position = list[lane / N] + lane % N;
        const piece &of = *find<1>(mine, {{position}})[0];
        (in.aim_single(of, A, position), ...);
        if (mine.is_whole)
            return {true, position};
        return {of.meets(position, 1), int(of.out + position)};
    }

    // A whole stretch passes results to their groups' owners, as part of a sector is slow to write.
    template <class Op, class... Read>
    ALIGNSWEEP_DEVICE void finish_seam(previous_kernel ready, fenced<Op> &op, output_stretch mine,
                                       seam_element element, Read... in) const {
        const auto result = op.template apply<Out, 1, 1>(ready, element.exists, in...);
        if (element.exists && mine.is_whole)
            write<sizeof(Out)>(passed(element.to), result.word);
        else if (element.exists)
            write<sizeof(Out)>(in_global(pieces.out) + element.to, result.word);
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
