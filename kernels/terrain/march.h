// The kernels' march along a ray's lattice, for C and CUDA alike. Leaps land on samples of the
// lattice and pass over none that is rock, so they change no hit.
#pragma once

#include "kernels/terrain/clearance.h"

struct marcher {
    struct density_field field;
    struct clearance_grid grid;
    struct camera camera;
    float step;
    int refine;
    bool is_volume;
    int taps;
};

struct effort {
    uint32_t samples, leaps;
};

struct lattice {
    float start[3], stride[3];
    float entry, last; // the last is negative when there are no samples
};

HOST_DEVICE struct lattice lay_lattice(const struct marcher *marcher, int x, int y) {
    struct ray ray = pixel_ray(&marcher->camera, x, y);
    const float *way = ray.direction;
    float scale = 1 / sqrtf(fmaf(way[2], way[2], fmaf(way[1], way[1], way[0] * way[0])));
    struct lattice lattice = {{0, 0, 0}, {0, 0, 0}, 0, INFINITY};
    float unit[3], walls[3], ahead[3];
    bool is_outside = false;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        unit[axis] = way[axis] * scale;
        walls[axis] = (float)(marcher->field.shape.size[axis] - TERRAIN_BORDER);
        ahead[axis] = unit[axis] > 0 ? walls[axis] : (float)TERRAIN_BORDER;
        lattice.start[axis] = ray.origin[axis];
        is_outside |= ray.origin[axis] < TERRAIN_BORDER || ray.origin[axis] > walls[axis];
    }
    if (is_outside) {
        float leaving = INFINITY;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            float low = TERRAIN_BORDER - ray.origin[axis], high = walls[axis] - ray.origin[axis];
            if (unit[axis] != 0) {
                float entry = (unit[axis] > 0 ? low : high) / unit[axis];
                lattice.entry = entry > lattice.entry ? entry : lattice.entry;
                leaving = lesser(leaving, (unit[axis] > 0 ? high : low) / unit[axis]);
            } else if (low > 0 || high < 0) {
                leaving = -1;
            }
        }
        lattice.last = lattice.entry > leaving ? -1 : INFINITY;
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            lattice.start[axis] =
                lesser(greater(fmaf(lattice.entry, unit[axis], ray.origin[axis]), TERRAIN_BORDER),
                       walls[axis]);
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        lattice.stride[axis] = unit[axis] * marcher->step;
        if (lattice.stride[axis] != 0)
            lattice.last =
                lesser(lattice.last, (ahead[axis] - lattice.start[axis]) / lattice.stride[axis]);
    }
    return lattice;
}

HOST_DEVICE bool is_rock_at(struct method method, const struct marcher *marcher,
                            const struct lattice *lattice, float steps) {
    float point[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        point[axis] = fmaf(steps, lattice->stride[axis], lattice->start[axis]);
    return is_rock(method, &marcher->field, point);
}

// On each axis, a ray in block b with clearance n is in air for fewer steps than
// b × per_block + n × |per_block| + offset.
struct leap_axis {
    float per_block, offset;
};

HOST_DEVICE struct leap_axis plan_leaps(float start, float stride, float side) {
    // In voxels: it ends a leap short by far more than its arithmetic or a sample's can err.
    const float caution = 0x1p-7F;
    float inverse = 1 / greater(fabsf(stride), 0x1p-40F);
    struct leap_axis rising = {side * inverse, (-caution - start) * inverse};
    struct leap_axis falling = {-side * inverse, (start - side - caution) * inverse};
    return stride < 0 ? falling : rising;
}

HOST_DEVICE float ceiling_within(const struct clearance_grid *grid, uint32_t index,
                                 const struct grid_place at[3]) {
    uint32_t row = grid->size[0], layer = row * grid->size[1];
    float values[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        const float *pair = grid->ceilings + (index + i / 2 * layer + i % 2 * row);
        float first = READ_ONLY(pair);
        values[i] = fmaf(at[0].fraction, READ_ONLY(pair + 1) - first, first);
    }
    float near = fmaf(at[1].fraction, values[1] - values[0], values[0]);
    float far = fmaf(at[1].fraction, values[3] - values[2], values[2]);
    return fmaf(at[2].fraction, far - near, near);
}

// The first sample from `sample` on that may be rock, or one past the last.
HOST_DEVICE float leap_over_air(struct method method, const struct clearance_grid *grid,
                                const struct lattice *lattice, const struct leap_axis axes[3],
                                float sample, uint32_t *leaps) {
    uint32_t row = grid->size[0], layer = row * grid->size[1];
    while (sample <= lattice->last) {
        struct grid_place at[3];
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            at[axis] = locate(fmaf(sample, lattice->stride[axis], lattice->start[axis]),
                              grid->scale, UNSHIFTED);
        uint32_t index =
            at[2].cell * layer + at[1].cell * row + at[0].cell - GRID_BIAS * (layer + row + 1);
        uint32_t clearance = READ_ONLY(grid->blocks + index);
        if (clearance == 0 && (method.is_volume || ceiling_within(grid, index, at) > 0))
            break;
        float ends[3]; // with no clearance, they lie behind the sample
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            ends[axis] = fmaf((float)clearance, fabsf(axes[axis].per_block),
                              fmaf(at[axis].whole, axes[axis].per_block, axes[axis].offset));
        sample = greater(sample + 1, ceilf(lesser(lesser(ends[0], ends[1]), ends[2])));
        ++*leaps;
    }
    return sample;
}

HOST_DEVICE struct terrain_hit march_pixel(struct method method, const struct marcher *marcher,
                                           int x, int y, struct effort *effort) {
    struct lattice lattice = lay_lattice(marcher, x, y);
    bool leaps = method.reader != READ_PLAIN && marcher->grid.block;
    struct leap_axis axes[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        axes[axis] =
            plan_leaps(lattice.start[axis], lattice.stride[axis], (float)marcher->grid.block);

    float sample = 0;
    for (;;) {
        if (leaps)
            sample = leap_over_air(method, &marcher->grid, &lattice, axes, sample, &effort->leaps);
        if (sample > lattice.last)
            break;
        effort->samples++;
        if (is_rock_at(method, marcher, &lattice, sample))
            break;
        sample++;
    }
    struct terrain_hit hit = {TERRAIN_MISS, TERRAIN_MISS};
    if (sample > lattice.last)
        return hit;

    float back = 0.5F;
    KEEP_ROLLED
    for (int left = sample > 0 ? marcher->refine : 0; left > 0; left--) {
        if (is_rock_at(method, marcher, &lattice, sample - back))
            sample -= back;
        back /= 2;
    }
    hit.steps = sample;
    hit.distance = fmaf(sample, marcher->step, lattice.entry);
    return hit;
}
