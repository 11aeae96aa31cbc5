// Blocks as GitHub-flavoured Markdown.
#include "runner/report/blocks.h"

// An underscore inside a word is no markup, and variant names are full of them.
static gboolean is_markup(const char *start, const char *c) {
    if (*c == '_')
        return c == start || !g_ascii_isalnum(c[-1]) || !g_ascii_isalnum(c[1]);
    return strchr(c == start ? "\\`*[]<>|&~#$+-=" : "\\`*[]<>|&~#$", *c) != NULL;
}

static void put(GString *out, const char *before, const char *text, const char *after) {
    g_string_append(out, before);
    for (const char *c = text; *c; c++) {
        if (is_markup(text, c))
            g_string_append_c(out, '\\');
        g_string_append_c(out, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
    g_string_append(out, after);
}

// The fence is longer than any run of backticks inside.
static void put_code(GString *out, const char *text) {
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(text, fence->str))
        g_string_append(fence, "```");
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    g_string_append_printf(out, "%s\n%s\n%s\n\n", fence->str, trimmed, fence->str);
}

static void put_row(GString *out, const json_t *row, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const json_t *cell = json_array_get(row, i);
        put(out, "| ", field_text(cell, "text"), " ");
        if (*field_text(cell, "detail"))
            put(out, "· ", field_text(cell, "detail"), " ");
    }
    g_string_append(out, "|\n");
}

static void put_table(GString *out, const json_t *table) {
    const json_t *columns = json_object_get(table, "columns");
    const json_t *rows = json_object_get(table, "rows");
    if (*field_text(table, "title"))
        put(out, "**", field_text(table, "title"), "**\n\n");
    put_row(out, columns, json_array_size(columns));
    for (size_t i = 0; i < json_array_size(columns); i++) {
        gboolean right = json_is_true(json_object_get(json_array_get(columns, i), "right"));
        g_string_append(out, right ? "| ---: " : "| --- ");
    }
    g_string_append(out, "|\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_row(out, json_array_get(rows, i), json_array_size(columns));
    g_string_append_c(out, '\n');
}

void render_markdown(GString *out, const json_t *blocks) {
    for (size_t i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        const char *kind = field_text(block, "kind"), *text = field_text(block, "text");
        gboolean list_goes_on = field_is(json_array_get(blocks, i + 1), "kind", "finding");
        if (g_str_equal(kind, "table"))
            put_table(out, block);
        else if (g_str_equal(kind, "code"))
            put_code(out, text);
        else if (g_str_equal(kind, "heading"))
            put(out, "## ", text, "\n\n");
        else if (g_str_equal(kind, "finding"))
            put(out, "- ", text, list_goes_on ? "\n" : "\n\n");
        else if (*text)
            put(out, "", text, "\n\n");
    }
}
