// Mountains and lakes from a height for each column, with two things that a height map cannot
// show: a bulge that makes overhangs, and tunnels where two more noises are both near zero.
//
// Those three fields are integers on a coarse lattice, interpolated without rounding. So the
// lattice's extremes around a box bound every voxel in it, and most boxes are never visited.
#include "reference/scene/generator.h"
#include "reference/scene/height_map.h"
#include "reference/scene/pattern.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { BULGE, TUNNEL_A, TUNNEL_B, FIELD_COUNT };
enum { SEED_RANGES, SEED_RIDGES, SEED_HILLS, SEED_FIELDS, SEED_TINT = SEED_FIELDS + FIELD_COUNT };
enum {
    HEIGHT_UNIT = 16,   // of heights and the bulge, to a voxel
    TUNNEL_UNIT = 4096, // of the tunnel fields, to a noise of 1
    TUNNEL_RADIUS = 600,
};

// Lengths are shares of the resolution, so that every resolution shows the same landscape. They
// count from the corner where the default eye stands, x to the east and z to the north (-z).
static const double WATER_LEVEL = 0.046, SNOW_LINE = 0.145;
static const double EYE_INSET = 0.07, EYE_HEIGHT = 0.19, TARGET_INSET = 0.36, TARGET_HEIGHT = 0.055;

struct node {
    int16_t fields[FIELD_COUNT];
};

struct terrain {
    struct recipe recipe;
    struct viewpoint view;
    int resolution, water_level;
    double span; // of the ground plan: 1, unless it is wider than the resolution
    uint32_t seeds[SEED_TINT + 1];
    struct height_map heights;
    int pitch_bits; // the lattice's pitch is a power of two, and at least a brick
    int nodes_across, nodes_up;
    struct node *lattice; // [y + nodes_up (x + nodes_across z)]
};

// The land levels out towards its borders, so that copies side by side meet without a cliff.
static double inland(const struct terrain *terrain, double x, double z, double margin) {
    return pattern_ramp(x, 0, margin) * pattern_ramp(terrain->span - x, 0, margin) *
           pattern_ramp(z, 0, margin) * pattern_ramp(terrain->span - z, 0, margin);
}

// From 0 in the lowlands to 1 in the ranges, which stand back from the default eye to frame its
// view.
static double mountain_share(const struct terrain *terrain, double x, double z) {
    double away = sqrt((x - EYE_INSET) * (x - EYE_INSET) + (z - EYE_INSET) * (z - EYE_INSET));
    double backdrop = 0.6 * pattern_ramp(away, -0.1, 1) - 0.55 * pattern_ramp(away, 1.2, 1.8);
    double noise = pattern_noise2(4.1 * x + 0.3, 4.7 - 4.1 * z, terrain->seeds[SEED_RANGES]);
    return pattern_ramp(0.6 * noise + backdrop, -0.3, 0.85) * pattern_ramp(away, 0.03, 0.55) *
           inland(terrain, x, z, 0.13);
}

// Sharp crests, from 0 to about 1. An octave shows less where the last one is low.
static double ridges(const struct terrain *terrain, double x, double z) {
    double sum = 0, amplitude = 0.6, weight = 1, frequency = 4.3;
    uint32_t seed = terrain->seeds[SEED_RIDGES];
    do {
        double crest =
            1 - fabs(pattern_noise2(x * frequency + 0.4, (1 - z) * frequency + 0.2, seed++));
        sum += amplitude * weight * crest * crest;
        weight = 0.3 + 0.7 * weight * crest;
        amplitude *= 0.45;
        frequency *= 2.07;
    } while (4 * frequency < terrain->resolution);
    return sum;
}

static double height_at(const void *context, int column, int row) {
    const struct terrain *terrain = context;
    double x = (double)column / terrain->resolution;
    double z = terrain->span - (double)row / terrain->resolution;
    double hills = pattern_hills(x, 1 - z, 6.7, terrain->resolution, terrain->seeds[SEED_HILLS]);
    double lowland = 0.051 + 0.021 * hills * inland(terrain, x, z, 0.04);
    double share = mountain_share(terrain, x, z);
    double mountain = share > 0 ? 0.17 * share * ridges(terrain, x, z) : 0;
    return ((lowland > 0 ? lowland : 0) + mountain) * terrain->resolution * HEIGHT_UNIT;
}

