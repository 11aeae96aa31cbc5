#include "runner/gpu/measure.h"

#include "runner/gpu/counters.h"
#include "runner/gpu/sizing.h"
#include "runner/gpu/timing.h"
#include "runner/gpu/verify.h"

#include <math.h>

// Less than one vector; then many blocks and the longest tail of any width up to 16.
static const guint64 RAGGED_COUNTS[] = {7, 100015};

#define NOISY_ABOVE 0.05
#define BUSY_BELOW 0.6 // a copy's share of the pins' rate; an idle card reaches about 0.9
enum { COPY_THREADS = 256, COPY_THREAD_BYTES = 16, MOST_CEILINGS = 16 };

static double rounded(double value, double digits) {
    double scale = pow(10, digits - ceil(log10(value)));
    return value > 0 ? round(value * scale) / scale : 0;
}

static gboolean time_copies(const Trial *trial, guint64 bytes, double *gbps, GError **error) {
    const Device *device = trial->device;
    guint64 count = MAX(bytes / 2 / COPY_THREAD_BYTES, 1), half = count * COPY_THREAD_BYTES;
    CUdeviceptr from = device->actual, to = from + (half / GUARD_BYTES + 1) * GUARD_BYTES;
    Launch by_kernel = {(count - 1) / COPY_THREADS + 1, COPY_THREADS, {from, to, count}};
    Work copies[] = {
        {device_function(device, trial->support, "_copy", error), by_kernel, 2.0 * (double)half},
        {NULL, {.parameters = {from, to, half}}, 2.0 * (double)half},
    };
    if (!copies[0].function || !poison(trial, half, 0, error))
        return FALSE;
    *gbps = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(copies); i++) {
        Timing timing;
        if (!time_work(device, &copies[i], &timing, error))
            return FALSE;
        *gbps = fmax(*gbps, copies[i].bytes / timing.seconds / 1e9);
    }
    return TRUE;
}

// The faster of a 16-byte copy kernel and the driver's copy, measured once for each size.
static gboolean copy_ceiling(const Trial *trial, guint64 bytes, double *gbps, GError **error) {
    static struct {
        guint64 bytes;
        double gbps;
    } known[MOST_CEILINGS];
    int i = 0;
    while (i < MOST_CEILINGS - 1 && known[i].bytes && known[i].bytes != bytes)
        i++;
    if (known[i].bytes != bytes && !time_copies(trial, bytes, &known[i].gbps, error))
        return FALSE;
    known[i].bytes = bytes;
    *gbps = known[i].gbps;
    return TRUE;
}

static json_t *describe_run(const Trial *trial, const RunSize *size, const Work *work,
                            const Timing *timing, double ceiling) {
    const Device *device = trial->device;
    guint64 footprint = job_footprint(&trial->job, size->items);
    json_t *run = json_pack("{ss sI sI sI sf sf sf}", "level", size->level, "bytes",
                            (json_int_t)work->bytes, "items", (json_int_t)size->items, "footprint",
                            (json_int_t)footprint, "seconds", rounded(timing->seconds, 5), "gbps",
                            rounded(work->bytes / timing->seconds / 1e9, 5), "noise",
                            rounded(timing->noise, 2));
    if (ceiling > 0)
        json_object_set_new(run, "ceiling_gbps", json_real(rounded(ceiling, 5)));
    if (size->partly_cached)
        json_object_set_new(run, "partly_cached", json_true());
    // Another process can slow every sample alike, which only the ceiling shows.
    gboolean busy =
        ceiling > 0 && g_str_equal(size->level, "dram") && ceiling < BUSY_BELOW * device->peak_gbps;
    if (busy || timing->noise > NOISY_ABOVE)
        json_object_set_new(run, "noisy", json_true());
    return run;
}

static Work work_of(const Trial *trial, const Layout *layout) {
    return (Work){trial->kernel, job_launch(&trial->job, layout, trial->device->actual),
                  trial->job.bytes_per_item * (double)layout->items};
}

