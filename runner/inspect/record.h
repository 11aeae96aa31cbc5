// From code to the kernel records of docs/inspect.md. Each level of a kernel is read by itself into
// a half record, and the halves are then joined.
#pragma once

#include "base/json.h"
#include "runner/lowering/code.h"

typedef enum { LEVEL_PTX, LEVEL_SASS } Level;

// Appends a half record for each kernel that the glob matches, and for each function that no
// kernel calls.
void add_half_records(json_t *halves, const Code *code, Level level, const char *glob);

// Joins the halves that have the same symbol and architecture, in their order.
json_t *join_half_records(const json_t *halves);
