// Writes variants' kernels as files.
#pragma once

#include "gen/variant.h"

// FOLDER/STUDY/KERNEL.cu, with the study's headers beside them. `with_checks` adds the kernels that
// verify them, in FOLDER/checks/.
gboolean emit_kernels(Catalog *catalog, const GPtrArray *variants, const char *folder,
                      gboolean with_checks, GError **error);
