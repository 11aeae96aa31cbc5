// Hardware counters through CUPTI's range profiler. It slows launches, so it is on only to count.
#pragma once

#include "runner/gpu/timing.h"

// Switching on takes a tenth of a second or more. `library` is libcupti's path, or NULL. Errors say
// how to get counters.
gboolean counters_begin(const Device *device, const char *library, GError **error);
void counters_end(void);

// {METRIC: value} for one launch.
json_t *count_work(const Device *device, const Work *work, GError **error);
