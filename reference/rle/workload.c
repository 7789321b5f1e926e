// The inputs of `rle`, its right answer and its figures.
#include "reference/common/shade.h"
#include "reference/rle/rle.h"

#include <math.h>
#include <stdlib.h>

// Agreement is measured on about this many exact rays.
enum { AGREEMENT_RAYS = 1 << 15 };

static float furthest_corner(const struct rle_inputs *inputs) {
    const float *eye = inputs->camera.eye;
    const int *size = inputs->voxels.size;
    return hypotf(fmaxf(eye[0], (float)size[0] - eye[0]), fmaxf(eye[2], (float)size[2] - eye[2]));
}

static bool build_mips(const struct rle_params *params, struct rle_inputs *inputs,
                       struct error *error) {
    float reach = inputs->horizon.distance;
    if (!inputs->horizon.repeats)
        reach = fminf(reach, furthest_corner(inputs));
    for (int64_t start = params->mip_distance; start > 0 && (float)start < reach; start *= 2) {
        struct column_map *next = &inputs->levels[inputs->level_count];
        if (!columns_halve(next - 1, next, error))
            return false;
        inputs->level_starts[inputs->level_count++] = (float)start;
    }
    return true;
}

bool rle_build_inputs(const struct rle_params *params, struct rle_inputs *inputs,
                      struct error *error) {
    if (!columns_from_voxels(&inputs->voxels, &inputs->levels[0], error))
        return false;
    inputs->level_count = 1;
    inputs->horizon = rle_horizon(params);
    // Moving the eye by whole periods is exact, and keeps the furthest coordinates under 2^22.
    if (params->repeat) {
        float *eye = inputs->camera.eye;
        eye[0] = fmodf(eye[0], (float)inputs->levels[0].period[0]);
        eye[2] = fmodf(eye[2], (float)inputs->levels[0].period[1]);
    }
    if (rle_uses_rays(params))
        return true;
    inputs->fan = fan_build(&inputs->camera, (int)params->antialias);
    bool built = build_mips(params, inputs, error);
    inputs->level_starts[inputs->level_count] = inputs->horizon.distance;
    return built;
}

void rle_release_levels(struct rle_inputs *inputs) {
    while (inputs->level_count > 0)
        columns_release(&inputs->levels[--inputs->level_count]);
}

void rle_describe_output(struct problem *problem) {
    static const struct field fields[] = {{"colour", FIELD_U32}, {"depth", FIELD_F32}};
    const struct camera *camera = &((const struct rle_inputs *)problem->inputs)->camera;
    problem->work = (double)camera->width * camera->height;
    if (rle_uses_rays(problem->params)) {
        raycast_add_output(&problem->output, camera);
        return;
    }
    output_add(&problem->output,
               (struct output_array){.name = "pixels",
                                     .fields = fields,
                                     .field_count = COUNT_OF(fields),
                                     .rank = 2,
                                     .shape = {(size_t)camera->height, (size_t)camera->width}});
}

static void release(struct problem *problem) {
    struct rle_inputs *inputs = problem->inputs;
    rle_release_levels(inputs);
    voxels_release(&inputs->voxels);
    free(inputs);
}

static void report_structure(const struct rle_inputs *inputs, struct metrics *metrics) {
    const struct column_map *map = &inputs->levels[0];
    metrics_set(metrics, "columns", (double)map->size[0] * map->size[2]);
    metrics_set(metrics, "surface_voxels", (double)map->surface_count);
    metrics_set(metrics, "elements_total", (double)map->run_count);
    uint64_t mip_bytes = 0;
    for (int level = 1; level < inputs->level_count; level++)
        mip_bytes += columns_bytes(&inputs->levels[level]);
    if (mip_bytes)
        metrics_set(metrics, "mip_bytes", (double)mip_bytes);
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)cache;
    const struct rle_params *params = problem->params;
    struct rle_inputs *inputs = problem->inputs = allocate(1, sizeof *inputs);
    struct scene_params scene = rle_scene(params);
    if (!scene_load(&scene, &params->camera, &inputs->voxels, &inputs->camera, error)) {
        free(inputs);
        return false;
    }
    problem->scene_revision = inputs->voxels.revision;
    double start = monotonic_seconds();
    if (!rle_check_cost(params, inputs->voxels.size, error) ||
        !rle_build_inputs(params, inputs, error)) {
        release(problem);
        return false;
    }
    metrics_set(metrics, "build_s", monotonic_seconds() - start);
    report_structure(inputs, metrics);
    rle_describe_output(problem);
    return true;
}

