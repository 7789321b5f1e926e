// What the variants of `rle` keep on their device.
#pragma once

#include "kernels/rle/pyramid.h"
#include "kernels/variant.h"
#include "reference/rle/rle.h"

// The rays of a square of pixels, this many each way, set out together: see beam.h.
enum { BEAM_SIDE = 8 };

struct ray_world {
    struct column_map map;
    struct camera camera;
    struct horizon horizon;
    float size[3];
    struct pyramid pyramid;
    uint32_t wrap[2]; // the periods of x and z, less one
    int beams_across, beams_down;
    float *beam_starts; // in rows; each launch writes them anew
};

struct plane_world {
    struct fan fan;
    float eye[3], height;
    bool repeats;
    int level_count;
    struct column_map levels[MIP_LEVELS_MAX];
    float level_starts[MIP_LEVELS_MAX + 1];
    struct pixel *rows;
};

// What a launch did. A launch that is timed counts nothing.
struct tally {
    unsigned long long steps, processed, drawn;
};

// Each returns a variant's state, which `free` releases, or NULL with an error.
void *rle_prepare_walk(const struct problem *problem, struct device *device,
                       struct metrics *metrics, struct error *error);
void *rle_prepare_leap(const struct problem *problem, struct device *device,
                       struct metrics *metrics, struct error *error);
void *rle_prepare_planes(const struct problem *problem, struct device *device,
                         struct metrics *metrics, struct error *error);

void rle_report_rays(const struct ray_world *world, struct tally tally, struct metrics *metrics);
void rle_report_planes(struct tally tally, struct metrics *metrics);
