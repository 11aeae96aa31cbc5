#include "runner/compile/toolkit.h"

#include "base/error.h"

#include <glob.h>

// Patterns below a toolkit's root. pip's CUDA 12 packages each have a folder of their own.
#define LIBRARY_DIRS "{lib64,lib,lib/*-linux-gnu,targets/*/lib,extras/CUPTI/lib64,cuda_*/lib}"
#define INCLUDE_DIRS                                                                               \
    "{include,include/cccl,targets/*/include,targets/*/include/cccl,cuda_*/include}"

static GStrv matches_below(const char *root, const char *pattern) {
    g_autoptr(GString) literal = g_string_new(NULL);
    for (const char *c = root; *c; c++)
        g_string_append_printf(literal, strchr("\\*?[]{}", *c) ? "\\%c" : "%c", *c);
    g_autofree char *path = g_build_filename(literal->str, pattern, NULL);
    glob_t found = {0};
    GStrv paths =
        glob(path, GLOB_BRACE, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : g_new0(char *, 1);
    globfree(&found);
    return paths;
}

static char *first_below(const char *root, const char *pattern) {
    g_auto(GStrv) paths = matches_below(root, pattern);
    return g_strdup(paths[0]);
}

static char *nvrtc_below(const char *root) {
    return first_below(root, LIBRARY_DIRS "/libnvrtc.so.1[2-9]*");
}

// Where scripts/install-deps puts NVIDIA's packages.
static char *private_root(void) {
    return g_build_filename(g_get_user_data_dir(), PACKAGE_NAME, "cuda", NULL);
}

static char *usual_root(void) {
    g_autofree char *own = private_root();
    const char *roots[] = {CUDA_ROOT, g_getenv("CUDA_HOME"), "/usr/local/cuda", own, "/usr"};
    for (gsize i = 0; i < G_N_ELEMENTS(roots); i++) {
        g_autofree char *nvrtc = roots[i] ? nvrtc_below(roots[i]) : NULL;
        if (nvrtc)
            return g_strdup(roots[i]);
    }
    return g_strdup(CUDA_ROOT);
}

// ALIGNSWEEP_<NAME> overrides the search; set but empty, it means "do without".
static char *find_program(const char *root, const char *name) {
    g_autofree char *capitals = g_ascii_strup(name, -1);
    g_autofree char *variable = g_strconcat("ALIGNSWEEP_", capitals, NULL);
    if (g_getenv(variable))
        return g_find_program_in_path(g_getenv(variable));

    g_autofree char *own = private_root();
    g_autofree char *in_toolkit = g_build_filename(root, "bin", name, NULL);
    g_autofree char *installed = g_build_filename(own, "bin", name, NULL);
    g_autofree char *configured = g_build_filename(CUDA_TOOLS_DIR, name, NULL);
    const char *candidates[] = {in_toolkit, name, installed, configured};
    char *found = NULL;
    for (gsize i = 0; !found && i < G_N_ELEMENTS(candidates); i++)
        found = g_find_program_in_path(candidates[i]);
    return found;
}

Toolkit *toolkit_find(const char *requested, GError **error) {
    if (requested && !g_file_test(requested, G_FILE_TEST_IS_DIR))
        return fail_null(error, "--cuda %s: no such folder", requested);
    Toolkit *toolkit = g_new0(Toolkit, 1);
    toolkit->root = requested ? g_canonicalize_filename(requested, NULL) : usual_root();
    toolkit->nvrtc = nvrtc_below(toolkit->root);
    toolkit->nvrtc_builtins = first_below(toolkit->root, LIBRARY_DIRS "/libnvrtc-builtins.so.1*");
    toolkit->cupti = first_below(toolkit->root, LIBRARY_DIRS "/libcupti.so.1[2-9]*");
    toolkit->include_dirs = matches_below(toolkit->root, INCLUDE_DIRS);
    toolkit->nvcc = find_program(toolkit->root, "nvcc");
    toolkit->nvdisasm = find_program(toolkit->root, "nvdisasm");
    toolkit->cuobjdump = find_program(toolkit->root, "cuobjdump");
    return toolkit;
}

void toolkit_free(Toolkit *toolkit) {
    g_free(toolkit->root);
    g_free(toolkit->nvrtc);
    g_free(toolkit->nvrtc_builtins);
    g_free(toolkit->cupti);
    g_strfreev(toolkit->include_dirs);
    g_free(toolkit->nvcc);
    g_free(toolkit->nvdisasm);
    g_free(toolkit->cuobjdump);
    g_free(toolkit);
}
