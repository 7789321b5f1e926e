// Gives each voxel in a cell of 4×4×4 an empty box within the cell, so that a step there costs no
// more than one in the open, and goes further than a mask could tell it.
//
// A cell's entry is then the place of its table, which cells with the same voxels share. The table
// has a half-word for each voxel, in the order of a mask's bits.
#pragma once

#include "kernels/common/host_device.h"
#include "kernels/svo/leap_grid.h"

enum { CELL_VOXELS = 64, VOXEL_BOX_BYTES_MOST = 1 << 28 };

// A wall is 1 to 4 voxels from the cell's opposite side, and takes two bits. Those up the axes lie
// as in a grid's entry, and those down the axes VOXEL_WALLS_DOWN bits higher.
enum { VOXEL_WALLS_DOWN = 2, VOXEL_SOLID = UINT16_MAX };

// The same box, as a grid's entry.
HOST_DEVICE uint32_t widen_voxel_box(uint32_t box) {
    const uint32_t ones = (1U | 1U << WALL_BITS | 1U << 2 * WALL_BITS) * (1U | 1U << WALLS_DOWN);
    return (box * (1U | 1U << (WALLS_DOWN - VOXEL_WALLS_DOWN)) & 3 * ones) + ones;
}

// Whether the tables are sure to stay within VOXEL_BOX_BYTES_MOST.
bool voxel_boxes_fit(const struct voxels *voxels);
// Replaces the grid's subtrees, which have one level, and releases them.
void store_voxel_boxes(struct leap_grid *grid, struct tree *leaves);
