#include "runner/sweep/sweep.h"

#include "base/error.h"
#include "runner/gpu/worker.h"
#include "runner/report/progress.h"
#include "runner/results/results.h"
#include "runner/sweep/plan.h"

#include <stdlib.h>

struct Sweep {
    Catalog *catalog;
    json_t *request;
    Plan plan;
    Compiler *compiler;
    Worker *worker; // NULL when nothing runs
    json_t *device;
    json_t *notices;
};

// Consumes the notice.
static void add_notice(Sweep *sweep, json_t *notice) {
    json_array_add_once(sweep->notices, notice);
    json_decref(notice);
}

static gboolean check_driver(const Sweep *sweep, GError **error) {
    const char *driver = field_text(sweep->device, "driver");
    const char *toolkit = field_text(compiler_versions(sweep->compiler), "nvrtc");
    // Minor versions are compatible.
    if (strtol(driver, NULL, 10) >= strtol(toolkit, NULL, 10))
        return TRUE;
    return fail(error,
                "the driver runs CUDA %s, which is older than the toolkit's %s: update the "
                "driver, name an older toolkit with --cuda DIR, or use --no-run",
                driver, toolkit);
}

static gboolean find_device(Sweep *sweep, GError **error) {
    const json_t *hello = worker_hello(sweep->worker, error);
    if (!hello)
        return FALSE;
    sweep->device = json_incref(json_object_get(hello, "device"));
    if (sweep->device)
        return check_driver(sweep, error);
    if (field_integer(sweep->request, "device") > 0)
        return fail(error, "--device: %s", field_text(hello, "absent"));
    add_notice(sweep,
               json_sprintf("Kernels were compiled but not run: %s.", field_text(hello, "absent")));
    g_clear_pointer(&sweep->worker, worker_free);
    return TRUE;
}

Sweep *sweep_prepare(Catalog *catalog, json_t *request, const SweepSettings *settings,
                     GError **error) {
    g_autoptr(Sweep) sweep = g_new0(Sweep, 1);
    sweep->catalog = catalog;
    sweep->request = json_incref(request);
    sweep->notices = json_array();
    // First, so that the driver starts while the rest is planned.
    if (!json_object_get(request, "no_run") &&
        !(sweep->worker = worker_start((int)field_integer(request, "device"),
                                       settings->timeout_seconds, error)))
        return NULL;
    CompilerOptions options = {json_string_value(json_object_get(request, "cuda")), settings->jobs,
                               settings->no_cache};
    if (!plan_variants(&sweep->plan, catalog, request, error) ||
        !(sweep->compiler = compiler_new(&options, error)) ||
        (sweep->worker && !find_device(sweep, error)) ||
        !plan_tasks(&sweep->plan, catalog, request, sweep->compiler, sweep->device, error))
        return NULL;
    return g_steal_pointer(&sweep);
}

void sweep_free(Sweep *sweep) {
    g_clear_pointer(&sweep->worker, worker_free);
    g_clear_pointer(&sweep->compiler, compiler_free);
    plan_clear(&sweep->plan);
    json_decref(sweep->request);
    json_decref(sweep->device);
    json_decref(sweep->notices);
    g_free(sweep);
}

json_t *sweep_empty_results(const Sweep *sweep) {
    guint planned = sweep->plan.variants->len * json_array_size(sweep->plan.archs);
    return results_new(sweep->request, sweep->plan.studies, catalog_user_files(sweep->catalog),
                       planned);
}

const json_t *sweep_notices(const Sweep *sweep) {
    return sweep->notices;
}

static json_t *outcome_with(const char *status, const char *reason) {
    return json_pack("{ss so}", "status", status, "reason", text_to_json(reason));
}

static gboolean hand_over(Sweep *sweep, json_t *request, const char *role, const Unit *unit,
                          GError **error) {
    compiler_wait(sweep->compiler, unit);
    if (unit->failure)
        return fail(error, "cannot compile the %s kernels: %s", role, unit->failure);
    json_object_set_new(request, role,
                        json_pack("{ss ss}", "name", unit->name, "module", unit->module_key));
    return worker_load(sweep->worker, unit->module_key, unit->cubin, error);
}

static json_t *measure_task(Sweep *sweep, const Task *task, GError **error) {
    g_autoptr(json_t) request = json_pack("{sO sO*}", "job", task->job, "array_bytes",
                                          json_object_get(sweep->request, "array_bytes"));
    if (json_object_get(sweep->request, "counters"))
        json_object_set_new(request, "cupti",
                            text_to_json(compiler_toolkit(sweep->compiler)->cupti));
    if (!hand_over(sweep, request, "support", sweep->plan.support, error) ||
        !hand_over(sweep, request, "checker", task->checker, error) ||
        !hand_over(sweep, request, "kernel", task->kernel, error))
        return NULL;
    json_t *outcome = worker_measure(sweep->worker, request, error);
    if (json_object_get(outcome, "notice")) {
        add_notice(sweep, json_incref(json_object_get(outcome, "notice")));
        json_object_del(outcome, "notice");
    }
    if (field_is_true(task->job, "may_fail") &&
        (field_is(outcome, "status", "fault") || field_is(outcome, "status", "wrong")))
        json_object_set_new(outcome, "expected", json_true());
    return outcome;
}

