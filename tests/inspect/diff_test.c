// `diff` on saved inspections and sweeps.
#include "tests/support/support.h"

#include <stdlib.h>

// "4x32 1x128" as the JSON of global loads.
static json_t *loads(const char *widths) {
    json_t *accesses = json_array();
    for (char *at = (char *)widths; *at;) {
        int count = (int)strtol(at, &at, 10), bits = (int)strtol(at + 1, &at, 10);
        json_array_append_new(accesses, json_pack("{ss ss si si ss}", "op", "ld", "space", "global",
                                                  "bits", bits, "count", count, "text", "LDG"));
    }
    return accesses;
}

static void save(const char *path, json_t *value) {
    ck_assert_int_eq(json_dump_file(value, path, 0), 0);
    json_decref(value);
}

static void save_inspection(const char *path, const char *name, const char *arch,
                            const char *widths) {
    save(path, json_pack("{si s[{ss ss ss sn so}]}", "format", 1, "kernels", "name", name, "symbol",
                         name, "arch", arch, "ptx", "sass", loads(widths)));
}

static const struct {
    const char *old, *new;
    int status;
    const char *says;
} WIDTHS[] = {
    {"1x128", "1x128", 0, "0 changes for the worse, 0 for the better"},
    {"1x128", "4x32", 1, "Narrowed"},
    {"4x32", "1x128", 0, "Widened"},
    {"2x128", "1x128 2x64", 1, "Narrowed"},
    {"1x128 7x32", "1x32", 1, "Narrowed"},
    {"1x128 1x32", "4x128 4x32", 0, "0 for the better"},
    {"4x128 1x32", "1x128 1x32", 0, "0 for the better"},
    {"1x128", "1x128 1x8", 0, "0 for the better"},
};

START_TEST(only_narrowing_fails) {
    save_inspection("old.json", "k", "sm_90", WIDTHS[_i].old);
    save_inspection("new.json", "k", "sm_90", WIDTHS[_i].new);
    g_auto(Outcome) outcome = ALIGNSWEEP("diff", "old.json", "new.json");
    assert_exit(outcome, WIDTHS[_i].status);
    assert_contains(outcome.out, WIDTHS[_i].says);
}
END_TEST

START_TEST(kernels_pair_across_signatures_and_architectures) {
    save_inspection("old.json", "k(float4*)", "sm_90", "1x128");
    save_inspection("new.json", "k(float*)", "sm_100", "4x32");
    g_auto(Outcome) outcome = ALIGNSWEEP("diff", "old.json", "new.json");
    assert_exit(outcome, 1);
    assert_contains(outcome.out, "architecture: sm_90 → sm_100");
}
END_TEST

typedef struct {
    const char *device, *status;
    double mib, gbps, noise;
} Sweep;

static void save_sweep(const char *path, Sweep sweep) {
    double bytes = sweep.mib * (1 << 20);
    json_t *run =
        json_pack("{ss sI sf sf sf}", "level", "dram", "bytes", (json_int_t)bytes, "seconds",
                  bytes / sweep.gbps / 1e9, "gbps", sweep.gbps, "noise", sweep.noise);
    json_t *variant = json_pack("{ss ss ss ss si s{} ss so sn s[o]}", "name", "v", "kernel", "v",
                                "study", "s", "arch", "sm_90", "machine", 0, "axes", "status",
                                sweep.status, "ptx", loads("1x128"), "sass", "runs", run);
    save(path, json_pack("{si s[{s{ss} s{ss}}] s[o]}", "format", 1, "machines", "toolkit", "nvrtc",
                         "13.0", "device", "name", sweep.device, "variants", variant));
}

static const struct {
    Sweep new;
    int status;
    const char *says;
} SWEEPS[] = {
    {{"A", "ok", 512, 2970, 0.002}, 0, "0 changes for the worse"},
    {{"A", "ok", 512, 2700, 0.002}, 1, "2700 GB/s (-10%)"},
    {{"A", "ok", 512, 2700, 0.05}, 0, "0 changes for the worse"},
    {{"B", "ok", 2048, 4000, 0.002}, 0, "device name: A → B"},
    {{"B", "ok", 128, 900, 0.002}, 1, "Slower"},
    {{"A", "wrong", 512, 3000, 0.002}, 1, "Broke"},
};

