// Results in any of the formats.
#pragma once

#include "base/json.h"

// `format` is table, md, csv, json or html. `view` may be NULL for csv and json.
GString *render_results(const char *format, json_t *results, const json_t *view);
gboolean format_needs_view(const char *format);
