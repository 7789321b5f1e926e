// A box grows by pushing its six walls out in turn, each until it would take in an occupied cell.
// A table of running sums answers that in eight reads. Cells in the open share one box.
#include "kernels/svo/cell_boxes.h"

#include "kernels/common/scalars.h"

#include <stdlib.h>

// The side of the largest cube of cells that may share a box.
enum { SHARING_SIDE = 8 };

// More cells than any code stands for.
enum { ENDLESS = 256 };

// The outermost cells: [2 axis] is the highest, and [2 axis + 1] the lowest.
struct walls {
    int at[6];
};

struct survey {
    struct leap_grid *grid;
    // The occupied cells that are no higher than this one on any axis.
    uint32_t *sums;
    // The code of the furthest wall within so many cells beyond the cell's own.
    uint8_t codes[ENDLESS + 1];
};

// The border is empty, so its sums stay 0.
static uint32_t *sum_occupied(const struct leap_grid *grid, const uint8_t *occupancies) {
    uint32_t *sums = allocate(leap_grid_cells(grid), sizeof *sums);
    size_t width = (size_t)grid->side[0], plane = width * (size_t)grid->side[1];
    for (int z = 1; z < grid->side[2]; z++)
        for (int y = 1; y < grid->side[1]; y++) {
            size_t first = leap_grid_index(grid, 0, y, z);
            uint32_t in_row = 0;
            for (size_t i = first; i < first + width; i++) {
                in_row += occupancies[i] != CUBE_EMPTY;
                sums[i] = in_row + sums[i - width] + sums[i - plane] - sums[i - width - plane];
            }
        }
    return sums;
}

// A wall's part of the place of a sum. The wall may lie outside the grid.
static inline size_t wall_offset(const struct leap_grid *grid, int wall, int at) {
    int cell[3] = {0, 0, 0};
    cell[wall / 2] = wall % 2 ? greatest(at - 1, 0) : least(at, grid->side[wall / 2] - 1);
    return leap_grid_index(grid, cell[0], cell[1], cell[2]);
}

static inline uint32_t sum_between(const uint32_t *sums, const size_t offsets[6]) {
    const uint32_t *far = sums + offsets[4], *near = sums + offsets[5];
    uint32_t count = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        size_t edge = offsets[i % 2] + offsets[2 + i / 2];
        count += i % 2 == i / 2 ? far[edge] - near[edge] : near[edge] - far[edge];
    }
    return count;
}

static inline void find_offsets(const struct leap_grid *grid, const struct walls *box,
                                size_t offsets[6]) {
#pragma GCC unroll 6
    for (int wall = 0; wall < 6; wall++)
        offsets[wall] = wall_offset(grid, wall, box->at[wall]);
}

static uint32_t count_occupied(const struct survey *survey, struct walls box) {
    size_t offsets[6];
    find_offsets(survey->grid, &box, offsets);
    return sum_between(survey->sums, offsets);
}

static struct walls cube_walls(const int corner[3], int side, int margin) {
    struct walls box;
    for (int axis = 0; axis < 3; axis++) {
        box.at[2 * axis] = corner[axis] + side - 1 + margin;
        box.at[2 * axis + 1] = corner[axis] - margin;
    }
    return box;
}

// Rays go furthest along the ground, so the side walls move twice as fast as the floor and the
// ceiling. A wall that comes to the border has nothing more in its way.
static struct walls grow_box(const struct survey *survey, const int corner[3], int side) {
    // In cells beyond the cube. A code stands for each of these exactly.
    static const int reaches[] = {1, 2, 3, 4, 6, 8, 12, 18, 26, 38, 54, 78, 110, 158, 222};
    const struct walls seed = cube_walls(corner, side, 0);
    struct walls box = seed;
    size_t offsets[6];
    find_offsets(survey->grid, &box, offsets);
    unsigned moving = 0x3F;
    for (size_t round = 0; round < COUNT_OF(reaches) && moving; round++)
#pragma GCC unroll 6
        for (int turn = 0; turn < 6; turn++) {
            const int wall = wall_in_turn(turn), axis = wall / 2, outward = wall % 2 ? -1 : 1;
            if (!(moving >> wall & 1))
                continue;
            int at = seed.at[wall] + outward * (axis == 1 ? reaches[round] / 2 : reaches[round]);
            size_t before = offsets[wall];
            offsets[wall] = wall_offset(survey->grid, wall, at);
            if (sum_between(survey->sums, offsets)) {
                offsets[wall] = before;
                moving ^= 1U << wall;
            } else if (wall % 2 ? at <= 1 : at >= survey->grid->side[axis] - 2) {
                box.at[wall] = at + outward * ENDLESS;
                moving ^= 1U << wall;
            } else {
                box.at[wall] = at;
            }
        }
    return box;
}

// The codes of a box's two walls on one axis, for a cell at `place` on that axis.
static uint32_t encode_walls(const struct survey *survey, const struct walls *box, int axis,
                             int place) {
    uint32_t up = survey->codes[least(box->at[2 * axis] - place, ENDLESS)];
    uint32_t down = survey->codes[least(place - box->at[2 * axis + 1], ENDLESS)];
    return (up | down << WALLS_DOWN) << WALL_BITS * axis;
}

static void share_box(const struct survey *survey, const int corner[3], int side) {
    struct leap_grid *grid = survey->grid;
    const struct walls box = grow_box(survey, corner, side);
    for (int z = corner[2]; z < least(corner[2] + side, grid->side[2]); z++)
        for (int y = corner[1]; y < least(corner[1] + side, grid->side[1]); y++) {
            uint32_t *row = grid->entries + leap_grid_index(grid, 0, y, z);
            uint32_t across = encode_walls(survey, &box, 1, y) | encode_walls(survey, &box, 2, z);
            for (int x = corner[0]; x < least(corner[0] + side, grid->side[0]); x++)
                row[x] = across | encode_walls(survey, &box, 0, x);
        }
}

static void survey_cube(const struct survey *survey, const int corner[3], int side) {
    for (int axis = 0; axis < 3; axis++)
        if (corner[axis] >= survey->grid->side[axis])
            return;
    const int half = side / 2;
    if (!count_occupied(survey, cube_walls(corner, side, half)))
        share_box(survey, corner, side);
    else if (side > 1 &&
             count_occupied(survey, cube_walls(corner, side, 0)) < (uint32_t)(side * side * side))
        for (int i = 0; i < 8; i++)
            survey_cube(survey,
                        (int[3]){corner[0] + i % 2 * half, corner[1] + i / 2 % 2 * half,
                                 corner[2] + i / 4 * half},
                        half);
}

void store_cell_boxes(struct leap_grid *grid, const uint8_t *occupancies) {
    struct survey survey = {.grid = grid, .sums = sum_occupied(grid, occupancies)};
    for (int cells = 0; cells <= ENDLESS; cells++)
        for (int code = 0; code <= WALL_CODE_MAX && wall_distance(code) <= 4 * cells + 4; code++)
            survey.codes[cells] = (uint8_t)code;
#pragma omp parallel for collapse(2) schedule(dynamic) if (leap_grid_cells(grid) > 1 << 14)
    for (int z = 0; z < grid->side[2]; z += SHARING_SIDE)
        for (int y = 0; y < grid->side[1]; y += SHARING_SIDE)
            for (int x = 0; x < grid->side[0]; x += SHARING_SIDE)
                survey_cube(&survey, (int[3]){x, y, z}, SHARING_SIDE);
    free(survey.sums);
}
