// Bars from zero, against the ceiling.
#include "runner/report/html/page.h"

#include <math.h>

static void put_bar(const Page *page, const json_t *bar, double ceiling, double longest) {
    double value = field_number(bar, "value");
    open_link(page, bar);
    put_text(page->out, "<span>", field_text(bar, "label"), "</span>");
    put_percent(page->out, "<i><b style=\"width:", value / longest, "%\"></b></i><data>");
    if (json_is_number(json_object_get(bar, "value"))) {
        put_value(page->out, "", value, "");
        if (ceiling > 0)
            put_value(page->out, " <small>", round(100 * value / ceiling), "%</small>");
    }
    g_string_append(page->out, "</data></a>\n");
}

gboolean put_bars(const Page *page, const json_t *block) {
    const json_t *bars = json_object_get(block, "bars");
    double ceiling = field_number(block, "ceiling"), longest = ceiling;
    for (size_t i = 0; i < json_array_size(bars); i++)
        longest = fmax(longest, field_number(json_array_get(bars, i), "value"));

    if (ceiling > 0)
        put_percent(page->out, "<div style=\"--ceiling:", ceiling / longest, "%\">");
    else
        g_string_append(page->out, "<div>");
    for (size_t i = 0; i < json_array_size(bars); i++)
        put_bar(page, json_array_get(bars, i), ceiling, longest);
    g_string_append(page->out, "</div>");
    if (ceiling > 0)
        put_value(page->out, "<p class=\"key\"><span class=\"ceiling\">ceiling ", ceiling,
                  "</span></p>");
    return json_array_size(bars) > 0;
}
