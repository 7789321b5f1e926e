// A dense grid in place of a 64-tree's upper levels. A cell that holds voxels names its subtree.
// An empty one says how far a large empty box reaches from it, up and down each axis. A ray that
// skims a surface or leaves it therefore leaps far.
#pragma once

#include "kernels/svo/tree.h"

// A cell is 4, 16 or 64 voxels to a side.
enum { LEAP_DEPTH_MAX = 3 };

// An entry is a node's number times 32, or a box: a code of 5 bits, never 0, for each of its walls.
// Those up x, y and z start at bit 0, and those down x, y and z at WALLS_DOWN.
enum { WALL_BITS = 5, WALL_CODE_MAX = 31, WALLS_DOWN = 17 };

// How far a wall is from the cell's opposite side, in quarters of a cell: 1, 2, 3, 4, 6, 8, 10, 12,
// 16 and on to 892. With 4 added, that is a float whose exponent and two fraction bits are the
// code.
static inline int wall_distance(int code) {
    return ((4 + code % 4) << code / 4) - 4;
}

// The wall up an axis is number 2 × axis, and the one down it is the next. A box grows by pushing
// them out in this order, with the ceiling and the floor last.
static inline int wall_in_turn(int turn) {
    static const int walls[6] = {0, 1, 4, 5, 2, 3};
    return walls[turn];
}

struct leap_grid {
    int side[3];       // in cells, with an empty border of one cell all round
    uint32_t *entries; // [x + side[0] (y + side[1] z)]
    // In place of subtrees of one level: see voxel_boxes.h.
    uint16_t *voxel_boxes;
    size_t voxel_box_count;
};

// The depth of the subtrees under the finest grid that stays small beside the scene.
int leap_grid_choose_depth(const struct voxels *voxels);
void leap_grid_build(const struct voxels *voxels, int depth, struct leap_grid *grid,
                     struct tree *subtrees);

static inline size_t leap_grid_cells(const struct leap_grid *grid) {
    return (size_t)grid->side[0] * (size_t)grid->side[1] * (size_t)grid->side[2];
}

static inline size_t leap_grid_index(const struct leap_grid *grid, int x, int y, int z) {
    return (size_t)x + (size_t)grid->side[0] * ((size_t)y + (size_t)grid->side[1] * (size_t)z);
}
