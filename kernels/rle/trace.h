// One ray through the columns, for C and CUDA alike. Where `leaps` and the world's `repeats` are
// constants, the loop has no code for the other cases.
#pragma once

#include "kernels/rle/lookup.h"

// A beam leaves its rays a few voxels short of a surface.
enum { FIRST_LEVEL = 2 };

// The cell in the map that the cursor is in.
struct spot {
    uint32_t x, y, z;
};

struct trace {
    struct cursor cursor;
    bool repeats;
    float last_t; // the ray's exit from the world or from the view
};

// As nearest_plane. Millions of voxels away that estimate can be a plane off; a second one, from
// the first's crossing, is not.
HOST_DEVICE float plane_near(const struct trace *trace, int axis, float t, float *crossing) {
    const struct ray_axis *line = &trace->cursor.ray.axes[axis];
    float plane = nearest_plane(line, t, crossing);
    if (axis == 1 || !trace->repeats)
        return plane;
    plane = fmaf(t - *crossing, line->direction, plane);
    *crossing = crossing_time(line, plane - CELL_BIAS);
    return plane;
}

// Puts the ray where it enters the world, or where it is at `from` if that is later. False when
// nothing is left of it. A world that repeats is entered only from above or from below.
HOST_DEVICE bool start_trace(const struct ray_world *world, struct ray ray, float from,
                             struct trace *trace) {
    const float *along = ray.direction;
    trace->repeats = world->horizon.repeats;
    trace->last_t = world->horizon.distance;
    if (trace->last_t < INFINITY)
        trace->last_t /= sqrtf(fmaf(along[0], along[0], along[2] * along[2]));
    trace->cursor.ray = mirror_ray(ray);
    // The last entry on this axis or a later one; a tie is crossed when it is no later than that.
    float entries[4] = {0, 0, 0, from};
    for (int axis = 2; axis >= 0; axis--) {
        entries[axis] = entries[axis + 1];
        if (axis != 1 && trace->repeats)
            continue;
        const struct ray_axis *line = &trace->cursor.ray.axes[axis];
        float side = world->size[axis], near_plane = line->mirror ? -side : 0;
        entries[axis] = greater(crossing_time(line, near_plane), entries[axis]);
        trace->last_t = lesser(crossing_time(line, near_plane + side), trace->last_t);
    }
    for (int axis = 0; axis < 3; axis++) {
        float crossing;
        float plane = plane_near(trace, axis, entries[0], &crossing);
        trace->cursor.cell[axis] =
            cell_beside(plane, (axis > 0 && crossing < entries[0]) || crossing <= entries[axis]);
    }
    return entries[0] <= trace->last_t;
}

HOST_DEVICE uint32_t unmirrored(const struct trace *trace, int axis, uint32_t mask) {
    return (trace->cursor.cell[axis] ^ (uint32_t)trace->cursor.ray.axes[axis].mirror) & mask;
}

HOST_DEVICE bool is_in_world(const struct ray_world *world, const struct trace *trace) {
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++)
        if (axis == 1 || !trace->repeats)
            is_inside &= unmirrored(trace, axis, SKY_TOP - 1) < (uint32_t)world->map.size[axis];
    return is_inside;
}

HOST_DEVICE struct spot spot_of(const struct ray_world *world, const struct trace *trace) {
    struct spot spot = {unmirrored(trace, 0, world->wrap[0]), unmirrored(trace, 1, SKY_TOP - 1),
                        unmirrored(trace, 2, world->wrap[1])};
    return spot;
}

// The gap that holds the height y, or the one above the run that does.
HOST_DEVICE gap_t column_gap(struct stack stack, int y, struct tally *tally) {
    tally->processed += stack.run_count > 0;
    if (y >= stack.bottom)
        return GAP(stack.top, SKY_TOP);
    // A column's colours follow its runs, so the pair after the last one can be read too.
    const uint16_t(*later_runs)[2] = (const uint16_t(*)[2])stack.words;
    uint32_t count = (uint32_t)stack.run_count - 1, run = UINT32_MAX;
    int ceiling, bottom = stack.bottom;
    KEEP_ROLLED
    do {
        ceiling = bottom;
        bottom = later_runs[++run][1];
        tally->processed += run < count;
    } while (y < bottom && run < count);
    int top = later_runs[run][0];
    return GAP(run < count ? top : 0, ceiling);
}

