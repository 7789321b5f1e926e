// A problem, its right answer and an open device, on which variants are launched and checked.
//
// Invariants:
// - trial_sample is the only way to time a launch, so no timed launch goes unchecked. Poison comes
//   before each and the check after it, both outside its time.
// - With two sets of inputs, a variant's first launch has the first, its second the other, and the
//   rest either at random.
// - A variant's first launch is its warm-up, whose time means nothing.
// - The entrants share the device, the output and the inputs that they have in common. Each has
//   its own record of what passed, so they may be sampled in any order.
// - A wrong launch is reported as wrong even if the device then fails. After a failure, a trial
//   can only be closed.
#pragma once

#include "daemon/worker/trial/checker.h"
#include "daemon/worker/trial/faults.h"
#include "kernels/common/telemetry.h"

enum cache_mode { CACHE_COLD, CACHE_WARM };
// Ends in NULL.
extern const char *const cache_mode_names[];

enum { ENTRANTS_MAX = 2 };

struct trial_spec {
    const struct workload *workload;
    const struct variant *variants[ENTRANTS_MAX]; // on one back end; all but the first may be NULL
    const struct params *params;
    struct device_info device;
    enum cache_mode cache_mode;
    enum fault fault;
    struct cache cache;
    void (*progress)(const char *stage, double fraction); // may be NULL
    const struct params *tunings[ENTRANTS_MAX]; // the variants' own parameters, if they have any
    bool is_profiled;                           // a profiler watches, so nothing is held or flushed

    // Optional, for a variant whose library has its own copy of the workload: that one's
    // parameters.
    const struct params *own_params[ENTRANTS_MAX];
    const char *stages[ENTRANTS_MAX]; // optional: reported in place of "setup" as it is prepared
    // Optional: a trial of the same work that has only been posed. Posing this one empties it.
    struct trial *posed;
};

// What a trial spent before its first launch.
struct setup_times {
    double inputs_s, reference_s, prepare_s, upload_s;
    uint64_t upload_bytes;
    bool reference_cached;
};

struct entrant {
    const struct variant *variant;
    struct problem problem; // the trial's, in the terms of the variant's own library
    void *state;
    struct metrics metrics; // the problem's, and its own
    struct checker checker;
};

struct trial {
    const struct trial_spec *spec;
    struct problem problem, other_problem; // the second differs in its inputs, or is unused
    struct answer answer, other_answer;
    struct telemetry_watch *watch; // opened, and not started
    struct device device;
    void *output; // on the device
    struct entrant entrants[ENTRANTS_MAX];
    struct setup_times setup;
    bool has_problem, has_device, has_failed;
};

struct checked_sample {
    struct sample time;
    bool is_wrong; // then the entrant's checker has the report and the output
};

// Makes the inputs and the right answer, opens the device and prepares each variant. Close the
// trial whether or not this succeeds, and do not move it.
bool trial_open(struct trial *trial, const struct trial_spec *spec, struct error *error);
// Its two halves. The first makes only the inputs and the answer.
bool trial_pose(struct trial *trial, const struct trial_spec *spec, struct error *error);
bool trial_set_up(struct trial *trial, struct error *error);
// Launches an entrant once, and checks what it did. False if the device fails.
bool trial_sample(struct trial *trial, struct entrant *entrant, struct checked_sample *sample,
                  struct error *error);
// After an entrant's last sample: describes its kernels, and for a plug-in's variant looks for work
// that the timing missed. False if the device or the plug-in fails.
bool trial_examine(struct trial *trial, struct entrant *entrant, struct kernel_list *kernels,
                   enum stream_fault *fault, struct error *error);
void trial_close(struct trial *trial);

void trial_report(const struct trial *trial, const char *stage, double fraction);
