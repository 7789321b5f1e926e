// The host's part of every variant: building a caster, uploading it and measuring it. The host
// can also cast by any method, which is how the GPU's traversals are tested without a GPU.
#pragma once

#include "kernels/svo/caster.h"

BEGIN_C_LINKAGE

#include "kernels/variant.h"

// A variant's state.
struct casters {
    struct caster host, device;
    uint32_t *next_tile; // the persistent variant's work queue
    unsigned resident_blocks;
};

enum method choose_leap_method(const struct problem *problem);
// Reports `build_s`, `structure_bytes` and `bits_per_voxel`.
struct casters *casters_build(const struct problem *problem, enum method method,
                              struct metrics *metrics);
// The same, with a copy on the device; NULL with an error when that fails.
struct casters *casters_upload(const struct problem *problem, enum method method,
                               struct device *device, struct metrics *metrics, struct error *error);
void casters_launch_on_host(void *state, void *output, void *stream);
// Reports `steps_per_ray`.
bool casters_measure(void *state, struct device *device, struct metrics *metrics,
                     struct error *error);
void casters_release(void *state);

END_C_LINKAGE