// The room around the spot in the largest square that has any, from `level` down. At level 0 that
// is its own column, which has none when the spot is in a run.
HOST_DEVICE room_t find_room(const struct ray_world *world, struct spot spot, bool leaps,
                             int *level, struct tally *tally) {
    KEEP_IN_REGISTER(spot.y);
    room_t room = NO_ROOM;
    if (leaps) {
        do
            room = square_room(&world->pyramid, *level, spot.x, spot.z, spot.y, spot.y);
        while (!is_roomy(room) && --*level != 0);
        KEEP_IN_REGISTER(*level); // a warp's threads then come together before they read columns
    }
    if (*level != 0)
        return room;
    gap_t gap = column_gap(stack_at(&world->map, spot.x, spot.z), (int)spot.y, tally);
    return room_in(gap, spot.y, spot.y);
}

// Moves to the first cell past the room in the square of that level, and returns the time. The
// highest bit in `changed` is the level of the largest square that the ray has left, if it has.
HOST_DEVICE float leave_room(struct trace *trace, int level, room_t room, uint32_t *changed) {
    const struct ray_axis *axes = trace->cursor.ray.axes;
    uint32_t *cell = trace->cursor.cell;
    uint32_t within = ~(~0U << level);
    uint32_t ahead = (axes[1].mirror ? room : room << GAP_HALF) >> GAP_HALF;
    uint32_t last_cells[3] = {cell[0] | within, cell[1] + ahead, cell[2] | within};
    float exits[3], planes[3], crossings[3];
    for (int axis = 0; axis < 3; axis++)
        exits[axis] = crossing_time(&axes[axis], bits_as_float(last_cells[axis]) + less_bias(1));
    float x_or_y = lesser(exits[0], exits[1]);
    float t = lesser(x_or_y, exits[2]);
    for (int axis = 0; axis < 3; axis++)
        planes[axis] = plane_near(trace, axis, t, &crossings[axis]);
    cell[0] = cell_beside(planes[0], crossings[0] <= t);
    cell[1] = cell_beside(planes[1], crossings[1] < exits[0] && crossings[1] <= exits[2]);
    cell[2] = cell_beside(planes[2], crossings[2] < x_or_y);
    for (int axis = 0; axis < 3; axis++)
        KEEP_IN_REGISTER(cell[axis]);
    *changed = (cell[0] ^ last_cells[0]) | (cell[2] ^ last_cells[2]);
    return t;
}

// One nearer to the level of the largest square that the ray has left, and at least 1.
HOST_DEVICE int next_level(const struct ray_world *world, int level, uint32_t changed) {
    int nearer = greatest(least(highest_bit(changed | 2), level + 1), level - 1);
    return least(nearer, world->pyramid.top_level);
}

HOST_DEVICE struct hit trace_hit(const struct ray_world *world, const struct trace *trace) {
    struct hit hit = cursor_hit(&trace->cursor);
    struct spot spot = spot_of(world, trace);
    hit.x = (uint16_t)spot.x;
    hit.z = (uint16_t)spot.z;
    return hit;
}

// Whether the ray hits a voxel; `trace` is then in it. Without `leaps`, the ray starts at the eye
// and visits every column on its way.
HOST_DEVICE bool trace_pixel(const struct ray_world *world, int x, int y, bool leaps,
                             struct trace *trace, struct tally *tally) {
    float from =
        leaps ? *beam_start_at(world, (unsigned)x / BEAM_SIDE, (unsigned)y / BEAM_SIDE) : 0;
    if (from == INFINITY || !start_trace(world, pixel_ray(&world->camera, x, y), from, trace))
        return false;
    for (int axis = 0; axis < 3 && !leaps; axis++) // a walk has registers to spare
        KEEP_IN_REGISTER(trace->cursor.ray.axes[axis].mirror);
    int level = leaps ? least(FIRST_LEVEL, world->pyramid.top_level) : 0;
    float t = 0;
    bool is_in_run = false;
    // A crossing at the very time of the exit may come before it, and lead to a voxel. So a ray
    // goes on at that time, and may stop one cell outside the world.
    do {
        room_t room = find_room(world, spot_of(world, trace), leaps, &level, tally);
        if (level == 0 && !is_roomy(room))
            break;
        uint32_t changed;
        t = leave_room(trace, level, room, &changed);
        tally->steps++;
        if (leaps) {
            is_in_run =
                level == 0 && changed == 0; // it has left a column's gap, but not the column
            level = next_level(world, level, changed);
        }
    } while (t <= trace->last_t && !is_in_run);
    return t <= trace->last_t && is_in_world(world, trace);
}
