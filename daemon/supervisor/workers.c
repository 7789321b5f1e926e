// The workers as a whole: their program and settings, reaping, and those that are stuck.
#include "daemon/base/files.h"
#include "daemon/base/log.h"
#include "daemon/supervisor/worker.h"

#include <libgen.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static const double DEFAULT_MEMORY_SHARE = 0.9;

struct stuck_worker {
    pid_t pid;
    char device_key[256], why[512];
    LIST_ENTRY(stuck_worker) link;
};

static void forget_stuck(struct workers *workers, pid_t pid) {
    struct stuck_worker *stuck = NULL;
    LIST_FOREACH (stuck, &workers->stuck, link)
        if (stuck->pid == pid) {
            log_event("recovered", json_pack("{s:s}", "device", stuck->device_key));
            LIST_REMOVE(stuck, link);
            free(stuck);
            return;
        }
}

// The only place where children are reaped.
static void reap(void *context) {
    struct workers *workers = context;
    struct signalfd_siginfo signal_info;
    if (read(workers->exits.fd, &signal_info, sizeof signal_info) < 0)
        return;
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct worker *worker = LIST_FIRST(&workers->running);
        while (worker && worker->process.pid != pid)
            worker = LIST_NEXT(worker, link);
        if (worker)
            worker_take_exit(worker, status);
        else
            forget_stuck(workers, pid);
    }
}

void workers_note_stuck(struct workers *workers, pid_t pid, const char *device_key) {
    struct stuck_worker *stuck = allocate(1, sizeof *stuck);
    stuck->pid = pid;
    append_text(stuck->device_key, sizeof stuck->device_key, "%s", device_key);
    append_text(stuck->why, sizeof stuck->why,
                "process %d is stuck on %s and cannot be killed; the card may need a reset, or the "
                "host a restart",
                pid, device_key);
    log_warning("unhealthy", "%s", stuck->why);
    LIST_INSERT_HEAD(&workers->stuck, stuck, link);
}

const char *workers_why_unhealthy(const struct workers *workers, const char *device_key) {
    const struct stuck_worker *stuck = NULL;
    LIST_FOREACH (stuck, &workers->stuck, link)
        if (strcmp(stuck->device_key, device_key) == 0)
            return stuck->why;
    return NULL;
}

struct call {
    struct awaited awaited;
    json_t *result;
};

static void call_done(void *context, const struct worker_end *end) {
    struct call *call = context;
    call->result = json_incref(end->result);
    awaited_complete(&call->awaited, end->result ? NULL : &end->error);
}

json_t *worker_call(struct workers *workers, struct worker_task task, struct pool *pool,
                    struct error *error) {
    struct call call = {.awaited.error = error};
    task.done = call_done;
    task.context = &call;
    struct worker *worker = worker_start(workers, task);
    while (!call.awaited.has_arrived) {
        if (workers->loop->stop_signal)
            worker_kill(worker, ERROR_INTERRUPTED, "interrupted");
        loop_turn(workers->loop);
    }
    return pool_keep_json(pool, call.result);
}

void workers_kill_all(struct workers *workers, const char *code, const char *message) {
    struct worker *worker = NULL;
    LIST_FOREACH (worker, &workers->running, link)
        worker_kill(worker, code, message);
}

static char *find_program(void) {
    const char *chosen = getenv("GPUBENCH_WORKER");
    if (chosen && *chosen)
        return format_text("%s%s", strchr(chosen, '/') ? "" : "./", chosen);
    char *own_path = realpath("/proc/self/exe", NULL);
    char *program = format_text("%s/gpubench-worker", own_path ? dirname(own_path) : "/proc/self");
    free(own_path);
    return program;
}

void workers_open(struct workers *workers, struct loop *loop) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    double host_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    *workers = (struct workers){.loop = loop,
                                .program = find_program(),
                                .memory_bytes_max = (uint64_t)(DEFAULT_MEMORY_SHARE * host_bytes),
                                .exits = {.fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
                                          .events = POLLIN,
                                          .deadline = INFINITY,
                                          .ready = reap,
                                          .context = workers}};
    loop_add(loop, &workers->exits);
}

bool workers_configure(struct workers *workers, const char *lock_folder, const char *memory_mib,
                       struct error *error) {
    workers->lock_folder = lock_folder;
    if (memory_mib) {
        int64_t mebibytes = 0;
        if (!parse_whole(memory_mib, "--job-memory, in MiB,", 1, INT32_MAX, &mebibytes, error))
            return false;
        workers->memory_bytes_max = (uint64_t)mebibytes << 20;
    }
    return !lock_folder || folder_create(lock_folder, error);
}

void workers_close(struct workers *workers) {
    for (struct worker *worker = LIST_FIRST(&workers->running), *next; worker; worker = next) {
        next = LIST_NEXT(worker, link);
        if (worker->task.done)
            continue;
        worker_dismiss(worker);
        worker_conclude(worker);
    }
    loop_remove(&workers->exits);
    close(workers->exits.fd);
    for (struct stuck_worker *stuck = LIST_FIRST(&workers->stuck), *next; stuck; stuck = next) {
        next = LIST_NEXT(stuck, link);
        free(stuck);
    }
    free(workers->program);
}
