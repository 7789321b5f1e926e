// The definition of the noise: its value at one position. Cells are numbered modulo 2^32.
#include "reference/noise/noise.h"

#include <tgmath.h>

const int32_t noise_permutation[256] = {
    151, 160, 137, 91,  90,  15,  131, 13,  201, 95,  96,  53,  194, 233, 7,   225, 140, 36,  103,
    30,  69,  142, 8,   99,  37,  240, 21,  10,  23,  190, 6,   148, 247, 120, 234, 75,  0,   26,
    197, 62,  94,  252, 219, 203, 117, 35,  11,  32,  57,  177, 33,  88,  237, 149, 56,  87,  174,
    20,  125, 136, 171, 168, 68,  175, 74,  165, 71,  134, 139, 48,  27,  166, 77,  146, 158, 231,
    83,  111, 229, 122, 60,  211, 133, 230, 220, 105, 92,  41,  55,  46,  245, 40,  244, 102, 143,
    54,  65,  25,  63,  161, 1,   216, 80,  73,  209, 76,  132, 187, 208, 89,  18,  169, 200, 196,
    135, 130, 116, 188, 159, 86,  164, 100, 109, 198, 173, 186, 3,   64,  52,  217, 226, 250, 124,
    123, 5,   202, 38,  147, 118, 126, 255, 82,  85,  212, 207, 206, 59,  227, 47,  16,  58,  17,
    182, 189, 28,  42,  223, 183, 170, 213, 119, 248, 152, 2,   44,  154, 163, 70,  221, 153, 101,
    155, 167, 43,  172, 9,   129, 22,  39,  253, 19,  98,  108, 110, 79,  113, 224, 232, 178, 185,
    112, 104, 218, 246, 97,  228, 251, 34,  242, 193, 238, 210, 144, 12,  191, 179, 162, 241, 81,
    51,  145, 235, 249, 14,  239, 107, 49,  192, 214, 31,  181, 199, 106, 157, 184, 84,  204, 176,
    115, 121, 50,  45,  127, 4,   150, 254, 138, 236, 205, 93,  222, 114, 67,  29,  24,  72,  243,
    141, 128, 195, 78,  66,  215, 61,  156, 180,
};

// The middles of a cube's twelve edges, four of them twice.
static const float perlin_gradients[16][3] = {
    {1, 1, 0}, {-1, 1, 0}, {1, -1, 0}, {-1, -1, 0}, {1, 0, 1}, {-1, 0, 1}, {1, 0, -1}, {-1, 0, -1},
    {0, 1, 1}, {0, -1, 1}, {0, 1, -1}, {0, -1, -1}, {1, 1, 0}, {0, -1, 1}, {-1, 1, 0}, {0, -1, -1},
};

static const double scales[] = {
    [NOISE_GRADIENT] = NOISE_GRADIENT_SCALE,
    [NOISE_SIMPLEX] = NOISE_SIMPLEX_SCALE,
    [NOISE_PERLIN2002] = 1,
};

struct octave {
    int algorithm;
    uint32_t seed, number;
    double frequency;
};

struct cell {
    uint32_t along[3];
};

// A cell's gradients, kept because the next position is often in the same cell.
struct cube {
    double corner[3];
    float gradients[8][3];
};

// The seed moves the lattice by whole cells, and every octave has the same gradients.
static void perlin_gradient(uint32_t seed, const uint32_t point[3], float gradient[3]) {
    uint32_t moves = seed * NOISE_SEED_FACTOR;
    uint32_t hash = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        hash = noise_permutation[(hash + point[axis] + (moves >> (8 + 8 * axis))) % 256];
    for (int axis = 0; axis < 3; axis++)
        gradient[axis] = perlin_gradients[hash % 16][axis];
}

// Each component has a random sign and a random size from 0.5 to 1.
static void hashed_gradient(const struct octave *octave, const uint32_t point[3],
                            float gradient[3]) {
    static const uint32_t axis_factors[3] = {NOISE_AXIS_FACTORS};
    static const uint32_t component_factors[3] = {NOISE_COMPONENT_FACTORS};
    uint32_t salt = octave->seed * NOISE_SEED_FACTOR + (octave->number + 1) * NOISE_OCTAVE_FACTOR;
    uint32_t hash = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        hash ^= point[axis] * axis_factors[axis] + salt;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        union {
            uint32_t bits;
            float value;
        } component = {.value = 0.5F};
        component.bits |= hash * component_factors[axis] & 0x807FFFFFU; // sign and fraction
        gradient[axis] = component.value;
    }
}

static void gradient_at(const struct octave *octave, const uint32_t cell[3], const int corner[3],
                        float gradient[3]) {
    const uint32_t point[3] = {cell[0] + corner[0], cell[1] + corner[1], cell[2] + corner[2]};
    if (octave->algorithm == NOISE_PERLIN2002)
        perlin_gradient(octave->seed, point, gradient);
    else
        hashed_gradient(octave, point, gradient);
}

static struct cell cell_at(const double corner[3]) {
    return (struct cell){
        {(uint32_t)(int64_t)corner[0], (uint32_t)(int64_t)corner[1], (uint32_t)(int64_t)corner[2]}};
}

static void cube_move(struct cube *cube, const struct octave *octave, const double corner[3]) {
    if (cube->corner[0] == corner[0] && cube->corner[1] == corner[1] &&
        cube->corner[2] == corner[2])
        return;
    memcpy(cube->corner, corner, sizeof cube->corner);
#pragma GCC unroll 8
    for (int n = 0; n < 8; n++)
        gradient_at(octave, cell_at(corner).along, (int[3]){n & 1, n >> 1 & 1, n >> 2},
                    cube->gradients[n]);
}

#define real float
#define TYPED(name) name##_f32
#include "reference/noise/octave.inc"
#undef real
#undef TYPED

#define real double
#define TYPED(name) name##_f64
#include "reference/noise/octave.inc"

// At -O3, GCC 12 drops the rounding when it takes two of these at once, unless it is volatile.
static double nearest_float(double value) {
    volatile float rounded = (float)value;
    return rounded;
}

WITH_FMA void noise_at_each(const struct noise_params *params, size_t count, double positions[][3],
                            double values[]) {
    bool all_float = params->precision == NOISE_F32;
    for (size_t n = 0; n < count; n++) {
        double *at = positions[n];
        for (int axis = 0; axis < 3 && all_float; axis++)
            at[axis] = nearest_float(at[axis]);
        if (params->algorithm == NOISE_SIMPLEX && all_float)
            skew_f32(at);
        else if (params->algorithm == NOISE_SIMPLEX)
            skew_f64(at);
    }
    if (params->precision == NOISE_F64)
        fractal_f64(params, count, positions, values);
    else
        fractal_f32(params, count, positions, values);
}

double noise_at(const struct noise_params *params, const double position[3]) {
    double value = 0;
    noise_at_each(params, 1, (double[][3]){{position[0], position[1], position[2]}}, &value);
    return value;
}
