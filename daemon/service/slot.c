#include "daemon/service/slot.h"

#include "daemon/base/files.h"
#include "daemon/base/log.h"
#include "daemon/service/pairing.h"
#include "daemon/service/sharing.h"
#include "daemon/store/blobs.h"
#include "daemon/store/queue.h"
#include "daemon/store/scenes.h"

#include <assert.h>
#include <math.h>

enum { RETRY_SECONDS = 1, NOTE_SECONDS = 5 };
// A history asks for fewer; this holds against one that would never be satisfied.
enum { RERUNS_MAX = 10 };

static void start_worker(struct slot *slot);
static void store_ending(struct slot *slot);

static struct store *store_of(const struct slot *slot) {
    return slot->setting->service->store;
}

static void release_job(struct slot *slot) {
    measurement_drop_drafts(&slot->measurement);
    slot->measurement = (struct measurement){0};
    pool_release(&slot->pool);
    slot->job = slot->next = NULL;
    slot->why_alone = NULL;
    slot->progress = (struct progress){0};
    slot->is_busy = slot->is_cancelled = slot->is_pairing = slot->runs_alone = false;
}

static void retry_later(struct slot *slot, const struct error *obstacle,
                        void (*retried)(struct slot *slot)) {
    if (!slot->obstacle.code[0])
        log_warning("stalled", "%s", obstacle->message);
    slot->obstacle = *obstacle;
    slot->retried = retried;
    slot->retry.deadline = monotonic_seconds() + RETRY_SECONDS;
}

static void await_store(struct slot *slot, const struct error *error,
                        void (*retried)(struct slot *slot)) {
    struct error obstacle;
    error_set(&obstacle, error->code, "%s: %.400s",
              slot->setting->options.only_run ? "the run ends, since the database cannot be written"
                                              : "the queue waits until the database can be written",
              error->message);
    retry_later(slot, &obstacle, retried);
}

static void retry(void *context) {
    struct slot *slot = context;
    slot->retry.deadline = INFINITY;
    slot->retried(slot);
}

static void hurry(struct slot *slot) {
    if (isfinite(slot->retry.deadline))
        slot->retry.deadline = 0;
}

// In a new process, so that nothing that another job left behind can pass for a slowdown.
static void measure_again(struct slot *slot) {
    slot->runs_alone = true;
    *ARRAY_ADD(&slot->pool, slot->job->earlier_medians_s) =
        slot->measurement.job.result.timing->median_s;
    start_worker(slot);
}

static void abandon_ending(struct slot *slot, const struct error *error) {
    const struct scheduler_options *options = &slot->setting->options;
    struct job *job = &slot->measurement.job;
    if (job->result.verdict)
        job_remark(job, pool_text(&slot->pool, "it could not be stored: %s", error->message),
                   &slot->pool);
    if (options->hear_unstored)
        options->hear_unstored(options->context, job);
    release_job(slot);
}

static void ending_stored(void *context, const struct error *error) {
    struct slot *slot = context;
    const char *files = store_files(store_of(slot));
    if (error && measurement_make_way(&slot->measurement, error, files, &slot->pool)) {
        store_ending(slot);
    } else if (error && slot->setting->is_stopping) {
        abandon_ending(slot, error);
    } else if (error) {
        await_store(slot, error, store_ending);
    } else if (slot->measurement.needs_rerun) {
        slot->obstacle.code[0] = '\0';
        measure_again(slot);
    } else {
        slot->obstacle.code[0] = '\0';
        if (slot->job->work.scene)
            store_write(store_of(slot), (struct store_task){.operation = scenes_sweep});
        release_job(slot);
        slot_claim_next(slot);
    }
}

static void write_ending(struct database *database, void *context) {
    struct slot *slot = context;
    measurement_store(database, slot->setting->service->catalogue, &slot->measurement);
}

// A rerun that would be cut short would lose the result that there is.
static bool can_rerun(const struct slot *slot) {
    double now = monotonic_seconds();
    return slot->measurement.job.result.verdict == VERDICT_CORRECT && !slot->job->pair &&
           !slot->is_cancelled && !slot->setting->is_stopping &&
           !slot->setting->options.wrapper.count &&
           slot->job->earlier_medians_s.count < RERUNS_MAX &&
           slot->deadline - now > 2 * (now - slot->measured_since);
}

