#include "runner/report/render.h"

#include "runner/report/blocks.h"
#include "runner/report/csv.h"
#include "runner/report/html/html.h"
#include "runner/report/view.h"
#include "runner/results/save.h"

gboolean format_needs_view(const char *format) {
    return !g_str_equal(format, "json") && !g_str_equal(format, "csv");
}

GString *render_results(const char *format, json_t *results, const json_t *view) {
    GString *out = g_string_new(NULL);
    if (g_str_equal(format, "json")) {
        results_to_text(out, results);
    } else if (g_str_equal(format, "csv")) {
        render_csv(out, results);
    } else if (g_str_equal(format, "html")) {
        render_html(out, view, results);
    } else {
        g_autoptr(json_t) blocks = view_flatten(view);
        render_blocks(out, blocks, format);
    }
    return out;
}
