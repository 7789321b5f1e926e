// How far a ray may leap in a grid: the largest empty cube that starts at each cell.
#pragma once

#include <stdint.h>

// Both grids have `side` cells, x varying fastest, then y. Their outermost cells are a border that
// stands for endless empty space. Bits 0, 1 and 2 of the octant mean that cubes grow down x, y and
// z. A cube's side is 0 where `occupied` is not, and at most UINT8_MAX.
void measure_empty_cubes(const int side[3], const uint8_t *occupied, int octant, uint8_t *cubes);
