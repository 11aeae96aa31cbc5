// The options that say what to sweep, and the request (docs/results.md) that they make.
#pragma once

#include "base/json.h"

typedef struct {
    char *templates;
    GStrv dtypes, widths, claims, settings;
    GStrv archs;
    char *cuda;
    char *size, *shard;
    int device;
    gboolean no_run, counters;
} RequestOptions;

void request_options_clear(RequestOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestOptions, request_options_clear)

// Option tables that write to `options`. Free them with g_free.
GOptionEntry *template_entries(RequestOptions *options);
GOptionEntry *axis_entries(RequestOptions *options);
GOptionEntry *toolkit_entries(RequestOptions *options);
GOptionEntry *measuring_entries(RequestOptions *options);

// Holds only what was given, so it is empty for a bare command.
json_t *request_from(const RequestOptions *options, char **studies, GError **error);
