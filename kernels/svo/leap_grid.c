#include "kernels/svo/leap_grid.h"

#include "kernels/svo/cell_boxes.h"

#include <stdlib.h>

// A grid may always have the least, and never more than the most. Between them it may take
// 6 bits for each solid voxel.
enum { CELLS_LEAST = 1 << 19, CELLS_MOST = 1 << 25, BITS_PER_VOXEL = 6 };

static struct leap_grid shape_grid(const struct voxels *voxels, int depth) {
    struct leap_grid grid = {0};
    for (int axis = 0; axis < 3; axis++)
        grid.side[axis] = ((voxels->size[axis] - 1) >> TREE64_BITS * depth) + 3;
    return grid;
}

int leap_grid_choose_depth(const struct voxels *voxels) {
    for (int depth = 1; depth < LEAP_DEPTH_MAX; depth++) {
        struct leap_grid grid = shape_grid(voxels, depth);
        size_t cells = leap_grid_cells(&grid);
        if (cells <= CELLS_LEAST ||
            (cells <= CELLS_MOST && 32 * cells <= BITS_PER_VOXEL * voxels->solid_count))
            return depth;
    }
    return LEAP_DEPTH_MAX;
}

static uint8_t *find_occupancies(const struct voxels *voxels, const struct leap_grid *grid,
                                 int cell_side) {
    uint8_t *occupancies = allocate(leap_grid_cells(grid), 1);
#pragma omp parallel for schedule(dynamic) if (leap_grid_cells(grid) > 1 << 16)
    for (int z = 1; z < grid->side[2] - 1; z++)
        for (int y = 1; y < grid->side[1] - 1; y++)
            for (int x = 1; x < grid->side[0] - 1; x++)
                occupancies[leap_grid_index(grid, x, y, z)] =
                    (uint8_t)cube_occupancy(voxels, (x - 1) * cell_side, (y - 1) * cell_side,
                                            (z - 1) * cell_side, cell_side);
    return occupancies;
}

// Solid cells keep the entry 0, which names a solid node.
static struct cube *number_mixed_cells(struct leap_grid *grid, const uint8_t *occupancies,
                                       int cell_side, size_t *count) {
    struct cube *roots = NULL;
    size_t capacity = 0;
    for (int z = 1; z < grid->side[2] - 1; z++)
        for (int y = 1; y < grid->side[1] - 1; y++)
            for (int x = 1; x < grid->side[0] - 1; x++) {
                size_t cell = leap_grid_index(grid, x, y, z);
                if (occupancies[cell] != CUBE_MIXED)
                    continue;
                grid->entries[cell] = (uint32_t)(TREE_SOLID_NODES + *count) << WALL_BITS;
                roots = make_room(roots, *count, &capacity, sizeof *roots);
                roots[(*count)++] =
                    (struct cube){{(uint16_t)((x - 1) * cell_side), (uint16_t)((y - 1) * cell_side),
                                   (uint16_t)((z - 1) * cell_side)},
                                  CUBE_MIXED};
            }
    return roots;
}

void leap_grid_build(const struct voxels *voxels, int depth, struct leap_grid *grid,
                     struct tree *subtrees) {
    int cell_side = 1 << TREE64_BITS * depth;
    *grid = shape_grid(voxels, depth);
    grid->entries = allocate(leap_grid_cells(grid), sizeof *grid->entries);
    uint8_t *occupancies = find_occupancies(voxels, grid, cell_side);
    store_cell_boxes(grid, occupancies);
    size_t root_count = 0;
    struct cube *roots = number_mixed_cells(grid, occupancies, cell_side, &root_count);
    *subtrees = tree_build_over(voxels, TREE64_BITS, depth, roots, root_count);
    free(roots);
    free(occupancies);
}
