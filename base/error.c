#include "base/error.h"

gboolean fail(GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    GQuark domain = g_quark_from_static_string("alignsweep");
    g_propagate_error(error, g_error_new_valist(domain, 0, format, arguments));
    va_end(arguments);
    return FALSE;
}
