// One job from start to end: a trial's warm-up, timing and soak, its verdict, and its files.
//
// Invariants:
// - The first wrong launch makes the job wrong, and is announced before anything else is done.
//   Nothing that happens later changes that, or what the job says of that launch but its cause.
// - A job is announced as correct only when all of its launches are done and have passed, and a
//   plug-in's streams have been examined.
// - Once there is a verdict, a failure is only a remark.
#pragma once

#include "daemon/worker/trial/soak.h"
#include "daemon/worker/trial/trial.h"
#include "daemon/worker/trial/trust.h"

struct outcome {
    bool correct;
    struct device_info device;
    struct check_report check; // of the first wrong launch, if there is one
    double bound;              // NaN where none applies
    struct allowance allowance;
    const char *cause; // what a plug-in's author should change, or NULL
    struct output_layout layout;
    const struct source_file *files;
    size_t file_count;
    int scene_revision;
    struct kernel_list kernels;
    double work; // in one launch
    size_t launches_checked, first_wrong_launch;
    struct timing timing; // these three mean nothing unless it is correct
    double rate;
    struct doubts doubts;
    struct doubts remarks;
    struct telemetry telemetry;
    struct ailments ailments; // why the card is unhealthy
    struct soak soak;
    struct metrics metrics;
    struct setup_times setup;
    double read_s;
    bool is_dumped;
};

struct run_spec {
    struct trial_spec trial; // of one variant
    enum size size;
    double soak_s;     // how long to go on after the timing; 0 for no soak
    double soak_until; // or 0. In monotonic seconds: the soak lasts till then, if that is longer
    bool stop_on_error;
    // Each may be NULL.
    const char *preview_path, *dump_path, *expected_path, *diff_path;
    // An outcome that stands if the process gets no further.
    void (*on_verdict)(const struct run_spec *spec, const struct outcome *outcome);
    void (*on_wrong_launch)(const struct wrong_launch *wrong); // each that a soak lists
    // What has been seen so far: every second of a soak, and at a failure.
    void (*on_interim)(const struct run_spec *spec, const struct outcome *outcome);
    telemetry_alarm *on_alarm;
    // The warm-up has passed, and the host has little to do until the last sample.
    void (*on_sampling)(const struct run_spec *spec);
};

// With what is known before the first launch.
struct outcome outcome_begin(const struct trial *trial, const struct entrant *entrant);
// True when the job reached a verdict, whichever it is. Either way, release the outcome's soak.
bool run_trial(const struct run_spec *spec, struct outcome *outcome, struct error *error);