static void store_ending(struct slot *slot) {
    slot->measurement.can_rerun = can_rerun(slot);
    store_write(store_of(slot), (struct store_task){write_ending, ending_stored, slot, NULL});
}

static void ask_other_history(struct database *database, void *context) {
    (void)database;
    struct slot *slot = context;
    const struct scheduler_options *options = &slot->setting->options;
    slot->measurement.needs_rerun = options->wants_rerun(options->context, &slot->measurement.job);
}

static void other_history_asked(void *context, const struct error *error) {
    struct slot *slot = context;
    if (!error && slot->measurement.needs_rerun && can_rerun(slot))
        measure_again(slot);
    else
        store_ending(slot);
}

static void start_alone(struct slot *slot, const struct error *failure) {
    slot->runs_alone = true;
    slot->why_alone = pool_text(
        &slot->pool,
        "it was run again alone, after a worker that it shared with other jobs failed: %s",
        failure->message);
    slot->deadline = monotonic_seconds() + slot->job->timeout_s;
    start_worker(slot);
}

static void worker_done(void *context, const struct worker_end *end) {
    struct slot *slot = context;
    const struct slot_setting *setting = slot->setting;
    slot->deadline += end->waited_s;
    slot->measured_since += end->waited_s;
    slot->worker = NULL;
    // While gpubench is upgraded or CUDA is down, failing each job at once would empty the queue
    // within seconds. Waiting for CUDA takes none of a job's time.
    bool awaits_cuda = texts_equal(end->error.code, ERROR_NOT_READY);
    if (awaits_cuda)
        slot->deadline = monotonic_seconds() + 3 * RETRY_SECONDS + slot->job->timeout_s;
    if ((end->is_unfit || awaits_cuda) && !setting->options.only_run && !setting->is_stopping &&
        !slot->is_cancelled && monotonic_seconds() + 2 * RETRY_SECONDS < slot->deadline) {
        slot->progress = (struct progress){.stage = STAGE_WAITING};
        retry_later(slot, &end->error, start_worker);
        return;
    }
    if (slot->is_pairing)
        pairing_conclude_round(&slot->measurement, end, &slot->pool);
    else
        measurement_conclude(&slot->measurement, slot->job, end, &slot->pool);
    if (!setting->is_stopping && !slot->is_cancelled &&
        sharing_may_be_to_blame(&slot->measurement.job, end)) {
        start_alone(slot, &end->error);
        return;
    }
    if (slot->why_alone && slot->measurement.job.result.verdict)
        job_remark(&slot->measurement.job, slot->why_alone, &slot->pool);
    if (setting->options.only_run) {
        *setting->options.lacks_dump |= !slot->measurement.is_dumped;
        *setting->options.is_cut_short |= slot->measurement.is_cut_short;
    }
    slot->is_pairing = pairing_needs_round(&slot->measurement);
    if (slot->is_pairing)
        start_worker(slot);
    else if (setting->options.wants_rerun && can_rerun(slot))
        store_read(store_of(slot),
                   (struct store_task){ask_other_history, other_history_asked, slot, NULL});
    else
        store_ending(slot);
}

static void worker_heard(void *context, const struct worker_message *message) {
    struct slot *slot = context;
    struct event event = {.id = slot->job->id};
    if (!message->error)
        slot->obstacle.code[0] = '\0';
    if (message->progress) {
        slot->progress.stage = message->progress->stage;
        slot->progress.fraction = message->progress->fraction;
        event.type = EVENT_PROGRESS;
        event.progress = &slot->progress;
    } else if (message->wrong_launch) {
        slot->progress.wrong_count++;
        event.type = EVENT_WRONG_LAUNCH;
        event.launch = message->wrong_launch;
    } else if (message->verdict && monotonic_seconds() > slot->noted_at + NOTE_SECONDS) {
        slot->noted_at = monotonic_seconds();
        measurement_note(store_of(slot), slot->job, message->verdict);
    }
    if (event.progress || event.launch)
        loop_publish(&slot->setting->service->loop, &event);
}

// A round's own stages change with every launch, so only its number is told.
static void begin_round(struct slot *slot, json_t *request) {
    const struct pair *pair = slot->measurement.job.pair;
    struct service *service = slot->setting->service;
    pairing_begin_round(&slot->measurement, service->catalogue, request);
    slot->obstacle.code[0] = '\0';
    slot->progress.stage = STAGE_PAIRS;
    slot->progress.fraction = (double)pair->rounds.count / (double)pair->round_count;
    loop_publish(&service->loop,
                 &(struct event){EVENT_PROGRESS, slot->job->id, .progress = &slot->progress});
}

