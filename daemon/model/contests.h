// Ways of doing one work, ranked; and the parameters that a run sweeps.
//
// Jobs with one label `contest` are rivals too, whatever their workloads, if they agree in the
// parameters that all of them have. Their units may differ, so they are ranked by time.
#pragma once

#include "daemon/model/job.h"

// The gravest thing about a contender's jobs comes last. Only those up to `unhealthy` have a rate.
enum form {
    FORM_CANCELLED,
    FORM_QUEUED,
    FORM_RUNNING,
    FORM_CORRECT,
    FORM_UNCHECKED,
    FORM_EXCLUDED,
    FORM_DOUBTFUL,
    FORM_UNHEALTHY,
    FORM_ERROR,
    FORM_WRONG,
};

// One work, done in one way on one device: a run's repeats of it, or a series' latest result.
struct contender {
    struct work work;
    int64_t job_id, series_id, results, at_ms;
    const char *device_name, *card, *host, *fault;
    const char *allowance, *failure, *unit;
    enum form status;
    bool is_old;
    bool is_of_branch; // its series has no result on a main branch
    double rate;
    int64_t rank; // among those that it is shown with; 0 without a rate
    double share_of_best;

    // Only in a run.
    job_array timed;     // its jobs that have rates
    double upload_bytes; // 0 if it is unknown
    const char *contest; // the label, or NULL
    const char *rivalry; // equal for those that are ranked together
};
typedef ARRAY_OF(struct contender) contender_array;

// Whether the fastest of several ways to do one work is really ahead of the next.
struct lead {
    double change, noise; // shares of the runner-up's rate
    bool is_doubtful;     // a side has no trusted timing
    bool is_beyond_noise;
};

struct contest {
    contender_array contenders; // fastest first
    struct lead *lead;          // only in a run
    const char *name;           // of one that a label makes
};
typedef ARRAY_OF(struct contest) contest_array;

struct sweep_axis {
    const char *name;
    json_t *values; // numbers in order, and others as they were submitted
};

// The points that differ only along the sweep's axes.
struct sweep_line {
    json_t *setting; // the other parameters that the run varies
    contender_array points;
};

struct sweep {
    ARRAY_OF(struct sweep_axis) axes; // one or two
    ARRAY_OF(struct sweep_line) lines;
    bool is_tuning; // all its points did the same work, so the best is a winner
    struct contender *best;
    struct lead *lead;
};

struct rankings {
    contest_array contests;
    ARRAY_OF(struct sweep) sweeps;
    text_array remarks;
    const char *next;
};

// NULL for a job that is in no named contest.
const char *contest_name(const struct job *job);
// Its rate, or in a named contest its launches a second. 0 without a rate.
double job_speed(const struct job *job);
// For each named contest, an object with the names of the parameters that all its jobs have.
json_t *contests_shared_params(job_array jobs, struct pool *pool);
// The work that a job of a named contest has in common with its rivals.
struct work contest_work(const struct job *job, const json_t *shared, struct pool *pool);
// For each job, a text that is equal for those that are ranked together.
text_array rivalries_of(job_array jobs, struct pool *pool);

extern const struct shape contender_shape, lead_shape, contest_shape, sweep_axis_shape,
    sweep_line_shape, sweep_shape, rankings_shape;
