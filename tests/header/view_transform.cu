// Seeded properties of transform over views: the right result, one call of `op` an element, and no
// byte touched outside the arrays.
#include "tensor.h"

constexpr int rank = 6;

template <class Out, class... In, class... Tensor> static void check(tensor &out, Tensor &&...in) {
    out.expect_scrambled<Out, In...>(in...);
    const call_counter calls(out.count());
    SUCCEED(alignsweep::transform(0, out.view<Out, rank>(), calls.op<Out>(),
                                  in.template view<const In, rank>()...));
    EXPECT(out.is_as_expected());
    EXPECT(calls.is_as_expected());
}

template <class Out, class... In> static void apart(int cases) {
    repeat(cases, std::max({sizeof(Out), sizeof(In)...}), [](long long most) {
        DESCRIBE("transform");
        const shape extents = any_extents(rank, most);
        tensor out(type_of<Out>, extents, tensor::output);
        check<Out, In...>(out, tensor{type_of<In>, extents, tensor::input}...);
    });
}

template <class Out, class In> static void transposes(int cases) {
    repeat(cases, sizeof(Out), [](long long) {
        DESCRIBE("transform of a transpose");
        const transposition job(sizeof(In));
        tensor out(type_of<Out>, job.extents, job.out, tensor::output);
        check<Out, In>(out, tensor{type_of<In>, job.extents, job.in, tensor::input});
    });
}

// Long rows that outgrow L2 are read ahead, forwards or backwards.
static void long_rows_and_a_bias(long long step) {
    using u16 = unsigned short;
#ifdef __CUDACC__
    const long long rows = thinning == 1 ? 40000 : 300;
#else
    const long long rows = 300;
    fake::device++;
    fake::l2_bytes = 1 << 19;
#endif
    DESCRIBE("long rows and a bias");
    const shape extents = {1, 1, 1, 1, rows, 501};
    tensor out(type_of<u16>, extents, {0, 0, 0, 0, 501, 1}, tensor::output);
    check<u16, u16, u16>(out, tensor{type_of<u16>, extents, {0, 0, 0, 0, 503, step}, tensor::input},
                         tensor{type_of<u16>, extents, {0, 0, 0, 0, 0, 1}, tensor::input});
}

template <class T> static void in_place(int cases) {
    repeat(cases, sizeof(T), [](long long most) {
        DESCRIBE("transform in place");
        const shape extents = any_extents(rank, most);
        tensor both(type_of<T>, extents, tensor::output), other(type_of<T>, extents, tensor::input);
        if (below(2))
            check<T, T, T>(both, both, other);
        else
            check<T, T, T>(both, other, both);
    });
}

// Flat arrays and pitched rows take the same elements as views do.
template <class Out, class In> static void flat_and_pitched(int cases) {
    repeat(cases, sizeof(Out) + sizeof(In), [](long long most) {
        DESCRIBE("transform or transform_rows");
        const shape extents = any_extents(2, most);
        const long long rows = extents[0], cols = extents[1], gap = below(2) * below(9);
        tensor out(type_of<Out>, extents, {cols + gap, 1}, tensor::output);
        tensor in(type_of<In>, extents, {cols + gap / 2, 1}, tensor::input);
        out.expect_scrambled<Out, In>(in);
        const alignsweep::pitched<Out> to = {out.view<Out, 2>().data, size_t(out.strides[0])};
        const alignsweep::pitched<In> from = {in.view<In, 2>().data, size_t(in.strides[0])};
        SUCCEED(gap ? alignsweep::transform_rows(0, to, cols, rows, scramble<Out>{}, from)
                    : alignsweep::transform(0, to.data, rows * cols, scramble<Out>{}, from.data));
        EXPECT(out.is_as_expected());
    });
}

int main(int argc, char **argv) {
    using u8 = unsigned char;
    using u16 = unsigned short;
    start(argc, argv);
    apart<u8>(40);
    apart<u8, u8>(150);
    apart<u16, u8>(150);
    apart<u16, unsigned>(100);
    apart<u16, u16, u16>(150);
    apart<unsigned, record<3, 1>>(100);
    apart<record<3, 1>, u8, record<12, 4>, u16>(100);
    apart<record<18, 2>, record<64, 4>>(50);
    transposes<u8, u8>(20);
    transposes<u16, u8>(40);
    long_rows_and_a_bias(1);
    long_rows_and_a_bias(-1);
    in_place<u16>(100);
    flat_and_pitched<unsigned, record<3, 1>>(40);
    flat_and_pitched<record<18, 2>, record<64, 4>>(40);
}
