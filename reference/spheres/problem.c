// The scene of `spheres`, its right image and its preview.
#include "reference/spheres/spheres.h"

#include "reference/common/random.h"

#include <math.h>
#include <stdlib.h>

// The balls stand one to a plot in a square of this side, so that any count fills the same view.
static const float GROUND_SIDE = 12;

static struct spheres_ball place_ball(int index, int plots, uint64_t counter) {
    static const struct spheres_vector colours[] = {{0.85F, 0.2F, 0.15F}, {0.95F, 0.65F, 0.15F},
                                                    {0.15F, 0.55F, 0.5F}, {0.2F, 0.35F, 0.8F},
                                                    {0.9F, 0.9F, 0.88F},  {0.55F, 0.75F, 0.25F}};
    float plot = GROUND_SIDE / (float)plots;
    float radius = plot * (0.22F + 0.2F * random_share(counter));
    float play = plot - 2 * radius;
    int row = index / plots;
    float x = plot * (float)(index % plots) + radius + play * random_share(counter + 1);
    float z = plot * (float)row + radius + play * random_share(counter + 2);
    return (struct spheres_ball){
        .centre = {x - GROUND_SIDE / 2, radius, z - GROUND_SIDE / 2},
        .radius_squared = radius * radius,
        .colour = colours[random_number(counter + 3) % COUNT_OF(colours)],
        .spread = random_share(counter + 4) < 0.35F ? 0.04F : SPHERES_MATT_SPREAD,
    };
}

static struct spheres_stage set_stage(const struct spheres_params *params) {
    // The eye looks along (0, -0.28, 0.96), and the image is 1 wide at a distance of 1.
    float step = 1 / (float)params->width;
    float top = step * (float)params->height / 2;
    return (struct spheres_stage){
        .eye = {0, 4.5F, -13},
        .corner = {-0.5F, -0.28F + 0.96F * top, 0.96F + 0.28F * top},
        .across = {step, 0, 0},
        .down = {0, -0.96F * step, -0.28F * step},
        .sky_low = {1.05F, 0.98F, 0.92F},
        .sky_rise = {-0.4F, -0.2F, 0.1F},
        .squares = {{0.75F, 0.72F, 0.66F}, {0.45F, 0.44F, 0.44F}},
    };
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)cache, (void)metrics, (void)error;
    static const struct field colour[] = {
        {"red", FIELD_F32}, {"green", FIELD_F32}, {"blue", FIELD_F32}};
    const struct spheres_params *params = problem->params;
    struct spheres_inputs *inputs = problem->inputs = allocate(1, sizeof *inputs);
    inputs->stage = set_stage(params);
    int plots = (int)ceil(sqrt((double)params->count));
    for (int i = 0; i < params->count; i++)
        inputs->balls[i] = place_ball(i, plots, random_number(params->seed) + 8 * i);
    output_add(&problem->output, (struct output_array){"pixels", colour, COUNT_OF(colour), 2,
                                                       .shape = {params->height, params->width}});
    problem->work = (double)(params->width * params->height * params->rays);
    return true;
}

static void reference(const struct problem *problem, void *expected) {
    struct spheres_vector *pixels = expected;
#pragma omp parallel for schedule(dynamic, 64)
    for (size_t pixel = 0; pixel < problem->output.arrays[0].count; pixel++)
        pixels[pixel] = spheres_pixel(problem->params, problem->inputs, pixel);
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    (void)found;
    const struct spheres_params *params = problem->params;
    double tests_per_second = problem->work * (double)params->count / median_s;
    metrics_set(metrics, "sphere_tests_per_second", tests_per_second);
    metrics_set(metrics, "operations_per_second",
                tests_per_second *
                    (params->fma ? SPHERES_FUSED_OPERATIONS : SPHERES_UNFUSED_OPERATIONS));
}

static struct image preview(const struct problem *problem, const void *found) {
    const struct spheres_params *params = problem->params;
    struct image image = image_create((int)params->width, (int)params->height);
    const struct spheres_vector *pixel = found;
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++, pixel++)
            image_put(&image, x, y, (float[]){sqrtf(pixel->x), sqrtf(pixel->y), sqrtf(pixel->z)});
    return image;
}

static void release(struct problem *problem) {
    free(problem->inputs);
}

const struct workload_ops spheres_ops = {
    .prepare = prepare,
    .reference = reference,
    .measure = measure,
    .preview = preview,
    .release = release,
};
