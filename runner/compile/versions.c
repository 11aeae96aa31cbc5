#include "runner/compile/versions.h"

#include "base/error.h"
#include "base/process.h"
#include "runner/compile/nvrtc.h"

// From "Cuda compilation tools, release 13.0, V13.0.85".
static json_t *disassembler_version(const char *program) {
    g_autofree char *banner =
        program ? process_run((const char *[]){program, "--version", NULL}, NULL, NULL) : NULL;
    const char *version = banner ? strstr(banner, ", V") : NULL;
    if (!version)
        return json_null();
    version += strlen(", V");
    return json_stringn(version, strspn(version, "0123456789."));
}

json_t *toolkit_versions(const Toolkit *toolkit, Cache *cache, GError **error) {
    if (!toolkit->nvrtc)
        return fail_null(error,
                         "%s holds no NVRTC of CUDA 12 or later: name a toolkit with "
                         "--cuda DIR, or run scripts/install-deps",
                         toolkit->root);
    g_autofree char *nvrtc = cache_file_identity(toolkit->nvrtc);
    g_autofree char *builtins = cache_file_identity(toolkit->nvrtc_builtins);
    g_autofree char *nvdisasm = cache_file_identity(toolkit->nvdisasm);
    g_autofree char *identity = cache_key("toolkit", nvrtc, builtins, nvdisasm, NULL);
    json_t *versions = cache_get_json(cache, identity);
    if (versions)
        return versions;

    g_autoptr(json_t) description = nvrtc_describe(toolkit, error);
    if (!description)
        return NULL;
    versions = json_pack("{ss s{ss so} sO}", "identity", identity, "versions", "nvrtc",
                         field_text(description, "version"), "nvdisasm",
                         disassembler_version(toolkit->nvdisasm), "archs",
                         json_object_get(description, "archs"));
    cache_put_json(cache, identity, versions);
    return versions;
}

gboolean toolkit_check_arch(const Toolkit *toolkit, const json_t *versions, const char *arch,
                            GError **error) {
    const json_t *archs = json_object_get(versions, "archs");
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(archs); i++) {
        const char *known = json_string_value(json_array_get(archs, i));
        g_string_append_printf(list, "%s%s", i ? ", " : "", known);
        // NVRTC does not list forms such as sm_90a, so those are tried.
        g_auto(Module) trial = {0};
        if (g_str_equal(arch, known) ||
            (g_str_has_prefix(arch, known) && nvrtc_compile(toolkit, arch, "", NULL, &trial, NULL)))
            return TRUE;
    }
    return fail(error, "CUDA %s cannot compile for '%s'; it knows: %s",
                field_text(json_object_get(versions, "versions"), "nvrtc"), arch, list->str);
}
