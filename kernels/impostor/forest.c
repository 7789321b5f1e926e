// Uploads the forest, and bakes each species' height maps into bricks that rays can leap over.
#include "kernels/impostor/forest.h"

#include "kernels/common/scalars.h"
#include "kernels/impostor/empty_cubes.h"

#include <stdlib.h>

static void bound_forest(struct forest *forest, const struct impostor_plant *plants) {
    for (int z = 0; z < forest->plots; z++)
        for (int x = 0; x < forest->plots; x++) {
            const struct impostor_plant *plant = &plants[z * forest->plots + x];
            float height = (float)forest->detail / plant->rise;
            float reach = hypotf(plant->x - (float)x - 0.5F, plant->z - (float)z - 0.5F) +
                          plant_radius(plant, forest->detail) +
                          height * hypotf(forest->wind, forest->wind / 2);
            forest->reach = fmaxf(forest->reach, reach + FOREST_MARGIN);
            forest->top = fmaxf(forest->top, height + FOREST_MARGIN);
        }
}

void *forest_prepare(const struct problem *problem, struct device *device, struct metrics *metrics,
                     struct error *error) {
    (void)metrics;
    const struct impostor_params *params = problem->params;
    const struct impostor_inputs *inputs = problem->inputs;
    struct forest forest = {inputs->camera, (int)params->plots, (int)params->detail,
                            params->time * 0.25, .wind = (float)params->wind};
    bound_forest(&forest, inputs->plants);
    size_t plants = (size_t)(params->plots * params->plots);
    size_t columns = impostor_column_index(forest.detail, IMPOSTOR_SPECIES, 0, 0);
    bool uploaded = (forest.plants = device_upload(device, "plants", inputs->plants,
                                                   plants * sizeof *forest.plants, error)) &&
                    (forest.columns = device_upload(device, "columns", inputs->columns,
                                                    columns * sizeof *forest.columns, error)) &&
                    (forest.bounds = device_alloc(device, BUFFER_SCRATCH, "bounds",
                                                  plants * sizeof *forest.bounds, error)) &&
                    (forest.frames = device_alloc(device, BUFFER_SCRATCH, "frames",
                                                  plants * sizeof *forest.frames, error));
    return uploaded ? duplicate(&forest, sizeof forest) : NULL;
}

static void fill_masks(const struct impostor_column *column, int detail, int bricks,
                       uint64_t *masks) {
    for (int z = 0; z < detail; z++)
        for (int x = 0; x < detail; x++, column++)
            for (int layer = 0; layer < IMPOSTOR_LAYERS; layer++)
                for (int y = column->low[layer]; y <= column->high[layer]; y++)
                    masks[(z / 4 * bricks + y / 4) * bricks + x / 4] |=
                        UINT64_C(1) << (z % 4 * 16 + y % 4 * 4 + x % 4);
}

// Where a row of bricks starts in a grid that has a border around the box.
static size_t bordered_row(int bricks, int row) {
    size_t side = (size_t)bricks + 2;
    return ((row / bricks + 1) * side + row % bricks + 1) * side + 1;
}

static void fill_leaps(const uint64_t *masks, int bricks, int octant, uint8_t *leaps) {
    int side = bricks + 2;
    uint8_t *occupied = allocate((size_t)side * side, side);
    uint8_t *cubes = allocate((size_t)side * side, side);
    for (int row = 0; row < bricks * bricks; row++) {
        uint8_t *taken = occupied + bordered_row(bricks, row);
        for (int x = 0; x < bricks; x++)
            taken[x] = *masks++ != 0;
    }
    measure_empty_cubes((int[3]){side, side, side}, occupied, octant, cubes);
    for (int row = 0; row < bricks * bricks; row++) {
        const uint8_t *empty = cubes + bordered_row(bricks, row);
        for (int x = 0; x < bricks; x++)
            *leaps++ = BRICK_CELLS * least(empty[x], UINT8_MAX / BRICK_CELLS);
    }
    free(cubes);
    free(occupied);
}

void *forest_prepare_leaps(const struct problem *problem, struct device *device,
                           struct metrics *metrics, struct error *error) {
    const struct impostor_inputs *inputs = problem->inputs;
    struct forest *forest = forest_prepare(problem, device, metrics, error);
    if (!forest)
        return NULL;
    int bricks = forest->bricks = bricks_along(forest->detail);
    size_t box = (size_t)bricks * bricks * bricks;
    size_t count = IMPOSTOR_SPECIES * box;
    uint64_t *masks = allocate(count, sizeof *masks);
    uint8_t *leaps = allocate(count, 8);
    for (int species = 0; species < IMPOSTOR_SPECIES; species++)
        fill_masks(&inputs->columns[impostor_column_index(forest->detail, species, 0, 0)],
                   forest->detail, bricks, &masks[species * box]);
#pragma omp parallel for
    for (int i = 0; i < 8 * IMPOSTOR_SPECIES; i++)
        fill_leaps(&masks[i % IMPOSTOR_SPECIES * box], bricks, i / IMPOSTOR_SPECIES,
                   &leaps[i * box]);

    bool uploaded =
        (forest->masks = device_upload(device, "masks", masks, count * sizeof *masks, error)) &&
        (forest->leaps = device_upload(device, "leaps", leaps, count * 8, error));
    metrics_set(metrics, "structure_bytes", (double)(count * (sizeof *masks + 8)));
    free(masks);
    free(leaps);
    if (uploaded)
        return forest;
    free(forest);
    return NULL;
}
