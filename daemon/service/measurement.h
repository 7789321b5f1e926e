// One go of a worker at a job: what it is asked, what its end amounts to, and how that is stored.
#pragma once

#include "daemon/store/store.h"
#include "daemon/supervisor/probes.h"

struct measurement {
    const char *preview_path, *diff_path; // drafts
    plugin_array plugins;
    struct job job; // as it ended
    bool is_dumped, is_cut_short;
    bool can_rerun, needs_rerun;
    bool is_bare; // the store has rejected it with its point and its pictures
    // Of a pair: the order in the round at hand, and the shared libraries that its first loaded.
    bool base_is_first;
    json_t *libraries;
};

// Starts afresh.
void measurement_begin(struct measurement *measurement, const struct job *job,
                       const struct catalogue *catalogue, const char *files, struct pool *pool);
// The part of a request that says what is computed.
json_t *measurement_work(const struct job *job, const char *files, struct pool *pool);
json_t *measurement_request(const struct measurement *measurement, const struct job *job,
                            const char *files, struct pool *pool);
void measurement_drop_drafts(const struct measurement *measurement);

// Keeps a wrong verdict of a job that is still running.
void measurement_note(struct store *store, const struct job *job, json_t *verdict);
void measurement_conclude(struct measurement *measurement, const struct job *job,
                          const struct worker_end *end, struct pool *pool);

// Stores nothing if the job needs a rerun. It may be tried again.
void measurement_store(struct database *database, const struct catalogue *catalogue,
                       struct measurement *measurement);
// After that has failed: returns whether it has changed something that lets another try succeed.
bool measurement_make_way(struct measurement *measurement, const struct error *failure,
                          const char *files, struct pool *pool);
