#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>

gboolean library_load(const char *path, const LibrarySymbol *symbols, gsize count, void *functions,
                      GError **error) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library)
        return fail(error, "%s", dlerror());
    for (gsize i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].versioned_name);
        if (!address && !(address = dlsym(library, symbols[i].plain_name)))
            return fail(error, "%s is too old: it lacks %s", path, symbols[i].plain_name);
        G_STRUCT_MEMBER(void *, functions, symbols[i].offset) = address;
    }
    return TRUE;
}
