#include "base/json.h"

const char *field_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double field_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

gint64 field_integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

gboolean field_is_true(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

gboolean field_is(const json_t *object, const char *key, const char *text) {
    return g_str_equal(field_text(object, key), text);
}

json_t *text_to_json(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string_nocheck(valid);
}

char *json_to_line(const json_t *value) {
    return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

gssize json_array_find(const json_t *array, const json_t *value) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return (gssize)i;
    return -1;
}

json_t *json_array_find_by(const json_t *array, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (field_is(json_array_get(array, i), key, text))
            return json_array_get(array, i);
    return NULL;
}

char *json_to_text(const json_t *value) {
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_to_line(value);
}

GBytes *json_to_bytes(const json_t *value) {
    char *line = json_to_line(value);
    return g_bytes_new_take(line, strlen(line));
}

gssize json_array_add_once(json_t *array, json_t *value) {
    if (json_array_find(array, value) < 0)
        json_array_append(array, value);
    return json_array_find(array, value);
}

json_t *sorted_values(json_t *container, GCompareFunc compare) {
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(container); i++)
        g_ptr_array_add(values, json_array_get(container, i));
    for (void *at = json_object_iter(container); at; at = json_object_iter_next(container, at))
        g_ptr_array_add(values, json_object_iter_value(at));
    if (compare)
        g_ptr_array_sort(values, compare);
    json_t *sorted = json_array();
    for (guint i = 0; i < values->len; i++)
        json_array_append(sorted, values->pdata[i]);
    return sorted;
}

json_t *field_made(json_t *object, const char *key, json_t *(*fresh)(void)) {
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, fresh());
    return json_object_get(object, key);
}

void field_add(json_t *object, const char *key, gint64 amount) {
    json_object_set_new_nocheck(object, key, json_integer(field_integer(object, key) + amount));
}
