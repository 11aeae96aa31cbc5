// Every generated kernel, run on the CPU under the address and alignment sanitizers. Each buffer is
// an allocation of its exact size, aligned no better than the kernel claims.
#include "gen/selection.h"
#include "gen/variant.h"
#include "runner/gpu/job.h"
#include "tests/support/support.h"

#include <dlfcn.h>
#include <sanitizer/asan_interface.h>

static const guint64 COUNTS[] = {1, 2, 15, 17, 251, 1023, 4099, 9001};
enum { BOUNDARY = 256, POISON = 0xA5 };

static void *kernels;

static void launch(const json_t *checker, const char *suffix, const Launch *work) {
    g_autofree char *name = g_strconcat(field_text(checker, "name"), suffix, NULL);
    void (*cpu_launch)(void *, unsigned, unsigned, const void *) = dlsym(kernels, "cpu_launch");
    ck_assert_msg(dlsym(kernels, name), "no kernel %s", name);
    cpu_launch(dlsym(kernels, name), work->blocks, work->threads, work->parameters);
}

typedef struct {
    void *blocks[MOST_PARAMETERS];
    char *starts[MOST_PARAMETERS];
    Launch launch;
} Arrays;

static Arrays prepare(const json_t *description, const Job *job, const Layout *layout) {
    Arrays arrays = {.launch = job_launch(job, layout, 0)};
    for (guint i = 0; i < job->buffer_count; i++) {
        const json_t *buffer = json_array_get(json_object_get(description, "buffers"), i);
        gsize offset =
            job->buffers[i].offset ? job->buffers[i].offset : (gsize)field_integer(buffer, "claim");
        gsize bytes = layout->end[i] - layout->start[i];
        ck_assert_int_eq(posix_memalign(&arrays.blocks[i], BOUNDARY, offset + bytes), 0);
        ASAN_POISON_MEMORY_REGION(arrays.blocks[i], offset);
        arrays.starts[i] = memset((char *)arrays.blocks[i] + offset, POISON, bytes);
        arrays.launch.parameters[i] = (guint64)arrays.starts[i];

        Launch fill = {1, 1, {(guint64)arrays.starts[i], layout->elements[i], layout->items}};
        memcpy(fill.parameters + 3, job->scalars, job->scalar_count * sizeof *job->scalars);
        g_autofree char *suffix = g_strdup_printf("_fill%u", i);
        if (job->buffers[i].fill)
            launch(json_object_get(description, "checker"), suffix, &fill);
    }
    return arrays;
}

static void check_count(const Variant *variant, const json_t *description, guint64 count) {
    const json_t *checker = json_object_get(description, "checker");
    Job job = job_read(description);
    Layout layout = job_layout(&job, count);
    Arrays actual = prepare(description, &job, &layout);
    Arrays expected = prepare(description, &job, &layout);
    g_autoptr(json_t) kernel = json_pack("{ss}", "name", variant->kernel);
    launch(kernel, "", &actual.launch);
    launch(checker, "", &expected.launch);
    for (guint i = 0; i < job.buffer_count; i++) {
        Launch settle = {
            1, 1, {(guint64)actual.starts[i], (guint64)expected.starts[i], layout.elements[i]}};
        g_autofree char *suffix = g_strdup_printf("_settle%u", i);
        if (job.buffers[i].settle)
            launch(checker, suffix, &settle);
        ck_assert_msg(
            !memcmp(actual.starts[i], expected.starts[i], layout.end[i] - layout.start[i]),
            "%s: %s differs with n = %d", variant->name, job.buffers[i].name, (int)count);
        free(actual.blocks[i]);
        free(expected.blocks[i]);
    }
}

START_TEST(kernels_match_their_references) {
    kernels = dlopen(build_path("tests/bin/kernels-sanitized.so"), RTLD_NOW);
    ck_assert_msg(kernels, "%s", dlerror());
    g_autoptr(Catalog) catalog = catalog_open(source_path("examples/templates"), NULL);
    g_autoptr(GPtrArray) variants = variants_expand(catalog, catalog_studies(catalog), NULL);
    g_autoptr(json_t) device =
        json_pack("{si si si}", "pitch_alignment", 512, "l2_bytes", 1 << 16, "multiprocessors", 1);
    guint checked = 0;
    for (guint i = 0; i < variants->len; i++) {
        const Variant *variant = variants->pdata[i];
        g_autoptr(json_t) job = variant_job(catalog, variant, device, NULL);
        g_autoptr(json_t) source = variant_source(catalog, variant, NULL);
        gboolean false_claim = field_is(variant->study, "name", "overclaim") &&
                               json_is_true(json_object_get(job, "may_fail"));
        if (json_object_get(job, "skip") || false_claim ||
            strstr(json_string_value(source), "asm volatile"))
            continue;
        for (gsize k = 0; k < G_N_ELEMENTS(COUNTS); k++)
            check_count(variant, job, COUNTS[k]);
        checked++;
    }
    ck_assert_uint_gt(checked, variants->len * 9 / 10);
}

int main(void) {
    TCase *tests = scratch_case("kernels on the CPU");
    tcase_add_test(tests, kernels_match_their_references);
    return run_case(tests);
}
