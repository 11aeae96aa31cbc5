// Curves as SVG. Positions are percentages, so a plot fits any width while its text keeps its size.
#include "runner/report/html/page.h"

#include <math.h>

enum { MOST_X_STEPS = 8, MOST_Y_STEPS = 5, MOST_TICKS = 16 };

// A series has a shape and a dash (in report.css) as well as a colour.
static const char *const markers[] = {"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
                                      "M-3.5-3.5h7v7h-7z",
                                      "M0-5 4.5 3.5h-9z",
                                      "M0-5 5 0 0 5-5 0z",
                                      "M0 5 4.5-3.5h-9z",
                                      "M-4.5-4.5h9l-9 9h9z"};

typedef struct {
    double low, high, step; // exponents of two, if logarithmic
    gboolean logarithmic;
} Axis;

typedef struct {
    Axis x, y;
} Axes;

static gboolean is_measured(const json_t *point) {
    return json_is_number(json_object_get(point, "x")) &&
           json_is_number(json_object_get(point, "y"));
}

static void include(Axis *axis, double value) {
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

static void round_out(Axis *axis, double step) {
    *axis = (Axis){floor(axis->low / step) * step, ceil(axis->high / step) * step, step,
                   axis->logarithmic};
}

// Offsets and sizes are binary, so the ticks are too.
static void fit_x(Axis *axis) {
    if (axis->logarithmic)
        *axis = (Axis){log2(axis->low), log2(axis->high), 0, TRUE};
    if (axis->high == axis->low)
        *axis = (Axis){axis->low - 1, axis->high + 1, 0, axis->logarithmic};
    double span = axis->high - axis->low;
    double step = exp2(ceil(log2(span / MOST_X_STEPS)));
    round_out(axis, span >= 1 ? fmax(step, 1) : step);
}

// The axis spans at least a tenth of its top, so that noise does not look like a signal.
static void fit_y(Axis *axis) {
    include(axis, axis->high * 0.9);
    if (axis->high == axis->low)
        axis->high++;
    double least = (axis->high - axis->low) / MOST_Y_STEPS;
    double unit = pow(10, floor(log10(least)));
    round_out(axis, unit * (least <= 2 * unit ? 2 : least <= 5 * unit ? 5 : 10));
}

// Returns whether there is any point to draw. Powers of two alone get a logarithmic x axis.
static gboolean fit_axes(const json_t *block, Axes *axes) {
    *axes = (Axes){{INFINITY, -INFINITY, 0, TRUE}, {INFINITY, -INFINITY, 0, FALSE}};
    const json_t *series = json_object_get(block, "series");
    for (size_t s = 0; s < json_array_size(series); s++) {
        const json_t *points = json_object_get(json_array_get(series, s), "points");
        for (size_t i = 0; i < json_array_size(points); i++) {
            const json_t *point = json_array_get(points, i);
            if (!is_measured(point))
                continue;
            int exponent = 0;
            axes->x.logarithmic &= frexp(field_number(point, "x"), &exponent) == 0.5;
            include(&axes->x, field_number(point, "x"));
            include(&axes->y, field_number(point, "y"));
        }
    }
    if (axes->x.low > axes->x.high)
        return FALSE;
    // A ceiling far above the points would flatten them.
    double ceiling = field_number(block, "ceiling");
    if (ceiling > 0 && ceiling <= 1.15 * axes->y.high)
        include(&axes->y, ceiling);
    fit_x(&axes->x);
    fit_y(&axes->y);
    return TRUE;
}

static double share_of(const Axis *axis, double value) {
    return ((axis->logarithmic ? log2(value) : value) - axis->low) / (axis->high - axis->low);
}

static gboolean tick_at(const Axis *axis, int index, double *value) {
    double position = axis->low + index * axis->step;
    *value = axis->logarithmic ? exp2(position) : position;
    return index < MOST_TICKS && position < axis->high + axis->step / 2;
}

static void put_rule(GString *out, const char *class, double share) {
    put_text(out, "<line class=\"", class, "\" x2=\"100%\"");
    put_percent(out, " y1=\"", 1 - share, "%\"");
    put_percent(out, " y2=\"", 1 - share, "%\"/>");
}

static void put_grid(GString *out, const Axes *axes) {
    double value = 0;
    for (int i = 0; tick_at(&axes->y, i, &value); i++) {
        put_rule(out, "grid", share_of(&axes->y, value));
        put_percent(out, "<text class=\"y\" x=\"-8\" y=\"", 1 - share_of(&axes->y, value), "%\">");
        put_value(out, "", value, "</text>");
    }
    for (int i = 0; tick_at(&axes->x, i, &value); i++) {
        put_percent(out, "<line class=\"grid\" y2=\"100%\" x1=\"", share_of(&axes->x, value),
                    "%\"");
        put_percent(out, " x2=\"", share_of(&axes->x, value), "%\"/>");
        put_percent(out, "<text y=\"100%\" dy=\"18\" x=\"", share_of(&axes->x, value), "%\">");
        put_value(out, "", value, "</text>");
    }
}

// Writes the point's two coordinates between the three pieces of markup.
static void put_position(GString *out, const Axes *axes, const json_t *point, const char *before,
                         const char *between, const char *after) {
    put_percent(out, before, share_of(&axes->x, field_number(point, "x")), between);
    put_percent(out, "", 1 - share_of(&axes->y, field_number(point, "y")), after);
}

// A point without a figure leaves a gap.
static void put_line(GString *out, const Axes *axes, const json_t *points) {
    g_string_append(out, "<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\">"
                         "<path class=\"line\" d=\"");
    for (size_t i = 0; i < json_array_size(points); i++) {
        gboolean joined = i > 0 && is_measured(json_array_get(points, i - 1));
        if (is_measured(json_array_get(points, i)))
            put_position(out, axes, json_array_get(points, i), joined ? "L" : "M", " ", "");
    }
    g_string_append(out, "\"/></svg>\n");
}

static void put_series(const Page *page, const Axes *axes, const json_t *series, size_t style) {
    const json_t *points = json_object_get(series, "points");
    g_string_append_printf(page->out, "<g class=\"series-%zu\">", style);
    put_line(page->out, axes, points);
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        if (!is_measured(point))
            continue;
        open_link(page, point);
        put_text(page->out, "<title>", field_text(series, "label"), "");
        put_value(page->out, " at ", field_number(point, "x"), "");
        put_value(page->out, ": ", field_number(point, "y"), "</title>");
        put_position(page->out, axes, point, "<svg x=\"", "%\" y=\"", "%\">");
        put_text(page->out, "<path class=\"marker\" d=\"", markers[style], "\"/></svg></a>\n");
    }
    g_string_append(page->out, "</g>");
}

