// The crossing rule, which every voxel traversal must reproduce bit for bit:
//  1. A direction component's magnitude is at least 2^-40, and -0 counts as +0.
//  2. The ray crosses the integer plane p of an axis at t = fmaf(p, 1 / d, -(o * (1 / d))).
//     Crossings happen in order of t; ties go x, then y, then z.
//  3. The ray starts in the cell reached after every crossing with t <= 0.
//
// Only the planes from 0 to the world's size can change what is solid. So on each axis all that
// lies below the world is the cell -1, and all that lies above it is the cell `size`.
#include "reference/common/raycast.h"

#include <limits.h>
#include <math.h>

static const float SMALLEST_COMPONENT = 0x1p-40F;

struct walk {
    float inverse, offset;
    int step, cell;
    int ahead;  // from a cell to the plane that it is left by: 1 or 0
    int beyond; // the cell after the last plane
    float next_t;
};

static float next_crossing(const struct walk *walk) {
    return fmaf((float)(walk->cell + walk->ahead), walk->inverse, walk->offset);
}

static struct walk start_walk(float origin, float direction, int size) {
    int step = direction < 0 ? -1 : 1;
    float inverse = 1 / ((float)step * fmaxf(fabsf(direction), SMALLEST_COMPONENT));
    struct walk walk = {.inverse = inverse,
                        .offset = -(origin * inverse),
                        .step = step,
                        .ahead = step > 0,
                        .beyond = step > 0 ? size : -1};
    // Two cells behind the origin is further than rounding moves any plane.
    walk.cell = (int)fminf(fmaxf(floorf(origin) - 2 * (float)step, -1), (float)size);
    while (walk.cell != walk.beyond && next_crossing(&walk) <= 0)
        walk.cell += step;
    walk.next_t = next_crossing(&walk);
    return walk;
}

// Crosses the axis's next plane. False once the ray has left the world for good.
static bool cross(struct walk *walk, enum face low_face, struct hit *hit) {
    hit->t = walk->next_t;
    hit->face = (uint16_t)(walk->step > 0 ? low_face : low_face + 1);
    walk->cell += walk->step;
    walk->next_t = next_crossing(walk);
    return walk->cell != walk->beyond;
}

static bool cross_next(struct walk *x, struct walk *y, struct walk *z, struct hit *hit) {
    if (x->next_t <= y->next_t && x->next_t <= z->next_t)
        return cross(x, FACE_X_LOW, hit);
    return y->next_t <= z->next_t ? cross(y, FACE_Y_LOW, hit) : cross(z, FACE_Z_LOW, hit);
}

static bool is_in_empty_chunk(const struct voxels *voxels, int x, int y, int z) {
    return (unsigned)x < (unsigned)voxels->size[0] && (unsigned)y < (unsigned)voxels->size[1] &&
           (unsigned)z < (unsigned)voxels->size[2] &&
           voxels_chunk_slot(voxels, x, y, z) == SLOT_EMPTY;
}

// When the walk leaves its chunk, or else the world.
static float chunk_exit(struct walk walk) {
    int last = walk.cell | (CHUNK_SIDE - 1);
    walk.cell = walk.step < 0        ? last - (CHUNK_SIDE - 1)
                : last < walk.beyond ? last
                                     : walk.beyond - 1;
    return next_crossing(&walk);
}

static struct walk walked_on(struct walk walk, int cells) {
    walk.cell += cells * walk.step;
    walk.next_t = next_crossing(&walk);
    return walk;
}

// An axis's crossings come in order, so eight are before `t` if the one after them is.
static void cross_before(struct walk *walk, float t) {
    while (walked_on(*walk, 8).next_t < t)
        *walk = walked_on(*walk, 8);
    while (walk->next_t < t)
        *walk = walked_on(*walk, 1);
}

// Where nothing is solid, it does not matter how the three axes take turns.
static void cross_empty_chunk(struct walk *x, struct walk *y, struct walk *z) {
    float t = fminf(chunk_exit(*x), fminf(chunk_exit(*y), chunk_exit(*z)));
    cross_before(x, t);
    cross_before(y, t);
    cross_before(z, t);
}

