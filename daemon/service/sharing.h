// Which jobs may follow each other in one worker, which saves starting CUDA for each and lets the
// next one's inputs be made while the card runs. The worker has its own say: see
// daemon/worker/trial/sequel.h.
#pragma once

#include "daemon/service/scheduler.h"

// The job to tell this one's worker of, or NULL.
struct job *sharing_find_next(struct database *database, const struct job *job,
                              const struct scheduler_options *options);
// Whether a job that ended so must be run again in a worker of its own.
bool sharing_may_be_to_blame(const struct job *ended, const struct worker_end *end);
