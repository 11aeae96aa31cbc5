#include "base/text_file.h"

#include "base/error.h"

#include <glib/gstdio.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

char *text_file_read(const char *path, int most_mib, GError **error) {
    GStatBuf status;
    if (g_stat(path, &status) == 0 &&
        (S_ISCHR(status.st_mode) || status.st_size > (gint64)most_mib << 20))
        return fail_null(error, "%s: not a file of at most %d MiB", path, most_mib);
    g_autofree char *text = NULL;
    gsize size;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    if (strlen(text) != size)
        return fail_null(error, "%s: not UTF-8 text", path);
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        return g_strdup(text + strlen(BYTE_ORDER_MARK));
    return g_steal_pointer(&text);
}
