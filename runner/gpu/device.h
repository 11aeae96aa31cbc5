// The worker's GPU: its context, memory and modules. The process's end frees them.
#pragma once

#include "runner/gpu/driver.h"
#include "runner/gpu/job.h"

typedef struct {
    int ordinal;
    CUcontext context;
    CUstream stream;
    guint64 l2_bytes;
    guint multiprocessors;
    double peak_gbps; // what the memory's pins allow

    // Two arenas with one layout: the variant runs in one and its reference in the other.
    CUdeviceptr actual, expected;
    guint64 arena_bytes;
    CUdeviceptr word; // where a checking kernel leaves its answer

    GHashTable *modules; // by key
} Device;

// How many GPUs there are. With none, `why` says what is lacking.
int device_count(const char **why);

// Returns the "device" of a machine in the results.
json_t *device_open(Device *device, int ordinal, GError **error);

// The largest arena that free memory allows.
guint64 device_room(const Device *device);
gboolean device_reserve(Device *device, guint64 arena_bytes, GError **error);

gboolean device_load_module(Device *device, const char *key, GBytes *cubin, GError **error);

// `unit` is {"name", "module"}; the symbol is its name and the suffix.
CUfunction device_function(const Device *device, const json_t *unit, const char *suffix,
                           GError **error);
gboolean device_launch(const Device *device, CUfunction function, const Launch *launch,
                       GError **error);
