// The request of a job, or of one side of a round, as what a run needs.
#pragma once

#include "daemon/worker/trial/run.h"
#include "kernels/catalogue.h"

#include <jansson.h>

struct job_setup {
    struct run_spec spec; // points to the two below
    struct params params, tuning;
};

// It starts as zeros. Release it whether or not this succeeds, and do not move it.
bool job_setup_read(struct job_setup *setup, const json_t *request,
                    const struct benchmark *benchmark, struct error *error);
// The same up to the parameters. It chooses no device or variant, and so asks the driver nothing.
bool job_setup_read_work(struct job_setup *setup, const json_t *request,
                         const struct benchmark *benchmark, struct error *error);
void job_setup_release(struct job_setup *setup);
