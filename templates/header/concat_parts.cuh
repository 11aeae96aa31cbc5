// ---- The parts of a concat, as a Source of pieces

namespace alignsweep::detail {

template <class Unit> struct concat_source {
    static constexpr bool has_absent_rows = false;
    unsigned rows;
    divisor cols, parts;
    struct { // kept small, as the host copies all of them at each launch
        const char *data;
        int pitch; // in bytes
        unsigned first_col;
    } list[policy::concat_parts];

    ALIGNSWEEP_DEVICE int step(int) const { return 1; }

    ALIGNSWEEP_DEVICE row_piece<1> piece(unsigned, unsigned row, unsigned nth) const {
        const auto &of = list[nth];
        const unsigned end = nth + 1 < parts.value ? list[nth + 1].first_col : cols.value;
        return row_of_table(of.data, of.pitch, row, rows, of.first_col, end - of.first_col,
                            sizeof(Unit));
    }
};

} // namespace alignsweep::detail
