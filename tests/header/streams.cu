// What only a GPU can show: calls that depend on each other while their launches overlap, in
// several streams and in a graph, and more than 2^32 elements.
#include "harness.h"

#include <algorithm>
#include <numeric>

using namespace alignsweep;
using u8 = unsigned char;

constexpr int rounds = 50;

struct step {
    __host__ __device__ u8 operator()(u8 x) const {
        return x * 5 + 1;
    }
};

// What each byte becomes.
static std::vector<u8> steps(int count) {
    std::vector<u8> table(256);
    std::iota(table.begin(), table.end(), 0);
    for (int i = 0; i < count; i++)
        std::transform(table.begin(), table.end(), table.begin(), step{});
    return table;
}

// Each call reads what the one before wrote, and overwrites what it read. The two halves go in an
// order that makes a call's first blocks need the last blocks of the call before.
class chain {
    const size_t n;
    array<u8> a, b;

  public:
    cudaStream_t stream;

    explicit chain(size_t n)
        : n(n), a({1, 2 * n}, array<u8>::output), b({6, 2 * n}, array<u8>::output) {
        SUCCEED(cudaStreamCreate(&stream));
    }
    ~chain() {
        cudaStreamDestroy(stream);
    }
    void enqueue_round() {
        SUCCEED(transform(stream, b.data(), 2 * n, step{}, a.data()));
        SUCCEED(transform(stream, a.data(), n, step{}, b.data() + n));
        SUCCEED(transform(stream, a.data() + n, n, step{}, b.data()));
    }
    // After an even number of rounds the halves are back in place.
    void check() {
        const auto after_rounds = steps(2 * rounds);
        for (size_t i = 0; i < 2 * n; i++)
            a.expect(0, i, after_rounds[a.get(0, i)]);
        SUCCEED(cudaStreamSynchronize(stream));
        EXPECT(a.is_as_expected());
    }
};

static void in_streams(size_t n) {
    DESCRIBE("chains of %zu in three streams", n);
    chain chains[] = {chain(n), chain(n + 1), chain(n / 3)};
    for (int i = 0; i < rounds; i++)
        for (chain &one : chains)
            one.enqueue_round();
    for (chain &one : chains)
        one.check();
}

static void in_graph(size_t n) {
    DESCRIBE("a chain of %zu in a graph", n);
    chain one(n);
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    SUCCEED(cudaStreamBeginCapture(one.stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < rounds; i++)
        one.enqueue_round();
    SUCCEED(cudaStreamEndCapture(one.stream, &graph));
    SUCCEED(cudaGraphInstantiate(&ready, graph, 0));
    for (int replay = 0; replay < 2; replay++) {
        SUCCEED(cudaGraphLaunch(ready, one.stream));
        one.check();
    }
    SUCCEED(cudaGraphExecDestroy(ready));
    SUCCEED(cudaGraphDestroy(graph));
}

// A call from DRAM reads ahead before it waits, here over what the call before is still writing.
static void reading_ahead_of_a_writer() {
    constexpr size_t n = 40000001, shared = 5000000, windows = 3, stride = n - shared;
    DESCRIBE("windows that overlap by %zu", shared);
    array<u8> a({1, windows * stride + shared}, array<u8>::output);
    for (int i = 0; i < rounds; i++)
        for (u8 *window = a.data(); window < a.data() + windows * stride; window += stride)
            SUCCEED(transform(0, window, n, step{}, window));
    const auto after_rounds = steps(rounds);
    for (size_t first = 0; first < windows * stride; first += stride)
        for (size_t i = first; i < first + n; i++)
            a.expect(0, i, after_rounds[a.get(0, i)]);
    EXPECT(a.is_as_expected());
}

__global__ void number(u8 *in, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        in[i] = i % 251;
}

// The gap after each row is one byte, and must still be zero.
__global__ void find_wrong(unsigned *wrong, const u8 *out, size_t n, size_t pitch) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        if (out[i] != ((i + 1) % pitch ? step{}(i % 251) : 0))
            atomicAdd(wrong, 1);
}

static void huge(size_t cols, size_t rows) {
    DESCRIBE("%zu rows of %zu", rows, cols);
    const size_t pitch = cols + 1, n = pitch * rows;
    u8 *memory;
    if (cudaMalloc(&memory, 2 * n + 8) != cudaSuccess) {
        printf("no memory for %s\n", current_case);
        exit(77);
    }
    u8 *out = memory + 1, *in = out + n + 2;
    array<unsigned> wrong({0, 1}, array<unsigned>::output);
    SUCCEED(cudaMemset(out, 0, n));
    number<<<4096, 256>>>(in, n);
    SUCCEED(transform_rows(0, pitched{out, pitch}, cols, rows, step{}, pitched{in, pitch}));
    find_wrong<<<4096, 256>>>(wrong.data(), out, n, pitch);
    EXPECT(wrong.is_as_expected());
    SUCCEED(cudaFree(memory));
}

int main() {
    skip_without_gpu();
    for (const size_t n : {1001, 40003, 600001, 9000011}) {
        in_streams(n);
        in_graph(n);
    }
    reading_ahead_of_a_writer();
    huge((size_t(1) << 32) + 70001, 1);
    huge(4099, 1100003);
    huge(200, 22000003);
}
