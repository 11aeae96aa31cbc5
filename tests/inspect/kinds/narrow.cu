// Narrow accesses with a cause, and their fixes.
#include "common.cuh"

template <class T, int N>
__global__ void alignment_lanes(const T *__restrict__ in, T *__restrict__ out) {
    for (int k = 0; k < N; k++)
        out[N * THREAD + k] = in[N * THREAD + k] + T(1);
}
template <class T, int N>
__global__ void fixed_lanes(const T *__restrict__ in, T *__restrict__ out) {
    Pack<T, N> x = fetch<N>(in + N * THREAD);
    for (int k = 0; k < N; k++)
        x.v[k] = x.v[k] + T(1);
    put(out + N * THREAD, x);
}
#define BOTH(T, N)                                                                                 \
    template __global__ void alignment_lanes<T, N>(const T *, T *);                                \
    template __global__ void fixed_lanes<T, N>(const T *, T *)
BOTH(char, 16);
BOTH(short, 8);
BOTH(__half, 8);
BOTH(__nv_bfloat16, 8);
BOTH(int, 4);
BOTH(double, 2);

KERNEL alignment_int_index(const float *__restrict__ in, float *__restrict__ out, int n) {
    int i = THREAD32 * 4;
    if (i + 3 < n)
        for (int k = 0; k < 4; k++)
            out[i + k] = in[i + k] * 2;
}
KERNEL alignment_unsigned_index_that_cannot_wrap(const float *__restrict__ in,
                                                 float *__restrict__ out) {
    unsigned i = THREAD32;
    for (unsigned k = 0; k < 4; k++)
        out[4 * i + k] = in[4 * i + k] * 2;
}
KERNEL alignment_grid_stride(const float *__restrict__ in, float *__restrict__ out, int n) {
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        for (int k = 0; k < 4; k++)
            out[4 * i + k] = in[4 * i + k] * 2;
}
KERNEL alignment_grid_stride_in_elements(const float *__restrict__ in, float *__restrict__ out,
                                         size_t n) {
    for (size_t i = 4 * THREAD; i + 4 <= n; i += 4 * (size_t)gridDim.x * blockDim.x)
        for (int k = 0; k < 4; k++)
            out[i + k] = in[i + k] * 2;
}
KERNEL alignment_moving_pointer(const float *__restrict__ in, float *__restrict__ out, int n) {
    const float *p = in + 4 * threadIdx.x;
    float sum = 0;
    for (int j = 0; j < n; j++, p += 4 * blockDim.x)
        sum += p[0] * p[1] + p[2] * p[3];
    out[THREAD] = sum;
}
KERNEL alignment_rows(const float *__restrict__ in, float *__restrict__ out, int width) {
    int x = THREAD32, y = blockIdx.y * blockDim.y + threadIdx.y;
    const float *p = in + y * width + 4 * x;
    out[y * width + x] = p[0] + p[1] + p[2] + p[3];
}
KERNEL alignment_row_a_thread(const float *__restrict__ in, float *__restrict__ out, size_t pitch) {
    const float *p = aligned(in) + THREAD * pitch;
    out[THREAD] = p[0] + p[1] + p[2] + p[3];
}
#define UNALIASED __restrict__
KERNEL alignment_restricted_by_macro(short *UNALIASED a, short *UNALIASED b) {
    for (int k = 0; k < 8; k++)
        a[8 * THREAD + k] = k, b[8 * THREAD + k] = -k;
}
KERNEL alignment_pixels(const uint8_t *__restrict__ in, uint8_t *__restrict__ out, int w, int h) {
    int x = THREAD32, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * w + x;
    if (x < w && y < h)
        out[i] = (in[4 * i] + in[4 * i + 1] + in[4 * i + 2]) * in[4 * i + 3] >> 10;
}
struct Arguments {
    int n;
    const float *in;
    float *out;
};
KERNEL alignment_struct_argument(Arguments a) {
    if (THREAD < a.n) {
        const float *p = a.in + 4 * THREAD;
        a.out[THREAD] = p[0] + p[1] + p[2] + p[3];
    }
}
struct Point {
    float x, y;
};
KERNEL alignment_plain_struct(const Point *in, Point *out) {
    Point p = in[THREAD];
    out[THREAD] = {p.y, p.x};
}
KERNEL alignment_in_place(float *p) {
    for (int k = 0; k < 4; k++)
        p[4 * THREAD + k] *= 2;
}
KERNEL alignment_two_restricted_outputs(float *__restrict__ a, float *__restrict__ b) {
    for (int k = 0; k < 4; k++)
        a[4 * THREAD + k] = k, b[4 * THREAD + k] = -k;
}
KERNEL alignment_with_tail(const float *__restrict__ in, float *__restrict__ out, size_t n) {
    size_t i = 4 * THREAD;
    if (i + 4 <= n) {
        for (int k = 0; k < 4; k++)
            out[i + k] = in[i + k] * 2;
    } else {
        for (int k = 0; k < 4; k++)
            if (i + k < n)
                out[i + k] = in[i + k] * 3;
    }
}
KERNEL alignment_beside_another_wide_pointer(const float4 *__restrict__ a,
                                             const float *__restrict__ b,
                                             float4 *__restrict__ out) {
    float4 x = a[THREAD];
    const float *p = b + 4 * THREAD;
    if (x.x > 0)
        x = {x.x * p[0], x.y * p[1], x.z * p[2], x.w * p[3]};
    out[THREAD] = x;
}
KERNEL alignment_pointer_from_a_table(const float *const *rows, float *out) {
    const float *p = rows[blockIdx.x] + 4 * threadIdx.x;
    out[THREAD] = p[0] + p[1] + p[2] + p[3];
}
KERNEL alignment_before_an_atomic(const float *in, float *total) {
    const float *p = in + 4 * THREAD;
    atomicAdd(total, p[0] + p[1] + p[2] + p[3]);
}

