#include "daemon/cli/report_to.h"

#include "daemon/cli/advice.h"
#include "daemon/cli/parcel.h"

#include <string.h>

// A server that has just kept the node waiting is not asked again at once.
enum { REST_SECONDS = 60 };

struct measured {
    int64_t id;
    const char *series; // equal for the jobs that can make each other's baselines
    json_t *job;
};

static bool has_just_failed(const struct reporter *reporter) {
    return reporter->failure.code[0] && monotonic_seconds() < reporter->failed_at + REST_SECONDS;
}

static job_array send_parcel(struct reporter *reporter, json_t *parcel, bool is_trial,
                             struct pool *pool) {
    if (loop_is_asked_to_stop(reporter->remote.loop)) {
        error_set(&reporter->failure, ERROR_INTERRUPTED,
                  "the run was interrupted, and is not delivered");
        return (job_array){0};
    }
    if (is_trial && has_just_failed(reporter))
        return (job_array){0};
    // The delivery always gets one try, and the whole wait unless that has just been spent.
    if (!is_trial && !has_just_failed(reporter))
        reporter->outage.began_at = 0;
    reporter->remote.outage = &reporter->outage;
    job_array jobs;
    if (parcel_send_dated(&reporter->remote, parcel, is_trial, &jobs, pool, &reporter->failure))
        reporter->failure.code[0] = '\0';
    reporter->failed_at = monotonic_seconds();
    return jobs;
}

// The run's earlier jobs go along, since the server does not have them yet.
bool reporter_wants_rerun(struct reporter *reporter, const struct job *job) {
    struct pool *kept = &reporter->pool, pool = {0};
    struct measured newest = {
        job->id, pool_text(kept, "%s\n%s", job->work.variant, work_key(&job->work, &pool)),
        pool_keep_json(kept, shape_write(&job_shape, job))};
    json_t *jobs = json_array();
    FOR_EACH (earlier, reporter->measured) {
        if (earlier->id == job->id)
            earlier->series = "";
        if (strcmp(earlier->series, newest.series) == 0)
            json_array_append(jobs, earlier->job);
    }
    json_array_append(jobs, newest.job);
    *ARRAY_ADD(kept, reporter->measured) = newest;
    job_array judged =
        send_parcel(reporter, pool_keep_json(&pool, json_pack("{s:o}", "jobs", jobs)), true, &pool);
    const struct assessment *compared =
        judged.count ? judged.items[judged.count - 1].comparison : NULL;
    bool wants_rerun = compared && compared->needs_rerun;
    pool_release(&pool);
    return wants_rerun;
}

void spool_instead(const struct options *options, const json_t *parcel, const char *uuid,
                   const struct error *failure) {
    complain(failure);
    const char *path = options->values[OPTION_SPOOL]
                           ? options->values[OPTION_SPOOL]
                           : pool_text(options->pool, "gpubench-%s.json", uuid);
    struct error error;
    if (spool_append(path, parcel, &error))
        advise_on_spool(options, path);
    else
        complain(&error);
}

bool reporter_deliver(struct reporter *reporter, const struct options *options, struct run *run,
                      const char *files) {
    json_auto_t *parcel = parcel_create(run, files);
    job_array stored = send_parcel(reporter, parcel, false, options->pool);
    if (stored.count) {
        run->jobs = stored;
        return true;
    }
    spool_instead(options, parcel, run->uuid, &reporter->failure);
    return false;
}
