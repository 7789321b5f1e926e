// Noise against glm::perlin on the GPU, and against stb_perlin on one core.
#include "reference/noise/noise.h"
#include "tests/peers/race.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

#define GRID "extent=512 step=0.0037 octaves=8"
// One core would take minutes over the whole grid.
#define SLAB "extent=512,512,4 step=0.0037 octaves=8"

// Peers have gradients of their own, so this asks only that every value is there, that they
// spread as noise does, and that neighbours are close but for the fine octaves' roughness.
static bool looks_like_noise(const struct problem *problem, const void *found,
                             struct metrics *metrics) {
    const float *values = found;
    size_t count = problem->output.arrays[0].count;
    double squares = 0, bends = 0;
    for (size_t n = 0; n < count; n++) {
        squares += values[n] * values[n];
        if (n % 4 == 2)
            bends += fabsf(values[n - 1] - 2 * values[n] + values[n + 1]);
    }
    double spread = sqrt(squares / (double)count), roughness = 4 * bends / (double)count;
    metrics_set(metrics, "rms", spread);
    metrics_set(metrics, "roughness", roughness);
    return spread > 0.1 && spread < 0.6 && roughness > 1e-3 && roughness < 1e-2;
}

static void *prepare_stb(const struct problem *problem, struct device *device,
                         struct metrics *metrics, struct error *error) {
    (void)device, (void)metrics, (void)error;
    struct noise_params *params = allocate(1, sizeof *params);
    *params = *(const struct noise_params *)problem->params;
    return params;
}

static void launch_stb(void *state, void *output, void *stream) {
    (void)stream;
    const struct noise_params *params = state;
    const float x = (float)params->origin[0], y = (float)params->origin[1];
    const float z = (float)params->origin[2], step = (float)params->step;
    float *value = output;
    for (int k = 0; k < params->extent[2]; k++)
        for (int j = 0; j < params->extent[1]; j++)
            for (int i = 0; i < params->extent[0]; i++)
                *value++ = stb_perlin_fbm_noise3(x + step * i, y + step * j, z + step * k, 2, 0.5F,
                                                 (int)params->octaves);
}

static void race_on_one_core(void) {
    static const struct variant_ops ops = {
        .prepare = prepare_stb, .launch = launch_stb, .release = free};
    const struct peer stb = {"stb_perlin", BACKEND_CPU, &ops, looks_like_noise};
    omp_set_num_threads(1);
    double peer = race_peer("noise", &stb, SLAB).rate;
    double simd = race_variant("noise", "simd", SLAB).rate;
    // On a grid, `simd` splits a row's y and z once. This heat shows it with nothing shared.
    race_variant("noise", "simd", SLAB " layout=points");
    race_at_least("noise simd on one core / stb_perlin", simd / peer, 8);
}

#ifdef HAVE_CUDA
extern const struct variant_ops glm_perlin_ops;

static void race_on_gpu(void) {
    const struct peer glm = {"glm::perlin", BACKEND_CUDA, &glm_perlin_ops, looks_like_noise};
    double peer = race_peer("noise", &glm, GRID).rate;
    double direct = race_variant("noise", "direct", GRID).rate;
    double grid = race_variant("noise", "grid", GRID).rate;
    double mixed = race_variant("noise", "direct", GRID " precision=mixed").rate;
    double grid_mixed = race_variant("noise", "grid", GRID " precision=mixed").rate;
    race_at_least("noise direct, gradient, G samples/s", direct / 1e9, 220);
    race_at_least("noise direct, perlin2002, G samples/s",
                  race_variant("noise", "direct", GRID " algorithm=perlin2002").rate / 1e9, 151);
    race_at_least("noise direct, f32 / glm::perlin", direct / peer, 2.5);
    race_at_least("noise direct, mixed / f32", mixed / direct, 0.9);
    race_at_least("noise grid, sharing work / glm::perlin, each point alone", grid / peer, 16);
    race_at_least("noise grid, mixed / f32", grid_mixed / grid, 0.9);
}
#endif

int main(void) {
#ifdef HAVE_CUDA
    if (race_has_gpu())
        race_on_gpu();
#endif
    race_on_one_core();
    return 0;
}
