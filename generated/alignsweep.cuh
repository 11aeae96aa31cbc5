// alignsweep.cuh: CUDA copies and element-wise kernels at full speed, at any alignment and layout.
// SPDX-License-Identifier: MIT
//
// From the host:
//   transform(stream, out, n, op, in...)                 out[i] = op(in[i]...)
//   transform_rows(stream, out, cols, rows, op, in...)   the same over pitched rows
//   transform(stream, out, op, in...)                    the same over views or mdspans
//   copy(stream, out, in)
//   concat(stream, out, axis, parts, count)
//   gather(stream, out, table, rows)
// In your own kernel, also under NVRTC:
//   load<N>(p), store(p, v), load_padded<N>(p)           N elements
//   load<N>(p, count), store(p, v, count)                the first `count` of them
//   for_each_in_row(rank, size, n, f, in...)             a warp or block walks a row
//   transform_row(rank, size, out, n, op, in...)
//
// An element is any trivially copyable type of up to 64 bytes, and a pointer need only be aligned
// to its element. Needs C++17.
#pragma once

#ifndef __CUDACC_RTC__
#include <cuda_runtime.h>
#include <string.h>
#include <type_traits>
#include <utility>
#endif

#define ALIGNSWEEP_DEVICE __device__ __forceinline__
#define ALIGNSWEEP_SHARED __host__ __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define ALIGNSWEEP_NOT_INLINED __device__ __noinline__
#else
#define ALIGNSWEEP_NOT_INLINED __device__
#endif

// ---- Types

namespace alignsweep {

template <class T, int N> struct vec {
    T lane[N];
    ALIGNSWEEP_SHARED T &operator[](int i) { return lane[i]; }
    ALIGNSWEEP_SHARED const T &operator[](int i) const { return lane[i]; }
};

// Row r starts at data + r * pitch.
template <class T> struct pitched {
    T *data;
    size_t pitch;
};
template <class T> pitched(T *, size_t) -> pitched<T>;

// Strides are in elements. 0 broadcasts an input, and a negative one flips.
template <class T, int Rank> struct view {
    static_assert(Rank >= 1 && Rank <= 6, "alignsweep: a view has 1 to 6 dimensions");
    T *data;
    long long extent[Rank], stride[Rank];

    template <class U, class = decltype(static_cast<U (*)[1]>((T(*)[1]) nullptr))> // adds const
    ALIGNSWEEP_SHARED operator view<U, Rank>() const {
        view<U, Rank> same = {data, {}, {}};
        for (int d = 0; d < Rank; d++)
            same.extent[d] = extent[d], same.stride[d] = stride[d];
        return same;
    }
};

namespace detail {

constexpr unsigned warp = 32, sector = 32, line = 128;

template <class T, class... More> ALIGNSWEEP_SHARED constexpr T largest(T first, More... more) {
    ((first = T(more) > first ? T(more) : first), ...);
    return first;
}

template <class T, class... More> ALIGNSWEEP_SHARED constexpr T smallest(T first, More... more) {
    ((first = T(more) < first ? T(more) : first), ...);
    return first;
}

template <class T> ALIGNSWEEP_SHARED constexpr T ceil_div(T a, T b) { return (a + b - 1) / b; }
template <class T> ALIGNSWEEP_SHARED constexpr T round_up(T a, T b) { return ceil_div(a, b) * b; }

ALIGNSWEEP_SHARED constexpr int power_of_two_within(int n) {
    return n < 2 ? 1 : 2 * power_of_two_within(n / 2);
}

ALIGNSWEEP_SHARED unsigned past_boundary(const void *p, unsigned boundary) {
    return unsigned(reinterpret_cast<size_t>(p)) % boundary;
}

// The widest access that tiles this many bytes, and the narrowest that could hold them.
template <int Bytes> constexpr int tiling = Bytes % 16 ? Bytes & -Bytes : 16;
template <int Bytes> constexpr int holding = Bytes > 8 ? 16 : Bytes > 4 ? 8 : 4;

template <class... T> constexpr int size_of_all = (0 + ... + int(sizeof(T)));

// Whether each type is one aligned access: float and float4 are, float3 is not.
template <class... T>
constexpr bool are_native = ((sizeof(T) <= 16 && alignof(T) == sizeof(T)) && ...);

// memcpy between registers. nvcc would send an odd number of bytes through local memory.
template <int Bytes> ALIGNSWEEP_DEVICE void move_bytes(void *to, const void *from) {
    constexpr int piece = Bytes % 4 ? tiling<Bytes> : Bytes;
#pragma unroll
    for (int i = 0; i < Bytes; i += piece)
        memcpy(static_cast<char *>(to) + i, static_cast<const char *>(from) + i, piece);
}

// Room for a T, which may have no default constructor.
template <class T> union blank {
    T value;
    ALIGNSWEEP_DEVICE blank() {}
    ALIGNSWEEP_DEVICE ~blank() {}
};

// Elements end to end in whole words, which stay in registers and run no constructor.
template <class T, int Count> struct packed {
    static constexpr int words = ceil_div<int>(Count * sizeof(T), 4);
    unsigned word[words] = {}; // if undefined, they would hold their registers all through a loop

    ALIGNSWEEP_DEVICE char *at(int i) { return reinterpret_cast<char *>(word) + i * sizeof(T); }
    template <int N> ALIGNSWEEP_DEVICE void set(int first, packed<T, N> part) {
        move_bytes<N * sizeof(T)>(at(first), part.word);
    }
    template <int N> ALIGNSWEEP_DEVICE packed<T, N> get(int first) {
        packed<T, N> part;
        move_bytes<N * sizeof(T)>(part.word, at(first));
        return part;
    }
    ALIGNSWEEP_DEVICE vec<T, Count> unpack() {
        blank<vec<T, Count>> result;
        move_bytes<Count * sizeof(T)>(&result.value, word);
        return result.value;
    }
};

template <class T, int N> ALIGNSWEEP_DEVICE packed<T, N> pack(const vec<T, N> &elements) {
    packed<T, N> result;
    move_bytes<sizeof elements>(result.word, &elements);
    return result;
}

} // namespace detail
} // namespace alignsweep

// ---- Policy: every tuned number. They were measured on an H100 unless marked.

namespace alignsweep::detail {

// How a thread reads: single elements, or groups shifted out of aligned blocks of this many bytes.
enum strategy { elements = 0, shift4 = 4, shift8 = 8, shift16 = 16 };

// Where a job's data lives. Each half of L2 keeps a copy of what its SMs read, so a job of more
// than half its size fits only if each SM meets the same data in every call.
enum level { l2, whole_l2, dram };

struct tuning {
    strategy how;
    int items, block; // groups a thread, and threads a block
};

struct policy {
    // Flat arrays, by the inputs' alignment and by level. `alignsweep header --from` rewrites it.
    // clang-format off
    static constexpr tuning flat[5][3] = {
        {{shift8, 1, 512}, {shift8, 4, 128}, {shift16, 1, 256}}, // 1
        {{shift16, 1, 512}, {shift8, 4, 128}, {shift16, 1, 256}}, // 2
        {{elements, 4, 512}, {elements, 8, 128}, {elements, 4, 256}}, // 4
        {{elements, 2, 512}, {elements, 4, 128}, {elements, 2, 256}}, // 8
        {{elements, 1, 512}, {elements, 2, 128}, {elements, 1, 256}}, // 16
    };
    // clang-format on
    static constexpr int most_group_bytes = 128; // of odd-sized elements

    // Bytes read plus written, in percent of L2.
    static constexpr int most_l2_percent = 50, most_whole_l2_percent = 128;
    static constexpr int most_resident_percent = 88; // for a grid that runs all at once, and loops
    static constexpr int least_read_ahead_percent = 94, read_ahead_percent = 8;
    static constexpr int read_ahead_warps = 8; // that share a request

    // Threads an SM. Small blocks spread a small job over the whole GPU.
    static constexpr int tiny_job = 124, small_job = 620, medium_job = 1490;
    static constexpr int tiny_block = 128, medium_block = 256;
    static constexpr int tiny_items = 4;       // single elements a thread, up to a block an SM
    static constexpr int uneven_block = 192;   // where launches of two blocks an SM would stall
    static constexpr int early_threads = 3072; // these last ones let the next kernel start

    // Pitched rows, and a row inside the user's kernel.
    static constexpr int most_narrow_row_bytes = 256; // narrower ones are walked down their columns
    static constexpr int column_block = 512, column_items = 4, dram_byte_column_items = 8;
    static constexpr int row_items = 2, walk_bytes = 64;
    static constexpr int many_row_bytes = 48 << 10; // an SM; beyond it, row_items holds in L2 too

    // Other layouts. Shifting out of blocks narrower than 16 bytes takes fewer registers.
    static constexpr int lean_unit = 8;
    static constexpr int element_block = 256, block_threads = 256;
    static constexpr int least_prefetched_pitch = 64; // bytes, of an output's rows
    static constexpr int concat_parts = 32;           // a launch
    static constexpr int band_items = 6;              // words a thread, of narrow parts

    // A thread that reads single elements takes as many as all of these allow.
    static constexpr int element_bytes = 16, most_elements = 8, most_element_items = 8;

    // Rows are read in blocks if a group has this many elements, and a row this many groups.
    static constexpr int least_block_group = 4;
    static constexpr int least_groups = 4, least_gapped_groups = 8, least_part_groups = 5;
    static constexpr int block_items = 2; // groups a thread
    static constexpr int dram_rounds = 2; // of those, if several inputs leave room for few blocks
    static constexpr int least_read_ahead_row_bytes = 512;

    // Patches.
    static constexpr int matrix_block = 256, least_matrix_side = 2, planes_block = 128;
    static constexpr int least_patch_fill_percent = 70; // of their tiles

    // Tiles.
    static constexpr int tile_block = 256, tile_reads = 5, tile_items = 4;
    static constexpr int most_tile_item_bytes = 32; // several larger ones would spill
    static constexpr int tile_bytes = 16384, least_tile_bytes = 2048; // of input
    static constexpr int most_margin_percent = 30, most_tile_percent = 115;
    static constexpr int least_tile_threads = 192; // that write
    static constexpr int output_run_percent = 200; // of an input's, in a full box
    static constexpr int most_adjoining_runs = 16; // of the output, whose tiles run together
    static constexpr int least_tabulated_runs = 4; // a tile
    static constexpr int crowding_bytes = 32;      // between lanes in shared memory
    static constexpr int least_repeats = 4;        // of a side input that needs no tile
    static constexpr int tiny_row_bytes = 16, short_row_bytes = 64, scattered_row_bytes = 256;
    static constexpr int reuse_bytes = 1 << 20; // rows this near in the output meet in L2
};

// The table is for one flat input as wide as the output. This adapts its entry to a job.
template <level Level, class Out, class... In> struct tuned_for {
    // The inputs' alignment, unless the output is far narrower.
    static constexpr int grain = smallest(16, 2 * alignof(Out), alignof(In)...);
    static constexpr int widest = largest(int(sizeof(Out)), sizeof(In)...);
    static constexpr tuning entry =
        policy::flat[(grain > 1) + (grain > 2) + (grain > 4) + (grain > 8)][Level];
    static constexpr level where = Level;
    static constexpr strategy how = strategy(widest > 16 ? shift16 : entry.how);
    static constexpr bool shifts_several = how != elements && sizeof...(In) > 1;
    static constexpr int block =
        shifts_several && Level == l2 ? smallest(entry.block, policy::medium_block) : entry.block;
    static constexpr int small_block = shifts_several ? policy::medium_block : policy::uneven_block;

    static constexpr bool loops = Level == whole_l2;
    static constexpr int weight = !loops && sizeof...(In) > 2 ? 2 * widest : widest;
    static constexpr bool reads_little = loops && 2 * size_of_all<In...> < int(sizeof(Out));
    static constexpr bool reads_much = loops && sizeof...(In) > 2;
    // A narrowing cast needs more reads in flight to fill an H200's DRAM.
    static constexpr bool narrows = Level == dram && sizeof...(In) == 1 &&
                                    widest > int(sizeof(Out));
    static constexpr int items = widest > 16 ? 1
                                 : how == elements
                                     ? largest(1, entry.items *grain / weight) << narrows
                                     : largest(1, entry.items << reads_little >> reads_much);

    // Whether a tiny job gains by reading single elements.
    static constexpr bool has_tiny_kernel = Level == l2 && how != elements &&
                                            are_native<Out, In...> &&
                                            (shifts_several || widest > grain);

    // In rows each thread makes its own plan, which a single group does not repay, least of all in
    // bytes. It also takes registers: with 16-byte blocks, a small job would no longer run all at
    // once.
    static constexpr strategy row_how = strategy(Level == l2 && how == shift16 ? shift8 : how);
    static constexpr int row_items =
        how == elements || Level != dram || widest > 16 ? items : policy::row_items;
    static constexpr int many_row_items =
        Level == l2 && how != elements && widest == 1 ? policy::row_items : row_items;
    static constexpr int column_items = widest > 16 ? 1
                                        : grain >= 4 || Level == l2
                                            ? policy::column_items
                                            : policy::dram_byte_column_items;
};

} // namespace alignsweep::detail

// ---- Loads and stores at any alignment

