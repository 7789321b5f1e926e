// A path tracer of spheres on a plane: the parameters and the data that both sides read.
//
// Each pixel casts exactly `rays` rays, and starts a new path whenever one ends. Its colour is the
// mean of the paths that it finished. So the work is known beforehand, and no lane ever idles.
#pragma once

#include "reference/workload.h"

enum {
    SPHERES_COUNT_MAX = 2048,
    SPHERES_PATH_RAYS_MAX = 8, // a path that has not reached the sky by then is black
    // The arithmetic of one sphere test in the reference, a fused multiply-add counting as one.
    SPHERES_FUSED_OPERATIONS = 10,
    SPHERES_UNFUSED_OPERATIONS = 16,
};

// A hit counts between these distances.
#define SPHERES_NEAR 0.001F
#define SPHERES_FAR 200.0F
// A bounce adds this much of a random unit vector to a matt surface's normal. Under 1, so that the
// sum is never zero.
#define SPHERES_MATT_SPREAD 0.99F

// The n-th random word of a pixel is mix(mix(pixel + seed × STRIDE) + n × STRIDE), where `mix`
// shifts by 16, 15 and 16 and multiplies by the two factors.
#define SPHERES_RANDOM_STRIDE 0x9E3779B9U
#define SPHERES_RANDOM_FACTOR_1 0x7FEB352DU
#define SPHERES_RANDOM_FACTOR_2 0x846CA68BU

struct spheres_params {
    int64_t count, width, height, rays, threads, seed;
    bool fma;
};

struct spheres_vector {
    float x, y, z;
};

struct spheres_ball {
    struct spheres_vector centre;
    float radius_squared;
    struct spheres_vector colour;
    float spread; // SPHERES_MATT_SPREAD, or less for a mirror
};

// All but the balls. The ray through (x, y) points along corner + x × across + y × down.
struct spheres_stage {
    struct spheres_vector eye, corner, across, down;
    struct spheres_vector sky_low, sky_rise; // the sky is sky_low + direction.y × sky_rise
    struct spheres_vector squares[2];        // the plane y = 0 is chequered
};

struct spheres_inputs {
    struct spheres_stage stage;
    struct spheres_ball balls[SPHERES_COUNT_MAX];
};

extern const struct workload spheres_workload;
extern const struct workload_ops spheres_ops;

struct spheres_vector spheres_pixel(const struct spheres_params *params,
                                    const struct spheres_inputs *inputs, uint32_t pixel);
