#include "runner/lowering/lowering.h"

#include "runner/lowering/listing.h"
#include "runner/lowering/tally.h"

typedef struct {
    TailTest is_tail;
    gpointer data;
} Tail;

static gboolean in_tail(const Tail *tail, const Instruction *instruction) {
    for (const Place *place = instruction->place; place && tail->is_tail; place = place->caller)
        if (tail->is_tail(place->file, place->line, tail->data))
            return TRUE;
    return FALSE;
}

static gboolean is_main_call(const Call *call, gpointer tail) {
    return !call->instruction || !in_tail(tail, call->instruction);
}

static void lower_function(const Function *function, gboolean on_main_path, const Tail *tail,
                           json_t *accesses, GString *listing) {
    g_autofree char *marks = g_strnfill(function->instructions->len, MARK_NONE);
    for (guint i = 0; i < function->instructions->len; i++) {
        const Instruction *instruction = instruction_at(function, i);
        // ptxas spaces asynchronous copies with loads that never run.
        if (instruction->access.op != OP_NONE && g_strcmp0(instruction->guard, "!PT") != 0)
            marks[i] = on_main_path && !in_tail(tail, instruction) ? MARK_MAIN_PATH : MARK_TAIL;
        if (marks[i] == MARK_MAIN_PATH)
            tally_add(accesses, instruction);
    }
    listing_add(listing, function, marks);
}

static json_t *lower_kernel(const Function *kernel, Tail *tail) {
    g_autoptr(GPtrArray) all = function_with_callees(kernel, NULL, NULL);
    g_autoptr(GPtrArray) main_path = function_with_callees(kernel, is_main_call, tail);
    g_autoptr(GString) listing = g_string_new(NULL);
    json_t *accesses = json_array();
    for (guint i = 0; i < all->len; i++) {
        const Function *function = all->pdata[i];
        lower_function(function, g_ptr_array_find(main_path, function, NULL), tail, accesses,
                       listing);
    }
    return json_pack("{so so}", "accesses", accesses, "listing", text_to_json(listing->str));
}

static json_t *lower_module(const Code *code, Tail tail) {
    json_t *kernels = json_object();
    for (guint i = 0; i < code->functions->len; i++) {
        const Function *function = code->functions->pdata[i];
        if (function->is_kernel)
            json_object_set_new(kernels, function->symbol, lower_kernel(function, &tail));
    }
    return kernels;
}

json_t *lowering_of_ptx(const char *ptx, TailTest is_tail, gpointer data) {
    g_autoptr(Code) code = code_read_ptx(ptx, strlen(ptx));
    return lower_module(code, (Tail){is_tail, data});
}

json_t *lowering_of_sass(const char *sass, TailTest is_tail, gpointer data) {
    g_autoptr(Code) code = code_read_sass(sass, strlen(sass));
    return lower_module(code, (Tail){is_tail, data});
}
