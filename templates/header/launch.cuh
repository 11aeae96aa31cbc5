// ---- Launching. No kernel has __launch_bounds__: given those, ptxas spills to fit more blocks.

namespace alignsweep::detail {

// Of the current device. If there is none, the launch will say so.
template <cudaDeviceAttr Attribute> int attribute_of_device() {
    static thread_local int known = -1, value;
    int device = 0;
    if (!cudaGetDevice(&device) && device != known &&
        !cudaDeviceGetAttribute(&value, Attribute, device))
        known = device;
    return value;
}

inline int multiprocessors() { return attribute_of_device<cudaDevAttrMultiProcessorCount>(); }

// One kernel on the current device. Every launch of the header goes through here.
struct launcher {
    int device = -1, sms = 0, most_threads = 0;
    bool waits = false; // code built for an older GPU does not

    template <auto Kernel> static cudaError_t of(launcher &found) {
        static thread_local launcher known;
        cudaError_t error = cudaGetDevice(&found.device);
        if (!error && found.device != known.device) {
            cudaFuncAttributes built = {};
            error = cudaFuncGetAttributes(&built, Kernel);
            const int count = multiprocessors();
            if (!error && !count)
                error = cudaErrorInvalidValue;
            known = {error ? -1 : found.device, count, built.maxThreadsPerBlock,
                     built.ptxVersion >= 90};
        }
        found = known;
        return error;
    }

    // The kernel gets the first block that may start the next kernel, then `op`, then `args`. A
    // resident grid has no such block, so that the next one starts on empty SMs too.
    template <auto Kernel, class Op, class... Args>
    cudaError_t run(cudaStream_t stream, unsigned blocks, dim3 block, unsigned shared_bytes,
                    bool resident, const fenced<Op> &op, const Args &...args) const {
        const unsigned last = resident ? 0 : sms * (policy::early_threads / (block.x * block.y));
        cudaLaunchAttribute overlap = {};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        const unsigned overlaps = waits && op.overlaps;
        const cudaLaunchConfig_t config = {blocks, block, shared_bytes, stream, &overlap, overlaps};
        return cudaLaunchKernelEx(&config, Kernel, blocks > last ? blocks - last : 0, op, args...);
    }
};

// For kernels whose block, of up to 256 threads, fits whatever `op` needs.
template <auto Kernel, class... Args>
cudaError_t launch(cudaStream_t stream, unsigned blocks, unsigned block, unsigned shared_bytes,
                   const Args &...args) {
    launcher gpu;
    if (const cudaError_t error = launcher::of<Kernel>(gpu))
        return error;
    return gpu.run<Kernel>(stream, blocks, block, shared_bytes, false, args...);
}

inline size_t percent_of_l2(int percent) {
    return size_t(attribute_of_device<cudaDevAttrL2CacheSize>()) * percent / 100;
}

inline bool is_in_own_memory(const void *p) {
    int device;
    cudaPointerAttributes memory;
    return !cudaGetDevice(&device) && !cudaPointerGetAttributes(&memory, p) &&
           memory.type == cudaMemoryTypeDevice && memory.device == device;
}

} // namespace alignsweep::detail
