// Results as CSV: a row for each run, or one for a variant that has none.
#pragma once

#include "base/json.h"

void render_csv(GString *out, const json_t *results);
