// A variant's work as templates/lib/job.lua describes it: buffers, their places, and the launch.
#pragma once

#include "base/json.h"

enum { MOST_PARAMETERS = 16, GUARD_BYTES = 64 << 10 };

typedef struct {
    const char *name;
    guint64 element_bytes;
    double per_item;
    guint64 extra;
    guint64 offset;
    gboolean output;
    gboolean fill;   // the checker has a kernel that makes its elements
    gboolean settle; // and one that applies the dtype's own equality
} Buffer;

// Borrows its text from the JSON.
typedef struct {
    Buffer buffers[MOST_PARAMETERS];
    guint buffer_count;
    guint64 scalars[MOST_PARAMETERS];
    guint scalar_count;
    guint64 per_thread;
    guint block;
    guint spare_blocks;
    double bytes_per_item;
    const json_t *sizes;
} Job;

Job job_read(const json_t *description);

// The buffers of a job of `items`, one after another, with a guard band around each.
typedef struct {
    guint64 items;
    guint64 start[MOST_PARAMETERS];
    guint64 elements[MOST_PARAMETERS];
    guint64 end[MOST_PARAMETERS];
    guint64 total_bytes;
} Layout;

Layout job_layout(const Job *job, guint64 items);

// The bytes that the buffers take, without the guard bands.
guint64 job_footprint(const Job *job, guint64 items);

// Every parameter is 64 bits wide: a pointer or a size_t.
typedef struct {
    guint64 blocks;
    guint threads;
    guint64 parameters[MOST_PARAMETERS];
} Launch;

// The variant's launch, with the layout starting at address `base`.
Launch job_launch(const Job *job, const Layout *layout, guint64 base);
