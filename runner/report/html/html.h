// A view as one HTML file that needs no network.
#pragma once

#include "base/json.h"

// `results` holds the records and listings behind the view's cells.
void render_html(GString *out, const json_t *view, const json_t *results);
