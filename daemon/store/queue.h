// A job's life: queued, then running, then done, error or cancelled.
//
// - The table holds exactly the jobs that are queued or running.
// - A job ends exactly once, and each change is announced.
#pragma once

#include "daemon/store/jobs.h"

// Stores a new run's jobs. Attached ones belong to a `gpubench run`, and end with that process.
void queue_add(struct database *database, int64_t run_id, job_array jobs, bool is_attached);
// The job whose turn it is, now running; or NULL. `only_run` is 0 for any.
struct job *queue_claim(struct database *database, const char *device_key, int64_t only_run);
// The job whose turn will come after `running`, unless the queue changes; or NULL.
struct job *queue_foresee(struct database *database, const struct job *running, int64_t only_run);
bool queue_holds_device(struct database *database, const char *device_key, int64_t only_run);
// Keeps a running job's verdict, in case gpubench is killed before the job ends.
void queue_note_verdict(struct database *database, int64_t id, json_t *found);
// Its run goes to the back of this device's line, so that runs take turns.
void queue_yield(struct database *database, int64_t id);
bool queue_holds(struct database *database, int64_t id);
bool queue_holds_run(struct database *database, int64_t run_id);
void queue_end(struct database *database, const struct job *job);

// One job if it is there, or those of a run.
id_array queue_jobs(struct database *database, int64_t job_id, int64_t run_id);
// Those that do not outlive the process that left them: the running and the attached.
id_array queue_orphans(struct database *database);
text_array queue_devices(struct database *database);
id_array queue_jobs_of_device(struct database *database, const char *device_key);
struct queue_counts *queue_count(struct database *database);
