#include "runner/compile/compiler.h"

#include "runner/compile/batch.h"
#include "runner/compile/includes.h"
#include "runner/compile/versions.h"

// A small batch is mostly start-up, and a large one holds back the measuring and takes memory.
enum { SMALLEST_AIM = 8, LARGEST_AIM = 64 };

struct Compiler {
    Toolkit *toolkit;
    Cache *cache;
    json_t *versions;
    int jobs;
    gboolean wants_cubins;
    GHashTable *units_by_name;
    GPtrArray *wanted;
    GHashTable *cached_cubins; // by module key
    GThreadPool *pool;
    gint abandoned;

    GMutex lock; // over each unit's `done`, and `sass_problem`
    GCond unit_done;
    char *sass_problem;
};

static void finish(Compiler *compiler, Unit *unit) {
    if (!compiler->wants_cubins)
        g_clear_pointer(&unit->cubin, g_bytes_unref);
    g_mutex_lock(&compiler->lock);
    unit->done = TRUE;
    g_cond_broadcast(&compiler->unit_done);
    g_mutex_unlock(&compiler->lock);
}

static void store(Compiler *compiler, GPtrArray *batch) {
    const Unit *first = batch->pdata[0];
    cache_put(compiler->cache, first->module_key, first->cubin);
    for (guint i = 0; i < batch->len; i++) {
        const Unit *unit = batch->pdata[i];
        g_autoptr(json_t) entry =
            json_pack("{ss sO?}", "module", unit->module_key, "lowering", unit->lowering);
        if (!unit->failure)
            cache_put_json(compiler->cache, unit->cache_key, entry);
    }
}

static gboolean restore(Compiler *compiler, Unit *unit) {
    g_autoptr(json_t) entry = cache_get_json(compiler->cache, unit->cache_key);
    if (!entry)
        return FALSE;
    const char *module_key = field_text(entry, "module");
    if (compiler->wants_cubins) {
        GBytes *cubin = g_hash_table_lookup(compiler->cached_cubins, module_key);
        if (!cubin && (cubin = cache_get(compiler->cache, module_key)))
            g_hash_table_insert(compiler->cached_cubins, g_strdup(module_key), cubin);
        if (!cubin)
            return FALSE;
        unit->cubin = g_bytes_ref(cubin);
    }
    unit->module_key = g_strdup(module_key);
    unit->lowering = json_incref(json_object_get(entry, "lowering"));
    return TRUE;
}

static GPtrArray *slice(GPtrArray *units, guint start, guint end) {
    GPtrArray *part = g_ptr_array_new();
    for (guint i = start; i < end; i++)
        g_ptr_array_add(part, units->pdata[i]);
    return part;
}

// A batch that fails is halved until the kernels at fault stand alone with their own logs.
static void compile_batch(gpointer data, gpointer context) {
    Compiler *compiler = context;
    g_autoptr(GPtrArray) batch = data;
    if (g_atomic_int_get(&compiler->abandoned))
        return;
    g_autofree char *sass_problem = NULL;
    g_autoptr(GError) error = NULL;
    gboolean compiled = batch_compile(compiler->toolkit, batch, &sass_problem, &error);
    if (!compiled && batch->len > 1) {
        compile_batch(slice(batch, 0, batch->len / 2), compiler);
        compile_batch(slice(batch, batch->len / 2, batch->len), compiler);
        return;
    }
    if (!compiled)
        ((Unit *)batch->pdata[0])->failure = g_strdup(error->message);
    else if (!sass_problem)
        store(compiler, batch);

    g_mutex_lock(&compiler->lock);
    if (!compiler->sass_problem)
        compiler->sass_problem = g_steal_pointer(&sass_problem);
    g_mutex_unlock(&compiler->lock);
    for (guint i = 0; i < batch->len; i++)
        finish(compiler, batch->pdata[i]);
}

Compiler *compiler_new(const CompilerOptions *options, GError **error) {
    Toolkit *toolkit = toolkit_find(options->cuda, error);
    if (!toolkit)
        return NULL;
    g_autoptr(Compiler) compiler = g_new0(Compiler, 1);
    compiler->toolkit = toolkit;
    compiler->cache = cache_open(!options->no_cache);
    compiler->jobs = options->jobs;
    compiler->units_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)unit_free);
    compiler->wanted = g_ptr_array_new();
    compiler->cached_cubins =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    compiler->pool = g_thread_pool_new(compile_batch, compiler, options->jobs, FALSE, NULL);
    if (!toolkit->nvdisasm)
        compiler->sass_problem = g_strdup("there is no disassembler; " HOW_TO_GET_SASS);
    compiler->versions = toolkit_versions(toolkit, compiler->cache, error);
    return compiler->versions ? g_steal_pointer(&compiler) : NULL;
}

