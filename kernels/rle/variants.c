// The variants of `rle`, fastest first.
#include "kernels/rle/world.h"

#include <math.h>

NEEDS_CUDA extern const struct variant_ops rle_leap_ops, rle_walk_ops, rle_warp_ops, rle_thread_ops;
extern const struct variant_ops rle_cpu_ops;

// The pyramid covers a built-in scene's whole period.
static uint64_t leap_bytes(const void *params) {
    const struct camera_params *camera = &((const struct rle_params *)params)->camera;
    uint64_t side = (uint64_t)raycast_period((int)sqrt((double)rle_column_estimate(params)));
    uint64_t beams = (uint64_t)((camera->width / BEAM_SIDE + 1) * (camera->height / BEAM_SIDE + 1));
    return side * side / 3 * sizeof(struct square) + beams * sizeof(float);
}

static uint64_t row_bytes(const void *params) {
    return rle_sample_estimate(params) * sizeof(struct pixel);
}

// Its copy of the columns is in host memory too.
static uint64_t cpu_bytes(const void *params) {
    return rle_workload.memory(params).input_bytes +
           (rle_uses_rays(params) ? leap_bytes(params) : row_bytes(params));
}

#define FOR_RAYS .supports = rle_uses_rays, .supports_when = "method is rays"
#define FOR_PLANES .supports = rle_uses_planes, .supports_when = "method is planes"

static const struct variant rows[] = {
    {.name = "leap",
     .backend = BACKEND_CUDA,
     .summary = "rays leap through the gaps that whole squares of columns share",
     .check = CHECK_EXACT,
     FOR_RAYS,
     .extra_bytes = leap_bytes,
     .ops = &rle_leap_ops},
    {.name = "walk",
     .backend = BACKEND_CUDA,
     .summary = "rays visit every column on their way",
     .check = CHECK_EXACT,
     FOR_RAYS,
     .ops = &rle_walk_ops},
    {.name = "warp",
     .backend = BACKEND_CUDA,
     .summary = "a warp for each stretch of a plane, 32 columns at a time",
     .check = CHECK_EXACT,
     FOR_PLANES,
     .extra_bytes = row_bytes,
     .ops = &rle_warp_ops},
    {.name = "thread",
     .backend = BACKEND_CUDA,
     .summary = "a thread for each plane, as in 2009",
     .check = CHECK_EXACT,
     FOR_PLANES,
     .extra_bytes = row_bytes,
     .ops = &rle_thread_ops},
    {.name = "cpu",
     .backend = BACKEND_CPU,
     .summary = "leaping rays, or a plane at a time, on all cores",
     .check = CHECK_EXACT,
     .extra_bytes = cpu_bytes,
     .ops = &rle_cpu_ops},
};

const struct variant_list rle_variants = {rows, COUNT_OF(rows)};
