// A kernel's name starts with the one cause that its findings must have. A `fixed` kernel follows
// the advice given for its neighbour, so it must have no finding and no narrow access; a `none`
// kernel just has no finding.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

#define KERNEL extern "C" __global__ void
#define THREAD (blockIdx.x * (size_t)blockDim.x + threadIdx.x)
#define THREAD32 (blockIdx.x * blockDim.x + threadIdx.x)

template <class T, int N> struct alignas(sizeof(T) * N) Pack { T v[N]; };
template <int N, class T> __device__ __forceinline__ Pack<T, N> fetch(const T *p) {
    return *reinterpret_cast<const Pack<T, N> *>(p);
}
template <int N, class T> __device__ __forceinline__ void put(T *p, Pack<T, N> x) {
    *reinterpret_cast<Pack<T, N> *>(p) = x;
}
template <class T> __device__ __forceinline__ T *aligned(T *p) {
    return (T *)__builtin_assume_aligned(p, 16);
}
