#include "daemon/store/queue.h"

#include <assert.h>

#define NEXT_TURN "SELECT coalesce(max(turn), 0) + 1 FROM queue"

static void announce(struct database *database, const struct job *job) {
    database_announce(database,
                      (struct event){EVENT_JOB, job->id, job->run_id, .state = job->state});
}

void queue_add(struct database *database, int64_t run_id, job_array jobs, bool is_attached) {
    int64_t turn = sql_integer(database, SQL(NEXT_TURN));
    FOR_EACH (job, jobs) {
        assert(job->state == JOB_QUEUED);
        job->run_id = run_id;
        jobs_insert(database, job);
        sql_run(database, SQL("INSERT INTO queue (job_id, run_id, device_key, turn, is_attached,"
                              " scene_sha256) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                              job->id, run_id, device_key(job->device), turn, is_attached,
                              job->work.scene ? job->work.scene->sha256 : NULL));
        announce(database, job);
    }
}

struct job *queue_claim(struct database *database, const char *device_key, int64_t only_run) {
    int64_t id = sql_integer(
        database, SQL("UPDATE jobs SET state = 'running', started_at = " SQL_NOW " WHERE id ="
                      " (SELECT job_id FROM queue WHERE device_key = ?1 AND ?2 IN (0, run_id)"
                      "  ORDER BY turn, job_id LIMIT 1) RETURNING id",
                      device_key, only_run));
    struct job *job = id ? jobs_get(database, id) : NULL;
    if (job)
        announce(database, job);
    return job;
}

// Other runs go first, since its own will have yielded by then.
struct job *queue_foresee(struct database *database, const struct job *running, int64_t only_run) {
    int64_t id = 0;
    for (int is_own = only_run != 0; is_own <= 1 && !id; is_own++)
        id = sql_integer(database,
                         SQL("SELECT job_id FROM queue WHERE device_key = ?1 AND job_id <> ?2"
                             " AND (run_id = ?3) = ?4 ORDER BY turn, job_id LIMIT 1",
                             device_key(running->device), running->id, running->run_id, is_own));
    return id ? jobs_get(database, id) : NULL;
}

bool queue_holds_device(struct database *database, const char *device_key, int64_t only_run) {
    return sql_integer(
        database, SQL("SELECT 1 FROM queue WHERE device_key = ?1 AND ?2 IN (0, run_id) LIMIT 1",
                      device_key, only_run));
}

void queue_note_verdict(struct database *database, int64_t id, json_t *found) {
    sql_run(database, SQL("UPDATE job_details SET result = ?2 WHERE job_id = ?1"
                          " AND job_id IN (SELECT job_id FROM queue)",
                          id, sql_json(database, json_incref(found))));
}

void queue_yield(struct database *database, int64_t id) {
    sql_run(database, SQL("UPDATE queue SET turn = ?2 WHERE (run_id, device_key) ="
                          " (SELECT run_id, device_key FROM queue WHERE job_id = ?1)",
                          id, sql_integer(database, SQL(NEXT_TURN))));
}

bool queue_holds(struct database *database, int64_t id) {
    return sql_integer(database, SQL("SELECT 1 FROM queue WHERE job_id = ?1", id));
}

bool queue_holds_run(struct database *database, int64_t run_id) {
    return sql_integer(database, SQL("SELECT 1 FROM queue WHERE run_id = ?1 LIMIT 1", run_id));
}

void queue_end(struct database *database, const struct job *job) {
    if (!sql_integer(database, SQL("DELETE FROM queue WHERE job_id = ?1 RETURNING 1", job->id)))
        return;
    jobs_end(database, job);
    announce(database, job);
    if (!queue_holds_run(database, job->run_id))
        database_announce(database, (struct event){EVENT_RUN, .id = job->run_id});
}

id_array queue_jobs(struct database *database, int64_t job_id, int64_t run_id) {
    return sql_integers(
        database, SQL("SELECT job_id FROM queue WHERE job_id = ?1 OR run_id = ?2", job_id, run_id));
}

id_array queue_orphans(struct database *database) {
    return sql_integers(database, SQL("SELECT id FROM queue CROSS JOIN jobs ON id = job_id"
                                      " WHERE is_attached OR state = 'running'"));
}

text_array queue_devices(struct database *database) {
    return sql_texts(database, SQL("SELECT DISTINCT device_key FROM queue"));
}

id_array queue_jobs_of_device(struct database *database, const char *device_key) {
    return sql_integers(database,
                        SQL("SELECT job_id FROM queue WHERE device_key = ?1", device_key));
}

struct queue_counts *queue_count(struct database *database) {
    struct queue_counts *counts = shape_create(&queue_counts_shape, database->pool);
    counts->queued = sql_integer(database, SQL("SELECT count(*) FROM jobs WHERE state = 'queued'"));
    counts->running =
        sql_integer(database, SQL("SELECT count(*) FROM jobs WHERE state = 'running'"));
    return counts;
}
