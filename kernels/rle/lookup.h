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
    const struct column *block =
        map->blocks + map->tiles[z / TILE_SIDE * (unsigned)map->tiles_across + x / TILE_SIDE];
    const struct column *entry = &block[z % TILE_SIDE * TILE_SIDE + x % TILE_SIDE];
    struct stack stack = {(int)entry->top, (int)entry->bottom, (int)entry->run_count,
                          (const uint16_t *)(block + TILE_COLUMNS) + entry->offset};
    return stack;
}

HOST_DEVICE int run_top(const struct stack *stack, int run) {
    return run ? stack->words[2 * run - 2] : stack->top;
}

HOST_DEVICE int run_bottom(const struct stack *stack, int run) {
    return run ? stack->words[2 * run - 1] : stack->bottom;
}

// RGB565, for a voxel `depth` below the highest of a run that is `height` voxels tall.
HOST_DEVICE uint32_t packed_colour(const struct stack *stack, int run, int depth, int height) {
    int later = stack->run_count - 1;
    const uint16_t *colours = stack->words + (run ? stack->words[2 * later + run - 1] : 3 * later);
    int upper = *colours & 0xFF;
    int hidden = height - upper - (*colours >> 8);
    return colours[depth < upper ? depth + 1 : depth - hidden < upper ? upper : depth - hidden + 1];
}
