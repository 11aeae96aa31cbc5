// A run of blocks: prose, and cards that hold the figures.
#include "runner/report/html/page.h"

static const struct {
    const char *kind, *before, *after;
} prose_kinds[] = {
    {"heading", "<h4>", "</h4>\n"},
    {"text", "<p>", "</p>\n"},
    {"note", "<p class=\"note\">", "</p>\n"},
    {"finding", "<p class=\"finding\">", "</p>\n"},
    {"code", "<pre><code>", "</code></pre>\n"},
};

typedef gboolean PutFigure(const Page *page, const json_t *block);

static PutFigure *painter_of(const json_t *block) {
    if (field_is(block, "kind", "table"))
        return put_table;
    if (field_is(block, "kind", "bars"))
        return put_bars;
    return field_is(block, "kind", "curves") ? put_curves : NULL;
}

static gboolean is_picture(const json_t *block) {
    return painter_of(block) && !field_is(block, "kind", "table");
}

static void put_prose(GString *out, const json_t *block) {
    for (gsize i = 0; i < G_N_ELEMENTS(prose_kinds); i++)
        if (field_is(block, "kind", prose_kinds[i].kind))
            put_text(out, prose_kinds[i].before, field_text(block, "text"), prose_kinds[i].after);
}

// Takes the figure at `*next` and the notes under it. With nothing to show, it writes nothing.
static void put_figure(const Page *page, const json_t *blocks, size_t *next) {
    const json_t *block = json_array_get(blocks, (*next)++);
    gsize start = page->out->len;
    put_text(page->out, "<figure class=\"", field_text(block, "kind"), "\">");
    put_text(page->out, "<figcaption>", field_text(block, "title"), "");
    if (*field_text(block, "unit"))
        put_text(page->out, " <small>", field_text(block, "unit"), "</small>");
    g_string_append(page->out, "</figcaption>");
    if (!painter_of(block)(page, block)) {
        g_string_truncate(page->out, start);
        return;
    }
    while (field_is(json_array_get(blocks, *next), "kind", "note"))
        put_prose(page->out, json_array_get(blocks, (*next)++));
    g_string_append(page->out, "</figure>\n");
}

// The pictures that follow a table draw its figures, so they share its card.
static void put_card(const Page *page, const json_t *blocks, size_t *next) {
    gboolean gathers = !is_picture(json_array_get(blocks, *next));
    g_string_append(page->out, "<div class=\"card\">");
    put_figure(page, blocks, next);
    g_string_append(page->out, "<div class=\"pictures\">");
    while (gathers && is_picture(json_array_get(blocks, *next)))
        put_figure(page, blocks, next);
    g_string_append(page->out, "</div></div>\n");
}

void put_blocks(const Page *page, const json_t *blocks) {
    g_string_append(page->out, "<div class=\"blocks\">\n");
    for (size_t next = 0; next < json_array_size(blocks);) {
        if (painter_of(json_array_get(blocks, next)))
            put_card(page, blocks, &next);
        else
            put_prose(page->out, json_array_get(blocks, next++));
    }
    g_string_append(page->out, "</div>\n");
}