KERNEL aliasing_atomic(const int *in, int *bins) {
    for (int k = 0; k < 4; k++)
        atomicAdd(bins + aligned(in)[4 * THREAD + k], 1);
}
KERNEL fixed_atomic(const int *in, int *bins) {
    Pack<int, 4> x = fetch<4>(in + 4 * THREAD);
    for (int k = 0; k < 4; k++)
        atomicAdd(bins + x.v[k], 1);
}
KERNEL aliasing_grid_stride(const float *in, float *out, int n) {
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        for (int k = 0; k < 4; k++)
            aligned(out)[4 * i + k] = aligned(in)[4 * i + k] + 1;
}
KERNEL aliasing_struct_argument(Arguments a) {
    for (int k = 0; k < 4; k++)
        aligned(a.out)[4 * THREAD + k] = aligned(a.in)[4 * THREAD + k] + 1;
}

KERNEL branch_grid_stride(const float *__restrict__ in, float *__restrict__ out, int n) {
    for (int i = 4 * THREAD32; i < n; i += 4 * gridDim.x * blockDim.x)
        for (int k = 0; k < 4; k++)
            if (i + k < n)
                aligned(out)[i + k] = aligned(in)[i + k] * 2;
}
KERNEL branch_early_exit(const __half *__restrict__ in, __half *__restrict__ out, size_t n) {
#pragma unroll
    for (int k = 0; k < 8; k++) {
        if (8 * THREAD + k >= n)
            return;
        out[8 * THREAD + k] = in[8 * THREAD + k];
    }
}
KERNEL branch_conditional_value(const float *__restrict__ in, float *__restrict__ out, int n) {
    int i = 4 * THREAD32;
    float sum = 0;
    for (int k = 0; k < 4; k++)
        sum += i + k < n ? aligned(in)[i + k] : 0;
    out[THREAD] = sum;
}

KERNEL index_wrap_row(const float *__restrict__ in, float *__restrict__ out, unsigned pitch) {
    unsigned j = blockIdx.x * pitch + 4 * threadIdx.x;
    out[THREAD] = *aligned(in + j) + in[j + 1] + in[j + 2] + in[j + 3];
}
KERNEL index_wrap_bytes(uint8_t *out, unsigned first) {
    unsigned j = first + 4 * THREAD32;
    for (unsigned k = 0; k < 4; k++)
        out[j + k] = k;
}
KERNEL fixed_row(const float *__restrict__ in, float *__restrict__ out, unsigned pitch) {
    unsigned j = blockIdx.x * pitch + 4 * threadIdx.x;
    put(out + j, fetch<4>(in + j));
}

KERNEL pinned_ldg(const float4 *in, float *out) {
    const float4 *p = in + THREAD;
    out[THREAD] = __ldg(&p->x) + __ldg(&p->y) + __ldg(&p->z) + __ldg(&p->w);
}
KERNEL fixed_ldg(const float4 *in, float4 *out) {
    out[THREAD] = __ldg(in + THREAD);
}
KERNEL pinned_streaming_stores(float *out) {
    for (int k = 0; k < 4; k++)
        __stcs(aligned(out) + 4 * THREAD + k, k);
}
KERNEL pinned_inline_ptx(const unsigned *in, unsigned *out) {
    unsigned sum = 0, x;
    for (int k = 0; k < 4; k++) {
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(x) : "l"(in + 4 * THREAD + k));
        sum += x;
    }
    out[THREAD] = sum;
}

