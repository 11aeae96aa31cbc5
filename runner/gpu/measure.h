// Verifies and times one variant, inside the worker.
#pragma once

#include "runner/gpu/device.h"

// `request` is {"kernel", "checker", "support": UNIT, "job", "array_bytes", "cupti"}.
// Returns the fields for the variant's record: "status", "reason", "digest" and "runs", and maybe a
// "notice" for the user. After the status "fault" the process's CUDA state is ruined.
// Fails if the sweep cannot go on.
json_t *measure(Device *device, const json_t *request, GError **error);
