#include "runner/inspect/gather.h"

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
