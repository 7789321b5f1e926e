// The parameters of `rle`, and their limits.
#include "reference/rle/rle.h"

#include <math.h>
#include <string.h>

static const double REPEATING_VIEW_DISTANCE = 40000;
// With the corners any further from the line of sight, as a tangent, rounding could put the slopes
// of two neighbouring samples out of order.
static const double PLANES_CORNER_TANGENT_MAX = 100;
// What one core spends, roughly, on a cell of the flat DDA, a plane's column and a hidden sample.
static const double CELL_S = 3e-9, COLUMN_S = 1.5e-7, SAMPLE_S = 5e-10;
static const double REFERENCE_CORE_S_MAX = 600;

static const char *const method_names[] = {"rays", "planes", NULL};

bool rle_uses_rays(const void *params) {
    return ((const struct rle_params *)params)->method == METHOD_RAYS;
}

bool rle_uses_planes(const void *params) {
    return !rle_uses_rays(params);
}

static bool shows_terrain(const void *params) {
    return strcmp(((const struct rle_params *)params)->scene.source.name, "terrain") == 0;
}

// clang-format off
#define FIELD(field) .name = #field, .offset = offsetof(struct rle_params, field)
#define FOR_PLANES .applies = rle_uses_planes, .applies_when = "method is planes"
static const struct param rows[] = {
    {FIELD(method), .type = PARAM_CHOICE, .choices = method_names, .defaults = {"rays"},
     .help = "an exact ray for each pixel, or Forstmann's vertical planes of rays"},
    SCENE_PARAM_ROWS(struct rle_params),
    {FIELD(landscape), .type = PARAM_INTEGER, .min = 0, .max = VOXELS_SIDE_MAX,
     .defaults = {"0", "0", "16384"}, .applies = shows_terrain, .applies_when = "scene is terrain",
     .help = "carries the terrain on past its resolution, to this many columns each way"},
    {FIELD(repeat), .type = PARAM_BOOLEAN, .defaults = {"false"},
     .help = "repeats the scene along x and z, as far as the view distance"},
    {FIELD(view_distance), .type = PARAM_REAL, .min = 1, .max = 4000000,
     .help = "how far the view reaches along the ground, in voxels; by default 40000 when the "
             "scene repeats, and otherwise to its end"},
    {FIELD(mip_distance), .type = PARAM_INTEGER, .min = 0, .max = 4000000,
     .defaults = {"256", "1024", "2048"}, FOR_PLANES,
     .help = "voxels double in size at this distance, and again each time that it doubles; 0 "
             "turns mip-maps off"},
    {FIELD(antialias), .type = PARAM_INTEGER, .min = 1, .max = 2, .defaults = {"1"}, FOR_PLANES,
     .help = "samples along each side of a pixel"},
    CAMERA_PARAM_ROWS_4K(struct rle_params),
};
// clang-format on

struct horizon rle_horizon(const struct rle_params *params) {
    double by_default = params->repeat ? REPEATING_VIEW_DISTANCE : INFINITY;
    return (struct horizon){
        (float)(isnan(params->view_distance) ? by_default : params->view_distance), params->repeat};
}

struct scene_params rle_scene(const struct rle_params *params) {
    struct scene_params scene = params->scene;
    if (shows_terrain(params) && params->landscape > scene.resolution)
        scene.side = params->landscape;
    return scene;
}

static double tan_half_fov(const struct camera_params *camera) {
    return tan(camera->fov * M_PI / 360);
}

// The sum of min(cap, scale / i) over i from 1 to `count`.
static double capped_harmonic_sum(double cap, double scale, double count) {
    double capped = fmin(count, fmax(1, scale / cap));
    return cap * capped + scale * log(count / capped);
}

