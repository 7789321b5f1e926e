// One worker's life: it waits for its device, runs, and ends or stays for the next job.
#include "daemon/supervisor/worker.h"

#include "daemon/base/log.h"
#include "daemon/model/protocol.h"
#include "daemon/supervisor/process.h"

#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A process stuck inside the driver outlives SIGKILL. Its task ends after this long regardless.
enum { KILL_GRACE_SECONDS = 10 };
// Time enough to store one job's ending and claim the next.
enum { STAY_SECONDS = 2 };
static const double CHECK_SECONDS = 0.05;
static const struct worker_process NO_PROCESS = {.remarks = -1, .sequels = -1};

static void enter(struct worker *worker, enum phase phase, double seconds) {
    worker->phase = phase;
    worker->output.deadline = monotonic_seconds() + seconds;
}

static void keep(json_t **kept, json_t *value) {
    if (!json_is_object(value))
        return;
    json_decref(*kept);
    *kept = json_incref(value);
}

static void take_message(void *context, struct worker_message *message) {
    struct worker *worker = context;
    struct worker_end *end = &worker->end;
    if (message->protocol != PROTOCOL_VERSION) {
        worker_kill(worker, ERROR_IO, "");
        end->is_unfit = true;
        error_set(&end->error, ERROR_IO,
                  "%.300s speaks version %" PRId64 " of the protocol, and gpubench version %d; "
                  "install both from one release, and start gpubench again",
                  worker->workers->program, message->protocol ? message->protocol : 1,
                  PROTOCOL_VERSION);
        return;
    }
    if (message->progress) {
        end->stage = message->progress->stage;
        worker->progressed_at = monotonic_seconds();
    }
    end->was_shared |= message->works_ahead;
    worker->process.stops_itself |= message->stops_itself;
    if (message->interim && json_object_update(end->interim, message->interim) != 0)
        keep(&end->interim, message->interim);
    if (message->error && message->error->code && message->error->message)
        error_set(&worker->reported, message->error->code, "%s", message->error->message);
    keep(&end->verdict, message->verdict);
    keep(&end->verdict, message->result);
    keep(&end->result, message->result);
    if (message->stays && end->result && worker->phase == RUNNING)
        enter(worker, STAYING, 0);
    message->so_far = end;
    if (worker->task.hear)
        worker->task.hear(worker->task.context, message);
    if (message->step) {
        json_decref(end->verdict);
        json_decref(end->interim);
        end->verdict = end->interim = NULL;
    }
}

static void close_output(struct worker *worker) {
    if (worker->output.fd >= 0)
        close(worker->output.fd);
    worker->output.fd = -1;
}

// Returns whether there may be more to read at once.
static bool read_output(struct worker *worker) {
    if (worker->output.fd < 0)
        return false;
    enum pipe_state state = messages_read(&worker->messages, worker->output.fd);
    if (state == PIPE_HAS_ENDED)
        close_output(worker);
    return state == PIPE_HAS_MORE;
}

static void log_remarks(const struct worker *worker) {
    char *text = remarks_take(worker->process.remarks);
    if (*text)
        log_event("worker_output",
                  json_pack("{s:i, s:o}", "pid", worker->process.pid, "text", json_message(text)));
    free(text);
}

static void report_end(struct worker *worker) {
    struct worker_end end = worker->end;
    end.result = end.error.code[0] ? NULL : end.result;
    end.waited_s = fmax(worker->started_at - worker->asked_at, 0);
    if (worker->task.done)
        worker->task.done(worker->task.context, &end);
    worker->task.hear = NULL;
    worker->task.done = NULL;
}

void worker_conclude(struct worker *worker) {
    if (worker->process.remarks >= 0)
        log_remarks(worker);
    LIST_REMOVE(worker, link);
    loop_remove(&worker->output);
    close_output(worker);
    if (worker->process.sequels >= 0)
        close(worker->process.sequels);
    card_lock_close(&worker->lock);
    report_end(worker);
    json_decref(worker->end.result);
    json_decref(worker->end.verdict);
    json_decref(worker->end.interim);
    json_decref(worker->task.request);
    free(worker->messages.unread);
    free(worker);
}

void worker_take_exit(struct worker *worker, int status) {
    worker->phase = ENDED; // its id is free again, and must not be signalled
    while (read_output(worker))
        continue;
    if (!worker->end.error.code[0])
        worker_judge_exit(worker, status);
    enter(worker, ENDED, 0);
}

void worker_kill(struct worker *worker, const char *code, const char *message) {
    if (worker->phase == WAITING) {
        error_set(&worker->end.error, code, "%s", message);
        enter(worker, ENDED, 0);
    } else if (worker->phase == RUNNING || worker->phase == STAYING) {
        error_set(&worker->end.error, code, "%s", message);
        kill(-worker->process.pid, worker->process.stops_itself ? SIGTERM : SIGKILL);
        enter(worker, KILLED, KILL_GRACE_SECONDS);
    }
}

void worker_dismiss(struct worker *worker) {
    if (worker->phase != STAYING)
        return;
    // One that stops itself is not launching, and leaves when it sees this.
    close(worker->process.sequels);
    worker->process.sequels = -1;
    worker_kill(worker, ERROR_INTERRUPTED, "it was needed no longer");
}

void worker_abandon(struct worker *worker, const char *code, const char *message) {
    worker_kill(worker, code, message);
    while (read_output(worker))
        continue;
    report_end(worker);
}

