// Times work as a CUDA graph of back-to-back launches, between events.
#pragma once

#include "runner/gpu/device.h"

// A kernel, or with none the driver's copy of parameters[2] bytes from [0] to [1].
typedef struct {
    CUfunction function;
    Launch launch;
    double bytes; // read plus written
} Work;

typedef struct {
    double seconds; // a launch: the median of the samples
    double noise;   // their spread, as a share of the median
} Timing;

gboolean time_work(const Device *device, const Work *work, Timing *timing, GError **error);