namespace alignsweep {
namespace detail {

template <int Bytes> struct access;
template <> struct access<1> { using type = unsigned char; };
template <> struct access<2> { using type = unsigned short; };
template <> struct access<4> { using type = unsigned; };
template <> struct access<8> { using type = uint2; };
template <> struct access<16> { using type = uint4; };

// nvcc takes the store of a vector type apart, and does not always join it again. That of one
// integer stays whole.
template <class Unit> ALIGNSWEEP_DEVICE void write_unit(Unit *memory, Unit unit) { *memory = unit; }

ALIGNSWEEP_DEVICE unsigned long long joined(unsigned low, unsigned high) {
    return (unsigned long long)high << 32 | low;
}

ALIGNSWEEP_DEVICE void write_unit(uint2 *memory, uint2 v) {
    *reinterpret_cast<unsigned long long *>(memory) = joined(v.x, v.y);
}

ALIGNSWEEP_DEVICE void write_unit(uint4 *memory, uint4 v) {
#if defined(__CUDACC_RTC__) ? defined(__CUDACC_RTC_INT128__) : defined(__SIZEOF_INT128__)
    *reinterpret_cast<__uint128_t *>(memory) =
        __uint128_t(joined(v.z, v.w)) << 64 | joined(v.x, v.y);
#else // MSVC, and NVRTC without --device-int128
    asm volatile("st.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(memory), "r"(v.x), "r"(v.y), "r"(v.z),
                 "r"(v.w)
                 : "memory");
#endif
}

// Memory to registers and back, in aligned accesses of Unit bytes.
template <int Unit, int Bytes = Unit> ALIGNSWEEP_DEVICE void read(void *to, const void *memory) {
#pragma unroll
    for (int i = 0; i < Bytes / Unit; i++) {
        const auto unit = static_cast<const typename access<Unit>::type *>(memory)[i];
        memcpy(static_cast<char *>(to) + i * Unit, &unit, Unit);
    }
}

template <int Unit, int Bytes = Unit> ALIGNSWEEP_DEVICE void write(void *memory, const void *from) {
#pragma unroll
    for (int i = 0; i < Bytes / Unit; i++) {
        typename access<Unit>::type unit;
        memcpy(static_cast<void *>(&unit), static_cast<const char *>(from) + i * Unit, Unit);
        write_unit(static_cast<decltype(unit) *>(memory) + i, unit);
    }
}

// Whether byte i of the word at `start` is among the bytes [from, to).
template <int Grain> struct ragged_bytes {
    int start, from, to;
    bool is_head;

    ALIGNSWEEP_DEVICE bool operator()(int i) const {
        return (is_head ? i > 0 && start + i >= from : i + Grain < 4) && start + i < to;
    }
};

// Calls visit(start, ragged_bytes) for each of the two words that [from, to) may cover in part.
template <int Words, int Grain, class Visit>
ALIGNSWEEP_DEVICE void for_each_ragged_word(int from, int to, Visit visit) {
    if constexpr (Grain < 4) {
        const int head = from & ~3, tail = to & ~3;
        if (from != head && unsigned(head) < 4 * Words)
            visit(head, ragged_bytes<Grain>{head, from, to, true});
        if (to != tail && unsigned(tail) < 4 * Words && tail >= from)
            visit(tail, ragged_bytes<Grain>{tail, from, to, false});
    }
}

// Of the aligned words at `first`, reads only the bytes [from, to). Grain divides both.
template <int Words, int Grain>
ALIGNSWEEP_DEVICE void read_within(unsigned *word, const char *first, int from, int to) {
#pragma unroll
    for (int i = 0; i < Words; i++)
        if (4 * i >= from && 4 * i + 4 <= to)
            read<4>(word + i, first + 4 * i);
    for_each_ragged_word<Words, Grain>(from, to, [=](int start, ragged_bytes<Grain> wanted) {
        unsigned piece[4] = {};
#pragma unroll
        for (int i = 0; i < 4; i += Grain)
            if (wanted(i))
                read<smallest(Grain, 4)>(piece + i, first + start + i);
        const unsigned ragged = piece[0] + (piece[1] << 8) + (piece[2] << 16) + (piece[3] << 24);
#pragma unroll
        for (int i = 0; i < Words; i++)
            word[i] |= 4 * i == start ? ragged : 0; // word[start / 4] would need local memory
    });
}

template <int Words, int Grain>
ALIGNSWEEP_DEVICE void write_within(char *first, const unsigned *word, int from, int to) {
#pragma unroll
    for (int i = 0; i < Words; i++)
        if (4 * i >= from && 4 * i + 4 <= to)
            write<4>(first + 4 * i, word + i);
    for_each_ragged_word<Words, Grain>(from, to, [=](int start, ragged_bytes<Grain> wanted) {
        unsigned ragged = 0;
#pragma unroll
        for (int i = 0; i < Words; i++)
            ragged |= 4 * i == start ? word[i] : 0;
#pragma unroll
        for (int i = 0; i < 4; i += Grain)
            if (const unsigned piece = ragged >> 8 * i; wanted(i))
                write<smallest(Grain, 4)>(first + start + i, &piece);
    });
}

// The aligned blocks of Unit bytes that hold N elements. Reading them and shifting them are two
// steps, so that a thread can have many reads in flight before it waits for the first.
template <class T, int N, int Unit> struct window {
    static constexpr int bytes = N * sizeof(T), whole = round_up(bytes, Unit);
    static constexpr int words = ceil_div(whole + Unit, 4);
    unsigned word[words] = {};

    ALIGNSWEEP_DEVICE void fetch_body(const char *first) { read<Unit, whole>(word, first); }
    ALIGNSWEEP_DEVICE void fetch_overhang(const char *first, unsigned skew) {
        if (skew > whole - bytes)
            read<Unit>(word + whole / 4, first + whole);
    }

    // One bit of the skew at a time: word[skew / 4] would need local memory.
    template <int Step> ALIGNSWEEP_DEVICE void drop_words(unsigned skew) {
        if constexpr (Step * 4 >= alignof(T) && Step * 4 < Unit) {
#pragma unroll
            for (int i = 0; i + Step < words; i++) {
                const unsigned kept = word[i], moved = word[i + Step];
                word[i] = skew & (Step * 4) ? moved : kept;
            }
        }
    }

    ALIGNSWEEP_DEVICE packed<T, N> extract(unsigned skew) {
        drop_words<2>(skew);
        drop_words<1>(skew);
        if constexpr (alignof(T) < 4) {
#pragma unroll
            for (int i = 0; i + 1 < words; i++)
                word[i] = __funnelshift_r(word[i], word[i + 1], skew * 8);
        }
        packed<T, N> result;
        move_bytes<bytes>(result.word, word);
        return result;
    }
};

template <class T, int N> ALIGNSWEEP_DEVICE void store_first(T *p, packed<T, N> v, int count) {
    const unsigned skew = alignof(T) < 4 ? past_boundary(p, 4) : 0;
    unsigned shifted[v.words + 1];
#pragma unroll
    for (int i = 0; i <= v.words; i++)
        shifted[i] = __funnelshift_l(i ? v.word[i - 1] : 0, i < v.words ? v.word[i] : 0, skew * 8);
    write_within<v.words + 1, alignof(T)>(reinterpret_cast<char *>(p) - skew, shifted, skew,
                                          skew + count * sizeof(T));
}

// A count is often `n - i`. That may exceed an int, and wraps past the end if it is unsigned.
template <int N, class Count> ALIGNSWEEP_DEVICE int at_most(Count count) {
    if constexpr (sizeof(Count) > sizeof(int))
        return int(smallest(largest((long long)count, 0), N));
    else
        return smallest(largest(int(count), 0), N);
}

// Misaligned small elements are whole words but for their two ends, which add up to one word.
template <class T, int N>
constexpr bool has_inner_words = (alignof(T) < 4) && N * sizeof(T) % 4 == 0 && (N * sizeof(T) > 4);

} // namespace detail

// The N elements at p. May read all of the aligned 16-byte blocks that hold them.
template <int N, class T> ALIGNSWEEP_DEVICE vec<T, N> load_padded(const T *p) {
    constexpr int unit = detail::holding<N * sizeof(T)>;
    const unsigned skew = detail::past_boundary(p, unit);
    const char *first = reinterpret_cast<const char *>(p) - skew;
    detail::window<T, N, unit> window;
    window.fetch_body(first);
    window.fetch_overhang(first, skew);
    return window.extract(skew).unpack();
}

// The N elements at p. Reads no other byte.
template <int N, class T> ALIGNSWEEP_DEVICE vec<T, N> load(const T *p) {
    using namespace detail;
    constexpr int bytes = N * sizeof(T), grain = tiling<alignof(T)>;
    packed<T, N> result;
    if (grain == tiling<bytes> || past_boundary(p, tiling<bytes>) == 0) {
        read<tiling<bytes>, bytes>(result.word, p);
    } else if constexpr (has_inner_words<T, N>) {
        const unsigned skew = past_boundary(p, 4);
        const char *first = reinterpret_cast<const char *>(p) - skew;
        window<T, N, 4> window;
        char *ends = reinterpret_cast<char *>(window.word);
#pragma unroll
        for (unsigned i = 0; i < 4; i += grain)
            read<grain>(ends + i, first + (i < skew ? bytes + i : i));
        read<4, bytes - 4>(window.word + 1, first + 4);
        window.word[bytes / 4] = window.word[0];
        result = window.extract(skew);
    } else {
        read<grain, bytes>(result.word, p);
    }
    return result.unpack();
}

// Writes v at p, and no other byte.
template <class T, int N> ALIGNSWEEP_DEVICE void store(T *p, vec<T, N> v) {
    using namespace detail;
    constexpr int bytes = N * sizeof(T), grain = tiling<alignof(T)>;
    const packed<T, N> all = pack(v);
    if (grain == tiling<bytes> || past_boundary(p, tiling<bytes>) == 0) {
        write<tiling<bytes>, bytes>(p, all.word);
    } else if constexpr (has_inner_words<T, N>) {
        constexpr int words = bytes / 4;
        const unsigned skew = past_boundary(p, 4);
        char *first = reinterpret_cast<char *>(p) - skew;
        unsigned rotated[words];
#pragma unroll
        for (int i = 0; i < words; i++)
            rotated[i] = __funnelshift_l(all.word[(i + words - 1) % words], all.word[i], skew * 8);
        const char *ends = reinterpret_cast<const char *>(rotated);
#pragma unroll
        for (unsigned i = 0; i < 4; i += grain)
            write<grain>(first + (i < skew ? bytes + i : i), ends + i);
        write<4, bytes - 4>(first + 4, rotated + 1);
    } else {
        write<grain, bytes>(p, all.word);
    }
}

// The first `count` of the N elements at p, then zeros. Reads no other byte.
template <int N, class T, class Count> ALIGNSWEEP_DEVICE vec<T, N> load(const T *p, Count count) {
    const int n = detail::at_most<N>(count);
    if (n == N)
        return alignsweep::load<N>(p);
    detail::window<T, N, 4> window;
    const int skew = alignof(T) < 4 ? detail::past_boundary(p, 4) : 0;
    detail::read_within<window.words, alignof(T)>(
        window.word, reinterpret_cast<const char *>(p) - skew, skew, skew + n * sizeof(T));
    return window.extract(skew).unpack();
}

// Writes the first `count` elements of v at p, and no other byte.
template <class T, int N, class Count>
ALIGNSWEEP_DEVICE void store(T *p, vec<T, N> v, Count count) {
    const int n = detail::at_most<N>(count);
    if (n == N)
        alignsweep::store(p, v);
    else if (n > 0)
        detail::store_first(p, detail::pack(v), n);
}

} // namespace alignsweep

// ---- Stream order
// A launch overlaps the end of the kernel before it, and must not touch memory until that is done.
// Plain loads and stores stay behind the wait, which clobbers memory. But `op` may read in ways
// that a compiler is free to lift above it: __ldg, __restrict__, an asm that is not volatile. So
// kernels never hold `op`, only a `fenced` one. That runs it in a function of its own, which takes
// a `previous_kernel` to call, and only the wait makes one of those.

namespace alignsweep::detail {

class previous_kernel {
    ALIGNSWEEP_DEVICE previous_kernel() {}

  public:
    // Blocks from `early` on start the next kernel. That shortens the gap, but takes them time.
    // Before the wait it would be shorter still, but a kernel of the user's that overlaps this one
    // may count on all earlier ones being done.
    static ALIGNSWEEP_DEVICE previous_kernel await([[maybe_unused]] unsigned early) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
        asm volatile("griddepcontrol.wait;" ::: "memory");
        if (blockIdx.x >= early)
            asm volatile("griddepcontrol.launch_dependents;");
#endif
        return {};
    }
};

ALIGNSWEEP_SHARED constexpr unsigned low_bits(int count) { return unsigned((1ull << count) - 1); }

template <class Out, int N, class Op, class... In>
ALIGNSWEEP_DEVICE packed<Out, N> apply_to_group(Op &op, vec<In, N>... in) {
    packed<Out, N> result;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const Out element = static_cast<Out>(op(in[i]...));
        move_bytes<sizeof element>(result.at(i), &element);
    }
    return result;
}

// op(in...) on Count elements in groups of N, of which only those with a bit in `present` exist.
template <class Out, int Count, int N, class Op, class... In>
ALIGNSWEEP_DEVICE packed<Out, Count> apply_where(Op &op, unsigned present,
                                                 packed<In, Count>... in) {
    packed<Out, Count> result;
#pragma unroll
    for (int i = 0; i < Count; i += N)
        if (present >> i / N & 1)
            result.set(i, apply_to_group<Out, N>(op, in.template get<N>(i).unpack()...));
    return result;
}

// A copy runs none of the user's code.
struct unchanged {};
template <class Op> constexpr bool is_unchanged = false;
template <> inline constexpr bool is_unchanged<unchanged> = true;

template <class Out, int Count, int>
ALIGNSWEEP_DEVICE packed<Out, Count> apply_where(unchanged &, unsigned, packed<Out, Count> in) {
    return in;
}

