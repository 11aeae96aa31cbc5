#include "runner/gpu/driver.h"

#include "base/error.h"

Driver driver;

gboolean driver_load(GError **error) {
    typedef Driver Functions;
    static const LibrarySymbol symbols[] = {DRIVER_FUNCTIONS(LIBRARY_SYMBOL)};
    return library_load("libcuda.so.1", symbols, G_N_ELEMENTS(symbols), &driver, error);
}

gboolean driver_check(CUresult result, GError **error) {
    if (result == CUDA_SUCCESS)
        return TRUE;
    const char *name = NULL;
    driver.cuGetErrorName(result, &name);
    return name ? fail(error, "%s", name) : fail(error, "CUDA error %d", result);
}
