// The leap structure: for squares of columns, the heights that are empty in all of them.
#pragma once

#include "kernels/common/host_device.h"
#include "reference/rle/columns.h"

// Empty heights from `bottom` up to, but without, `top`. The form suits `room_in` of lookup.h.
typedef uint32_t gap_t;
enum { GAP_HALF = 16, SKY_TOP = 2 * VOXELS_SIDE_MAX, SQUARE_GAPS = 4 };
#define GAP(bottom, top) ((gap_t)(top) - ((gap_t)(bottom) << GAP_HALF))

// The gap above all of a square's columns, and the tallest others that they share.
struct square {
    gap_t gaps[SQUARE_GAPS];
} __attribute__((aligned(16)));

// Level L, from 1 to `top_level`, has squares of 2^L columns each way, in rows along x. Each level
// leaves out its rows before `first_row >> L`, and the coarser levels fit into that space.
struct pyramid {
    struct square *squares;
    size_t count;
    uint32_t width, first_row; // in columns; multiples of the largest square's side
    int top_level;
};

// Where the square is that holds the column (x, z).
HOST_DEVICE uint32_t square_index(const struct pyramid *pyramid, int level, uint32_t x,
                                  uint32_t z) {
    return (((z + pyramid->first_row) >> level) * pyramid->width + x) >> level;
}

// The caller frees the squares.
struct pyramid pyramid_build(const struct column_map *map);