// NVRTC takes a variadic lambda for host code, so the device half has none.
template <class Out, int Count, int N, bool Apart> struct applying {
    template <class Op, class... In>
    ALIGNSWEEP_DEVICE packed<Out, Count> operator()(Op &op, unsigned present, In... in) const {
        // Whole words are cheaper to build. But nvcc 13.0 never finishes if that is inlined in a
        // tile.
        if constexpr (Apart && N == 1 && Count > 1 && sizeof(Out) < 4)
            if (present == low_bits(Count))
                return apply_to_group<Out, Count>(op, in.unpack()...);
        return apply_where<Out, Count, N>(op, present, in...);
    }
};

template <class Op> class fenced {
    Op op;

    // No instruction of a function runs before its call. The asm keeps the call behind the wait.
    template <class Body, class... Args>
    static ALIGNSWEEP_NOT_INLINED auto apart(packed<char, sizeof(Op)> bits, Body body,
                                             Args... args) {
        asm volatile("" ::: "memory");
        blank<Op> same;
        move_bytes<sizeof(Op)>(&same.value, bits.word);
        return body(same.value, args...);
    }

  public:
    // Whether a launch may overlap. A larger `op` would cost more to pass than that gains.
    static constexpr bool overlaps = sizeof(Op) <= 64;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
    static constexpr bool runs_apart = overlaps && !is_unchanged<Op>;
#else
    static constexpr bool runs_apart = false;
#endif

    ALIGNSWEEP_SHARED explicit fenced(const Op &user = {}) : op(user) {}

    // body(op, args...)
    template <class Body, class... Args>
    ALIGNSWEEP_DEVICE auto lend(previous_kernel, Body body, Args... args) {
        if constexpr (runs_apart) {
            packed<char, sizeof(Op)> bits;
            move_bytes<sizeof(Op)>(bits.word, &op);
            return apart(bits, body, args...);
        } else {
            return body(op, args...);
        }
    }

    template <class Out, int Count, int N, class... In>
    ALIGNSWEEP_DEVICE packed<Out, Count> apply(previous_kernel ready, unsigned present,
                                               packed<In, Count>... in) {
        return lend(ready, applying<Out, Count, N, runs_apart>(), present, in...);
    }
};

} // namespace alignsweep::detail

// ---- A contiguous row, cut into groups
// Each warp stores whole aligned lines. Elements of 4 bytes and more are simply dealt out to its
// lanes. Smaller ones go in groups of 16 bytes: a thread reads the aligned blocks that hold a group
// and shifts them into place in registers. The few elements at each end, where those blocks would
// stick out of an array, go singly.

namespace alignsweep::detail {

// Elements a group: 16 bytes of the widest operand, which keeps every access coalesced, but enough
// of an odd size to make whole words.
template <strategy How, class... T> ALIGNSWEEP_SHARED constexpr int group_size() {
    constexpr int widest = largest(int(sizeof(T))...);
    constexpr int whole_words = largest(1, (16 % sizeof(T) ? 4 / tiling<sizeof(T)> : 1)...);
    return How == elements ? 1
                           : smallest(largest(power_of_two_within(16 / widest), whole_words),
                                      power_of_two_within(policy::most_group_bytes / widest));
}

// A misaligned input is read in blocks of `unit` bytes, which overhang by up to `margin` elements.
template <strategy How, int N, class T> struct reading {
    static constexpr int aligned_unit = tiling<N * sizeof(T)>, grain = tiling<alignof(T)>;
    static constexpr int unit =
        aligned_unit < 4 ? grain : largest(grain, smallest(aligned_unit, How));
    static constexpr int margin = ceil_div<int>(unit - grain, sizeof(T));
};

// How many elements p lies past one that starts at a boundary. The boundaries are `period`
// elements apart, which is a power of two.
template <class T> ALIGNSWEEP_SHARED unsigned phase_of(const T *p, unsigned period) {
    constexpr unsigned twos = sizeof(T) & (0 - sizeof(T)), odd = sizeof(T) / twos;
    constexpr unsigned inverse = odd * (2 - odd * odd) * (2 - odd * odd * (2 - odd * odd));
    return unsigned(reinterpret_cast<size_t>(p)) / twos * inverse & (period - 1);
}

// A row is `head` single elements, then `groups` groups, then the rest of its `singles`. Its first
// `idle` threads skip a turn.
struct row_plan {
    size_t groups;
    unsigned head, singles, idle;
    bool shifted; // whether any input's groups are misaligned

    template <int N> ALIGNSWEEP_DEVICE size_t index_of_single(unsigned k) const {
        return k < head ? k : k + groups * N;
    }
};

// Makes the groups of `out` start at a multiple of Boundary bytes.
template <strategy How, unsigned Boundary, class Out, class... In>
ALIGNSWEEP_SHARED row_plan plan_row(const Out *out, size_t n, const In *...in) {
    constexpr int N = group_size<How, Out, In...>();
    constexpr unsigned period = largest(N, Boundary / tiling<sizeof(Out)>);
    const unsigned phase = phase_of(out, period);
    if constexpr (How == elements) {
        return {n, 0, 0, phase % warp, true};
    } else {
        const bool shifted =
            (0 | ... |
             ((past_boundary(in, 16) - phase * sizeof(In)) % reading<How, N, In>::aligned_unit));
        const unsigned margin = shifted ? largest(0, reading<How, N, In>::margin...) : 0;
        const unsigned head = margin + (0 - phase - margin) % period;
        const size_t groups = n > head + margin ? (n - head - margin) / N : 0;
        return {groups, head, unsigned(n - groups * N), 0, shifted};
    }
}

// A bit for each of a thread's groups, `step` apart, that is among the `left` from its first on.
template <int Items> ALIGNSWEEP_DEVICE unsigned groups_present(int left, int step, bool has_first) {
    unsigned present = 0;
#pragma unroll
    for (int i = 0; i < Items; i++)
        present |= unsigned(i * step < left && (i > 0 || has_first)) << i;
    return present;
}

// A thread's groups of one input, `apart` elements from each other, in blocks of Unit bytes.
template <class T, int N, int Unit, int Items> struct input_groups {
    const char *first;
    size_t stride;
    unsigned skew;
    window<T, N, Unit> item[Items];

    ALIGNSWEEP_DEVICE input_groups(const void *block, size_t apart, unsigned by)
        : first(static_cast<const char *>(block)), stride(apart * sizeof(T)), skew(by) {}
    ALIGNSWEEP_DEVICE packed<T, N> extract(int i) { return item[i].extract(skew); }
};

// Where they start, `at` elements into a row. This much can be worked out ahead, and passed on in
// few registers.
template <strategy How, bool Shifted, int N, class T> struct first_block {
    static constexpr int unit =
        Shifted ? reading<How, N, T>::unit : reading<How, N, T>::aligned_unit;
    static constexpr bool is_skewed = Shifted && unit > alignof(T);
    const T *row;
    unsigned skew;
    const char *address;

    ALIGNSWEEP_DEVICE first_block(const T *p, long long at)
        : row(p), skew(is_skewed ? past_boundary(p + at, unit) : 0),
          address(reinterpret_cast<const char *>(p + at) - skew) {}
    template <int Items>
    ALIGNSWEEP_DEVICE input_groups<T, N, unit, Items> groups(size_t apart) const {
        return {address, apart, is_skewed ? skew : 0};
    }
};

// Starts the reads of the groups that are present. Overhangs come last: most lie in the next body,
// and so need no request of their own to L2.
template <int Items, class... Groups>
ALIGNSWEEP_DEVICE void fetch_groups([[maybe_unused]] unsigned present, Groups &...in) {
#pragma unroll
    for (int i = 0; i < Items; i++)
        if (present >> i & 1)
            (in.item[i].fetch_body(in.first + i * in.stride), ...);
#pragma unroll
    for (int i = 0; i < Items; i++)
        if (present >> i & 1)
            (in.item[i].fetch_overhang(in.first + i * in.stride, in.skew), ...);
}

// For a group that starts where a plan put it.
template <class Out, int N> ALIGNSWEEP_DEVICE void store_group(Out *out, packed<Out, N> group) {
    if constexpr (alignof(Out) >= tiling<sizeof(Out)>)
        write<tiling<N * sizeof(Out)>, N * sizeof(Out)>(out, group.word);
    else // such an array may never meet a boundary between two elements
        alignsweep::store(out, group.unpack());
}

// Only the elements with a bit in `present`, `step` bytes apart.
template <class Out, int N>
ALIGNSWEEP_DEVICE void store_present(Out *out, packed<Out, N> group, unsigned present,
                                     int step = sizeof(Out)) {
    if ((N == 1 || step == sizeof(Out)) && (~present & low_bits(N)) == 0)
        store_group(out, group);
    else if (N > 1 && present & low_bits(N))
#pragma unroll
        for (int i = 0; i < N; i++)
            if (present >> i & 1)
                store_group(reinterpret_cast<Out *>(reinterpret_cast<char *>(out) + i * step),
                            group.template get<1>(i));
}

template <class T> ALIGNSWEEP_DEVICE packed<T, 1> load_single(const T *p) {
    return pack(alignsweep::load<1>(p));
}

// Stores op of each group that was fetched, `apart` elements from each other.
template <int N, int Items, class Op, class Out, class... Groups>
ALIGNSWEEP_DEVICE void finish_groups(unsigned present, Op &op, Out *out, size_t apart,
                                     Groups &...in) {
#pragma unroll
    for (int i = 0; i < Items; i++)
        if (present >> i & 1)
            store_group(out + i * apart, apply_where<Out, N, N>(op, 1, in.extract(i)...));
}

} // namespace alignsweep::detail

// ---- A thread's work on flat arrays and on pitched rows

namespace alignsweep::detail {

// Tells the compiler where p points.
template <class T> ALIGNSWEEP_DEVICE T *in_global(T *p) {
#ifdef __CUDA_ARCH__
    size_t address = __cvta_generic_to_global(p);
    asm("" : "+l"(address)); // or the two conversions would cancel
    return static_cast<T *>(__cvta_global_to_generic(address));
#else
    return p;
#endif
}

// Has an address worked out here, once. The compiler would redo it under each condition.
template <class T> ALIGNSWEEP_DEVICE T *pin(T *p) {
    const void *address = p;
#ifdef __CUDA_ARCH__
    asm volatile("" : "+l"(address));
#endif
    return static_cast<T *>(const_cast<void *>(address));
}

// A hint and no access, so it need not await the kernel before.
ALIGNSWEEP_DEVICE void prefetch_blocks([[maybe_unused]] const void *first,
                                       [[maybe_unused]] unsigned bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(bytes));
#endif
}

// The whole 16-byte blocks among n elements.
template <class T> ALIGNSWEEP_DEVICE void prefetch_inside(const T *p, unsigned n) {
    const size_t from = round_up<size_t>(size_t(p), 16), to = size_t(p + n) / 16 * 16;
    if (from < to)
        prefetch_blocks(reinterpret_cast<const uint4 *>(from), unsigned(to - from));
}

// L2 must read a sector that is only partly written, as at each end of a row. Asking for it ahead
// costs far less than leaving that until it is evicted.
ALIGNSWEEP_DEVICE void prefetch_split_sector(const void *end) {
    if (past_boundary(end, sector))
        prefetch_blocks(reinterpret_cast<const uint4 *>(size_t(end) / 16 * 16), 16);
}

// DRAM serves long requests, made in order, faster than those of many warps. One warp in several
// asks for their share of n elements that later warps will read, Span elements each.
template <int Span, class... In>
ALIGNSWEEP_DEVICE void read_ahead(unsigned rank, size_t n, const In *...in) {
    constexpr unsigned warps = policy::read_ahead_warps;
    const size_t first = size_t(rank) * Span;
    if (threadIdx.x % warp == 0 && rank % warps == 0 && first < n)
        (prefetch_inside(in + first, unsigned(smallest(n - first, warps * Span))), ...);
}

// A thread's part of a row. The last warps also take the single elements, while their groups are on
// their way. In a Flat job those warps have no groups, so going last saves registers.
template <strategy How, int N, int Items, bool Flat> struct row_part {
    row_plan row;
    int left;      // groups, from its first on
    int has_first; // 0 for an idle thread; a bool here crashes NVRTC 12.1
    unsigned first_single, single_step;

    ALIGNSWEEP_DEVICE bool has_singles() const {
        return How != elements && first_single < row.singles;
    }

    template <class Op, class Out, class... Start>
    ALIGNSWEEP_DEVICE void start(unsigned early, fenced<Op> &op, Out *out, long long at,
                                 Start... in) const {
        Out *first = pin(out + at);
        ((in.address = pin(in.address)), ...);
        if (left > 0 || has_singles()) // also keeps the arithmetic above from moving below the wait
            op.lend(previous_kernel::await(early), *this, out, first, in...);
    }

    template <class Op, class Out, class... Start>
    ALIGNSWEEP_DEVICE void operator()(Op &op, Out *out, Out *first, Start... in) const {
        ((in.address = in_global(in.address)), ...);
        const auto singles = [&] { run_singles(op, in_global(out), in_global(in.row)...); };
        run_groups(op, in_global(first), singles, in.template groups<Items>(warp * N)...);
    }

    template <class Op, class Out, class Singles, class... Groups>
    ALIGNSWEEP_DEVICE void run_groups(Op &op, Out *first, Singles singles, Groups... in) const {
        const unsigned present = groups_present<Items>(left, warp, How != elements || has_first);
        fetch_groups<Items>(present, in...);
        if (__builtin_expect(!Flat && has_singles(), 0))
            singles();
        finish_groups<N, Items>(present, op, first, warp * N, in...);
        if (Flat && has_singles())
            singles();
    }

    template <class Op, class Out, class... In>
    ALIGNSWEEP_DEVICE void run_singles(Op &op, Out *out, const In *...in) const {
#pragma unroll 1
        for (unsigned k = first_single; k < row.singles; k += single_step) {
            const size_t i = row.index_of_single<N>(k);
            store_group(out + i, apply_where<Out, 1, 1>(op, 1, load_single(in + i)...));
        }
    }
};

