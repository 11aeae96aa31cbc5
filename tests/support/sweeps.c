#include "tests/support/sweeps.h"

void use_fake_driver(void) {
    g_setenv("LD_LIBRARY_PATH", build_path("tests/bin/fake"), TRUE);
    g_setenv("FAKE_CUDA_KERNELS", build_path("tests/bin/kernels.so"), TRUE);
}

json_t *results_printed(int status, const char *const *argv) {
    g_auto(Outcome) outcome = run_program(argv);
    assert_exit(outcome, status);
    return parse_json(outcome.out);
}

json_t *records_of(const json_t *results) {
    return json_object_get(results, "variants");
}

json_t *record_named(const json_t *results, const char *name) {
    json_t *record = json_array_find_by(records_of(results), "name", name);
    ck_assert_msg(record, "no record %s", name);
    return record;
}

json_t *run_at(const json_t *record, const char *level) {
    json_t *run = json_array_find_by(json_object_get(record, "runs"), "level", level);
    ck_assert_msg(run, "%s has no run at %s", field_text(record, "name"), level);
    return run;
}

gint64 bits_moved(const json_t *record, const char *level, const char *op) {
    gint64 bits = 0;
    size_t i;
    json_t *access;
    json_array_foreach(json_object_get(record, level), i, access) {
        if (field_is(access, "op", op))
            bits += field_integer(access, "bits") * field_integer(access, "count");
    }
    return bits;
}

void assert_planted_flaws_are_caught(void) {
    static const char *const reasons[][2] = {
        {"planted_wrong", "out[5] holds the bytes"},
        {"planted_unwritten", "left out[4] unwritten"},
        {"planted_past_end", "wrote past the end of out"},
        {"planted_before_start", "wrote before the start of out"},
        {"planted_input", "changed the input in[2]"},
        {"planted_only_large", "out[200000] holds"},
    };
    g_autoptr(json_t) results =
        RESULTS(1, "planted", "--templates", source_path("tests/data/planted"));
    for (gsize i = 0; i < G_N_ELEMENTS(reasons); i++) {
        const json_t *record = record_named(results, reasons[i][0]);
        assert_status(results, reasons[i][0], "wrong");
        assert_contains(field_text(record, "reason"), reasons[i][1]);
        ck_assert_uint_eq(json_array_size(json_object_get(record, "runs")), 0);
    }
    assert_status(results, "planted_none", "ok");
}

char *unwrapped(const char *text) {
    g_autoptr(GRegex) spaces = g_regex_new("\\s+", 0, 0, NULL);
    return g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
}

void assert_fits_100_columns(const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        ck_assert_msg(g_utf8_strlen(*line, -1) <= 100, "too long: %s", *line);
}
