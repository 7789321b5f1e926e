// Walks an octree or a 64-tree from its root: down to the empty child that holds the cursor, a
// leap out of it, and back up a stack of ancestors to the one that holds the new cell.
#pragma once

#include "kernels/svo/node.h"

// `shift` is the lowest bit of a coordinate that tells the node's children apart.
HOST_DEVICE struct child look_into(const struct tree *tree, int bits, uint32_t node, uint32_t shift,
                                   const uint32_t cell[3], uint32_t flips) {
    uint32_t packed = pack_low_bytes(cell[0] >> shift, cell[1] >> shift, cell[2] >> shift);
    struct child child = {load_mask(tree, bits, node), child_place(packed, bits, 0, flips)};
    return child;
}

// `ancestors` has a word for each level, `stride` words apart. Each node looked into is a step.
HOST_DEVICE bool tree_walk(const struct tree *tree, int bits, struct cursor *cursor,
                           uint32_t *ancestors, uint32_t stride, uint32_t *steps) {
    const uint32_t flips = place_flips(cursor, bits);
    const uint32_t root_shift = (uint32_t)(bits * (tree->depth - 1));
    const uint32_t *cell = cursor->cell;
    uint32_t shift = root_shift;
    uint32_t node = TREE_SOLID_NODES;
    for (;;) {
        struct child child = look_into(tree, bits, node, shift, cell, flips);
        for (++*steps; child_exists(child) && shift > 0; ++*steps) {
            ancestors[shift * (stride / bits)] = node;
            node = tree->first_children[node] + child_rank(child);
            shift -= bits;
            child = look_into(tree, bits, node, shift, cell, flips);
        }
        if (child_exists(child))
            return true;

        const uint32_t from[3] = {cell[0], cell[1], cell[2]};
        uint32_t side = bits == TREE64_BITS && group_is_empty(child) ? 2 : 1;
        if (!cursor_leap(cursor, aligned_box(side << shift)))
            return false;
        uint32_t changed = (from[0] ^ cell[0]) | (from[1] ^ cell[1]) | (from[2] ^ cell[2]);
        uint32_t common_shift = (uint32_t)highest_bit(changed) & -(uint32_t)bits;
        if (common_shift > root_shift)
            return false;
        if (common_shift > shift)
            node = ancestors[common_shift * (stride / bits)];
        shift = common_shift;
    }
}
