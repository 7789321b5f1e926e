#include "daemon/worker/trial/trial.h"

#include "daemon/worker/plugin/allowance.h"
#include "daemon/worker/plugin/variant.h"
#include "reference/common/random.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

const char *const cache_mode_names[] = {"cold", "warm", NULL};

// A display freezes for as long as a launch runs.
static const double DISPLAY_LAUNCH_MAX_S = 1.0;

void trial_report(const struct trial *trial, const char *stage, double fraction) {
    if (trial->spec->progress)
        trial->spec->progress(stage, fraction);
}

static bool make_problem(struct trial *trial, struct metrics *metrics, struct error *error) {
    const struct trial_spec *spec = trial->spec;
    struct problem *problem = &trial->problem;
    if (spec->workload->fills_memory) {
        // This touches the card, so a hang here must not be put down to the host's inputs.
        trial_report(trial, "setup", 0);
        if (!device_free_bytes(spec->variants[0]->backend, &spec->device, &problem->free_bytes,
                               error))
            return false;
    }
    trial_report(trial, "inputs", 0);
    double start = monotonic_seconds();
    trial->has_problem = spec->workload->ops->prepare(problem, &spec->cache, metrics, error);
    trial->setup.inputs_s = monotonic_seconds() - start;
    return trial->has_problem &&
           (problem->output.bytes > 0 ||
            FAIL(error, ERROR_INVALID,
                 "with these parameters the output is empty, so nothing can be checked"));
}

static void obtain_answer(struct trial *trial) {
    const struct trial_spec *spec = trial->spec;
    trial_report(trial, "reference", 0);
    double start = monotonic_seconds();
    trial->answer = answer_obtain(spec->workload, spec->params, &trial->problem, &spec->cache);
    if (trial->problem.other_inputs) {
        trial->other_problem = trial->problem;
        trial->other_problem.inputs = trial->problem.other_inputs;
        trial->other_answer =
            answer_obtain(spec->workload, spec->params, &trial->other_problem, &spec->cache);
    }
    trial->setup.reference_s = monotonic_seconds() - start;
    trial->setup.reference_cached = trial->answer.from_cache;
}

// Touched here, on all cores, so that the download's time is not that of its page faults.
static void *allocate_touched(size_t bytes) {
    enum { PAGE_BYTES = 4096 };
    volatile char *memory = allocate_dense(bytes, 1);
#pragma omp parallel for
    for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES)
        memory[offset] = 0;
    return (void *)memory;
}

static bool set_allowance(const struct trial *trial, struct entrant *entrant, struct error *error) {
    const struct variant *variant = entrant->variant;
    const struct output_layout *layout = &trial->problem.output;
    struct checker *checker = &entrant->checker;
    checker->bound = variant->check == CHECK_EXACT ? 0
                     : variant->check == CHECK_BOUNDED && !variant->plugin
                         ? variant->bound(trial->problem.params)
                         : NAN;
    if (!variant->plugin) {
        checker->allowance = allowance_of_bound(layout, checker->bound);
        return true;
    }
    const void *const answers[] = {trial->answer.expected, trial->other_answer.expected};
    return plugin_allowance(variant, layout, &checker->allowance, error) &&
           plugin_check_answers(variant, layout, &checker->allowance, answers, error) &&
           plugin_check_in_place(variant, &trial->problem, &checker->allowance, answers[0], error);
}

