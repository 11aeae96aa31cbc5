// Narrow accesses that are right as they are.
#include "common.cuh"
#include <assert.h>
#include <cuda_pipeline.h>
#include <stdio.h>

KERNEL none_grid_stride(const float *x, float *y, int n) {
#pragma unroll 4
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        y[i] += x[i];
}
KERNEL none_five_point_stencil(const float *in, float *out, int w) {
    int i = (blockIdx.y * blockDim.y + threadIdx.y) * w + THREAD32;
    out[i] = in[i - 1] + in[i] + in[i + 1] + in[i - w] + in[i + w];
}
KERNEL none_strided_stencil(const float *in, float *out) {
    out[THREAD] = in[2 * THREAD] + 2 * in[2 * THREAD + 1] + in[2 * THREAD + 2];
}
KERNEL none_convolution(const float *in, const float *weights, float *out, int taps) {
    float sum = 0;
    for (int k = 0; k < taps; k++)
        sum += in[THREAD + k] * weights[k];
    out[THREAD] = sum;
}
KERNEL none_matmul(const float *a, const float *b, float *c, int n) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = THREAD32;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
KERNEL none_sparse_rows(const int *starts, const int *columns, const float *values, const float *x,
                        float *y) {
    float sum = 0;
    for (int j = starts[THREAD]; j < starts[THREAD + 1]; j++)
        sum += values[j] * x[columns[j]];
    y[THREAD] = sum;
}
KERNEL none_interpolation(const float *table, const float *x, float *out) {
    int j = x[THREAD];
    out[THREAD] = table[j] + (x[THREAD] - j) * (table[j + 1] - table[j]);
}
KERNEL none_broadcast(const float *c, const float *x, float *out) {
    float v = x[THREAD];
    out[THREAD] = ((c[0] * v + c[1]) * v + c[2]) * v + c[3];
}
KERNEL none_transpose(const float *in, float *out, int n) {
    __shared__ float tile[32][33];
    for (int j = 0; j < 32; j += 8)
        tile[threadIdx.y + j][threadIdx.x] =
            in[(blockIdx.y * 32 + threadIdx.y + j) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j += 8)
        out[(blockIdx.x * 32 + threadIdx.y + j) * n + blockIdx.y * 32 + threadIdx.x] =
            tile[threadIdx.x][threadIdx.y + j];
}
KERNEL none_one_field(const float3 *in, float4 *out) {
    out[THREAD].y = in[THREAD].z;
}
KERNEL none_alternatives(const float *in, float *out, int odd) {
    if (odd)
        out[THREAD] = __expf(in[2 * THREAD + 1]);
    else
        atomicAdd(out, in[2 * THREAD]);
}
KERNEL none_unrolled_tail(const float *in, float *out, size_t n) {
    size_t i = 4 * THREAD;
    if (i + 4 <= n) {
        put(out + i, fetch<4>(in + i));
    } else {
        for (size_t j = i; j < n; j++)
            out[j] = in[j];
    }
}
KERNEL none_guarded_tail_after_loop(const float *in, float *out, int n) {
    int i = 4 * THREAD32;
    for (; i + 4 <= n; i += 4 * gridDim.x * blockDim.x)
        put(out + i, fetch<4>(in + i));
    for (int k = 0; k < 4; k++)
        if (i + k < n)
            out[i + k] = in[i + k];
}
KERNEL none_fallback_by_address(const __half *in, __half *out) {
    if (((uintptr_t)in | (uintptr_t)out) % 16 == 0) {
        put(out + 8 * THREAD, fetch<8>(in + 8 * THREAD));
    } else {
        for (int k = 0; k < 8; k++)
            out[8 * THREAD + k] = in[8 * THREAD + k];
    }
}
KERNEL none_fallback_by_flag(const float *in, float *out, bool is_aligned) {
    Pack<float, 4> x;
    if (is_aligned)
        x = fetch<4>(in + 4 * THREAD);
    else
        for (int k = 0; k < 4; k++)
            x.v[k] = in[4 * THREAD + k];
    out[THREAD] = x.v[0] + x.v[1] + x.v[2] + x.v[3];
}
KERNEL none_fallback_beside_async_copy(const float *in, float *out, bool is_aligned) {
    __shared__ alignas(16) float tile[1024];
    if (is_aligned)
        __pipeline_memcpy_async(tile + 4 * threadIdx.x, in + 4 * THREAD, 16);
    else
        for (int k = 0; k < 4; k++)
            tile[4 * threadIdx.x + k] = in[4 * THREAD + k];
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[THREAD] = tile[threadIdx.x];
}
KERNEL none_every_fourth_thread(const float *in, float4 *out) {
    if (threadIdx.x % 4 == 0)
        out[THREAD] = *(const float4 *)(in + THREAD);
}
KERNEL none_peeled_row(const float *in, float *out) {
    int j = 1023 * THREAD32, end = j + 1023;
    float sum = 0;
    for (; j % 4; j++)
        sum += in[j];
    for (; j + 4 <= end; j += 4) {
        Pack<float, 4> x = fetch<4>(in + j);
        sum += x.v[0] + x.v[1] + x.v[2] + x.v[3];
    }
    out[THREAD] = sum;
}
KERNEL none_offsets_from_data(const float *in, const int *offsets, float4 *out) {
    out[THREAD] = *(const float4 *)(in + offsets[THREAD]);
}
KERNEL none_chosen_offset(const float *in, float4 *out, int shift) {
    if (shift)
        out[THREAD] = *(const float4 *)(in + 4 * THREAD + 1);
    else
        out[2 * THREAD] = *(const float4 *)(in + 4 * THREAD);
}
KERNEL none_trigonometry(const float *x, float *y, double *z) {
    y[THREAD] = sinf(x[THREAD]) + cosf(2 * x[THREAD]) + tanf(y[THREAD]);
    z[THREAD] = sin(z[THREAD]) + pow(z[THREAD], 1.7);
}
KERNEL none_printf_and_assert(const float *x, int n) {
    assert(THREAD < n);
    printf("%d %f\n", n, x[THREAD]);
}
KERNEL none_barrier_between(float *p) {
    p[2 * THREAD] = 1;
    __syncthreads();
    p[2 * THREAD + 1] = 2;
}
KERNEL none_adjacent_atomics(float *p) {
    for (int k = 0; k < 4; k++)
        atomicAdd(p + 4 * THREAD + k, 1.f);
}
KERNEL none_acquiring_loads(const unsigned *flags, unsigned *out) {
    unsigned sum = 0, x;
    for (int k = 0; k < 4; k++) {
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(x) : "l"(flags + 4 * THREAD + k));
        sum += x;
    }
    out[THREAD] = sum;
}
KERNEL none_small_records(const float2 *a, const __half2 *b, uchar4 *out) {
    float2 x = a[THREAD], y = __half22float2(b[THREAD]);
    out[THREAD] = make_uchar4(x.x, x.y, y.x, y.y);
}
KERNEL none_sliding_window(const float *in, float *out, int n) {
    float sum = 0;
#pragma unroll 1
    for (int j = 0; j < n; j++)
        for (int k = 0; k < 4; k++)
            sum += in[4 * THREAD + j + k] * (j + k);
    out[THREAD] = sum;
}
