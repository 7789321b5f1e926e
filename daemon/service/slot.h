// One device of the scheduler, which goes round: claim a job, measure it once or more, store its
// ending.
#pragma once

#include "daemon/service/measurement.h"
#include "daemon/service/scheduler.h"

// What all slots share.
struct slot_setting {
    struct service *service;
    struct scheduler_options options;
    char *cache_folder;
    bool is_stopping;
};

struct slot {
    const struct slot_setting *setting;
    const char *device_key;
    bool is_busy;       // anywhere in that round
    bool may_have_work; // a job was queued since the last claim was asked for
    bool is_cancelled;  // which may be heard between a job's measurements
    struct error obstacle;
    struct watch retry;
    void (*retried)(struct slot *slot);

    struct pool pool;
    struct job *claimed; // for the loop to read once it has been told
    struct job *job;
    struct job *next;      // that may follow it in its worker, or NULL; told with the claim
    bool runs_alone;       // from now on, each worker of this job is its own
    const char *why_alone; // a remark, if a shared worker has failed it
    struct progress progress;
    double deadline, measured_since, noted_at;
    struct worker *worker;
    struct measurement measurement;
    bool is_pairing; // the head has been measured alone, and its rounds follow
};

// It must not move. Remove `retry` from the loop once it is no longer busy.
void slot_open(struct slot *slot, const struct slot_setting *setting, const char *device_key);
// Does so as soon as it is free.
void slot_claim_next(struct slot *slot);
// Acts on `is_cancelled` or `is_stopping`.
void slot_stop(struct slot *slot);
