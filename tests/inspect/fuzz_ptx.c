#include "tests/inspect/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz(LEVEL_PTX, data, size);
}
