// What both CUDA variants share: a job as their kernels see it, and its coordinates.
#pragma once

#include "kernels/common/cuda.cuh"

extern "C" {
#include "reference/noise/noise.h"
}

#include "kernels/noise/lattice.h"

struct noise_job {
    struct noise_params params;
    uint32_t count;
    const struct noise_place *places; // NULL for a grid
    const struct perlin_tables *tables;
};

// A variant's `prepare`: uploads the inputs, and returns a noise_job that the caller frees.
void *noise_prepare_job(const struct problem *problem, struct device *device,
                        struct metrics *metrics, struct error *error);

// The largest scaled coordinate that can be split as a float.
#define FLOAT_SPLIT_REACH 0x1p22

// Both split a coordinate, times a power of two, into its cell and the remainder. Rounding a sum
// with a large number down floors it, and that is quicker than the floor instruction.
LANE float split(int, float coordinate, float frequency, uint32_t *cell) {
    const float shift = 3 * FLOAT_SPLIT_REACH, shifted = __fmaf_rd(coordinate, frequency, shift);
    *cell = __float_as_uint(shifted) - __float_as_uint(shift);
    return fmaf(coordinate, frequency, shift - shifted);
}

LANE double split(int precision, double coordinate, double frequency, uint32_t *cell) {
    if (precision == NOISE_MIXED_SOFTFLOOR)
        return split_f64(precision, coordinate * frequency, cell);
    double shifted = __fma_rd(coordinate, frequency, WHOLE_NUMBER_SHIFT);
    *cell = (uint32_t)bits_of(shifted);
    return fma(coordinate, frequency, WHOLE_NUMBER_SHIFT - shifted);
}