// From above, in core-seconds. The slab of the world's height is as tall as `height_in_pixels / r`
// at a distance r, and a ray i pixels from the horizon stays in it for `height_in_pixels / i`.
static double reference_cost(const struct rle_params *params, const int size[3]) {
    const struct camera_params *camera = &params->camera;
    double antialias = rle_uses_planes(params) ? (double)params->antialias : 1;
    double width = (double)camera->width * antialias;
    double height = (double)camera->height * antialias;
    double longer = fmax(width, height);
    double height_in_pixels = size[1] * height / 2 / tan_half_fov(camera);
    double reach = rle_horizon(params).distance;
    if (!params->repeat)
        reach = fmin(reach, size[0] + size[2]);
    if (rle_uses_rays(params)) {
        double along = camera->projection == PROJECTION_PERSPECTIVE
                           ? longer * 2 * capped_harmonic_sum(reach, height_in_pixels, longer / 2)
                           : INFINITY;
        return CELL_S * fmin(along, width * height * reach);
    }
    double mip = (double)params->mip_distance;
    double columns = mip > 0 && mip < reach ? mip * (1 + log2(reach / mip) / 2) : reach;
    return 2 * (width + height) *
           (COLUMN_S * columns + SAMPLE_S * capped_harmonic_sum(longer, height_in_pixels, columns));
}

bool rle_check_cost(const struct rle_params *params, const int size[3], struct error *error) {
    double cost = reference_cost(params, size);
    return cost <= REFERENCE_CORE_S_MAX ||
           FAIL(error, ERROR_TOO_LARGE,
                "checking this view could take %.0f core-seconds, and the limit is %.0f; lower "
                "'view_distance', 'width' or 'height', or %s",
                cost, REFERENCE_CORE_S_MAX,
                rle_uses_rays(params) ? "widen 'fov'" : "set a short 'mip_distance' above 0");
}

// A file's size is checked again once it is known.
static void guess_size(const struct rle_params *params, int size[3]) {
    struct scene_params scene = rle_scene(params);
    bool is_built_in = choice_find(builtin_scene_names, scene.source.name) >= 0;
    size[0] = size[2] = is_built_in ? (int)(scene.side ? scene.side : scene.resolution) : 1;
    size[1] = is_built_in ? (int)scene.resolution / 4 : 1;
}

static bool validate(const void *values, struct error *error) {
    const struct rle_params *params = values;
    const struct camera_params *camera = &params->camera;
    if (camera->projection != PROJECTION_PERSPECTIVE && (params->repeat || rle_uses_planes(params)))
        return FAIL(error, ERROR_INVALID, "parameter 'projection' must be perspective when %s",
                    rle_uses_planes(params) ? "method is planes" : "repeat is true");
    double corner = tan_half_fov(camera) * hypot((double)camera->width / (double)camera->height, 1);
    if (rle_uses_planes(params) && corner > PLANES_CORNER_TANGENT_MAX)
        return FAIL(error, ERROR_INVALID,
                    "'fov', 'width' and 'height' span %.2f degrees from corner to corner, and "
                    "planes take up to %.2f",
                    atan(corner) * 360 / M_PI, atan(PLANES_CORNER_TANGENT_MAX) * 360 / M_PI);
    int size[3];
    guess_size(params, size);
    return camera_validate(camera, error) && rle_check_cost(params, size, error);
}

uint64_t rle_column_estimate(const struct rle_params *params) {
    int size[3];
    guess_size(params, size);
    return (uint64_t)size[0] * (uint64_t)size[2];
}

uint64_t rle_sample_estimate(const struct rle_params *params) {
    // The worst case: planes that meet near a corner fill two segments as long as the image.
    const struct camera_params *camera = &params->camera;
    return (uint64_t)(2 * (camera->width * camera->width + camera->height * camera->height) *
                      params->antialias * params->antialias);
}

static struct memory_need memory(const void *values) {
    const struct rle_params *params = values;
    // The terrain's; a forest takes twice as many.
    const uint64_t bytes_per_column = rle_uses_planes(params) ? 32 : 24;
    struct scene_params scene = rle_scene(params);
    return (struct memory_need){
        .input_bytes =
            scene_memory_estimate(&scene) + bytes_per_column * rle_column_estimate(params),
        .output_bytes = (uint64_t)(params->camera.width * params->camera.height) *
                        (rle_uses_planes(params) ? sizeof(struct pixel) : sizeof(struct hit))};
}

extern const struct flat_form rle_flat;

const struct workload rle_workload = {
    .name = "rle",
    .revision = 1,
    .summary = "Voxel scenes as run-length-encoded columns, drawn by rays or by planes of rays",
    .unit = "pixels/s",
    .part = "caches and branch handling",
    .times_inputs = true,
    .params = {rows, COUNT_OF(rows), sizeof(struct rle_params)},
    .validate = validate,
    .memory = memory,
    .ops = &rle_ops,
    .flat = &rle_flat,
};
