#include "runner/gpu/job.h"

#include <math.h>

static Buffer buffer_read(const json_t *description) {
    return (Buffer){
        .name = field_text(description, "name"),
        .element_bytes = field_integer(description, "element_bytes"),
        .per_item = field_number(description, "per_item"),
        .extra = field_integer(description, "extra"),
        .offset = field_integer(description, "offset"),
        .output = field_is_true(description, "output"),
        .fill = field_is_true(description, "fill"),
        .settle = field_is_true(description, "settle"),
    };
}

Job job_read(const json_t *description) {
    const json_t *buffers = json_object_get(description, "buffers");
    const json_t *scalars = json_object_get(description, "scalars");
    Job job = {
        .buffer_count = json_array_size(buffers),
        .scalar_count = json_array_size(scalars),
        .per_thread = field_integer(description, "per_thread"),
        .block = field_integer(description, "block"),
        .spare_blocks = field_integer(description, "spare_blocks"),
        .bytes_per_item = field_number(description, "bytes_per_item"),
        .sizes = json_object_get(description, "sizes"),
    };
    g_assert(job.buffer_count + 1 + job.scalar_count <= MOST_PARAMETERS);
    for (guint i = 0; i < job.buffer_count; i++)
        job.buffers[i] = buffer_read(json_array_get(buffers, i));
    for (guint i = 0; i < job.scalar_count; i++)
        job.scalars[i] = json_integer_value(json_array_get(scalars, i));
    return job;
}

static guint64 divide_up(guint64 amount, guint64 unit) {
    return (amount + unit - 1) / unit;
}

Layout job_layout(const Job *job, guint64 items) {
    // More than any GPU holds, and too little to overflow below.
    const double most_elements = 0x1p46;
    Layout layout = {.items = items, .total_bytes = GUARD_BYTES};
    for (guint i = 0; i < job->buffer_count; i++) {
        const Buffer *buffer = &job->buffers[i];
        layout.elements[i] =
            (guint64)fmin(ceil(buffer->per_item * (double)items), most_elements) + buffer->extra;
        layout.start[i] = layout.total_bytes + buffer->offset;
        layout.end[i] = layout.start[i] + layout.elements[i] * buffer->element_bytes;
        layout.total_bytes = (divide_up(layout.end[i], GUARD_BYTES) + 1) * GUARD_BYTES;
    }
    return layout;
}

guint64 job_footprint(const Job *job, guint64 items) {
    Layout layout = job_layout(job, items);
    guint64 bytes = 0;
    for (guint i = 0; i < job->buffer_count; i++)
        bytes += layout.end[i] - layout.start[i];
    return bytes;
}

Launch job_launch(const Job *job, const Layout *layout, guint64 base) {
    Launch launch = {
        .blocks = divide_up(layout->items, job->block * job->per_thread) + job->spare_blocks,
        .threads = job->block,
    };
    guint64 *next = launch.parameters;
    for (guint i = 0; i < job->buffer_count; i++)
        *next++ = base + layout->start[i];
    *next++ = layout->items;
    memcpy(next, job->scalars, job->scalar_count * sizeof *next);
    return launch;
}