// What falls to one `lane` of the `rank`th of a row's `warps`.
template <strategy How, int Items, bool Flat, class Op, class Out, class... In>
ALIGNSWEEP_DEVICE void run_row(row_plan row, unsigned lane, unsigned rank, unsigned warps,
                               unsigned early, fenced<Op> &op, Out *out, const In *...in) {
    constexpr int N = group_size<How, Out, In...>();
    constexpr bool grouped = How != elements;
    const long long first = rank * (long long)(warp * Items) + int(lane - (grouped ? 0 : row.idle));
    const long long at = first * N + (grouped ? row.head : 0);
    const row_part<How, N, Items, Flat> mine = {
        row, int(smallest((long long)row.groups - first, Items * warp)), int(first >= 0),
        smallest(warps - 1 - rank, row.singles) * warp + lane, smallest(warps, row.singles) * warp};
    if (!grouped || row.shifted)
        mine.start(early, op, out, at, first_block<How, true, N, In>(in, at)...);
    else
        mine.start(early, op, out, at, first_block<How, false, N, In>(in, at)...);
}

// What the `rank`th of `warps` does in a flat job, which reads `lead` elements ahead.
template <strategy How, int Items, level Level, class Op, class Out, class... In>
ALIGNSWEEP_DEVICE void run_flat(row_plan row, unsigned lane, unsigned rank, unsigned warps,
                                unsigned early, unsigned lead, fenced<Op> &op, Out *out,
                                const In *...in) {
    constexpr int N = group_size<How, Out, In...>();
    const size_t n = row.groups * N + row.singles;
    if (Level == dram && lead && lead < n)
        read_ahead<warp * Items * N>(rank, n - lead, in + lead...);
#pragma unroll 1
    for (; rank < warps; rank += gridDim.x * blockDim.y) {
        run_row<How, Items, true>(row, lane, rank, warps, early, op, out, in...);
        if (Level != whole_l2)
            break;
    }
}

} // namespace alignsweep::detail

// ---- A row inside the user's kernel

namespace alignsweep {
namespace detail {

template <int N, int Items, class Visit, class... Groups>
ALIGNSWEEP_DEVICE void visit_groups(unsigned present, int at, int apart, Visit &visit,
                                    Groups... in) {
    fetch_groups<Items>(present, in...);
#pragma unroll
    for (int i = 0; i < Items; i++)
        if (present >> i & 1)
            visit.template group<N>(at + i * apart, in.extract(i).unpack()...);
}

// Calls visit.group<N>(index, vec...) for each group and single element that falls to the thread.
// The groups are aligned in `anchor`.
template <class Anchor, class Visit, class... In>
ALIGNSWEEP_DEVICE void walk_row(int rank, int size, const Anchor *anchor, int n, Visit visit,
                                const In *...in) {
    constexpr int N = group_size<shift16, Anchor, In...>();
    constexpr int Items = largest(1, policy::walk_bytes / largest(16, N * size_of_all<In...>));
    const row_plan row = plan_row<shift16, sector>(anchor, largest(n, 0), in...);
    const int groups = int(row.groups), apart = size * N;
#pragma unroll 1
    for (int first = rank; first < groups; first += smallest(Items * size, groups - first)) {
        const int at = row.head + first * N;
        const unsigned present = groups_present<Items>(groups - first, size, true);
        if (row.shifted)
            visit_groups<N, Items>(
                present, at, apart, visit,
                first_block<shift16, true, N, In>(in, at).template groups<Items>(apart)...);
        else
            visit_groups<N, Items>(
                present, at, apart, visit,
                first_block<shift16, false, N, In>(in, at).template groups<Items>(apart)...);
    }
#pragma unroll 1
    for (unsigned k = size - 1 - rank; k < row.singles; k += size) {
        const int i = int(row.index_of_single<N>(k));
        visit.template group<1>(i, alignsweep::load<1>(in + i)...);
    }
}

template <class F> struct calling {
    F &f;

    template <int N, class... In> ALIGNSWEEP_DEVICE void group(int first, vec<In, N>... in) {
#pragma unroll
        for (int i = 0; i < N; i++)
            f(in[i]..., first + i);
    }
};

template <class Out, class Op> struct storing {
    Out *out;
    Op &op;

    template <int N, class... In> ALIGNSWEEP_DEVICE void group(int first, vec<In, N>... in) {
        store_group(out + first, apply_to_group<Out, N>(op, in...));
    }
};

} // namespace detail

// Each of a team of `size` threads calls this with its own `rank`. Together they call
// f(in[i], more[i]..., i) once for each i < n. Nothing is synchronised.
template <class F, class T, class... More>
ALIGNSWEEP_DEVICE void for_each_in_row(int rank, int size, int n, F f, const T *in,
                                       const More *...more) {
    detail::walk_row(rank, size, in, n, detail::calling<F>{f}, in, more...);
}

// Likewise, out[i] = op(in[i]...). `out` may equal an input of the same element size.
template <class Out, class Op, class... In>
ALIGNSWEEP_DEVICE void transform_row(int rank, int size, Out *out, int n, Op op, const In *...in) {
    detail::walk_row(rank, size, out, n, detail::storing<Out, Op>{out, op}, in...);
}

} // namespace alignsweep

#ifndef __CUDACC_RTC__

// ---- Launching. No kernel has __launch_bounds__: given those, ptxas spills to fit more blocks.

namespace alignsweep::detail {

// Of the current device. If there is none, the launch will say so.
template <cudaDeviceAttr Attribute> int attribute_of_device() {
    static thread_local int known = -1, value;
    int device = 0;
    if (!cudaGetDevice(&device) && device != known &&
        !cudaDeviceGetAttribute(&value, Attribute, device))
        known = device;
    return value;
}

inline int multiprocessors() { return attribute_of_device<cudaDevAttrMultiProcessorCount>(); }

// One kernel on the current device. Every launch of the header goes through here.
struct launcher {
    int device = -1, sms = 0, most_threads = 0;
    bool waits = false; // code built for an older GPU does not

    template <auto Kernel> static cudaError_t of(launcher &found) {
        static thread_local launcher known;
        cudaError_t error = cudaGetDevice(&found.device);
        if (!error && found.device != known.device) {
            cudaFuncAttributes built = {};
            error = cudaFuncGetAttributes(&built, Kernel);
            const int count = multiprocessors();
            if (!error && !count)
                error = cudaErrorInvalidValue;
            known = {error ? -1 : found.device, count, built.maxThreadsPerBlock,
                     built.ptxVersion >= 90};
        }
        found = known;
        return error;
    }

    // The kernel gets the first block that may start the next kernel, then `op`, then `args`. A
    // resident grid has no such block, so that the next one starts on empty SMs too.
    template <auto Kernel, class Op, class... Args>
    cudaError_t run(cudaStream_t stream, unsigned blocks, dim3 block, unsigned shared_bytes,
                    bool resident, const fenced<Op> &op, const Args &...args) const {
        const unsigned last = resident ? 0 : sms * (policy::early_threads / (block.x * block.y));
        cudaLaunchAttribute overlap = {};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        const unsigned overlaps = waits && op.overlaps;
        const cudaLaunchConfig_t config = {blocks, block, shared_bytes, stream, &overlap, overlaps};
        return cudaLaunchKernelEx(&config, Kernel, blocks > last ? blocks - last : 0, op, args...);
    }
};

// For kernels whose block, of up to 256 threads, fits whatever `op` needs.
template <auto Kernel, class... Args>
cudaError_t launch(cudaStream_t stream, unsigned blocks, unsigned block, unsigned shared_bytes,
                   const Args &...args) {
    launcher gpu;
    if (const cudaError_t error = launcher::of<Kernel>(gpu))
        return error;
    return gpu.run<Kernel>(stream, blocks, block, shared_bytes, false, args...);
}

inline size_t percent_of_l2(int percent) {
    return size_t(attribute_of_device<cudaDevAttrL2CacheSize>()) * percent / 100;
}

inline bool is_in_own_memory(const void *p) {
    int device;
    cudaPointerAttributes memory;
    return !cudaGetDevice(&device) && !cudaPointerGetAttributes(&memory, p) &&
           memory.type == cudaMemoryTypeDevice && memory.device == device;
}

} // namespace alignsweep::detail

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

// ---- Whether arrays share a byte
// They do if some sum of their strides, each taken a whole number of times within its extent,
// equals the distance between them. Arrays that lie apart need no search.

namespace alignsweep::detail {

class stride_sum {
    static constexpr int most_terms = 2 * most_dimensions + 1, most_steps = 1 << 24;
    struct term {
        long long stride, most;
    } terms[most_terms]; // largest first
    int count = 0, steps = 0;

    // `span` is the largest sum of the terms from `first` on.
    bool search(int first, long long target, long long span) {
        if (target < 0 || target > span || first == count)
            return target == 0;
        // The large terms move in steps of their divisor. The small ones must make up the rest.
        long long divisor = 0, rest = span;
        for (int i = first; i < count; i++) {
            divisor = common_divisor(terms[i].stride, divisor);
            rest -= terms[i].stride * terms[i].most;
            if (target % divisor > rest)
                return false;
        }
        const auto [stride, most] = terms[first];
        rest = span - stride * most;
        for (long long k = smallest(most, target / stride); k >= 0 && target - k * stride <= rest;
             k--)
            if (++steps > most_steps || search(first + 1, target - k * stride, rest))
                return true;
        return false;
    }

  public:
    void add(long long stride, long long most) {
        if (!stride || !most)
            return;
        int i = 0;
        while (i < count && terms[i].stride > stride)
            i++;
        if (i == count || terms[i].stride != stride) {
            memmove(terms + i + 1, terms + i, (count++ - i) * sizeof *terms);
            terms[i] = {stride, 0};
        }
        terms[i].most += most;
    }

    // Also true if the search gives up, which no slices of one array have been seen to cause.
    bool can_equal(long long target) {
        long long span = 0;
        for (int i = 0; i < count; i++)
            span += terms[i].stride * terms[i].most;
        return search(0, target, span);
    }
};

// Whether the output of one job and array b of another, or of the same, share a byte.
template <int A, int B> bool share_a_byte(const shape<A> &job, const shape<B> &other, int b) {
    // From the first byte of the one up, and from the last of the other down.
    const long long distance =
        (long long)(size_t(other.lowest(b)) - size_t(job.lowest(0))) + other.span(b) - 1;
    if (distance < 0 || distance > job.span(0) + other.span(b) - 2)
        return false;
    stride_sum sum;
    sum.add(1, job.size[0] + other.size[b] - 2);
    for (int d = 0; d < job.rank; d++)
        sum.add(magnitude(job.dim[d].stride[0]), job.dim[d].extent - 1);
    for (int d = 0; d < other.rank; d++)
        sum.add(magnitude(other.dim[d].stride[b]), other.dim[d].extent - 1);
    return sum.can_equal(distance);
}

// Whether two elements of the output are one: steps up one dimension are undone in nearer ones.
template <int Arrays> bool overlaps_itself(const shape<Arrays> &job) {
    for (int d = 0; d < job.rank; d++)
        if (job.dim[d].extent > 1 && !job.dim[d].stride[0])
            return true;
    int order[most_dimensions];
    long long nearer = 0;
    stride_sum either_way;
    for (int i = 0, found = job.by_stride(0, order); i < found; i++) {
        const long long stride = magnitude(job.dim[order[i]].stride[0]);
        const long long most = job.dim[order[i]].extent - 1;
        if (stride <= nearer) {
            stride_sum sum = either_way;
            sum.add(stride, most - 1);
            if (sum.can_equal(nearer - stride))
                return true;
        }
        either_way.add(stride, 2 * most);
        nearer += stride * most;
    }
    return false;
}

template <int Arrays> bool is_in_place(const shape<Arrays> &job, int a) {
    for (int d = 0; d < job.rank; d++)
        if (job.reach(a, d) != job.reach(0, d))
            return false;
    return job.data[a] == job.data[0] && job.size[a] == job.size[0];
}

template <int Arrays> bool has_overlap(const shape<Arrays> &job) {
    for (int a = 1; a < Arrays; a++)
        if (!is_in_place(job, a) && share_a_byte(job, job, a))
            return true;
    return overlaps_itself(job);
}

} // namespace alignsweep::detail

// ---- From an index to offsets, without dividing

extern __shared__ uint4 alignsweep_shared[];

namespace alignsweep::detail {

// Divides numbers below 2^31 with a multiplication and a shift.
struct divisor {
    unsigned value = 1, multiplier = 1u << 31, shift = 0;

    divisor() = default;
    explicit divisor(long long by) : value(unsigned(by)) {
        while (1ll << shift < by)
            shift++;
        multiplier = unsigned(ceil_div<unsigned long long>(1ull << (31 + shift), by));
    }

