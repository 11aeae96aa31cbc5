#include "runner/report/csv.h"

static const char *const RECORD_COLUMNS[] = {"name",    "study",  "kernel", "arch",
                                             "machine", "status", "reason", NULL};
static const char *const RUN_COLUMNS[] = {
    "level",        "bytes", "items",         "seconds",      "gbps", "noise",
    "ceiling_gbps", "noisy", "partly_cached", "launch_bound", NULL};
static const char *const OTHER_COLUMNS[] = {"device", "nvrtc", "ptx", "sass", NULL};
// Of a study of a .cu file.
static const char *const SOURCE_COLUMNS[] = {"entry",       "baseline",     "registers",
                                             "spill_bytes", "shared_bytes", NULL};

// A leading apostrophe keeps a spreadsheet from running text as a formula.
static void put_text(GString *out, const char *text) {
    g_autoptr(GString) cell = g_string_new(text);
    if (*text && strchr("=+-@\t\r", *text))
        g_string_prepend_c(cell, '\'');
    const char *quote = strpbrk(text, "\",\r\n") ? "\"" : "";
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(out, "%s%s%s,", quote, cell->str, quote);
}

static void put_value(GString *out, const json_t *value) {
    g_autofree char *text = value && !json_is_null(value) ? json_to_text(value) : g_strdup("");
    if (json_is_number(value))
        g_string_append_printf(out, "%s,", text);
    else
        put_text(out, text);
}

static void put_accesses(GString *out, const json_t *accesses) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(accesses); i++) {
        const json_t *access = json_array_get(accesses, i);
        g_string_append_printf(list, "%s%" G_GINT64_FORMAT "x %s", i ? "; " : "",
                               field_integer(access, "count"), field_text(access, "text"));
    }
    put_text(out, list->str);
}

static void put_fields(GString *out, const char *const *names, const json_t *object) {
    for (; *names; names++)
        put_value(out, json_object_get(object, *names));
}

static GStrv keys_of(json_t *object) {
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    for (void *each = json_object_iter(object); each; each = json_object_iter_next(object, each))
        g_strv_builder_add(keys, json_object_iter_key(each));
    return g_strv_builder_end(keys);
}

// The columns that depend on the records.
typedef struct {
    GStrv axes;
    GStrv counters;
    const char *const *of_source;
} Columns;

static Columns columns_of(const json_t *records) {
    g_autoptr(json_t) axes = json_object();
    g_autoptr(json_t) counters = json_object();
    static const char *const none[] = {NULL};
    gboolean any_source = FALSE;
    size_t i, k;
    json_t *record, *run;
    json_array_foreach(records, i, record) {
        any_source |= json_object_get(record, "entry") != NULL;
        json_object_update(axes, json_object_get(record, "axes"));
        json_array_foreach(json_object_get(record, "runs"), k, run) {
            json_object_update(counters, json_object_get(run, "counters"));
        }
    }
    return (Columns){keys_of(axes), keys_of(counters), any_source ? SOURCE_COLUMNS : none};
}

static void put_row(GString *out, const Columns *columns, const json_t *machines,
                    const json_t *record, const json_t *run) {
    const json_t *machine = json_array_get(machines, field_integer(record, "machine"));
    put_fields(out, RECORD_COLUMNS, record);
    put_fields(out, (const char **)columns->axes, json_object_get(record, "axes"));
    put_text(out, field_text(json_object_get(machine, "device"), "name"));
    put_text(out, field_text(json_object_get(machine, "toolkit"), "nvrtc"));
    put_accesses(out, json_object_get(record, "ptx"));
    put_accesses(out, json_object_get(record, "sass"));
    put_fields(out, RUN_COLUMNS, run);
    put_fields(out, (const char **)columns->counters, json_object_get(run, "counters"));
    put_fields(out, columns->of_source, record);
    out->str[out->len - 1] = '\n';
}

// An axis may have any name, such as `items`, and yet readers find a column by its heading.
static void put_headings(GString *out, const Columns *columns) {
    const char *const *axes = (const char **)columns->axes;
    const char *const *groups[] = {
        RECORD_COLUMNS,    axes, OTHER_COLUMNS, RUN_COLUMNS, (const char **)columns->counters,
        columns->of_source};
    for (gsize i = 0; i < G_N_ELEMENTS(groups); i++)
        for (const char *const *name = groups[i]; *name; name++) {
            gboolean is_taken = FALSE;
            for (gsize other = 0; groups[i] == axes && other < G_N_ELEMENTS(groups); other++)
                is_taken |= other != i && g_strv_contains(groups[other], *name);
            g_autofree char *heading = g_strconcat(is_taken ? "axes." : "", *name, NULL);
            put_text(out, heading);
        }
    out->str[out->len - 1] = '\n';
}

void render_csv(GString *out, const json_t *results) {
    const json_t *records = json_object_get(results, "variants");
    Columns columns = columns_of(records);
    put_headings(out, &columns);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i), *runs = json_object_get(record, "runs");
        for (size_t k = 0; k < MAX(json_array_size(runs), 1); k++)
            put_row(out, &columns, json_object_get(results, "machines"), record,
                    json_array_get(runs, k));
    }
    g_strfreev(columns.axes);
    g_strfreev(columns.counters);
}
