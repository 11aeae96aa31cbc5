// One contender as a C library for race.py: the header, or with -DRACE_CUB whichever CUB is first
// on the include path.
#include <cuda_fp16.h>

#include <string_view>

struct call {
    const char *job, *dtype;
    cudaStream_t stream;
    void *out, *in[3];
    size_t cols, rows, out_pitch, in_pitch;
};

struct add_one {
    template <class T> __device__ T operator()(T x) const {
        return x + T(1);
    }
};

struct sum {
    template <class T> __device__ T operator()(T x, T y, T z) const {
        return x + y + z;
    }
};

template <class To> struct cast {
    template <class T> __device__ To operator()(T x) const {
        return To(x);
    }
};

#ifdef RACE_CUB
#include <cub/device/device_transform.cuh>

extern "C" int version() {
    return CUB_VERSION;
}

template <class Out, class Op, class... In>
static int apply(const call &c, Op op, const In *...in) {
    return cub::DeviceTransform::Transform(cuda::std::tuple<const In *...>{in...},
                                           static_cast<Out *>(c.out), int64_t(c.cols), op,
                                           c.stream);
}
#else
#include <alignsweep.cuh>

template <class Out, class Op, class... In>
static int apply(const call &c, Op op, const In *...in) {
    using alignsweep::pitched;
    Out *out = static_cast<Out *>(c.out);
    if (c.rows == 1)
        return alignsweep::transform(c.stream, out, c.cols, op, in...);
    return alignsweep::transform_rows(c.stream, pitched{out, c.out_pitch}, c.cols, c.rows, op,
                                      pitched{in, c.in_pitch}...);
}

extern "C" int copy_2d(const call *c, size_t size) {
    return cudaMemcpy2DAsync(c->out, c->out_pitch * size, c->in[0], c->in_pitch * size,
                             c->cols * size, c->rows, cudaMemcpyDeviceToDevice, c->stream);
}
#endif

template <class T, class Cast> static int run_job(const call &c) {
    const auto in = [&](int i) { return static_cast<const T *>(c.in[i]); };
    const std::string_view job = c.job;
    if (job == "three")
        return apply<T>(c, sum{}, in(0), in(1), in(2));
    if (job == "cast")
        return apply<Cast>(c, cast<Cast>{}, in(0));
    return apply<T>(c, add_one{}, in(0));
}

extern "C" int run(const call *c) {
    const std::string_view dtype = c->dtype;
    return dtype == "u8"    ? run_job<unsigned char, float>(*c)
           : dtype == "f16" ? run_job<__half, float>(*c)
           : dtype == "f32" ? run_job<float, __half>(*c)
                            : run_job<double, float>(*c);
}
