// The density of `terrain`.
//
//  1. A volume of bytes is filtered along z, then y, then x. Each is a sum of weight × value over
//     2 or 4 taps in rising order: one product, then fused multiply-adds.
//  2. The procedural density starts as ground - y. Each octave in turn adds
//     amplitude × (the filtered random volume at point × frequency + shift, less 127.5), fused.
//  3. A baked voxel is the trilinear procedural density at its whole coordinates × 8 + 127.5,
//  fused,
//     rounded to the nearest even and clamped to a byte. The volume's density is
//     (the filtered volume - 127.5) / 8.
#include "reference/terrain/field.h"

#include "reference/common/random.h"

#include <math.h>
#include <string.h>

enum { TAPS_MAX = 4, PERIOD = TERRAIN_NOISE_PERIOD, SIDE = TERRAIN_NOISE_SIDE };

// Three axes, or four neighbours in x. One at a time, a tricubic frame takes 80 core-seconds.
typedef float quad __attribute__((vector_size(16)));
typedef int32_t int_quad __attribute__((vector_size(16)));

static inline quad all(float value) {
    return (quad){value, value, value, value};
}

static inline quad fused(quad a, quad b, quad c) {
    for (int i = 0; i < 4; i++)
        c[i] = fmaf(a[i], b[i], c[i]);
    return c;
}

// Splits coordinates that are not negative into cells and fractions.
static inline quad split(quad coordinates, int_quad *cells) {
    *cells = __builtin_convertvector(coordinates, int_quad);
    return coordinates - __builtin_convertvector(*cells, quad);
}

static inline void weigh(int taps, quad fraction, quad weights[TAPS_MAX]) {
    quad rest = 1 - fraction;
    if (taps == 2) {
        weights[0] = rest;
        weights[1] = fraction;
        return;
    }
    weights[0] = rest * rest * rest * (1.0F / 6);
    weights[1] = fused(fraction * fraction, fused(fraction, all(0.5F), all(-1)), all(2.0F / 3));
    weights[2] = fused(rest * rest, fused(rest, all(0.5F), all(-1)), all(2.0F / 3));
    weights[3] = fraction * fraction * fraction * (1.0F / 6);
}

static inline quad blend(int taps, const quad weights[TAPS_MAX], const quad values[TAPS_MAX]) {
    quad sum = fused(weights[1], values[1], weights[0] * values[0]);
    return taps == 2 ? sum : fused(weights[3], values[3], fused(weights[2], values[2], sum));
}

// The bytes that a filter reads, and where between the middle ones the point lies.
struct footprint {
    const uint8_t *first;
    size_t row, layer;
    quad fractions;
};

// Filters four neighbours in x along z and y.
static inline quad filter_across(int taps, struct footprint at) {
    quad along_y[TAPS_MAX], along_z[TAPS_MAX], rows[TAPS_MAX];
    weigh(taps, all(at.fractions[1]), along_y);
    weigh(taps, all(at.fractions[2]), along_z);
#pragma GCC unroll 4
    for (int y = 0; y < taps; y++) {
        quad values[TAPS_MAX];
#pragma GCC unroll 4
        for (int z = 0; z < taps; z++) {
            const uint8_t *bytes = at.first + z * at.layer + y * at.row;
            values[z] =
                __builtin_convertvector((int_quad){bytes[0], bytes[1], bytes[2], bytes[3]}, quad);
        }
        rows[y] = blend(taps, along_z, values);
    }
    return blend(taps, along_y, rows);
}

static inline float filter(int taps, struct footprint at) {
    quad columns = filter_across(taps, at), along_x[TAPS_MAX];
    weigh(taps, at.fractions, along_x);
    quad values[] = {columns, all(columns[1]), all(columns[2]), all(columns[3])};
    return blend(taps, along_x, values)[0] - TERRAIN_MIDDLE;
}

