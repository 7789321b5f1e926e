#include "daemon/worker/trial/run.h"

#include "daemon/model/protocol.h"
#include "daemon/worker/plugin/causes.h"
#include "daemon/worker/trial/difference.h"
#include "daemon/worker/trial/npy.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static const double ANNOUNCEMENT_INTERVAL_S = 0.25, INTERIM_INTERVAL_S = 1;

struct run {
    const struct run_spec *spec;
    struct outcome *outcome;
    struct trial trial;
    struct entrant *entrant;
    void *first_wrong; // a soak goes on after that output, and so keeps a copy
    const void *shown; // the output that the verdict is about, or NULL if it could not be read
    const struct answer *answer; // to the inputs of that output, or NULL
    double announced_at;
};

static bool is_wrong(const struct run *run) {
    return run->outcome->check.mismatches > 0;
}

// None of these three asks anything of the card, which may be about to hang.
static void take_stock(struct run *run) {
    struct outcome *outcome = run->outcome;
    outcome->launches_checked = run->entrant->checker.launches;
    outcome->telemetry = telemetry_so_far(run->trial.watch);
    outcome->ailments = health_assess(&outcome->telemetry);
    soak_update(&outcome->soak, run->trial.watch);
    if (run->spec->soak_s > 0)
        soak_assess(&outcome->soak, &outcome->telemetry, &outcome->ailments);
}

static void report_interim(struct run *run) {
    take_stock(run);
    if (run->spec->on_interim)
        run->spec->on_interim(run->spec, run->outcome);
    run->announced_at = monotonic_seconds();
}

static void announce(struct run *run) {
    struct outcome *outcome = run->outcome;
    assert(outcome->correct == (outcome->check.mismatches == 0));
    take_stock(run);
    outcome->read_s = run->entrant->checker.read_s;
    outcome->metrics = run->entrant->metrics;
    if (run->spec->on_verdict)
        run->spec->on_verdict(run->spec, outcome);
    run->announced_at = monotonic_seconds();
}

static bool remark_unless(bool saved, struct run *run, const char *kind,
                          const struct error *error) {
    if (!saved)
        doubts_add(&run->outcome->remarks, "the %s was not saved: %s", kind, error->message);
    return saved;
}

static void save_picture(struct run *run, struct image picture, const char *kind,
                         const char *path) {
    struct error error;
    remark_unless(!picture.rgb || image_save_png(&picture, path, &error), run, kind, &error);
    image_release(&picture);
}

static void keep_wrong_output(struct run *run) {
    const struct checker *checker = &run->entrant->checker;
    const struct output_layout *layout = &run->trial.problem.output;
    if (run->spec->diff_path && checker->answer)
        save_picture(
            run,
            difference_draw(layout, checker->answer->expected, checker->found, &checker->allowance),
            "diff", run->spec->diff_path);
    if (run->spec->soak_s > 0)
        run->first_wrong = duplicate(checker->found, layout->bytes);
    run->shown = run->first_wrong ? run->first_wrong : checker->found;
    run->answer = checker->answer;
}

static bool launch(struct run *run, struct sample *time, struct error *error) {
    struct outcome *outcome = run->outcome;
    const struct checker *checker = &run->entrant->checker;
    struct checked_sample sample;
    bool works = trial_sample(&run->trial, run->entrant, &sample, error);
    *time = sample.time;
    if (outcome->soak.start > 0 && (works || sample.is_wrong))
        soak_add(&outcome->soak, monotonic_seconds() - outcome->soak.start, sample.time.seconds,
                 sample.is_wrong, run->trial.watch);
    const struct wrong_launch *listed =
        sample.is_wrong && run->spec->soak_s > 0
            ? soak_note_wrong(&outcome->soak, checker->launches - 1, &checker->report)
            : NULL;
    bool is_first = sample.is_wrong && !is_wrong(run);
    if (is_first) {
        outcome->check = checker->report;
        outcome->first_wrong_launch = checker->launches - 1;
        if (works && run->entrant->variant->plugin && run->spec->trial.fault == FAULT_NONE)
            outcome->cause = cause_of_mismatch(checker);
    }
    if (is_wrong(run) &&
        (is_first || monotonic_seconds() - run->announced_at >= ANNOUNCEMENT_INTERVAL_S))
        announce(run);
    if (listed && run->spec->on_wrong_launch)
        run->spec->on_wrong_launch(listed);
    if (is_first && works)
        keep_wrong_output(run);
    return works;
}

static bool probe_contention(struct device *device, double *share, struct error *error) {
    *share = NAN;
    return !device->backend->contention || device->backend->contention(device, share, error);
}

