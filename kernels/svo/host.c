#include "kernels/svo/host.h"

#include "reference/svo/svo.h"

#include <stdlib.h>

// Steps are counted on at most about this many pixels, evenly spread.
enum { STEP_SAMPLES_MAX = 1 << 17 };

enum method choose_leap_method(const struct problem *problem) {
    const struct svo_inputs *inputs = problem->inputs;
    int depth = leap_grid_choose_depth(&inputs->voxels);
    return depth == 1 && voxel_boxes_fit(&inputs->voxels)
               ? METHOD_LEAP_1
               : (enum method)(METHOD_LEAP_4 + depth - 1);
}

static size_t link_bytes(const struct caster *caster) {
    return caster->tree.parent_count * sizeof *caster->tree.first_children;
}

static size_t grid_bytes(const struct caster *caster) {
    return leap_grid_cells(&caster->grid) * sizeof *caster->grid.entries;
}

static size_t voxel_box_bytes(const struct caster *caster) {
    return caster->grid.voxel_box_count * sizeof *caster->grid.voxel_boxes;
}

struct casters *casters_build(const struct problem *problem, enum method method,
                              struct metrics *metrics) {
    const struct svo_inputs *inputs = problem->inputs;
    const struct voxels *voxels = &inputs->voxels;
    struct casters *casters = allocate(1, sizeof *casters);
    struct caster *caster = &casters->host;
    *caster = (struct caster){
        .method = method,
        .size = {(float)voxels->size[0], (float)voxels->size[1], (float)voxels->size[2]},
        .source = {inputs->camera, inputs->primary_hits}};
    double start = monotonic_seconds();
    if (method >= METHOD_LEAP_1)
        leap_grid_build(voxels, greatest((int)method - METHOD_LEAP_1, 1), &caster->grid,
                        &caster->tree);
    else
        caster->tree = tree_build(voxels, method == METHOD_OCTREE ? OCTREE_BITS : TREE64_BITS);
    if (method == METHOD_LEAP_1)
        store_voxel_boxes(&caster->grid, &caster->tree);
    metrics_set(metrics, "build_s", monotonic_seconds() - start);

    size_t bytes = tree_mask_bytes(&caster->tree) + link_bytes(caster) + grid_bytes(caster) +
                   voxel_box_bytes(caster);
    metrics_set(metrics, "structure_bytes", (double)bytes);
    if (voxels->solid_count > 0)
        metrics_set(metrics, "bits_per_voxel", 8 * (double)bytes / (double)voxels->solid_count);
    return casters;
}

static bool upload(const struct caster *host, struct caster *copy, size_t image_bytes,
                   struct device *device, struct error *error) {
    *copy = *host;
    if (host->source.primary_hits &&
        !(copy->source.primary_hits =
              device_upload(device, "primary hits", host->source.primary_hits, image_bytes, error)))
        return false;
    if (host->grid.entries && !(copy->grid.entries = device_upload(
                                    device, "grid", host->grid.entries, grid_bytes(host), error)))
        return false;
    if (host->grid.voxel_boxes)
        return (copy->grid.voxel_boxes = device_upload(
                    device, "voxel boxes", host->grid.voxel_boxes, voxel_box_bytes(host), error));
    copy->tree.masks =
        device_upload(device, "masks", host->tree.masks, tree_mask_bytes(&host->tree), error);
    return copy->tree.masks &&
           (copy->tree.first_children = device_upload(device, "children", host->tree.first_children,
                                                      link_bytes(host), error));
}

struct casters *casters_upload(const struct problem *problem, enum method method,
                               struct device *device, struct metrics *metrics,
                               struct error *error) {
    struct casters *casters = casters_build(problem, method, metrics);
    if (upload(&casters->host, &casters->device, problem->output.bytes, device, error))
        return casters;
    casters_release(casters);
    return NULL;
}

// Each case compiles the traversal for one method.
WITH_FMA static bool cast_on_host(const struct caster *caster, struct ray ray,
                                  struct cursor *cursor, uint32_t *steps) {
    enum { STRIDE = TREE64_BITS };
    uint32_t ancestors[TREE_DEPTH_MAX * STRIDE] = {0};
    switch (caster->method) {
    case METHOD_OCTREE:
        return cast_ray(caster, METHOD_OCTREE, ray, cursor, ancestors, STRIDE, steps);
    case METHOD_TREE64:
        return cast_ray(caster, METHOD_TREE64, ray, cursor, ancestors, STRIDE, steps);
    case METHOD_LEAP_1:
        return cast_ray(caster, METHOD_LEAP_1, ray, cursor, NULL, 0, steps);
    case METHOD_LEAP_4:
        return cast_ray(caster, METHOD_LEAP_4, ray, cursor, NULL, 0, steps);
    case METHOD_LEAP_16:
        return cast_ray(caster, METHOD_LEAP_16, ray, cursor, NULL, 0, steps);
    default:
        return cast_ray(caster, METHOD_LEAP_64, ray, cursor, NULL, 0, steps);
    }
}

WITH_FMA static void cast_row(const struct caster *caster, int y, struct hit *row) {
    uint32_t steps = 0;
    for (int x = 0; x < caster->source.camera.width; x++) {
        struct ray ray;
        struct cursor cursor;
        bool has_hit =
            source_ray(&caster->source, x, y, &ray) && cast_on_host(caster, ray, &cursor, &steps);
        row[x] = has_hit ? cursor_hit(&cursor) : no_hit();
    }
}

void casters_launch_on_host(void *state, void *output, void *stream) {
    (void)stream;
    const struct caster *caster = &((const struct casters *)state)->device;
    const struct camera *camera = &caster->source.camera;
#pragma omp parallel for schedule(dynamic) if (camera->height > 16)
    for (int y = 0; y < camera->height; y++)
        cast_row(caster, y, (struct hit *)output + (size_t)y * (size_t)camera->width);
}

bool casters_measure(void *state, struct device *device, struct metrics *metrics,
                     struct error *error) {
    (void)device;
    (void)error;
    const struct caster *caster = &((const struct casters *)state)->host;
    const struct camera *camera = &caster->source.camera;
    int spacing = (int)ceil(sqrt((double)camera->width * camera->height / STEP_SAMPLES_MAX));
    uint64_t all_steps = 0;
    uint64_t rays = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : all_steps, rays)
    for (int y = 0; y < camera->height; y += spacing)
        for (int x = 0; x < camera->width; x += spacing) {
            struct ray ray;
            uint32_t steps = 0;
            if (!source_ray(&caster->source, x, y, &ray))
                continue;
            cast_on_host(caster, ray, &(struct cursor){0}, &steps);
            all_steps += steps;
            rays++;
        }
    if (rays > 0)
        metrics_set(metrics, "steps_per_ray", (double)all_steps / (double)rays);
    return true;
}

void casters_release(void *state) {
    struct casters *casters = state;
    tree_release(&casters->host.tree);
    free(casters->host.grid.entries);
    free(casters->host.grid.voxel_boxes);
    free(casters);
}

static void *prepare_cpu(const struct problem *problem, struct device *device,
                         struct metrics *metrics, struct error *error) {
    return casters_upload(problem, choose_leap_method(problem), device, metrics, error);
}

const struct variant_ops svo_cpu_ops = {.prepare = prepare_cpu,
                                        .launch = casters_launch_on_host,
                                        .measure = casters_measure,
                                        .release = casters_release};
