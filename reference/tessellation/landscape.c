// Hills as Bézier patches, and the mountains on them as a height map.
#include "reference/scene/pattern.h"
#include "reference/tessellation/surface.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAP_CELLS = 32, RIDGE_OCTAVES = 7 };
static const float SIDE = 1024;

static float noise(uint32_t seed, float x, float z) {
    return (float)pattern_noise2(x, z, seed);
}

// x and z run from 0 to 1.
static float hills(uint32_t seed, float x, float z) {
    return 40 + 40 * noise(seed, 2.3F * x + 0.4F, 2.3F * z + 0.7F);
}

// Each octave is weighted by the last, so that valleys stay smooth and peaks are rough.
static float ridges(const uint32_t seeds[1 + RIDGE_OCTAVES], float x, float z) {
    float frequency = 3.1F;
    float amplitude = 62;
    float weight = 0.25F + hills(seeds[0], x, z) / 70;
    float sum = 0;
    for (int octave = 1; octave <= RIDGE_OCTAVES; octave++) {
        float turned_x = octave % 2 ? 0.8F * x + 0.6F * z : x;
        float turned_z = octave % 2 ? 0.8F * z + 0.6F * (1 - x) : z;
        float ridge = 1 - fabsf(noise(seeds[octave], turned_x * frequency, turned_z * frequency));
        weight *= ridge * ridge;
        sum += amplitude * weight;
        weight = weight < 0.55F ? 1.8F * weight : 1;
        frequency *= 2.07F;
        amplitude *= 0.46F;
    }
    return sum - 40;
}

// u runs along x and v against z, so that normals point up.
static void shape_patch(struct patch *patch, int grid, uint32_t seed, int column, int row) {
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++) {
            float x = (float)(3 * column + i) / (float)(3 * grid);
            float z = (float)(3 * (grid - row) - j) / (float)(3 * grid);
            patch->control[0][j][i] = SIDE * x;
            patch->control[1][j][i] = hills(seed, x, z);
            patch->control[2][j][i] = SIDE * z;
        }
    patch->material = MATERIAL_LAND;
}

struct land {
    uint32_t seeds[1 + RIDGE_OCTAVES];
    int cells, pitch;
};

static void raise_ridges(const void *context, void *map) {
    const struct land *land = context;
    const uint32_t *seeds = land->seeds;
    int cells = land->cells, pitch = land->pitch;
    float *heights = map;
#pragma omp parallel for
    for (int row = 0; row < pitch; row++)
        for (int column = 0; column < pitch; column++) // the last of each repeats the one before
            heights[row * pitch + column] =
                ridges(seeds, (float)(column < cells ? column : cells) / (float)cells,
                       (float)(row < cells ? cells - row : 0) / (float)cells);
}

void landscape_generate(int grid, uint32_t seed, const struct cache *cache,
                        struct surface *surface) {
    int pitch = grid * MAP_CELLS + 2;
    struct land land = {.cells = grid * MAP_CELLS, .pitch = pitch};
    pattern_seeds(seed, land.seeds, COUNT_OF(land.seeds));
    char *key = format_text("ridges %d %" PRIu32, grid, seed);
    float *heights = cache_obtain(cache, key, (size_t)pitch * (size_t)pitch * sizeof *heights,
                                  raise_ridges, &land, NULL);
    free(key);
    surface->map = (struct displacement_map){.planes = {NULL, heights, NULL},
                                             .cells = MAP_CELLS,
                                             .pitch = (uint32_t)pitch,
                                             .texel_count = (uint32_t)(pitch * pitch)};

    surface->patch_count = (uint32_t)(grid * grid);
    surface->patches = allocate(surface->patch_count, sizeof *surface->patches);
    for (int row = 0; row < grid; row++)
        for (int column = 0; column < grid; column++) {
            struct patch *patch = &surface->patches[row * grid + column];
            shape_patch(patch, grid, land.seeds[0], column, row);
            patch->map_origin = (uint32_t)((row * pitch + column) * MAP_CELLS);
        }
}