KERNEL layout_rgb(const uchar3 *__restrict__ in, uint8_t *__restrict__ out) {
    uchar3 p = in[THREAD32];
    out[THREAD32] = (p.x + p.y + p.z) / 3;
}
KERNEL layout_triples(const double *__restrict__ in, double *__restrict__ out, int n) {
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        out[i] = in[3 * i] * in[3 * i + 1] * in[3 * i + 2];
}
struct Quantised {
    __half scale;
    uint8_t q[16];
};
KERNEL layout_quantised_block(const Quantised *__restrict__ in, float *__restrict__ out) {
    int sum = 0;
    for (int k = 0; k < 16; k++)
        sum += in[THREAD].q[k] & 15;
    out[THREAD] = sum * __half2float(in[THREAD].scale);
}
KERNEL fixed_four_triples(const float *__restrict__ in, float *__restrict__ out) {
    Pack<float, 4> x[3], y;
    for (int k = 0; k < 3; k++)
        x[k] = fetch<4>(in + 12 * THREAD + 4 * k);
    for (int k = 0; k < 4; k++)
        y.v[k] = 0;
    for (int k = 0; k < 12; k++)
        y.v[k / 3] += x[k / 4].v[k % 4];
    put(out + 4 * THREAD, y);
}

KERNEL partial_middle_lane(int4 *p, int v) {
    p[THREAD].x = v, p[THREAD].y = v + 1, p[THREAD].w = v + 2;
}
KERNEL partial_alpha(uchar4 *p, uint8_t v, int n) {
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        p[i].x = v, p[i].y = v + 1, p[i].z = v + 2;
}

KERNEL local_histogram(const int *__restrict__ in, int *__restrict__ out, int n) {
    int bins[64] = {};
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        bins[in[i] & 63]++;
    out[THREAD] = bins[n & 63];
}

KERNEL local_beside_trigonometry(const float *__restrict__ in, float *__restrict__ out, int n) {
    float t[16];
    for (int k = 0; k < 16; k++)
        t[k] = in[THREAD + 256 * k];
    float sine = sinf(in[0]);
    out[THREAD] = t[n + (int)sine];
}
KERNEL fixed_unrolled_array(const float4 *__restrict__ in, float4 *__restrict__ out, int n) {
    float4 t[8] = {};
#pragma unroll
    for (int k = 0; k < 8; k++)
        if (k < n)
            t[k] = in[THREAD + 256 * k];
#pragma unroll
    for (int k = 0; k < 8; k++)
        out[THREAD + 256 * k] = t[7 - k];
}

KERNEL generic_store_through_integer(char *out, size_t offset) {
    ((float4 *)(((uintptr_t)out + offset) & ~(uintptr_t)15))[THREAD] = {};
}
KERNEL generic_shared(float *out) {
    extern __shared__ char raw[];
    float *tile = (float *)(((uintptr_t)raw + 127) & ~(uintptr_t)127);
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[THREAD] = tile[threadIdx.x ^ 1];
}

KERNEL generic_rounded_at_run_time(const char *in, float4 *out, size_t align) {
    out[THREAD] = ((const float4 *)(((size_t)in + align - 1) & ~(align - 1)))[THREAD];
}
KERNEL fixed_rounded_at_run_time(const char *in, float4 *out, size_t align) {
    out[THREAD] = ((const float4 *)(in + (-(size_t)in & (align - 1))))[THREAD];
}
static __device__ __forceinline__ void swap_through(float4 *p, float4 *out) {
    p[threadIdx.x] = out[THREAD];
    __syncthreads();
    out[THREAD] = p[threadIdx.x ^ 1];
}
KERNEL generic_either_space(float4 *scratch, float4 *out, bool use_shared) {
    __shared__ float4 tile[256];
    swap_through(use_shared ? tile : scratch, out);
}
KERNEL fixed_either_space(float4 *scratch, float4 *out, bool use_shared) {
    __shared__ float4 tile[256];
    if (use_shared)
        swap_through(tile, out);
    else
        swap_through(scratch, out);
}

KERNEL misaligned_stride(const float *in, float4 *out) {
    out[THREAD] = *(const float4 *)(in + 3 * THREAD);
}
KERNEL misaligned_grid_stride(const float *in, float4 *out, int n) {
    for (int i = THREAD32; i < n; i += gridDim.x * blockDim.x)
        out[i] = *(const float4 *)(in + i);
}
KERNEL misaligned_store_against_load(float *p) {
    *(float2 *)(p + 8 * THREAD + 3) = *(float2 *)(p + 8 * THREAD);
}
KERNEL misaligned_in_shared_array(float4 *out) {
    __shared__ alignas(16) float tile[1100];
    tile[threadIdx.x ^ 1] = 1;
    __syncthreads();
    out[THREAD] = *(const float4 *)(tile + 4 * threadIdx.x + 1);
}
