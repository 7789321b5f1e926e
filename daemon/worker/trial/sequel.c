#include "daemon/worker/trial/sequel.h"

#include "daemon/base/json.h"
#include "daemon/worker/channel.h"
#include "daemon/worker/tasks.h"
#include "reference/scene/scene.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct sequel {
    json_t *work;
    const struct benchmark *benchmark;
    const struct variant *variant;
    char *cache_folder;
    struct job_setup setup;
    struct trial trial;
    pthread_t thread;
    bool has_thread, is_posed;
};

static struct sequel *foreseen;
static bool is_expected;
static const char *_Atomic stage_ahead;

static void note_stage(const char *stage, double fraction) {
    (void)fraction;
    stage_ahead = stage;
}

// With room to spare, so that the job in hand is not the one to run out.
static bool fits_beside(const struct trial_spec *spec) {
    struct memory_need need = spec->workload->memory(spec->params->values);
    uint64_t bytes = 8 * (need.input_bytes + need.output_bytes);
    return bytes < host_available_bytes() && bytes < device_describe_cpu().memory_bytes;
}

static void *pose(void *argument) {
    struct sequel *sequel = argument;
    struct trial_spec *spec = &sequel->setup.spec.trial;
    struct error ignored;
    if (!job_setup_read_work(&sequel->setup, sequel->work, sequel->benchmark, &ignored) ||
        !fits_beside(spec))
        return NULL;
    spec->variants[0] = sequel->variant;
    spec->cache.directory = sequel->cache_folder;
    spec->progress = note_stage;
    sequel->is_posed = trial_pose(&sequel->trial, spec, &ignored);
    if (!sequel->is_posed)
        trial_close(&sequel->trial);
    return NULL;
}

void sequel_foresee(json_t *next, const struct trial_spec *current) {
    const char *workload = request_text(next, "workload"), *name = request_text(next, "variant");
    struct error ignored;
    const struct benchmark *benchmark = workload ? catalogue_find(workload, &ignored) : NULL;
    const struct variant *variant =
        benchmark && name ? benchmark_find_variant(benchmark, name, &ignored) : NULL;
    if (!variant || !channel_has_sequels() || variant->backend != BACKEND_CUDA ||
        current->variants[0]->backend != BACKEND_CUDA)
        return;
    foreseen = allocate(1, sizeof *foreseen);
    foreseen->work = json_deep_copy(next);
    foreseen->benchmark = benchmark;
    foreseen->variant = variant;
    if (current->cache.directory)
        foreseen->cache_folder = format_text("%s", current->cache.directory);
    scene_keep_latest();
}

// A launch is timed by the card's own clock, behind a hold that outlasts any delay on the host. On
// a card with a display that hold is short, and an unordered output is checked on the host.
static bool leaves_host_idle(const struct trial_spec *spec) {
    const struct variant *variant = spec->variants[0];
    return !spec->workload->loads_host && !variant->ops->waits &&
           variant->check != CHECK_UNORDERED && !spec->device.shares_host_memory &&
           !spec->device.has_watchdog;
}

void sequel_work_ahead(const struct run_spec *current) {
    if (!foreseen || !leaves_host_idle(&current->trial) ||
        foreseen->benchmark->workload->fills_memory || foreseen->benchmark->workload->times_inputs)
        return;
    channel_send("works_ahead", json_true());
    stage_ahead = "inputs";
    foreseen->has_thread = pthread_create(&foreseen->thread, NULL, pose, foreseen) == 0;
}

void sequel_settle(const struct outcome *outcome) {
    is_expected = foreseen && outcome && outcome->correct && !outcome->ailments.count &&
                  !outcome->remarks.count;
}

bool sequel_is_expected(void) {
    return is_expected;
}

bool sequel_is_under_way(void) {
    return foreseen && foreseen->has_thread;
}

static void await_thread(pthread_t thread) {
    struct timespec until;
    do {
        channel_progress(stage_ahead, 0);
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
    } while (pthread_timedjoin_np(thread, NULL, &until) != 0);
}

static bool is_foretold(const struct sequel *sequel, const json_t *request) {
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach (sequel->work, key, value)
        if (!json_equal(value, json_object_get(request, key)))
            return false;
    return true;
}

struct sequel *sequel_arrive(const json_t *request) {
    struct sequel *sequel = foreseen;
    foreseen = NULL;
    is_expected = false;
    if (sequel && sequel->has_thread)
        await_thread(sequel->thread);
    if (!sequel || is_foretold(sequel, request))
        return sequel;
    sequel_release(sequel);
    return NULL;
}

struct trial *sequel_trial(struct sequel *sequel) {
    return sequel && sequel->is_posed ? &sequel->trial : NULL;
}

void sequel_release(struct sequel *sequel) {
    if (!sequel)
        return;
    if (sequel->is_posed)
        trial_close(&sequel->trial);
    job_setup_release(&sequel->setup);
    json_decref(sequel->work);
    free(sequel->cache_folder);
    free(sequel);
}
