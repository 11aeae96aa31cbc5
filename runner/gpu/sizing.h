// How large each timed run of a job is, and so where its working set lives.
#pragma once

#include "runner/gpu/job.h"

typedef struct {
    const char *level;
    guint64 items;
    guint64 copy_bytes;     // read plus written by the copy that it is held against; 0 for none
    gboolean partly_cached; // too large for the L2 to hold, too small to pass it by
} RunSize;

typedef struct {
    guint64 l2_bytes;
    guint64 room_bytes;  // the largest layout that memory allows
    guint64 array_bytes; // --size, or 0
} SizeLimits;

// An array of RunSize. Fails rather than give a level that memory cannot honestly hold.
GArray *sizes_for(const Job *job, const SizeLimits *limits, GError **error);
