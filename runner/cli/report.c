#include "base/error.h"
#include "runner/cli/command.h"
#include "runner/cli/options.h"
#include "runner/report/render.h"
#include "runner/report/view.h"
#include "runner/results/merge.h"

// If the saved templates no longer load, their studies get plain tables.
static json_t *view_of_saved(const json_t *results, GError **error) {
    g_autoptr(GError) problem = NULL;
    g_autoptr(Catalog) catalog = catalog_restore(json_object_get(results, "templates"), &problem);
    if (problem) {
        g_printerr(PACKAGE_NAME ": ignoring the saved templates: %s\n", problem->message);
        catalog = catalog_open(NULL, error);
    }
    return catalog ? view_of_results(catalog, results, error) : NULL;
}

static gboolean report(char **paths, const char *format, GError **error) {
    const char *formats[] = {"table", "md", "csv", "json", "html", NULL};
    if (!check_choice("--format", format, formats, error))
        return FALSE;
    if (!paths[0])
        return fail(error, "report needs a results.json, or the folder that holds one");
    g_autoptr(json_t) results = results_load_all((const char **)paths, error);
    g_autoptr(json_t) view = NULL;
    if (!results || (format_needs_view(format) && !(view = view_of_saved(results, error))))
        return FALSE;
    g_autoptr(GString) text = render_results(format, results, view);
    return print_text(text->str, error);
}

ExitStatus command_report(char **argv, GError **error) {
    g_autofree char *format = NULL;
    const GOptionEntry own[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "What to print", "table|md|csv|json|html"},
        {0},
    };
    g_auto(GStrv) paths = parse_options(argv, "FILE...", "Prints saved results, merged.",
                                        (const GOptionEntry *[]){own, NULL}, error);
    return paths && report(paths, format ? format : "table", error) ? EXIT_WELL : EXIT_BAD_INPUT;
}