    ALIGNSWEEP_DEVICE unsigned divide(unsigned n) const {
        return __umulhi(2 * n, multiplier) >> shift;
    }
    // Leaves the quotient in n.
    ALIGNSWEEP_DEVICE unsigned take_remainder(unsigned &n) const {
        const unsigned whole = n;
        n = divide(n);
        return whole - n * value;
    }
};

// A divisor that is known to be 1.
struct one {
    static constexpr unsigned value = 1;
    static ALIGNSWEEP_DEVICE unsigned take_remainder(unsigned &) { return 0; }
};

template <int Arrays> using offsets = vec<unsigned, largest(Arrays, 1)>;

// Counts through dimensions, the first fastest, in several arrays at once. It needs no remainder:
// a dimension's term is the jump from the end of those within it, times how often that happened.
template <int Arrays> class indexer {
    int rank = 0;
    unsigned count = 1;
    offsets<Arrays> end = {};
    struct {
        divisor within;
        offsets<Arrays> jump = {};
    } dim[most_dimensions];

  public:
    // Strides are given in bytes, and offsets count in units of `size`.
    void append(long long extent, const long long *stride, const int *size = nullptr) {
        if (extent == 1)
            return;
        dim[rank].within = divisor(count);
        for (int a = 0; a < Arrays; a++) {
            const unsigned step = unsigned(size ? int(stride[a]) / size[a] : stride[a]);
            dim[rank].jump[a] = step - end[a];
            end[a] = step * unsigned(extent);
        }
        count *= unsigned(extent);
        rank++;
    }

    template <int Count>
    ALIGNSWEEP_DEVICE vec<offsets<Arrays>, Count> operator()(const vec<unsigned, Count> &index,
                                                             offsets<Arrays> start = {}) const {
        vec<offsets<Arrays>, Count> sum = {};
#pragma unroll
        for (int i = 0; i < Count; i++)
#pragma unroll
            for (int a = 0; a < Arrays; a++)
                sum[i][a] = start[a] + index[i] * dim[0].jump[a];
#pragma unroll 1
        for (int d = 1; d < rank; d++)
#pragma unroll
            for (int i = 0; i < Count; i++)
#pragma unroll
                for (int a = 0; a < Arrays; a++)
                    sum[i][a] += dim[d].within.divide(index[i]) * dim[d].jump[a];
        return sum;
    }

    ALIGNSWEEP_DEVICE offsets<Arrays> at(unsigned index, offsets<Arrays> start = {}) const {
        return (*this)(vec<unsigned, 1>{{index}}, start)[0];
    }
};

// Shared memory by its own 32-bit addresses, so that its start is added once and not to each.
#ifdef __CUDA_ARCH__
ALIGNSWEEP_DEVICE unsigned shared_start() {
    return unsigned(__cvta_generic_to_shared(alignsweep_shared));
}
ALIGNSWEEP_DEVICE void *in_shared(unsigned address) { return __cvta_shared_to_generic(address); }
#else
ALIGNSWEEP_DEVICE unsigned shared_start() { return 0; }
ALIGNSWEEP_DEVICE void *in_shared(unsigned address) {
    return reinterpret_cast<char *>(alignsweep_shared) + address;
}
#endif

} // namespace alignsweep::detail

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

// ---- A patch: the rows and columns that one thread transposes
// Its shape, unlike that of a general tile, is known to the compiler. That saves most of the work
// on addresses, and lets small elements move a word at a time.

namespace alignsweep::detail {

enum class patch_kind { matrix, to_planes, from_planes };

// Side is the short side: the number of planes, or a few columns of a matrix.
template <class T, patch_kind Kind, int Side> struct patch_shape {
    static constexpr bool is_matrix = Kind == patch_kind::matrix;
    static constexpr int count = Side * 16 / sizeof(T); // elements
    static constexpr int rows = Kind == patch_kind::from_planes ? Side : count / Side;
    static constexpr int cols = count / rows;

    // Its contiguous pieces, and their elements: lines in the input, and runs in the output.
    static constexpr int lines = Kind == patch_kind::to_planes ? 1 : rows;
    static constexpr int runs = Kind == patch_kind::from_planes ? 1 : cols;
    static constexpr int line_length = count / lines, run_length = count / runs;
    static constexpr int unit = is_matrix ? 4 : lines > 1 ? policy::lean_unit : 16; // bytes a read

    // A tile's patches, along and across its runs, and the threads that write it.
    static constexpr int margin = sector / 16, across = is_matrix ? warp : 1;
    static constexpr int threads = is_matrix ? policy::matrix_block : policy::planes_block;
    static constexpr int along = is_matrix ? threads / across : threads - margin;
    static constexpr int lead = margin * run_length; // elements

    // An element's byte in shared memory. The lanes of a warp lie an odd number of chunks apart.
    static ALIGNSWEEP_SHARED constexpr unsigned in_tile(unsigned nth_run, int element) {
        return (nth_run * (along + margin) * run_length + element) * sizeof(T) +
               nth_run / runs * 16;
    }

    static ALIGNSWEEP_DEVICE packed<T, count> transposed(const packed<T, count> &in) {
        constexpr int N = word_elements<T>;
        packed<T, count> out;
#pragma unroll
        for (int i = 0; i < out.words; i++) {
            int from[4]; // bytes
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const int element = i * N + k % N;
                from[k] = (element % rows * cols + element / rows) * sizeof(T);
            }
            // The 16-bit halves that hold two elements. Neighbouring words of bytes share these.
            const auto halves = [&](int a, int b) {
                return __byte_perm(in.word[a / 4], in.word[b / 4],
                                   0x5410 + (a & 2) * 0x11 + (b & 2) * 0x1100);
            };
            if constexpr (N == 1)
                out.word[i] = in.word[from[0] / 4];
            else if constexpr (N == 2)
                out.word[i] = halves(from[0], from[1]);
            else
                out.word[i] = __byte_perm(halves(from[0], from[1]), halves(from[2], from[3]),
                                          0x6420 + from[0] % 2 + from[1] % 2 * 0x10 +
                                              from[2] % 2 * 0x100 + from[3] % 2 * 0x1000);
        }
        return out;
    }
};

} // namespace alignsweep::detail

// ---- Writing a tile of patches
// Shared memory holds its runs in the output's order. A thread shifts aligned groups out of them.

namespace alignsweep::detail {

template <class Out, class In, class Patch> struct patch_runs {
    static constexpr int N = group_size<shift16, Out, In>(), Items = Patch::count / N;
    static constexpr int groups = Patch::threads / Patch::across * Patch::run_length / N; // a run
    static constexpr int advance =
        Patch::along * Patch::run_length; // elements, which may not fill them
    int pitch, runs;                      // in bytes; from the tile's first on
    int start, length;                    // in elements: of the tile, and of a whole run
    int is_moved;                         // whether any run starts within a sector

    // A run's first group in this tile, and the slot that the thread takes.
    struct place {
        Out *out;
        unsigned shared;
        int at, slot;
        bool exists;
    };

    // What the item adds is kept apart from the thread's own part, so that it folds into constants.
    template <bool Moved> ALIGNSWEEP_DEVICE place locate(char *first, int item) const {
        constexpr bool has_one_run = groups >= Patch::threads;
        const int run = has_one_run ? 0 : threadIdx.x / groups;
        const int more = item * Patch::threads / groups; // runs
        const int slot = has_one_run ? threadIdx.x : threadIdx.x % groups;
        char *own = first + run * pitch;
        const unsigned back = Moved ? (unsigned(size_t(own)) + more % sector * pitch) % sector : 0;
        const int phase = back / sizeof(Out);
        return {reinterpret_cast<Out *>(own - back + (long long)more * pitch),
                shared_start() + Patch::in_tile(run, -phase) + Patch::in_tile(more, Patch::lead),
                start - phase, slot + item * Patch::threads % groups, more < runs - run};
    }

    template <class Op> ALIGNSWEEP_DEVICE void operator()(Op &op, char *first) const {
        first = in_global(first);
        if (is_moved)
            write_groups<true>(op, first);
        else
            write_groups<false>(op, first);
        const bool has_heads = is_moved && start == 0, has_tails = start + advance > length;
#pragma unroll 1 // so that `op` is inlined once for both
        for (int is_tail = !has_heads; is_tail <= has_tails; is_tail++)
            write_ends(op, first, is_tail);
    }

    template <bool Moved, class Op> ALIGNSWEEP_DEVICE void write_groups(Op &op, char *first) const {
        constexpr int unit = smallest(tiling<N * sizeof(In)>, Moved ? policy::lean_unit : 16);
#pragma unroll
        for (int i = 0; i < Items; i++) {
            const place p = locate<Moved>(first, i);
            const int e = p.slot * N;
            const unsigned skew = (p.at - start) * unsigned(sizeof(In)) % unit;
            const char *block = static_cast<char *>(in_shared(p.shared + e * sizeof(In) - skew));
            window<In, N, unit> group;
            group.fetch_body(block);
            group.fetch_overhang(block, skew);
            const packed<In, N> in = group.extract(skew);
            if (p.exists && (groups * N == advance || e < advance) &&
                unsigned(p.at + e) <= unsigned(length - N))
                store_group(p.out + e, apply_where<Out, N, N>(op, 1, in));
        }
    }

    // The elements before each run's first whole group, or after its last.
    template <class Op> ALIGNSWEEP_DEVICE void write_ends(Op &op, char *first, bool is_tail) const {
#pragma unroll
        for (int i = 0; i < Items; i += largest(1, groups / Patch::threads)) {
            const place p = locate<true>(first, i);
            const int from = is_tail ? (length - p.at) & -N : -p.at;
            const int to = is_tail ? smallest(length - p.at, advance) : (from + N - 1) & -N;
#pragma unroll
            for (int k = 0; k < N; k += groups)
                if (const int e = from + k + p.slot; p.exists && e >= 0 && e < to) {
                    packed<In, 1> in;
                    read<sizeof(In)>(in.word, in_shared(p.shared + e * sizeof(In)));
                    store_group(p.out + e, apply_where<Out, 1, 1>(op, 1, in));
                }
        }
    }
};

} // namespace alignsweep::detail

// ---- The kernel for matrix transposes, and for pixels to planes and back
// A thread reads a patch of the input, transposes it in registers, and puts it in shared memory as
// 16-byte chunks of the output's runs. The block then writes its tile. Runs are moved back to start
// at a sector, so a tile also holds a margin of patches before its own.

namespace alignsweep::detail {

// Distances are in bytes, and count from the first element of each array.
struct patch_plan {
    char *out;
    const char *in;
    int in_pitch, out_pitch;
    struct {
        int lines, line_length, runs, run_length;
    } whole;      // a matrix, in the words for a patch
    int is_moved; // whether any run starts within a sector, so that tiles need their margin
    int overhang; // elements that a read may stick out by
    unsigned first_roomy, roomy; // the patches that are well inside a dense input
    bool across_first;           // the order of the tiles
    divisor tiles[2];
    indexer<2> batches;
    unsigned tile_count;
};

template <class Out, class In, class Patch> struct patches_job : patch_plan {
    // Where a patch lies in the input and in shared memory, and how far the matrix goes on from it.
    struct place {
        unsigned offset, shared;
        int lines_left, elements_left;
    };

    template <class Op> ALIGNSWEEP_DEVICE void run(unsigned early, fenced<Op> &op) const {
        unsigned rest = blockIdx.x;
        const int first = tiles[0].take_remainder(rest);
        const int second = Patch::is_matrix ? tiles[1].take_remainder(rest) : 0;
        const bool swapped = Patch::is_matrix && across_first;
        const int tile_along = (swapped ? second : first) * Patch::along;
        const int tile_across = (swapped ? first : second) * Patch::across;
        const offsets<2> origin = batches.at(rest);
        const int start = tile_along * Patch::run_length, first_run = tile_across * Patch::runs;
        const unsigned offset = origin[0] + unsigned(first_run) * out_pitch + start * sizeof(Out);
        char *to = pin(out + int(offset));

        // If planes let the next kernel start at once, its blocks spread unevenly over the SMs.
        stage(Patch::is_matrix ? early : ~0u, tile_along, tile_across, origin[1]);
        __syncthreads();
        const auto ready = previous_kernel::await(early);
        const patch_runs<Out, In, Patch> part = {out_pitch, whole.runs - first_run, start,
                                                 whole.run_length, is_moved};
        if (threadIdx.x < Patch::threads)
            op.lend(ready, part, to);
    }

    // The block's last threads take the margin.
    ALIGNSWEEP_DEVICE void stage(unsigned early, int tile_along, int tile_across,
                                 unsigned origin) const {
        const int across = threadIdx.x % Patch::across, nth = threadIdx.x / Patch::across;
        const int in_tile = nth < Patch::along ? nth : nth - Patch::along - Patch::margin;
        const int along = tile_along + in_tile;
        const int first_line = Patch::is_matrix ? along * Patch::lines : 0;
        const int at = (Patch::is_matrix ? tile_across + across : along) * Patch::line_length;
        const place mine = {
            origin + unsigned(first_line) * in_pitch + at * unsigned(sizeof(In)),
            shared_start() +
                Patch::in_tile(across * Patch::runs, Patch::lead + in_tile * Patch::run_length),
            whole.lines - first_line, whole.line_length - at};
        const bool exists = (in_tile >= 0 || is_moved) && along >= 0 && mine.lines_left > 0 &&
                            mine.elements_left > 0;
        const bool has_room =
            mine.offset - first_roomy < roomy ||
            (at >= overhang && mine.elements_left >= Patch::line_length + overhang);
        const unsigned ragged = __ballot_sync(~0u, exists && !has_room);
        const char *from = pin(in + int(mine.offset));

        if (exists && has_room) { // also keeps the arithmetic above from moving below the wait
            const auto ready = previous_kernel::await(early);
            auto patch = Patch::transposed(overhang || mine.lines_left < Patch::lines
                                               ? fetch<false>(ready, from, mine.lines_left)
                                               : fetch<true>(ready, from, Patch::lines));
#pragma unroll
            for (int r = 0; r < Patch::runs; r++)
                write<16, Patch::run_length * sizeof(In)>(
                    in_shared(mine.shared + Patch::in_tile(r, 0)), patch.at(r * Patch::run_length));
        }
        const auto ready = previous_kernel::await(early);
#pragma unroll 1
        for (unsigned lanes = ragged; lanes; lanes &= lanes - 1) {
            const auto its = [&](auto value) { return __shfl_sync(~0u, value, __ffs(lanes) - 1); };
            stage_ragged(ready, {its(mine.offset), its(mine.shared), its(mine.lines_left),
                                 its(mine.elements_left)});
        }
    }

    template <bool Aligned>
    ALIGNSWEEP_DEVICE packed<In, Patch::count> fetch(previous_kernel, const char *first,
                                                     int lines_left) const {
        constexpr int unit = Patch::unit;
        constexpr int period = smallest(Aligned ? 1 : unit / sizeof(In), Patch::lines); // of skews
        window<In, Patch::line_length, unit> blocks[Patch::lines];
        packed<In, Patch::count> all;
        unsigned skew[period];
#pragma unroll
        for (int k = 0; k < period; k++) {
            const size_t start = size_t(first + (long long)k * in_pitch);
            skew[k] = Aligned ? 0 : start % unit;
            const char *block = in_global(reinterpret_cast<const char *>(start - skew[k]));
#pragma unroll
            for (int i = k; i < Patch::lines; i += period, block += (long long)period * in_pitch) {
                const bool exists = !Patch::is_matrix || i < lines_left;
                if (exists)
                    blocks[i].fetch_body(block);
                blocks[i].fetch_overhang(block, exists ? skew[k] : 0);
            }
        }
#pragma unroll
        for (int i = 0; i < Patch::lines; i++)
            all.set(i * Patch::line_length, blocks[i].extract(skew[i % period]));
        return all;
    }

    // The warp shares out the elements of a patch at an end of the array, or beside a gap.
    ALIGNSWEEP_DEVICE void stage_ragged(previous_kernel, place p) const {
#pragma unroll
        for (int first = 0; first < Patch::count; first += warp) {
            const int i = first + threadIdx.x % warp, nth = i / Patch::line_length,
                      k = i % Patch::line_length;
            const int to = i % Patch::cols * Patch::rows + i / Patch::cols;
            if (nth >= smallest(p.lines_left, Patch::lines) || k >= p.elements_left)
                continue;
            const char *from = in + int(p.offset + nth * in_pitch + k * sizeof(In));
            write<sizeof(In)>(in_shared(p.shared + Patch::in_tile(to / Patch::run_length,
                                                                  to % Patch::run_length)),
                              load_single(reinterpret_cast<const In *>(in_global(from))).word);
        }
    }
};

} // namespace alignsweep::detail

