#include "kernels/rle/world.h"

#include <stdlib.h>
#include <string.h>

static bool upload_map(struct device *device, const struct column_map *map,
                       struct column_map *on_device, struct error *error) {
    *on_device = *map;
    on_device->tiles =
        device_upload(device, "tiles", map->tiles, map->tile_count * sizeof(uint32_t), error);
    on_device->blocks = on_device->tiles
                            ? device_upload(device, "columns", map->blocks,
                                            map->block_entries * sizeof(struct column), error)
                            : NULL;
    return on_device->blocks;
}

static void report_size(const struct column_map *map, size_t leap_bytes, struct metrics *metrics) {
    double bytes = (double)(columns_bytes(map) + leap_bytes);
    metrics_set(metrics, "structure_bytes", bytes);
    if (map->surface_count)
        metrics_set(metrics, "bits_per_voxel", 8 * bytes / (double)map->surface_count);
}

void *rle_prepare_walk(const struct problem *problem, struct device *device,
                       struct metrics *metrics, struct error *error) {
    const struct rle_inputs *inputs = problem->inputs;
    struct ray_world *world = allocate(1, sizeof *world);
    world->camera = inputs->camera;
    world->horizon = inputs->horizon;
    for (int axis = 0; axis < 3; axis++)
        world->size[axis] = (float)inputs->voxels.size[axis];
    for (int axis = 0; axis < 2; axis++)
        world->wrap[axis] = (uint32_t)inputs->levels[0].period[axis] - 1;
    report_size(&inputs->levels[0], 0, metrics);
    if (upload_map(device, &inputs->levels[0], &world->map, error))
        return world;
    free(world);
    return NULL;
}

void *rle_prepare_leap(const struct problem *problem, struct device *device,
                       struct metrics *metrics, struct error *error) {
    const struct column_map *map = &((const struct rle_inputs *)problem->inputs)->levels[0];
    struct ray_world *world = rle_prepare_walk(problem, device, metrics, error);
    if (!world)
        return NULL;
    struct pyramid pyramid = world->pyramid = pyramid_build(map);
    size_t bytes = pyramid.count * sizeof(struct square);
    world->pyramid.squares = device_upload(device, "pyramid", pyramid.squares, bytes, error);
    report_size(map, bytes, metrics);
    free(pyramid.squares);
    world->beams_across = (world->camera.width + BEAM_SIDE - 1) / BEAM_SIDE;
    world->beams_down = (world->camera.height + BEAM_SIDE - 1) / BEAM_SIDE;
    size_t beams = (size_t)world->beams_across * (size_t)world->beams_down;
    if (world->pyramid.squares)
        world->beam_starts =
            device_alloc(device, BUFFER_SCRATCH, "beam starts", beams * sizeof(float), error);
    if (world->beam_starts)
        return world;
    free(world);
    return NULL;
}

void *rle_prepare_planes(const struct problem *problem, struct device *device,
                         struct metrics *metrics, struct error *error) {
    const struct rle_inputs *inputs = problem->inputs;
    struct plane_world *world = allocate(1, sizeof *world);
    *world = (struct plane_world){
        .fan = inputs->fan,
        .height = (float)inputs->voxels.size[1],
        .repeats = inputs->horizon.repeats,
        .level_count = inputs->level_count,
        .rows = device_alloc(device, BUFFER_SCRATCH, "rows",
                             inputs->fan.sample_count * sizeof(struct pixel), error)};
    memcpy(world->eye, inputs->camera.eye, sizeof world->eye);
    memcpy(world->level_starts, inputs->level_starts, sizeof world->level_starts);
    report_size(&inputs->levels[0], 0, metrics);
    bool ready = world->rows;
    for (int level = 0; ready && level < inputs->level_count; level++)
        ready = upload_map(device, &inputs->levels[level], &world->levels[level], error);
    if (ready)
        return world;
    free(world);
    return NULL;
}

void rle_report_rays(const struct ray_world *world, struct tally tally, struct metrics *metrics) {
    metrics_set(metrics, "steps_per_ray",
                (double)tally.steps / world->camera.width / world->camera.height);
    metrics_set(metrics, "elements_processed", (double)tally.processed);
}

void rle_report_planes(struct tally tally, struct metrics *metrics) {
    metrics_set(metrics, "elements_processed", (double)tally.processed);
    metrics_set(metrics, "elements_drawn", (double)tally.drawn);
}
