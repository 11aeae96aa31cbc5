// Sweeps that run nothing: real NVRTC and nvdisasm, and the cache.
#include "runner/compile/toolkit.h"
#include "tests/support/sweeps.h"

#include <glib/gstdio.h>
#include <unistd.h>

static gint64 only_load(const json_t *record, const char *level, const char *key) {
    return field_integer(json_array_find_by(json_object_get(record, level), "op", "ld"), key);
}

START_TEST(the_puzzle_lowers_three_ways) {
    static const struct {
        const char *name;
        int count, bits;
    } loads[] = {{"puzzle_scalar", 1, 32}, {"puzzle_unaligned", 4, 32}, {"puzzle_aligned", 1, 128}};
    g_autoptr(json_t) results = RESULTS(0, "puzzle", "--no-run");
    for (gsize i = 0; i < G_N_ELEMENTS(loads); i++) {
        const json_t *record = record_named(results, loads[i].name);
        assert_status(results, loads[i].name, "compiled");
        ck_assert_int_eq(only_load(record, "ptx", "count"), loads[i].count);
        ck_assert_int_eq(only_load(record, "sass", "count"), loads[i].count);
        ck_assert_int_eq(only_load(record, "sass", "bits"), loads[i].bits);
    }
}

START_TEST(each_main_path_moves_exactly_one_vector) {
    g_autoptr(json_t) results = RESULTS(0, "matrix", "--no-run", "--arch", "sm_90,sm_100",
                                        "--templates", source_path("examples/templates"));
    ck_assert_uint_eq(json_array_size(records_of(results)), (size_t)2 * (137 + 9));
    size_t i;
    json_t *record;
    json_array_foreach(records_of(results), i, record) {
        const json_t *axes = json_object_get(record, "axes");
        const char *dtype = field_text(axes, "dtype");
        gint64 element = dtype[0] == 'e' ? 8 : strtol(strpbrk(dtype, "1368"), NULL, 10);
        gint64 bits = element * field_integer(axes, "width");
        ck_assert_msg(bits_moved(record, "ptx", "ld") == bits &&
                          bits_moved(record, "ptx", "st") == bits &&
                          bits_moved(record, "sass", "ld") == bits &&
                          bits_moved(record, "sass", "st") == bits,
                      "%s on %s", field_text(record, "name"), field_text(record, "arch"));
    }
}

static const char *const BROKEN_KERNELS[][2] = {
    {"out[0] = undeclared;", "undeclared"},
    {"#include <not_in_any_toolkit.h>", "has no header not_in_any_toolkit.h"},
    {"#include \"/etc/hostname\"", "only the toolkit's headers"},
    {"asm volatile(\"not.an.instruction;\");", "ptxas"},
};

START_TEST(a_broken_kernel_does_not_sink_its_batch) {
    g_autofree char *study = g_strdup_printf(
        "local elementwise, sweep = require 'elementwise', require 'sweep'\n"
        "local function shape(v)\n"
        "  return { kernel = v.kernel, dtype = sweep.dtype('f32'), width = 4, claim = 16 } end\n"
        "return { question = '', axes = { { name = 'k', values = { 1, 2, 3, 4, 5 } } },\n"
        "  kernel = function(v)\n"
        "    return elementwise.kernel(shape(v), { first = v.k == 3 and [==[%s]==] or nil }) end,\n"
        "  job = function(v) return elementwise.job(shape(v)) end }",
        BROKEN_KERNELS[_i][0]);
    write_file("t/studies/mine.lua", study);
    g_autoptr(json_t) results = RESULTS(1, "mine", "--no-run", "--templates", "t");
    assert_status(results, "mine_3", "compile-error");
    assert_contains(field_text(record_named(results, "mine_3"), "reason"), BROKEN_KERNELS[_i][1]);
    assert_status(results, "mine_2", "compiled");
    ck_assert_int_eq(bits_moved(record_named(results, "mine_4"), "sass", "ld"), 128);
}

