#include "daemon/service/views.h"

#include "daemon/base/limits.h"
#include "daemon/base/times.h"
#include "daemon/history/outcome.h"
#include "daemon/history/timeline.h"
#include "daemon/service/accepting.h"
#include "daemon/service/filing.h"
#include "daemon/service/histories.h"
#include "daemon/service/mending.h"
#include "daemon/store/cards.h"
#include "daemon/store/jobs.h"
#include "daemon/store/points.h"
#include "daemon/store/queue.h"
#include "daemon/store/series.h"
#include "daemon/store/validations.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { RECENT_DAYS = 7, OLD_DAYS = 14, SPARKLINE_RESULTS = 20 };

const char *page_cut(size_t *count, const struct query *query, struct pool *pool) {
    if (*count <= (size_t)query->limit)
        return NULL;
    *count = (size_t)query->limit;
    return pool_text(pool, "%" PRId64, query->cursor + query->limit);
}

static void sum_up(struct run *run, struct summary summary, struct pool *pool) {
    run->summary = pool_copy(pool, &summary, sizeof summary);
    run->state = summary_state(&summary);
    run->passed = state_has_ended(run->state) ? json_boolean(summary_passes(&summary)) : NULL;
}

struct run *view_run(struct database *database, int64_t id) {
    struct run *run = runs_get(database, id);
    if (run)
        sum_up(run, jobs_summary(run->jobs), database->pool);
    return run;
}

// A sweep ends with the last of each list, so its last job differs from its first in all of them.
static void name_swept(struct database *database, struct run *run) {
    const struct job *last = jobs_get_brief(database, runs_last_job(database, run->id));
    json_t *firsts[] = {run->first.params, run->first.tuning}, *value = NULL;
    const char *name = NULL;
    for (size_t i = 0; last && i < COUNT_OF(firsts); i++)
        json_object_foreach (firsts[i], name, value) {
            const json_t *other = member(i ? last->work.tuning : last->work.params, name);
            if (other && !json_is_null(value) && !json_equal(value, other))
                *ARRAY_ADD(database->pool, run->swept) = name;
        }
}

run_array view_runs(struct database *database, const struct query *query) {
    run_array runs = runs_list(database, query);
    FOR_EACH (run, runs) {
        struct summary summary = {0};
        gist_array gists = runs_gists(database, run->id);
        FOR_EACH (gist, gists)
            summary_add(&summary, *gist);
        sum_up(run, summary, database->pool);
        if (run->workloads.count == 1 && summary.jobs > 1)
            name_swept(database, run);
        const struct job *failed =
            summary.wrong || summary.errors || summary.unhealthy
                ? jobs_get_brief(database, runs_first_failure(database, run->id))
                : NULL;
        run->failure = failed ? job_failure(failed, database->pool) : NULL;
    }
    return runs;
}

static bool is_old(const struct latest *latest) {
    return latest && latest->at_ms < time_now_ms() - OLD_DAYS * DAY_MS;
}

// Its latest result is the first main branch's, or failing that any branch's. Without `lines`, it
// gets only what the gauges show.
static void complete_series(struct database *database, struct series *series,
                            outlook_array outlooks, const struct lines *lines) {
    FOR_EACH (outlook, outlooks) {
        series->is_slower |= digest_is_slower(&outlook->digest);
        if (!series->latest && outlook->digest.head.latest.job_id)
            series->latest = &outlook->digest.head.latest;
    }
    series->is_unjudged = outlooks_are_unjudged(outlooks);
    const struct point *point = series->latest ? NULL : points_newest(database, series->id);
    if (point)
        series->latest =
            POOL_NEW(database->pool, struct latest, point->job_id, point->at_ms, point->rate,
                     .change = NAN, .threshold = NAN, .outcome = point->outcome,
                     .status = point->status == POINT_GOOD ? POINT_BRANCH : point->status);
    if (series->latest)
        series_describe_latest(database, series->latest, lines);
    series->is_old = is_old(series->latest);
    if (!lines)
        return;
    series_show_tuning(series, database->pool);
    series->sparkline =
        points_recent_rates(database, series->id, branches_of(lines, 0), SPARKLINE_RESULTS);
    ARRAY_REVERSE(series->sparkline);
}

struct series *view_series(struct database *database, int64_t id) {
    struct series *series = series_get(database, id);
    struct lines lines = lines_get(database);
    if (series)
        complete_series(database, series, outlooks_read(database, id, false), &lines);
    return series;
}

// One of another branch counts only where there is no other.
static const struct point *newest_counting(point_array points, const struct lines *lines) {
    const struct point *newest = NULL;
    bool has_main = false;
    FOR_EACH (point, points) {
        bool is_main = line_of_branch(lines, point->branch_id) == 0;
        if (point->status == POINT_EXCLUDED || (has_main && !is_main))
            continue;
        newest = point;
        has_main = is_main;
    }
    return newest;
}