void compiler_free(Compiler *compiler) {
    g_atomic_int_set(&compiler->abandoned, TRUE);
    g_thread_pool_free(compiler->pool, FALSE, TRUE);
    g_ptr_array_unref(compiler->wanted);
    g_hash_table_unref(compiler->units_by_name);
    g_hash_table_unref(compiler->cached_cubins);
    json_decref(compiler->versions);
    cache_close(compiler->cache);
    toolkit_free(compiler->toolkit);
    g_free(compiler->sass_problem);
    g_free(compiler);
}

const Toolkit *compiler_toolkit(const Compiler *compiler) {
    return compiler->toolkit;
}

json_t *compiler_versions(const Compiler *compiler) {
    return json_object_get(compiler->versions, "versions");
}

gboolean compiler_check_arch(const Compiler *compiler, const char *arch, GError **error) {
    return toolkit_check_arch(compiler->toolkit, compiler->versions, arch, error);
}

Unit *compiler_add(Compiler *compiler, const char *name, const char *source, json_t *headers,
                   const char *arch, gboolean wants_lowering) {
    g_autofree char *key = g_strconcat(name, " ", arch, NULL);
    Unit *unit = g_hash_table_lookup(compiler->units_by_name, key);
    if (unit)
        return unit;
    unit = g_new(Unit, 1);
    *unit = (Unit){.name = g_strdup(name),
                   .source = g_strdup(source),
                   .headers = json_incref(headers),
                   .arch = g_intern_string(arch),
                   .wants_lowering = wants_lowering};
    g_hash_table_insert(compiler->units_by_name, g_steal_pointer(&key), unit);
    return unit;
}

void compiler_want(Compiler *compiler, Unit *unit) {
    if (!unit->wanted)
        g_ptr_array_add(compiler->wanted, unit);
    unit->wanted = TRUE;
}

// Units that can share a batch.
typedef struct {
    char *includes; // their identity, or NULL with `error`
    GError *error;
    GPtrArray *missed;
} Family;

static void family_free(gpointer data) {
    Family *family = data;
    g_free(family->includes);
    g_clear_error(&family->error);
    g_ptr_array_unref(family->missed);
    g_free(family);
}

static Family *family_of(const Compiler *compiler, GHashTable *families, const Unit *unit) {
    g_autofree char *prelude = batch_prelude(unit->source);
    g_autofree char *key = g_strdup_printf("%s %p %s", unit->arch, (void *)unit->headers,
                                           prelude ? prelude : unit->name);
    Family *family = g_hash_table_lookup(families, key);
    if (!family) {
        family = g_new0(Family, 1);
        family->includes =
            includes_identity(compiler->toolkit, unit->source, unit->headers, &family->error);
        family->missed = g_ptr_array_new();
        g_hash_table_insert(families, g_steal_pointer(&key), family);
    }
    return family;
}

// Cuts each family into equal batches near one size, and queues each when the order reaches its
// first unit.
static void queue_batches(Compiler *compiler, GHashTable *families, guint missed) {
    guint aim = CLAMP(missed / (guint)compiler->jobs + 1, SMALLEST_AIM, LARGEST_AIM);
    g_autoptr(GHashTable) by_first_unit = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, families);
    for (gpointer family; g_hash_table_iter_next(&each, NULL, &family);) {
        GPtrArray *units = ((Family *)family)->missed;
        guint count = units->len ? MAX((units->len + aim / 2) / aim, 1) : 0;
        for (guint i = 0; i < count; i++) {
            GPtrArray *batch = slice(units, units->len * i / count, units->len * (i + 1) / count);
            g_hash_table_insert(by_first_unit, batch->pdata[0], batch);
        }
    }
    for (guint i = 0; i < compiler->wanted->len; i++) {
        GPtrArray *batch = g_hash_table_lookup(by_first_unit, compiler->wanted->pdata[i]);
        if (batch)
            g_thread_pool_push(compiler->pool, batch, NULL);
    }
}

void compiler_start(Compiler *compiler, gboolean wants_cubins) {
    compiler->wants_cubins = wants_cubins;
    g_autoptr(GHashTable) families =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_free);
    guint missed = 0;
    for (guint i = 0; i < compiler->wanted->len; i++) {
        Unit *unit = compiler->wanted->pdata[i];
        Family *family = family_of(compiler, families, unit);
        if (family->error)
            unit->failure = g_strdup(family->error->message);
        else
            unit->cache_key = cache_key(field_text(compiler->versions, "identity"), unit->arch,
                                        family->includes, unit->name, unit->source, NULL);
        unit->done = unit->failure || restore(compiler, unit);
        if (!unit->done)
            g_ptr_array_add(family->missed, unit);
        missed += !unit->done;
    }
    queue_batches(compiler, families, missed);
}

void compiler_wait(Compiler *compiler, const Unit *unit) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&compiler->lock);
    while (!unit->done)
        g_cond_wait(&compiler->unit_done, &compiler->lock);
}

const char *compiler_sass_problem(Compiler *compiler) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&compiler->lock);
    return compiler->sass_problem;
}