// ---- Choosing a job's patches, on the host

namespace alignsweep::detail {

// Dimension 0 is contiguous in the output, and dimension y in the input. False if too much of the
// tiles would be empty.
template <class In, patch_kind Kind, int Side>
bool plan_patches(const shape<2> &job, int y, patch_plan &plan) {
    using patch = patch_shape<In, Kind, Side>;
    const long long rows = job.dim[0].extent, cols = job.dim[y].extent;
    plan.out = job.data[0], plan.in = job.data[1];
    plan.in_pitch = Kind == patch_kind::to_planes ? 0 : int(job.dim[0].stride[1]);
    plan.out_pitch = Kind == patch_kind::from_planes ? 0 : int(job.dim[y].stride[0]);
    const int lines = Kind == patch_kind::to_planes ? 1 : int(rows);
    const int runs = Kind == patch_kind::from_planes ? 1 : int(cols);
    plan.whole = {lines, int(rows * cols / lines), runs, int(rows * cols / runs)};

    size_t out_starts = size_t(plan.out) | plan.out_pitch;
    size_t in_starts = size_t(plan.in) | plan.in_pitch;
    long long batches = 1;
    for (int d = 1; d < job.rank; d++)
        if (d != y) {
            plan.batches.append(job.dim[d].extent, job.dim[d].stride);
            batches *= job.dim[d].extent;
            out_starts |= job.dim[d].stride[0], in_starts |= job.dim[d].stride[1];
        }
    constexpr int line_bytes = patch::line_length * sizeof(In), unit = patch::unit;
    plan.is_moved = out_starts % sector != 0;
    plan.overhang = in_starts % unit ? unit / sizeof(In) - 1 : 0;
    const long long reach = (patch::lines - 1ll) * plan.in_pitch;
    plan.first_roomy = unsigned(job.lowest(1) - plan.in + unit - smallest(reach, 0));
    if (job.is_dense(1))
        plan.roomy = unsigned(largest(job.span(1) - magnitude(reach) - line_bytes - 2 * unit, 0));

    constexpr int advance = patch::along * patch::run_length,
                  tile_runs = patch::across * patch::runs;
    const int moved = plan.is_moved ? sector / job.size[0] - 1 : 0;
    long long tiles[] = {ceil_div(plan.whole.run_length + moved, advance),
                         ceil_div(runs, tile_runs)};
    plan.across_first = patch::is_matrix && tiles[1] < tiles[0];
    if (plan.across_first)
        std::swap(tiles[0], tiles[1]);
    plan.tiles[0] = divisor(tiles[0]), plan.tiles[1] = divisor(tiles[1]);
    plan.tile_count = unsigned(tiles[0] * tiles[1] * batches);
    return rows * cols * 100 >=
           tiles[0] * tiles[1] * advance * tile_runs * policy::least_patch_fill_percent;
}

template <class Out, class In, patch_kind Kind, int Side, class Op>
bool try_patches(cudaStream_t stream, const shape<2> &job, int y, const fenced<Op> &op,
                 cudaError_t &error) {
    using patch = patch_shape<In, Kind, Side>;
    patches_job<Out, In, patch> tiles = {};
    if (!plan_patches<In, Kind, Side>(job, y, tiles))
        return false;
    constexpr auto kernel = job_kernel<decltype(tiles), Op>;
    constexpr unsigned shared_bytes = patch::in_tile(patch::across * patch::runs, 2 * patch::lead);
    const int block =
        patch::threads + (patch::is_matrix && tiles.is_moved ? patch::margin * warp : 0);
    launcher gpu;
    error = launcher::of<kernel>(gpu);
    if (!error && block > gpu.most_threads) // `op` takes too many registers
        return false;
    if (!error)
        error = gpu.run<kernel>(stream, tiles.tile_count, block, shared_bytes, false, op, tiles);
    return true;
}

// Whether the job suits patches. If so, `error` is that of its launch.
template <class Out, class In, class Op, int... Planes>
bool run_patches(cudaStream_t stream, shape<2> job, const fenced<Op> &op, cudaError_t &error,
                 numbers<Planes...>) {
    int y = 1;
    while (y < job.rank && magnitude(job.dim[y].stride[1]) != sizeof(In))
        y++;
    if (y == job.rank || job.dim[0].stride[0] != sizeof(Out) ||
        magnitude(job.dim[0].stride[1]) <= int(sizeof(In)))
        return false;
    if (job.dim[y].stride[1] < 0)
        job.flip(y);
    const auto &rows = job.dim[0], &cols = job.dim[y];
    constexpr int in = sizeof(In), out = sizeof(Out);
    constexpr int side = largest(word_elements<In>, policy::least_matrix_side);
    return ((cols.extent == Planes && rows.stride[1] == Planes * in &&
             try_patches<Out, In, patch_kind::to_planes, Planes>(stream, job, y, op, error)) ||
            ...) ||
           ((rows.extent == Planes && cols.stride[0] == Planes * out &&
             try_patches<Out, In, patch_kind::from_planes, Planes>(stream, job, y, op, error)) ||
            ...) ||
           try_patches<Out, In, patch_kind::matrix, side>(stream, job, y, op, error);
}

// One input of small elements, which `op` does not make narrower.
template <class Out, class... In> constexpr bool suits_patches = false;
template <class Out, class In>
constexpr bool suits_patches<Out, In> = sizeof(In) <= sizeof(Out) &&
                                        sizeof(Out) <= 4 && are_native<Out, In>;

} // namespace alignsweep::detail

// ---- Copying a box of an input to shared memory
// Its contiguous runs go as they lie, in aligned 16-byte chunks.

namespace alignsweep::detail {

// Shared memory mirrors global addresses modulo this, so that chunks stay aligned.
ALIGNSWEEP_SHARED constexpr int staging_unit(int alignment) {
    return largest(4, smallest(alignment, 16));
}

// Offsets are in bytes, and in global memory count from the input's lowest address.
class staged_box {
    static constexpr int Reads = policy::tile_reads;
    const char *lowest;
    unsigned dense_span; // 0 if the input has gaps
    unsigned low, high;  // the box's ends, from its first element
    unsigned first_run;  // likewise, its first run's lowest address
    unsigned image;      // where that is in shared memory, but for its misalignment
    int run_bytes;       // 0 to copy single elements
    bool is_aligned;     // no chunk sticks out of its run
    divisor chunks;      // a run
    unsigned run_count;  // or of elements
    indexer<2> runs;     // in global and in shared memory

    // The chunks whose start, from their run's, is `least` or at most `range` more.
    template <class T>
    ALIGNSWEEP_DEVICE void stage_chunks(unsigned number, offsets<2> start, int least,
                                        unsigned range) const {
        vec<unsigned, Reads> run;
        int along[Reads];
#pragma unroll
        for (int i = 0; i < Reads; i++) {
            run[i] = number + i * policy::tile_block;
            along[i] = 16 * chunks.take_remainder(run[i]);
        }
        const auto at = runs(run, start);
        packed<unsigned, 4> chunk[Reads];
        bool wanted[Reads];
#pragma unroll
        for (int i = 0; i < Reads; i++) {
            along[i] -= (past_boundary(lowest, 16) + at[i][0]) % 16;
            wanted[i] = run[i] < run_count && unsigned(along[i] - least) <= range;
            if (wanted[i])
                read<16>(chunk[i].word, in_global(lowest) + (at[i][0] + along[i]));
        }
#pragma unroll
        for (int i = 0; i < Reads; i++)
            if (wanted[i])
                write<staging_unit(alignof(T)), 16>(in_shared(at[i][1] + along[i]), chunk[i].word);
    }

    // The chunk in which a run starts or ends, without the bytes that are not the run's.
    template <class T> ALIGNSWEEP_DEVICE void stage_end(unsigned number, offsets<2> start) const {
        const offsets<2> at = runs.at(number / 2, start);
        const int end = number % 2 * run_bytes,
                  skew = (past_boundary(lowest, 16) + at[0] + end) % 16;
        const int along = end - skew;
        if (skew == 0)
            return;
        packed<unsigned, 4> chunk;
        read_within<4, alignof(T)>(chunk.word, in_global(lowest) + int(at[0] + along), -along,
                                   run_bytes - along);
        write<staging_unit(alignof(T)), 16>(in_shared(at[1] + along), chunk.word);
    }

    template <class T>
    ALIGNSWEEP_DEVICE void stage_elements(unsigned number, offsets<2> start) const {
        vec<unsigned, Reads> index;
#pragma unroll
        for (int i = 0; i < Reads; i++)
            index[i] = smallest(number + i * policy::tile_block, run_count - 1);
        const auto at = runs(index, start);
        packed<T, 1> element[Reads];
#pragma unroll
        for (int i = 0; i < Reads; i++)
            element[i] = load_single(reinterpret_cast<const T *>(in_global(lowest) + at[i][0]));
#pragma unroll
        for (int i = 0; i < Reads; i++)
            if (number + i * policy::tile_block < run_count)
                write<tiling<alignof(T)>, sizeof(T)>(in_shared(at[i][1]), element[i].word);
    }

  public:
    // Lays out a box of array a from `used` on, gives its strides there, and returns its end. Runs
    // lie an odd number of words apart where they can, which spreads a column over the banks.
    // The output's runs end with dimension x. `starts` has the bits of every distance between two
    // boxes.
    template <int Arrays>
    long long plan(const shape<Arrays> &job, int a, int alignment, const long long *box, int x,
                   size_t starts, long long used, long long *shared_stride) {
        int order[most_dimensions], merged = 0;
        const int moving = job.by_stride(a, order);
        long long run = job.size[a], count = 1;
        for (; merged < moving && magnitude(job.dim[order[merged]].stride[a]) == run; merged++) {
            // Lanes that step along the output by this much would crowd into few banks.
            const long long lanes_apart = run * largest(1, 4 / job.size[0]);
            if (order[merged] <= x && run >= 16 && lanes_apart % policy::crowding_bytes == 0)
                break;
            run *= box[order[merged]];
        }
        const bool chunked = run >= 16;
        const int unit = staging_unit(alignment);

        first_run = 0;
        for (int i = 0; i < moving; i++)
            if (const long long stride = job.dim[order[i]].stride[a]; i >= merged || !chunked)
                starts |= box[order[i]] > 1 ? size_t(stride) : 0;
            else
                first_run += unsigned(smallest(stride * (box[order[i]] - 1), 0));
        is_aligned = (starts | (size_t(job.data[a]) + first_run) | run) % 16 == 0;

        // Chunks stick out at both ends of a run that is not aligned.
        long long footprint = !chunked ? job.size[a] : is_aligned ? run : run + 32;
        low = 0, high = job.size[a];
        for (int i = 0; i < moving; i++) {
            const int d = order[i];
            long long strides[] = {job.dim[d].stride[a], footprint};
            const long long reach = strides[0] * (box[d] - 1);
            (reach < 0 ? low : high) += unsigned(reach);
            if (chunked && i < merged) {
                shared_stride[d] = strides[0];
            } else if (box[d] > 1) {
                if (chunked)
                    strides[1] += (strides[0] - footprint) & (unit - 1ll);
                if (strides[1] % (2 * unit) == 0 && strides[1] >= 4 * unit)
                    strides[1] += unit;
                shared_stride[d] = strides[1];
                runs.append(box[d], strides);
                footprint = strides[1] * box[d];
                count *= box[d];
            }
        }
        lowest = job.lowest(a);
        dense_span = job.is_dense(a) ? unsigned(job.span(a)) : 0;
        image = unsigned(used + 16);
        run_bytes = chunked ? int(run) : 0;
        chunks = divisor(ceil_div(run + (is_aligned ? 0 : 16 - smallest(alignment, 16)), 16ll));
        run_count = unsigned(count);
        return round_up(image + footprint + 16, 16ll);
    }