static void put_key(GString *out, const json_t *series, double ceiling, gboolean drawn) {
    g_string_append(out, "<p class=\"key\">");
    for (size_t i = 0; i < json_array_size(series); i++) {
        size_t style = i % G_N_ELEMENTS(markers);
        g_string_append_printf(out,
                               "<span><svg class=\"series-%zu\" viewBox=\"-18 -6 36 12\">"
                               "<path class=\"line\" d=\"M-18 0h36\"/>"
                               "<path class=\"marker\" d=\"%s\"/></svg>",
                               style, markers[style]);
        put_text(out, "", field_text(json_array_get(series, i), "label"), "</span> ");
    }
    if (drawn)
        put_value(out, "<span class=\"ceiling\">ceiling ", ceiling, "</span>");
    else if (ceiling > 0)
        put_value(out, "<span>↑ ceiling ", ceiling, ", above the plot</span>");
    g_string_append(out, "</p>");
}

gboolean put_curves(const Page *page, const json_t *block) {
    const json_t *series = json_object_get(block, "series");
    double ceiling = field_number(block, "ceiling");
    Axes axes;
    if (!fit_axes(block, &axes))
        return FALSE;
    g_string_append(page->out, "<div><svg>");
    put_grid(page->out, &axes);
    gboolean ceiling_fits = ceiling > 0 && ceiling <= axes.y.high;
    if (ceiling_fits)
        put_rule(page->out, "ceiling", share_of(&axes.y, ceiling));
    for (size_t i = 0; i < json_array_size(series); i++)
        put_series(page, &axes, json_array_get(series, i), i % G_N_ELEMENTS(markers));
    put_text(page->out, "</svg></div><p class=\"x-label\">", field_text(block, "x_label"), "</p>");
    put_key(page->out, series, ceiling, ceiling_fits);
    return TRUE;
}
