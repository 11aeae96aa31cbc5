// Progress on standard error: a bar with the time left on a terminal, else a line now and then.
#pragma once

#include <glib.h>

typedef struct Progress Progress;

// `total` is in any unit of work. Use a Progress from one thread at a time.
Progress *progress_start(const char *label, guint64 total);
void progress_advance(Progress *progress, guint64 amount);

// Erases the bar.
void progress_end(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_end)
