// The variants that a request asks for, each with what it takes to compile and run.
#pragma once

#include "gen/variant.h"
#include "runner/compile/compiler.h"

// One variant for one architecture.
typedef struct {
    const Variant *variant;
    const char *arch;
    json_t *job;
    Unit *kernel;
    Unit *checker; // NULL if there is no need to compile it
    gboolean launches;
} Task;

typedef struct {
    json_t *studies;
    GPtrArray *variants; // of all shards
    json_t *archs;
    GArray *tasks;
    Unit *support; // NULL if nothing is to be launched
} Plan;

// Expands the request's studies and axes.
gboolean plan_variants(Plan *plan, Catalog *catalog, const json_t *request, GError **error);

// Makes the tasks of the request's shard, and adds their units to the compiler. `device` is NULL
// when nothing will run.
gboolean plan_tasks(Plan *plan, Catalog *catalog, const json_t *request, Compiler *compiler,
                    json_t *device, GError **error);

void plan_clear(Plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)
