// One source file for one architecture, and what became of it.
#pragma once

#include "base/json.h"

typedef struct {
    char *name; // of the file, less ".cu", and of its kernel
    char *source;
    json_t *headers; // the study's own, or NULL
    const char *arch;
    gboolean wants_lowering;

    // Set once the unit is done: either `failure`, or the rest.
    char *failure;
    char *module_key; // equal for units of one batch
    GBytes *cubin;
    json_t *lowering; // {"ptx": ACCESSES, "sass": ACCESSES, "listing": {"source", "ptx", "sass"}}

    char *cache_key;
    gboolean wanted;
    gboolean done;
} Unit;

void unit_free(Unit *unit);
