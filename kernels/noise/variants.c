// The variants of `noise`, fastest first.
#include "kernels/noise/simd.h"
#include "reference/noise/noise.h"

#include <float.h>

NEEDS_CUDA extern const struct variant_ops noise_grid_ops, noise_direct_ops;
extern const struct variant_ops noise_simd_ops;

static bool is_separable(const void *values) {
    const struct noise_params *params = values;
    return params->layout == NOISE_GRID && params->algorithm != NOISE_SIMPLEX;
}

// `grid` starts from the reference's remainders, fades and gradients, and sums the same products in
// another order. In units of rounding, for an octave of amplitude 1:
// - the reference loses 1 + 2 + 3 in a corner's ramp and 6 + 3 in each of three blends: 33;
// - a product in `grid` is rounded at most 13 times, and their sizes sum to at most 1.5: 20.
// Amplitudes sum to under 2, which gives 106, and 6 more cover errors of the second order. The
// running sum stays under 3, and is rounded once an octave in the reference and four times in
// `grid`: 15.
static double grid_bound(const void *values) {
    const struct noise_params *params = values;
    double rounding = (params->precision == NOISE_F64 ? DBL_EPSILON : FLT_EPSILON) / 2;
    return (112 + 15 * (double)params->octaves) * rounding;
}

static const struct variant rows[] = {
    {.name = "grid",
     .backend = BACKEND_CUDA,
     .summary = "neighbours on a grid share their cell's hashes and blends",
     .check = CHECK_BOUNDED,
     .bound = grid_bound,
     .bound_origin = "the same products summed in another order: 112 roundings, and 15 an octave",
     .supports = is_separable,
     .supports_when = "layout is grid and algorithm is gradient or perlin2002",
     .ops = &noise_grid_ops},
    {.name = "direct",
     .backend = BACKEND_CUDA,
     .summary = "each point alone, sharing no work with its neighbours",
     .check = CHECK_EXACT,
     .ops = &noise_direct_ops},
    {.name = "simd",
     .backend = BACKEND_CPU,
     .summary = "each point alone, on all cores, with AVX-512 or AVX2 where the CPU has them",
     .check = CHECK_EXACT,
     .ops = &noise_simd_ops},
};

const struct variant_list noise_variants = {rows, COUNT_OF(rows)};
