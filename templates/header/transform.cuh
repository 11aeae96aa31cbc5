// ---- transform over flat arrays, and transform_rows

namespace alignsweep {
namespace detail {

template <strategy How, int Items, level Level, class Op, class Out, class... In>
__global__ void flat_kernel(unsigned early, fenced<Op> op, unsigned warps, row_plan row,
                            unsigned lead, Out *out, const In *...in) {
    run_flat<How, Items, Level>(row, threadIdx.x, blockIdx.x * blockDim.y + threadIdx.y, warps,
                                early, lead, op, out, in...);
}

// The sectors at the gap before row r.
template <class T> ALIGNSWEEP_DEVICE void prefetch_gap(pitched<T> out, size_t r, size_t cols) {
    if (r == 0 || out.pitch == cols || out.pitch * sizeof(T) < sector)
        return;
    const T *after = out.data + r * out.pitch, *before = after - (out.pitch - cols);
    prefetch_split_sector(after);
    if (size_t(before) / sector != size_t(after) / sector)
        prefetch_split_sector(before);
}

struct row_grid {
    size_t cols, rows;
    divisor warps; // a row
    unsigned lead; // rows to read ahead by
    bool alike;    // whether the first row's plan suits every row
    row_plan first;
};

template <strategy How, int Items, level Level, class Op, class Out, class... In>
__global__ void rows_kernel(unsigned early, fenced<Op> op, row_grid grid, pitched<Out> out,
                            pitched<const In>... in) {
    unsigned r = blockIdx.x * blockDim.y + threadIdx.y;
    const unsigned in_row = grid.warps.take_remainder(r);
    if (r >= grid.rows)
        return;
    if (Level == dram && grid.lead && r + grid.lead < grid.rows)
        read_ahead<warp * Items * group_size<How, Out, In...>()>(
            in_row, grid.cols, in.data + (r + grid.lead) * in.pitch...);
    if (Level != l2 && in_row == 0 && threadIdx.x == 0)
        prefetch_gap(out, r, grid.cols);
    ((out.data += r * out.pitch), ..., (in.data += r * in.pitch));
    const bool planned = How != elements && grid.alike;
    const row_plan row =
        planned ? grid.first : plan_row<How, sector>(out.data, grid.cols, in.data...);
    run_row<How, Items, false>(row, threadIdx.x, in_row, grid.warps.value, early, op, out.data,
                               in.data...);
}

// Narrow rows would be mostly ends: a thread walks down one column instead.
template <int Items, bool Cached, class Op, class Out, class... In>
__global__ void columns_kernel(unsigned early, fenced<Op> op, size_t rows, pitched<Out> out,
                               pitched<const In>... in) {
    const unsigned col = threadIdx.x, step = blockDim.y;
    const size_t r = size_t(blockIdx.x) * (step * Items) + threadIdx.y;
    if (!Cached && col < Items && r + col * step < rows)
        prefetch_gap(out, r + col * step, blockDim.x);
    const auto walk = [](Op &lent, unsigned present, pitched<Out> to, pitched<const In>... from) {
        const auto move = [&](unsigned which, auto... groups) {
            fetch_groups<Items>(which, groups...);
            finish_groups<1, Items>(which, lent, in_global(to.data), to.pitch, groups...);
        };
        const auto move_rows = [&](unsigned which) {
            move(which, input_groups<In, 1, tiling<alignof(In)>, Items>(in_global(from.data),
                                                                        from.pitch, 0)...);
        };
        if (sizeof(Out) == 1 && present == low_bits(Items)) // bytes cannot afford a test each
            move_rows(low_bits(Items));
        else
            move_rows(present);
    };
    const auto mine = [&](auto array) {
        return decltype(array){pin(array.data + r * array.pitch + col), step * array.pitch};
    };
    const auto start = [&](auto... arrays) {
        if (r < rows) // also keeps the arithmetic from moving below the wait
            op.lend(previous_kernel::await(early), walk,
                    groups_present<Items>(int(smallest(rows - r, Items * step)), step, true),
                    arrays...);
    };
    start(mine(out), mine(in)...);
}

// Such a job only waits for its longest chain of instructions, which shifting would lengthen.
inline bool is_tiny(size_t elements) {
    return elements <= size_t(multiprocessors()) * policy::tiny_block * policy::tiny_items;
}

struct warp_launch {
    cudaStream_t stream;
    int block;
    unsigned lead = 0;     // elements to read ahead by
    bool resident = false; // no more blocks than run at once
    int small_block = policy::medium_block;

