// NVIDIA's libraries are opened at run time, into a struct of function pointers that one X-macro
// list describes. Their headers rename functions by macro, and the list follows suit.
#pragma once

#include <glib.h>

typedef struct {
    const char *versioned_name;
    const char *plain_name; // what libraries older than the header call it
    gsize offset;
} LibrarySymbol;

#define LIBRARY_FIELD(function) __typeof__(function) *function;

// Needs `Functions` to be the struct's type.
#define LIBRARY_SYMBOL(function) {G_STRINGIFY(function), #function, offsetof(Functions, function)},

// The library stays open for good.
gboolean library_load(const char *path, const LibrarySymbol *symbols, gsize count, void *functions,
                      GError **error);
