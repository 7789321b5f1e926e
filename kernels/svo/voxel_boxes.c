#include "kernels/svo/voxel_boxes.h"

#include <stdlib.h>

// A brick has eight cells.
bool voxel_boxes_fit(const struct voxels *voxels) {
    return voxels->brick_count * 8 * CELL_VOXELS * sizeof(uint16_t) <= VOXEL_BOX_BYTES_MOST;
}

// Pushes the walls out in turn, as for a cell's box. The box is a mask too.
static uint16_t grow_voxel_box(uint64_t solid, int voxel) {
    static const uint64_t cell_sides[6] = {0x8888888888888888, 0x1111111111111111,
                                           0xF000F000F000F000, 0x000F000F000F000F,
                                           0xFFFF000000000000, 0x000000000000FFFF};
    uint64_t box = UINT64_C(1) << voxel;
    if (box & solid)
        return VOXEL_SOLID;
    unsigned walls = 0;
    for (int axis = 0; axis < 3; axis++) {
        unsigned place = voxel >> 2 * axis & 3;
        walls |= (place | (3 - place) << VOXEL_WALLS_DOWN) << WALL_BITS * axis;
    }
    for (int round = 0; round < 3; round++)
#pragma GCC unroll 6
        for (int turn = 0; turn < 6; turn++) {
            int wall = wall_in_turn(turn), axis = wall / 2, stride = 1 << 2 * axis;
            uint64_t pushed = wall % 2 ? box >> stride : box << stride;
            uint64_t is_free = !((box & cell_sides[wall]) | (pushed & solid));
            box |= pushed & (0 - is_free);
            walls += (unsigned)is_free << (WALL_BITS * axis + wall % 2 * VOXEL_WALLS_DOWN);
        }
    return (uint16_t)walls;
}

// Moves the distinct masks to the front, and returns each node's new number.
static uint32_t *merge_equal_leaves(struct tree *leaves) {
    uint64_t *masks = leaves->masks;
    const int slot_bits = 33 - __builtin_clz(leaves->node_count);
    const size_t slot_count = (size_t)1 << slot_bits;
    uint32_t *slots = allocate(slot_count, sizeof *slots); // a new number plus 1
    uint32_t *numbers = allocate(leaves->node_count, sizeof *numbers);
    uint32_t distinct = 0;
    for (uint32_t node = 0; node < leaves->node_count; node++) {
        size_t slot = masks[node] * UINT64_C(0x9E3779B97F4A7C15) >> (64 - slot_bits);
        while (slots[slot] && masks[slots[slot] - 1] != masks[node])
            slot = (slot + 1) & (slot_count - 1);
        if (!slots[slot]) {
            masks[distinct] = masks[node];
            slots[slot] = ++distinct;
        }
        numbers[node] = slots[slot] - 1;
    }
    free(slots);
    leaves->node_count = distinct;
    return numbers;
}

void store_voxel_boxes(struct leap_grid *grid, struct tree *leaves) {
    uint32_t *numbers = merge_equal_leaves(leaves);
    for (size_t cell = 0; cell < leap_grid_cells(grid); cell++)
        if (!(grid->entries[cell] & WALL_CODE_MAX))
            grid->entries[cell] = numbers[grid->entries[cell] >> WALL_BITS] * CELL_VOXELS;
    free(numbers);

    const uint64_t *masks = leaves->masks;
    grid->voxel_box_count = (size_t)leaves->node_count * CELL_VOXELS;
    grid->voxel_boxes = allocate(grid->voxel_box_count, sizeof *grid->voxel_boxes);
#pragma omp parallel for if (grid->voxel_box_count > 1 << 16)
    for (size_t i = 0; i < grid->voxel_box_count; i++)
        grid->voxel_boxes[i] = grow_voxel_box(masks[i / CELL_VOXELS], (int)(i % CELL_VOXELS));
    tree_release(leaves);
    *leaves = (struct tree){0};
}