static bool enter(struct trial *trial, size_t place, struct error *error) {
    const struct trial_spec *spec = trial->spec;
    struct entrant *entrant = &trial->entrants[place];
    const struct variant *variant = entrant->variant;
    trial_report(trial, spec->stages[place] ? spec->stages[place] : "setup", 0);
    entrant->problem = trial->problem;
    if (variant->plugin && spec->own_params[place]) {
        entrant->problem.workload = variant->plugin->workload;
        entrant->problem.params = spec->own_params[place]->values;
    }
    struct device *device = &trial->device;
    double start = monotonic_seconds() - device->upload_s;
    entrant->state = variant->plugin
                         ? plugin_variant_open(variant, spec->tunings[place], &entrant->problem,
                                               device, trial->output, error)
                         : variant->ops->prepare(&trial->problem, device, &entrant->metrics, error);
    if (!entrant->state || !device_seal(device, error))
        return false;
    trial->setup.prepare_s += monotonic_seconds() - device->upload_s - start;
    trial->setup.upload_s = device->upload_s;
    trial->setup.upload_bytes = device->upload_bytes;
    entrant->checker = (struct checker){
        .workload = trial->spec->workload,
        .problem = &trial->problem,
        .mode = variant->check,
        .allowance = entrant->checker.allowance,
        .bound = entrant->checker.bound,
        .answer = variant->check == CHECK_UNORDERED ? NULL : &trial->answer,
        .evidence = variant->ops->evidence ? variant->ops->evidence(entrant->state) : NULL,
        .device = device,
        .output = trial->output,
        .found = allocate_touched(trial->problem.output.bytes),
    };
    if (trial->problem.other_inputs)
        entrant->checker.other = (struct other_set){
            &trial->other_answer, .found = allocate_touched(trial->problem.output.bytes)};
    return true;
}

static void take_over(struct trial *trial, const struct trial_spec *spec) {
    struct trial *posed = spec->posed;
    assert(posed->has_problem && !posed->has_device && !posed->problem.other_inputs &&
           posed->entrants[0].variant == spec->variants[0]);
    *trial = *posed;
    *posed = (struct trial){.spec = posed->spec};
    trial->spec = spec;
    trial->answer.problem = &trial->problem;
}

bool trial_pose(struct trial *trial, const struct trial_spec *spec, struct error *error) {
    assert(spec->variants[0]);
    if (spec->posed) {
        take_over(trial, spec);
        return true;
    }
    *trial = (struct trial){spec,
                            .problem = {.params = spec->params->values, .workload = spec->workload},
                            .has_failed = true};
    size_t count = 0;
    bool needs_answer = false;
    for (; count < ENTRANTS_MAX && spec->variants[count]; count++) {
        assert(spec->variants[count]->backend == spec->variants[0]->backend);
        if (!spec->variants[count]->ops)
            return FAIL(error, ERROR_NO_DEVICE, "this gpubench was built without the variant '%s'",
                        spec->variants[count]->name);
        needs_answer |= spec->variants[count]->check != CHECK_UNORDERED;
    }
    struct metrics metrics = {0};
    if (!make_problem(trial, &metrics, error))
        return false;
    if (needs_answer)
        obtain_answer(trial);
    for (size_t i = 0; i < count; i++)
        trial->entrants[i] = (struct entrant){spec->variants[i], .metrics = metrics};
    return true;
}

