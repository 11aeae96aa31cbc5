#include "runner/results/save.h"

#include "base/error.h"
#include "runner/results/results.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define DEFAULT_PARENT PACKAGE_NAME "-results"

struct Journal {
    char *folder;
    char *path;
    int lock; // on the folder
    int file;
    off_t closing_at;
    json_t *results;
    GHashTable *listed; // the kernels whose listing the file holds
};

static void put_record(GString *out, json_t *record, gboolean first, GHashTable *listed) {
    g_autoptr(json_t) shown = json_copy(record);
    if (json_object_get(record, "listing") && !g_hash_table_add(listed, record_kernel_key(record)))
        json_object_del(shown, "listing");
    g_autofree char *line = json_to_line(shown);
    g_string_append_printf(out, "%c%s\n", first ? ' ' : ',', line);
}

static void put_results(GString *out, json_t *results, GHashTable *listed) {
    g_autoptr(json_t) head = json_copy(results);
    json_object_del(head, "variants");
    g_autofree char *opening = json_to_line(head);
    g_string_append_len(out, opening, (gssize)strlen(opening) - 1);
    g_string_append(out, ", \"variants\": [\n");
    size_t i;
    json_t *record;
    json_array_foreach(json_object_get(results, "variants"), i, record) {
        put_record(out, record, i == 0, listed);
    }
    g_string_append(out, RESULTS_CLOSING);
}

static GHashTable *new_set(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void results_to_text(GString *out, json_t *results) {
    g_autoptr(GHashTable) listed = new_set();
    put_results(out, results, listed);
}

// Runs that start in the same second are told apart by a number.
static char *make_default_folder(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, DEFAULT_PARENT "/%Y%m%d-%H%M%S");
    g_mkdir(DEFAULT_PARENT, 0777);
    char *folder = g_strdup(stamp);
    for (int number = 2; g_mkdir(folder, 0777) != 0 && errno == EEXIST; number++) {
        g_free(folder);
        folder = g_strdup_printf("%s-%d", stamp, number);
    }
    return folder;
}

Journal *journal_claim(const char *folder, gboolean resuming, GError **error) {
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal = (Journal){.folder = folder ? g_strdup(folder) : make_default_folder(),
                         .lock = -1,
                         .file = -1,
                         .listed = new_set()};
    folder = journal->folder;
    journal->path = g_build_filename(folder, RESULTS_FILE, NULL);
    if ((!resuming && g_mkdir_with_parents(folder, 0777) != 0) ||
        (journal->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return fail_null(error, "cannot use the folder %s for results: %s", folder,
                         g_strerror(errno));
    // Some network file systems have no locks, which is no reason to refuse them.
    if (flock(journal->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail_null(error, "another run is writing to %s", folder);
    g_autofree char *report = g_build_filename(folder, REPORT_FILE, NULL);
    if (!resuming &&
        (g_file_test(journal->path, G_FILE_TEST_EXISTS) || g_file_test(report, G_FILE_TEST_EXISTS)))
        return fail_null(error, "%s already holds results; choose another --out, or --resume it",
                         folder);
    return g_steal_pointer(&journal);
}

void journal_free(Journal *journal) {
    if (journal->file >= 0)
        close(journal->file);
    if (journal->lock >= 0)
        close(journal->lock);
    g_free(journal->folder);
    g_free(journal->path);
    json_decref(journal->results);
    g_hash_table_unref(journal->listed);
    g_free(journal);
}

const char *journal_folder(const Journal *journal) {
    return journal->folder;
}

gboolean journal_write_file(const Journal *journal, const char *name, const GString *text,
                            GError **error) {
    g_autofree char *path = g_build_filename(journal->folder, name, NULL);
    return g_file_set_contents(path, text->str, (gssize)text->len, error);
}

static gboolean rewrite(Journal *journal, gboolean complete, GError **error) {
    json_object_set_new(journal->results, "complete", json_boolean(complete));
    g_autoptr(GString) text = g_string_new(NULL);
    g_hash_table_remove_all(journal->listed);
    put_results(text, journal->results, journal->listed);
    journal->closing_at = (off_t)(text->len - strlen(RESULTS_CLOSING));
    return journal_write_file(journal, RESULTS_FILE, text, error);
}

gboolean journal_begin(Journal *journal, json_t *results, GError **error) {
    journal->results = json_incref(results);
    if (!rewrite(journal, FALSE, error))
        return FALSE;
    journal->file = open(journal->path, O_WRONLY | O_CLOEXEC);
    return journal->file >= 0 ||
           fail(error, "cannot open %s: %s", journal->path, g_strerror(errno));
}

static gboolean write_at(int file, const char *text, off_t offset) {
    for (size_t left = strlen(text); left > 0;) {
        ssize_t written = pwrite(file, text, left, offset);
        if (written < 0)
            return FALSE;
        text += written;
        offset += written;
        left -= written;
    }
    return ftruncate(file, offset) == 0;
}

gboolean journal_append(Journal *journal, json_t *record, GError **error) {
    json_t *records = json_object_get(journal->results, "variants");
    g_autoptr(GString) text = g_string_new(NULL);
    put_record(text, record, json_array_size(records) == 0, journal->listed);
    g_string_append(text, RESULTS_CLOSING);
    if (!write_at(journal->file, text->str, journal->closing_at)) {
        fail(error, "cannot write to %s: %s", journal->path, g_strerror(errno));
        write_at(journal->file, RESULTS_CLOSING, journal->closing_at);
        return FALSE;
    }
    journal->closing_at += (off_t)(text->len - strlen(RESULTS_CLOSING));
    json_array_append(records, record);
    return TRUE;
}

gboolean journal_finish(Journal *journal, GError **error) {
    results_sort(journal->results);
    return rewrite(journal, TRUE, error);
}

void journal_discard(const Journal *journal) {
    g_unlink(journal->path);
    g_rmdir(journal->folder);
}
