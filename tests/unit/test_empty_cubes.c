// A cube that is too large gives a wrong hit, which jobs catch. One too small only slows them.
#include "kernels/impostor/empty_cubes.h"
#include "tests/unit/testing.h"

enum { WIDTH = 9, HEIGHT = 7, DEPTH = 12, CELLS = WIDTH * HEIGHT * DEPTH };
static const int SIDE[3] = {WIDTH, HEIGHT, DEPTH};

static int coordinate(int cell, int axis) {
    return cell / (int[3]){1, WIDTH, WIDTH * HEIGHT}[axis] % SIDE[axis];
}

static bool is_border(int cell) {
    bool found = false;
    for (int axis = 0; axis < 3; axis++)
        found |= coordinate(cell, axis) % (SIDE[axis] - 1) == 0;
    return found;
}

static int distance_to_nearest_ahead(const uint8_t *occupied, int cell, int octant) {
    int nearest = UINT8_MAX;
    for (int other = 0; other < CELLS; other++) {
        bool is_ahead = occupied[other];
        int distance = 0;
        for (int axis = 0; axis < 3; axis++) {
            int ahead = coordinate(other, axis) - coordinate(cell, axis);
            ahead = octant >> axis & 1 ? -ahead : ahead;
            is_ahead &= ahead >= 0;
            distance = ahead > distance ? ahead : distance;
        }
        nearest = is_ahead && distance < nearest ? distance : nearest;
    }
    return nearest;
}

static void each_cube_is_the_largest_that_is_empty(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int one_in = 2; one_in < 1000; one_in *= 4) {
        uint8_t occupied[CELLS], cubes[CELLS];
        for (int cell = 0; cell < CELLS; cell++)
            occupied[cell] = !is_border(cell) && test_random(&seed) % one_in == 0;
        for (int octant = 0; octant < 8; octant++) {
            measure_empty_cubes(SIDE, occupied, octant, cubes);
            for (int cell = 0; cell < CELLS; cell++)
                if (!is_border(cell))
                    assert_int_equal(cubes[cell],
                                     distance_to_nearest_ahead(occupied, cell, octant));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_cube_is_the_largest_that_is_empty)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
