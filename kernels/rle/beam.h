// The rays of a square of pixels pass through much the same empty space. So a frame first follows
// a box that holds them all, as far as the pyramid shows it to be empty, and they start from there.
#pragma once

#include "kernels/rle/lookup.h"

// A round tests this many stretches of the way at once. A beam that has not come to an end after
// all its rounds would keep the frame waiting, and leaves the rest to its rays.
enum { BEAM_STRETCHES = 4, BEAM_ROUNDS = 12 };

// Where a side of the box is at the time t: `start + t × speed`, measured outward.
struct wall {
    float start, speed;
    float limit; // the edge of the world or of the view; nothing further out matters
};

struct beam {
    struct wall lows[3], highs[3];
    float entry, exit; // before and after these times, the box is outside the world or the view
};

// A ray's crossings and a wall's place are off by seven roundings together. This allows sixteen.
HOST_DEVICE float with_margin(float value) {
    return fmaf(fabsf(value) + 1, 0x1p-20F, value);
}

// `outward` is 1 or -1. Rounding keeps a component in order along a row or a column of pixels, so
// its extremes are at the corners.
HOST_DEVICE struct wall wall_around(const struct ray_world *world, const struct ray corners[4],
                                    int axis, float outward) {
    float start = outward * corners[0].origin[axis], speed = outward * corners[0].direction[axis];
    for (int i = 1; i < 4; i++) {
        start = greater(start, outward * corners[i].origin[axis]);
        speed = greater(speed, outward * corners[i].direction[axis]);
    }
    struct wall wall = {with_margin(start), with_margin(speed),
                        outward > 0 ? world->size[axis] : 0};
    if (axis != 1 && world->horizon.repeats)
        wall.limit = wall.start + with_margin(world->horizon.distance);
    return wall;
}

// The box meets the world only while a wall is beyond the edge that lies opposite.
HOST_DEVICE void clip_beam(struct beam *beam, struct wall wall, struct wall opposite) {
    float t = (-opposite.limit - wall.start) * reciprocal_of(wall.speed);
    beam->entry = wall.speed > 0 ? greater(beam->entry, t) : beam->entry;
    beam->exit = wall.speed < 0 ? lesser(beam->exit, t) : beam->exit;
}

HOST_DEVICE struct beam beam_through(const struct ray_world *world, int column, int row) {
    struct ray corners[4];
    for (int i = 0; i < 4; i++)
        corners[i] = pixel_ray(&world->camera, column * BEAM_SIDE + i % 2 * (BEAM_SIDE - 1),
                               row * BEAM_SIDE + i / 2 * (BEAM_SIDE - 1));
    struct beam beam;
    beam.entry = 0;
    beam.exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        beam.lows[axis] = wall_around(world, corners, axis, -1);
        beam.highs[axis] = wall_around(world, corners, axis, 1);
        clip_beam(&beam, beam.lows[axis], beam.highs[axis]);
        clip_beam(&beam, beam.highs[axis], beam.lows[axis]);
    }
    return beam;
}

HOST_DEVICE float furthest_out(struct wall wall, float from, float to) {
    return lesser(fmaf(wall.speed > 0 ? to : from, wall.speed, wall.start), wall.limit);
}

// Whether the pyramid shows all that the box passes through between two times to be empty.
HOST_DEVICE bool is_clear(const struct ray_world *world, const struct beam *beam, float from,
                          float to) {
    if (from > beam->exit)
        return true;
    int low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = (int)floorf(-furthest_out(beam->lows[axis], from, to));
        high[axis] = (int)ceilf(furthest_out(beam->highs[axis], from, to)) - 1;
    }
    // The least level at which two squares each way are sure to cover it.
    int across = greatest(greatest(high[0] - low[0], high[2] - low[2]), 2);
    int level = highest_bit((uint32_t)across - 1) + 1;
    if (level > world->pyramid.top_level)
        return false;
    room_t rooms = 0;
    for (int i = 0; i < 4; i++)
        rooms |= square_room(&world->pyramid, level,
                             (uint32_t)(i % 2 ? high[0] : low[0]) & world->wrap[0],
                             (uint32_t)(i / 2 ? high[2] : low[2]) & world->wrap[1],
                             (uint32_t)low[1], (uint32_t)high[1]);
    return is_roomy(rooms);
}

HOST_DEVICE bool is_stretch_clear(const struct ray_world *world, const struct beam *beam, float t,
                                  float stretch, unsigned index) {
    return is_clear(world, beam, fmaf((float)index, stretch, t),
                    fmaf((float)index + 1, stretch, t));
}

// How many stretches in a row are clear, from `t` on. On a GPU, each has a thread.
HOST_DEVICE int clear_stretches(const struct ray_world *world, const struct beam *beam, float t,
                                float stretch) {
#ifdef __CUDA_ARCH__
    unsigned own = threadIdx.x % BEAM_STRETCHES;
    unsigned blocked = __ballot_sync(~0U, !is_stretch_clear(world, beam, t, stretch, own));
    return __ffs((int)(blocked >> (threadIdx.x % 32 - own) | 1U << BEAM_STRETCHES)) - 1;
#else
    int count = 0;
    while (count < BEAM_STRETCHES && is_stretch_clear(world, beam, t, stretch, (unsigned)count))
        count++;
    return count;
#endif
}

// On a GPU, a warp's beams go on until all of them are done.
HOST_DEVICE bool all_are(bool is_so) {
#ifdef __CUDA_ARCH__
    return __all_sync(~0U, is_so);
#else
    return is_so;
#endif
}

// A time up to which the beam's rays meet nothing: 0 if none is known, and infinite if they miss.
// Stretches grow while they are clear, and shrink where one is not.
HOST_DEVICE float beam_start(const struct ray_world *world, int column, int row) {
    struct beam beam = beam_through(world, column, row);
    float speed = 0, spread = 0;
    for (int axis = 0; axis < 3; axis++) {
        speed = greater(speed, greater(beam.lows[axis].speed, beam.highs[axis].speed));
        spread = greater(spread, beam.lows[axis].speed + beam.highs[axis].speed);
    }
    float voxel = reciprocal_of(speed);
    float longest = voxel * (float)(1 << (world->pyramid.top_level - 1));
    float t = beam.entry, stretch = longest;
    bool is_done = t > beam.exit;
    KEEP_ROLLED
    for (int round = 0; round < BEAM_ROUNDS && !all_are(is_done); round++) {
        int count = clear_stretches(world, &beam, t, stretch);
        t = fmaf((float)count, stretch, t);
        bool is_blocked = count < BEAM_STRETCHES;
        // Under two voxels, or under half of the beam's width, a shorter stretch gains little.
        float shortest = voxel * greater(2, 0.5F * spread * t);
        is_done |= t > beam.exit || (is_blocked && stretch <= shortest);
        stretch = is_blocked ? 0.25F * stretch : lesser(2 * stretch, longest);
    }
    return t > beam.exit ? INFINITY : t;
}
