// Two ways through one plant's box, by the rule at the top of reference/impostor/render.c. Each
// returns the first t from `t` and before `end` at which the ray is in a filled cell, or else a t
// that is not before `end`. `t` is before `end`, and the ray is inside the box all that while.
#pragma once

#include "kernels/common/cursor.h"
#include "kernels/impostor/forest.h"

// The plain way: every column that the ray crosses, and each of its layers.
HOST_DEVICE float march_columns(const struct forest *forest, uint32_t species,
                                const struct mirrored_ray *ray, float t, float end) {
    const struct ray_axis *across = &ray->axes[0];
    const struct ray_axis *up = &ray->axes[1];
    const struct ray_axis *along = &ray->axes[2];
    const struct impostor_column *map = &forest->columns[species * forest->detail * forest->detail];
    int x = cell_at_time(across, t, true);
    int z = cell_at_time(along, t, true);
    while (t < end) {
        float leaves_x = crossing_time(across, (float)(x + 1));
        float leaves_z = crossing_time(along, (float)(z + 1));
        float leaves = lesser(leaves_x, leaves_z);
        int first = cell_at_time(up, t, true);
        int last = cell_at_time(up, lesser(leaves, end), false);
        int bottom = up->mirror ? ~last : first;
        int top = up->mirror ? ~first : last;

        struct impostor_column column =
            map[(z ^ along->mirror) * forest->detail + (x ^ across->mirror)];
        int met = last + 1;
        for (int layer = 0; layer < IMPOSTOR_LAYERS; layer++) {
            int low = column.low[layer];
            int high = column.high[layer];
            int near_side = up->mirror ? ~high : low;
            if (low <= top && high >= bottom && low <= high && near_side < met)
                met = near_side;
        }
        if (met <= last)
            return met > first ? crossing_time(up, (float)met) : t;
        t = leaves;
        x += leaves_x <= t;
        z += leaves_z <= t;
    }
    return t;
}

// Finds the brick of a mirrored and biased cell, modulo 2^32: it is a quarter of `start` plus each
// coordinate of the brick's corner times its stride.
struct brick_view {
    uint32_t start, strides[3];
    uint32_t flips; // turns a cell's place in a mirrored brick into its bit of the mask
    const uint8_t *leaps;
};

HOST_DEVICE struct brick_view view_bricks(const struct forest *forest, uint32_t species,
                                          const struct mirrored_ray *ray) {
    uint32_t bricks = forest->bricks;
    uint32_t box = bricks * bricks * bricks;
    const uint32_t strides[3] = {1, bricks, bricks * bricks};
    struct brick_view view = {BRICK_CELLS * species * box, {0, 0, 0}, 0, forest->leaps};
    uint32_t octant = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t mirror = ray->axes[axis].mirror;
        view.strides[axis] = (mirror | 1) * strides[axis];
        view.start += (mirror * BRICK_CELLS) * strides[axis] - CELL_BIAS_BITS * view.strides[axis];
        view.flips |= mirror & 3U << 2 * axis;
        octant |= mirror & 1U << axis;
    }
    view.leaps += (size_t)(octant * IMPOSTOR_SPECIES * box);
    return view;
}

// Written in C, a test of the result would become a slower test against a shifted constant.
HOST_DEVICE uint32_t bits_from(uint64_t mask, uint32_t first) {
#ifdef __CUDA_ARCH__
    asm("shr.b64 %0, %0, %1;" : "+l"(mask) : "r"(first));
    return (uint32_t)mask;
#else
    return (uint32_t)(mask >> first);
#endif
}

// The fast way: over a cube of empty bricks, an empty group of 2×2×2 cells, or one cell.
HOST_DEVICE float march_leaps(const struct forest *forest, uint32_t species,
                              const struct mirrored_ray *ray, float t, float end) {
    const uint32_t group_corner = 0x2A;
    const uint32_t group_cells = 0x00330033;
    struct brick_view view = view_bricks(forest, species, ray);
    do {
        uint32_t cell[3], corner[3];
        uint32_t brick = view.start;
        for (int axis = 0; axis < 3; axis++) {
            float crossing;
            float plane = nearest_plane(&ray->axes[axis], t, &crossing);
            cell[axis] = float_as_bits(plane) - (float_as_bits(t - crossing) >> 31);
            corner[axis] = cell[axis] & ~(BRICK_CELLS - 1U);
            brick += corner[axis] * view.strides[axis];
        }
        brick /= BRICK_CELLS;
        uint32_t side = READ_ONLY(&view.leaps[brick]);
        if (side == 0) {
            uint64_t mask = READ_ONLY(&forest->masks[brick]);
            uint32_t bit = (cell[0] % 4 + cell[1] % 4 * 4 + cell[2] % 4 * 16) ^ view.flips;
            if (bits_from(mask, bit) & 1)
                break;
            side = bits_from(mask, bit & group_corner) & group_cells ? 1 : 2;
            for (int axis = 0; axis < 3; axis++)
                corner[axis] = cell[axis] & -side;
        }
        float exits[3];
        for (int axis = 0; axis < 3; axis++)
            exits[axis] =
                crossing_time(&ray->axes[axis], bits_as_float(corner[axis]) + less_bias(side));
        t = lesser(lesser(exits[0], exits[1]), exits[2]);
    } while (t < end);
    return t;
}
