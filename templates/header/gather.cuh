// ---- gather

namespace alignsweep {
namespace detail {

// What gather and concat move contiguous rows in, whatever their elements.
template <class T> using row_unit = typename access<smallest(tiling<alignof(T)>, 4)>::type;

// The rows well inside a dense table may be read beyond their ends.
template <class Row, class Pitch>
ALIGNSWEEP_DEVICE row_piece<1> row_of_table(const char *data, Pitch pitch, Row row, Row rows,
                                            unsigned first_col, unsigned cols, unsigned size) {
    const Pitch bytes = cols * size;
    const Row clear = bytes < 16 ? 16 : 1;
    const bool has_room = (pitch == bytes || pitch == -bytes) && row >= clear && rows - row > clear;
    return {first_col, cols, {{{data + (long long)row * pitch, 0, true}}}, {has_room}};
}

template <class T, class Index> struct gathered_source {
    static constexpr bool has_absent_rows = true;
    // A negative index becomes too large. Narrower arithmetic serves where every index fits.
    using Row =
        std::conditional_t<sizeof(Index) < 4 || (sizeof(Index) == 4 && std::is_signed_v<Index>),
                           unsigned, unsigned long long>;
    const Index *indices;
    const char *table;
    Row rows;
    divisor cols;
    one parts;
    long long pitch, col_bytes;

    gathered_source(const Index *from, const view<const T, 2> &of)
        : indices(from), table(reinterpret_cast<const char *>(of.data)),
          rows(Row(smallest<unsigned long long>(of.extent[0], (~Row(0) >> 1) + 1))),
          cols(of.extent[1]), pitch(rows > 1 ? of.stride[0] * int(sizeof(T)) : 0),
          col_bytes(rows && of.extent[1] > 1 ? of.stride[1] * int(sizeof(T)) : 0) {}

    ALIGNSWEEP_DEVICE int step(int) const { return 1; }

    ALIGNSWEEP_DEVICE row_piece<1> piece(unsigned early, unsigned nth, unsigned) const {
        return chosen_row(previous_kernel::await(early), nth);
    }

    template <int Count>
    ALIGNSWEEP_DEVICE vec<places<1>, Count> locate(unsigned early,
                                                   vec<unsigned, Count> index) const {
        const auto ready = previous_kernel::await(early);
        vec<places<1>, Count> at;
#pragma unroll
        for (int i = 0; i < Count; i++) {
            const unsigned col = cols.take_remainder(index[i]);
            at[i] = chosen_row(ready, index[i]).at;
            at[i].in[0].base += col * col_bytes;
        }
        return at;
    }

    ALIGNSWEEP_DEVICE row_piece<1> chosen_row(previous_kernel, unsigned nth) const {
        const Row chosen = Row(in_global(indices)[nth]);
        row_piece<1> whole =
            row_of_table(table, pitch, chosen < rows ? chosen : 0, rows, 0, cols.value, sizeof(T));
        whole.at.in[0].exists = chosen < rows;
        return whole;
    }
};

template <class Unit, class T> view<Unit, 2> rows_of(const view<T, 2> &array) {
    constexpr int units = sizeof(T) / sizeof(Unit);
    return {reinterpret_cast<Unit *>(array.data),
            {array.extent[0], array.extent[1] * units},
            {array.extent[0] > 1 && array.data ? array.stride[0] * units : 0, 1}};
}

// Rows go in the order of the indices, whichever way the output's addresses run.
template <class T> shape<1> row_by_row(const view<T, 2> &out) {
    shape<1> job = shape_of(out);
    std::swap(job.dim[0], job.dim[1]);
    return job;
}

template <class T, class Index>
cudaError_t gather_rows(cudaStream_t stream, view<T, 2> out, view<const T, 2> table,
                        const Index *rows) {
    const shape<1> job = row_by_row(out);
    if (job.span(0) > most_launch_bytes) {
        const int d = magnitude(job.reach(0, 0)) > magnitude(job.reach(0, 1));
        const long long half = out.extent[d] / 2, rest = out.extent[d] - half;
        out.extent[d] = half, table.extent[1] = out.extent[1];
        if (const cudaError_t error = gather_rows(stream, out, table, rows))
            return error;
        out.data += half * out.stride[d], out.extent[d] = rest, table.extent[1] = out.extent[1];
        table.data += d && table.extent[0] ? half * table.stride[1] : 0;
        return gather_rows(stream, out, table, d ? rows : rows + half);
    }
    using Unit = row_unit<T>;
    const bool contiguous = out.extent[1] == 1 || (out.stride[1] == 1 && table.stride[1] == 1);
    if (contiguous && out.extent[1] * sizeof(T) >= 16 * policy::least_groups)
        return run_blocks<signature<Unit, Unit>>(
            stream, row_by_row(rows_of<Unit>(out)),
            gathered_source<Unit, Index>(rows, rows_of<const Unit>(table)), fenced<unchanged>());
    return run_elements<signature<T, T>>(stream, job, gathered_source<T, Index>(rows, table),
                                         fenced<unchanged>());
}

} // namespace detail

// Row r of `out` is row rows[r] of `table`, or zeros if it has none. `rows` is on the device.
template <class T, class Index>
cudaError_t gather(cudaStream_t stream, view<T, 2> out, view<std::add_const_t<T>, 2> table,
                   const Index *rows) {
    using namespace detail;
    static_assert(std::is_integral_v<Index> && sizeof(Index) <= 8,
                  "alignsweep: an index is an integer of up to 64 bits");
    if (!is_valid(out) || !is_valid(table) || out.extent[1] != table.extent[1])
        return cudaErrorInvalidValue;
    if (is_empty(out))
        return cudaSuccess;
    const view<const Index, 1> indices = {rows, {out.extent[0]}, {1}};
    const shape<1> job = shape_of(out);
    if (!is_valid(indices) || overlaps_itself(job) || share_a_byte(job, shape_of(indices), 0) ||
        (!is_empty(table) && share_a_byte(job, shape_of(table), 0)))
        return cudaErrorInvalidValue;
    return gather_rows(stream, out, table, rows);
}

// The same, where either is an mdspan.
template <class Out, class Table, class Index, class = detail::if_any_is_mdspan<Out, Table>>
cudaError_t gather(cudaStream_t stream, const Out &out, const Table &table, const Index *rows) {
    return alignsweep::gather(stream, alignsweep::view_of(out), alignsweep::view_of(table), rows);
}

} // namespace alignsweep
