// What the files of the task "plan" share.
#pragma once

#include "daemon/model/job.h"
#include "daemon/worker/settings.h"
#include "kernels/catalogue.h"

struct planner {
    // What it is told.
    json_t *job, *run, *scenes, *param_texts, *sweep_texts;
    struct inventory *inventory;
    const char *default_device;
    bool allows_faults, keeps_missing;

    struct pool pool;
    json_t *jobs, *wanted_scenes;
    size_t label_bytes;
    json_t *used_plugins; // by their hashes
    // Both are held back until the whole request is known to be sound.
    struct error missing_device, unavailable;
    bool has_gpu; // some job has found its card
};

// One job request, as far as it has been understood.
struct draft {
    const json_t *request;
    struct settings settings;
    const struct benchmark *benchmark;
    int size, cache, fault;
    struct params params;
    const struct param *shapes_file; // the row that the scene's file depends on, if any
    const char *files_up;            // the axis that it is read with unless another is named
    text_array devices;              // by name; the next two are of the one in hand
    bool is_gpu;
    const struct device_facts *device; // NULL when it is missing
    const char *scene_path;            // as it was typed
};

// Returns whether the job has to wait until the service has looked its scene up.
bool draft_wants_scene(const struct planner *planner, const struct draft *draft);
// Takes in what the service has found.
bool draft_fix_scene(const struct planner *planner, struct draft *draft, struct error *error);
// Without those that cannot change the scene, which would split one history in two.
json_t *draft_effective_params(const struct draft *draft, bool is_file);

// Adds the job that runs this variant on the draft's device in hand.
bool planner_add_job(struct planner *planner, const struct draft *draft,
                     const struct variant *variant, struct error *error);
