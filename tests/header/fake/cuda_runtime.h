// Just enough of CUDA to run alignsweep.cuh, host half included, on the CPU: a launch is a loop
// over its threads, which is faithful because the header's threads never talk to each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorInvalidConfiguration,
    cudaErrorMemoryAllocation
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaMemoryType { cudaMemoryTypeDevice, cudaMemoryTypeManaged };
struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
};
using cudaStream_t = struct fake_stream *;

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {
    }
};
inline dim3 gridDim, blockDim, blockIdx, threadIdx;

namespace fake {
inline int device, ptx_version = 90, most_threads = 1024, l2_bytes = 50 << 20;
inline cudaMemoryType memory_type;
inline bool memory_is_a_peers;
inline bool overlapped; // whether the last launch asked to overlap the kernel before it

// Which bytes of each allocation the host has filled. AddressSanitizer cannot forbid the first
// bytes of an 8-byte granule, so this is what sees a read that starts just before an array.
inline std::map<const char *, std::vector<bool>, std::greater<>> filled;

template <class Visit> void for_each_flag(const void *address, size_t bytes, Visit visit) {
    const auto found = filled.lower_bound(static_cast<const char *>(address));
    if (found == filled.end())
        return;
    const size_t first = size_t(address) - size_t(found->first);
    for (size_t i = first; i < first + bytes && i < found->second.size(); i++)
        visit(found->second[i]);
}

template <int Bytes> struct alignas(Bytes) vector {
    char byte[Bytes];
    vector() = default;
    vector(const vector &from) {
        for_each_flag(&from, Bytes, [](bool is_filled) {
            if (!is_filled) {
                fprintf(stderr, "a %d-byte read touches memory outside its array\n", Bytes);
                abort();
            }
        });
        memcpy(byte, from.byte, Bytes);
    }
    vector &operator=(const vector &) = default;
};

// The header's own function of this name does nothing on a CPU. This one is the closer match.
inline std::map<const char *, unsigned> prefetched;
inline void prefetch_blocks(const vector<16> *first, unsigned bytes) {
    prefetched[reinterpret_cast<const char *>(first)] = bytes;
}

template <class Visit> void for_each_index(dim3 &index, dim3 size, Visit visit) {
    for (index.z = 0; index.z < size.z; index.z++)
        for (index.y = 0; index.y < size.y; index.y++)
            for (index.x = 0; index.x < size.x; index.x++)
                visit();
}

// Says which blocks to run, so that a huge launch can be sampled. All of them when unset.
inline bool (*runs_block)();
} // namespace fake

using uchar1 = fake::vector<1>;
using ushort1 = fake::vector<2>;
using uint1 = fake::vector<4>;
using uint2 = fake::vector<8>;
using uint4 = fake::vector<16>;

inline unsigned atomicAdd(unsigned *sum, unsigned more) {
    return (*sum += more) - more;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return unsigned((uint64_t(high) << 32 | low) >> shift % 32);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return unsigned((uint64_t(high) << 32 | low) << shift % 32 >> 32);
}

struct cudaFuncAttributes {
    int ptxVersion, maxThreadsPerBlock;
};

enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrL2CacheSize };
enum { cudaLaunchAttributeProgrammaticStreamSerialization };

struct cudaLaunchAttribute {
    int id;
    struct {
        int programmaticStreamSerializationAllowed;
    } val;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
    cudaLaunchAttribute *attrs;
    unsigned numAttrs;
};

inline cudaError_t cudaMalloc(char **memory, size_t bytes) {
    if (posix_memalign(reinterpret_cast<void **>(memory), 256, bytes))
        return cudaErrorMemoryAllocation;
    fake::filled[*memory].assign(bytes, false);
    return cudaSuccess;
}

inline cudaError_t cudaFree(char *memory) {
    fake::filled.erase(memory);
    free(memory);
    return cudaSuccess;
}

inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) {
    memcpy(to, from, bytes);
    fake::for_each_flag(to, bytes, [](auto is_filled) { is_filled = true; });
    return cudaSuccess;
}

inline cudaError_t cudaMemcpy2D(char *to, size_t to_pitch, const char *from, size_t from_pitch,
                                size_t width, size_t rows, cudaMemcpyKind kind) {
    for (size_t r = 0; r < rows; r++)
        cudaMemcpy(to + r * to_pitch, from + r * from_pitch, width, kind);
    return cudaSuccess;
}

inline cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

inline cudaError_t cudaGetDevice(int *device) {
    *device = fake::device;
    return cudaSuccess;
}

inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *memory, const void *) {
    *memory = {fake::memory_type, fake::device + fake::memory_is_a_peers};
    return cudaSuccess;
}

// One SM, so that a resident grid loops over small arrays too.
inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    *value = attribute == cudaDevAttrL2CacheSize ? fake::l2_bytes : 1;
    return cudaSuccess;
}

template <class Kernel> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *built, Kernel) {
    *built = {fake::ptx_version, fake::most_threads};
    return cudaSuccess;
}

template <class Kernel, class... Args>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, Kernel kernel, Args... args) {
    gridDim = config->gridDim;
    blockDim = config->blockDim;
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    if (!gridDim.x || !gridDim.y || !gridDim.z || gridDim.y > 65535 || gridDim.z > 65535 ||
        !threads || threads > unsigned(fake::most_threads))
        return cudaErrorInvalidConfiguration;
    fake::overlapped =
        config->numAttrs && config->attrs->val.programmaticStreamSerializationAllowed;
    fake::for_each_index(blockIdx, gridDim, [&] {
        if (!fake::runs_block || fake::runs_block())
            fake::for_each_index(threadIdx, blockDim, [&] { kernel(args...); });
    });
    return cudaSuccess;
}
