// Finds a large empty box around each empty cell of a leap grid.
#pragma once

#include "kernels/svo/leap_grid.h"

// `occupancies` has an enum occupancy for each cell. Only the empty cells' entries are written.
void store_cell_boxes(struct leap_grid *grid, const uint8_t *occupancies);
