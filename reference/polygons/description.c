#include "reference/polygons/polygons.h"

static const char *const method_names[] = {"faces", "greedy", "splats", NULL};

static const struct param rows[] = {
    {.name = "method",
     .type = PARAM_CHOICE,
     .offset = offsetof(struct polygons_params, method),
     .choices = method_names,
     .defaults = {"faces"},
     .help = "two triangles for each exposed face, merged quads, or a square on the screen for "
             "each surface voxel"},
    SCENE_PARAM_ROWS(struct polygons_params),
    CAMERA_PARAM_ROWS_4K(struct polygons_params),
};

static bool validate(const void *values, struct error *error) {
    const struct polygons_params *params = values;
    return camera_validate(&params->camera, error);
}

// A scene's bytes follow its surface, as the primitives do.
uint64_t polygons_primitive_estimate(const struct polygons_params *params) {
    uint64_t count =
        scene_memory_estimate(&params->scene) / (params->method == MESHING_FACES ? 1 : 2);
    return count < PRIMITIVES_MAX ? count : PRIMITIVES_MAX;
}

static struct memory_need memory(const void *values) {
    const struct polygons_params *params = values;
    return (struct memory_need){
        .input_bytes = scene_memory_estimate(&params->scene) +
                       polygons_primitive_estimate(params) * sizeof(struct primitive),
        .output_bytes =
            (uint64_t)(params->camera.width * params->camera.height) * sizeof(struct raster_pixel)};
}

const struct workload polygons_workload = {
    .name = "polygons",
    .revision = 1,
    .summary = "Voxel scenes rasterised as faces, merged quads or splats",
    .unit = "pixels/s",
    .part = "integer units and atomic operations",
    .times_inputs = true,
    .params = {rows, COUNT_OF(rows), sizeof(struct polygons_params)},
    .validate = validate,
    .memory = memory,
    .ops = &polygons_ops,
};