static void launch(struct worker *worker) {
    struct pool pool = {0};
    text_array command = {0};
    FOR_EACH (word, worker->task.wrapper)
        *ARRAY_ADD(&pool, command) = *word;
    *ARRAY_ADD(&pool, command) = worker->workers->program;
    *ARRAY_ADD(&pool, command) = NULL;
    const char *program = command.items[0];
    worker->process.remarks = log_is_structured() ? remarks_open() : -1;
    int handed[] = {worker->lock.fd,
                    worker->task.next_job_id ? sequels_open(&worker->process.sequels) : -1};
    int problem =
        process_start((char **)command.items, worker->task.request, worker->process.remarks, handed,
                      &worker->process.pid, &worker->output.fd);
    if (handed[1] >= 0)
        close(handed[1]);
    pool_release(&pool);
    card_lock_close(&worker->lock);
    worker->started_at = monotonic_seconds();
    worker->end.is_unfit = problem != 0;
    if (problem)
        error_set(&worker->end.error, ERROR_IO, "cannot start %s: %s", program, strerror(problem));
    enter(worker, problem ? ENDED : RUNNING, 0);
}

// One whose task on the same device is done, and whose process has stayed or is leaving.
static struct worker *find_forerunner(const struct worker *worker) {
    struct worker *other = NULL;
    LIST_FOREACH (other, &worker->workers->running, link)
        if (other->task.next_job_id && !other->task.done &&
            texts_equal(other->task.device_key, worker->task.device_key))
            break;
    return other;
}

static bool take_over(struct worker *worker, struct worker *forerunner) {
    if (forerunner->phase != STAYING || forerunner->task.next_job_id != worker->task.job_id ||
        card_lock_is_wanted(&worker->lock) ||
        !sequels_send(forerunner->process.sequels, worker->task.request))
        return false;
    worker->process = forerunner->process;
    worker->output.fd = forerunner->output.fd;
    forerunner->process = NO_PROCESS;
    forerunner->output.fd = -1;
    enter(forerunner, ENDED, 0);
    card_lock_close(&worker->lock);
    worker->started_at = monotonic_seconds();
    worker->end.was_shared = true;
    enter(worker, RUNNING, 0);
    return true;
}

static void launch_once_free(struct worker *worker) {
    const char *device = worker->task.device_key;
    const char *why = device ? workers_why_unhealthy(worker->workers, device) : NULL;
    if (why) {
        worker_kill(worker, ERROR_UNHEALTHY, why);
        return;
    }
    struct worker *forerunner = find_forerunner(worker);
    if (forerunner) {
        if (take_over(worker, forerunner))
            return;
        worker_dismiss(forerunner);
        enter(worker, WAITING, CHECK_SECONDS);
        return;
    }
    if (worker->lock.fd < 0 || card_lock_try(&worker->lock, &worker->end.error)) {
        launch(worker);
        return;
    }
    if (worker->end.error.code[0]) {
        enter(worker, ENDED, 0);
        return;
    }
    enter(worker, WAITING, CHECK_SECONDS);
    if (worker->has_waited)
        return;
    worker->has_waited = true;
    log_warning("waiting", "waiting for %s, which another gpubench is using",
                worker->task.device_key);
    if (worker->task.hear)
        worker->task.hear(
            worker->task.context,
            &(struct worker_message){.progress = &(struct progress){.stage = STAGE_WAITING}});
}

static void enforce_limits(struct worker *worker) {
    struct error cause;
    double seconds_left = worker->started_at + worker->task.timeout_s - monotonic_seconds();
    if (worker_is_within_limits(worker, &cause))
        enter(worker, RUNNING, fmin(seconds_left, CHECK_SECONDS));
    else
        worker_kill(worker, cause.code, cause.message);
}

static void give_up(struct worker *worker) {
    kill(-worker->process.pid, SIGKILL);
    if (!worker->task.device_key)
        return;
    error_set(&worker->end.error, ERROR_UNHEALTHY, "%s, but its worker cannot be killed",
              worker->end.error.message);
    workers_note_stuck(worker->workers, worker->process.pid, worker->task.device_key);
}

static void attend(void *context) {
    struct worker *worker = context;
    read_output(worker);
    if (monotonic_seconds() < worker->output.deadline)
        return;
    if (worker->phase == WAITING) {
        launch_once_free(worker);
    } else if (worker->phase == RUNNING) {
        enforce_limits(worker);
    } else if (worker->phase == STAYING && worker->task.done) {
        enter(worker, STAYING, STAY_SECONDS);
        report_end(worker);
    } else if (worker->phase == STAYING) {
        worker_dismiss(worker);
    } else {
        if (worker->phase == KILLED)
            give_up(worker);
        worker_conclude(worker);
    }
}

struct worker *worker_start(struct workers *workers, struct worker_task task) {
    struct worker *worker = allocate(1, sizeof *worker);
    *worker =
        (struct worker){.workers = workers,
                        .task = task,
                        .asked_at = monotonic_seconds(),
                        .lock = {-1, -1},
                        .process = NO_PROCESS,
                        .messages = {take_message, worker, .passes_on_others = task.wrapper.count},
                        .output = {.fd = -1, .events = POLLIN, .ready = attend, .context = worker}};
    json_object_set_new(task.request, "protocol", json_integer(PROTOCOL_VERSION));
    bool is_admitted =
        !task.device_key || !workers->lock_folder ||
        card_lock_open(&worker->lock, workers->lock_folder, task.device_key, &worker->end.error);
    enter(worker, is_admitted ? WAITING : ENDED, 0);
    LIST_INSERT_HEAD(&workers->running, worker, link);
    loop_add(workers->loop, &worker->output);
    return worker;
}
