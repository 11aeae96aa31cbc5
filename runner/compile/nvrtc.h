// NVRTC, in a child process for each program: its crashes and its memory stay there, and
// processes compile in parallel where its threads would take turns.
#pragma once

#include "base/json.h"
#include "runner/compile/toolkit.h"

#define NVRTC_COMMAND "internal-nvrtc"

// {"version": "13.0", "archs": ["sm_75", ...]}
json_t *nvrtc_describe(const Toolkit *toolkit, GError **error);

typedef struct {
    char *ptx;
    GBytes *cubin;
} Module;

void module_clear(Module *module);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Module, module_clear)

// `headers` maps names to text, and may be NULL. The error is the compiler's log.
gboolean nvrtc_compile(const Toolkit *toolkit, const char *arch, const char *source,
                       json_t *headers, Module *module, GError **error);

// The child's side: answers the request on standard input.
gboolean nvrtc_serve(GError **error);
