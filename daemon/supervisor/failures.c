// Why a worker fails: how it exited, or which limit it passed.
#include "daemon/supervisor/process.h"
#include "daemon/supervisor/worker.h"

#include <string.h>
#include <sys/wait.h>

// What a shell exits with when it cannot run the program that it was to become.
enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };

// As the end of a sentence.
static const char *in_stage(const struct worker *worker, char text[static 48]) {
    *text = '\0';
    if (worker->end.stage)
        append_text(text, 48, ", in the stage '%s'", stage_names[worker->end.stage]);
    return text;
}

void worker_judge_exit(struct worker *worker, int status) {
    struct error *failure = &worker->end.error;
    char stage[48];
    in_stage(worker, stage);
    if (worker->reported.code[0]) {
        *failure = worker->reported;
    } else if (WIFSIGNALED(status)) {
        error_set(failure, ERROR_CRASHED, "the worker died of signal %d (%s)%s%s", WTERMSIG(status),
                  strsignal(WTERMSIG(status)), stage,
                  WTERMSIG(status) == SIGKILL ? "; the host may have run out of memory" : "");
    } else if (WEXITSTATUS(status) == EXIT_OUT_OF_MEMORY) {
        error_set(failure, ERROR_MEMORY, "the worker ran out of memory%s", stage);
    } else if (worker->task.wrapper.count && WEXITSTATUS(status)) {
        error_set(failure, ERROR_IO, "%.200s exited with status %d%s",
                  worker->task.wrapper.items[0], WEXITSTATUS(status),
                  worker->end.result ? "" : stage);
    } else if (!worker->end.result) {
        worker->end.is_unfit = !worker->end.stage && (WEXITSTATUS(status) == EXIT_NOT_RUNNABLE ||
                                                      WEXITSTATUS(status) == EXIT_NOT_FOUND);
        error_set(failure, ERROR_CRASHED, "the worker exited with status %d and no result%s",
                  WEXITSTATUS(status), stage);
    }
}

// Resident memory is watched because a resource limit would count the driver's reservations too.
bool worker_is_within_limits(const struct worker *worker, struct error *cause) {
    uint64_t bytes_max = worker->workers->memory_bytes_max;
    double now = monotonic_seconds(), silence_s = worker->task.soak_silence_s;
    char stage[48];
    in_stage(worker, stage);
    if (now >= worker->started_at + worker->task.timeout_s)
        return FAIL(cause, ERROR_TIMEOUT, "stopped at the time limit of %g s%s",
                    worker->task.timeout_s, stage);
    if (worker->end.stage == STAGE_SOAK && silence_s > 0 && now - worker->progressed_at > silence_s)
        return FAIL(cause, ERROR_TIMEOUT, "stopped after a launch had hung for %g s%s", silence_s,
                    stage);
    if (worker->task.reads_input && process_resident_bytes(worker->process.pid) > bytes_max)
        return FAIL(cause, ERROR_MEMORY, "stopped at the memory limit of %llu MiB (--job-memory)%s",
                    (unsigned long long)bytes_max >> 20, stage);
    return true;
}
