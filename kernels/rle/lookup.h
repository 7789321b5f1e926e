// The kernels' own reading of the layout in reference/rle/columns.h, for C and CUDA alike.
#pragma once

#include "kernels/common/cursor.h"

BEGIN_C_LINKAGE
#include "kernels/rle/world.h"
END_C_LINKAGE

// A column's entry, unpacked.
struct stack {
    int top, bottom, run_count;
    const uint16_t *words;
};

HOST_DEVICE int clamp_int(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

// `x` and `z` lie within the map's period.
HOST_DEVICE struct stack stack_at(const struct column_map *map, unsigned x, unsigned z) {
    uint32_t block = map->tiles[z / TILE_SIDE * (unsigned)map->tiles_across + x / TILE_SIDE];
    const struct column *entry = &map->blocks[block + (z % TILE_SIDE * TILE_SIDE + x % TILE_SIDE)];
    struct stack stack = {(int)entry->top, (int)entry->bottom, (int)entry->run_count,
                          (const uint16_t *)&map->blocks[block + TILE_COLUMNS] + entry->offset};
    return stack;
}

HOST_DEVICE int run_top(const struct stack *stack, int run) {
    return run ? stack->words[2 * run - 2] : stack->top;
}

HOST_DEVICE int run_bottom(const struct stack *stack, int run) {
    return run ? stack->words[2 * run - 1] : stack->bottom;
}

// How many empty voxels lie below some heights, in the high half, and above them, in the low half.
typedef uint32_t room_t;
#define NO_ROOM UINT32_MAX

// For the heights from `low` to `high`, both included.
HOST_DEVICE room_t room_in(gap_t gap, uint32_t low, uint32_t high) {
    return gap + ((low << GAP_HALF) - high - 1);
}

// Where the gap does not hold all of the heights, a half is negative.
HOST_DEVICE bool is_roomy(room_t room) {
    return (room & 0x80008000) == 0;
}

// The only gap that can hold the heights is the one that starts the least below them.
HOST_DEVICE room_t square_room(const struct pyramid *pyramid, int level, uint32_t x, uint32_t z,
                               uint32_t low, uint32_t high) {
    struct square square = pyramid->squares[square_index(pyramid, level, x, z)];
    room_t nearest = NO_ROOM;
    for (int i = 0; i < SQUARE_GAPS; i++) {
        room_t room = room_in(square.gaps[i], low, high);
        nearest = room < nearest ? room : nearest;
    }
    return nearest;
}

HOST_DEVICE float *beam_start_at(const struct ray_world *world, unsigned column, unsigned row) {
    return &world->beam_starts[row * (unsigned)world->beams_across + column];
}

// RGB565, for a voxel `depth` below the highest of a run that is `height` voxels tall.
HOST_DEVICE uint32_t packed_colour(const struct stack *stack, int run, int depth, int height) {
    int later = stack->run_count - 1;
    const uint16_t *colours = stack->words + (run ? stack->words[2 * later + run - 1] : 3 * later);
    int upper = *colours & 0xFF;
    int hidden = height - upper - (*colours >> 8);
    return colours[depth < upper ? depth + 1 : depth - hidden < upper ? upper : depth - hidden + 1];
}
