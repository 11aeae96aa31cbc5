#include "gen/variant.h"

#include "base/error.h"

enum { MOST_POINTS = 20000 };

static void variant_free(gpointer data) {
    Variant *variant = data;
    g_free(variant->name);
    g_free(variant->kernel);
    json_decref(variant->study);
    json_decref(variant->axes);
    g_free(variant);
}

static json_t *call_study(Catalog *catalog, const Variant *variant, const char *function,
                          json_t *device, GError **error) {
    json_t *arguments =
        json_pack("[s {ss ss sO} O?]", field_text(variant->study, "name"), "name", variant->name,
                  "kernel", variant->kernel, "axes", variant->axes, device);
    return catalog_call(catalog, field_text(variant->study, "file"), function, arguments, error);
}

static char *name_part(const json_t *axis, const json_t *value) {
    g_autofree char *text = json_to_text(value);
    return g_strconcat("_", field_text(axis, "prefix"), text, NULL);
}

// For each axis, {the name part of a choice: its rank}.
static json_t *rank_choices(const json_t *study) {
    json_t *ranks = json_array();
    size_t i, k;
    json_t *axis, *choice;
    json_array_foreach(json_object_get(study, "axes"), i, axis) {
        json_array_append_new(ranks, json_object());
        json_array_foreach(json_object_get(axis, "choices"), k, choice) {
            g_autofree char *part = name_part(axis, choice);
            json_object_set_new(json_array_get(ranks, i), part, json_integer((json_int_t)k));
        }
    }
    return ranks;
}

// Point number `point` of `count`, read as a number whose digits are the axes.
static Variant *variant_at(json_t *study, const json_t *ranks, size_t point, size_t count) {
    GString *name = g_string_new(field_text(study, "name"));
    GString *kernel = g_string_new(name->str);
    json_t *axes = json_object();
    guint64 index = 0;
    size_t i;
    json_t *axis;
    json_array_foreach(json_object_get(study, "axes"), i, axis) {
        json_t *values = json_object_get(axis, "values"), *rank = json_array_get(ranks, i);
        count /= json_array_size(values);
        json_t *value = json_array_get(values, point / count % json_array_size(values));
        json_object_set(axes, field_text(axis, "name"), value);
        g_autofree char *part = name_part(axis, value);
        index = index * json_object_size(rank) + field_integer(rank, part);
        g_string_append(name, part);
        if (!field_is_true(axis, "runtime"))
            g_string_append(kernel, part);
    }
    Variant *variant = g_new(Variant, 1);
    *variant = (Variant){g_string_free(name, FALSE), g_string_free(kernel, FALSE),
                         json_incref(study), axes, (gint64)index};
    return variant;
}

static double count_points(const json_t *study) {
    const json_t *axes = json_object_get(study, "axes");
    double count = 1;
    for (size_t i = 0; i < json_array_size(axes); i++)
        count *= (double)json_array_size(json_object_get(json_array_get(axes, i), "values"));
    return count;
}

static gboolean expand_study(Catalog *catalog, json_t *study, GPtrArray *variants, GError **error) {
    double count = count_points(study);
    if (count > MOST_POINTS)
        return fail(error, "%s: the axes multiply to %.0f points, and the limit is %d",
                    field_text(study, "file"), count, MOST_POINTS);
    g_autoptr(json_t) ranks = rank_choices(study);
    for (size_t point = 0; point < (size_t)count; point++) {
        Variant *variant = variant_at(study, ranks, point, (size_t)count);
        g_ptr_array_add(variants, variant);
        g_autoptr(json_t) accepted = call_study(catalog, variant, "accept", NULL, error);
        if (!accepted)
            return FALSE;
        if (!json_is_true(accepted))
            g_ptr_array_remove_index(variants, variants->len - 1);
    }
    return TRUE;
}

static gboolean check_names_differ(const GPtrArray *variants, GError **error) {
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        if (!g_hash_table_add(names, variant->name))
            return fail(error, "%s: two variants are named %s; give the axes prefixes",
                        field_text(variant->study, "file"), variant->name);
    }
    return TRUE;
}

GPtrArray *variants_expand(Catalog *catalog, const json_t *studies, GError **error) {
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(variant_free);
    gboolean narrowed = FALSE, matched = FALSE;
    for (size_t i = 0; i < json_array_size(studies); i++) {
        json_t *study = json_array_get(studies, i);
        guint before = variants->len;
        if (!expand_study(catalog, study, variants, error))
            return NULL;
        if (json_object_get(study, "narrowed")) {
            narrowed = TRUE;
            matched |= variants->len > before;
        }
    }
    if (variants->len == 0 || narrowed != matched)
        return fail_null(error, "no variant has these axis values together; "
                                "`" PACKAGE_NAME " list STUDY` names those that exist");
    return check_names_differ(variants, error) ? g_steal_pointer(&variants) : NULL;
}

// Sets the axes from `first` on to the one value each that `rest` spells.
static gboolean read_name(json_t *axes, size_t first, const char *rest) {
    json_t *axis = json_array_get(axes, first);
    if (!axis)
        return *rest == '\0';
    size_t i;
    json_t *value;
    json_array_foreach(json_object_get(axis, "choices"), i, value) {
        g_autofree char *part = name_part(axis, value);
        if (g_str_has_prefix(rest, part) && read_name(axes, first + 1, rest + strlen(part)))
            return json_object_set_new(axis, "values", json_pack("[O]", value)) == 0;
    }
    return field_is_true(axis, "runtime") && read_name(axes, first + 1, rest);
}

GPtrArray *variants_named(Catalog *catalog, const char *name, GError **error) {
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(variant_free);
    for (size_t i = 0; i < json_array_size(catalog_studies(catalog)) && !variants->len; i++) {
        g_autoptr(json_t) study = json_deep_copy(json_array_get(catalog_studies(catalog), i));
        const char *prefix = field_text(study, "name");
        if (g_str_has_prefix(name, prefix) &&
            read_name(json_object_get(study, "axes"), 0, name + strlen(prefix)) &&
            !expand_study(catalog, study, variants, error))
            return NULL;
    }
    if (variants->len == 0)
        return fail_null(error, "there is no variant '%s'; `%s list STUDY` names them", name,
                         PACKAGE_NAME);
    g_ptr_array_set_size(variants, 1);
    return g_steal_pointer(&variants);
}

json_t *variant_source(Catalog *catalog, const Variant *variant, GError **error) {
    return call_study(catalog, variant, "kernel", NULL, error);
}

json_t *variant_job(Catalog *catalog, const Variant *variant, json_t *device, GError **error) {
    return call_study(catalog, variant, "job", device, error);
}

json_t *support_kernels(Catalog *catalog, GError **error) {
    return catalog_call(catalog, "lib/checker.lua", "support", json_array(), error);
}
