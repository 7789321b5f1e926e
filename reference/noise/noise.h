// Fractal 3-D noise: the parameters and the data that the reference and the variants both read.
#pragma once

#include "reference/workload.h"

enum noise_algorithm { NOISE_GRADIENT, NOISE_SIMPLEX, NOISE_PERLIN2002 };
enum noise_precision { NOISE_F32, NOISE_F64, NOISE_MIXED, NOISE_MIXED_SOFTFLOOR };
enum noise_layout { NOISE_GRID, NOISE_POINTS };

enum { NOISE_OCTAVES_MAX = 32 };

// A sample's number fits 32 bits, with room to round up to a whole block.
#define NOISE_SAMPLES_MAX 0x1p31
// The largest coordinate at the top octave. Skewed, it is still an exact integer plus a fraction.
#define NOISE_REACH_MAX 0x1p49

struct noise_params {
    int algorithm, precision, layout;
    int64_t extent[3];
    double origin[3], step;
    int64_t octaves, seed;
};

// A sample lies at origin + step × its place. A grid's places are (i, j, k). Scattered places are
// the problem's inputs: an array of these, each within the extent.
struct noise_place {
    float along[3];
};

// Odd numbers with well-mixed bits, which define our hash.
#define NOISE_SEED_FACTOR 0x9E3779B1U
#define NOISE_OCTAVE_FACTOR 0x7FEB352DU
#define NOISE_AXIS_FACTORS 0x8DA6B343U, 0xD8163841U, 0xCB1AB31FU
#define NOISE_COMPONENT_FACTORS 0x85EBCA6BU, 0xC2B2AE35U, 0x27D4EB2FU

// These keep one octave within [-1, 1], whatever the gradients.
#define NOISE_GRADIENT_SCALE (2.0 / 3)
#define NOISE_SIMPLEX_SCALE 62.0

extern const struct workload noise_workload;
extern const struct workload_ops noise_ops;
// From Ken Perlin's "Improving Noise" (2002).
extern const int32_t noise_permutation[256];

size_t noise_sample_count(const struct noise_params *params);
size_t noise_value_bytes(const struct noise_params *params);
// No coordinate is larger than this at any octave, before simplex noise skews it.
double noise_reach(const struct noise_params *params);

// The right value at a position, in the parameters' precision.
double noise_at(const struct noise_params *params, const double position[3]);
// The same at several, which is quicker where neighbours share a cell. It spoils the positions.
void noise_at_each(const struct noise_params *params, size_t count, double positions[][3],
                   double values[]);
struct image noise_preview(const struct problem *problem, const void *found);