    // Runs `teams` of `width` threads, in blocks of whole teams.
    template <auto Kernel, class... Args>
    cudaError_t run(size_t teams, unsigned width, const Args &...args) const {
        launcher gpu;
        if (const cudaError_t error =
                teams >> 31 ? cudaErrorInvalidValue : launcher::of<Kernel>(gpu))
            return error;
        const size_t threads = teams * width / gpu.sms;
        const int spread = threads <= policy::tiny_job     ? policy::tiny_block
                           : threads <= policy::small_job  ? small_block
                           : threads <= policy::medium_job ? policy::medium_block
                                                           : block;
        const unsigned rows = largest(1, smallest(block, spread, gpu.most_threads) / width);
        unsigned blocks = ceil_div(unsigned(teams), rows);
        if (resident)
            blocks =
                ceil_div(blocks, ceil_div(blocks, gpu.sms * (gpu.most_threads / (width * rows))));
        return gpu.run<Kernel>(stream, blocks, dim3(width, rows), 0, resident, args...);
    }

    template <strategy How, int Items, level Level, class Op, class Out, class... In>
    cudaError_t flat(Out *out, size_t n, const fenced<Op> &op, const In *...in) const {
        const row_plan row = plan_row<How, line>(out, n, in...);
        const size_t warps =
            ceil_div<size_t>(row.idle + row.groups, warp * Items) + ceil_div(row.singles, warp);
        constexpr auto kernel = flat_kernel<How, Items, Level, Op, Out, In...>;
        return run<kernel>(warps, warp, op, unsigned(warps), row, lead, out, in...);
    }

    template <strategy How, int Items, level Level, class Op, class Out, class... In>
    cudaError_t pitched_rows(pitched<Out> out, size_t cols, size_t rows, const fenced<Op> &op,
                             pitched<const In>... in) const {
        constexpr int N = group_size<How, Out, In...>();
        const row_plan first = plan_row<How, sector>(out.data, cols, in.data...);
        const bool alike = ((out.pitch * sizeof(Out) % sector == 0) && ... && (in.pitch % N == 0));
        if constexpr (N == 16 && Level == l2)
            if (!alike && is_tiny(cols * rows))
                return pitched_rows<elements, policy::tiny_items, l2>(out, cols, rows, op, in...);
        const size_t idle =
            alike || How != elements ? first.idle : sector / tiling<sizeof(Out)> - 1;
        const size_t warps = largest(ceil_div<size_t>(idle + cols / N, warp * Items), 1);
        if (warps >> 31)
            return cudaErrorInvalidValue;
        const row_grid grid = {cols, rows, divisor(warps), unsigned(lead / cols), alike, first};
        constexpr auto kernel = rows_kernel<How, Items, Level, Op, Out, In...>;
        return run<kernel>(rows * warps, warp, op, grid, out, in...);
    }

