// Enough of CUDA for a host compiler to build the generated kernels, which run a thread at a time.
#pragma once

#include <cuda_runtime.h>
#include <stdlib.h>
#include <string.h>

#undef __global__
#undef __device__
#undef __launch_bounds__
#define __global__
#define __device__
#define __launch_bounds__(...)

static uint3 threadIdx, blockIdx;
static dim3 blockDim, gridDim;

typedef unsigned long long Word;

inline void atomicMin(Word *place, Word value) {
    *place = value < *place ? value : *place;
}

inline void atomicAdd(Word *place, Word value) {
    *place += value;
}

// FAKE_CUDA_RIVAL makes time leap, as when another process takes a turn on the GPU.
inline long long clock64() {
    static long long cycles;
    return cycles += getenv("FAKE_CUDA_RIVAL") ? 3000000 : 10000;
}

inline int __ffsll(Word value) {
    return __builtin_ffsll(value);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((Word)high << 32 | low) >> (shift & 31);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((Word)high << 32 | low) << (shift & 31) >> 32;
}

// Every parameter is 64 bits wide, and the calling convention lets a callee ignore the extra ones.
extern "C" void cpu_launch(void *kernel, unsigned blocks, unsigned threads, const Word *p) {
    gridDim = dim3(blocks);
    blockDim = dim3(threads);
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++)
        for (threadIdx.x = 0; threadIdx.x < threads; threadIdx.x++)
            ((void (*)(...))kernel)(p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9],
                                    p[10], p[11], p[12], p[13], p[14], p[15]);
}