void narrow_series(struct database *database, struct series *series, point_array points,
                   const char *card) {
    struct lines lines = lines_get(database);
    const struct point *newest = newest_counting(points, &lines);
    if (!newest || !series->latest || newest->job_id != series->latest->job_id)
        series->latest = newest ? job_as_latest(database, newest->job_id) : NULL;
    if (series->latest)
        series_describe_latest(database, series->latest, true);
    series->is_old = is_old(series->latest);
    if (!card || !series->is_slower)
        return;
    series->is_slower = false;
    outlook_array outlooks = outlooks_read(database, series->id, false);
    FOR_EACH (outlook, outlooks)
        FOR_EACH (concern, outlook->digest.concerns)
            series->is_slower |=
                concern->kind == CONCERN_SLOWER && newest && concern->card_id == newest->card_id;
}

series_array view_gauged_series(struct database *database) {
    series_array all = series_list(database, &(struct query){.limit = INT32_MAX});
    FOR_EACH (series, all)
        complete_series(database, series, outlooks_read(database, series->id, false), NULL);
    return all;
}

static const struct point *next_setup(void *database, const struct point *from) {
    return points_next_setup(database, from);
}

static step_array read_steps(struct database *database, const struct history *history,
                             int64_t series_id, struct timeline_plan plan) {
    plan.series_id = series_id;
    plan.next_setup = next_setup;
    plan.context = database;
    struct digest digest = digest_of(history, cards_retired(database), database->pool);
    step_array steps = timeline_steps(history, &digest, plan, database->pool);
    FOR_EACH (step, steps)
        step->shown.cause = history_cause(database, &step->blame, series_id, database->pool);
    return steps;
}

struct chronicles *view_chronicles(struct database *database, const struct query *query) {
    struct chronicles *page =
        POOL_NEW(database->pool, struct chronicles, series_list(database, query), NULL);
    struct lines lines = lines_get(database);
    if (page->series.count > (size_t)query->limit)
        page->next =
            pool_text(database->pool, "%" PRId64, page->series.items[--page->series.count - 1].id);
    FOR_EACH (series, page->series) {
        complete_series(database, series, outlooks_read(database, series->id, false), &lines);
        for (int line = 0; query->with_changes && line < (int)lines.names.count; line++) {
            step_array steps =
                read_steps(database, history_read(database, series, &lines, line), series->id,
                           (struct timeline_plan){.from_ms = -1, .to_ms = -1});
            FOR_EACH (step, steps)
                *ARRAY_ADD(database->pool, series->changes) = step->shown;
        }
    }
    return page;
}

// A card and a commit may be given as they are shown: cut short.
static struct query with_whole_names(struct database *database, const struct query *query) {
    struct query whole = *query;
    if (query->card)
        whole.card = complete_name(database, SIDE_CARD, query->card);
    if (texts_equal(query->label_key, "commit"))
        whole.label_value = complete_name(database, SIDE_COMMIT, query->label_value);
    return whole;
}

job_array view_jobs(struct database *database, const struct query *query) {
    struct query whole = with_whole_names(database, query);
    if (query->card && query->device_key)
        database_refuse(database, ERROR_INVALID, "give either 'card' or 'device'");
    if (query->card)
        whole.device_key = whole.card;
    return jobs_list(database, &whole);
}

static circumstance_array software_of(struct database *database, const int32_t ids[2]) {
    const struct circumstance software[] = {{CIRCUMSTANCE_DRIVER, names_text(database, ids[0])},
                                            {CIRCUMSTANCE_TOOLKIT, names_text(database, ids[1])}};
    return (circumstance_array){pool_copy(database->pool, software, sizeof software), 2, 2};
}

static void name_things(struct database *database, struct timeline *timeline, step_array steps) {
    int64_t id = timeline->series->id;
    FOR_EACH (step, steps)
        *ARRAY_ADD(database->pool, timeline->change_points) = step->shown;
    FOR_EACH (bunch, timeline->points) {
        const struct point *point = points_find(database, id, bunch->at_ms, bunch->job_id);
        if (!point)
            continue;
        bunch->outcome = point->outcome;
        bunch->card = cards_uuid(database, bunch->card_id);
        bunch->commit = names_text(database, point->commit_id);
        bunch->branch = names_text(database, point->branch_id);
        bunch->driver = names_text(database, point->driver_id);
    }
    FOR_EACH (change, timeline->software_changes)
        change->differs = circumstances_differ(software_of(database, change->from),
                                               software_of(database, change->to), database->pool);
}

