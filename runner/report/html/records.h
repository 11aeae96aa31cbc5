// The records behind a page's cells, and the data from which report.js shows them.
#pragma once

#include "base/json.h"

typedef struct Records Records;

// `results` must outlive the index.
Records *records_index(const json_t *results);
void records_free(Records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Records, records_free)

// The position of the named variant of the panel's machine and architecture, or -1.
gssize records_find(const Records *records, const json_t *panel, const char *name);

// A <script> element that holds
//
//   {"machines", "variants": [RECORD], "listings": [{"source", "ptx", "sass"}], "lines": [TEXT]}
//
// A record's "listing" is a position in "listings", whose parts are positions in "lines". The
// kernels of a sweep share most of their lines, so this makes a page several times smaller.
void records_put_data(const Records *records, GString *out);
