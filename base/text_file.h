// Reads a text file that a user may have saved.
#pragma once

#include <glib.h>

// The text without its byte-order mark.
char *text_file_read(const char *path, int most_mib, GError **error);
