// Asks a toolkit's programs what they are.
#pragma once

#include "runner/compile/cache.h"
#include "runner/compile/toolkit.h"

// {"identity": TEXT, "versions": {"nvrtc", "nvdisasm"}, "archs": [...]}. The identity changes when
// any of the programs is replaced.
json_t *toolkit_versions(const Toolkit *toolkit, Cache *cache, GError **error);

// Refuses an architecture that the toolkit cannot compile for, and lists those it can.
gboolean toolkit_check_arch(const Toolkit *toolkit, const json_t *versions, const char *arch,
                            GError **error);
