// Helpers for tests that run sweeps and read their results.
#pragma once

#include "tests/support/support.h"

// Makes the programs that this test starts use the test double of the driver.
void use_fake_driver(void);

// Runs a command with --format json, checks its exit status and returns what it printed.
json_t *results_printed(int status, const char *const *argv);
#define RESULTS(status, ...)                                                                       \
    results_printed(status, (const char *const[]){build_path("alignsweep"), __VA_ARGS__,           \
                                                  "--format", "json", NULL})

json_t *records_of(const json_t *results);
json_t *record_named(const json_t *results, const char *name);
json_t *run_at(const json_t *record, const char *level);

// The bits that a record's "ptx" or "sass" loads or stores.
gint64 bits_moved(const json_t *record, const char *level, const char *op);

#define assert_status(results, name, status)                                                       \
    ck_assert_msg(field_is(record_named(results, name), "status", status), "%s is %s: %s", name,   \
                  field_text(record_named(results, name), "status"),                               \
                  field_text(record_named(results, name), "reason"))

// The planted flaws of tests/data/planted are each caught, on whichever driver is in use.
void assert_planted_flaws_are_caught(void);

void assert_fits_100_columns(const char *text);

// Text with each run of white space as one space, so that wrapped sentences can be found.
char *unwrapped(const char *text);
