// ---- From an index to offsets, without dividing

extern __shared__ uint4 alignsweep_shared[];

namespace alignsweep::detail {

// Divides numbers below 2^31 with a multiplication and a shift.
struct divisor {
    unsigned value = 1, multiplier = 1u << 31, shift = 0;

    divisor() = default;
    explicit divisor(long long by) : value(unsigned(by)) {
        while (1ll << shift < by)
            shift++;
        multiplier = unsigned(ceil_div<unsigned long long>(1ull << (31 + shift), by));
    }

    ALIGNSWEEP_DEVICE unsigned divide(unsigned n) const {
        return __umulhi(2 * n, multiplier) >> shift;
    }
    // Leaves the quotient in n.
    ALIGNSWEEP_DEVICE unsigned take_remainder(unsigned &n) const {
        const unsigned whole = n;
        n = divide(n);
        return whole - n * value;
    }
};

// A divisor that is known to be 1.
struct one {
    static constexpr unsigned value = 1;
    static ALIGNSWEEP_DEVICE unsigned take_remainder(unsigned &) { return 0; }
};

template <int Arrays> using offsets = vec<unsigned, largest(Arrays, 1)>;

// Counts through dimensions, the first fastest, in several arrays at once. It needs no remainder:
// a dimension's term is the jump from the end of those within it, times how often that happened.
template <int Arrays> class indexer {
    int rank = 0;
    unsigned count = 1;
    offsets<Arrays> end = {};
    struct {
        divisor within;
        offsets<Arrays> jump = {};
    } dim[most_dimensions];

  public:
    // Strides are given in bytes, and offsets count in units of `size`.
    void append(long long extent, const long long *stride, const int *size = nullptr) {
        if (extent == 1)
            return;
        dim[rank].within = divisor(count);
        for (int a = 0; a < Arrays; a++) {
            const unsigned step = unsigned(size ? int(stride[a]) / size[a] : stride[a]);
            dim[rank].jump[a] = step - end[a];
            end[a] = step * unsigned(extent);
        }
        count *= unsigned(extent);
        rank++;
    }

    template <int Count>
    ALIGNSWEEP_DEVICE vec<offsets<Arrays>, Count> operator()(const vec<unsigned, Count> &index,
                                                             offsets<Arrays> start = {}) const {
        vec<offsets<Arrays>, Count> sum = {};
#pragma unroll
        for (int i = 0; i < Count; i++)
#pragma unroll
            for (int a = 0; a < Arrays; a++)
                sum[i][a] = start[a] + index[i] * dim[0].jump[a];
#pragma unroll 1
        for (int d = 1; d < rank; d++)
#pragma unroll
            for (int i = 0; i < Count; i++)
#pragma unroll
                for (int a = 0; a < Arrays; a++)
                    sum[i][a] += dim[d].within.divide(index[i]) * dim[d].jump[a];
        return sum;
    }

    ALIGNSWEEP_DEVICE offsets<Arrays> at(unsigned index, offsets<Arrays> start = {}) const {
        return (*this)(vec<unsigned, 1>{{index}}, start)[0];
    }
};

// Shared memory by its own 32-bit addresses, so that its start is added once and not to each.
#ifdef __CUDA_ARCH__
ALIGNSWEEP_DEVICE unsigned shared_start() {
    return unsigned(__cvta_generic_to_shared(alignsweep_shared));
}
ALIGNSWEEP_DEVICE void *in_shared(unsigned address) { return __cvta_shared_to_generic(address); }
#else
ALIGNSWEEP_DEVICE unsigned shared_start() { return 0; }
ALIGNSWEEP_DEVICE void *in_shared(unsigned address) {
    return reinterpret_cast<char *>(alignsweep_shared) + address;
}
#endif

} // namespace alignsweep::detail