START_TEST(times_are_judged_against_the_noise) {
    save_sweep("old.json", (Sweep){"A", "ok", 512, 3000, 0.002});
    save_sweep("new.json", SWEEPS[_i].new);
    g_auto(Outcome) outcome = ALIGNSWEEP("diff", "old.json", "new.json");
    assert_exit(outcome, SWEEPS[_i].status);
    assert_contains(outcome.out, SWEEPS[_i].says);
}
END_TEST

START_TEST(an_expected_fault_is_no_change_from_not_running) {
    g_auto(Outcome) sweep = ALIGNSWEEP("overclaim", "--no-run", "--out", "unrun");
    assert_exit(sweep, 0);
    const char *paths[] = {"unrun", source_path("examples/h100")};
    g_auto(Outcome) outcome = ALIGNSWEEP("diff", paths[_i], paths[!_i]);
    assert_contains(outcome.out, "5 compared");
    assert_lacks(outcome.out, "Broke");
    assert_lacks(outcome.out, "Mended");
}
END_TEST

// The level of both runs, and the new speed against an old 3000 GB/s.
static const struct {
    const char *level;
    double gbps;
    int status;
} DRIFTS[] = {
    {"\"dram\"", 2800, 1},
    {"\"l2\"", 2800, 0},
    {"\"l2\"", 2600, 1},
    {"\"dram\", \"noisy\": true", 1500, 0},
};

START_TEST(drift_from_caches_and_a_busy_gpu_fail_no_gate) {
    const char *paths[] = {"old.json", "new.json"};
    for (int i = 0; i < 2; i++) {
        save_sweep(paths[i], (Sweep){"A", "ok", 16, i ? DRIFTS[_i].gbps : 3000, 0.002});
        g_autofree char *saved = read_file(paths[i]);
        g_autoptr(GString) text = g_string_new(saved);
        g_string_replace(text, "\"dram\"", DRIFTS[_i].level, 1);
        write_file(paths[i], text->str);
    }
    g_auto(Outcome) outcome = ALIGNSWEEP("diff", "old.json", "new.json");
    assert_exit(outcome, DRIFTS[_i].status);
}
END_TEST

static const struct {
    const char *new, *says;
} REFUSALS[] = {
    {"sweep.json", "an inspection and the other a sweep"},
    {"other.json", "no kernel or variant in common"},
    {"cut.json", "cut.json:1: damaged"},
    {"missing.json", "missing.json"},
    {NULL, "two files"},
};

START_TEST(what_cannot_be_compared_is_refused) {
    save_inspection("old.json", "k", "sm_90", "1x128");
    save_inspection("other.json", "other", "sm_90", "1x128");
    save_sweep("sweep.json", SWEEPS[0].new);
    write_file("cut.json", "{\"format\": 1, \"kernels\": [{\"na");
    g_auto(Outcome) outcome = ALIGNSWEEP("diff", "old.json", REFUSALS[_i].new);
    assert_exit(outcome, 2);
    assert_contains(outcome.err, REFUSALS[_i].says);
}
END_TEST

int main(void) {
    TCase *tests = scratch_case("diff");
    tcase_add_loop_test(tests, only_narrowing_fails, 0, G_N_ELEMENTS(WIDTHS));
    tcase_add_test(tests, kernels_pair_across_signatures_and_architectures);
    tcase_add_loop_test(tests, drift_from_caches_and_a_busy_gpu_fail_no_gate, 0,
                        G_N_ELEMENTS(DRIFTS));
    tcase_add_loop_test(tests, an_expected_fault_is_no_change_from_not_running, 0, 2);
    tcase_add_loop_test(tests, times_are_judged_against_the_noise, 0, G_N_ELEMENTS(SWEEPS));
    tcase_add_loop_test(tests, what_cannot_be_compared_is_refused, 0, G_N_ELEMENTS(REFUSALS));
    return run_case(tests);
}
