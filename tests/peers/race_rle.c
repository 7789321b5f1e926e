// rle's rays against NanoVDB, and its planes against their goals, at 1920×1080.
#include "reference/rle/rle.h"
#include "tests/peers/nanovdb_peer.h"
#include "tests/peers/race.h"

#include <stdlib.h>

#define FRAME "width=1920 height=1080 "
// The default eye is below the peaks, which hide the distance. From this one the horizon shows.
#define OVER_THE_PEAKS FRAME "method=planes repeat=true eye=70,400,950 target=700,200,300"

static void *prepare_nanovdb(const struct problem *problem, struct device *device,
                             struct metrics *metrics, struct error *error) {
    const struct rle_inputs *scene = problem->inputs;
    return nanovdb_prepare(&scene->voxels, &scene->camera, NULL, device, metrics, error);
}

static bool judge_nanovdb(const struct problem *problem, const void *found,
                          struct metrics *metrics) {
    const struct rle_inputs *scene = problem->inputs;
    return nanovdb_judge(&scene->voxels, &scene->camera, NULL, found, metrics);
}

static struct heat race_leap(const char *what, const char *settings, double goal) {
    const struct variant_ops ops = {prepare_nanovdb, nanovdb_launch, .release = nanovdb_release};
    struct heat peer =
        race_peer("rle", &(struct peer){"NanoVDB", BACKEND_CUDA, &ops, judge_nanovdb}, settings);
    struct heat leap = race_variant("rle", "leap", settings);
    race_at_least(what, leap.rate / peer.rate, goal);
    return leap;
}

int main(void) {
    if (!race_has_gpu())
        return EXIT_SUCCESS;
    struct heat leap = race_leap("rle leap / NanoVDB, terrain", FRAME "scene=terrain", 5.3);
    race_at_most("rle leap, bits a surface voxel, terrain",
                 metrics_get(&leap.metrics, "bits_per_voxel"), 64);
    race_variant("rle", "walk", FRAME "scene=terrain");
    race_leap("rle leap / NanoVDB, forest", FRAME "scene=forest", 4.5);

    struct heat thread = race_variant("rle", "thread", OVER_THE_PEAKS " view_distance=40000");
    struct heat warp = race_variant("rle", "warp", OVER_THE_PEAKS " view_distance=40000");
    race_at_least("rle warp / thread", warp.rate / thread.rate, 5);
    race_at_least("rle warp, frames/s at a view distance of 40,000", 1 / warp.median_s, 1000);
    warp = race_variant("rle", "warp", OVER_THE_PEAKS " view_distance=4000000");
    race_at_least("rle warp, frames/s at a view distance of 4,000,000", 1 / warp.median_s, 500);
    return EXIT_SUCCESS;
}