bool trial_set_up(struct trial *trial, struct error *error) {
    const struct trial_spec *spec = trial->spec;
    enum backend_id backend = spec->variants[0]->backend;
    size_t count = 0;
    for (; count < ENTRANTS_MAX && spec->variants[count]; count++)
        if (!set_allowance(trial, &trial->entrants[count], error))
            return false;

    trial_report(trial, "setup", 0);
    trial->watch = telemetry_open(&spec->device);
    trial->has_device = device_open(&trial->device, backend, &spec->device, error);
    if (!trial->has_device ||
        !(trial->output = device_alloc(&trial->device, BUFFER_OUTPUT, "output",
                                       trial->problem.output.bytes, error)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!enter(trial, i, error))
            return false;
    trial->has_failed = false;
    return true;
}

bool trial_open(struct trial *trial, const struct trial_spec *spec, struct error *error) {
    return trial_pose(trial, spec, error) && trial_set_up(trial, error);
}

static void launch_nothing(void *state, void *output, void *stream) {
    (void)state, (void)output, (void)stream;
}

static bool launch_next(struct trial *trial, struct entrant *entrant, struct sample *time,
                        struct error *error) {
    const struct trial_spec *spec = trial->spec;
    const struct variant *variant = entrant->variant;
    size_t number = entrant->checker.launches;
    struct launch launch = variant_launch(variant->ops, entrant->state, trial->output);
    if (fault_skips_launch(spec->fault, number))
        launch.enqueue = launch_nothing;
    enum sample_mode mode = number == 0                      ? SAMPLE_WARM_UP
                            : spec->is_profiled              ? SAMPLE_PROFILED
                            : spec->cache_mode == CACHE_WARM ? SAMPLE_WARM
                                                             : SAMPLE_COLD;
    if (!variant->plugin)
        return device_launch(&trial->device, &launch, mode, time, error);
    if (trial->problem.other_inputs)
        checker_turn_to(&entrant->checker, number < 2 ? number : random_number(number) % 2);
    return plugin_variant_load(entrant->state, entrant->checker.set, error) &&
           device_launch(&trial->device, &launch, mode, time, error);
}

static bool settle(const struct entrant *entrant, bool works, struct error *error) {
    return entrant->variant->plugin ? plugin_variant_settle(entrant->state, works, error) : works;
}

bool trial_sample(struct trial *trial, struct entrant *entrant, struct checked_sample *sample,
                  struct error *error) {
    struct device *device = &trial->device;
    struct checker *checker = &entrant->checker;
    assert(!trial->has_failed && entrant->state && checker->device == device);
    enum fault fault = trial->spec->fault;
    size_t number = checker->launches;
    *sample = (struct checked_sample){0};
    trial->has_failed = true;
    if (!settle(entrant, launch_next(trial, entrant, &sample->time, error), error) ||
        !fault_strike(fault, number, device, &trial->problem.output, checker->allowance.share,
                      trial->output, error))
        return false;
    bool works = settle(entrant, checker_inspect(checker, error), error);
    assert(checker->launches == number + 1);
    sample->is_wrong = checker->report.mismatches > 0;
    if (!works || !fault_withdraw(fault, device, error))
        return false;
    // The warm-up's time includes loading the kernels.
    if (device->info.has_watchdog && number > 0 && !trial->spec->is_profiled &&
        sample->time.seconds > DISPLAY_LAUNCH_MAX_S)
        return FAIL(error, ERROR_WATCHDOG,
                    "a launch takes %.1f s, which would freeze the display that this card "
                    "drives; choose a smaller size",
                    sample->time.seconds);
    trial->has_failed = false;
    return true;
}

bool trial_examine(struct trial *trial, struct entrant *entrant, struct kernel_list *kernels,
                   enum stream_fault *fault, struct error *error) {
    struct device *device = &trial->device;
    const struct variant *variant = entrant->variant;
    assert(!trial->has_failed);
    *kernels = (struct kernel_list){0};
    *fault = STREAM_SOUND;
    if (!device->backend->audit || trial->spec->is_profiled || variant->ops->waits)
        return true;
    struct launch launch = variant_launch(variant->ops, entrant->state, trial->output);
    bool may_capture = !variant->plugin || !plugin_variant_declared(variant)->no_capture;
    trial->has_failed =
        variant->plugin &&
        !settle(entrant, device->backend->audit(device, &launch, may_capture, fault, error), error);
    if (trial->has_failed || *fault || !may_capture)
        return !trial->has_failed;
    device->backend->list_kernels(device, &launch, kernels);
    // No second set of inputs would give it away.
    if (kernels->only_copies && variant->plugin && !trial->spec->workload->plugin)
        *fault = STREAM_NO_KERNEL;
    return true;
}

void trial_close(struct trial *trial) {
    for (struct entrant *entrant = trial->entrants; entrant < trial->entrants + ENTRANTS_MAX;
         entrant++) {
        if (entrant->state)
            entrant->variant->ops->release(entrant->state);
        free(entrant->checker.found);
        free(entrant->checker.other.found);
    }
    if (trial->has_device)
        device_close(&trial->device);
    telemetry_close(trial->watch);
    answer_release(&trial->answer);
    answer_release(&trial->other_answer);
    if (trial->has_problem && trial->spec->workload->ops->release)
        trial->spec->workload->ops->release(&trial->problem);
}
