#include "runner/cli/command.h"

#include <locale.h>
#include <stdio.h>

static const struct {
    const char *name;
    CommandFunction *function;
} COMMANDS[] = {
    {NULL, NULL},
};

static void print_to_stderr(const char *text) {
    fputs(text, stderr);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8");
    g_set_printerr_handler(print_to_stderr);
    g_autoptr(GError) error = NULL;
    ExitStatus status = EXIT_BAD_INPUT;
    for (gsize i = 0; argc > 1 && COMMANDS[i].name; i++)
        if (g_str_equal(argv[1], COMMANDS[i].name))
            status = COMMANDS[i].function(argv + 1, &error);
    if (error)
        g_printerr(PACKAGE_NAME ": %s\n", error->message);
    return (int)status;
}
