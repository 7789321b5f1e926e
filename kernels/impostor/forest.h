// What every variant shares: the forest on the device, and the posing of its plants.
#pragma once

#include "kernels/common/rays.h"

BEGIN_C_LINKAGE
#include "kernels/variant.h"
#include "reference/impostor/impostor.h"

// Added to every bound in the world. It is over ten times what rounding can move a ray by.
#define FOREST_MARGIN 0.02F

enum { BRICK_CELLS = 4 };

// An upright cylinder, standing on the ground, around a posed plant.
struct plant_bound {
    float x, z, radius, top;
} __attribute__((aligned(16)));

// Takes the world to the cells of a posed plant's box.
struct plant_frame {
    float x, z, lean_x, lean_z;
    float cosine, sine, rise;
    uint32_t species;
} __attribute__((aligned(16)));

struct forest {
    struct camera camera;
    int plots, detail;
    double cycles;
    float wind;
    float reach, top; // at any time, no plant is further from its plot's middle, or higher
    const struct impostor_plant *plants;
    const struct impostor_column *columns;
    // Written by each launch.
    struct plant_bound *bounds;
    struct plant_frame *frames;
    // For leaping. A box is `bricks` bricks along each side, and x varies fastest, then y.
    int bricks;
    const uint64_t *masks; // [species][brick]: a bit for each filled cell, in the same order
    const uint8_t *leaps;  // [octant][species][brick]: the side in cells of the empty cube ahead
};

static inline int bricks_along(int detail) {
    return (detail + BRICK_CELLS - 1) / BRICK_CELLS;
}

// Each is a variant's `prepare`, whose state is freed with `free`.
void *forest_prepare(const struct problem *problem, struct device *device, struct metrics *metrics,
                     struct error *error);
void *forest_prepare_leaps(const struct problem *problem, struct device *device,
                           struct metrics *metrics, struct error *error);
END_C_LINKAGE

HOST_DEVICE float sway(double cycles) {
    float signed_share = (float)((cycles - floor(cycles)) * 2 - 1);
    return (signed_share * 4) * (1 - fabsf(signed_share));
}

// Filled cells lie within this radius of the box's axis.
HOST_DEVICE float plant_radius(const struct impostor_plant *plant, int detail) {
    return (0.5F * (float)detail + 1) /
           sqrtf(plant->cosine * plant->cosine + plant->sine * plant->sine);
}

HOST_DEVICE void pose_plant(const struct forest *forest, int index) {
    struct impostor_plant plant = forest->plants[index];
    double cycles = forest->cycles + plant.phase;
    float lean_x = forest->wind * sway(cycles);
    float lean_z = (0.5F * forest->wind) * sway(cycles + cycles);
    struct plant_frame frame = {plant.x,      plant.z,    lean_x,     lean_z,
                                plant.cosine, plant.sine, plant.rise, plant.species};
    forest->frames[index] = frame;

    float middle = 0.5F * (float)forest->detail / plant.rise;
    float leaning = middle * sqrtf(lean_x * lean_x + lean_z * lean_z);
    struct plant_bound bound = {plant.x + lean_x * middle, plant.z + lean_z * middle,
                                plant_radius(&plant, forest->detail) + leaning + FOREST_MARGIN,
                                2 * middle + FOREST_MARGIN};
    forest->bounds[index] = bound;
}
