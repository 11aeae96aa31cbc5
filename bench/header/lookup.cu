// Four floats at a random place in a table: plain loads against load<4> and load_padded<4>.
#include <alignsweep.cuh>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

using alignsweep::vec;

enum method { plain, exact, padded };
constexpr int blocks = 4096, threads = 256, lookups = 256;

static void must(cudaError_t error) {
    if (error) {
        fprintf(stderr, "lookup: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

// `mask` picks the start: any float, so the offset varies by thread, or with `offset` a fixed one.
template <method How>
__global__ void look_up(float *sums, const float *table, unsigned mask, unsigned offset) {
    const unsigned thread = blockIdx.x * threads + threadIdx.x;
    unsigned state = thread * 2654435761u;
    state = (state ^ state >> 15) * 2246822519u;
    float sum = 0;
#pragma unroll 4
    for (int i = 0; i < lookups; i++) {
        state = state * 1664525u + 1013904223u;
        const float *p = table + ((state >> 10 & mask) | offset);
        const vec<float, 4> v = How == plain   ? vec<float, 4>{{p[0], p[1], p[2], p[3]}}
                                : How == exact ? alignsweep::load<4>(p)
                                               : alignsweep::load_padded<4>(p);
        sum += v[0] + 2 * v[1] + 3 * v[2] + 4 * v[3];
    }
    sums[thread] = sum;
}

// G lookups a second: the median of nine launches.
template <method How>
static double rate(float *sums, const float *table, unsigned mask, unsigned offset) {
    cudaEvent_t marks[10];
    for (cudaEvent_t &mark : marks) {
        must(cudaEventCreate(&mark));
        look_up<How><<<blocks, threads>>>(sums, table, mask, offset);
        must(cudaEventRecord(mark));
    }
    must(cudaDeviceSynchronize());
    float milliseconds[9];
    for (int i = 0; i < 9; i++)
        must(cudaEventElapsedTime(&milliseconds[i], marks[i], marks[i + 1]));
    std::sort(milliseconds, milliseconds + 9);
    return double(blocks) * threads * lookups / milliseconds[4] / 1e6;
}

static std::vector<float> download(const float *sums) {
    std::vector<float> found(blocks * threads);
    must(cudaMemcpy(found.data(), sums, found.size() * sizeof(float), cudaMemcpyDeviceToHost));
    return found;
}

static void print_row(float *sums, const float *table, unsigned kib, int offset) {
    const unsigned mask = kib * 256 - (offset < 0 ? 1 : 4), fixed = std::max(offset, 0);
    printf("| %u KiB | %s | %.0f |", kib,
           offset < 0 ? "varies by thread"
           : offset   ? "1"
                      : "0",
           rate<plain>(sums, table, mask, fixed));
    const std::vector<float> expected = download(sums);
    for (const auto measure : {rate<exact>, rate<padded>}) {
        printf(" %.0f |", measure(sums, table, mask, fixed));
        if (download(sums) != expected) {
            fputs("lookup: the methods disagree\n", stderr);
            exit(1);
        }
    }
    puts("");
}

int main() {
    std::vector<float> values(1024 * 256 + 4);
    for (float &value : values)
        value = float(rand() % 1000); // sums stay exact
    float *table, *sums;
    must(cudaMalloc(&table, values.size() * sizeof(float)));
    must(cudaMalloc(&sums, blocks * threads * sizeof(float)));
    must(cudaMemcpy(table, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
    puts("| Table | Offset in floats | Four plain loads | `load<4>` | `load_padded<4>` |");
    puts("| --- | --- | --: | --: | --: |");
    for (const unsigned kib : {1, 32, 1024})
        for (const int offset : {-1, 1, 0})
            print_row(sums, table, kib, offset);
}
