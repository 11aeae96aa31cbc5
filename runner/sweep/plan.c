#include "runner/sweep/plan.h"

#include "gen/selection.h"

#include <stdlib.h>

gboolean plan_variants(Plan *plan, Catalog *catalog, const json_t *request, GError **error) {
    plan->studies = select_studies(catalog, json_object_get(request, "studies"),
                                   json_object_get(request, "axes"), error);
    plan->variants = plan->studies ? variants_expand(catalog, plan->studies, error) : NULL;
    return plan->variants != NULL;
}

// A cubin runs on later minor versions of its family, unless it is of the "a" kind.
static gboolean runs_on(const char *arch, const json_t *device) {
    if (!device)
        return FALSE;
    long wanted = strtol(arch + strlen("sm_"), NULL, 10);
    long present = strtol(field_text(device, "arch") + strlen("sm_"), NULL, 10);
    return g_str_has_suffix(arch, "a") ? wanted == present
                                       : wanted / 10 == present / 10 && wanted <= present;
}

static Unit *add_helper_unit(Compiler *compiler, const json_t *file, const char *arch) {
    return compiler_add(compiler, field_text(file, "name"), field_text(file, "source"), NULL, arch,
                        FALSE);
}

static gboolean add_support(Plan *plan, Catalog *catalog, Compiler *compiler, const char *arch,
                            GError **error) {
    g_autoptr(json_t) support = support_kernels(catalog, error);
    plan->support = support ? add_helper_unit(compiler, support, arch) : NULL;
    return support != NULL;
}

static gboolean add_task(Plan *plan, Catalog *catalog, Compiler *compiler, Task task,
                         json_t *device, GError **error) {
    g_autoptr(json_t) source = variant_source(catalog, task.variant, error);
    task.job = source ? variant_job(catalog, task.variant, device, error) : NULL;
    if (!task.job)
        return FALSE;
    task.launches = runs_on(task.arch, device) && !json_object_get(task.job, "skip");
    // A user should learn of a broken reference before reaching a GPU.
    if (task.launches || json_object_size(catalog_user_files(catalog)))
        task.checker = add_helper_unit(compiler, json_object_get(task.job, "checker"), task.arch);
    json_object_del(task.job, "checker");
    task.kernel = compiler_add(compiler, task.variant->kernel, json_string_value(source),
                               json_object_get(task.variant->study, "headers"), task.arch, TRUE);
    g_array_append_val(plan->tasks, task);
    return TRUE;
}

static void task_clear(gpointer task) {
    json_decref(((Task *)task)->job);
}

gboolean plan_tasks(Plan *plan, Catalog *catalog, const json_t *request, Compiler *compiler,
                    json_t *device, GError **error) {
    plan->archs = json_incref(json_object_get(request, "archs"));
    if (!plan->archs)
        plan->archs = json_pack("[s]", device ? field_text(device, "arch") : DEFAULT_ARCH);
    plan->tasks = g_array_new(FALSE, FALSE, sizeof(Task));
    g_array_set_clear_func(plan->tasks, task_clear);

    // A shard is a stretch of neighbours, which share kernels and tables.
    json_int_t shard = 1, shards = 1;
    json_unpack(json_object_get(request, "shard"), "[II]", &shard, &shards);
    gint64 first = plan->variants->len * (shard - 1) / shards;
    gint64 end = plan->variants->len * shard / shards;

    for (size_t i = 0; i < json_array_size(plan->archs); i++) {
        const char *arch = json_string_value(json_array_get(plan->archs, i));
        if (!compiler_check_arch(compiler, arch, error) ||
            (runs_on(arch, device) && !plan->support &&
             !add_support(plan, catalog, compiler, arch, error)))
            return FALSE;
        for (gint64 k = first; k < end; k++) {
            Task task = {.variant = plan->variants->pdata[k], .arch = arch};
            if (!add_task(plan, catalog, compiler, task, device, error))
                return FALSE;
        }
    }
    return TRUE;
}

void plan_clear(Plan *plan) {
    g_clear_pointer(&plan->tasks, g_array_unref);
    g_clear_pointer(&plan->variants, g_ptr_array_unref);
    json_decref(plan->studies);
    json_decref(plan->archs);
}
