#include "runner/results/results.h"

#include "runner/results/provenance.h"

json_t *results_new(json_t *request, json_t *studies, json_t *templates, guint planned) {
    json_t *questions = json_array();
    g_autoptr(json_t) digest = built_in_digest();
    size_t i;
    json_t *study;
    json_array_foreach(studies, i, study) {
        json_array_append_new(questions,
                              json_pack("{ss ss sO}", "name", field_text(study, "name"), "question",
                                        field_text(study, "question"), "digest", digest));
    }
    return json_pack("{si sb ss sO si so sO s[] s[]}", "format", RESULTS_FORMAT, "complete", FALSE,
                     "alignsweep", PACKAGE_VERSION, "request", request, "planned", planned,
                     "studies", questions, "templates", templates, "machines", "variants");
}

gint64 results_add_machine(json_t *results, json_t *machine) {
    return json_array_add_once(json_object_get(results, "machines"), machine);
}

char *variant_key(const char *name, const char *arch, gint64 machine) {
    return g_strdup_printf("%" G_GINT64_FORMAT "\n%s\n%s", machine, arch, name);
}

char *record_key(const json_t *record) {
    return variant_key(field_text(record, "name"), field_text(record, "arch"),
                       field_integer(record, "machine"));
}

GHashTable *records_by_key(const json_t *results) {
    GHashTable *records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t i;
    json_t *record;
    json_array_foreach(json_object_get(results, "variants"), i, record) {
        g_hash_table_insert(records, record_key(record), record);
    }
    return records;
}

char *record_kernel_key(const json_t *record) {
    return variant_key(field_text(record, "kernel"), field_text(record, "arch"),
                       field_integer(record, "machine"));
}

gboolean record_has_bad_status(const json_t *record) {
    static const char *const bad[] = {"compile-error", "wrong", "fault", "timeout", NULL};
    return g_strv_contains(bad, field_text(record, "status"));
}

gboolean record_failed(const json_t *record) {
    return record_has_bad_status(record) && !field_is_true(record, "expected");
}

gboolean results_have_failure(const json_t *results) {
    const json_t *records = json_object_get(results, "variants");
    for (size_t i = 0; i < json_array_size(records); i++)
        if (record_failed(json_array_get(records, i)))
            return TRUE;
    return FALSE;
}

static int compare_field(const json_t *left, const json_t *right, const char *key) {
    return ORDER(field_integer(left, key), field_integer(right, key));
}

static int compare_records(gconstpointer a, gconstpointer b, gpointer study_places) {
    const json_t *left = *(json_t *const *)a, *right = *(json_t *const *)b;
    int order = (int)(field_integer(study_places, field_text(left, "study")) -
                      field_integer(study_places, field_text(right, "study")));
    if (!order)
        order = compare_field(left, right, "machine");
    if (!order)
        order = strverscmp(field_text(left, "arch"), field_text(right, "arch"));
    return order ? order : compare_field(left, right, "index");
}

void results_sort(json_t *results) {
    g_autoptr(json_t) study_places = json_object();
    g_autoptr(GPtrArray) records = g_ptr_array_new();
    size_t i;
    json_t *item;
    json_array_foreach(json_object_get(results, "studies"), i, item) {
        json_object_set_new(study_places, field_text(item, "name"), json_integer((json_int_t)i));
    }
    json_array_foreach(json_object_get(results, "variants"), i, item) {
        g_ptr_array_add(records, item);
    }
    g_ptr_array_sort_with_data(records, compare_records, study_places);
    json_t *sorted = json_array();
    for (i = 0; i < records->len; i++)
        json_array_append(sorted, records->pdata[i]);
    json_object_set_new(results, "variants", sorted);
}
