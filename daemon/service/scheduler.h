// Runs the queue: one job at a time for each device, and the devices side by side. It learns of new
// and cancelled jobs from the loop's events.
//
// - A verdict that a worker has sent is the job's, whatever then befalls the worker. Only a correct
//   one from a shared worker that then died gives way, to that of a worker of the job's own.
// - A job that looks slower is measured again in its slot, and nowhere else, before anything is
// stored.
// - A job leaves its device only once its ending is stored, or gpubench is stopping.
#pragma once

#include "daemon/service/service.h"

// A daemon sets only `hear_unstored`.
struct scheduler_options {
    int64_t only_run; // for `gpubench run`, which does not wait for a worker to be installed
    const char *dump_path, *expected_path; // where a job writes its output and the right one
    text_array wrapper;                    // a profiler or the like, to run each job under
    bool skips_previews;                   // since nobody will see them
    bool *lacks_dump, *is_cut_short;       // set once a job has been so
    // Whether another history wants a correct job measured again. It runs on a store's thread.
    bool (*wants_rerun)(void *context, const struct job *job);
    // Hears of a job whose ending could not be stored before gpubench stopped.
    void (*hear_unstored)(void *context, const struct job *job);
    void *context;
};

void scheduler_start(struct service *service, struct scheduler_options options);
// Takes on those of the inventory that are new to it.
void scheduler_add_devices(struct service *service);
// Ends the running jobs as interrupted, and turns the loop until that is stored.
void scheduler_stop(struct service *service);

// While the service has a validation, no GPU takes a new job.
bool scheduler_uses_gpus(const struct service *service);
void scheduler_resume(const struct service *service);

// What it is waiting for, such as room on the disk; or NULL.
const char *scheduler_obstacle(const struct service *service);

struct running_job {
    int64_t id;
    struct progress progress;
};
typedef ARRAY_OF(struct running_job) running_job_array;
running_job_array scheduler_progress(const struct service *service, struct pool *pool);
