// Saved results: the JSON of docs/results.md, checked on the way in.
#pragma once

#include "base/json.h"

enum { RESULTS_FORMAT = 1 };

// Reads a results.json, or the folder that holds one. In memory every record of a compiled variant
// has its "listing", which a file holds only once a kernel.
json_t *results_load(const char *path, GError **error);
