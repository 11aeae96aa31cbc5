// What opens a report: the machines, how much of the sweep is there, and what failed.
#pragma once

#include "base/json.h"

json_t *preface_of(const json_t *results);

// Tells one of the results' machines from the others.
char *machine_label(const json_t *results, gint64 machine);
