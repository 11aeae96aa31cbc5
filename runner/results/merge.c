#include "runner/results/merge.h"

#include "runner/results/results.h"

static gboolean has_run_like(const json_t *runs, const json_t *run) {
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *other = json_array_get(runs, i);
        if (field_is(other, "level", field_text(run, "level")) &&
            field_integer(other, "bytes") == field_integer(run, "bytes"))
            return TRUE;
    }
    return FALSE;
}

// Times of other code under the same name, or of a kernel since found wrong, are not kept.
static void keep_earlier_runs(json_t *later, const json_t *earlier) {
    const json_t *listing = json_object_get(later, "listing");
    if (!field_is(later, "status", "ok") ||
        !field_is(json_object_get(earlier, "listing"), "source", field_text(listing, "source")))
        return;
    json_t *runs = json_object_get(later, "runs");
    size_t i;
    json_t *run;
    json_array_foreach(json_object_get(earlier, "runs"), i, run) {
        if (!has_run_like(runs, run))
            json_array_append(runs, run);
    }
}

// `records` maps each record's key to it.
static void merge_records(json_t *merged, json_t *records, const json_t *part) {
    const json_t *machines = json_object_get(part, "machines");
    g_autofree gint64 *places = g_new0(gint64, json_array_size(machines));
    size_t i;
    json_t *item;
    json_array_foreach(machines, i, item) places[i] = results_add_machine(merged, item);
    json_array_foreach(json_object_get(part, "variants"), i, item) {
        json_object_set_new(item, "machine", json_integer(places[field_integer(item, "machine")]));
        g_autofree char *key = record_key(item);
        keep_earlier_runs(item, json_object_get(records, key));
        json_object_set(records, key, item);
    }
}

// Shards of one request add up to it; other results answer no single request.
static void merge_requests(json_t *merged, json_t *part) {
    static const char *const by_shard[] = {"shard", "device", "cuda"};
    json_t *ours = json_object_get(merged, "request"), *theirs = json_object_get(part, "request");
    for (gsize i = 0; i < G_N_ELEMENTS(by_shard); i++) {
        json_object_del(ours, by_shard[i]);
        json_object_del(theirs, by_shard[i]);
    }
    if (!json_equal(ours, theirs)) {
        json_object_del(merged, "request");
        json_object_del(merged, "planned");
    }
}

static void merge_head(json_t *merged, json_t *part) {
    merge_requests(merged, part);
    if (json_is_false(json_object_get(part, "complete")))
        json_object_set_new(merged, "complete", json_false());
    json_object_update(json_object_get(merged, "templates"), json_object_get(part, "templates"));
    json_t *studies = json_object_get(merged, "studies");
    size_t i;
    json_t *study;
    json_array_foreach(json_object_get(part, "studies"), i, study) {
        if (!json_array_find_by(studies, "name", field_text(study, "name")))
            json_array_append(studies, study);
    }
}

json_t *results_load_all(const char *const *paths, GError **error) {
    g_autoptr(json_t) merged = NULL;
    g_autoptr(json_t) records = json_object();
    for (; *paths; paths++) {
        g_autoptr(json_t) part = results_load(*paths, error);
        if (!part)
            return NULL;
        if (merged)
            merge_head(merged, part);
        else
            merged = json_incref(part);
        merge_records(merged, records, part);
    }
    json_object_set_new(merged, "variants", sorted_values(records, NULL));
    results_sort(merged);
    return g_steal_pointer(&merged);
}
