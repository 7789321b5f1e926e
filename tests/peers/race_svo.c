// svo's variants against NanoVDB, at 1920×1080.
#include "reference/svo/svo.h"
#include "tests/peers/nanovdb_peer.h"
#include "tests/peers/race.h"

#include <stdlib.h>

#define FRAME "width=1920 height=1080 "

static void *prepare_peer(const struct problem *problem, struct device *device,
                          struct metrics *metrics, struct error *error) {
    const struct svo_inputs *inputs = problem->inputs;
    return nanovdb_prepare(&inputs->voxels, &inputs->camera, inputs->primary_hits, device, metrics,
                           error);
}

static bool judge_peer(const struct problem *problem, const void *found, struct metrics *metrics) {
    const struct svo_inputs *inputs = problem->inputs;
    return nanovdb_judge(&inputs->voxels, &inputs->camera, inputs->primary_hits, found, metrics);
}

static const struct variant_ops peer_ops = {
    .prepare = prepare_peer, .launch = nanovdb_launch, .release = nanovdb_release};
static const struct peer nanovdb = {"NanoVDB", BACKEND_CUDA, &peer_ops, judge_peer};

static void race_leap(const char *what, const char *settings, double goal) {
    double peer = race_peer("svo", &nanovdb, settings).rate;
    race_at_least(what, race_variant("svo", "leap", settings).rate / peer, goal);
}

static void race_terrain(void) {
    double peer = race_peer("svo", &nanovdb, FRAME "scene=terrain").rate;
    race_at_least("svo leap / NanoVDB, terrain",
                  race_variant("svo", "leap", FRAME "scene=terrain").rate / peer, 8.49);
    race_at_least("svo tree64 / NanoVDB, terrain",
                  race_variant("svo", "tree64", FRAME "scene=terrain").rate / peer, 2.5);
    race_variant("svo", "stack", FRAME "scene=terrain");
    race_variant("svo", "persistent", FRAME "scene=terrain");
}

// At the default threshold, the noise in the scan's air is solid too.
static void race_bonsai(const char *path) {
    for (int threshold = 0; threshold <= 40; threshold += 40) {
        char *what = format_text("svo leap / NanoVDB, bonsai above %d", threshold);
        char *settings = format_text(FRAME "scene=%s threshold=%d", path, threshold);
        race_leap(what, settings, threshold ? 7.49 : 6.4);
        free(settings);
        free(what);
    }
}

static void weigh_bunny(const char *path) {
    char *settings = format_text(FRAME "scene=%s resolution=1024", path);
    struct heat heat = race_variant("svo", "leap", settings);
    race_at_most("svo leap, bits a voxel, bunny at 1024",
                 metrics_get(&heat.metrics, "bits_per_voxel"), 8);
    free(settings);
}

int main(void) {
    if (!race_has_gpu())
        return EXIT_SUCCESS;
    race_terrain();
    race_leap("svo leap / NanoVDB, terrain, bounce rays", FRAME "scene=terrain rays=bounce", 9.6);
    race_leap("svo leap / NanoVDB, forest", FRAME "scene=forest", 9.03);
    const char *bonsai = race_scene_file("bonsai.nrrd");
    if (bonsai)
        race_bonsai(bonsai);
    const char *bunny = race_scene_file("bunny_res2.ply");
    if (bunny)
        weigh_bunny(bunny);
    return EXIT_SUCCESS;
}
