#include "runner/gpu/verify.h"

enum {
    BLOCK_BYTES = 16, // what a thread of the support kernels takes at a time
    THREADS = 256,
    BLOCKS_A_MULTIPROCESSOR = 64,
    BYTES_SHOWN = 16,
};

// The checking kernels stride over any count.
static gboolean launch_over(const Device *device, const json_t *unit, const char *suffix,
                            guint64 count, Launch launch, GError **error) {
    launch.threads = THREADS;
    launch.blocks =
        MIN(count / THREADS + 1, (guint64)device->multiprocessors * BLOCKS_A_MULTIPROCESSOR);
    CUfunction function = device_function(device, unit, suffix, error);
    return function && device_launch(device, function, &launch, error);
}

gboolean poison(const Trial *trial, guint64 bytes, guint64 seed, GError **error) {
    guint64 count = bytes / BLOCK_BYTES;
    Launch launch = {.parameters = {trial->device->actual, count, seed}};
    return launch_over(trial->device, trial->support, "_poison", count, launch, error);
}

static gboolean fill_inputs(const Trial *trial, const Layout *layout, GError **error) {
    const Job *job = &trial->job;
    for (guint i = 0; i < job->buffer_count; i++) {
        g_autofree char *suffix = g_strdup_printf("_fill%u", i);
        Launch launch = {.parameters = {trial->device->actual + layout->start[i],
                                        layout->elements[i], layout->items}};
        memcpy(launch.parameters + 3, job->scalars, job->scalar_count * sizeof *job->scalars);
        if (job->buffers[i].fill &&
            !launch_over(trial->device, trial->checker, suffix, layout->elements[i], launch, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean settle_outputs(const Trial *trial, const Layout *layout, GError **error) {
    const Device *device = trial->device;
    for (guint i = 0; i < trial->job.buffer_count; i++) {
        g_autofree char *suffix = g_strdup_printf("_settle%u", i);
        Launch launch = {.parameters = {device->actual + layout->start[i],
                                        device->expected + layout->start[i], layout->elements[i]}};
        if (trial->job.buffers[i].settle &&
            !launch_over(device, trial->checker, suffix, layout->elements[i], launch, error))
            return FALSE;
    }
    return TRUE;
}

// Each count gets other poison, so a byte that matches it by chance does so only once.
static guint64 seed_of(const Layout *layout) {
    return layout->items % 65521;
}

gboolean prepare_inputs(const Trial *trial, const Layout *layout, GError **error) {
    return poison(trial, layout->total_bytes, seed_of(layout), error) &&
           fill_inputs(trial, layout, error);
}

static gboolean run_reference(const Trial *trial, const Layout *layout, GError **error) {
    const Device *device = trial->device;
    if (!prepare_inputs(trial, layout, error))
        return FALSE;
    TRY(cuMemcpyDtoDAsync(device->expected, device->actual, layout->total_bytes, device->stream));
    return launch_over(device, trial->checker, "", layout->items,
                       job_launch(&trial->job, layout, device->expected), error);
}

static gboolean run_variant(const Trial *trial, const Layout *layout, gboolean profiled,
                            GError **error) {
    Launch launch = job_launch(&trial->job, layout, trial->device->actual);
    if (profiled)
        driver.cuProfilerStart();
    gboolean launched = device_launch(trial->device, trial->kernel, &launch, error);
    if (profiled)
        driver.cuProfilerStop();
    return launched;
}

static char *hex(const guchar *bytes, gsize count) {
    GString *text = g_string_new(NULL);
    for (gsize i = 0; i < count; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, FALSE);
}

static char *describe_element(const Trial *trial, const Layout *layout, guint index, guint64 byte,
                              GError **error) {
    const Device *device = trial->device;
    const Buffer *buffer = &trial->job.buffers[index];
    guint64 element = (byte - layout->start[index]) / buffer->element_bytes;
    g_autofree char *place = g_strdup_printf("%s[%" G_GUINT64_FORMAT "]", buffer->name, element);
    if (!buffer->output)
        return g_strdup_printf("changed the input %s", place);

    guint64 shown = MIN(buffer->element_bytes, BYTES_SHOWN);
    guint64 first = shown < buffer->element_bytes ? byte : layout->start[index] + element * shown;
    guchar actual[BYTES_SHOWN], expected[BYTES_SHOWN], untouched[BYTES_SHOWN];
    TRY(cuMemcpyDtoH(actual, device->actual + first, shown));
    TRY(cuMemcpyDtoH(expected, device->expected + first, shown));
    if (!poison(trial, layout->total_bytes, seed_of(layout), error))
        return NULL;
    TRY(cuMemcpyDtoH(untouched, device->actual + first, shown));
    if (memcmp(actual, untouched, shown) == 0)
        return g_strdup_printf("left %s unwritten", place);
    g_autofree char *got = hex(actual, shown);
    g_autofree char *wanted = hex(expected, shown);
    return g_strdup_printf("%s holds the bytes %s, and the reference gives %s", place, got, wanted);
}

static char *describe_difference(const Trial *trial, const Layout *layout, guint64 byte,
                                 GError **error) {
    guint i = 0;
    while (i + 1 < trial->job.buffer_count && byte >= (layout->end[i] + layout->start[i + 1]) / 2)
        i++;
    if (byte < layout->start[i])
        return g_strdup_printf("wrote before the start of %s", trial->job.buffers[i].name);
    if (byte >= layout->end[i])
        return g_strdup_printf("wrote past the end of %s", trial->job.buffers[i].name);
    return describe_element(trial, layout, i, byte, error);
}

gboolean verify(const Trial *trial, const Layout *layout, gboolean profiled, char **mismatch,
                GError **error) {
    const Device *device = trial->device;
    guint64 count = layout->total_bytes / BLOCK_BYTES, first_difference = G_MAXUINT64;
    TRY(cuMemcpyHtoD(device->word, &first_difference, sizeof first_difference));
    Launch compare = {.parameters = {device->actual, device->expected, count, device->word}};
    if (!run_reference(trial, layout, error) || !run_variant(trial, layout, profiled, error) ||
        !settle_outputs(trial, layout, error) ||
        !launch_over(device, trial->support, "_compare", count, compare, error))
        return FALSE;
    TRY(cuMemcpyDtoH(&first_difference, device->word, sizeof first_difference));

    *mismatch = NULL;
    if (first_difference == G_MAXUINT64)
        return TRUE;
    g_autofree char *what = describe_difference(trial, layout, first_difference, error);
    if (what)
        *mismatch = g_strdup_printf("with n = %" G_GUINT64_FORMAT ", %s", layout->items, what);
    return what != NULL;
}

json_t *digest_outputs(const Trial *trial, const Layout *layout, GError **error) {
    const Device *device = trial->device;
    guint64 digest = 0;
    TRY(cuMemcpyHtoD(device->word, &digest, sizeof digest));
    for (guint i = 0; i < trial->job.buffer_count; i++) {
        guint64 bytes = layout->end[i] - layout->start[i];
        Launch launch = {.parameters = {device->actual + layout->start[i], bytes, device->word}};
        // Fewer threads than bytes: each ends in an atomic.
        if (trial->job.buffers[i].output &&
            !launch_over(device, trial->support, "_digest", bytes / THREADS, launch, error))
            return NULL;
    }
    TRY(cuMemcpyDtoH(&digest, device->word, sizeof digest));
    return json_sprintf("%016" G_GINT64_MODIFIER "x", digest);
}
