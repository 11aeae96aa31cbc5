#include "runner/report/progress.h"

#include <math.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
enum { BAR_CELLS = 30, TERMINAL_PERIOD_US = 80000, LOG_PERIOD_US = 5000000 };

struct Progress {
    const char *label;
    guint64 total, done;
    gint64 started, shown;
    gboolean on_terminal;
};

static void show(const Progress *progress) {
    double share = progress->total ? (double)progress->done / (double)progress->total : 0;
    g_autoptr(GString) line = g_string_new(progress->on_terminal ? ERASE_LINE : "");
    g_string_append_printf(line, "%s ", progress->label);
    for (int i = 0; progress->on_terminal && i < BAR_CELLS; i++)
        g_string_append(line, i < share * BAR_CELLS ? "█" : "░");
    g_string_append_printf(line, " %.0f%%", 100 * share);
    double seconds = (double)(progress->shown - progress->started) / G_USEC_PER_SEC;
    if (share > 0)
        g_string_append_printf(line, ", %.0f s left", ceil(seconds / share - seconds));
    g_printerr("%s%s", line->str, progress->on_terminal ? "" : "\n");
}

Progress *progress_start(const char *label, guint64 total) {
    Progress *progress = g_new(Progress, 1);
    gint64 now = g_get_monotonic_time();
    *progress = (Progress){label, total, 0, now, now, isatty(STDERR_FILENO)};
    if (progress->on_terminal)
        show(progress);
    return progress;
}

void progress_advance(Progress *progress, guint64 amount) {
    progress->done += amount;
    gint64 now = g_get_monotonic_time();
    if (now - progress->shown < (progress->on_terminal ? TERMINAL_PERIOD_US : LOG_PERIOD_US))
        return;
    progress->shown = now;
    show(progress);
}

void progress_end(Progress *progress) {
    if (progress->on_terminal)
        g_printerr(ERASE_LINE);
    g_free(progress);
}