    // Copies the box whose first element is at `origin`. Returns where that element lands.
    template <class T> ALIGNSWEEP_DEVICE unsigned stage(previous_kernel, unsigned origin) const {
        const unsigned first = origin + first_run;
        const unsigned skew =
            run_bytes ? past_boundary(lowest + first, staging_unit(alignof(T))) : 0;
        const offsets<2> start = {{first, shared_start() + image + skew}};
        const bool has_room =
            is_aligned || (origin + low >= 16 && origin + high + 16 <= dense_span);
        constexpr unsigned block = policy::tile_block;
        if (!run_bytes) {
#pragma unroll 1
            for (unsigned number = threadIdx.x; number < run_count; number += Reads * block)
                stage_elements<T>(number, start);
            return start[1];
        }
        const int overhang = has_room ? 15 : 0;
#pragma unroll 1
        for (unsigned number = threadIdx.x; number < run_count * chunks.value;
             number += Reads * block)
            stage_chunks<T>(number, start, -overhang, run_bytes - 16 + 2 * overhang);
#pragma unroll 1
        for (unsigned number = threadIdx.x; !has_room && number < 2 * run_count; number += block)
            stage_end<T>(number, start);
        return start[1] - first_run;
    }
};

} // namespace alignsweep::detail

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

// ---- transform over flat arrays, and transform_rows

namespace alignsweep {
namespace detail {

template <strategy How, int Items, level Level, class Op, class Out, class... In>
__global__ void flat_kernel(unsigned early, fenced<Op> op, unsigned warps, row_plan row,
                            unsigned lead, Out *out, const In *...in) {
    run_flat<How, Items, Level>(row, threadIdx.x, blockIdx.x * blockDim.y + threadIdx.y, warps,
                                early, lead, op, out, in...);
}

// The sectors at the gap before row r.
template <class T> ALIGNSWEEP_DEVICE void prefetch_gap(pitched<T> out, size_t r, size_t cols) {
    if (r == 0 || out.pitch == cols || out.pitch * sizeof(T) < sector)
        return;
    const T *after = out.data + r * out.pitch, *before = after - (out.pitch - cols);
    prefetch_split_sector(after);
    if (size_t(before) / sector != size_t(after) / sector)
        prefetch_split_sector(before);
}

struct row_grid {
    size_t cols, rows;
    divisor warps; // a row
    unsigned lead; // rows to read ahead by
    bool alike;    // whether the first row's plan suits every row
    row_plan first;
};

template <strategy How, int Items, level Level, class Op, class Out, class... In>
__global__ void rows_kernel(unsigned early, fenced<Op> op, row_grid grid, pitched<Out> out,
                            pitched<const In>... in) {
    unsigned r = blockIdx.x * blockDim.y + threadIdx.y;
    const unsigned in_row = grid.warps.take_remainder(r);
    if (r >= grid.rows)
        return;
    if (Level == dram && grid.lead && r + grid.lead < grid.rows)
        read_ahead<warp * Items * group_size<How, Out, In...>()>(
            in_row, grid.cols, in.data + (r + grid.lead) * in.pitch...);
    if (Level != l2 && in_row == 0 && threadIdx.x == 0)
        prefetch_gap(out, r, grid.cols);
    ((out.data += r * out.pitch), ..., (in.data += r * in.pitch));
    const bool planned = How != elements && grid.alike;
    const row_plan row =
        planned ? grid.first : plan_row<How, sector>(out.data, grid.cols, in.data...);
    run_row<How, Items, false>(row, threadIdx.x, in_row, grid.warps.value, early, op, out.data,
                               in.data...);
}

// Narrow rows would be mostly ends: a thread walks down one column instead.
template <int Items, bool Cached, class Op, class Out, class... In>
__global__ void columns_kernel(unsigned early, fenced<Op> op, size_t rows, pitched<Out> out,
                               pitched<const In>... in) {
    const unsigned col = threadIdx.x, step = blockDim.y;
    const size_t r = size_t(blockIdx.x) * (step * Items) + threadIdx.y;
    if (!Cached && col < Items && r + col * step < rows)
        prefetch_gap(out, r + col * step, blockDim.x);
    const auto walk = [](Op &lent, unsigned present, pitched<Out> to, pitched<const In>... from) {
        const auto move = [&](unsigned which, auto... groups) {
            fetch_groups<Items>(which, groups...);
            finish_groups<1, Items>(which, lent, in_global(to.data), to.pitch, groups...);
        };
        const auto move_rows = [&](unsigned which) {
            move(which, input_groups<In, 1, tiling<alignof(In)>, Items>(in_global(from.data),
                                                                        from.pitch, 0)...);
        };
        if (sizeof(Out) == 1 && present == low_bits(Items)) // bytes cannot afford a test each
            move_rows(low_bits(Items));
        else
            move_rows(present);
    };
    const auto mine = [&](auto array) {
        return decltype(array){pin(array.data + r * array.pitch + col), step * array.pitch};
    };
    const auto start = [&](auto... arrays) {
        if (r < rows) // also keeps the arithmetic from moving below the wait
            op.lend(previous_kernel::await(early), walk,
                    groups_present<Items>(int(smallest(rows - r, Items * step)), step, true),
                    arrays...);
    };
    start(mine(out), mine(in)...);
}

// Such a job only waits for its longest chain of instructions, which shifting would lengthen.
inline bool is_tiny(size_t elements) {
    return elements <= size_t(multiprocessors()) * policy::tiny_block * policy::tiny_items;
}

struct warp_launch {
    cudaStream_t stream;
    int block;
    unsigned lead = 0;     // elements to read ahead by
    bool resident = false; // no more blocks than run at once
    int small_block = policy::medium_block;

    // Runs `teams` of `width` threads, in blocks of whole teams.
    template <auto Kernel, class... Args>
    cudaError_t run(size_t teams, unsigned width, const Args &...args) const {
        launcher gpu;
        if (const cudaError_t error =
                teams >> 31 ? cudaErrorInvalidValue : launcher::of<Kernel>(gpu))
            return error;
        const size_t threads = teams * width / gpu.sms;
        const int spread = threads <= policy::tiny_job     ? policy::tiny_block
                           : threads <= policy::small_job  ? small_block
                           : threads <= policy::medium_job ? policy::medium_block
                                                           : block;
        const unsigned rows = largest(1, smallest(block, spread, gpu.most_threads) / width);
        unsigned blocks = ceil_div(unsigned(teams), rows);
        if (resident)
            blocks =
                ceil_div(blocks, ceil_div(blocks, gpu.sms * (gpu.most_threads / (width * rows))));
        return gpu.run<Kernel>(stream, blocks, dim3(width, rows), 0, resident, args...);
    }

    template <strategy How, int Items, level Level, class Op, class Out, class... In>
    cudaError_t flat(Out *out, size_t n, const fenced<Op> &op, const In *...in) const {
        const row_plan row = plan_row<How, line>(out, n, in...);
        const size_t warps =
            ceil_div<size_t>(row.idle + row.groups, warp * Items) + ceil_div(row.singles, warp);
        constexpr auto kernel = flat_kernel<How, Items, Level, Op, Out, In...>;
        return run<kernel>(warps, warp, op, unsigned(warps), row, lead, out, in...);
    }

    template <strategy How, int Items, level Level, class Op, class Out, class... In>
    cudaError_t pitched_rows(pitched<Out> out, size_t cols, size_t rows, const fenced<Op> &op,
                             pitched<const In>... in) const {
        constexpr int N = group_size<How, Out, In...>();
        const row_plan first = plan_row<How, sector>(out.data, cols, in.data...);
        const bool alike = ((out.pitch * sizeof(Out) % sector == 0) && ... && (in.pitch % N == 0));
        if constexpr (N == 16 && Level == l2)
            if (!alike && is_tiny(cols * rows))
                return pitched_rows<elements, policy::tiny_items, l2>(out, cols, rows, op, in...);
        const size_t idle =
            alike || How != elements ? first.idle : sector / tiling<sizeof(Out)> - 1;
        const size_t warps = largest(ceil_div<size_t>(idle + cols / N, warp * Items), 1);
        if (warps >> 31)
            return cudaErrorInvalidValue;
        const row_grid grid = {cols, rows, divisor(warps), unsigned(lead / cols), alike, first};
        constexpr auto kernel = rows_kernel<How, Items, Level, Op, Out, In...>;
        return run<kernel>(rows * warps, warp, op, grid, out, in...);
    }

    template <int Items, bool Cached, class Op, class Out, class... In>
    cudaError_t narrow_rows(pitched<Out> out, size_t cols, size_t rows, const fenced<Op> &op,
                            pitched<const In>... in) const {
        constexpr auto kernel = columns_kernel<Items, Cached, Op, Out, In...>;
        return warp_launch{stream, policy::column_block}.run<kernel>(
            ceil_div<size_t>(rows, Items), unsigned(cols), op, rows, out, in...);
    }
};

// Calls job(tuning, launch) with those for a job of n elements.
template <class Out, class Job, class... In>
cudaError_t run_tuned(cudaStream_t stream, size_t n, Job job, const In *...in) {
    constexpr size_t read = size_of_all<In...>, moved = read + sizeof(Out);
    const size_t bytes = n * moved;
    const auto run = [&](auto best, size_t lead) {
        return job(best, warp_launch{stream, best.block, unsigned(lead), false, best.small_block});
    };
    if (bytes <= percent_of_l2(policy::most_l2_percent))
        return run(tuned_for<l2, Out, In...>{}, 0);
    // Reading ahead slows a job that mostly reads, and the paging of managed memory.
    const bool ahead = ((read > 0 && read <= sizeof(Out) &&
                         bytes > percent_of_l2(policy::least_read_ahead_percent)) &&
                        ... && is_in_own_memory(in));
    if (!ahead && bytes <= percent_of_l2(policy::most_whole_l2_percent))
        return run(tuned_for<whole_l2, Out, In...>{}, 0);
    return run(tuned_for<dram, Out, In...>{},
               ahead ? percent_of_l2(policy::read_ahead_percent) / moved : 0);
}

template <class Op, class Out, class... In>
cudaError_t run_contiguous(cudaStream_t stream, Out *out, size_t n, const fenced<Op> &op,
                           const In *...in) {
    const auto job = [&](auto best, warp_launch launch) {
        if constexpr (best.has_tiny_kernel)
            if (is_tiny(n) && plan_row<best.how, line>(out, n, in...).shifted)
                return launch.flat<elements, policy::tiny_items, l2>(out, n, op, in...);
        launch.resident = best.loops && n * size_of_all<Out, In...> <=
                                            percent_of_l2(policy::most_resident_percent);
        return launch.flat<best.how, best.items, best.where>(out, n, op, in...);
    };
    return run_tuned<Out>(stream, n, job, in...);
}

template <class T> view<T, 2> view_of_rows(pitched<T> array, size_t cols, size_t rows) {
    return {array.data, {(long long)rows, (long long)cols}, {(long long)array.pitch, 1}};
}

template <class... T> bool are_valid_rows(size_t cols, size_t rows, pitched<T>... array) {
    return ((array.pitch >= cols && array.pitch <= size_t(most_array_bytes) &&
             is_valid(view_of_rows(array, cols, rows))) &&
            ...) &&
           !has_overlap(shape_of(view_of_rows(array, cols, rows)...));
}

} // namespace detail

// out[i] = op(in[i]...) for i < n. `out` may equal an input of the same element size.
template <class Out, class Op, class... In>
cudaError_t transform(cudaStream_t stream, Out *out, size_t n, Op op, const In *...in) {
    if (n == 0)
        return cudaSuccess;
    if (!detail::are_valid_rows(n, 1, pitched<Out>{out, n}, pitched<const In>{in, n}...))
        return cudaErrorInvalidValue;
    return detail::run_contiguous(stream, out, n, detail::fenced<Op>(op), in...);
}

// The same over `rows` rows of `cols` elements. The gaps between rows are not touched.
template <class Out, class Op, class... In>
cudaError_t transform_rows(cudaStream_t stream, pitched<Out> out, size_t cols, size_t rows, Op op,
                           pitched<In>... in) {
    using namespace detail;
    if (cols == 0 || rows == 0)
        return cudaSuccess;
    if (!are_valid_rows(cols, rows, out, in...))
        return cudaErrorInvalidValue;
    const fenced<Op> safe(op);
    if (rows == 1 || ((out.pitch == cols) && ... && (in.pitch == cols)))
        return run_contiguous(stream, out.data, cols * rows, safe, in.data...);
    const auto job = [&](auto best, warp_launch launch) {
        if (cols * best.grain <= policy::most_narrow_row_bytes)
            return launch.narrow_rows<best.column_items, best.where == l2>(
                out, cols, rows, safe, pitched<const In>{in.data, in.pitch}...);
        if constexpr (best.row_items != best.many_row_items)
            if (cols * rows > size_t(multiprocessors()) * policy::many_row_bytes)
                return launch.pitched_rows<best.row_how, best.many_row_items, best.where>(
                    out, cols, rows, safe, pitched<const In>{in.data, in.pitch}...);
        return launch.pitched_rows<best.row_how, best.row_items, best.where>(
            out, cols, rows, safe, pitched<const In>{in.data, in.pitch}...);
    };
    return run_tuned<Out>(stream, cols * rows, job, in.data...);
}

} // namespace alignsweep