static struct node *node_at(const struct terrain *terrain, int x, int y, int z) {
    return &terrain->lattice[y + terrain->nodes_up * (x + terrain->nodes_across * z)];
}

static struct node make_node(const struct terrain *terrain, double x, double y, double z,
                             double mountain) {
    const uint32_t *seeds = terrain->seeds + SEED_FIELDS;
    double bulge = 0.017 * mountain * pattern_noise3(23 * x, 47 * y, 23 * z, seeds[BULGE]);
    double first = pattern_noise3(9 * x, 15 * y + 0.5, 9 * z, seeds[TUNNEL_A]);
    double second = pattern_noise3(11 * x + 0.5, 17 * y, 11 * z + 0.5, seeds[TUNNEL_B]);
    return (struct node){{(int16_t)(bulge * terrain->resolution * HEIGHT_UNIT),
                          (int16_t)(first * TUNNEL_UNIT), (int16_t)(second * TUNNEL_UNIT)}};
}

static void fill_lattice(struct terrain *terrain) {
    int across = terrain->nodes_across;
    double pitch = (double)(1 << terrain->pitch_bits) / terrain->resolution;
    terrain->lattice = allocate((size_t)across * across * terrain->nodes_up, sizeof(struct node));
#pragma omp parallel for schedule(dynamic)
    for (int z = 0; z < across; z++)
        for (int x = 0; x < across; x++) {
            double mountain = mountain_share(terrain, x * pitch, terrain->span - z * pitch);
            for (int y = 0; y < terrain->nodes_up; y++)
                *node_at(terrain, x, y, z) =
                    make_node(terrain, x * pitch, y * pitch, z * pitch, mountain);
        }
}

// A field at the corners of the lattice cell that holds a voxel, and its whole brick: [x][y][z].
struct field_cell {
    int corners[2][2][2];
};

static inline struct field_cell field_cell(const struct terrain *terrain, int field,
                                           const int voxel[3]) {
    int bits = terrain->pitch_bits;
    int x = voxel[0] >> bits, y = voxel[1] >> bits, z = voxel[2] >> bits;
    struct field_cell cell;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        cell.corners[i / 4][i / 2 % 2][i % 2] =
            node_at(terrain, x + i / 4, y + i / 2 % 2, z + i % 2)->fields[field];
    return cell;
}

// A field along one row of a lattice cell: (start + step × x) >> 3 pitch_bits, x voxels into it.
struct field_row {
    int start, step;
};

static inline int across_face(const int corners[2][2], int pitch, int v, int w) {
    return (pitch - w) * ((pitch - v) * corners[0][0] + v * corners[1][0]) +
           w * ((pitch - v) * corners[0][1] + v * corners[1][1]);
}

static inline struct field_row field_row(const struct terrain *terrain,
                                         const struct field_cell *cell, int y, int z) {
    int pitch = 1 << terrain->pitch_bits, v = y & (pitch - 1), w = z & (pitch - 1);
    int first = across_face(cell->corners[0], pitch, v, w);
    return (struct field_row){pitch * first, across_face(cell->corners[1], pitch, v, w) - first};
}

static int field_value_in(const struct terrain *terrain, struct field_row row, int x) {
    int bits = terrain->pitch_bits;
    return (row.start + row.step * (x & ((1 << bits) - 1))) >> 3 * bits;
}

static int ground_height(const struct terrain *terrain, struct field_row bulge, int x, int z) {
    return height_map_at(&terrain->heights, x, z) + field_value_in(terrain, bulge, x);
}

static bool in_tunnel(int first, int second) {
    return first * first + second * second < TUNNEL_RADIUS * TUNNEL_RADIUS;
}

