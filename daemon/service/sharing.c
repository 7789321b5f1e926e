#include "daemon/service/sharing.h"

#include "daemon/store/queue.h"

// It runs only our own code, is not meant to fail, and is soon over.
static bool is_plain(const struct job *job) {
    return job && !job->plugin && !job->pair && !job->fault && !(job->soak_s > 0);
}

// What one file does to its reader must not reach the jobs of another.
static bool read_same_file(const struct work *a, const struct work *b) {
    return a->scene && b->scene ? texts_equal(a->scene->sha256, b->scene->sha256)
                                : !a->scene && !b->scene;
}

struct job *sharing_find_next(struct database *database, const struct job *job,
                              const struct scheduler_options *options) {
    // The cores that a card's timing leaves idle are what a job on the CPU is timed on.
    if (!is_plain(job) || options->wrapper.count ||
        queue_holds_device(database, "cpu", options->only_run))
        return NULL;
    struct job *next = queue_foresee(database, job, options->only_run);
    return is_plain(next) && read_same_file(&job->work, &next->work) ? next : NULL;
}

bool sharing_may_be_to_blame(const struct job *ended, const struct worker_end *end) {
    return end->was_shared && ended->result.verdict != VERDICT_WRONG &&
           (texts_equal(end->error.code, ERROR_CRASHED) ||
            texts_equal(end->error.code, ERROR_MEMORY));
}
