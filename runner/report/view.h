// The report of a set of results, ready for any renderer:
//
//   {"preface": [BLOCK], "error": TEXT,
//    "sections": [{"study", "question",
//                  "panels": [{"label", "machine", "arch", "blocks": [BLOCK]}]}]}
//
// The preface names the machines and lists what failed. A section has one panel for each machine
// and architecture, so figures of different GPUs never meet in a table. If a study's own report
// fails, its panels get a plain table, and "error" holds the first such message.
#pragma once

#include "gen/catalog.h"

json_t *view_of_results(Catalog *catalog, const json_t *results, GError **error);

// The view as one run of blocks, for the text formats.
json_t *view_flatten(const json_t *view);
