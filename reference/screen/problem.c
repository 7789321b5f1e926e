// The inputs, the right answer and the figures of `screen`.
#include "reference/screen/reference.h"

#include <stdlib.h>

static void add_output(struct output_layout *layout, enum screen_effect effect,
                       const struct screen_constants *screen) {
    static const struct field normal[] = {{"x", FIELD_F32}, {"y", FIELD_F32}, {"z", FIELD_F32}};
    static const struct field colour = {"argb", FIELD_U32};
    if (effect == EFFECT_DISPLACEMENT)
        raster_add_output(layout, &screen->mesh_view);
    else if (effect == EFFECT_NORMALS)
        output_add(layout, (struct output_array){"normals", normal, COUNT_OF(normal), 2,
                                                 .shape = {screen->height, screen->width}});
    else
        output_add(layout, (struct output_array){"colours", &colour, 1, 2,
                                                 .shape = {screen->height, screen->width}});
}

static double sky_fraction(const struct screen_inputs *frame) {
    size_t count = screen_pixel_count(&frame->constants), sky = 0;
#pragma omp parallel for reduction(+ : sky)
    for (size_t i = 0; i < count; i++)
        sky += frame->depth[i] == SCREEN_SKY;
    return (double)sky / (double)count;
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    const struct screen_params *params = problem->params;
    struct voxels voxels;
    struct camera camera;
    if (!scene_load(&params->scene, &params->camera, &voxels, &camera, error))
        return false;
    problem->scene_revision = voxels.revision;
    struct screen_inputs *frame = screen_render(params, &voxels, &camera, cache);
    voxels_release(&voxels);
    problem->inputs = frame;
    problem->work = (double)screen_pixel_count(&frame->constants);
    add_output(&problem->output, params->effect, &frame->constants);
    double sky = sky_fraction(frame);
    metrics_set(metrics, "sky_fraction", sky);
    problem->why_trivial = sky == 1 ? "nothing is in view" : NULL;
    return true;
}

static void reference(const struct problem *problem, void *expected) {
    const struct screen_params *params = problem->params;
    if (params->effect == EFFECT_NORMALS)
        screen_find_normals(problem->inputs, expected);
    else if (params->effect == EFFECT_OCCLUSION)
        screen_occlude(problem->inputs, expected);
    else if (params->effect == EFFECT_DISPLACEMENT)
        screen_displace(problem->inputs, expected);
    else if (params->effect == EFFECT_SILHOUETTES)
        screen_smooth_silhouettes(problem->inputs, expected);
    else
        screen_soften(problem->inputs, expected);
}

// A variant that knows its device's nominal bandwidth has reported it.
static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    (void)found;
    const struct screen_params *params = problem->params;
    struct screen_traffic traffic = screen_pixel_traffic(params->effect);
    double moved = problem->work * (traffic.read_bytes + traffic.written_bytes) / median_s;
    metrics_set(metrics, "bytes_per_second", moved);
    double nominal = metrics_get(metrics, "nominal_bytes_per_second");
    if (nominal > 0)
        metrics_set(metrics, "bandwidth_share", moved / nominal);
}

static void release(struct problem *problem) {
    struct screen_inputs *frame = problem->inputs;
    free(frame->depth);
    free(frame);
}

const struct workload_ops screen_ops = {
    .prepare = prepare,
    .reference = reference,
    .measure = measure,
    .preview = screen_preview,
    .release = release,
};
