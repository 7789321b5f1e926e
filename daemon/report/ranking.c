#include "daemon/report/ranking.h"

#include "daemon/history/lead.h"
#include "daemon/report/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WAY_BYTES_MAX = 1000 };

// The correct jobs of one way.
struct rival {
    const char *way;
    job_array jobs;
    double rate;
};

static int fastest_of_each_work_first(const void *left, const void *right) {
    const struct rank_entry *one = left, *other = right;
    if (one->group != other->group)
        return ORDER_OF(one->group, other->group);
    return one->speed != other->speed ? ORDER_OF(other->speed, one->speed)
                                      : ORDER_OF(one->job, other->job);
}

static int fastest_first(const void *one, const void *other) {
    return ORDER_OF(((const struct rival *)other)->rate, ((const struct rival *)one)->rate);
}

static const char *variant_key(const struct job *job, struct pool *pool) {
    return pool_text(pool, "%s\n%s", job->work.workload, job->work.variant);
}

// For each variant_key, the tuning that all its jobs have alike.
static json_t *constant_tuning(struct report report) {
    json_t *constant = pool_keep_json(report.pool, json_object()), *value = NULL;
    FOR_EACH (job, report.jobs) {
        const char *key = variant_key(job, report.pool), *name = NULL;
        json_t *so_far = member(constant, key), *alike = json_object();
        json_object_foreach (job->work.tuning, name, value)
            if (!so_far || json_equal(member(so_far, name), value))
                json_object_set(alike, name, value);
        json_object_set_new(constant, key, alike);
    }
    return constant;
}

// "tiled block=128"
static const char *way_of(const struct job *job, const json_t *constant, struct pool *pool) {
    char way[WAY_BYTES_MAX] = "";
    append_text(way, sizeof way, "%s", job->work.variant);
    const json_t *unswept = member(constant, variant_key(job, pool)), *value = NULL;
    const char *name = NULL;
    json_object_foreach (job->work.tuning, name, value)
        if (!member(unswept, name))
            append_text(way, sizeof way, " %s=%s", name, text_of_setting(pool, value));
    return pool_text(pool, "%s", way);
}

// "noise/octaves=4"
static const char *titled(struct report report, const char *name, struct work work) {
    work.tuning = NULL;
    const char *settings = work_settings(report, &work, NULL);
    return pool_text(report.pool, "%s%s%s", name, *settings ? "/" : "", settings);
}

// Shared parameters say what the work is, and the others belong to the way: "b/fast/tile=8".
static void enter_contest(struct report report, struct rank_entry *entry, const json_t *shared) {
    struct pool *pool = report.pool;
    const struct work *work = &entry->job->work;
    struct work common = contest_work(entry->job, shared, pool), own = *work;
    own.params = pool_keep_json(pool, json_object());
    own.cache = NULL;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (work->params, name, value)
        if (!json_object_get(common.params, name))
            json_object_set(own.params, name, value);
    entry->work = work_key(&common, pool);
    common.workload = work->workload; // whose defaults the title leaves out
    entry->title = titled(report, contest_name(entry->job), common);
    entry->way = titled(report, pool_text(pool, "%s/%s", work->workload, entry->way), own);
}

static double uploaded_bytes(const struct rank_entry *entry) {
    bool counts = entry->speed > 0 && contest_name(entry->job);
    return counts ? member_number(entry->job->result.setup, "upload_bytes") : 0;
}

static void compare_memory(struct rank_entry *rivals, size_t count, struct pool *pool) {
    double least = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (uploaded_bytes(&rivals[i]) > 0)
            least = fmin(least, uploaded_bytes(&rivals[i]));
    for (struct rank_entry *entry = rivals; entry < rivals + count; entry++)
        if (uploaded_bytes(entry) > 0) {
            entry->memory = text_with_prefix(pool, uploaded_bytes(entry), "B");
            entry->memory_ratio = pool_text(pool, "%.2fx", uploaded_bytes(entry) / least);
        }
}

static void add_lead(struct report report, struct ranking *ranking, size_t first, size_t end) {
    struct pool *pool = report.pool;
    ARRAY_OF(struct rival) rivals = {0};
    json_auto_t *places = json_object();
    for (size_t i = first; i < end && ranking->entries.items[i].speed > 0; i++) {
        const struct rank_entry *entry = &ranking->entries.items[i];
        size_t place = first_place(places, entry->way, rivals.count);
        struct rival *own = place < rivals.count ? &rivals.items[place] : ARRAY_ADD(pool, rivals);
        own->way = entry->way;
        struct job job = *entry->job;
        job.result.rate = POOL_NEW(pool, struct result_rate, .value = entry->speed);
        *ARRAY_ADD(pool, own->jobs) = job;
    }
    if (rivals.count < 2)
        return;
    FOR_EACH (rival, rivals)
        rival->rate = side_rate(rival->jobs, pool);
    ARRAY_SORT(rivals, fastest_first);
    struct lead lead = lead_of(rivals.items[0].jobs, rivals.items[1].jobs, pool);
    *ARRAY_ADD(pool, ranking->leads) = pool_text(
        pool, "%s: %s leads %s by %.1f%%, %s", ranking->entries.items[first].title,
        rivals.items[0].way, rivals.items[1].way, 100 * lead.change,
        lead.is_doubtful ? "but a doubtful timing cannot tell that from noise"
                         : pool_text(pool, "which is %s the noise of %.1f%%",
                                     lead.is_beyond_noise ? "beyond" : "within", 100 * lead.noise));
}

struct ranking rank_jobs(struct report report) {
    struct ranking ranking = {0};
    bool names_devices = jobs_span_devices(report.jobs);
    const json_t *constant = constant_tuning(report),
                 *shared = contests_shared_params(report.jobs, report.pool);
    const char **ways = pool_allocate(report.pool, report.jobs.count, sizeof *ways);
    json_auto_t *groups = json_object();
    FOR_EACH (job, report.jobs) {
        size_t place = ranking.entries.count;
        struct rank_entry *entry = ARRAY_ADD(report.pool, ranking.entries);
        *entry = (struct rank_entry){job,
                                     .memory = "",
                                     .memory_ratio = "",
                                     .title = titled(report, job->work.workload, job->work),
                                     .work = work_key(&job->work, report.pool),
                                     .way = way_of(job, constant, report.pool),
                                     .speed = job_speed(job)};
        if (contest_name(job))
            enter_contest(report, entry, shared);
        const char *way = ways[place] = entry->way;
        if (names_devices)
            entry->way = pool_text(report.pool, "%s on %s", way, device_word(job));
        entry->group = first_place(groups, entry->work, place);
        ranking.has_rivals |= strcmp(ways[entry->group], way) != 0;
    }
    if (!ranking.has_rivals)
        return ranking;
    ARRAY_SORT(ranking.entries, fastest_of_each_work_first);
    struct rank_entry *entries = ranking.entries.items;
    for (size_t first = 0, end = 0; first < ranking.entries.count; first = end) {
        for (; end < ranking.entries.count && entries[end].group == entries[first].group; end++)
            if (entries[end].speed > 0)
                entries[end].share_of_best = entries[end].speed / entries[first].speed;
        compare_memory(entries + first, end - first, report.pool);
        add_lead(report, &ranking, first, end);
    }
    return ranking;
}
