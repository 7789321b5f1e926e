#include "reference/tessellation/surface.h"

#include "reference/scene/patches.h"

#include <math.h>
#include <stdlib.h>

static bool read_file(const struct tessellation_params *params, struct surface *surface,
                      struct error *error) {
    if (!params->scene.path)
        return FAIL(error, ERROR_INVALID, "'%s' is neither a built-in surface nor a file",
                    params->scene.name);
    struct bezier_patches file;
    if (!patches_load(params->scene.path, &file, error))
        return false;
    if (params->up == FILE_UP_Z)
        patches_stand_up(&file);
    surface->patch_count = (uint32_t)file.count;
    surface->patches = allocate(file.count, sizeof *surface->patches);
    for (size_t patch = 0; patch < file.count; patch++)
        for (int point = 0; point < 16; point++)
            for (int axis = 0; axis < 3; axis++) // adding 0 turns -0 into +0
                surface->patches[patch].control[axis][point / 4][point % 4] =
                    file.items[patch].points[point / 4][point % 4][axis] + 0.0F;
    free(file.items);
    return true;
}

struct range {
    float low, high;
};

static struct range range_of(const float *values, uint32_t side, uint32_t pitch) {
    struct range range = {values[0], values[0]};
    for (uint32_t row = 0; row < side; row++)
        for (uint32_t column = 0; column < side; column++) {
            float value = values[row * pitch + column];
            range.low = value < range.low ? value : range.low;
            range.high = value > range.high ? value : range.high;
        }
    return range;
}

// A patch lies in the hull of its control points; the margin covers rounding.
static void find_box(struct patch *patch, const struct displacement_map *map) {
    const float margin = 1e-5F;
    for (int axis = 0; axis < 3; axis++) {
        struct range hull = range_of((const float *)patch->control[axis], 4, 4);
        struct range offsets = {0, 0};
        if (map->planes[axis])
            offsets = range_of(map->planes[axis] + patch->map_origin, map->cells + 1, map->pitch);
        float low = hull.low + offsets.low;
        float high = hull.high + offsets.high;
        patch->centre[axis] = (low + high) / 2;
        patch->reach[axis] = (high - low) / 2 + margin * (fabsf(low) + fabsf(high));
    }
}

static void find_boxes(struct surface *surface) {
#pragma omp parallel for
    for (uint32_t patch = 0; patch < surface->patch_count; patch++)
        find_box(&surface->patches[patch], &surface->map);
    for (int axis = 0; axis < 3; axis++) {
        surface->low[axis] = INFINITY;
        surface->high[axis] = -INFINITY;
        for (uint32_t i = 0; i < surface->patch_count; i++) {
            const struct patch *patch = &surface->patches[i];
            surface->low[axis] = fmin(surface->low[axis], patch->centre[axis] - patch->reach[axis]);
            surface->high[axis] =
                fmax(surface->high[axis], patch->centre[axis] + patch->reach[axis]);
        }
    }
}

// Near enough to fill most of the image, and far enough to keep most patches in it.
static struct viewpoint view_from_above(const struct surface *surface, double sideways) {
    double side = surface->high[0] - surface->low[0];
    double middle = (surface->low[0] + surface->high[0]) / 2;
    double top = surface->high[1];
    return (struct viewpoint){
        .eye = {middle + sideways * side, 0.36 * side + 0.6 * top,
                middle + 0.66 * side + 0.3 * top},
        .target = {middle + 0.2 * sideways * side, 0.2 * top, middle + 0.1 * side}};
}

static double component(const double offset[3], const float along[3]) {
    return offset[0] * along[0] + offset[1] * along[1] + offset[2] * along[2];
}

// How far across the image a point lies, as a share of the way from its middle to its side.
static double share_of_side(const double offset[3], const float pixel[3], int pixels) {
    double squared = component((double[]){pixel[0], pixel[1], pixel[2]}, pixel);
    return fabs(component(offset, pixel)) / squared / (pixels / 2.0);
}

// A round thing leaves most of its box empty, so the eye closes in until a control point nears a
// side of the image.
static bool view_closely(const struct surface *surface, struct camera_params params,
                         struct viewpoint *view, struct error *error) {
    const double margin = 1.1;
    params.eye[0] = params.target[0] = NAN;
    params.projection = PROJECTION_PERSPECTIVE;
    *view = camera_frame_box(&params, surface->low, surface->high);
    struct camera camera;
    if (!camera_build(&params, view, &camera, error))
        return false;
    double sight[3], distance = 0;
    for (int axis = 0; axis < 3; axis++)
        sight[axis] = view->target[axis] - view->eye[axis];
    for (uint32_t point = 0; point < 16 * surface->patch_count; point++) {
        double offset[3];
        for (int axis = 0; axis < 3; axis++)
            offset[axis] = surface->patches[point / 16].control[axis][point / 4 % 4][point % 4] -
                           view->target[axis];
        double to_fit = fmax(share_of_side(offset, camera.right, camera.width),
                             share_of_side(offset, camera.up, camera.height));
        distance = fmax(distance, margin * to_fit + fmax(0, -component(offset, camera.forward)));
    }
    double share = fmin(1, fmax(0.6, distance / component(sight, camera.forward)));
    for (int axis = 0; axis < 3; axis++)
        view->eye[axis] = view->target[axis] - share * sight[axis];
    return true;
}

bool surface_load(const struct tessellation_params *params, const struct cache *cache,
                  struct surface *surface, struct viewpoint *viewpoint, struct error *error) {
    *surface = (struct surface){0};
    int builtin = params->scene.path ? -1 : choice_find(builtin_surface_names, params->scene.name);
    if (builtin == SURFACE_LANDSCAPE)
        landscape_generate((int)params->grid, (uint32_t)params->seed, cache, surface);
    else if (builtin == SURFACE_CITY)
        city_generate((int)params->grid, (uint32_t)params->seed, surface);
    else if (!read_file(params, surface, error))
        return false;
    find_boxes(surface);
    if (builtin < 0)
        return view_closely(surface, params->camera, viewpoint, error);
    *viewpoint = view_from_above(surface, builtin == SURFACE_CITY ? 0.3 : 0);
    return true;
}

void surface_release(struct surface *surface) {
    free(surface->patches);
    for (int axis = 0; axis < 3; axis++)
        free(surface->map.planes[axis]);
}
