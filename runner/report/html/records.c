#include "runner/report/html/records.h"

#include "runner/results/results.h"

struct Records {
    const json_t *results;
    GHashTable *positions; // by record_key()
};

static GHashTable *positions_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static gssize position_of(GHashTable *positions, const char *key) {
    return (gssize)GPOINTER_TO_SIZE(g_hash_table_lookup(positions, key)) - 1;
}

static gssize remember(GHashTable *positions, const char *key, size_t position) {
    g_hash_table_insert(positions, g_strdup(key), GSIZE_TO_POINTER(position + 1));
    return (gssize)position;
}

Records *records_index(const json_t *results) {
    Records *records = g_new(Records, 1);
    *records = (Records){results, positions_new()};
    const json_t *variants = json_object_get(results, "variants");
    for (size_t i = 0; i < json_array_size(variants); i++) {
        const json_t *record = json_array_get(variants, i);
        g_autofree char *key = record_key(record);
        remember(records->positions, key, i);
    }
    return records;
}

void records_free(Records *records) {
    g_hash_table_unref(records->positions);
    g_free(records);
}

gssize records_find(const Records *records, const json_t *panel, const char *name) {
    g_autofree char *key =
        variant_key(name, field_text(panel, "arch"), field_integer(panel, "machine"));
    return position_of(records->positions, key);
}

// A '<' could end the script element. In JSON it occurs only in strings, where it has an escape.
static int append_inert(const char *bytes, size_t size, void *out) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c((GString *)out, bytes[i]);
    }
    return 0;
}

static void put_json(GString *out, const json_t *value) {
    json_dump_callback(value ? value : json_null(), append_inert, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
}

typedef struct {
    GString *listings; // as JSON text: a value for each line would cost many times the memory
    GHashTable *listing_positions;
    json_t *lines;
    GHashTable *line_positions;
} Store;

static gssize store_line(Store *store, const char *line) {
    gssize position = position_of(store->line_positions, line);
    if (position >= 0)
        return position;
    json_array_append_new(store->lines, json_string_nocheck(line));
    return remember(store->line_positions, line, json_array_size(store->lines) - 1);
}

static void store_text(Store *store, const char *before, const char *text) {
    g_autofree char *copy = g_strdup(text);
    g_string_append_printf(store->listings, "%s[", before);
    for (char *rest = copy; rest && *rest;) {
        char digits[24];
        const char *comma = rest == copy ? "" : ",";
        g_snprintf(digits, sizeof digits, "%s%zd", comma, store_line(store, strsep(&rest, "\n")));
        g_string_append(store->listings, digits);
    }
    g_string_append_c(store->listings, ']');
}

static gssize store_listing(Store *store, const json_t *record, const json_t *listing) {
    g_autofree char *key = record_kernel_key(record);
    gssize position = position_of(store->listing_positions, key);
    if (position >= 0)
        return position;
    g_string_append(store->listings, store->listings->len ? ",\n" : "");
    store_text(store, "{\"source\":", field_text(listing, "source"));
    store_text(store, ",\"ptx\":", field_text(listing, "ptx"));
    store_text(store, ",\"sass\":", field_text(listing, "sass"));
    g_string_append_c(store->listings, '}');
    return remember(store->listing_positions, key, g_hash_table_size(store->listing_positions));
}

static void put_variants(GString *out, const json_t *variants, Store *store) {
    for (size_t i = 0; i < json_array_size(variants); i++) {
        g_autoptr(json_t) record = json_copy(json_array_get(variants, i));
        const json_t *listing = json_object_get(record, "listing");
        if (json_is_object(listing))
            json_object_set_new(record, "listing",
                                json_integer(store_listing(store, record, listing)));
        g_string_append(out, i ? ",\n" : "");
        put_json(out, record);
    }
}

void records_put_data(const Records *records, GString *out) {
    g_autoptr(GString) listings = g_string_new(NULL);
    g_autoptr(GHashTable) listing_positions = positions_new();
    g_autoptr(json_t) lines = json_array();
    g_autoptr(GHashTable) line_positions = positions_new();
    Store store = {listings, listing_positions, lines, line_positions};

    g_string_append(out, "<script type=\"application/json\" id=\"data\">{\"machines\":");
    put_json(out, json_object_get(records->results, "machines"));
    g_string_append(out, ",\n\"variants\":[");
    put_variants(out, json_object_get(records->results, "variants"), &store);
    g_string_append(out, "],\n\"listings\":[");
    g_string_append(out, listings->str);
    g_string_append(out, "],\n\"lines\":");
    put_json(out, lines);
    g_string_append(out, "}</script>\n");
}