    template <int Items, bool Cached, class Op, class Out, class... In>
    cudaError_t narrow_rows(pitched<Out> out, size_t cols, size_t rows, const fenced<Op> &op,
                            pitched<const In>... in) const {
        constexpr auto kernel = columns_kernel<Items, Cached, Op, Out, In...>;
        return warp_launch{stream, policy::column_block}.run<kernel>(
            ceil_div<size_t>(rows, Items), unsigned(cols), op, rows, out, in...);
    }
};

// Calls job(tuning, launch) with those for a job of n elements.
template <class Out, class Job, class... In>
cudaError_t run_tuned(cudaStream_t stream, size_t n, Job job, const In *...in) {
    constexpr size_t read = size_of_all<In...>, moved = read + sizeof(Out);
    const size_t bytes = n * moved;
    const auto run = [&](auto best, size_t lead) {
        return job(best, warp_launch{stream, best.block, unsigned(lead), false, best.small_block});
    };
    if (bytes <= percent_of_l2(policy::most_l2_percent))
        return run(tuned_for<l2, Out, In...>{}, 0);
    // Reading ahead slows a job that mostly reads, and the paging of managed memory.
    const bool ahead = ((read > 0 && read <= sizeof(Out) &&
                         bytes > percent_of_l2(policy::least_read_ahead_percent)) &&
                        ... && is_in_own_memory(in));
    if (!ahead && bytes <= percent_of_l2(policy::most_whole_l2_percent))
        return run(tuned_for<whole_l2, Out, In...>{}, 0);
    return run(tuned_for<dram, Out, In...>{},
               ahead ? percent_of_l2(policy::read_ahead_percent) / moved : 0);
}

template <class Op, class Out, class... In>
cudaError_t run_contiguous(cudaStream_t stream, Out *out, size_t n, const fenced<Op> &op,
                           const In *...in) {
    const auto job = [&](auto best, warp_launch launch) {
        if constexpr (best.has_tiny_kernel)
            if (is_tiny(n) && plan_row<best.how, line>(out, n, in...).shifted)
                return launch.flat<elements, policy::tiny_items, l2>(out, n, op, in...);
        launch.resident = best.loops && n * size_of_all<Out, In...> <=
                                            percent_of_l2(policy::most_resident_percent);
        return launch.flat<best.how, best.items, best.where>(out, n, op, in...);
    };
    return run_tuned<Out>(stream, n, job, in...);
}

template <class T> view<T, 2> view_of_rows(pitched<T> array, size_t cols, size_t rows) {
    return {array.data, {(long long)rows, (long long)cols}, {(long long)array.pitch, 1}};
}

template <class... T> bool are_valid_rows(size_t cols, size_t rows, pitched<T>... array) {
    return ((array.pitch >= cols && array.pitch <= size_t(most_array_bytes) &&
             is_valid(view_of_rows(array, cols, rows))) &&
            ...) &&
           !has_overlap(shape_of(view_of_rows(array, cols, rows)...));
}

} // namespace detail

// out[i] = op(in[i]...) for i < n. `out` may equal an input of the same element size.
template <class Out, class Op, class... In>
cudaError_t transform(cudaStream_t stream, Out *out, size_t n, Op op, const In *...in) {
    if (n == 0)
        return cudaSuccess;
    if (!detail::are_valid_rows(n, 1, pitched<Out>{out, n}, pitched<const In>{in, n}...))
        return cudaErrorInvalidValue;
    return detail::run_contiguous(stream, out, n, detail::fenced<Op>(op), in...);
}

// The same over `rows` rows of `cols` elements. The gaps between rows are not touched.
template <class Out, class Op, class... In>
cudaError_t transform_rows(cudaStream_t stream, pitched<Out> out, size_t cols, size_t rows, Op op,
                           pitched<In>... in) {
    using namespace detail;
    if (cols == 0 || rows == 0)
        return cudaSuccess;
    if (!are_valid_rows(cols, rows, out, in...))
        return cudaErrorInvalidValue;
    const fenced<Op> safe(op);
    if (rows == 1 || ((out.pitch == cols) && ... && (in.pitch == cols)))
        return run_contiguous(stream, out.data, cols * rows, safe, in.data...);
    const auto job = [&](auto best, warp_launch launch) {
        if (cols * best.grain <= policy::most_narrow_row_bytes)
            return launch.narrow_rows<best.column_items, best.where == l2>(
                out, cols, rows, safe, pitched<const In>{in.data, in.pitch}...);
        if constexpr (best.row_items != best.many_row_items)
            if (cols * rows > size_t(multiprocessors()) * policy::many_row_bytes)
                return launch.pitched_rows<best.row_how, best.many_row_items, best.where>(
                    out, cols, rows, safe, pitched<const In>{in.data, in.pitch}...);
        return launch.pitched_rows<best.row_how, best.row_items, best.where>(
            out, cols, rows, safe, pitched<const In>{in.data, in.pitch}...);
    };
    return run_tuned<Out>(stream, cols * rows, job, in.data...);
}

} // namespace alignsweep
