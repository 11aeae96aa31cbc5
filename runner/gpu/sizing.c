#include "runner/gpu/sizing.h"

#include "base/error.h"

#include <math.h>

// Working sets, in multiples of the L2's size. Large cards split the L2 in two, so only half of it
// is sure to hold a set.
#define WELL_INSIDE_L2 (1.0 / 3)
#define ALL_IN_L2 0.5
#define ALL_FROM_DRAM 4.0
#define WELL_PAST_L2 8.0

enum { ITEM_MULTIPLE = 1024 };

static double item_bytes(const Buffer *buffer) {
    return buffer->per_item * (double)buffer->element_bytes;
}

static double footprint_per_item(const Job *job) {
    double bytes = 0;
    for (guint i = 0; i < job->buffer_count; i++)
        bytes += item_bytes(&job->buffers[i]);
    return bytes;
}

static gboolean fits(const Job *job, guint64 items, const SizeLimits *limits) {
    return job_layout(job, items).total_bytes <= limits->room_bytes;
}

static RunSize size_of_set(const Job *job, const char *level, double bytes) {
    guint64 items = (guint64)fmax(bytes / footprint_per_item(job), 1);
    if (items > ITEM_MULTIPLE)
        items -= items % ITEM_MULTIPLE;
    return (RunSize){level, items, (guint64)bytes, FALSE};
}

static RunSize size_of_level(const Job *job, const char *level, const SizeLimits *limits) {
    double l2 = (double)limits->l2_bytes;
    if (g_str_equal(level, "l2"))
        return size_of_set(job, "l2", exp2(floor(log2(l2 * WELL_INSIDE_L2))));
    RunSize size = size_of_set(job, "dram", exp2(ceil(log2(l2 * WELL_PAST_L2))));
    return fits(job, size.items, limits) ? size : size_of_set(job, "dram", l2 * ALL_FROM_DRAM);
}

static RunSize size_of_count(const Job *job, guint64 items, const SizeLimits *limits) {
    double bytes = footprint_per_item(job) * (double)items;
    double share = bytes / (double)limits->l2_bytes;
    return (RunSize){share > 1 ? "dram" : "l2", items, (guint64)bytes,
                     share > ALL_IN_L2 && share < ALL_FROM_DRAM};
}

static guint64 items_in_array(const Job *job, guint64 array_bytes) {
    double largest = 0;
    for (guint i = 0; i < job->buffer_count; i++)
        largest = fmax(largest, item_bytes(&job->buffers[i]));
    return (guint64)fmax((double)array_bytes / largest, 1);
}

static RunSize size_for(const Job *job, const json_t *wanted, const SizeLimits *limits) {
    const char *level = field_text(wanted, "level");
    guint64 items = field_integer(wanted, "items");
    // The study knows where such a job's data lives, and no copy is its ceiling.
    if (items && *level)
        return (RunSize){level, items, 0, FALSE};
    if (limits->array_bytes)
        items = items_in_array(job, limits->array_bytes);
    return items ? size_of_count(job, items, limits) : size_of_level(job, level, limits);
}

static gboolean already_has(const GArray *sizes, const RunSize *size) {
    for (guint i = 0; i < sizes->len; i++)
        if (g_array_index(sizes, RunSize, i).items == size->items)
            return TRUE;
    return FALSE;
}

GArray *sizes_for(const Job *job, const SizeLimits *limits, GError **error) {
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(RunSize));
    for (size_t i = 0; i < json_array_size(job->sizes); i++) {
        RunSize size = size_for(job, json_array_get(job->sizes, i), limits);
        if (!fits(job, size.items, limits)) {
            g_autofree char *needed = g_format_size_full(
                2 * job_layout(job, size.items).total_bytes, G_FORMAT_SIZE_IEC_UNITS);
            g_autofree char *room =
                g_format_size_full(2 * limits->room_bytes, G_FORMAT_SIZE_IEC_UNITS);
            return fail_null(error,
                             "timing from %s needs %s of GPU memory, and %s can be had; "
                             "free some, or give a smaller --size",
                             size.level, needed, room);
        }
        if (!already_has(sizes, &size))
            g_array_append_val(sizes, size);
    }
    return g_steal_pointer(&sizes);
}
