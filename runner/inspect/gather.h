// Grouping, counting and sorting in JSON containers.
#pragma once

#include "base/json.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// A new array of the values of an array or an object. `compare` gets pointers to two json_t
// pointers; the sort is stable, and without it the order stays.
json_t *sorted_values(json_t *container, GCompareFunc compare);

// The value of a field, which is first set to `fresh()` if it is missing.
json_t *field_made(json_t *object, const char *key, json_t *(*fresh)(void));

// Adds to an integer field, which counts as 0 if it is missing.
void field_add(json_t *object, const char *key, gint64 amount);