WITH_FMA struct hit raycast_first_hit(const struct voxels *voxels, struct ray ray) {
    struct walk x = start_walk(ray.origin[0], ray.direction[0], voxels->size[0]);
    struct walk y = start_walk(ray.origin[1], ray.direction[1], voxels->size[1]);
    struct walk z = start_walk(ray.origin[2], ray.direction[2], voxels->size[2]);
    struct hit hit = {.face = FACE_INSIDE};
    bool may_hit = x.cell != x.beyond && y.cell != y.beyond && z.cell != z.beyond;
    while (may_hit) {
        if (is_in_empty_chunk(voxels, x.cell, y.cell, z.cell))
            cross_empty_chunk(&x, &y, &z);
        else if (voxels_solid(voxels, x.cell, y.cell, z.cell))
            return (struct hit){(uint16_t)x.cell, (uint16_t)y.cell, (uint16_t)z.cell, hit.face,
                                hit.t};
        may_hit = cross_next(&x, &y, &z, &hit);
    }
    return (struct hit){.face = FACE_MISS};
}

int raycast_period(int size) {
    int period = 1;
    while (period < size)
        period *= 2;
    return period;
}

// A walk along an axis that repeats, a little short of where the ray is at `t`.
static struct walk start_endless_walk(float origin, float direction, float t) {
    struct walk walk = start_walk(origin, direction, 0);
    walk.beyond = INT_MAX;
    walk.cell = (int)floorf(fmaf(t, direction, origin)) - 2 * walk.step;
    while (next_crossing(&walk) <= 0)
        walk.cell += walk.step;
    walk.next_t = next_crossing(&walk);
    return walk;
}

static struct hit first_hit_repeating(const struct voxels *voxels, struct ray ray, float last_t) {
    struct walk y = start_walk(ray.origin[1], ray.direction[1], voxels->size[1]);
    float level_t = y.cell < 0 || y.cell == voxels->size[1] ? y.next_t : 0;
    if (y.cell == y.beyond || level_t > last_t)
        return (struct hit){.face = FACE_MISS};
    struct walk x = start_endless_walk(ray.origin[0], ray.direction[0], level_t);
    struct walk z = start_endless_walk(ray.origin[2], ray.direction[2], level_t);
    int x_mask = raycast_period(voxels->size[0]) - 1;
    int z_mask = raycast_period(voxels->size[2]) - 1;
    struct hit hit = {.face = FACE_INSIDE};
    do {
        if (voxels_solid(voxels, x.cell & x_mask, y.cell, z.cell & z_mask))
            return (struct hit){(uint16_t)(x.cell & x_mask), (uint16_t)y.cell,
                                (uint16_t)(z.cell & z_mask), hit.face, hit.t};
    } while (cross_next(&x, &y, &z, &hit) && hit.t <= last_t);
    return (struct hit){.face = FACE_MISS};
}

WITH_FMA struct hit raycast_within(const struct voxels *voxels, struct ray ray,
                                   struct horizon horizon) {
    const float *d = ray.direction;
    float last_t = horizon.distance / sqrtf(fmaf(d[0], d[0], d[2] * d[2]));
    struct hit hit =
        horizon.repeats ? first_hit_repeating(voxels, ray, last_t) : raycast_first_hit(voxels, ray);
    return hit.t <= last_t ? hit : (struct hit){.face = FACE_MISS};
}

struct ray raycast_camera_ray(const struct camera *camera, int x, int y) {
    float u = (float)(x + 0.5 - camera->width / 2.0);
    float v = (float)(camera->height / 2.0 - y - 0.5);
    struct ray ray;
    for (int axis = 0; axis < 3; axis++) {
        ray.origin[axis] = camera->eye[axis];
        ray.direction[axis] = camera->forward[axis];
        float *spread =
            camera->projection == PROJECTION_PERSPECTIVE ? &ray.direction[axis] : &ray.origin[axis];
        *spread = fmaf(u, camera->right[axis], fmaf(v, camera->up[axis], *spread));
    }
    return ray;
}

void raycast_image(const struct voxels *voxels, const struct camera *camera, struct hit *hits) {
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++)
            hits[(size_t)y * (size_t)camera->width + (size_t)x] =
                raycast_first_hit(voxels, raycast_camera_ray(camera, x, y));
}

void raycast_add_output(struct output_layout *layout, const struct camera *camera) {
    static const struct field fields[] = {
        {"x", FIELD_U16}, {"y", FIELD_U16}, {"z", FIELD_U16}, {"face", FIELD_U16}, {"t", FIELD_F32},
    };
    output_add(layout,
               (struct output_array){.name = "hits",
                                     .fields = fields,
                                     .field_count = COUNT_OF(fields),
                                     .rank = 2,
                                     .shape = {(size_t)camera->height, (size_t)camera->width}});
}
