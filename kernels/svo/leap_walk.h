// Walks a leap grid. Every step starts afresh at the grid and ends in one leap, so there is no
// stack, and the threads of a warp stay together.
#pragma once

#include "kernels/svo/node.h"
#include "kernels/svo/voxel_boxes.h"

// Where a wall's code lies in a float.
enum { WALL_FLOAT_SHIFT = 21 };

// The grid as a mirrored ray sees it. A cell's index times its side is start + the sum of its
// corner's coordinates × strides, modulo 2^32.
struct grid_view {
    uint32_t start, strides[3];
    uint32_t wall_turns[3]; // what rotates the code of each wall ahead to WALL_FLOAT_SHIFT
};

HOST_DEVICE struct grid_view view_grid(const struct leap_grid *grid, const struct cursor *cursor,
                                       uint32_t cell_side) {
    struct grid_view view = {0, {0, 0, 0}, {0, 0, 0}};
    uint32_t stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        bool is_mirrored = cursor->ray.axes[axis].mirror;
        view.strides[axis] = is_mirrored ? 0 - stride : stride;
        // The middle of a cell is the one point of it that mirroring only negates.
        view.start += cell_side / 2 * stride;
        view.wall_turns[axis] =
            (uint32_t)(WALL_FLOAT_SHIFT - WALL_BITS * axis - (is_mirrored ? WALLS_DOWN : 0)) & 31;
        KEEP_IN_REGISTER(view.wall_turns[axis]);
        stride *= (uint32_t)grid->side[axis];
    }
    view.start +=
        (cell_side / 2 - CELL_BIAS_BITS) * (view.strides[0] + view.strides[1] + view.strides[2]);
    return view;
}

HOST_DEVICE uint32_t read_entry(const struct leap_grid *grid, const struct grid_view *view,
                                const uint32_t corner[3], uint32_t cell_side) {
    uint32_t place = view->start;
    for (int axis = 0; axis < 3; axis++)
        place += corner[axis] * view->strides[axis];
    return READ_ONLY((const uint32_t *)((const char *)grid->entries +
                                        place / (cell_side / (uint32_t)sizeof *grid->entries)));
}

// The planes of the three walls ahead in an entry's box.
HOST_DEVICE void find_walls(const struct grid_view *view, uint32_t entry, const uint32_t corner[3],
                            uint32_t cell_side, float walls[3]) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t code = mask_and_set(rotate_up(entry, view->wall_turns[axis]),
                                     WALL_CODE_MAX << WALL_FLOAT_SHIFT, float_as_bits(2));
        walls[axis] = fmaf(bits_as_float(code), (float)cell_side / 2,
                           bits_as_float(corner[axis]) - (CELL_BIAS + (float)cell_side));
    }
}

// For a grid that has voxel boxes.
HOST_DEVICE bool leap_walk_boxes(const struct leap_grid *grid, struct cursor *cursor,
                                 uint32_t *steps) {
    const uint32_t cell_side = 1 << TREE64_BITS;
    const struct grid_view view = view_grid(grid, cursor, cell_side);
    const uint32_t *cell = cursor->cell;
    uint32_t mirrors = cursor_mirrors(cursor, 8);
    KEEP_IN_REGISTER(mirrors);
    uint32_t box = 0;
    float walls[3];
    do {
        const uint32_t corner[3] = {cell[0] & -cell_side, cell[1] & -cell_side,
                                    cell[2] & -cell_side};
        uint32_t entry = read_entry(grid, &view, corner, cell_side);
        ++*steps;
        if (!(entry & WALL_CODE_MAX)) {
            uint32_t voxel = (pack_low_bytes(cell[0], cell[1], cell[2]) ^ mirrors) & 0x030303;
            box = READ_ONLY(grid->voxel_boxes + add_byte_products(entry, voxel, 0x100401));
            entry = widen_voxel_box(box);
        }
        if (box == VOXEL_SOLID)
            break;
        find_walls(&view, entry, corner, cell_side, walls);
    } while (cursor_leap_to(cursor, walls));
    return box == VOXEL_SOLID;
}

// Whether the cursor's voxel in this subtree is solid, and if not, the empty box around it.
HOST_DEVICE bool probe_subtree(const struct tree *subtrees, int depth, uint32_t node,
                               const struct cursor *cursor, uint32_t flips, struct box *empty) {
    uint32_t packed = pack_low_bytes(cursor->cell[0], cursor->cell[1], cursor->cell[2]);
    int shift = TREE64_BITS * (depth - 1);
    struct child child = {load_mask(subtrees, TREE64_BITS, node),
                          child_place(packed, TREE64_BITS, shift, flips)};
    for (int level = 1; level < depth; level++) {
        // Read before it is known to be needed, so that it arrives with the mask.
        uint32_t first_child = READ_ONLY(subtrees->first_children + node);
        KEEP_IN_REGISTER(first_child);
        if (!child_exists(child))
            break;
        node = first_child + child_rank(child);
        shift -= TREE64_BITS;
        child.mask = load_mask(subtrees, TREE64_BITS, node);
        child.place = child_place(packed, TREE64_BITS, shift, flips);
    }
    *empty = aligned_box((group_is_empty(child) ? 2U : 1U) << shift);
    return child_exists(child);
}

// `depth` is that of the subtrees; as a constant it unrolls the descent.
HOST_DEVICE bool leap_walk_subtrees(const struct leap_grid *grid, const struct tree *subtrees,
                                    int depth, struct cursor *cursor, uint32_t *steps) {
    const uint32_t cell_side = 1U << TREE64_BITS * depth;
    const struct grid_view view = view_grid(grid, cursor, cell_side);
    const uint32_t *cell = cursor->cell;
    uint32_t flips = place_flips(cursor, TREE64_BITS);
    KEEP_IN_REGISTER(flips);
    float walls[3];
    do {
        const uint32_t corner[3] = {cell[0] & -cell_side, cell[1] & -cell_side,
                                    cell[2] & -cell_side};
        uint32_t entry = read_entry(grid, &view, corner, cell_side);
        struct box empty;
        ++*steps;
        if (entry & WALL_CODE_MAX)
            find_walls(&view, entry, corner, cell_side, walls);
        else if (probe_subtree(subtrees, depth, entry >> WALL_BITS, cursor, flips, &empty))
            return true;
        else
            find_box_walls(cursor, empty, walls);
    } while (cursor_leap_to(cursor, walls));
    return false;
}
