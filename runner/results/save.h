// Writes results. While a sweep runs, results.json grows by a line for each record and is whole
// JSON after each.
#pragma once

#include "base/json.h"

#define UNFINISHED_OPENING "{\"format\": 1, \"complete\": false,"
#define RESULTS_CLOSING "]}\n"

void results_to_text(GString *out, json_t *results);

typedef struct Journal Journal;

// Takes the folder for this process alone. NULL makes a new alignsweep-results/TIMESTAMP. Unless
// `resuming`, a folder that holds results is refused.
Journal *journal_claim(const char *folder, gboolean resuming, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

const char *journal_folder(const Journal *journal);

// Writes the results as they are, marked unfinished. The journal keeps a reference.
gboolean journal_begin(Journal *journal, json_t *results, GError **error);

// Adds the record to the results and to the file.
gboolean journal_append(Journal *journal, json_t *record, GError **error);

// Sorts the results and replaces the file with their finished form.
gboolean journal_finish(Journal *journal, GError **error);

// Removes the file, and its folder if that leaves it empty: for a run that recorded nothing.
void journal_discard(const Journal *journal);

// Writes another file beside the results.
gboolean journal_write_file(const Journal *journal, const char *name, const GString *text,
                            GError **error);
