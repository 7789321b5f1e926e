#include "kernels/impostor/empty_cubes.h"

#include "kernels/common/scalars.h"

#include <stddef.h>

// The empty cube from a cell is one larger than the smallest from its seven neighbours ahead.
void measure_empty_cubes(const int side[3], const uint8_t *occupied, int octant, uint8_t *cubes) {
    int step[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = octant >> axis & 1 ? -1 : 1;
        last[axis] = step[axis] > 0 ? side[axis] - 2 : 1;
    }
    ptrdiff_t width = side[0], plane = width * side[1];
    ptrdiff_t ahead_y = step[1] * width, ahead_z = step[2] * plane;
    memset(cubes, UINT8_MAX, (size_t)(plane * side[2]));
    for (int z = last[2]; z > 0 && z < side[2] - 1; z -= step[2])
        for (int y = last[1]; y > 0 && y < side[1] - 1; y -= step[1]) {
            const uint8_t *taken = occupied + z * plane + y * width;
            uint8_t *row = cubes + z * plane + y * width;
            int ahead = UINT8_MAX; // the smallest of the four cells ahead in x
            for (int x = last[0]; x > 0 && x < side[0] - 1; x -= step[0]) {
                int beside =
                    least(row[x + ahead_y], least(row[x + ahead_z], row[x + ahead_y + ahead_z]));
                row[x] = (uint8_t)(taken[x] ? 0 : least(least(ahead, beside) + 1, UINT8_MAX));
                ahead = least(beside, row[x]);
            }
        }
}
