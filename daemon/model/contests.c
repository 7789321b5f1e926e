#include "daemon/model/contests.h"

static const char *const form_names[] = {"cancelled", "queued",   "running",  "correct",
                                         "unchecked", "excluded", "doubtful", "unhealthy",
                                         "error",     "wrong",    NULL};

// clang-format off
SHAPE(contender,
    FIELD(contender, work.workload), FIELD(contender, work.variant), FIELD(contender, work.size),
    FIELD(contender, work.cache), FIELD(contender, work.params), FIELD(contender, work.tuning),
    FIELD(contender, work.defaults), FIELD(contender, job_id),
    FIELD(contender, series_id, .is_id = true), FIELD(contender, results),
    TIME(contender, at_ms, "at", .is_id = true), FIELD(contender, device_name),
    FIELD(contender, card), FIELD(contender, host), FIELD(contender, fault),
    FIELD(contender, allowance), FIELD(contender, failure), WORD(contender, status, form_names),
    FIELD(contender, is_old), FIELD(contender, is_of_branch), FIELD(contender, rate),
    FIELD(contender, unit), FIELD(contender, upload_bytes),
    FIELD(contender, rank, .is_id = true), FIELD(contender, share_of_best));

SHAPE(lead,
    FIELD(lead, change), FIELD(lead, noise), FIELD(lead, is_doubtful), FIELD(lead, is_beyond_noise));

SHAPE(contest,
    FIELD(contest, name), PARTS(contest, contenders, contender), PART(contest, lead, lead));

SHAPE(sweep_axis, FIELD(sweep_axis, name), FIELD(sweep_axis, values));

SHAPE(sweep_line, FIELD(sweep_line, setting), PARTS(sweep_line, points, contender));

SHAPE(sweep,
    PARTS(sweep, axes, sweep_axis), PARTS(sweep, lines, sweep_line), FIELD(sweep, is_tuning),
    PART(sweep, best, contender), PART(sweep, lead, lead));

SHAPE(rankings,
    PARTS(rankings, contests, contest), PARTS(rankings, sweeps, sweep), FIELDS(rankings, remarks),
    FIELD(rankings, next));
// clang-format on

const char *contest_name(const struct job *job) {
    return job_label(job, "contest");
}

double job_speed(const struct job *job) {
    const struct result *result = &job->result;
    if (!result->rate || !contest_name(job))
        return result->rate ? result->rate->value : 0;
    return result->timing && result->timing->median_s > 0 ? 1 / result->timing->median_s : 0;
}

json_t *contests_shared_params(job_array jobs, struct pool *pool) {
    json_t *shared = pool_keep_json(pool, json_object());
    FOR_EACH (job, jobs) {
        if (!contest_name(job))
            continue;
        json_t *names = json_object(), *so_far = member(shared, contest_name(job));
        json_object_update(names, so_far ? so_far : job->work.params);
        const char *name = NULL;
        const json_t *unused = NULL;
        json_object_foreach (so_far, name, unused)
            if (!json_object_get(job->work.params, name))
                json_object_del(names, name);
        json_object_set_new(shared, contest_name(job), names);
    }
    return shared;
}

struct work contest_work(const struct job *job, const json_t *shared, struct pool *pool) {
    struct work common = job->work;
    common.workload = pool_text(pool, "contest %s", contest_name(job));
    common.revision = 0;
    common.params = pool_keep_json(pool, json_copy(member(shared, contest_name(job))));
    json_object_update_existing(common.params, job->work.params);
    return common;
}

text_array rivalries_of(job_array jobs, struct pool *pool) {
    const json_t *shared = contests_shared_params(jobs, pool);
    text_array keys = {0};
    FOR_EACH (job, jobs) {
        struct work work = contest_name(job) ? contest_work(job, shared, pool) : job->work;
        *ARRAY_ADD(pool, keys) = work_key(&work, pool);
    }
    return keys;
}