START_TEST(a_false_size_or_alignment_is_caught) {
    write_file("t/dtypes/liar.lua", _i ? "return { ctype = 'float', size = 8, align = 4 }"
                                       : "return { ctype = 'double', size = 8, align = 4 }");
    g_auto(Outcome) run =
        ALIGNSWEEP("matrix", "--no-run", "--templates", "t", "--dtype", "liar", "--width", "1");
    assert_exit(run, 1);
    assert_contains(run.out, "dtype liar declares a false size or align");
}

static const char *const USERS_DTYPES[] = {
    "return { ctype = 'uint16_t', size = 2, align = 2, include = 'stdint.h' }",
    "return { ctype = '__int128', size = 16, align = 16 }",
    "return { ctype = 'Vector', size = 8, align = 4, declare = 'struct Vector { int8_t a; float b; };' }",
    "return { ctype = 'Big', size = 64, align = 64, declare = 'struct alignas(64) Big { int a[16]; };' }",
};

START_TEST(common_types_compile_and_fit_the_terminal) {
    write_file("t/dtypes/mine.lua", USERS_DTYPES[_i]);
    g_auto(Outcome) run = ALIGNSWEEP("matrix", "--no-run", "--templates", "t", "--dtype", "mine");
    assert_exit(run, 0);
    assert_contains(run.out, "claim 32");
    assert_fits_100_columns(run.out);
}

START_TEST(a_broken_reference_shows_without_a_gpu) {
    write_file("t/dtypes/mine.lua",
               "return { ctype = 'int', size = 4, align = 4, make = 'nonsense' }");
    g_auto(Outcome) run =
        ALIGNSWEEP("matrix", "--no-run", "--templates", "t", "--dtype", "mine", "--width", "1");
    assert_exit(run, 1);
    assert_contains(run.out, "in the job's reference or inputs");
}

START_TEST(without_a_disassembler_there_is_ptx_and_advice) {
    g_autoptr(json_t) cached_with_sass = RESULTS(0, "puzzle", "--no-run");
    g_setenv("ALIGNSWEEP_NVDISASM", _i ? "/bin/false" : "", TRUE);
    g_auto(Outcome) run = ALIGNSWEEP("puzzle", "--no-run", "--format", "json");
    assert_exit(run, 0);
    assert_contains(run.err, _i ? "/bin/false failed" : HOW_TO_GET_SASS);
    g_autoptr(json_t) results = parse_json(run.out);
    ck_assert(json_is_null(json_object_get(record_named(results, "puzzle_aligned"), "sass")));
    ck_assert_int_eq(bits_moved(record_named(results, "puzzle_aligned"), "ptx", "ld"), 128);
}

// A disassembler that counts its runs shows whether a sweep compiled anything.
static void count_compilations(void) {
    g_unsetenv("ALIGNSWEEP_NVDISASM");
    g_autoptr(Toolkit) toolkit = toolkit_find(NULL, NULL);
    g_autofree char *script =
        g_strdup_printf("#!/bin/sh\n[ \"$1\" = --version ] || printf x >>count\nexec '%s' \"$@\"\n",
                        toolkit->nvdisasm);
    write_file("counting", script);
    g_chmod("counting", 0755);
    g_setenv("ALIGNSWEEP_NVDISASM", "./counting", TRUE);
}

static gboolean compiles(const char *const *argv) {
    write_file("count", "");
    g_autoptr(json_t) results = results_printed(0, argv);
    ck_assert_int_eq(bits_moved(record_named(results, "puzzle_aligned"), "sass", "ld"), 128);
    g_autofree char *count = read_file("count");
    return *count != '\0';
}
#define COMPILES(...)                                                                              \
    compiles((const char *[]){build_path("alignsweep"), "puzzle", "--no-run", "--format", "json",  \
                              __VA_ARGS__})

START_TEST(the_cache_serves_only_what_is_unchanged) {
    count_compilations();
    ck_assert(COMPILES(NULL));
    ck_assert(!COMPILES(NULL));
    ck_assert(!COMPILES("--set", "way=aligned", NULL));
    ck_assert(COMPILES("--no-cache", NULL));
    ck_assert(COMPILES("--arch", "sm_80", NULL));
    write_file("t/dtypes/f32.lua", "return { ctype = 'float', size = 4, align = 4, op = '-x' }");
    ck_assert(COMPILES("--templates", "t", NULL));
    count_compilations();
    ck_assert(COMPILES(NULL));
}

