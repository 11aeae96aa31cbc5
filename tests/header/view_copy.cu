// Seeded properties of copy, concat and gather: the right bytes, and none touched outside the
// arrays.
#include "tensor.h"

#include <deque>
#include <limits>

using alignsweep::view;

using copier = cudaError_t (*)(const tensor &out, const tensor &in);
using joiner = cudaError_t (*)(const tensor &out, int axis, const std::deque<tensor> &parts);

template <class T, int Rank> static cudaError_t copy_as(const tensor &out, const tensor &in) {
    using In = std::conditional_t<Rank % 2, T, const T>; // an input need not be const
    return alignsweep::copy(0, out.view<T, Rank>(), in.view<In, Rank>());
}

template <class T, int Rank>
static cudaError_t concat_as(const tensor &out, int axis, const std::deque<tensor> &parts) {
    std::vector<view<const T, Rank>> views;
    for (const tensor &part : parts)
        views.push_back(part.view<const T, Rank>());
    return alignsweep::concat(0, out.view<T, Rank>(), axis, views.data(), int(views.size()));
}

static void check_copy(element_type type, tensor &&out, tensor &&in, copier copy) {
    for (size_t i = 0; i < out.count(); i++)
        memcpy(out[i], in[i], type.size);
    SUCCEED(copy(out, in));
    EXPECT(out.is_as_expected());
}

static void random_copies(element_type type, int rank, int cases, copier copy) {
    repeat(cases, type.size, [&](long long most) {
        DESCRIBE("copy");
        const shape extents = any_extents(rank, most);
        check_copy(type, {type, extents, tensor::output}, {type, extents, tensor::input}, copy);
    });
}

static void transposes(element_type type, copier copy) {
    repeat(type.size <= 4 ? 60 : 12, type.size, [&](long long) {
        DESCRIBE("a transpose");
        const transposition job(type.size);
        check_copy(type, {type, job.extents, job.out, tensor::output},
                   {type, job.extents, job.in, tensor::input}, copy);
    });
}

// `ends` are the parts', along the axis.
static void check_concat(element_type type, tensor &&out, int axis, const shape &ends,
                         joiner concat) {
    shape extents = out.extents;
    const long long inner = count_of({extents.begin() + axis + 1, extents.end()});
    const long long whole = extents[axis] * inner;
    const bool dense = below(2);
    std::deque<tensor> parts;
    long long first = 0;
    for (const long long end : ends) {
        extents[axis] = end - first;
        shape strides(extents.size(), 1);
        for (size_t d = extents.size() - 1; d > 0; d--)
            strides[d - 1] = strides[d] * extents[d];
        tensor &part = parts.emplace_back(
            type, extents, dense ? strides : any_strides(extents, true), tensor::input);
        for (size_t i = 0, run = extents[axis] * inner; i < part.count(); i++)
            memcpy(out[i / run * whole + first * inner + i % run], part[i], type.size);
        first = end;
    }
    SUCCEED(concat(out, axis, parts));
    EXPECT(out.is_as_expected());
}

// From one part to hundreds, some of them empty.
static void random_concats(element_type type, int rank, int cases, joiner concat) {
    repeat(cases, type.size, [&](long long most) {
        const shape extents = any_extents(rank, most);
        const int longest = std::max_element(extents.begin(), extents.end()) - extents.begin();
        const int axis = below(2) ? longest : below(rank);
        shape ends(1 + below(below(8) ? 5 : 300), extents[axis]);
        for (size_t i = 1; i < ends.size(); i++)
            ends[i] = below(extents[axis] + 1);
        std::sort(ends.begin(), ends.end());
        DESCRIBE("concat of %zu parts on axis %d", ends.size(), axis);
        check_concat(type, {type, extents, tensor::output}, axis, ends, concat);
    });
}

// Many rows of narrow parts, or of narrow ones among wide, which chance alone would seldom make.
static void concats_of_columns(element_type type, int cases, joiner concat) {
    repeat(cases, type.size, [&](long long) {
        const size_t widest = (below(2) ? 12 : 500) / type.size + 1;
        shape ends(1 + below(below(4) ? 4 : 40));
        long long cols = 0;
        for (long long &end : ends)
            end = cols += 1 + below(below(3) ? widest : 3);
        const long long rows = 1 + below(40000 / type.size / cols + 3);
        const long long pitch = cols + below(2) * below(70);
        DESCRIBE("concat of %zu columns", ends.size());
        check_concat(type, {type, {1, 1, 1, 1, rows, cols}, {0, 0, 0, 0, pitch, 1}, tensor::output},
                     5, ends, concat);
    });
}

// Good, or just outside the table, or good in its low bits alone.
template <class Index> static Index any_index(long long rows) {
    using limits = std::numeric_limits<Index>;
    const Index bad[] = {Index(-1), Index(rows), limits::min(), limits::max(), Index(1LL << 32)};
    return rows && below(6) ? Index(below(rows)) : bad[below(std::size(bad))];
}

template <class T, class Index> static void random_gathers(int cases) {
    repeat(cases, sizeof(T), [](long long most) {
        DESCRIBE("gather by %zu-byte indices", sizeof(Index));
        const shape extents = any_extents(2, most);
        const long long cols = extents[1], rows = below(std::min(2 * extents[0] + 2, 400LL));
        tensor out(type_of<T>, extents, tensor::output);
        tensor table(type_of<T>, {rows, cols}, tensor::input);
        std::vector<Index> indices(extents[0]);
        for (size_t r = 0; r < indices.size(); r++) {
            const unsigned long long from = indices[r] = any_index<Index>(rows);
            for (long long c = 0; c < cols; c++)
                if (from < size_t(rows))
                    memcpy(out[r * cols + c], table[from * cols + c], sizeof(T));
                else
                    memset(out[r * cols + c], 0, sizeof(T));
        }
        const device_copy<Index> on_device(indices);
        SUCCEED(alignsweep::gather(0, out.view<T, 2>(), table.view<const T, 2>(),
                                   static_cast<const Index *>(on_device.data())));
        EXPECT(out.is_as_expected());
    });
}

template <class T> static void check_type(int cases) {
    random_copies(type_of<T>, 6, cases, copy_as<T, 6>);
    transposes(type_of<T>, copy_as<T, 6>);
    random_concats(type_of<T>, 6, cases / 3, concat_as<T, 6>);
    concats_of_columns(type_of<T>, cases / 10, concat_as<T, 6>);
    random_gathers<T, int>(cases / 3);
}

int main(int argc, char **argv) {
    using u8 = unsigned char;
    start(argc, argv);
    check_type<u8>(300);
    check_type<unsigned short>(150);
    check_type<unsigned>(150);
    check_type<record<8, 8>>(90);
    check_type<record<16, 16>>(90);
    check_type<record<3, 1>>(150);
    check_type<record<4, 1>>(60);
    check_type<record<12, 4>>(90);
    check_type<record<18, 2>>(90);
    check_type<record<63, 1>>(60);
    check_type<record<64, 32>>(60);
    random_copies(type_of<u8>, 1, 30, copy_as<u8, 1>);
    random_copies(type_of<u8>, 3, 60, copy_as<u8, 3>);
    random_concats(type_of<u8>, 1, 20, concat_as<u8, 1>);
    random_concats(type_of<u8>, 2, 80, concat_as<u8, 2>);
    random_gathers<u8, long long>(40);
    random_gathers<u8, signed char>(20);
    random_gathers<u8, unsigned>(20);
}
