#include "daemon/cli/runner.h"

#include "daemon/cli/base.h"
#include "daemon/cli/local_scenes.h"
#include "daemon/cli/plugin_files.h"
#include "daemon/cli/run_request.h"
#include "daemon/report/wording.h"
#include "daemon/service/scheduler.h"
#include "daemon/service/views.h"
#include "daemon/store/blobs.h"
#include "daemon/supervisor/process.h"

#include <unistd.h>

#define ERASE_LINE "\r\033[K"

struct follower {
    struct runner *runner;
    const struct submission *submission;
    bool shows_progress, has_ended;
    struct error cut; // why jobs are left that have not ended
    struct run *run;
};

static void show_news(const struct follower *follower, const struct job *job,
                      const struct event *event) {
    job_array jobs = follower->submission->jobs;
    if (event->launch) {
        fputs(follower->shows_progress ? ERASE_LINE : "", stderr);
        struct pool pool = {0};
        line_print(stderr, pool_text(&pool, "%s %s: %s", job->work.workload, job->work.variant,
                                     describe_wrong_launch(event->launch, &pool)));
        pool_release(&pool);
    } else if (follower->shows_progress) {
        fprintf(stderr, ERASE_LINE "[%zu/%zu] %s %s: %s %.0f%%", (size_t)(job - jobs.items) + 1,
                jobs.count, job->work.workload, job->work.variant,
                stage_names[event->progress->stage], 100 * event->progress->fraction);
    }
}

static void hear(void *context, const struct event *event) {
    struct follower *follower = context;
    follower->has_ended |= event->type == EVENT_RUN;
    FOR_EACH (job, follower->submission->jobs)
        if (job->id == event->id && (event->progress || event->launch))
            show_news(follower, job, event);
}

static bool wants_rerun(void *context, const struct job *job) {
    return reporter_wants_rerun(((struct runner *)context)->reporter, job);
}

static void keep_unstored(void *context, const struct job *job) {
    struct runner *runner = context;
    struct pool *pool = runner->options->pool;
    const struct job *copy =
        shape_read(&job_shape, pool_keep_json(pool, shape_write(&job_shape, job)), pool, NULL);
    *ARRAY_ADD(pool, runner->unstored) = *copy;
}

static void cancel_run(struct database *database, void *context) {
    cancel_jobs(database, 0, ((struct follower *)context)->submission->run_id);
}

static void read_run(struct database *database, void *context) {
    struct follower *follower = context;
    follower->run = view_run(database, follower->submission->run_id);
}

static bool are_previews_seen(const struct options *options) {
    return options->values[OPTION_PREVIEW] || options->values[OPTION_DB] ||
           options->values[OPTION_REPORT_TO];
}

// Runs the queue until the run has ended.
static void work_through(struct follower *follower) {
    struct runner *runner = follower->runner;
    struct service *service = &runner->service;
    struct listener listener = {.hear = hear, .context = follower};
    loop_listen(&service->loop, &listener);
    scheduler_start(service, (struct scheduler_options){
                                 .only_run = follower->submission->run_id,
                                 .dump_path = runner->options->values[OPTION_DUMP],
                                 .expected_path = runner->options->values[OPTION_DUMP_EXPECTED],
                                 .wrapper = runner->wrapper,
                                 .skips_previews = !are_previews_seen(runner->options),
                                 .lacks_dump = &runner->lacks_dump,
                                 .is_cut_short = &runner->is_cut_short,
                                 .wants_rerun = runner->reporter ? wants_rerun : NULL,
                                 .hear_unstored = keep_unstored,
                                 .context = runner});
    while (!follower->has_ended && !service->loop.stop_signal && !scheduler_obstacle(service))
        loop_turn(&service->loop);
    if (scheduler_obstacle(service))
        error_set(&follower->cut, ERROR_STORE, "%s", scheduler_obstacle(service));
    struct error ignored; // the next process to open the database ends them instead
    if (!follower->has_ended)
        store_call(service->store, store_write,
                   (struct store_task){cancel_run, .context = follower}, &ignored);
    scheduler_stop(service);
    loop_unlisten(&listener);
    if (follower->shows_progress)
        fputs(ERASE_LINE, stderr);
}

static bool queue(struct submission *submission, struct error *error) {
    struct awaited awaited = {.error = error};
    submission->context = &awaited;
    submission_queue(submission);
    return loop_await(&submission->service->loop, &awaited);
}

// Whoever waits for a report must get one, even from a host whose CUDA cannot start.
static bool is_awaited(const struct options *options) {
    return options->values[OPTION_REPORT_TO] || options->output_count ||
           (options->format && options->format->write != table_write);
}

struct run *runner_execute(struct runner *runner, json_t *request, struct error *error) {
    const struct options *options = runner->options;
    struct submission submission = {.service = &runner->service,
                                    .pool = options->pool,
                                    .is_run = true,
                                    .request = request,
                                    .is_attached = true,
                                    .param_texts = options->params,
                                    .sweep_texts = options->sweeps,
                                    .keeps_missing = is_awaited(options),
                                    .is_held = true};
    struct service *service = &runner->service;
    struct plugin_host host = {
        options, &service->workers, service->catalogue, service->inventory,
        .spare_folder =
            pool_keep(options->pool, blob_path(store_files(service->store), BLOB_DRAFTS, ""))};
    json_t *as_typed = pool_keep_json(options->pool, json_deep_copy(request));
    const char *under = options->values[OPTION_UNDER];
    if ((under && !words_split(under, "--under", &runner->wrapper, options->pool, error)) ||
        !plugin_files_add(&host, request, suite_file_of(options), &runner->has_all_plugins,
                          error) ||
        !local_scenes_plan(&submission, options, suite_file_of(options), error) ||
        !base_attach(&host, as_typed, &submission, error) || !queue(&submission, error))
        return NULL;
    struct follower follower = {
        runner, &submission, .shows_progress = isatty(STDERR_FILENO),
        .cut = {ERROR_INTERRUPTED, "gpubench was stopped before the job ended"}};
    follower.has_ended = true;
    FOR_EACH (job, submission.jobs)
        follower.has_ended &= job->error != NULL;
    work_through(&follower);
    if (!store_call(runner->service.store, store_read,
                    (struct store_task){read_run, NULL, &follower, options->pool}, error))
        return NULL;
    FOR_EACH (job, follower.run->jobs) {
        FOR_EACH (ending, runner->unstored)
            if (ending->id == job->id)
                *job = *ending;
        if (!state_has_ended(job->state))
            job_fail(job, &follower.cut, STAGE_NONE, options->pool);
    }
    return follower.run;
}