START_TEST(the_cache_sees_a_changed_header) {
    count_compilations();
    g_autoptr(Toolkit) real = toolkit_find(NULL, NULL);
    g_autofree char *libraries = g_path_get_dirname(real->nvrtc);
    write_file("my toolkit/include/outer.h", "#include \"inner.h\"\n");
    write_file("my toolkit/include/inner.h", "#define STEP 1\n");
    ck_assert_int_eq(symlink(libraries, "my toolkit/lib"), 0);
    write_file(
        "t/dtypes/f32.lua",
        "return { ctype = 'float', size = 4, align = 4, include = 'outer.h', op = 'x + STEP' }");
    ck_assert(COMPILES("--templates", "t", "--cuda", "my toolkit", NULL));
    ck_assert(!COMPILES("--templates", "t", "--cuda", "my toolkit", NULL));
    write_file("my toolkit/include/inner.h", "#define STEP 2\n");
    ck_assert(COMPILES("--templates", "t", "--cuda", "my toolkit", NULL));
}

START_TEST(a_damaged_cache_is_rebuilt) {
    count_compilations();
    ck_assert(COMPILES(NULL));
    g_auto(Outcome) damage = RUN("find", "cache", "-type", "f", "-exec", "sed", "-i",
                                 _i ? "s/128/256/g" : "d", "{}", "+");
    assert_exit(damage, 0);
    ck_assert(COMPILES(NULL));
    ck_assert(!COMPILES(NULL));
}

START_TEST(a_cache_that_cannot_keep_entries_only_costs_time) {
    count_compilations();
    if (_i)
        g_setenv("ALIGNSWEEP_CACHE_MIB", "0", TRUE);
    else
        write_file("cache", "a file where the folder should be");
    ck_assert(COMPILES(NULL));
    ck_assert(COMPILES(NULL));
}

START_TEST(runs_at_once_share_the_cache) {
    g_auto(Outcome) race =
        RUN("sh", "-c", "for k in 1 2 3; do \"$0\" puzzle --no-run --format json >$k & done; wait",
            build_path("alignsweep"));
    g_auto(Outcome) warm = ALIGNSWEEP("puzzle", "--no-run", "--format", "json");
    assert_exit(warm, 0);
    for (const char *name = "1\0002\0003\0"; *name; name += 2) {
        g_autofree char *printed = read_file(name);
        ck_assert(g_str_equal(printed, warm.out));
    }
    g_auto(Outcome) folders = RUN("sh", "-c", "ls alignsweep-results/*/results.json | wc -l");
    ck_assert_str_eq(folders.out, "4\n");
}

int main(void) {
    TCase *tests = scratch_case("compiling");
    tcase_add_test(tests, the_puzzle_lowers_three_ways);
    tcase_add_test(tests, each_main_path_moves_exactly_one_vector);
    tcase_add_loop_test(tests, a_broken_kernel_does_not_sink_its_batch, 0,
                        G_N_ELEMENTS(BROKEN_KERNELS));
    tcase_add_loop_test(tests, a_false_size_or_alignment_is_caught, 0, 2);
    tcase_add_loop_test(tests, common_types_compile_and_fit_the_terminal, 0,
                        G_N_ELEMENTS(USERS_DTYPES));
    tcase_add_test(tests, a_broken_reference_shows_without_a_gpu);
    tcase_add_loop_test(tests, without_a_disassembler_there_is_ptx_and_advice, 0, 2);
    tcase_add_test(tests, the_cache_serves_only_what_is_unchanged);
    tcase_add_test(tests, the_cache_sees_a_changed_header);
    tcase_add_loop_test(tests, a_damaged_cache_is_rebuilt, 0, 2);
    tcase_add_loop_test(tests, a_cache_that_cannot_keep_entries_only_costs_time, 0, 2);
    tcase_add_test(tests, runs_at_once_share_the_cache);
    return run_case(tests);
}
