// RMS norm and softmax over rows of any length: a block a row, at full width however a row starts.
#include <alignsweep.cuh>
#include <cuda_fp16.h>

// Every thread gets the result. The block is whole warps.
template <class Combine> __device__ float across_block(float x, float neutral, Combine combine) {
    __shared__ float of_warp[32];
    const auto across_warp = [&](float y) {
        for (int apart = 16; apart > 0; apart /= 2)
            y = combine(y, __shfl_xor_sync(~0u, y, apart));
        return y;
    };
    const unsigned lane = threadIdx.x % 32;
    x = across_warp(x);
    __syncthreads();
    if (lane == 0)
        of_warp[threadIdx.x / 32] = x;
    __syncthreads();
    return across_warp(lane < blockDim.x / 32 ? of_warp[lane] : neutral);
}

__device__ inline float block_sum(float x) {
    return across_block(x, 0, [](float a, float b) { return a + b; });
}

__global__ void rms_norm_kernel(__half *out, const __half *in, const __half *weight, int cols) {
    const size_t row = size_t(blockIdx.x) * cols;
    float squares = 0;
    const auto add = [&](float x, int) { squares += x * x; };
    alignsweep::for_each_in_row(threadIdx.x, blockDim.x, cols, add, in + row);
    const float scale = rsqrtf(block_sum(squares) / cols + 1e-6f);
    const auto norm = [=](float x, float w) { return x * scale * w; };
    alignsweep::transform_row(threadIdx.x, blockDim.x, out + row, cols, norm, in + row, weight);
}

// One instruction. __expf takes five, for results too small to matter here, and at three passes
// over a row it is arithmetic that sets the pace.
__device__ inline float two_to_the(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

// A Kept row is copied to shared memory in the first pass, so that DRAM delivers it only once. The
// copy is aligned like the output, which saves the last pass from shifting it.
template <bool Kept>
__global__ void __launch_bounds__(1024) softmax_kernel(__half *out, const __half *in, int cols) {
    constexpr float log2_e = 1.44269504f;
    extern __shared__ uint4 room[];
    out += size_t(blockIdx.x) * cols, in += size_t(blockIdx.x) * cols;
    __half *copy = reinterpret_cast<__half *>(room) + size_t(out) % 32 / sizeof(__half);
    const __half *row = Kept ? copy : in;
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    __half top = -INFINITY;
    const auto raise = [&](__half x, int = 0) { return top = __hmax(top, x), x; };
    if constexpr (Kept)
        alignsweep::transform_row(threadIdx.x, blockDim.x, copy, cols, raise, in);
    else
        alignsweep::for_each_in_row(threadIdx.x, blockDim.x, cols, raise, in);
    const float shift =
        -log2_e * across_block(top, -INFINITY, [](float a, float b) { return fmaxf(a, b); });
    const auto power = [=](float x) { return two_to_the(fmaf(x, log2_e, shift)); };
    float sum = 0;
    const auto add = [&](float x, int) { sum += power(x); };
    alignsweep::for_each_in_row(threadIdx.x, blockDim.x, cols, add, row);
    const float scale = 1 / block_sum(sum);
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    const auto share = [=](float x) { return power(x) * scale; };
    alignsweep::transform_row(threadIdx.x, blockDim.x, out, cols, share, row);
}

// About 32 elements a thread.
static unsigned block_for(int cols, int most = 1024) {
    return cols > 32 * most ? most : cols < 1024 ? 32 : cols / 1024 * 32;
}

cudaError_t rms_norm(cudaStream_t stream, __half *out, const __half *in, const __half *weight,
                     int rows, int cols) {
    if (rows == 0)
        return cudaSuccess;
    rms_norm_kernel<<<rows, block_for(cols), 0, stream>>>(out, in, weight, cols);
    return cudaGetLastError();
}

cudaError_t softmax(cudaStream_t stream, __half *out, const __half *in, int rows, int cols) {
    if (rows == 0)
        return cudaSuccess;
    int device, room;
    cudaFuncAttributes built;
    if (cudaGetDevice(&device) || cudaFuncGetAttributes(&built, softmax_kernel<true>) ||
        cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, device) ||
        cudaFuncSetAttribute(softmax_kernel<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             room -= int(built.sharedSizeBytes)))
        return cudaGetLastError();
    const size_t bytes = cols * sizeof(__half) + 32;
    const bool kept = bytes <= size_t(room);

    // The launch may overlap the kernel before only if it was built with the wait for that.
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    // With smaller blocks, an SM that has room for two rows loads one while it works on the other.
    const cudaLaunchConfig_t config = {unsigned(rows),   block_for(cols, kept ? 512 : 1024),
                                       kept ? bytes : 0, stream,
                                       &overlap,         built.ptxVersion >= 90};
    return cudaLaunchKernelEx(&config, kept ? softmax_kernel<true> : softmax_kernel<false>, out, in,
                              cols);
}
