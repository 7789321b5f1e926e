#include "daemon/history/contests.h"

#include "daemon/base/grouping.h"
#include "daemon/base/times.h"
#include "daemon/history/lead.h"
#include "daemon/history/outcome.h"

#include <math.h>
#include <stdlib.h>

static enum form form_of_job(const struct job *job) {
    static const enum form of_states[] = {[JOB_QUEUED] = FORM_QUEUED,
                                          [JOB_RUNNING] = FORM_RUNNING,
                                          [JOB_ERROR] = FORM_ERROR,
                                          [JOB_CANCELLED] = FORM_CANCELLED};
    const struct result *result = &job->result;
    if (job->state != JOB_DONE)
        return of_states[job->state];
    if (result->verdict == VERDICT_WRONG)
        return FORM_WRONG;
    if (result_is_unhealthy(result))
        return FORM_UNHEALTHY;
    if (result_trust_level(result) == TRUST_DOUBTFUL)
        return FORM_DOUBTFUL;
    if (job->exclusion)
        return FORM_EXCLUDED;
    return result->verdict == VERDICT_UNCHECKED ? FORM_UNCHECKED : FORM_CORRECT;
}

static struct contender contender_of_job(const struct job *job, const char *rivalry,
                                         struct pool *pool) {
    const struct result *result = &job->result;
    struct contender contender = {job->work,
                                  job->id,
                                  job->series_id,
                                  .device_name = job->device->name,
                                  .card = device_key(job->device),
                                  .host = job_label(job, "host"),
                                  .fault = job->fault,
                                  .allowance = result->check ? result->check->allowance : NULL,
                                  .failure = job_trouble(job) ? job_failure(job, pool) : NULL,
                                  .unit = result->rate ? result->rate->unit : NULL,
                                  .status = form_of_job(job),
                                  .upload_bytes = member_number(result->setup, "upload_bytes"),
                                  .contest = contest_name(job),
                                  .rivalry = rivalry};
    if (job->finished_at)
        time_parse(job->finished_at, &contender.at_ms);
    return contender;
}

const char *contender_runner(const struct contender *contender, struct pool *pool) {
    return pool_text(pool, "%s\n%s\n%s\n%s", contender->work.variant, contender->card,
                     contender->device_name, or_empty(contender->fault));
}

// The job that stands for repeats is the first that shows the gravest thing about them.
contender_array contenders_of_jobs(job_array jobs, struct pool *pool) {
    struct grouping *seen = grouping_create(pool);
    text_array rivalries = rivalries_of(jobs, pool);
    contender_array contenders = {0};
    FOR_EACH (job, jobs) {
        struct contender own = contender_of_job(job, rivalries.items[job - jobs.items], pool);
        const char *key = pool_text(pool, "%s\n%s\n%s\n%s", or_empty(own.contest),
                                    work_key(&job->work, pool), contender_runner(&own, pool),
                                    params_key(work_custom_tuning(&job->work, pool), pool));
        struct contender *contender = GROUP_OF(pool, contenders, seen, key);
        own.timed = contender->timed;
        if (!contender->job_id || own.status > contender->status)
            *contender = own;
        if (job->result.rate && job->result.rate->value > 0)
            *ARRAY_ADD(pool, contender->timed) = *job;
    }
    FOR_EACH (contender, contenders) {
        bool has_rate = contender->timed.count && contender->status <= FORM_UNHEALTHY;
        contender->results = (int64_t)contender->timed.count;
        contender->rate = has_rate ? side_rate(contender->timed, pool) : NAN;
    }
    return contenders;
}

struct contender contender_of_series(const struct series *series) {
    static const enum form of_points[POINT_STATUS_COUNT] = {
        [POINT_GOOD] = FORM_CORRECT,        [POINT_BRANCH] = FORM_CORRECT,
        [POINT_DOUBTFUL] = FORM_DOUBTFUL,   [POINT_SOAK] = FORM_CORRECT,
        [POINT_UNHEALTHY] = FORM_UNHEALTHY, [POINT_WRONG] = FORM_WRONG,
        [POINT_EXCLUDED] = FORM_EXCLUDED};
    const struct latest *latest = series->latest;
    enum form form = of_points[latest->status];
    return (struct contender){
        series->work,
        latest->job_id,
        series->id,
        .results = 1,
        .at_ms = latest->at_ms,
        .device_name = series->device_name,
        .allowance = latest->allowance,
        .unit = series->unit,
        .status = form == FORM_CORRECT && series->is_unchecked ? FORM_UNCHECKED : form,
        .is_old = series->is_old,
        .is_of_branch = latest->status == POINT_BRANCH,
        .rate = latest->rate};
}

// An old, excluded or branch's result cannot win against one that still counts.
static int tier_of(const struct contender *contender) {
    return isnan(contender->rate)
               ? 2
               : contender->is_old || contender->is_of_branch || contender->status == FORM_EXCLUDED;
}

static int fastest_first(const void *one, const void *other) {
    const struct contender *first = one, *second = other;
    if (tier_of(first) != tier_of(second))
        return ORDER_OF(tier_of(first), tier_of(second));
    return islessgreater(first->rate, second->rate) ? ORDER_OF(second->rate, first->rate)
                                                    : ORDER_OF(first->job_id, second->job_id);
}

struct contest contest_of(contender_array contenders, struct pool *pool) {
    ARRAY_SORT(contenders, fastest_first);
    const struct contender *first = contenders.items;
    FOR_EACH (contender, contenders) {
        contender->rank = isnan(contender->rate) ? 0 : contender - first + 1;
        contender->share_of_best = contender->rate / first->rate;
    }
    struct contest contest = {contenders, NULL, NULL};
    if (contenders.count > 1 && first[1].rank && first->timed.count) {
        struct lead lead = lead_of(first->timed, first[1].timed, pool);
        contest.lead = pool_copy(pool, &lead, sizeof lead);
    }
    return contest;
}

static struct contender ranked_by_time(struct contender contender, struct pool *pool) {
    job_array timed = {0};
    FOR_EACH (job, contender.timed) {
        struct job *copy = ARRAY_ADD(pool, timed);
        *copy = *job;
        copy->result.rate = POOL_NEW(pool, struct result_rate, .value = job_speed(job));
    }
    contender.timed = timed;
    contender.unit = "launches/s";
    if (!isnan(contender.rate))
        contender.rate = side_rate(timed, pool);
    return contender;
}

contest_array contests_of(contender_array contenders, struct pool *pool) {
    struct grouping *seen = grouping_create(pool);
    contest_array works = {0}, contests = {0};
    FOR_EACH (contender, contenders) {
        struct contest *work = GROUP_OF(pool, works, seen, contender->rivalry);
        *ARRAY_ADD(pool, work->contenders) =
            contender->contest ? ranked_by_time(*contender, pool) : *contender;
    }
    FOR_EACH (work, works)
        if (work->contenders.count > 1) {
            struct contest contest = contest_of(work->contenders, pool);
            contest.name = work->contenders.items->contest;
            *ARRAY_ADD(pool, contests) = contest;
        }
    return contests;
}
