// Runs a variant beside its reference, and compares all memory that either could have touched.
#pragma once

#include "runner/gpu/device.h"

// A variant ready to launch. `checker` and `support` are units, as device_function takes them.
typedef struct {
    Device *device;
    Job job;
    CUfunction kernel;
    const json_t *checker;
    const json_t *support;
} Trial;

// Sets `mismatch` to what is wrong, or to NULL; returns FALSE only if the GPU fails. The arenas
// must hold the layout. `profiled` shows this one launch to a profiler.
gboolean verify(const Trial *trial, const Layout *layout, gboolean profiled, char **mismatch,
                GError **error);

// Poisons the layout in the arena `actual`, and makes its inputs.
gboolean prepare_inputs(const Trial *trial, const Layout *layout, GError **error);

// A hash of the outputs that the last verify left.
json_t *digest_outputs(const Trial *trial, const Layout *layout, GError **error);

// Fills the start of the arena `actual` with random bytes, which `seed` decides.
gboolean poison(const Trial *trial, guint64 bytes, guint64 seed, GError **error);