struct timeline *view_timeline(struct database *database, const struct query *asked) {
    struct query query = with_whole_names(database, asked);
    struct timeline *timeline = shape_create(&timeline_shape, database->pool);
    struct lines lines = lines_get(database);
    const struct series *series = timeline->series = view_series(database, query.id);
    if (!series || database_failed(database))
        return NULL;
    point_array points = points_select(database, &query, SERIES_RESULTS_MAX + 1);
    struct timeline_plan plan = {query.points ? (size_t)query.points : SERIES_POINTS_DEFAULT,
                                 query.from_ms, query.to_ms, .lines = &lines};
    if (points.count > SERIES_RESULTS_MAX) {
        plan.from_ms = timeline->earlier_ms = points.items++->at_ms;
        points.count--;
    }
    if (query.card || query.label_key || query.from_ms >= 0 || query.to_ms >= 0)
        narrow_series(database, timeline->series, points, query.card);
    if (query.card)
        plan.card_id = points.count ? points.items[0].card_id : -1;
    int line = texts_equal(query.label_key, "branch")
                   ? line_of_branch(&lines, names_find(database, query.label_value))
                   : 0;
    plan.line = line == NO_LINE ? 0 : line;
    const struct history *history = history_read(database, series, &lines, plan.line);
    step_array steps = read_steps(database, history, series->id, plan);
    timeline_draw(timeline, history, steps, points, plan, database->pool);
    name_things(database, timeline, steps);
    timeline->branch = history->branch;
    timeline->acceptances = acceptances_shown(database, series->id);
    return timeline;
}

point_row_array view_points(struct database *database, const struct query *asked) {
    struct query query = with_whole_names(database, asked);
    struct lines lines = lines_get(database);
    point_row_array rows = points_select_rows(database, &query, SERIES_RESULTS_MAX);
    FOR_EACH (row, rows)
        if (row->status == POINT_GOOD && line_of_branch(&lines, row->branch_id) == NO_LINE)
            row->status = POINT_BRANCH;
    return rows;
}

struct survey read_survey(struct database *database, const struct query *query, bool with_places) {
    return (struct survey){cards_list(database),
                           outlooks_read(database, 0, with_places),
                           troubles_open(database),
                           lines_get(database),
                           time_now_ms(),
                           query->silent_after_s,
                           validations_open(database)};
}

struct fleet *view_fleet(struct database *database, const struct query *query) {
    struct survey survey = read_survey(database, query, true);
    return fleet_rank(&survey, query->model, database->pool);
}

static void add_alert(struct database *database, struct overview *overview, struct notice notice) {
    struct alert alert = notice.alert;
    if (alert.validation_id) {
        *ARRAY_ADD(database->pool, overview->attention) = alert;
        return;
    }
    const struct job *job = jobs_get(database, alert.job_id);
    if (!job)
        return;
    alert.workload = job->work.workload;
    alert.variant = job->work.variant;
    alert.device_name = job->device->name;
    alert.card = device_key(job->device);
    alert.branch = alert.branch ? alert.branch : job_label(job, "branch");
    if (notice.blame) {
        alert.cause = history_cause(database, notice.blame, alert.series_id, database->pool);
        alert.message = pool_text(database->pool, "it is %.1f%% slower; the cause is %s",
                                  -100 * alert.change, alert.cause->text);
    }
    alert.message = alert.message ? alert.message : job_failure(job, database->pool);
    *ARRAY_ADD(database->pool, overview->attention) = alert;
}

// Google Benchmark names each case of a benchmark, as in BM_Copy/4096. They share one tile.
static bool are_of_one_family(const char *one, const char *other) {
    size_t length = strcspn(one, "/");
    return length == strcspn(other, "/") && strncmp(one, other, length) == 0;
}

static void add_tiles(struct database *database, struct overview *overview, series_array all) {
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        const char *name = all.items[first].work.workload;
        while (end < all.count && are_of_one_family(all.items[end].work.workload, name))
            end++;
        name = pool_text(database->pool, "%.*s", (int)strcspn(name, "/"), name);
        struct series *series =
            view_series(database, series_leading(all.items + first, end - first)->id);
        if (!series)
            return;
        *ARRAY_ADD(database->pool, overview->workloads) = (struct tile){
            name, (int64_t)(end - first), series_preview_job(database, series->id), series};
    }
}

struct overview *view_overview(struct database *database, const struct query *query) {
    struct survey survey = read_survey(database, query, false);
    series_array all = series_outlines(database);
    if (database_failed(database))
        return NULL;
    int64_t since_ms =
        query->since_ms >= 0 ? query->since_ms : survey.now_ms - RECENT_DAYS * DAY_MS;
    notice_array notices = attention_gather(&survey, all, since_ms, database->pool);
    struct overview *overview = shape_create(&overview_shape, database->pool);
    for (enum alert_kind kind = 0; kind < ALERT_KINDS; kind++)
        ARRAY_ADD(database->pool, overview->totals)->kind = alert_kind_names[kind];
    int64_t position = 0, end = query->cursor + (query->limit ? query->limit : PAGE_ALERTS_DEFAULT);
    FOR_EACH (notice, notices) {
        overview->totals.items[notice->alert.kind].alerts++;
        if (query->kind && !texts_equal(query->kind, alert_kind_names[notice->alert.kind]))
            continue;
        if (position >= query->cursor && position < end)
            add_alert(database, overview, *notice);
        position++;
    }
    overview->next = position > end ? pool_text(database->pool, "%" PRId64, end) : NULL;
    add_tiles(database, overview, all);
    overview->jobs = queue_count(database);
    return overview;
}