static void stop_worker(struct slot *slot) {
    if (slot->worker && slot->is_cancelled)
        worker_kill(slot->worker, ERROR_CANCELLED, "the job was cancelled while it ran");
    else if (slot->worker && slot->setting->is_stopping)
        worker_kill(slot->worker, ERROR_INTERRUPTED, "gpubench was stopped before the job ended");
}

// It may be deleted at any time. Without one, jobs only take longer.
static const char *prepare_cache(const struct slot_setting *setting) {
    struct error ignored;
    const char *folder = setting->cache_folder;
    return folder && folder_create(folder, &ignored) ? folder : NULL;
}

static void start_worker(struct slot *slot) {
    const struct slot_setting *setting = slot->setting;
    assert(slot->job && !slot->worker);
    slot->measured_since = monotonic_seconds();
    slot->noted_at = -INFINITY;
    const struct scheduler_options *options = &setting->options;
    const char *files = store_files(store_of(slot));
    if (!slot->is_pairing)
        measurement_begin(&slot->measurement, slot->job, setting->service->catalogue, files,
                          &slot->pool);
    json_t *request = measurement_request(&slot->measurement, slot->job, files, &slot->pool);
    if (slot->is_pairing)
        begin_round(slot, request);
    json_object_update_new(request,
                           json_pack("{s:o*, s:s*, s:s*, s:b}", "cache_dir",
                                     json_string(prepare_cache(setting)), "dump_path",
                                     options->dump_path, "expected_path", options->expected_path,
                                     "is_profiled", options->wrapper.count > 0));
    if (options->skips_previews)
        json_object_del(request, "preview_path");
    const struct job *next = slot->runs_alone ? NULL : slot->next;
    if (next)
        json_object_set_new(request, "next", measurement_work(next, files, &slot->pool));
    // The first measurement has the whole limit, to the digit.
    double timeout_s =
        fmin(slot->job->timeout_s, fmax(ceil(slot->deadline - slot->measured_since), 0));
    slot->worker = worker_start(
        &setting->service->workers,
        (struct worker_task){request, timeout_s, slot->device_key, true,
                             slot->is_pairing ? NULL : worker_heard, worker_done, slot,
                             options->wrapper, slot->job->timeout_s - slot->job->soak_s,
                             slot->runs_alone ? 0 : slot->job->id, next ? next->id : 0});
    stop_worker(slot);
}

static void claim_again(struct slot *slot) {
    release_job(slot);
    slot_claim_next(slot);
}

static void job_claimed(void *context, const struct error *error) {
    struct slot *slot = context;
    if (error) {
        await_store(slot, error, claim_again);
        if (slot->setting->is_stopping)
            hurry(slot);
        return;
    }
    slot->obstacle.code[0] = '\0';
    slot->job = slot->claimed;
    if (slot->job) {
        slot->deadline = monotonic_seconds() + slot->job->timeout_s;
        start_worker(slot);
        return;
    }
    release_job(slot);
    if (slot->may_have_work)
        slot_claim_next(slot);
}

static void claim(struct database *database, void *context) {
    struct slot *slot = context;
    slot->claimed = queue_claim(database, slot->device_key, slot->setting->options.only_run);
    if (!slot->claimed)
        return;
    blobs_hold_reserve(database->files);
    slot->next = sharing_find_next(database, slot->claimed, &slot->setting->options);
}

void slot_claim_next(struct slot *slot) {
    slot->may_have_work = slot->is_busy;
    if (slot->is_busy || slot->setting->is_stopping ||
        (slot->setting->service->validating && device_name_is_gpu(slot->device_key)))
        return;
    slot->is_busy = true;
    store_write(store_of(slot), (struct store_task){claim, job_claimed, slot, &slot->pool});
}

void slot_stop(struct slot *slot) {
    stop_worker(slot);
    hurry(slot);
}

void slot_open(struct slot *slot, const struct slot_setting *setting, const char *device_key) {
    *slot =
        (struct slot){setting, device_key,
                      .retry = {.fd = -1, .deadline = INFINITY, .ready = retry, .context = slot}};
    loop_add(&setting->service->loop, &slot->retry);
    slot_claim_next(slot);
}
