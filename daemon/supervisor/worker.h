// One worker, as the supervisor's own files see it.
#pragma once

#include "daemon/supervisor/card_lock.h"
#include "daemon/supervisor/workers.h"

#include <sys/types.h>

// One that is STAYING has done its job, and waits for the next.
enum phase { WAITING, RUNNING, STAYING, KILLED, ENDED };

// What a task takes over from the one before, along with the output's descriptor.
struct worker_process {
    pid_t pid;
    int remarks; // what it prints to standard error, or -1 if that goes straight to ours
    int sequels; // where its further requests go, or -1
    bool stops_itself;
};

struct worker {
    struct workers *workers;
    struct worker_task task;
    enum phase phase;
    struct card_lock lock; // open while it waits; the process then holds it
    bool has_waited;
    struct worker_process process;
    double asked_at, started_at, progressed_at;
    struct watch output; // and the time to look at it again
    struct message_reader messages;
    struct worker_end end; // its error is set once it has been given up on
    struct error reported;
    LIST_ENTRY(worker) link;
};

void worker_take_exit(struct worker *worker, int status);
// Ends one whose task is done, and whose process may have stayed.
void worker_dismiss(struct worker *worker);
// Reports its end, unless that is done, and frees it.
void worker_conclude(struct worker *worker);

// Sets its end's error, unless it left with a result.
void worker_judge_exit(struct worker *worker, int status);
// False, with the cause, once it has passed a limit of time or memory.
bool worker_is_within_limits(const struct worker *worker, struct error *cause);

void workers_note_stuck(struct workers *workers, pid_t pid, const char *device_key);