// ---- transform and copy over views

namespace alignsweep {

namespace detail {

// Zero in the standard layouts.
template <class Mapping, int... D> auto first_offset(const Mapping &mapping, numbers<D...>) {
    return mapping(typename Mapping::index_type(0 * D)...);
}

} // namespace detail

template <class T, int Rank> view<T, Rank> view_of(const view<T, Rank> &array) { return array; }

// From any mdspan whose layout has strides. One of rank 0 is a single element.
template <class Span, int Rank = Span::rank()>
view<typename Span::element_type, detail::largest(Rank, 1)> view_of(const Span &span) {
    static_assert(Span::is_always_strided(), "alignsweep: this mdspan's layout has no strides");
    static_assert(std::is_same_v<typename Span::reference, typename Span::element_type &>,
                  "alignsweep: this mdspan's accessor computes its elements");
    view<typename Span::element_type, detail::largest(Rank, 1)> array = {
        span.data_handle(), {1}, {1}};
    if (!span.empty())
        array.data += detail::first_offset(span.mapping(), std::make_integer_sequence<int, Rank>());
    if constexpr (Rank > 0)
        for (int d = 0; d < Rank; d++)
            array.extent[d] = span.extent(d), array.stride[d] = span.stride(d);
    return array;
}

namespace detail {

template <class Out, class Op, int... Index, class... In>
cudaError_t transform_shape(cudaStream_t stream, const shape<1 + sizeof...(In)> &job,
                            const fenced<Op> &op, std::integer_sequence<int, Index...>,
                            const In *...) {
    if (job.is_flat())
        return run_contiguous(stream, reinterpret_cast<Out *>(job.data[0]), job.count(), op,
                              reinterpret_cast<const In *>(job.data[1 + Index])...);
    return job.in_launches(
        [&](const auto &part) { return run_any_layout<Out, In...>(stream, part, op); });
}

// A copy moves the widest units that its rows, strides and addresses allow, whatever its elements.
// Least is the alignment that they are known to have.
template <int Least, int Unit = 16> cudaError_t copy_in_units(cudaStream_t stream, shape<2> job) {
    if constexpr (Unit > Least) {
        size_t bits = job.is_contiguous(0) ? job.dim[0].extent : 1;
        for (int a = 0; a < 2; a++) {
            bits |= size_t(job.data[a]);
            for (int d = 1; d < job.rank; d++)
                bits |= size_t(job.dim[d].stride[a]);
        }
        if (bits % Unit)
            return copy_in_units<Least, Unit / 2>(stream, job);
    }
    if constexpr (Unit > 1) {
        job.dim[0] = {job.dim[0].extent / Unit, {Unit, Unit}};
        job.size[0] = job.size[1] = Unit;
    }
    using unit = typename access<Unit>::type;
    return job.simplified().in_launches([&](const shape<2> &part) {
        return run_any_layout<unit, unit>(stream, part, fenced<unchanged>());
    });
}

template <class T> cudaError_t copy_shape(cudaStream_t stream, const shape<2> &job) {
    if (is_in_place(job, 1))
        return cudaSuccess;
    const shape<2> bytes = in_bytes(job);
    if (bytes.is_flat())
        return run_contiguous(stream, bytes.data[0], bytes.count(), fenced<unchanged>(),
                              bytes.data[1]);
    return copy_in_units<tiling<alignof(T)>>(stream, bytes);
}

// Checks the views, and calls run(shape) unless they are empty.
template <class Run, int Rank, class Out, class... In>
cudaError_t run_checked(Run run, const view<Out, Rank> &out, const view<In, Rank> &...in) {
    static_assert(!std::is_const_v<Out>, "alignsweep: the output is const");
    if (!(is_valid(out) && ... &&
          (is_valid(in) && !memcmp(in.extent, out.extent, sizeof out.extent))))
        return cudaErrorInvalidValue;
    if (is_empty(out))
        return cudaSuccess;
    const auto job = shape_of(out, in...);
    return has_overlap(job) ? cudaErrorInvalidValue : run(job);
}

template <class Array> using view_for = decltype(alignsweep::view_of(std::declval<Array>()));
template <class Array>
using element_of = std::remove_const_t<std::remove_pointer_t<decltype(view_for<Array>::data)>>;

template <class... Array>
using if_any_is_mdspan = std::enable_if_t<(!std::is_same_v<Array, view_for<Array>> || ...)>;

} // namespace detail

// out(i...) = op(in(i...)...) over views or mdspans of equal extents.
template <class Out, class Op, class... In, class = detail::view_for<Out>>
cudaError_t transform(cudaStream_t stream, const Out &out, Op op, const In &...in) {
    using namespace detail;
    const auto run = [&](const shape<1 + sizeof...(In)> &job) {
        return transform_shape<element_of<Out>>(stream, job.simplified(), fenced<Op>(op),
                                                std::make_integer_sequence<int, sizeof...(In)>(),
                                                static_cast<const element_of<In> *>(nullptr)...);
    };
    return run_checked(run, alignsweep::view_of(out), alignsweep::view_of(in)...);
}

template <class T, int Rank>
cudaError_t copy(cudaStream_t stream, view<T, Rank> out, view<std::add_const_t<T>, Rank + 0> in) {
    const auto run = [&](const detail::shape<2> &job) {
        return detail::copy_shape<T>(stream, job);
    };
    return detail::run_checked(run, out, in);
}

// The same, where either is an mdspan.
template <class Out, class In, class = detail::if_any_is_mdspan<Out, In>>
cudaError_t copy(cudaStream_t stream, const Out &out, const In &in) {
    return alignsweep::copy(stream, alignsweep::view_of(out), alignsweep::view_of(in));
}

} // namespace alignsweep

// ---- gather

namespace alignsweep {
namespace detail {

// What gather and concat move contiguous rows in, whatever their elements.
template <class T> using row_unit = typename access<smallest(tiling<alignof(T)>, 4)>::type;

// The rows well inside a dense table may be read beyond their ends.
template <class Row, class Pitch>
ALIGNSWEEP_DEVICE row_piece<1> row_of_table(const char *data, Pitch pitch, Row row, Row rows,
                                            unsigned first_col, unsigned cols, unsigned size) {
    const Pitch bytes = cols * size;
    const Row clear = bytes < 16 ? 16 : 1;
    const bool has_room = (pitch == bytes || pitch == -bytes) && row >= clear && rows - row > clear;
    return {first_col, cols, {{{data + (long long)row * pitch, 0, true}}}, {has_room}};
}

template <class T, class Index> struct gathered_source {
    static constexpr bool has_absent_rows = true;
    // A negative index becomes too large. Narrower arithmetic serves where every index fits.
    using Row =
        std::conditional_t<sizeof(Index) < 4 || (sizeof(Index) == 4 && std::is_signed_v<Index>),
                           unsigned, unsigned long long>;
    const Index *indices;
    const char *table;
    Row rows;
    divisor cols;
    one parts;
    long long pitch, col_bytes;

    gathered_source(const Index *from, const view<const T, 2> &of)
        : indices(from), table(reinterpret_cast<const char *>(of.data)),
          rows(Row(smallest<unsigned long long>(of.extent[0], (~Row(0) >> 1) + 1))),
          cols(of.extent[1]), pitch(rows > 1 ? of.stride[0] * int(sizeof(T)) : 0),
          col_bytes(rows && of.extent[1] > 1 ? of.stride[1] * int(sizeof(T)) : 0) {}

    ALIGNSWEEP_DEVICE int step(int) const { return 1; }

    ALIGNSWEEP_DEVICE row_piece<1> piece(unsigned early, unsigned nth, unsigned) const {
        return chosen_row(previous_kernel::await(early), nth);
    }

    template <int Count>
    ALIGNSWEEP_DEVICE vec<places<1>, Count> locate(unsigned early,
                                                   vec<unsigned, Count> index) const {
        const auto ready = previous_kernel::await(early);
        vec<places<1>, Count> at;
#pragma unroll
        for (int i = 0; i < Count; i++) {
            const unsigned col = cols.take_remainder(index[i]);
            at[i] = chosen_row(ready, index[i]).at;
            at[i].in[0].base += col * col_bytes;
        }
        return at;
    }

    ALIGNSWEEP_DEVICE row_piece<1> chosen_row(previous_kernel, unsigned nth) const {
        const Row chosen = Row(in_global(indices)[nth]);
        row_piece<1> whole =
            row_of_table(table, pitch, chosen < rows ? chosen : 0, rows, 0, cols.value, sizeof(T));
        whole.at.in[0].exists = chosen < rows;
        return whole;
    }
};

template <class Unit, class T> view<Unit, 2> rows_of(const view<T, 2> &array) {
    constexpr int units = sizeof(T) / sizeof(Unit);
    return {reinterpret_cast<Unit *>(array.data),
            {array.extent[0], array.extent[1] * units},
            {array.extent[0] > 1 && array.data ? array.stride[0] * units : 0, 1}};
}

// Rows go in the order of the indices, whichever way the output's addresses run.
template <class T> shape<1> row_by_row(const view<T, 2> &out) {
    shape<1> job = shape_of(out);
    std::swap(job.dim[0], job.dim[1]);
    return job;
}

template <class T, class Index>
cudaError_t gather_rows(cudaStream_t stream, view<T, 2> out, view<const T, 2> table,
                        const Index *rows) {
    const shape<1> job = row_by_row(out);
    if (job.span(0) > most_launch_bytes) {
        const int d = magnitude(job.reach(0, 0)) > magnitude(job.reach(0, 1));
        const long long half = out.extent[d] / 2, rest = out.extent[d] - half;
        out.extent[d] = half, table.extent[1] = out.extent[1];
        if (const cudaError_t error = gather_rows(stream, out, table, rows))
            return error;
        out.data += half * out.stride[d], out.extent[d] = rest, table.extent[1] = out.extent[1];
        table.data += d && table.extent[0] ? half * table.stride[1] : 0;
        return gather_rows(stream, out, table, d ? rows : rows + half);
    }
    using Unit = row_unit<T>;
    const bool contiguous = out.extent[1] == 1 || (out.stride[1] == 1 && table.stride[1] == 1);
    if (contiguous && out.extent[1] * sizeof(T) >= 16 * policy::least_groups)
        return run_blocks<signature<Unit, Unit>>(
            stream, row_by_row(rows_of<Unit>(out)),
            gathered_source<Unit, Index>(rows, rows_of<const Unit>(table)), fenced<unchanged>());
    return run_elements<signature<T, T>>(stream, job, gathered_source<T, Index>(rows, table),
                                         fenced<unchanged>());
}

} // namespace detail

// Row r of `out` is row rows[r] of `table`, or zeros if it has none. `rows` is on the device.
template <class T, class Index>
cudaError_t gather(cudaStream_t stream, view<T, 2> out, view<std::add_const_t<T>, 2> table,
                   const Index *rows) {
    using namespace detail;
    static_assert(std::is_integral_v<Index> && sizeof(Index) <= 8,
                  "alignsweep: an index is an integer of up to 64 bits");
    if (!is_valid(out) || !is_valid(table) || out.extent[1] != table.extent[1])
        return cudaErrorInvalidValue;
    if (is_empty(out))
        return cudaSuccess;
    const view<const Index, 1> indices = {rows, {out.extent[0]}, {1}};
    const shape<1> job = shape_of(out);
    if (!is_valid(indices) || overlaps_itself(job) || share_a_byte(job, shape_of(indices), 0) ||
        (!is_empty(table) && share_a_byte(job, shape_of(table), 0)))
        return cudaErrorInvalidValue;
    return gather_rows(stream, out, table, rows);
}

// The same, where either is an mdspan.
template <class Out, class Table, class Index, class = detail::if_any_is_mdspan<Out, Table>>
cudaError_t gather(cudaStream_t stream, const Out &out, const Table &table, const Index *rows) {
    return alignsweep::gather(stream, alignsweep::view_of(out), alignsweep::view_of(table), rows);
}

} // namespace alignsweep

// ---- The parts of a concat, as a Source of pieces

namespace alignsweep::detail {

template <class Unit> struct concat_source {
    static constexpr bool has_absent_rows = false;
    unsigned rows;
    divisor cols, parts;
    struct { // kept small, as the host copies all of them at each launch
        const char *data;
        int pitch; // in bytes
        unsigned first_col;
    } list[policy::concat_parts];

    ALIGNSWEEP_DEVICE int step(int) const { return 1; }

    ALIGNSWEEP_DEVICE row_piece<1> piece(unsigned, unsigned row, unsigned nth) const {
        const auto &of = list[nth];
        const unsigned end = nth + 1 < parts.value ? list[nth + 1].first_col : cols.value;
        return row_of_table(of.data, of.pitch, row, rows, of.first_col, end - of.first_col,
                            sizeof(Unit));
    }
};

} // namespace alignsweep::detail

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

#endif

#undef ALIGNSWEEP_DEVICE
#undef ALIGNSWEEP_NOT_INLINED
#undef ALIGNSWEEP_SHARED
