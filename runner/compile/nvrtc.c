#include "runner/compile/nvrtc.h"

#include "base/error.h"
#include "base/library.h"
#include "base/process.h"

#include <nvrtc.h>
#include <sys/resource.h>

enum { MOST_CPU_SECONDS = 120 };

// clang-format off
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion) X(nvrtcGetNumSupportedArchs) X(nvrtcGetSupportedArchs)                         \
    X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcDestroyProgram)                            \
    X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog)                                                \
    X(nvrtcGetPTXSize) X(nvrtcGetPTX) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
// clang-format on

typedef struct {
    NVRTC_FUNCTIONS(LIBRARY_FIELD)
} Functions;

static json_t *describe(const Functions *nvrtc) {
    int major, minor, count;
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->nvrtcGetNumSupportedArchs(&count);
    g_autofree int *numbers = g_new(int, count);
    nvrtc->nvrtcGetSupportedArchs(numbers);
    json_t *archs = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(archs, json_sprintf("sm_%d", numbers[i]));
    return json_pack("{so so}", "version", json_sprintf("%d.%d", major, minor), "archs", archs);
}

static GPtrArray *options_for(const Functions *nvrtc, const json_t *request) {
    GPtrArray *options = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(options, g_strconcat("-arch=", field_text(request, "arch"), NULL));
    g_ptr_array_add(options, g_strdup("-std=c++17"));
    g_ptr_array_add(options, g_strdup("-lineinfo"));
    g_ptr_array_add(options, g_strdup("--device-int128"));
    const json_t *dirs = json_object_get(request, "include_dirs");
    for (size_t i = 0; i < json_array_size(dirs); i++)
        g_ptr_array_add(options,
                        g_strconcat("-I", json_string_value(json_array_get(dirs, i)), NULL));

    // From 12.9 NVRTC starts the driver for a cache of its own, unless told not to.
    int major, minor;
    nvrtc->nvrtcVersion(&major, &minor);
    if (major > 12 || minor >= 9)
        g_ptr_array_add(options, g_strdup("--no-cache"));
    return options;
}

static nvrtcProgram create_program(const Functions *nvrtc, const json_t *request) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    const char *name;
    json_t *text;
    json_object_foreach(json_object_get(request, "headers"), name, text) {
        g_ptr_array_add(names, (char *)name);
        g_ptr_array_add(texts, (char *)json_string_value(text));
    }
    nvrtcProgram program = NULL;
    nvrtc->nvrtcCreateProgram(&program, field_text(request, "source"), "batch.cu", (int)names->len,
                              (const char **)texts->pdata, (const char **)names->pdata);
    return program;
}

static char *fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                   nvrtcResult (*get)(nvrtcProgram, char *), size_t *size) {
    *size = 0;
    get_size(program, size);
    char *bytes = g_malloc0(*size + 1);
    get(program, bytes);
    return bytes;
}

static json_t *compile(const Functions *nvrtc, const json_t *request) {
    g_autoptr(GPtrArray) options = options_for(nvrtc, request);
    nvrtcProgram program = create_program(nvrtc, request);
    json_t *reply;
    size_t size;
    if (nvrtc->nvrtcCompileProgram(program, (int)options->len, (const char **)options->pdata)) {
        g_autofree char *log =
            fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, &size);
        reply = json_pack("{so}", "log", text_to_json(g_strchomp(log)));
    } else {
        g_autofree char *ptx = fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, &size);
        g_autofree char *cubin =
            fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, &size);
        g_autofree char *encoded = g_base64_encode((const guchar *)cubin, size);
        reply = json_pack("{so ss}", "ptx", text_to_json(ptx), "cubin", encoded);
    }
    nvrtc->nvrtcDestroyProgram(&program);
    return reply;
}

gboolean nvrtc_serve(GError **error) {
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS});
    g_autoptr(json_t) request = json_loadf(stdin, 0, NULL);
    static const LibrarySymbol symbols[] = {NVRTC_FUNCTIONS(LIBRARY_SYMBOL)};
    Functions nvrtc;
    // NVRTC opens its built-ins by name alone, which finds them only if they are loaded already.
    library_load(field_text(request, "builtins"), NULL, 0, NULL, NULL);
    if (!library_load(field_text(request, "library"), symbols, G_N_ELEMENTS(symbols), &nvrtc,
                      error))
        return FALSE;
    g_autoptr(json_t) reply =
        json_object_get(request, "source") ? compile(&nvrtc, request) : describe(&nvrtc);
    return json_dumpf(reply, stdout, 0) == 0 || fail(error, "cannot write NVRTC's output");
}

// Consumes the request.
static json_t *ask_child(const Toolkit *toolkit, json_t *request, GError **error) {
    json_object_set_new(request, "library", text_to_json(toolkit->nvrtc));
    json_object_set_new(request, "builtins", text_to_json(toolkit->nvrtc_builtins));
    g_autoptr(GBytes) input = json_to_bytes(request);
    json_decref(request);
    g_autofree char *output =
        process_run((const char *[]){THIS_PROGRAM, NVRTC_COMMAND, NULL}, input, error);
    json_t *reply = output ? json_loads(output, 0, NULL) : NULL;
    if (output && !reply)
        fail(error, "NVRTC printed: %.500s", output);
    return reply;
}

json_t *nvrtc_describe(const Toolkit *toolkit, GError **error) {
    return ask_child(toolkit, json_object(), error);
}

void module_clear(Module *module) {
    g_free(module->ptx);
    g_bytes_unref(module->cubin);
}

gboolean nvrtc_compile(const Toolkit *toolkit, const char *arch, const char *source,
                       json_t *headers, Module *module, GError **error) {
    json_t *dirs = json_array();
    for (char **dir = toolkit->include_dirs; *dir; dir++)
        json_array_append_new(dirs, text_to_json(*dir));
    json_t *request = json_pack("{ss ss sO? so}", "arch", arch, "source", source, "headers",
                                headers, "include_dirs", dirs);
    g_autoptr(json_t) reply = ask_child(toolkit, request, error);
    if (!reply)
        return FALSE;
    if (json_object_get(reply, "log"))
        return fail(error, "%s", field_text(reply, "log"));
    gsize size;
    guchar *cubin = g_base64_decode(field_text(reply, "cubin"), &size);
    *module = (Module){g_strdup(field_text(reply, "ptx")), g_bytes_new_take(cubin, size)};
    return TRUE;
}