static struct brick terrain_brick(const struct recipe *recipe, const int origin[3]) {
    const struct terrain *terrain = (const struct terrain *)recipe;
    struct field_cell cells[FIELD_COUNT];
    for (int field = 0; field < FIELD_COUNT; field++)
        cells[field] = field_cell(terrain, field, origin);
    struct brick brick = {0};
    for (int row = 0; row < BRICK_SIDE * BRICK_SIDE; row++) {
        int y = origin[1] + row % BRICK_SIDE, z = origin[2] + row / BRICK_SIDE;
        struct field_row bulge = field_row(terrain, &cells[BULGE], y, z);
        struct field_row first = field_row(terrain, &cells[TUNNEL_A], y, z);
        struct field_row second = field_row(terrain, &cells[TUNNEL_B], y, z);
        unsigned underground = 0, hollow = 0;
#pragma GCC unroll 8
        for (int i = 0; i < BRICK_SIDE; i++) {
            int x = origin[0] + i;
            underground |= (y * HEIGHT_UNIT < ground_height(terrain, bulge, x, z)) << i;
            hollow |=
                in_tunnel(field_value_in(terrain, first, x), field_value_in(terrain, second, x))
                << i;
        }
        uint64_t ground = y > 0 ? underground & ~hollow : underground;
        uint64_t water = y < terrain->water_level ? ~underground & 0xFF : 0;
        brick.layers[z & 7] |= (ground | water) << 8 * (y & 7);
    }
    return brick;
}

// Trilinear values are extreme at the corners of a box.
static struct range brick_range(const struct terrain *terrain, int field, const int origin[3]) {
    const int last = BRICK_SIDE - 1;
    struct field_cell cell = field_cell(terrain, field, origin);
    struct range range = {INT_MAX, INT_MIN};
    for (int edge = 0; edge < 4; edge++) {
        struct field_row row =
            field_row(terrain, &cell, origin[1] + edge % 2 * last, origin[2] + edge / 2 * last);
        range_widen(&range, field_value_in(terrain, row, origin[0]));
        range_widen(&range, field_value_in(terrain, row, origin[0] + last));
    }
    return range;
}

static struct range field_range(const struct terrain *terrain, int field, const int origin[3],
                                int side) {
    if (side == BRICK_SIDE)
        return brick_range(terrain, field, origin);
    int bits = terrain->pitch_bits, cells = ((side - 1) >> bits) + 1;
    struct range range = {INT_MAX, INT_MIN};
    for (int k = 0; k <= cells; k++)
        for (int i = 0; i <= cells; i++) {
            const struct node *column = node_at(terrain, (origin[0] >> bits) + i, origin[1] >> bits,
                                                (origin[2] >> bits) + k);
            for (int j = 0; j <= cells; j++)
                range_widen(&range, column[j].fields[field]);
        }
    return range;
}

static int nearest_to_zero(struct range range) {
    return range.low > 0 ? range.low : range.high < 0 ? range.high : 0;
}

static int terrain_classify(const struct recipe *recipe, const int origin[3], int side) {
    const struct terrain *terrain = (const struct terrain *)recipe;
    struct range heights = height_map_range(&terrain->heights, origin, side);
    struct range bulge = field_range(terrain, BULGE, origin, side);
    int bottom = origin[1], top = origin[1] + side - 1;
    if (bottom * HEIGHT_UNIT >= heights.high + bulge.high && bottom >= terrain->water_level)
        return SLOT_EMPTY;
    bool filled = top * HEIGHT_UNIT < heights.low + bulge.low || top < terrain->water_level;
    if (filled && !in_tunnel(nearest_to_zero(field_range(terrain, TUNNEL_A, origin, side)),
                             nearest_to_zero(field_range(terrain, TUNNEL_B, origin, side))))
        return SLOT_SOLID;
    return SLOT_FIRST;
}

// The square of the height map's slope.
static double steepness(const struct terrain *terrain, int x, int z) {
    const struct height_map *map = &terrain->heights;
    x -= x == map->side - 1;
    z -= z == map->side - 1;
    double east = height_map_at(map, x + 1, z) - height_map_at(map, x, z);
    double south = height_map_at(map, x, z + 1) - height_map_at(map, x, z);
    return (east * east + south * south) / (HEIGHT_UNIT * HEIGHT_UNIT);
}

