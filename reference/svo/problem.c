// The inputs, the right answer and the picture.
#include "reference/common/shade.h"
#include "reference/svo/svo.h"

#include <stdlib.h>

static size_t pixel_count(const struct camera *camera) {
    return (size_t)camera->width * (size_t)camera->height;
}

static size_t count_faces_below(const struct camera *camera, const struct hit *hits,
                                enum face limit) {
    size_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (size_t i = 0; i < pixel_count(camera); i++)
        count += hits[i].face < limit;
    return count;
}

static char *primary_key(const struct problem *problem) {
    const struct svo_params *params = problem->params;
    const struct svo_inputs *inputs = problem->inputs;
    return scene_view_key(RAYCAST_IMAGE_SUBJECT, &params->scene, &inputs->camera);
}

static char *shared_key(const struct problem *problem) {
    const struct svo_params *params = problem->params;
    return params->rays == RAYS_PRIMARY ? primary_key(problem) : NULL;
}

static void cast_primary_rays(const void *context, void *hits) {
    const struct svo_inputs *inputs = context;
    raycast_image(&inputs->voxels, &inputs->camera, hits);
}

static void release(struct problem *problem) {
    struct svo_inputs *inputs = problem->inputs;
    voxels_release(&inputs->voxels);
    free(inputs->primary_hits);
    free(inputs);
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    const struct svo_params *params = problem->params;
    struct svo_inputs *inputs = allocate(1, sizeof *inputs);
    if (!scene_load(&params->scene, &params->camera, &inputs->voxels, &inputs->camera, error)) {
        free(inputs);
        return false;
    }
    problem->inputs = inputs;
    problem->scene_revision = inputs->voxels.revision;
    raycast_add_output(&problem->output, &inputs->camera);
    metrics_set(metrics, "voxels", (double)inputs->voxels.solid_count);
    problem->work = (double)pixel_count(&inputs->camera);
    if (params->rays == RAYS_PRIMARY)
        return true;

    char *key = primary_key(problem);
    inputs->primary_hits =
        cache_obtain(cache, key, problem->output.bytes, cast_primary_rays, inputs, NULL);
    free(key);
    problem->work = (double)count_faces_below(&inputs->camera, inputs->primary_hits, FACE_INSIDE);
    if (problem->work > 0)
        return true;
    release(problem);
    return FAIL(error, ERROR_INVALID,
                "there are no bounce rays to cast, because the camera sees no face of a voxel; "
                "move 'eye' or 'target'");
}

static void reference(const struct problem *problem, void *expected) {
    const struct svo_inputs *inputs = problem->inputs;
    const struct camera *camera = &inputs->camera;
    struct hit *hits = expected;
    if (!inputs->primary_hits) {
        raycast_image(&inputs->voxels, camera, hits);
        return;
    }
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < camera->height; y++)
        for (int x = 0; x < camera->width; x++) {
            size_t pixel = (size_t)y * (size_t)camera->width + (size_t)x;
            struct hit primary = inputs->primary_hits[pixel];
            hits[pixel] =
                primary.face < FACE_INSIDE
                    ? raycast_first_hit(&inputs->voxels, svo_bounce_ray(camera, x, y, primary))
                    : (struct hit){.face = FACE_MISS};
        }
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    (void)median_s;
    const struct svo_inputs *inputs = problem->inputs;
    metrics_set(metrics, "hit_fraction",
                (double)count_faces_below(&inputs->camera, found, FACE_MISS) / problem->work);
}

// With bounce rays, the camera's picture is darkened wherever the pixel's ray was stopped.
static struct image preview(const struct problem *problem, const void *found) {
    const struct svo_inputs *inputs = problem->inputs;
    const struct hit *hits = found;
    if (!inputs->primary_hits)
        return shade_preview(&inputs->voxels, &inputs->camera, hits);
    struct image image = shade_preview(&inputs->voxels, &inputs->camera, inputs->primary_hits);
    size_t stride = (size_t)shade_preview_stride(&inputs->camera);
    for (size_t i = 0; i < 3 * (size_t)image.width * (size_t)image.height; i++) {
        size_t x = i / 3 % (size_t)image.width, y = i / 3 / (size_t)image.width;
        if (hits[stride * (y * (size_t)inputs->camera.width + x)].face != FACE_MISS)
            image.rgb[i] /= 2;
    }
    return image;
}

const struct workload_ops svo_ops = {
    .prepare = prepare,
    .reference = reference,
    .measure = measure,
    .preview = preview,
    .release = release,
    .shared_key = shared_key,
};
