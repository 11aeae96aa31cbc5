// Hardware counters through CUPTI's range profiler, which is on only while it counts.
#pragma once

#include "runner/gpu/timing.h"

// {METRIC: value} for one launch. `library` is libcupti's path, or NULL. The error tells the user
// how to get counters; after one failure it is returned at once.
json_t *count_work(const Device *device, const char *library, const Work *work, GError **error);
