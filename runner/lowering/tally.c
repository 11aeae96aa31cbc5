#include "runner/lowering/tally.h"

void tally_add(json_t *accesses, const Instruction *instruction) {
    Access access = instruction->access;
    if (!access_is_known(access))
        return;
    for (size_t i = 0; i < json_array_size(accesses); i++) {
        json_t *row = json_array_get(accesses, i);
        if (field_is(row, "text", instruction->opcode) &&
            field_integer(row, "bits") == access.bits) {
            json_integer_set(json_object_get(row, "count"), field_integer(row, "count") + 1);
            return;
        }
    }
    json_array_append_new(accesses,
                          json_pack("{ss ss si si so}", "op", op_name(access.op), "space",
                                    space_name(access.space), "bits", (int)access.bits, "count", 1,
                                    "text", text_to_json(instruction->opcode)));
}
