// Template files as a JSON object: a path such as "dtypes/f32.lua", and its text.
#pragma once

#include "base/json.h"

json_t *template_files_built_in(void);

// The Lua files in a user's dtypes/, studies/ and lib/. A NULL folder has none.
json_t *template_files_read(const char *folder, GError **error);
