// The calls as people write them: CUDA's own element types, lambdas, plain arrays, braces, mdspans.
#include "../../examples/header_rows.cu"
#include "harness.h"

#include <cuda/std/mdspan>
#include <cuda_fp16.h>

namespace stdx = cuda::std;
using alignsweep::view;
using extents = stdx::dextents<int, 2>;
template <class T, class Layout = stdx::layout_right>
using matrix = stdx::mdspan<T, extents, Layout>;

constexpr int rows = 37, cols = 5, n = rows * cols;
__managed__ int in[n], out[2 * n], order[rows];
__managed__ __half2 pairs[n];

template <class Right> static void expect_out(int count, Right right) {
    SUCCEED(cudaDeviceSynchronize());
    for (int i = 0; i < 2 * n; i++)
        EXPECT(std::exchange(out[i], -1) == (i < count ? right(i) : -1));
}

static int transposed(int i) {
    return i / cols + i % cols * rows;
}

// Not trivially copyable, by the letter. The lambda is larger on the host than on the device.
void half_pairs() {
    DESCRIBE("__half2, plain arrays and a lambda");
    for (int i = 0; i < n; i++)
        pairs[i] = __floats2half2_rn(i, 1);
    const __half2 scale = __floats2half2_rn(2, 3);
    const auto sum = [scale] __host__ __device__(__half2 x) {
        return int(float(x.x) * float(scale.x) + float(x.y) * float(scale.y));
    };
    SUCCEED(alignsweep::transform(0, out, n, sum, pairs));
    expect_out(n, [](int i) { return 2 * i + 3; });
}

static void braces() {
    DESCRIBE("braced views");
    SUCCEED(alignsweep::copy(0, view<int, 2>{out, {rows, cols}, {cols, 1}},
                             {in, {rows, cols}, {1, rows}}));
    expect_out(n, transposed);
    SUCCEED(alignsweep::gather(0, view<int, 2>{out, {rows, cols}, {cols, 1}},
                               {nullptr, {0, cols}, {cols, 1}}, order));
    expect_out(n, [](int) { return 0; });
}

// Strided, but its first element is not the one that its pointer names.
struct layout_skipping_one {
    template <class Extents> struct mapping : stdx::layout_right::mapping<Extents> {
        using layout_type = layout_skipping_one;
        using dense = stdx::layout_right::mapping<Extents>;
        using dense::dense;

        __host__ __device__ int operator()(int row, int col) const {
            return 1 + dense::operator()(row, col);
        }
    };
};

void mdspans() {
    DESCRIBE("mdspans");
    const matrix<int> to(out, rows, cols);
    const stdx::mdspan<const int, stdx::extents<size_t, stdx::dynamic_extent, cols>> fixed(in,
                                                                                           rows);
    const matrix<int, stdx::layout_left> by_columns(in, rows, cols);
    const stdx::mdspan strided(
        &in[0], stdx::layout_stride::mapping(extents(rows, cols), stdx::array{1, rows}));

    SUCCEED(alignsweep::copy(0, to, by_columns));
    expect_out(n, transposed);
    SUCCEED(alignsweep::transform(
        0, to, [] __device__(int a, int b) { return a - b; }, strided, fixed));
    expect_out(n, [](int i) { return transposed(i) - i; });
    SUCCEED(alignsweep::gather(0, to, fixed, order));
    expect_out(n, [](int i) { return order[i / cols] * cols + i % cols; });

    const matrix<int, stdx::layout_left> parts[] = {
        by_columns, {nullptr, extents(0, cols)}, by_columns};
    SUCCEED(alignsweep::concat(0, matrix<int>(out, 2 * rows, cols), 0, parts, 3));
    expect_out(2 * n, [](int i) { return transposed(i % n); });

    SUCCEED(alignsweep::copy(0, matrix<int>(out, 2, cols),
                             matrix<int, layout_skipping_one>(in, 2, cols)));
    expect_out(2 * cols, [](int i) { return i + 1; });
    using scalar = stdx::mdspan<int, stdx::extents<int>>;
    SUCCEED(alignsweep::copy(0, scalar(&out[0]), scalar(in + 7)));
    expect_out(1, [](int) { return 7; });
}

// The example keeps a row in shared memory only if it fits, which the longest does not.
static void softmax_example() {
    SUCCEED(softmax(0, nullptr, nullptr, 0, 9));
    for (const int length : {1, 1001, 50257, 120001}) {
        DESCRIBE("softmax of %d", length);
        __half *x;
        SUCCEED(cudaMallocManaged(&x, (6 * length + 1) * sizeof *x));
        __half *y = x + 3 * length + 1;
        for (int i = 0; i < 3 * length; i++)
            x[i] = float(below(2000)) / 100 + 90;
        SUCCEED(softmax(0, y, x, 3, length));
        SUCCEED(cudaDeviceSynchronize());
        for (int first = 0; first < 3 * length; first += length) {
            double sum = 0;
            for (int i = first; i < first + length; i++)
                sum += exp(double(float(x[i])));
            for (int i = first; i < first + length; i++) {
                const double right = exp(double(float(x[i]))) / sum;
                EXPECT(fabs(float(y[i]) - right) <= right / 1000 + 1e-7);
            }
        }
        SUCCEED(cudaFree(x));
    }
}

int main() {
    skip_without_gpu();
    std::fill_n(out, 2 * n, -1);
    for (int i = 0; i < n; i++)
        in[i] = i;
    for (int r = 0; r < rows; r++)
        order[r] = r * 7 % rows;
    half_pairs();
    braces();
    mdspans();
    softmax_example();
}
