// The kernels' own camera rays and crossing arithmetic, for C and CUDA alike. They follow the rule
// at the top of reference/common/raycast.c, and share no code with it.
//
// A ray is mirrored so that it moves up every axis. Mirroring only negates, so it changes no
// crossing: the plane p becomes -p, and the cell c becomes ~c. Cells and planes here are mirrored;
// `cell ^ mirror` is the world's cell, and the other way round.
#pragma once

#include "kernels/common/scalars.h"

#include <math.h>

BEGIN_C_LINKAGE
#include "reference/common/raycast.h"
END_C_LINKAGE

struct ray_axis {
    float origin, direction; // the direction is positive
    float inverse, offset;
    int mirror; // -1 where the world's ray moves down the axis, else 0
};

struct mirrored_ray {
    struct ray_axis axes[3];
};

enum { AXIS_NONE = 3 };

// The cell that a ray is in, and the crossing that brought it there.
struct ray_place {
    int cell[3];
    float t;
    int axis; // AXIS_NONE, with t = 0, in the cell where the ray starts
};

HOST_DEVICE struct ray pixel_ray(const struct camera *camera, int x, int y) {
    float u = 0.5F * (float)(2 * x + 1 - camera->width);
    float v = 0.5F * (float)(camera->height - 2 * y - 1);
    bool is_parallel = camera->projection == PROJECTION_ORTHOGRAPHIC;
    struct ray ray;
    for (int axis = 0; axis < 3; axis++) {
        float middle = is_parallel ? camera->eye[axis] : camera->forward[axis];
        float spread = fmaf(u, camera->right[axis], fmaf(v, camera->up[axis], middle));
        ray.origin[axis] = is_parallel ? spread : camera->eye[axis];
        ray.direction[axis] = is_parallel ? camera->forward[axis] : spread;
    }
    return ray;
}

HOST_DEVICE struct mirrored_ray mirror_ray(struct ray ray) {
    struct mirrored_ray mirrored;
    for (int axis = 0; axis < 3; axis++) {
        struct ray_axis *line = &mirrored.axes[axis];
        float magnitude = fabsf(ray.direction[axis]);
        line->mirror = ray.direction[axis] < 0 ? -1 : 0;
        line->origin = line->mirror ? -ray.origin[axis] : ray.origin[axis];
        line->direction = magnitude > 0x1p-40F ? magnitude : 0x1p-40F;
        line->inverse = reciprocal_of(line->direction);
        line->offset = -(line->origin * line->inverse);
    }
    return mirrored;
}

// When the ray crosses a plane, and so enters the cell of the same number.
HOST_DEVICE float crossing_time(const struct ray_axis *line, float plane) {
    return fmaf(plane, line->inverse, line->offset);
}

// The cell after every crossing before `t`, and with `ties_crossed` after one at `t` too. The ray
// must be within 2^22 of its origin and of zero then.
HOST_DEVICE int cell_at_time(const struct ray_axis *line, float t, bool ties_crossed) {
    float plane = rintf(fmaf(t, line->direction, line->origin));
    float crossing = crossing_time(line, plane);
    return (int)plane - !(ties_crossed ? crossing <= t : crossing < t);
}

// Where the ray is just after a crossing of `axis` at `t`.
HOST_DEVICE struct ray_place place_after(const struct mirrored_ray *ray, float t, int axis) {
    struct ray_place place = {{0, 0, 0}, t, axis};
    for (int other = 0; other < 3; other++)
        place.cell[other] = cell_at_time(&ray->axes[other], t, other <= axis);
    return place;
}

// The axis of the crossing that comes first among three, and in `t` its time.
HOST_DEVICE int first_crossing(const float times[3], float *t) {
    float y_or_z = times[1] <= times[2] ? times[1] : times[2];
    *t = times[0] <= y_or_z ? times[0] : y_or_z;
    return times[0] <= y_or_z ? 0 : times[1] <= times[2] ? 1 : 2;
}

HOST_DEVICE struct hit hit_at(const struct mirrored_ray *ray, const struct ray_place *place) {
    int face = FACE_INSIDE;
    for (int axis = 0; axis < 3; axis++)
        face = place->axis == axis ? 2 * axis - ray->axes[axis].mirror : face;
    struct hit hit = {(uint16_t)(place->cell[0] ^ ray->axes[0].mirror),
                      (uint16_t)(place->cell[1] ^ ray->axes[1].mirror),
                      (uint16_t)(place->cell[2] ^ ray->axes[2].mirror), (uint16_t)face, place->t};
    return hit;
}

HOST_DEVICE struct hit no_hit(void) {
    struct hit hit = {0, 0, 0, FACE_MISS, 0};
    return hit;
}
