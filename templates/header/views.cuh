// ---- transform and copy over views

namespace alignsweep {

namespace detail {

// Zero in the standard layouts.
template <class Mapping, int... D> auto first_offset(const Mapping &mapping, numbers<D...>) {
    return mapping(typename Mapping::index_type(0 * D)...);
}

} // namespace detail

template <class T, int Rank> view<T, Rank> view_of(const view<T, Rank> &array) { return array; }

// From any mdspan whose layout has strides. One of rank 0 is a single element.
template <class Span, int Rank = Span::rank()>
view<typename Span::element_type, detail::largest(Rank, 1)> view_of(const Span &span) {
    static_assert(Span::is_always_strided(), "alignsweep: this mdspan's layout has no strides");
    static_assert(std::is_same_v<typename Span::reference, typename Span::element_type &>,
                  "alignsweep: this mdspan's accessor computes its elements");
    view<typename Span::element_type, detail::largest(Rank, 1)> array = {
        span.data_handle(), {1}, {1}};
    if (!span.empty())
        array.data += detail::first_offset(span.mapping(), std::make_integer_sequence<int, Rank>());
    if constexpr (Rank > 0)
        for (int d = 0; d < Rank; d++)
            array.extent[d] = span.extent(d), array.stride[d] = span.stride(d);
    return array;
}

namespace detail {

template <class Out, class Op, int... Index, class... In>
cudaError_t transform_shape(cudaStream_t stream, const shape<1 + sizeof...(In)> &job,
                            const fenced<Op> &op, std::integer_sequence<int, Index...>,
                            const In *...) {
    if (job.is_flat())
        return run_contiguous(stream, reinterpret_cast<Out *>(job.data[0]), job.count(), op,
                              reinterpret_cast<const In *>(job.data[1 + Index])...);
    return job.in_launches(
        [&](const auto &part) { return run_any_layout<Out, In...>(stream, part, op); });
}

// A copy moves the widest units that its rows, strides and addresses allow, whatever its elements.
// Least is the alignment that they are known to have.
template <int Least, int Unit = 16> cudaError_t copy_in_units(cudaStream_t stream, shape<2> job) {
    if constexpr (Unit > Least) {
        size_t bits = job.is_contiguous(0) ? job.dim[0].extent : 1;
        for (int a = 0; a < 2; a++) {
            bits |= size_t(job.data[a]);
            for (int d = 1; d < job.rank; d++)
                bits |= size_t(job.dim[d].stride[a]);
        }
        if (bits % Unit)
            return copy_in_units<Least, Unit / 2>(stream, job);
    }
    if constexpr (Unit > 1) {
        job.dim[0] = {job.dim[0].extent / Unit, {Unit, Unit}};
        job.size[0] = job.size[1] = Unit;
    }
    using unit = typename access<Unit>::type;
    return job.simplified().in_launches([&](const shape<2> &part) {
        return run_any_layout<unit, unit>(stream, part, fenced<unchanged>());
    });
}

template <class T> cudaError_t copy_shape(cudaStream_t stream, const shape<2> &job) {
    if (is_in_place(job, 1))
        return cudaSuccess;
    const shape<2> bytes = in_bytes(job);
    if (bytes.is_flat())
        return run_contiguous(stream, bytes.data[0], bytes.count(), fenced<unchanged>(),
                              bytes.data[1]);
    return copy_in_units<tiling<alignof(T)>>(stream, bytes);
}

// Checks the views, and calls run(shape) unless they are empty.
template <class Run, int Rank, class Out, class... In>
cudaError_t run_checked(Run run, const view<Out, Rank> &out, const view<In, Rank> &...in) {
    static_assert(!std::is_const_v<Out>, "alignsweep: the output is const");
    if (!(is_valid(out) && ... &&
          (is_valid(in) && !memcmp(in.extent, out.extent, sizeof out.extent))))
        return cudaErrorInvalidValue;
    if (is_empty(out))
        return cudaSuccess;
    const auto job = shape_of(out, in...);
    return has_overlap(job) ? cudaErrorInvalidValue : run(job);
}

template <class Array> using view_for = decltype(alignsweep::view_of(std::declval<Array>()));
template <class Array>
using element_of = std::remove_const_t<std::remove_pointer_t<decltype(view_for<Array>::data)>>;

template <class... Array>
using if_any_is_mdspan = std::enable_if_t<(!std::is_same_v<Array, view_for<Array>> || ...)>;

} // namespace detail

// out(i...) = op(in(i...)...) over views or mdspans of equal extents.
template <class Out, class Op, class... In, class = detail::view_for<Out>>
cudaError_t transform(cudaStream_t stream, const Out &out, Op op, const In &...in) {
    using namespace detail;
    const auto run = [&](const shape<1 + sizeof...(In)> &job) {
        return transform_shape<element_of<Out>>(stream, job.simplified(), fenced<Op>(op),
                                                std::make_integer_sequence<int, sizeof...(In)>(),
                                                static_cast<const element_of<In> *>(nullptr)...);
    };
    return run_checked(run, alignsweep::view_of(out), alignsweep::view_of(in)...);
}

template <class T, int Rank>
cudaError_t copy(cudaStream_t stream, view<T, Rank> out, view<std::add_const_t<T>, Rank + 0> in) {
    const auto run = [&](const detail::shape<2> &job) {
        return detail::copy_shape<T>(stream, job);
    };
    return detail::run_checked(run, out, in);
}

// The same, where either is an mdspan.
template <class Out, class In, class = detail::if_any_is_mdspan<Out, In>>
cudaError_t copy(cudaStream_t stream, const Out &out, const In &in) {
    return alignsweep::copy(stream, alignsweep::view_of(out), alignsweep::view_of(in));
}

} // namespace alignsweep