static uint32_t rock_colour(double altitude, double tint) {
    static const uint32_t strata[] = {0x8C7B6B, 0xA08A70, 0x77695F, 0x9A7558,
                                      0xB09C80, 0x6E655F, 0x93867A, 0xA67F5C};
    return strata[pattern_hash((int)(260 * altitude + 1.2 * tint + 8), 0, 0, 0) % COUNT_OF(strata)];
}

static uint32_t cover_colour(double altitude, double slope, double tint) {
    double level = altitude + 0.012 * tint;
    if (level > SNOW_LINE)
        return slope < 7 ? 0xF4F7FB : rock_colour(altitude, tint);
    if (altitude + 0.001 * tint < WATER_LEVEL + 0.0022)
        return 0xDCCB96;
    if (slope > 1.7 - 1.4 * pattern_ramp(level, 0.08, SNOW_LINE))
        return rock_colour(altitude, tint);
    uint32_t grass = colour_blend(0x76A644, 0x42783A, pattern_ramp(tint, -0.7, 0.7));
    return colour_blend(grass, 0x8C9150, pattern_ramp(level, 0.08, SNOW_LINE));
}

static uint32_t terrain_colour(const struct voxel_colours *colours, int x, int y, int z) {
    const struct terrain *terrain = (const struct terrain *)colours;
    double voxel = 1.0 / terrain->resolution, altitude = (y + 0.5) * voxel;
    struct field_cell bulge = field_cell(terrain, BULGE, (int[3]){x, y, z});
    int ground = ground_height(terrain, field_row(terrain, &bulge, y, z), x, z);
    double depth = (double)ground / HEIGHT_UNIT - y;
    if (depth <= 0)
        return colour_blend(0x5DB6C4, 0x235F96, pattern_ramp(-depth * voxel, -0.001, 0.009));
    double tint = pattern_noise2(37 * x * voxel, 37 * z * voxel, terrain->seeds[SEED_TINT]);
    uint32_t colour = depth < 2 + 0.001 * terrain->resolution
                          ? cover_colour(altitude, steepness(terrain, x, z), tint)
                          : rock_colour(altitude, tint);
    return colour_speckle(colour, x, y, z, 0.08);
}

static void terrain_release(struct voxel_colours *colours) {
    struct terrain *terrain = (struct terrain *)colours;
    height_map_release(&terrain->heights);
    free(terrain->lattice);
    free(terrain);
}

struct recipe *terrain_recipe(const struct scene_params *params) {
    int resolution = (int)params->resolution;
    int side = params->side > resolution ? (int)params->side : resolution;
    struct terrain *terrain = allocate(1, sizeof *terrain);
    terrain->recipe = (struct recipe){.colours = {terrain_colour, terrain_release},
                                      .size = {side, resolution / 4, side},
                                      .brick = terrain_brick,
                                      .classify = terrain_classify,
                                      .view = &terrain->view};
    double eye = EYE_INSET * resolution, target = TARGET_INSET * resolution;
    terrain->view = (struct viewpoint){{eye, EYE_HEIGHT * resolution, side - eye},
                                       {target, TARGET_HEIGHT * resolution, side - target}};
    terrain->span = (double)side / resolution;
    terrain->resolution = resolution;
    terrain->water_level = (int)(WATER_LEVEL * resolution + 0.5);
    pattern_seeds((uint32_t)params->seed, terrain->seeds, COUNT_OF(terrain->seeds));
    terrain->heights = height_map_create(side, height_at, terrain);
    terrain->pitch_bits = side > 2048 ? 4 : 3;
    terrain->nodes_across = (terrain->heights.side >> terrain->pitch_bits) + 1;
    terrain->nodes_up = (chunks_across(resolution / 4) * CHUNK_SIDE >> terrain->pitch_bits) + 1;
    fill_lattice(terrain);
    return &terrain->recipe;
}
