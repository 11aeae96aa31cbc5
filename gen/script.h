// The Lua interpreter that runs templates, with no way to files, processes or the environment.
// Values cross as JSON. Use it from the thread that made it.
#pragma once

#include "base/json.h"

typedef struct Script Script;

// `files` maps a template's path, such as "dtypes/f32.lua", to its text.
Script *script_new(json_t *files);
void script_free(Script *script);

// Calls a function of templates/lib/host.lua, and consumes `arguments`, an array. `culprit` is the
// file that an error is laid to when Lua names none.
json_t *script_call(Script *script, const char *culprit, const char *function, json_t *arguments,
                    GError **error);
