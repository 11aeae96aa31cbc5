// Narrows the catalog to the studies and axis values that the user asked for.
#pragma once

#include "gen/catalog.h"

// `names` is an array of studies: none for the default ones, "all" for every one. `chosen` maps an
// axis to an array of values as typed. Returns the studies with those axes' "values" replaced;
// each study that has such an axis is marked "narrowed".
json_t *select_studies(const Catalog *catalog, const json_t *names, json_t *chosen, GError **error);

// "1, 2, 4", shortened in the middle when long.
char *describe_values(const json_t *values);
