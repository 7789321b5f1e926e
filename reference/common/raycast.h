// The right answer for every voxel raycaster: a flat DDA that knows no tree and no run.
#pragma once

#include "reference/common/camera.h"
#include "reference/common/output.h"
#include "reference/scene/voxels.h"

// The side of the voxel that the ray came in by.
enum face {
    FACE_X_LOW,
    FACE_X_HIGH,
    FACE_Y_LOW,
    FACE_Y_HIGH,
    FACE_Z_LOW,
    FACE_Z_HIGH,
    FACE_INSIDE,
    FACE_MISS
};

// A ray that starts in a solid voxel has FACE_INSIDE and t = +0. A miss is all zero but its face.
struct hit {
    uint16_t x, y, z, face;
    float t; // in lengths of the direction
};

struct ray {
    float origin[3], direction[3];
};

// How far a view reaches, measured along the ground, and whether the world repeats along x and z.
struct horizon {
    float distance; // may be infinite, unless the world repeats
    bool repeats;
};

// A repeating world's period on an axis: its size, rounded up to a power of two.
int raycast_period(int size);
// A hit after t = distance / sqrtf(fmaf(dx, dx, dz * dz)) is a miss. A hit in a copy of the world
// names the original voxel.
struct hit raycast_within(const struct voxels *voxels, struct ray ray, struct horizon horizon);

// Adds a height × width array of hits.
void raycast_add_output(struct output_layout *layout, const struct camera *camera);
struct ray raycast_camera_ray(const struct camera *camera, int x, int y);
struct hit raycast_first_hit(const struct voxels *voxels, struct ray ray);
// What the cache calls the hits of raycast_image.
#define RAYCAST_IMAGE_SUBJECT "first hits"
void raycast_image(const struct voxels *voxels, const struct camera *camera, struct hit *hits);
