// Seeded properties of transform and transform_rows: the right result, one call of `op` an element,
// and no byte touched outside the arrays. An argument N runs one case in N, for slow checkers.
#include "harness.h"

using namespace alignsweep;
using u8 = unsigned char;
using u16 = unsigned short;
using u64 = unsigned long long;

static size_t thinning = 1;

template <class Out, class Call, class... In>
static void check(layout shape, Call call, array<Out> &out, array<In> &...in) {
    const call_counter calls(shape.rows * shape.cols);
    for (size_t r = 0; r < shape.rows; r++)
        for (size_t c = 0; c < shape.cols; c++)
            out.expect(r, c, scramble<Out>::of(in.get(r, c)...));
    SUCCEED(call(calls.op<Out>(), out, in...));
    EXPECT(out.is_as_expected());
    EXPECT(calls.is_as_expected());
}

template <class Out, class... In, class Call, class... Layout>
static void check_apart(Call call, layout shape, Layout... inputs) {
    if (below(thinning))
        return;
    DESCRIBE("%zu inputs to %zu-byte elements: %zu x %zu at pitch %zu, offset %zu", sizeof...(In),
             sizeof(Out), shape.rows, shape.cols, shape.pitch, shape.offset);
    array<Out> out(shape, array<Out>::output);
    [&](array<In> &&...in) { check(shape, call, out, in...); }({inputs, array<In>::input}...);
}

// Arrays this small may get the kernel for tiny jobs, so half the calls ask for the usual one.
template <class Op, class Out, class... In>
static cudaError_t transform_either_way(Out *out, size_t n, Op op, const In *...in) {
    using best = detail::tuned_for<detail::l2, Out, In...>;
    const detail::warp_launch launch = {0, best::block};
    if (best::has_tiny_kernel && n && below(2))
        return launch.flat<best::how, best::items, detail::l2>(out, n, detail::fenced(op), in...);
    return transform(0, out, n, op, in...);
}

static auto flat(size_t n) {
    return [n](auto op, auto &out, auto &...in) {
        return transform_either_way(out.data(), n, op, in.data()...);
    };
}

static auto by_rows(layout shape) {
    return [shape](auto op, auto &out, auto &...in) {
        return transform_rows(0, out.rows(), shape.cols, shape.rows, op, in.rows()...);
    };
}

// Tiny, or close to a multiple of a tile, or anything up to a few tiles.
template <class T> static size_t any_count() {
    const size_t tile = 4096 / sizeof(T), kind = below(3);
    return kind == 0   ? below(200)
           : kind == 1 ? tile * (1 + below(4)) - 40 + below(220)
                       : below(9 * tile);
}

// Tight, odd, or such that every row is aligned like the first.
static size_t any_pitch(size_t cols) {
    const size_t kind = below(4);
    return kind == 0 ? cols : kind == 1 ? cols + below(40) : (cols + 31) / 32 * 32;
}

// Narrow rows, and rows of one warp or many.
template <class T> static layout any_rows() {
    const size_t kind = below(4);
    const size_t cols = 1 + below(kind == 0   ? 9
                                  : kind == 1 ? 300
                                  : kind == 2 ? 900
                                              : 40000 / sizeof(T));
    return {any_offset<T>(), cols, 1 + below(3 + 6000 / cols), any_pitch(cols)};
}

template <class T> static layout rows_like(layout shape) {
    return {any_offset<T>(), shape.cols, shape.rows, any_pitch(shape.cols)};
}

template <class Out, class In> static void every_pair_of_offsets() {
    for (size_t to = 0; to < 32; to += alignof(Out))
        for (size_t from = 0; from < 16; from += alignof(In)) {
            const size_t n = 200 + below(100);
            check_apart<Out, In>(flat(n), layout{96 + to, n}, layout{from, n});
        }
}

template <class Out, class... In> static void random_cases() {
    for (int i = 0; i < 60; i++) {
        const size_t n = any_count<Out>();
        const bool aligned = i % 6 == 0;
        check_apart<Out, In...>(flat(n), layout{aligned ? 0 : any_offset<Out>(), n},
                                layout{aligned ? 0 : any_offset<In>(), n}...);
        const layout shape = any_rows<Out>();
        check_apart<Out, In...>(by_rows(shape), shape, rows_like<In>(shape)...);
    }
}

template <class Out, class In> static void one_input() {
    every_pair_of_offsets<Out, In>();
    random_cases<Out, In>();
}

static void every_small_count() {
    for (size_t n = 0; n < 400; n++)
        check_apart<u8, u8>(flat(n), layout{any_offset<u8>(), n}, layout{any_offset<u8>(), n});
}

template <class T> static void in_place() {
    for (size_t i = 0; i < 80; i += thinning) {
        const layout shape = i % 2 ? any_rows<T>() : layout{any_offset<T>(), any_count<T>()};
        DESCRIBE("in place: %zu x %zu at offset %zu", shape.rows, shape.cols, shape.offset);
        array<T> both(shape, array<T>::output), other(rows_like<T>(shape), array<T>::input);
        check(shape, by_rows(shape), both, other, both);
    }
}

// The tunings of large jobs, and whatever `header --from` may bake in, on small arrays.
template <detail::strategy How, int Items, class Out, class In = Out>
static void tuned_as(int block) {
    const detail::warp_launch launch = {0, block, 1000}, resident = {0, block, 0, true};
    for (int i = 0; i < 30; i++) {
        const size_t n = 1 + any_count<Out>() * (i % 10 ? 1 : 5);
        const auto as_flat = [&](auto op, auto &out, auto &in) {
            return i % 3 ? resident.flat<How, Items, detail::whole_l2>(
                               out.data(), n, detail::fenced(op), in.data())
                         : launch.flat<How, Items, detail::dram>(out.data(), n, detail::fenced(op),
                                                                 in.data());
        };
        check_apart<Out, In>(as_flat, layout{any_offset<Out>(), n}, layout{any_offset<In>(), n});

        const layout shape = any_rows<Out>();
        const auto as_rows = [&](auto op, auto &out, auto &in) {
            return launch.pitched_rows<How, Items, detail::dram>(
                out.rows(), shape.cols, shape.rows, detail::fenced(op),
                pitched<const In>{in.data(), in.rows().pitch});
        };
        check_apart<Out, In>(as_rows, shape, rows_like<In>(shape));
    }
}

int main(int argc, char **argv) {
    skip_without_gpu();
    thinning = argc > 1 ? strtoul(argv[1], nullptr, 10) : 1;
    every_small_count();
    one_input<u8, u8>();
    one_input<u16, u16>();
    one_input<unsigned, unsigned>();
    one_input<u64, u64>();
    one_input<u16, unsigned>();
    one_input<unsigned, u8>();
    one_input<record<8, 4>, record<16, 4>>();
    one_input<record<4, 1>, record<2, 1>>();
    random_cases<u8>();
    random_cases<u8, record<16, 16>, u8>();
    random_cases<u8, u8, u8, u8>();
    random_cases<u16, u8, u16, unsigned, u64>();
    in_place<u8>();
    in_place<unsigned>();
    tuned_as<detail::elements, 16, unsigned>(128);
    tuned_as<detail::elements, 8, u8, u16>(256);
    tuned_as<detail::shift4, 3, u8>(32);
    tuned_as<detail::shift8, 4, u8>(256);
    tuned_as<detail::shift16, 2, u8>(64);
    tuned_as<detail::shift16, 4, unsigned>(256);
    tuned_as<detail::shift16, 1, u64, record<16, 4>>(256);
}
