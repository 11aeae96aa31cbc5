// The commands that the program runs its own children as.
#include "runner/cli/command.h"
#include "runner/compile/nvrtc.h"
#include "runner/gpu/serve.h"

ExitStatus command_nvrtc(char **argv G_GNUC_UNUSED, GError **error) {
    return nvrtc_serve(error) ? EXIT_WELL : EXIT_BAD_INPUT;
}

ExitStatus command_worker(char **argv, GError **error G_GNUC_UNUSED) {
    worker_serve(argv[1] ? (int)g_ascii_strtoll(argv[1], NULL, 10) : 0);
}
