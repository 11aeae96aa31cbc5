#include "runner/lowering/listing.h"

#include "runner/lowering/lowering.h"

#define DELIMITERS " ,()[]{}`+"

// Names that the compiler numbers through the whole module.
static const char *const NUMBERED[] = {"__local_depot", "$__internal_", "prototype_"};

// SASS ends with a branch to itself, and no-ops up to a boundary.
static guint length_without_padding(const Function *function) {
    guint length = function->instructions->len;
    while (length && (instruction_at(function, length - 1)->is_label ||
                      opcode_is(instruction_at(function, length - 1)->opcode, "NOP")))
        length--;
    const Instruction *last = length >= 2 ? instruction_at(function, length - 1) : NULL;
    gboolean spins = last && last[-1].is_label && opcode_is(last->opcode, "BRA") && !last->guard &&
                     strstr(last->operands, last[-1].opcode);
    return spins ? length - 2 : length;
}

// Label -> its number from 1, for those that are jumped to.
static GHashTable *number_labels(const Function *function, guint length) {
    g_autoptr(GHashTable) mentioned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < length; i++)
        for (const char *at = instruction_at(function, i)->operands; *at;) {
            gsize size = strcspn(at, DELIMITERS);
            if (size && *at != '%' && !g_ascii_isdigit(*at))
                g_hash_table_add(mentioned, g_strndup(at, size));
            at += MAX(size, 1);
        }
    GHashTable *numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < function->instructions->len; i++) {
        const Instruction *label = instruction_at(function, i);
        if (label->is_label && g_hash_table_remove(mentioned, label->opcode))
            g_hash_table_insert(numbers, (char *)label->opcode,
                                GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
    }
    return numbers;
}

static void append_word(GString *listing, const char *word, gsize size, GHashTable *labels) {
    gsize start = listing->len;
    const char *added = g_string_append_len(listing, word, (gssize)size)->str + start;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(labels, added));
    if (number) {
        g_string_truncate(listing, start);
        g_string_append_printf(listing, "L%u", number);
        return;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(NUMBERED); i++)
        if (g_str_has_prefix(added, NUMBERED[i]))
            g_string_erase(listing, (gssize)(start + strlen(NUMBERED[i])),
                           (gssize)strspn(added + strlen(NUMBERED[i]), "0123456789"));
}

static void append_words(GString *listing, const char *text, GHashTable *labels) {
    while (*text) {
        gsize size = strcspn(text, DELIMITERS);
        append_word(listing, text, size, labels);
        text += size;
        if (*text)
            g_string_append_c(listing, *text++);
    }
}

static void append_label(GString *listing, const char *name, GHashTable *labels) {
    g_string_append_printf(listing, "%c ", MARK_NONE);
    append_words(listing, name, labels);
    g_string_append(listing, ":\n");
}

static void append_instruction(GString *listing, const Instruction *instruction, char mark,
                               GHashTable *labels) {
    g_string_append_c(listing, mark);
    if (instruction->guard)
        g_string_append_printf(listing, " @%s", instruction->guard);
    g_string_append_c(listing, ' ');
    g_string_append(listing, instruction->opcode);
    g_string_append(listing, *instruction->operands ? " " : "");
    append_words(listing, instruction->operands, labels);
    g_string_append(listing, ";\n");
}

void listing_add(GString *listing, const Function *function, const char *marks) {
    guint length = length_without_padding(function);
    g_autoptr(GHashTable) labels = number_labels(function, length);
    if (!function->is_kernel)
        append_label(listing, function->symbol, labels);
    for (guint i = 0; i < function->instructions->len; i++) {
        const Instruction *instruction = instruction_at(function, i);
        if (instruction->is_label && g_hash_table_contains(labels, instruction->opcode))
            append_label(listing, instruction->opcode, labels);
        else if (!instruction->is_label && i < length)
            append_instruction(listing, instruction, marks[i], labels);
    }
}
