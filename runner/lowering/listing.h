// A function's code as people are shown it: compact, and the same whatever else was in its module.
#pragma once

#include "runner/lowering/code.h"

// `marks` has a character for each instruction, which starts its line. A function that is no
// kernel is headed by its name.
void listing_add(GString *listing, const Function *function, const char *marks);
