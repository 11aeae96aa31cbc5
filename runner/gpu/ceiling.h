// What a plain copy reaches, and whether another process is taking part of the GPU.
#pragma once

#include "runner/gpu/verify.h"

// The faster of a 16-byte copy kernel and the driver's copy, for this many bytes read plus written.
// Each size is measured once. Overwrites the arena `actual`.
gboolean copy_ceiling(const Trial *trial, guint64 bytes, double *gbps, GError **error);

// A rival can slow every sample alike, which no spread would show. `dram_gbps` is a ceiling from
// DRAM, or 0. While the GPU is shared, ceilings are not kept.
gboolean gpu_is_shared(const Trial *trial, double dram_gbps, gboolean *shared, GError **error);
