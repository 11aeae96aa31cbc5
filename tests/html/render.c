// Prints the page of a file that holds {"view", "results"}, for the browser test.
#include "runner/report/html/html.h"

int main(int argc, char **argv) {
    g_autoptr(json_t) sample = argc == 2 ? json_load_file(argv[1], 0, NULL) : NULL;
    g_autoptr(GString) page = g_string_new(NULL);
    if (!sample)
        return 2;
    render_html(page, json_object_get(sample, "view"), json_object_get(sample, "results"));
    return fputs(page->str, stdout) < 0;
}
