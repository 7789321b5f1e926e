#include "daemon/service/measurement.h"

#include "daemon/service/judging.h"
#include "daemon/store/blobs.h"
#include "daemon/store/queue.h"

#include <stdlib.h>
#include <unistd.h>

void measurement_drop_drafts(const struct measurement *measurement) {
    if (!measurement->preview_path)
        return;
    unlink(measurement->preview_path);
    unlink(measurement->diff_path);
}

void measurement_begin(struct measurement *measurement, const struct job *job,
                       const struct catalogue *catalogue, const char *files, struct pool *pool) {
    measurement_drop_drafts(measurement);
    *measurement = (struct measurement){.preview_path = pool_keep(pool, blob_draft_path(files)),
                                        .diff_path = pool_keep(pool, blob_draft_path(files)),
                                        .plugins = catalogue_plugin(catalogue, job->plugin)};
}

json_t *measurement_work(const struct job *job, const char *files, struct pool *pool) {
    const struct work *work = &job->work;
    json_t *request =
        json_pack("{s:s, s:s, s:s?, s:s?, s:O?}", "workload", work->workload, "variant",
                  work->variant, "size", work->size, "cache", work->cache, "params", work->params);
    json_object_set(request, "tuning", work->tuning);
    if (work->scene) {
        const char *path = pool_keep(pool, blob_path(files, BLOB_SCENES, work->scene->sha256));
        json_object_set_new(request, "scene",
                            json_pack("{s:s, s:s}", "path", path, "sha256", work->scene->sha256));
    }
    return request;
}

json_t *measurement_request(const struct measurement *measurement, const struct job *job,
                            const char *files, struct pool *pool) {
    json_t *request = json_pack("{s:s, s:s, s:s*, s:o*, s:b, s:s, s:s}", "task", "job", "device",
                                device_key(job->device), "fault", job->fault, "soak_s",
                                job->soak_s > 0 ? json_real(job->soak_s) : NULL, "stop_on_error",
                                job->stop_on_error, "preview_path", measurement->preview_path,
                                "diff_path", measurement->diff_path);
    json_object_set_new(request, "plugins", plugins_to_json(measurement->plugins));
    json_object_update_new(request, measurement_work(job, files, pool));
    return request;
}

struct note {
    int64_t job_id;
    json_t *verdict;
};

static void write_note(struct database *database, void *context) {
    const struct note *note = context;
    queue_note_verdict(database, note->job_id, note->verdict);
}

static void note_written(void *context, const struct error *error) {
    (void)error; // the job's ending is what counts, and that is tried until it is stored
    json_decref(((struct note *)context)->verdict);
    free(context);
}

void measurement_note(struct store *store, const struct job *job, json_t *verdict) {
    struct pool pool = {0};
    struct job ended = *job;
    struct error invalid;
    if (job_conclude(&ended, verdict, &pool, &invalid) && ended.result.verdict == VERDICT_WRONG) {
        struct note note = {job->id, shape_write_parts(&job_shape, JOB_MEASURED, &ended)};
        store_write(store, (struct store_task){write_note, note_written,
                                               duplicate(&note, sizeof note), NULL});
    }
    pool_release(&pool);
}

// A built-in workload makes its own inputs, answer and preview, whoever's variant it runs.
static bool was_in_plugin(plugin_array plugins, enum stage stage) {
    bool is_workloads = stage == STAGE_INPUTS || stage == STAGE_REFERENCE || stage == STAGE_PREVIEW;
    return plugins.count && stage > STAGE_WAITING && (plugins.items->has_workload || !is_workloads);
}

void measurement_conclude(struct measurement *measurement, const struct job *job,
                          const struct worker_end *end, struct pool *pool) {
    struct job *ended = &measurement->job;
    *ended = *job;
    struct error cause = end->error, invalid;
    if (was_in_plugin(measurement->plugins, end->stage))
        plugins_take_blame(measurement->plugins, &cause);
    measurement->is_cut_short = !end->result;
    if (end->verdict && job_conclude(ended, end->verdict, pool, &invalid)) {
        measurement->is_dumped = json_is_true(member(end->verdict, "is_dumped"));
        if (!end->result)
            job_remark_on_cut(ended, &cause, pool);
        return;
    }
    if (end->result)
        error_set(&cause, ERROR_CRASHED, "the worker's result is not valid: %.400s",
                  invalid.message);
    job_fail(ended, &cause, end->stage, pool);
    job_keep_observations(ended, end->interim, pool);
}

static const char *keep_picture(struct database *database, struct job *job, const char *path,
                                const char *noun) {
    struct error error = {0};
    const char *sha256 = blob_keep_picture_file(database, path, &error);
    if (error.code[0])
        job_remark(job,
                   pool_text(database->pool, "its %s could not be stored: %s", noun, error.message),
                   database->pool);
    return sha256;
}

void measurement_store(struct database *database, const struct catalogue *catalogue,
                       struct measurement *measurement) {
    struct job job = measurement->job;
    job.result.remarks.capacity = 0; // so that a remark is added to a copy
    measurement->needs_rerun = false;
    if (!queue_holds(database, job.id))
        return;
    queue_yield(database, job.id);
    if (job.result.verdict && !measurement->is_bare) {
        const struct entrant *entrant =
            judge_job(database, catalogue, &job, measurement->can_rerun);
        measurement->needs_rerun =
            measurement->can_rerun && job.comparison && job.comparison->needs_rerun;
        if (measurement->needs_rerun)
            return;
        job.preview_sha256 = keep_picture(database, &job, measurement->preview_path, "preview");
        job.diff_sha256 =
            keep_picture(database, &job, measurement->diff_path, "picture of differences");
        record_job(database, entrant, &job);
    }
    queue_end(database, &job);
}

bool measurement_make_way(struct measurement *measurement, const struct error *failure,
                          const char *files, struct pool *pool) {
    struct job *job = &measurement->job;
    bool is_wrong = job->result.verdict == VERDICT_WRONG;
    if (texts_equal(failure->code, ERROR_DISK_FULL))
        return is_wrong && blobs_spend_reserve(files);
    if (!texts_equal(failure->code, ERROR_REJECTED) || !job->result.verdict)
        return false;
    struct error cause;
    error_set(&cause, ERROR_IO, "its result could not be stored: %.400s", failure->message);
    if (is_wrong && !measurement->is_bare)
        job_remark(job, pool_text(pool, "it is in no series: %s", failure->message), pool);
    else if (is_wrong)
        job_fail(job,
                 &(struct error){ERROR_IO, "its output was wrong, and the database refused to "
                                           "store that result"},
                 STAGE_NONE, pool);
    else
        job_fail(job, &cause, STAGE_NONE, pool);
    measurement->is_bare = true;
    return true;
}
