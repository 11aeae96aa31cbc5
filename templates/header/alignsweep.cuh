// alignsweep.cuh: CUDA copies and element-wise kernels at full speed, at any alignment and layout.
// SPDX-License-Identifier: MIT
//
// From the host:
//   transform(stream, out, n, op, in...)                 out[i] = op(in[i]...)
//   transform_rows(stream, out, cols, rows, op, in...)   the same over pitched rows
//   transform(stream, out, op, in...)                    the same over views or mdspans
//   copy(stream, out, in)
//   concat(stream, out, axis, parts, count)
//   gather(stream, out, table, rows)
// In your own kernel, also under NVRTC:
//   load<N>(p), store(p, v), load_padded<N>(p)           N elements
//   load<N>(p, count), store(p, v, count)                the first `count` of them
//   for_each_in_row(rank, size, n, f, in...)             a warp or block walks a row
//   transform_row(rank, size, out, n, op, in...)
//
// An element is any trivially copyable type of up to 64 bytes, and a pointer need only be aligned
// to its element. Needs C++17.
#pragma once

#ifndef __CUDACC_RTC__
#include <cuda_runtime.h>
#include <string.h>
#include <type_traits>
#include <utility>
#endif

#define ALIGNSWEEP_DEVICE __device__ __forceinline__
#define ALIGNSWEEP_SHARED __host__ __device__ __forceinline__
#ifdef __CUDA_ARCH__
#define ALIGNSWEEP_NOT_INLINED __device__ __noinline__
#else
#define ALIGNSWEEP_NOT_INLINED __device__
#endif

#include "types.cuh"
#include "policy.cuh"
#include "access.cuh"
#include "stream_order.cuh"
#include "groups.cuh"
#include "flat.cuh"
#include "row_walk.cuh"

#ifndef __CUDACC_RTC__

#include "launch.cuh"
#include "shape.cuh"
#include "overlap.cuh"
#include "indexing.cuh"
#include "elements.cuh"
#include "pieces.cuh"
#include "blocks.cuh"
#include "strided.cuh"
#include "patch_shape.cuh"
#include "patch_runs.cuh"
#include "patches.cuh"
#include "patch_plan.cuh"
#include "staging.cuh"
#include "tiles.cuh"
#include "tile_plan.cuh"
#include "transform.cuh"
#include "views.cuh"
#include "gather.cuh"
#include "concat_parts.cuh"
#include "bands.cuh"
#include "concat.cuh"

#endif

#undef ALIGNSWEEP_DEVICE
#undef ALIGNSWEEP_NOT_INLINED
#undef ALIGNSWEEP_SHARED
