// Counts memory instructions by their text, in order of first appearance.
#pragma once

#include "base/json.h"
#include "runner/lowering/code.h"

// `accesses` is an array of {"op", "space", "bits", "count", "text"}. An instruction that is no
// known access is left out.
void tally_add(json_t *accesses, const Instruction *instruction);