static json_t *outcome_of(Sweep *sweep, const Task *task, GError **error) {
    compiler_wait(sweep->compiler, task->kernel);
    if (task->kernel->failure)
        return outcome_with("compile-error", task->kernel->failure);
    if (task->checker)
        compiler_wait(sweep->compiler, task->checker);
    if (task->checker && task->checker->failure) {
        g_autofree char *reason =
            g_strconcat("in the job's reference or inputs: ", task->checker->failure, NULL);
        return outcome_with("compile-error", reason);
    }
    if (json_object_get(task->job, "skip"))
        return outcome_with("skipped", field_text(task->job, "skip"));
    if (!task->checker || !task->launches)
        return outcome_with("compiled", NULL);
    return measure_task(sweep, task, error);
}

static gboolean record_task(Sweep *sweep, const Task *task, gint64 machine, Journal *journal,
                            GError **error) {
    g_autoptr(json_t) outcome = outcome_of(sweep, task, error);
    if (!outcome)
        return FALSE;
    const Variant *variant = task->variant;
    g_autoptr(json_t) record =
        json_pack("{ss ss ss ss sI sI sO sn sn s[] s[] sn}", "name", variant->name, "kernel",
                  variant->kernel, "study", field_text(variant->study, "name"), "arch", task->arch,
                  "machine", (json_int_t)machine, "index", (json_int_t)variant->index, "axes",
                  variant->axes, "status", "reason", "runs", "ptx", "sass");
    json_object_update(record, outcome);
    json_object_update(record, task->kernel->lowering);
    return journal_append(journal, record, error);
}

// A time-out may have been the machine's fault or the limit's, so it gets another try.
static void forget_timeouts(json_t *results) {
    json_t *kept = json_array();
    size_t i;
    json_t *record;
    json_array_foreach(json_object_get(results, "variants"), i, record) {
        if (!field_is(record, "status", "timeout"))
            json_array_append(kept, record);
    }
    json_object_set_new(results, "variants", kept);
}

static GPtrArray *tasks_left(const Sweep *sweep, const json_t *results, gint64 machine) {
    g_autoptr(GHashTable) recorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const json_t *records = json_object_get(results, "variants");
    for (size_t i = 0; i < json_array_size(records); i++)
        g_hash_table_add(recorded, record_key(json_array_get(records, i)));
    GPtrArray *left = g_ptr_array_new();
    for (guint i = 0; i < sweep->plan.tasks->len; i++) {
        Task *task = &g_array_index(sweep->plan.tasks, Task, i);
        g_autofree char *key = variant_key(task->variant->name, task->arch, machine);
        if (!g_hash_table_contains(recorded, key))
            g_ptr_array_add(left, task);
    }
    return left;
}

gboolean sweep_run(Sweep *sweep, json_t *results, Journal *journal, GError **error) {
    const json_t *first_machine = json_array_get(json_object_get(results, "machines"), 0);
    if (!sweep->device && json_is_object(json_object_get(first_machine, "device")))
        return fail(error, "%s was started on a GPU, and there is none here",
                    journal_folder(journal));
    forget_timeouts(results);
    g_autoptr(json_t) description = json_pack(
        "{sO sO?}", "toolkit", compiler_versions(sweep->compiler), "device", sweep->device);
    gint64 machine = results_add_machine(results, description);
    g_autoptr(GPtrArray) tasks = tasks_left(sweep, results, machine);
    if (!journal_begin(journal, results, error))
        return FALSE;

    for (guint i = 0; i < tasks->len; i++) {
        const Task *task = tasks->pdata[i];
        if (task->launches)
            compiler_want(sweep->compiler, sweep->plan.support);
        if (task->checker)
            compiler_want(sweep->compiler, task->checker);
        compiler_want(sweep->compiler, task->kernel);
    }
    compiler_start(sweep->compiler, sweep->worker != NULL);
    g_autoptr(Progress) progress = progress_start("Sweeping", tasks->len);
    for (guint i = 0; i < tasks->len; i++) {
        if (!record_task(sweep, tasks->pdata[i], machine, journal, error))
            return FALSE;
        progress_advance(progress, 1);
    }
    if (compiler_sass_problem(sweep->compiler)) {
        g_autofree char *notice =
            g_strconcat("PTX only, no SASS: ", compiler_sass_problem(sweep->compiler), NULL);
        add_notice(sweep, text_to_json(notice));
    }
    return journal_finish(journal, error);
}
