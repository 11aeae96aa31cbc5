// Expands studies' axes into variants, and asks the templates for each one's kernel and job.
#pragma once

#include "gen/catalog.h"

typedef struct {
    char *name;
    char *kernel;  // the name without the run-time axes
    json_t *study; // as select_studies returns it
    json_t *axes;
    gint64 index; // its rank among all that the axes' choices allow, so the same in any selection
} Variant;

// An array of Variant, the last axis changing fastest.
GPtrArray *variants_expand(Catalog *catalog, const json_t *studies, GError **error);

// The variant with this name, even if only --set would reach it. A kernel's name gives one of its
// variants. Returns an array of that one.
GPtrArray *variants_named(Catalog *catalog, const char *name, GError **error);

// The kernel's CUDA source, as a JSON string.
json_t *variant_source(Catalog *catalog, const Variant *variant, GError **error);

// What to allocate, launch and compare with (templates/lib/job.lua). `device` may be NULL.
json_t *variant_job(Catalog *catalog, const Variant *variant, json_t *device, GError **error);

// The kernels that every job's verification shares: {"name", "source"}.
json_t *support_kernels(Catalog *catalog, GError **error);