static inline struct footprint in_noise(const struct terrain_inputs *inputs, int taps, int index,
                                        const float point[3]) {
    const struct terrain_octave *octave = &inputs->shape.octaves[index];
    int_quad cell, shift = {octave->shift[0], octave->shift[1], octave->shift[2]};
    quad fractions = split((quad){point[0], point[1], point[2]} * octave->frequency, &cell);
    cell = ((cell + shift) & (PERIOD - 1)) + (taps == 2);
    return (struct footprint){&inputs->noise[(cell[2] * SIDE + cell[1]) * SIDE + cell[0]], SIDE,
                              SIDE * SIDE, fractions};
}

static inline struct footprint in_volume(const struct terrain_inputs *inputs, int taps,
                                         const float point[3]) {
    const int *size = inputs->shape.size;
    int_quad cell;
    quad fractions = split((quad){point[0], point[1], point[2]}, &cell);
    cell -= taps == 4;
    return (struct footprint){&inputs->volume[(cell[2] * size[1] + cell[1]) * size[0] + cell[0]],
                              size[0], size[0] * size[1], fractions};
}

// With `only_sign`, it leaves out octaves that are too weak to change the sign.
static inline float density_with(int taps, const struct problem *problem, const float point[3],
                                 bool only_sign) {
    const struct terrain_inputs *inputs = problem->inputs;
    if (inputs->volume)
        return filter(taps, in_volume(inputs, taps, point)) / TERRAIN_LEVELS_PER_DENSITY;
    const struct terrain_shape *shape = &inputs->shape;
    float sum = shape->ground - point[1];
    for (int i = 0; i < shape->octave_count && !(only_sign && fabsf(sum) > inputs->reach[i]); i++)
        sum =
            fmaf(shape->octaves[i].amplitude, filter(taps, in_noise(inputs, taps, i, point)), sum);
    return sum;
}

WITH_FMA static float density(const struct problem *problem, const float point[3], bool only_sign) {
    const struct terrain_params *params = problem->params;
    return params->filter == TERRAIN_TRICUBIC ? density_with(4, problem, point, only_sign)
                                              : density_with(2, problem, point, only_sign);
}

float terrain_density(const struct problem *problem, const float point[3]) {
    return density(problem, point, false);
}

bool terrain_is_solid(const struct problem *problem, const float point[3]) {
    return density(problem, point, true) > 0;
}

// A texture unit keeps weights in 256ths. It rounds three fractions, and six products as it
// shares the weight out along z, x and y; each rounding moves at most 1/512 of the weight from one
// texel to another. A 16th of a level covers the rounding of coordinates and results.
static float filter_error(int taps, struct footprint at) {
    int lowest = UINT8_MAX, highest = 0;
    for (int i = 0; i < taps * taps * taps; i++) {
        int value = at.first[i / (taps * taps) * at.layer + i / taps % taps * at.row + i % taps];
        lowest = value < lowest ? value : lowest;
        highest = value > highest ? value : highest;
    }
    return (float)(highest - lowest) * 9 / 512 + 1.0F / 16;
}

float terrain_tolerance(const struct problem *problem, const float point[3]) {
    const struct terrain_inputs *inputs = problem->inputs;
    int taps = terrain_taps(((const struct terrain_params *)problem->params)->filter);
    if (inputs->volume)
        return filter_error(taps, in_volume(inputs, taps, point)) / TERRAIN_LEVELS_PER_DENSITY;
    float sum = 0;
    for (int i = 0; i < inputs->shape.octave_count; i++)
        sum += inputs->shape.octaves[i].amplitude *
               filter_error(taps, in_noise(inputs, taps, i, point));
    return sum;
}

enum { ROW_MAX = 1024 };