// Stops at the first wrong launch.
static bool take_timing(struct run *run, struct error *error) {
    struct timing *timing = &run->outcome->timing;
    struct sample sample;
    double before = NAN, after = NAN, budget_s = timing_budget_s(run->spec->size);
    trial_report(&run->trial, "timing", 0);
    bool works = launch(run, &sample, error);
    if (works && !is_wrong(run) && run->spec->on_sampling)
        run->spec->on_sampling(run->spec);
    // Only now: the card idles, and drops its clocks, while the host compares the warm-up.
    telemetry_start(run->trial.watch, run->spec->on_alarm);
    works = works && (is_wrong(run) || probe_contention(&run->trial.device, &before, error));
    double start = monotonic_seconds(), elapsed_s = 0;
    while (works && !is_wrong(run) && !timing_is_enough(timing, elapsed_s, budget_s)) {
        works = launch(run, &sample, error);
        timing_add(timing, sample);
        elapsed_s = monotonic_seconds() - start;
        trial_report(&run->trial, "timing",
                     fmin(fmin((double)timing->count / SAMPLES_MIN, elapsed_s / budget_s), 1));
    }
    works = works && (is_wrong(run) || probe_contention(&run->trial.device, &after, error));
    timing->contention = (before + after) / 2;
    return works;
}

// A profiler replays what it watches, and would take minutes over a timing's many kernels.
static bool take_profile(struct run *run, struct error *error) {
    struct sample sample;
    trial_report(&run->trial, "timing", 0);
    bool works = launch(run, &sample, error) && (is_wrong(run) || launch(run, &sample, error));
    timing_add(&run->outcome->timing, sample);
    run->outcome->timing.contention = NAN;
    return works;
}

static bool take_soak(struct run *run, struct error *error) {
    const struct run_spec *spec = run->spec;
    struct soak *soak = &run->outcome->soak;
    struct sample sample;
    bool works = true;
    double seconds = fmax(spec->soak_s, spec->soak_until - monotonic_seconds());
    soak_begin(soak, seconds, run->trial.watch);
    soak->contention = run->outcome->timing.contention;
    while (works && soak->duration_s < seconds && !(spec->stop_on_error && is_wrong(run))) {
        trial_report(&run->trial, "soak", soak->duration_s / seconds);
        works = launch(run, &sample, error);
        if (!is_wrong(run) && monotonic_seconds() - run->announced_at >= INTERIM_INTERVAL_S)
            report_interim(run);
    }
    soak_end(soak, run->trial.watch);
    double after = NAN;
    works = works && (is_wrong(run) || probe_contention(&run->trial.device, &after, error));
    run->outcome->timing.contention = soak->contention = fmax(soak->contention, after);
    return works;
}

// Work on the wrong stream races with the check, so it is also the cause of any wrong launch.
static bool examine(struct run *run, struct error *error) {
    struct outcome *outcome = run->outcome;
    struct checker *checker = &run->entrant->checker;
    enum stream_fault fault = STREAM_SOUND;
    if (!trial_examine(&run->trial, run->entrant, &outcome->kernels, &fault, error))
        return false;
    if (!is_wrong(run)) {
        checker_turn_to(checker, 0);
        outcome->check = checker->worst;
        run->shown = checker->found;
        run->answer = checker->answer;
    }
    if (!fault)
        return true;
    outcome->cause = breach_of(fault)->cause;
    if (!is_wrong(run)) {
        struct mismatch *first = &outcome->check.first;
        *first = (struct mismatch){"stream", .expected = "kernels on job->stream alone"};
        append_text(first->found, sizeof first->found, "%s", breach_of(fault)->found);
        outcome->check.mismatches = 1;
        outcome->first_wrong_launch = checker->launches;
    }
    return true;
}

static void conclude_correct(struct run *run) {
    struct outcome *outcome = run->outcome;
    const struct checker *checker = &run->entrant->checker;
    bool is_profiled = run->spec->trial.is_profiled;
    assert(checker->has_passed && (is_profiled || checker->launches > SAMPLES_MIN));
    outcome->correct = true;
    outcome->rate = outcome->work / outcome->timing.median_s;
    outcome->doubts = trust_assess(&outcome->timing, &outcome->telemetry, run->spec->soak_s > 0);
    if (is_profiled)
        doubts_add(&outcome->doubts, "the time is that of one launch under a profiler");
    const char *why = why_trivial(
        checker->problem, checker->answer ? checker->answer->expected : run->shown, checker->bound);
    if (why) {
        doubts_add(&outcome->doubts, "the output proves nothing: %s", why);
        doubts_add(&outcome->remarks,
                   "%s, so a kernel that skipped the work would pass too; choose other parameters",
                   why);
    }
    announce(run);
}

