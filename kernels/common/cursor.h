// A ray's place in the world, and the one move that every traversal makes: a leap out of an empty
// box, to exactly the cell that the flat DDA reaches.
//
// A cell is held as the bits of the float CELL_BIAS + cell, in mirrored coordinates. Its low bits
// are then the integer's, and its value is one subtraction away. So a leap needs no conversion
// and no rounding instruction, which a GPU runs at an eighth of the rate of an addition.
#pragma once

#include "kernels/common/rays.h"
#include "kernels/common/scalars.h"

#define CELL_BIAS ROUNDER
#define CELL_BIAS_BITS ((uint32_t)ROUNDER_BITS)

struct cursor {
    struct mirrored_ray ray;
    uint32_t cell[3];
    float world_exit; // when the ray leaves the world
};

// A cube that starts at the cursor's cell, rounded down by `alignment`.
struct box {
    uint32_t alignment;
    float side_less_bias;
};

// The side less CELL_BIAS, as a float, with no conversion.
HOST_DEVICE float less_bias(uint32_t side) {
    return bits_as_float(float_as_bits(-CELL_BIAS) - side);
}

// `side` is a power of two.
HOST_DEVICE struct box aligned_box(uint32_t side) {
    struct box box = {0 - side, less_bias(side)};
    return box;
}

// The plane nearest to where the ray is at `t`, with the bias, and when the ray crosses it.
HOST_DEVICE float nearest_plane(const struct ray_axis *line, float t, float *crossing) {
    float biased = fmaf(t - line->offset, line->direction, CELL_BIAS);
    *crossing = crossing_time(line, biased - CELL_BIAS);
    return biased;
}

HOST_DEVICE uint32_t cell_beside(float biased_plane, bool is_crossed) {
    return float_as_bits(is_crossed ? biased_plane : biased_plane - 1);
}

// False when the ray never enters the world.
HOST_DEVICE bool cursor_start(struct cursor *cursor, struct ray ray, const float size[3]) {
    cursor->ray = mirror_ray(ray);
    // The last entry on this axis or a later one; a tie is crossed when it is no later than that.
    float entries[4] = {0, 0, 0, 0};
    float exits[3];
    for (int axis = 2; axis >= 0; axis--) {
        const struct ray_axis *line = &cursor->ray.axes[axis];
        float near_plane = line->mirror ? -size[axis] : 0;
        entries[axis] = greater(crossing_time(line, near_plane), entries[axis + 1]);
        exits[axis] = crossing_time(line, near_plane + size[axis]);
    }
    cursor->world_exit = lesser(lesser(exits[0], exits[1]), exits[2]);
    float t = entries[0];
    if (cursor->world_exit < t || exits[0] <= t || exits[1] <= entries[1] || exits[2] <= entries[2])
        return false;
    for (int axis = 0; axis < 3; axis++) {
        float crossing;
        float plane = nearest_plane(&cursor->ray.axes[axis], t, &crossing);
        cursor->cell[axis] = cell_beside(plane, crossing < t || crossing <= entries[axis]);
    }
    return true;
}

// The three planes by which the ray can leave a box.
HOST_DEVICE void find_box_walls(const struct cursor *cursor, struct box box, float walls[3]) {
    for (int axis = 0; axis < 3; axis++)
        walls[axis] = bits_as_float(cursor->cell[axis] & box.alignment) + box.side_less_bias;
}

// Leaps through the first of three planes ahead, with nothing solid before them. False when the ray
// leaves the world first. At a tie it moves on, to one voxel outside at most.
HOST_DEVICE bool cursor_leap_to(struct cursor *cursor, const float walls[3]) {
    float exits[3], planes[3], crossings[3];
    for (int axis = 0; axis < 3; axis++)
        exits[axis] = crossing_time(&cursor->ray.axes[axis], walls[axis]);
    float x_or_y = lesser(exits[0], exits[1]);
    float t = lesser(x_or_y, exits[2]);
    for (int axis = 0; axis < 3; axis++)
        planes[axis] = nearest_plane(&cursor->ray.axes[axis], t, &crossings[axis]);
    // Ties go x, then y, then z. On the axis that the ray leaves by, each test holds by itself.
    cursor->cell[0] = cell_beside(planes[0], crossings[0] <= t);
    cursor->cell[1] = cell_beside(planes[1], crossings[1] < exits[0] && crossings[1] <= exits[2]);
    cursor->cell[2] = cell_beside(planes[2], crossings[2] < x_or_y);
    return t <= cursor->world_exit;
}

HOST_DEVICE bool cursor_leap(struct cursor *cursor, struct box empty) {
    float walls[3];
    find_box_walls(cursor, empty, walls);
    return cursor_leap_to(cursor, walls);
}

// The ray came into its cell by the last of the cell's three near planes.
HOST_DEVICE struct hit cursor_hit(const struct cursor *cursor) {
    uint16_t voxel[3];
    float t = 0;
    int face = FACE_INSIDE;
    for (int axis = 0; axis < 3; axis++) {
        const struct ray_axis *line = &cursor->ray.axes[axis];
        voxel[axis] = (uint16_t)(cursor->cell[axis] ^ (uint32_t)line->mirror);
        float entry = crossing_time(line, bits_as_float(cursor->cell[axis]) - CELL_BIAS);
        face = axis == 0 || entry >= t ? 2 * axis - line->mirror : face;
        t = axis == 0 ? entry : greater(entry, t);
    }
    struct hit hit = {voxel[0], voxel[1], voxel[2], (uint16_t)(t > 0 ? face : FACE_INSIDE),
                      t > 0 ? t : 0};
    return hit;
}

// x in the lowest `bits` bits, then y, then z: all ones on each axis that is mirrored.
HOST_DEVICE uint32_t cursor_mirrors(const struct cursor *cursor, int bits) {
    uint32_t mirrors = 0;
    for (int axis = 0; axis < 3; axis++)
        mirrors |= (uint32_t)cursor->ray.axes[axis].mirror & ((1U << bits) - 1) << bits * axis;
    return mirrors;
}
