// ---- Policy: every tuned number. They were measured on an H100 unless marked.

namespace alignsweep::detail {

// How a thread reads: single elements, or groups shifted out of aligned blocks of this many bytes.
enum strategy { elements = 0, shift4 = 4, shift8 = 8, shift16 = 16 };

// Where a job's data lives. Each half of L2 keeps a copy of what its SMs read, so a job of more
// than half its size fits only if each SM meets the same data in every call.
enum level { l2, whole_l2, dram };

struct tuning {
    strategy how;
    int items, block; // groups a thread, and threads a block
};

struct policy {
    // Flat arrays, by the inputs' alignment and by level. `alignsweep header --from` rewrites it.
    // clang-format off
    static constexpr tuning flat[5][3] = {
        {{shift8, 1, 512}, {shift8, 4, 128}, {shift16, 1, 256}}, // 1
        {{shift16, 1, 512}, {shift8, 4, 128}, {shift16, 1, 256}}, // 2
        {{elements, 4, 512}, {elements, 8, 128}, {elements, 4, 256}}, // 4
        {{elements, 2, 512}, {elements, 4, 128}, {elements, 2, 256}}, // 8
        {{elements, 1, 512}, {elements, 2, 128}, {elements, 1, 256}}, // 16
    };
    // clang-format on
    static constexpr int most_group_bytes = 128; // of odd-sized elements

    // Bytes read plus written, in percent of L2.
    static constexpr int most_l2_percent = 50, most_whole_l2_percent = 128;
    static constexpr int most_resident_percent = 88; // for a grid that runs all at once, and loops
    static constexpr int least_read_ahead_percent = 94, read_ahead_percent = 8;
    static constexpr int read_ahead_warps = 8; // that share a request

    // Threads an SM. Small blocks spread a small job over the whole GPU.
    static constexpr int tiny_job = 124, small_job = 620, medium_job = 1490;
    static constexpr int tiny_block = 128, medium_block = 256;
    static constexpr int tiny_items = 4;       // single elements a thread, up to a block an SM
    static constexpr int uneven_block = 192;   // where launches of two blocks an SM would stall
    static constexpr int early_threads = 3072; // these last ones let the next kernel start

    // Pitched rows, and a row inside the user's kernel.
    static constexpr int most_narrow_row_bytes = 256; // narrower ones are walked down their columns
    static constexpr int column_block = 512, column_items = 4, dram_byte_column_items = 8;
    static constexpr int row_items = 2, walk_bytes = 64;
    static constexpr int many_row_bytes = 48 << 10; // an SM; beyond it, row_items holds in L2 too

    // Other layouts. Shifting out of blocks narrower than 16 bytes takes fewer registers.
    static constexpr int lean_unit = 8;
    static constexpr int element_block = 256, block_threads = 256;
    static constexpr int least_prefetched_pitch = 64; // bytes, of an output's rows
    static constexpr int concat_parts = 32;           // a launch
    static constexpr int band_items = 6;              // words a thread, of narrow parts

    // A thread that reads single elements takes as many as all of these allow.
    static constexpr int element_bytes = 16, most_elements = 8, most_element_items = 8;

    // Rows are read in blocks if a group has this many elements, and a row this many groups.
    static constexpr int least_block_group = 4;
    static constexpr int least_groups = 4, least_gapped_groups = 8, least_part_groups = 5;
    static constexpr int block_items = 2; // groups a thread
    static constexpr int dram_rounds = 2; // of those, if several inputs leave room for few blocks
    static constexpr int least_read_ahead_row_bytes = 512;

    // Patches.
    static constexpr int matrix_block = 256, least_matrix_side = 2, planes_block = 128;
    static constexpr int least_patch_fill_percent = 70; // of their tiles

    // Tiles.
    static constexpr int tile_block = 256, tile_reads = 5, tile_items = 4;
    static constexpr int most_tile_item_bytes = 32; // several larger ones would spill
    static constexpr int tile_bytes = 16384, least_tile_bytes = 2048; // of input
    static constexpr int most_margin_percent = 30, most_tile_percent = 115;
    static constexpr int least_tile_threads = 192; // that write
    static constexpr int output_run_percent = 200; // of an input's, in a full box
    static constexpr int most_adjoining_runs = 16; // of the output, whose tiles run together
    static constexpr int least_tabulated_runs = 4; // a tile
    static constexpr int crowding_bytes = 32;      // between lanes in shared memory
    static constexpr int least_repeats = 4;        // of a side input that needs no tile
    static constexpr int tiny_row_bytes = 16, short_row_bytes = 64, scattered_row_bytes = 256;
    static constexpr int reuse_bytes = 1 << 20; // rows this near in the output meet in L2
};

// The table is for one flat input as wide as the output. This adapts its entry to a job.
template <level Level, class Out, class... In> struct tuned_for {
    // The inputs' alignment, unless the output is far narrower.
    static constexpr int grain = smallest(16, 2 * alignof(Out), alignof(In)...);
    static constexpr int widest = largest(int(sizeof(Out)), sizeof(In)...);
    static constexpr tuning entry =
        policy::flat[(grain > 1) + (grain > 2) + (grain > 4) + (grain > 8)][Level];
    static constexpr level where = Level;
    static constexpr strategy how = strategy(widest > 16 ? shift16 : entry.how);
    static constexpr bool shifts_several = how != elements && sizeof...(In) > 1;
    static constexpr int block =
        shifts_several && Level == l2 ? smallest(entry.block, policy::medium_block) : entry.block;
    static constexpr int small_block = shifts_several ? policy::medium_block : policy::uneven_block;

    static constexpr bool loops = Level == whole_l2;
    static constexpr int weight = !loops && sizeof...(In) > 2 ? 2 * widest : widest;
    static constexpr bool reads_little = loops && 2 * size_of_all<In...> < int(sizeof(Out));
    static constexpr bool reads_much = loops && sizeof...(In) > 2;
    // A narrowing cast needs more reads in flight to fill an H200's DRAM.
    static constexpr bool narrows = Level == dram && sizeof...(In) == 1 &&
                                    widest > int(sizeof(Out));
    static constexpr int items = widest > 16 ? 1
                                 : how == elements
                                     ? largest(1, entry.items *grain / weight) << narrows
                                     : largest(1, entry.items << reads_little >> reads_much);

    // Whether a tiny job gains by reading single elements.
    static constexpr bool has_tiny_kernel = Level == l2 && how != elements &&
                                            are_native<Out, In...> &&
                                            (shifts_several || widest > grain);

    // In rows each thread makes its own plan, which a single group does not repay, least of all in
    // bytes. It also takes registers: with 16-byte blocks, a small job would no longer run all at
    // once.
    static constexpr strategy row_how = strategy(Level == l2 && how == shift16 ? shift8 : how);
    static constexpr int row_items =
        how == elements || Level != dram || widest > 16 ? items : policy::row_items;
    static constexpr int many_row_items =
        Level == l2 && how != elements && widest == 1 ? policy::row_items : row_items;
    static constexpr int column_items = widest > 16 ? 1
                                        : grain >= 4 || Level == l2
                                            ? policy::column_items
                                            : policy::dram_byte_column_items;
};

} // namespace alignsweep::detail