static void measure_rates(struct run *run) {
    const struct problem *problem = &run->trial.problem;
    const struct peaks *peaks = &run->trial.device.info.peaks;
    struct metrics *metrics = &run->entrant->metrics;
    double seconds = run->outcome->timing.median_s, flops = problem->flops + problem->tensor_flops;
    if (problem->bytes > 0)
        metrics_set(metrics, "bytes_per_second", problem->bytes / seconds);
    if (problem->bytes > 0 && peaks->bytes > 0)
        metrics_set(metrics, "share_of_peak_bandwidth", problem->bytes / peaks->bytes / seconds);
    if (flops > 0)
        metrics_set(metrics, "flops_per_second", flops / seconds);
    // The two kinds of unit work side by side, so the busier one counts.
    if (flops > 0 && peaks->flops > 0 && (problem->tensor_flops == 0 || peaks->tensor_flops > 0))
        metrics_set(metrics, "share_of_peak_flops",
                    fmax(problem->flops / peaks->flops,
                         problem->tensor_flops / fmax(peaks->tensor_flops, 1)) /
                        seconds);
}

static void measure(struct run *run) {
    struct entrant *entrant = run->entrant;
    const struct variant_ops *variant = entrant->variant->ops;
    const struct workload_ops *workload = run->spec->trial.workload->ops;
    struct error error;
    if (variant->measure &&
        !variant->measure(entrant->state, &run->trial.device, &entrant->metrics, &error)) {
        doubts_add(&run->outcome->doubts, "the device failed after the last launch");
        doubts_add(&run->outcome->remarks, "some metrics are missing: %s", error.message);
        run->outcome->telemetry = telemetry_stop(run->trial.watch);
    }
    measure_rates(run);
    if (workload->measure)
        workload->measure(&run->trial.problem, run->shown, run->outcome->timing.median_s,
                          &entrant->metrics);
}

static bool dump(struct run *run, const char *path, const void *data, const char *kind) {
    struct error error = {.message = "an unordered variant has no single right answer"};
    return !path || remark_unless(data && npy_save(path, &run->trial.problem.output, data, &error),
                                  run, kind, &error);
}

static void save_files(struct run *run) {
    const struct run_spec *spec = run->spec;
    const struct problem *problem = run->answer ? run->answer->problem : &run->trial.problem;
    trial_report(&run->trial, "preview", 0);
    if (spec->dump_path || spec->expected_path) {
        bool has_found = dump(run, spec->dump_path, run->shown, "dump");
        run->outcome->is_dumped =
            dump(run, spec->expected_path, run->answer ? run->answer->expected : NULL,
                 "expected output") &&
            has_found;
        announce(run);
    }
    if (spec->preview_path)
        save_picture(run, spec->trial.workload->ops->preview(problem, run->shown), "preview",
                     spec->preview_path);
}

// An uncorrectable ECC error also ends the context, and it is the better explanation.
static void blame_card(struct run *run, struct error *error) {
    const struct ailments *ailments = &run->outcome->ailments;
    report_interim(run);
    if (ailments->count && strcmp(error->code, ERROR_DEVICE) == 0)
        error_set(error, ERROR_UNHEALTHY, "%s; %.300s", ailments->items->finding, error->message);
}

struct outcome outcome_begin(const struct trial *trial, const struct entrant *entrant) {
    struct telemetry telemetry = telemetry_so_far(trial->watch);
    return (struct outcome){.device = trial->device.info,
                            .bound = entrant->checker.bound,
                            .work = trial->problem.work,
                            .telemetry = telemetry,
                            .ailments = health_assess(&telemetry),
                            .soak = soak_not_begun(),
                            .setup = trial->setup,
                            .allowance = entrant->checker.allowance,
                            .layout = trial->problem.output,
                            .scene_revision = trial->problem.scene_revision,
                            .files = trial->problem.files,
                            .file_count = trial->problem.file_count};
}

bool run_trial(const struct run_spec *spec, struct outcome *outcome, struct error *error) {
    struct run run = {spec, outcome, .entrant = run.trial.entrants};
    bool works = trial_open(&run.trial, &spec->trial, error);
    *outcome = outcome_begin(&run.trial, run.entrant);
    works = works && (spec->trial.is_profiled ? take_profile : take_timing)(&run, error) &&
            (spec->soak_s <= 0 || take_soak(&run, error));
    outcome->telemetry = telemetry_stop(run.trial.watch);
    works = works && examine(&run, error);
    if (works && !is_wrong(&run)) {
        conclude_correct(&run);
        measure(&run);
    } else if (!works && is_wrong(&run)) {
        doubts_add(&outcome->remarks, "the job ended early, after a wrong launch: %s",
                   error->message);
    } else if (!works) {
        blame_card(&run, error);
    }
    bool has_verdict = works || is_wrong(&run);
    if (has_verdict)
        announce(&run);
    if (run.shown)
        save_files(&run);
    free(run.first_wrong);
    trial_close(&run.trial);
    return has_verdict;
}
