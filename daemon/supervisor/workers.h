// Worker processes: started, read, timed, killed and reaped, all without blocking the loop.
//
// - A task with a device waits for that device's lock, and its time limit starts once it has it.
//   It fails at once while an earlier worker that could not be killed is still there.
// - All that a worker wrote has been heard before its task is done, however it ended.
// - A process that stays after its job is given only the job that it was told of, and only if no
//   other program waits for the device. Any other task on that device waits until it has gone.
// - Nothing is taken from a worker that speaks another version of the protocol.
#pragma once

#include "daemon/base/loop.h"
#include "daemon/supervisor/messages.h"

struct worker;

struct workers {
    struct loop *loop;
    char *program;
    const char *lock_folder; // or NULL
    uint64_t memory_bytes_max;
    struct watch exits;
    LIST_HEAD(, worker) running;
    LIST_HEAD(, stuck_worker) stuck;
};

struct worker_end {
    json_t *result;  // NULL if it failed, and `error` then says why
    json_t *verdict; // the last that it sent, or NULL
    json_t *interim; // all that it sent of those, the later over the earlier; or NULL
    struct error error;
    enum stage stage;
    double waited_s; // for its device's lock
    bool is_unfit;   // the program could not be started, or is of another version
    bool was_shared; // its process had worked for another job too
};

// What both callbacks are given is borrowed.
struct worker_task {
    json_t *request; // taken
    double timeout_s;
    const char *device_key; // NULL for a task that needs none
    bool reads_input;       // so that --job-memory holds for it
    void (*hear)(void *context, const struct worker_message *message); // optional
    // Called once, from a later turn of the loop. The worker is then gone.
    void (*done)(void *context, const struct worker_end *end);
    void *context;
    text_array wrapper;    // a profiler or the like, to run the worker under
    double soak_silence_s; // how long a launch of a soak may take; 0 for as long as the task
    // Optional: the job that it is, and the one that its request names as "next".
    int64_t job_id, next_job_id;
};

// The program is $GPUBENCH_WORKER, or else gpubench-worker beside this one.
void workers_open(struct workers *workers, struct loop *loop);
// Takes --lock-dir and --job-memory as typed, or NULL. The folder's name must outlive the workers.
bool workers_configure(struct workers *workers, const char *lock_folder, const char *memory_mib,
                       struct error *error);
// NULL unless a worker is stuck on the device.
const char *workers_why_unhealthy(const struct workers *workers, const char *device_key);
void workers_close(struct workers *workers);
void workers_kill_all(struct workers *workers, const char *code, const char *message);

struct worker *worker_start(struct workers *workers, struct worker_task task);
// Its task then fails with this error.
void worker_kill(struct worker *worker, const char *code, const char *message);

// The same, but its task is done before this returns, and not once the process has gone.
void worker_abandon(struct worker *worker, const char *code, const char *message);

// Turns the loop until the task is done, or a signal stops it. The result is in the pool.
json_t *worker_call(struct workers *workers, struct worker_task task, struct pool *pool,
                    struct error *error);