static void reference(const struct problem *problem, void *expected) {
    const struct rle_inputs *inputs = problem->inputs;
    const struct camera *camera = &inputs->camera;
    if (rle_uses_planes(problem->params)) {
        planes_draw(inputs, expected);
        return;
    }
#pragma omp parallel for schedule(dynamic, 256)
    for (int i = 0; i < camera->width * camera->height; i++) {
        struct ray ray = raycast_camera_ray(camera, i % camera->width, i / camera->width);
        ((struct hit *)expected)[i] = raycast_within(&inputs->voxels, ray, inputs->horizon);
    }
}

// Rays that nothing cuts short meet what those of `svo` do.
static char *shared_key(const struct problem *problem) {
    const struct rle_inputs *inputs = problem->inputs;
    struct scene_params scene = rle_scene(problem->params);
    return rle_uses_rays(problem->params) && isinf(inputs->horizon.distance)
               ? scene_view_key(RAYCAST_IMAGE_SUBJECT, &scene, &inputs->camera)
               : NULL;
}

// Counts the runs that hold a hit. No two runs share a word of colours, so that word names them.
static double runs_hit(const struct column_map *map, const struct hit *hits, size_t count) {
    uint8_t *seen = allocate(map->block_entries, 1);
    double runs = 0;
    for (const struct hit *hit = hits; hit < hits + count; hit++) {
        bool repeats = hit > hits && hit[-1].face != FACE_MISS && hit[-1].x == hit->x &&
                       hit[-1].y == hit->y && hit[-1].z == hit->z;
        if (hit->face == FACE_MISS || repeats)
            continue;
        struct run run = columns_run(map, hit->x, hit->z, 0);
        for (int i = 1; run.bottom > hit->y; i++)
            run = columns_run(map, hit->x, hit->z, i);
        size_t word = (size_t)(run.colours - (const uint16_t *)map->blocks);
        runs += !(seen[word / 4] >> word % 4 & 1);
        seen[word / 4] |= 1 << word % 4;
    }
    free(seen);
    return runs;
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    const struct rle_inputs *inputs = problem->inputs;
    bool uses_rays = rle_uses_rays(problem->params);
    size_t count = problem->output.arrays[0].count;
    double visible = 0;
#pragma omp parallel for reduction(+ : visible)
    for (size_t i = 0; i < count; i++)
        visible += uses_rays ? ((const struct hit *)found)[i].face != FACE_MISS
                             : ((const struct pixel *)found)[i].colour != 0;
    metrics_set(metrics, "frames_per_second", 1 / median_s);
    metrics_set(metrics, "visible_pixels", visible);
    if (uses_rays) {
        metrics_set(metrics, "elements_drawn", runs_hit(&inputs->levels[0], found, count));
    } else {
        metrics_set(metrics, "planes", inputs->fan.plane_count);
        int stride = (int)ceil(sqrt((double)count / AGREEMENT_RAYS));
        if (inputs->level_count == 1)
            metrics_set(metrics, "agreement", planes_agreement(inputs, found, stride));
    }
}

static struct image preview(const struct problem *problem, const void *found) {
    const struct rle_inputs *inputs = problem->inputs;
    if (rle_uses_planes(problem->params))
        return planes_preview(inputs, found);
    return shade_preview(&inputs->voxels, &inputs->camera, found);
}

const struct workload_ops rle_ops = {.prepare = prepare,
                                     .reference = reference,
                                     .measure = measure,
                                     .preview = preview,
                                     .release = release,
                                     .shared_key = shared_key};