// The voxels of a row share the filtering along z and y.
static inline void add_octave_to_row(const struct terrain_inputs *inputs, int index, int y, int z,
                                     quad sums[ROW_MAX / 4]) {
    const struct terrain_octave *octave = &inputs->shape.octaves[index];
    struct footprint at = in_noise(inputs, 2, index, (float[]){0, (float)y, (float)z});
    at.first -= octave->shift[0];
    float columns[PERIOD + 1];
    for (int x = 0; x < PERIOD; x += 4, at.first += 4) {
        quad four = filter_across(2, at);
        memcpy(&columns[x], &four, sizeof four);
    }
    columns[PERIOD] = columns[0];

    for (int x = 0; x < inputs->shape.size[0]; x += 4) {
        int_quad cell;
        quad weights[TAPS_MAX], values[TAPS_MAX];
        weigh(2, split(((quad){0, 1, 2, 3} + (float)x) * octave->frequency, &cell), weights);
        cell = (cell + octave->shift[0]) & (PERIOD - 1);
#pragma GCC unroll 2
        for (int tap = 0; tap < 2; tap++)
            values[tap] = (quad){columns[cell[0] + tap], columns[cell[1] + tap],
                                 columns[cell[2] + tap], columns[cell[3] + tap]};
        quad level = blend(2, weights, values) - TERRAIN_MIDDLE;
        sums[x / 4] = fused(all(octave->amplitude), level, sums[x / 4]);
    }
}

WITH_FMA static void bake_row(const struct terrain_inputs *inputs, int y, int z, uint8_t *voxels) {
    const struct terrain_shape *shape = &inputs->shape;
    quad sums[ROW_MAX / 4];
    for (int i = 0; i < ROW_MAX / 4; i++)
        sums[i] = all(shape->ground - (float)y);
    for (int i = 0; i < shape->octave_count; i++)
        add_octave_to_row(inputs, i, y, z, sums);
    for (int x = 0; x < shape->size[0]; x++) {
        float level = rintf(fmaf(sums[x / 4][x % 4], TERRAIN_LEVELS_PER_DENSITY, TERRAIN_MIDDLE));
        voxels[x] = level < 0 ? 0 : level > UINT8_MAX ? UINT8_MAX : (uint8_t)level;
    }
}

void terrain_bake(struct terrain_inputs *inputs) {
    const int *size = inputs->shape.size;
#pragma omp parallel for schedule(dynamic, 64)
    for (int row = 0; row < size[1] * size[2]; row++)
        bake_row(inputs, row % size[1], row / size[1], &inputs->volume[(size_t)row * size[0]]);
}

static struct terrain_shape shape_for(const struct terrain_params *params) {
    // From lowest to highest, in cells of the octave. Over 1, an octave alone can overhang.
    static const float heights[TERRAIN_OCTAVES_MAX] = {1.7F, 2.6F, 2.8F, 2.2F,
                                                       1.5F, 1.1F, 0.9F, 0.8F};
    int side = (int)params->resolution;
    struct terrain_shape shape = {{side, side / 4, side},
                                  .ground = (float)side * 0.09375F,
                                  .octave_count = (int)params->octaves};
    for (int i = 0; i < shape.octave_count; i++) {
        float cell = (float)side / (float)(8 << i);
        shape.octaves[i] = (struct terrain_octave){
            1 / cell, heights[i] * cell / UINT8_MAX, {17 * i, 13 * i, 29 * i % PERIOD}};
    }
    return shape;
}

void terrain_create_field(const struct terrain_params *params, struct terrain_inputs *inputs) {
    inputs->shape = shape_for(params);
    // 128 where 127.5 would do, which leaves room for rounding.
    float reach = 0;
    for (int i = inputs->shape.octave_count - 1; i >= 0; i--)
        inputs->reach[i] = reach += 128 * inputs->shape.octaves[i].amplitude;

    uint8_t *value = inputs->noise = allocate(SIDE * SIDE, SIDE);
    uint64_t first = random_number(params->seed);
    for (unsigned z = 0; z < SIDE; z++)
        for (unsigned y = 0; y < SIDE; y++)
            for (unsigned x = 0; x < SIDE; x++)
                *value++ = random_number(first + (z % PERIOD * PERIOD + y % PERIOD) * PERIOD +
                                         x % PERIOD) >>
                           56;
    if (params->source == TERRAIN_VOLUME) {
        inputs->volume = allocate(terrain_voxel_count(params), 1);
        terrain_bake(inputs);
    }
}