// Without permission or CUPTI the run goes on, with a notice.
static void add_counters(const Trial *trial, const Work *work, const json_t *cupti, json_t *run,
                         json_t *outcome) {
    g_autoptr(GError) error = NULL;
    json_t *counters = count_work(trial->device, json_string_value(cupti), work, &error);
    if (counters)
        json_object_set_new(run, "counters", counters);
    else
        json_object_set_new(outcome, "notice", text_to_json(error->message));
}

static gboolean verify_then_time(const Trial *trial, const RunSize *size, const json_t *cupti,
                                 json_t *outcome, char **mismatch, GError **error) {
    double ceiling = 0;
    Layout layout = job_layout(&trial->job, size->items);
    Work work = work_of(trial, &layout);
    Timing timing;
    if ((size->copy_bytes && !copy_ceiling(trial, size->copy_bytes, &ceiling, error)) ||
        !verify(trial, &layout, TRUE, mismatch, error))
        return FALSE;
    if (*mismatch)
        return TRUE;
    if (!time_work(trial->device, &work, &timing, error))
        return FALSE;
    json_t *run = describe_run(trial, size, &work, &timing, ceiling);
    json_array_append_new(json_object_get(outcome, "runs"), run);
    if (cupti)
        add_counters(trial, &work, cupti, run, outcome);
    return TRUE;
}

static json_t *failed(const char *status, const char *reason) {
    return json_pack("{ss ss}", "status", status, "reason", reason);
}

static json_t *run_trial(Trial *trial, const json_t *request, const GArray *sizes, GError **error) {
    trial->kernel = device_function(trial->device, json_object_get(request, "kernel"), "", error);
    if (!trial->kernel)
        return NULL;
    g_autofree char *mismatch = NULL;
    Layout layout;
    for (gsize i = 0; i < G_N_ELEMENTS(RAGGED_COUNTS) && !mismatch; i++) {
        layout = job_layout(&trial->job, RAGGED_COUNTS[i]);
        if (!verify(trial, &layout, FALSE, &mismatch, error))
            return NULL;
    }
    json_t *digest = digest_outputs(trial, &layout, error);
    if (!digest)
        return NULL;
    g_autoptr(json_t) outcome = json_pack("{ss so s[]}", "status", "ok", "digest", digest, "runs");
    for (guint i = 0; i < sizes->len && !mismatch; i++)
        if (!verify_then_time(trial, &g_array_index(sizes, RunSize, i),
                              json_object_get(request, "cupti"), outcome, &mismatch, error))
            return NULL;
    return mismatch ? failed("wrong", mismatch) : g_steal_pointer(&outcome);
}

// The most that any check, run or ceiling of the job takes.
static guint64 arena_bytes_for(const Job *job, const GArray *sizes) {
    guint64 bytes = job_layout(job, RAGGED_COUNTS[G_N_ELEMENTS(RAGGED_COUNTS) - 1]).total_bytes;
    for (guint i = 0; i < sizes->len; i++) {
        const RunSize *size = &g_array_index(sizes, RunSize, i);
        bytes = MAX(bytes, job_layout(job, size->items).total_bytes);
        bytes = MAX(bytes, size->copy_bytes + 2 * (guint64)GUARD_BYTES);
    }
    return bytes;
}

json_t *measure(Device *device, const json_t *request, GError **error) {
    Trial trial = {
        .device = device,
        .job = job_read(json_object_get(request, "job")),
        .checker = json_object_get(request, "checker"),
        .support = json_object_get(request, "support"),
    };
    SizeLimits limits = {device->l2_bytes, device_room(device),
                         field_integer(request, "array_bytes")};
    g_autoptr(GArray) sizes = sizes_for(&trial.job, &limits, error);
    if (!sizes)
        return NULL;
    if (!device_reserve(device, arena_bytes_for(&trial.job, sizes), error)) {
        g_prefix_error(error, "cannot allocate the arrays on the GPU: ");
        return NULL;
    }
    g_autoptr(GError) fault = NULL;
    json_t *outcome = run_trial(&trial, request, sizes, &fault);
    return outcome ? outcome : failed("fault", fault->message);
}
