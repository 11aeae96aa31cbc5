// ---- Stream order
// A launch overlaps the end of the kernel before it, and must not touch memory until that is done.
// Plain loads and stores stay behind the wait, which clobbers memory. But `op` may read in ways
// that a compiler is free to lift above it: __ldg, __restrict__, an asm that is not volatile. So
// kernels never hold `op`, only a `fenced` one. That runs it in a function of its own, which takes
// a `previous_kernel` to call, and only the wait makes one of those.

namespace alignsweep::detail {

class previous_kernel {
    ALIGNSWEEP_DEVICE previous_kernel() {}

  public:
    // Blocks from `early` on start the next kernel. That shortens the gap, but takes them time.
    // Before the wait it would be shorter still, but a kernel of the user's that overlaps this one
    // may count on all earlier ones being done.
    static ALIGNSWEEP_DEVICE previous_kernel await([[maybe_unused]] unsigned early) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
        asm volatile("griddepcontrol.wait;" ::: "memory");
        if (blockIdx.x >= early)
            asm volatile("griddepcontrol.launch_dependents;");
#endif
        return {};
    }
};

ALIGNSWEEP_SHARED constexpr unsigned low_bits(int count) { return unsigned((1ull << count) - 1); }

template <class Out, int N, class Op, class... In>
ALIGNSWEEP_DEVICE packed<Out, N> apply_to_group(Op &op, vec<In, N>... in) {
    packed<Out, N> result;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const Out element = static_cast<Out>(op(in[i]...));
        move_bytes<sizeof element>(result.at(i), &element);
    }
    return result;
}

// op(in...) on Count elements in groups of N, of which only those with a bit in `present` exist.
template <class Out, int Count, int N, class Op, class... In>
ALIGNSWEEP_DEVICE packed<Out, Count> apply_where(Op &op, unsigned present,
                                                 packed<In, Count>... in) {
    packed<Out, Count> result;
#pragma unroll
    for (int i = 0; i < Count; i += N)
        if (present >> i / N & 1)
            result.set(i, apply_to_group<Out, N>(op, in.template get<N>(i).unpack()...));
    return result;
}

// A copy runs none of the user's code.
struct unchanged {};
template <class Op> constexpr bool is_unchanged = false;
template <> inline constexpr bool is_unchanged<unchanged> = true;

template <class Out, int Count, int>
ALIGNSWEEP_DEVICE packed<Out, Count> apply_where(unchanged &, unsigned, packed<Out, Count> in) {
    return in;
}

// NVRTC takes a variadic lambda for host code, so the device half has none.
template <class Out, int Count, int N, bool Apart> struct applying {
    template <class Op, class... In>
    ALIGNSWEEP_DEVICE packed<Out, Count> operator()(Op &op, unsigned present, In... in) const {
        // Whole words are cheaper to build. But nvcc 13.0 never finishes if that is inlined in a
        // tile.
        if constexpr (Apart && N == 1 && Count > 1 && sizeof(Out) < 4)
            if (present == low_bits(Count))
                return apply_to_group<Out, Count>(op, in.unpack()...);
        return apply_where<Out, Count, N>(op, present, in...);
    }
};

template <class Op> class fenced {
    Op op;

    // No instruction of a function runs before its call. The asm keeps the call behind the wait.
    template <class Body, class... Args>
    static ALIGNSWEEP_NOT_INLINED auto apart(packed<char, sizeof(Op)> bits, Body body,
                                             Args... args) {
        asm volatile("" ::: "memory");
        blank<Op> same;
        move_bytes<sizeof(Op)>(&same.value, bits.word);
        return body(same.value, args...);
    }

  public:
    // Whether a launch may overlap. A larger `op` would cost more to pass than that gains.
    static constexpr bool overlaps = sizeof(Op) <= 64;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
    static constexpr bool runs_apart = overlaps && !is_unchanged<Op>;
#else
    static constexpr bool runs_apart = false;
#endif

    ALIGNSWEEP_SHARED explicit fenced(const Op &user = {}) : op(user) {}

    // body(op, args...)
    template <class Body, class... Args>
    ALIGNSWEEP_DEVICE auto lend(previous_kernel, Body body, Args... args) {
        if constexpr (runs_apart) {
            packed<char, sizeof(Op)> bits;
            move_bytes<sizeof(Op)>(bits.word, &op);
            return apart(bits, body, args...);
        } else {
            return body(op, args...);
        }
    }

    template <class Out, int Count, int N, class... In>
    ALIGNSWEEP_DEVICE packed<Out, Count> apply(previous_kernel ready, unsigned present,
                                               packed<In, Count>... in) {
        return lend(ready, applying<Out, Count, N, runs_apart>(), present, in...);
    }
};

} // namespace alignsweep::detail
