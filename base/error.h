// Errors travel as GError up to main, which alone prints them and exits.
#pragma once

#include <glib.h>

// Sets the error and returns FALSE, so that a check reads `return fail(error, ...)`.
gboolean fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same for functions that return a pointer.
#define fail_null(...) (fail(__VA_ARGS__), NULL)
