// The variant `cpu`: the code of `leap` or of `thread`, on every core.
#include "kernels/rle/beam.h"
#include "kernels/rle/remap.h"
#include "kernels/rle/sweep.h"
#include "kernels/rle/trace.h"

#include <stdlib.h>

struct state {
    bool uses_rays;
    void *world;
};

static void *prepare(const struct problem *problem, struct device *device, struct metrics *metrics,
                     struct error *error) {
    bool uses_rays = rle_uses_rays(problem->params);
    void *world =
        (uses_rays ? rle_prepare_leap : rle_prepare_planes)(problem, device, metrics, error);
    if (!world)
        return NULL;
    struct state *state = allocate(1, sizeof *state);
    *state = (struct state){uses_rays, world};
    return state;
}

WITH_FMA static void start_beams(const struct ray_world *world, int row) {
    for (int column = 0; column < world->beams_across; column++)
        *beam_start_at(world, (unsigned)column, (unsigned)row) = beam_start(world, column, row);
}

WITH_FMA static void trace_row(const struct ray_world *world, int y, struct hit *row) {
    struct tally unused = {0};
    struct trace trace;
    for (int x = 0; x < world->camera.width; x++)
        row[x] =
            trace_pixel(world, x, y, true, &trace, &unused) ? trace_hit(world, &trace) : no_hit();
}

WITH_FMA static struct tally count_row(const struct ray_world *world, int y) {
    struct tally tally = {0};
    struct trace trace;
    for (int x = 0; x < world->camera.width; x++)
        trace_pixel(world, x, y, true, &trace, &tally);
    return tally;
}

WITH_FMA static struct tally draw_plane(const struct plane_world *world, int number) {
    uint32_t open[FAN_SIDE_MAX / 32];
    return sweep_plane(world, number, open);
}

WITH_FMA static void remap_row(const struct plane_world *world, int y, int width,
                               struct pixel *row) {
    for (int x = 0; x < width; x++)
        row[x] = screen_pixel(world, x, y);
}

static void trace_rays(const struct ray_world *world, struct hit *hits) {
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < world->beams_down; row++)
        start_beams(world, row);
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < world->camera.height; y++)
        trace_row(world, y, hits + (size_t)y * (size_t)world->camera.width);
}

static void draw_planes(const struct plane_world *world, struct pixel *image) {
    int width = world->fan.width / world->fan.antialias;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, 4)
        for (int number = 0; number < world->fan.plane_count; number++)
            draw_plane(world, number);
#pragma omp for
        for (int y = 0; y < world->fan.height / world->fan.antialias; y++)
            remap_row(world, y, width, image + (size_t)y * (size_t)width);
    }
}

static void launch(void *opaque, void *output, void *stream) {
    (void)stream;
    const struct state *state = opaque;
    if (state->uses_rays)
        trace_rays(state->world, output);
    else
        draw_planes(state->world, output);
}

static bool measure(void *opaque, struct device *device, struct metrics *metrics,
                    struct error *error) {
    (void)device;
    (void)error;
    const struct state *state = opaque;
    const struct ray_world *rays = state->world;
    const struct plane_world *planes = state->world;
    int parts = state->uses_rays ? rays->camera.height : planes->fan.plane_count;
    unsigned long long steps = 0, processed = 0, drawn = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : steps, processed, drawn)
    for (int part = 0; part < parts; part++) {
        struct tally tally = state->uses_rays ? count_row(rays, part) : draw_plane(planes, part);
        steps += tally.steps;
        processed += tally.processed;
        drawn += tally.drawn;
    }
    if (state->uses_rays)
        rle_report_rays(rays, (struct tally){steps, processed, drawn}, metrics);
    else
        rle_report_planes((struct tally){steps, processed, drawn}, metrics);
    return true;
}

static void release(void *state) {
    free(((struct state *)state)->world);
    free(state);
}

const struct variant_ops rle_cpu_ops = {
    .prepare = prepare, .launch = launch, .measure = measure, .release = release};
