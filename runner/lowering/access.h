// What an instruction does to memory, read from its opcode.
#pragma once

#include <glib.h>

typedef enum {
    OP_NONE,    // no access, or one of constants, parameters, textures or barriers
    OP_UNKNOWN, // looks like an access, but the tables cannot say which or how wide
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC,
    OP_ASYNC,
} Op;

typedef enum { SPACE_GENERIC, SPACE_GLOBAL, SPACE_LOCAL, SPACE_SHARED } Space;

typedef struct {
    Op op : 8;
    Space space : 8;
    guint bits : 16; // 0 for a bulk copy, whose size is no part of the instruction
} Access;

Access access_of_ptx(const char *opcode, const char *operands);
Access access_of_sass(const char *opcode, const char *operands);

static inline gboolean access_is_known(Access access) {
    return access.op > OP_UNKNOWN;
}

// The words that records use.
const char *op_name(Op op);
const char *space_name(Space space);

// Whether one of the dot-separated words after the mnemonic is `modifier`.
gboolean opcode_has(const char *opcode, const char *modifier);

// Whether the opcode is `mnemonic`, with or without modifiers.
gboolean opcode_is(const char *opcode, const char *mnemonic);
