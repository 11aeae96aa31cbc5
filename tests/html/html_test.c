// The markup of the HTML report. browser_test.py tests what a reader sees and does.
#include "runner/report/html/html.h"
#include "tests/support/support.h"

static json_t *load_sample(void) {
    g_autofree char *text = read_file(source_path("tests/html/sample.json"));
    return parse_json(text);
}

// Without the style and the script, whose words would satisfy a search.
static char *body_of(const json_t *sample) {
    g_autoptr(GString) page = g_string_new(NULL);
    render_html(page, json_object_get(sample, "view"), json_object_get(sample, "results"));
    *g_strrstr(page->str, "<script>") = '\0';
    return g_strdup(strstr(page->str, "<body>"));
}

static char *sample_body(void) {
    g_autoptr(json_t) sample = load_sample();
    return body_of(sample);
}

static char *curve_body(const char *points) {
    g_autoptr(json_t) sample = json_pack("{s{s[{ss s[{so}]}]}}", "view", "preface", "kind",
                                         "curves", "series", "points", parse_json(points));
    return body_of(sample);
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

START_TEST(findings_of_all_sections_precede_every_figure) {
    g_autofree char *body = sample_body();
    *strstr(body, "class=\"study\"") = '\0';
    assert_contains(body, "Two made-up GPUs");
    assert_contains(body, "Wide wins on the first GPU.");
    assert_contains(body, "The period is 128 bytes.");
    ck_assert_int_eq(occurrences(body, "<h3>first GPU</h3>"), 2);
    assert_lacks(body, "second GPU");
    assert_contains(body, "FAILED broken");
}

START_TEST(a_cell_leads_to_the_record_of_its_own_machine) {
    g_autofree char *body = sample_body();
    assert_contains(body, "<a href=\"#variant-1\">fast");
    assert_contains(body, "<a href=\"#variant-4\">elsewhere");
    assert_contains(body, "<a>unknown");
}

START_TEST(a_listing_is_stored_once) {
    g_autofree char *body = sample_body();
    ck_assert_int_eq(occurrences(body, "// wide source"), 1);
    ck_assert_int_eq(occurrences(body, "{\"source\":"), 3);
    ck_assert_int_eq(occurrences(body, "EXIT;"), 1);
}

START_TEST(bars_start_at_zero_and_may_pass_the_ceiling) {
    g_autofree char *body = sample_body();
    assert_contains(body, "--ceiling:75.00%");
    assert_contains(body, "width:25.00%\"></b></i><data>1000 <small>33%");
    assert_contains(body, "width:100.00%\"></b></i><data>4000 <small>133%");
    assert_contains(body, "width:0.00%\"></b></i><data></data>");
}

START_TEST(a_far_ceiling_does_not_flatten_a_curve) {
    g_autoptr(json_t) sample = load_sample();
    g_autofree char *text = json_to_line(sample);
    g_autoptr(GString) changed = g_string_new(text);
    g_string_replace(changed, "\"ceiling\": 3000", "\"ceiling\": 9000", 0);
    g_autoptr(json_t) far = parse_json(changed->str);
    g_autofree char *near_body = body_of(sample), *far_body = body_of(far);
    assert_contains(near_body, "<line class=\"ceiling\" x2=\"100%\" y1=\"0.00%\"");
    assert_lacks(far_body, "<line class=\"ceiling\"");
    assert_contains(far_body, "ceiling 9000, above the plot");
    assert_contains(far_body, "M0.00 0.00L25.00 100.00");
}

START_TEST(a_long_table_folds_but_keeps_every_row) {
    json_t *rows = json_array();
    for (int i = 0; i < 250; i++)
        json_array_append_new(rows, json_pack("[{ss}]", "text", "cell"));
    g_autoptr(json_t) sample = json_pack("{s{s[{ss s[{}] so}]}}", "view", "preface", "kind",
                                         "table", "columns", "rows", rows);
    g_autofree char *body = body_of(sample);
    ck_assert_int_eq(occurrences(body, "<td>"), 250);
    ck_assert_int_eq(occurrences(strstr(body, "<tbody class=\"rest\">"), "<td>"), 50);
    assert_contains(body, "Show all 250 rows");
}

START_TEST(pictures_of_nothing_are_left_out) {
    g_autofree char *body = sample_body();
    assert_lacks(body, "No bars");
    assert_lacks(body, "No points");
    ck_assert_int_eq(occurrences(body, "<figure"), occurrences(body, "</figure>"));
}

#define POINT(x, y) "{\"x\": " #x ", \"y\": " #y "}"
static const struct {
    const char *points, *path;
} curves[] = {
    // A point without a figure leaves a gap.
    {"[" POINT(0, 3000) "," POINT(64, 2000) "," POINT(128, null) "," POINT(256, 2500) "]",
     "\"M0.00 0.00L25.00 100.00M100.00 50.00\""},
    // Powers of two are evenly spaced.
    {"[" POINT(1, 0) "," POINT(2, 5) "," POINT(4, 10) "]",
     "\"M0.00 100.00L50.00 50.00L100.00 0.00\""},
    // Noise stays flat.
    {"[" POINT(0, 1000) "," POINT(8, 999) "]", "\"M0.00 0.00L100.00 1.00\""},
    {"[" POINT(0, 0) "]", "\"M50.00 100.00\""},
    {"[" POINT(-1e308, 1e308) "," POINT(1e308, -1e308) "]", "class=\"line\""},
};

START_TEST(curves_fit_their_points) {
    g_autofree char *body = curve_body(curves[_i].points);
    assert_contains(body, curves[_i].path);
}

// Appends to every string but those that choose a block's kind.
static void add_markup(json_t *value) {
    const char *key;
    json_t *child;
    for (size_t i = 0; i < json_array_size(value); i++)
        add_markup(json_array_get(value, i));
    json_object_foreach(value, key, child) {
        if (!g_str_equal(key, "kind"))
            add_markup(child);
    }
    if (json_is_string(value)) {
        g_autofree char *text = g_strconcat(json_string_value(value), "\"x='<evil></script>", NULL);
        json_string_set(value, text);
    }
}

START_TEST(all_text_stays_text) {
    g_autoptr(json_t) sample = load_sample();
    g_autofree char *plain = body_of(sample);
    add_markup(sample);
    g_autofree char *marked = body_of(sample);
    ck_assert_int_eq(occurrences(marked, "<"), occurrences(plain, "<"));
    *strstr(marked, "<script") = '\0';
    assert_contains(marked, "fast&quot;x=&apos;&lt;evil&gt;");
    assert_lacks(marked, "\"x=");
}

int main(void) {
    TCase *tests = scratch_case("html");
    tcase_add_test(tests, findings_of_all_sections_precede_every_figure);
    tcase_add_test(tests, a_cell_leads_to_the_record_of_its_own_machine);
    tcase_add_test(tests, a_listing_is_stored_once);
    tcase_add_test(tests, bars_start_at_zero_and_may_pass_the_ceiling);
    tcase_add_test(tests, a_far_ceiling_does_not_flatten_a_curve);
    tcase_add_test(tests, a_long_table_folds_but_keeps_every_row);
    tcase_add_test(tests, pictures_of_nothing_are_left_out);
    tcase_add_loop_test(tests, curves_fit_their_points, 0, G_N_ELEMENTS(curves));
    tcase_add_test(tests, all_text_stays_text);
    return run_case(tests);
}
