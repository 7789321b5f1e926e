#include "daemon/history/timeline.h"

#include "daemon/base/times.h"
#include "daemon/history/statistics.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SOFTWARE_CHANGES_MAX = 100 };
static const double BAND_DEVIATIONS = 2;

struct drawing {
    struct timeline *timeline;
    point_array points;
    struct pool *pool;
    ARRAY_OF(size_t) level_starts; // among the points
};

static enum change_state state_of(const struct history *history, const struct digest *digest,
                                  const struct change *change) {
    if (change->size > 0)
        return CHANGE_GAIN;
    FOR_EACH (concern, digest->concerns)
        if (concern->kind == CONCERN_SLOWER && concern->blame.first.job_id == change->first.job_id)
            return CHANGE_OPEN;
    FOR_EACH (pardon, history->pardons)
        if (pardon->change == change)
            return CHANGE_ACCEPTED;
    const struct track *track = standing_track(&history->standing, &change->first);
    struct sample now = standing_at_head(&history->standing, track->samples[0]);
    struct ledger ledger = ledger_at(history, &now);
    const struct account *account = &ledger.accounts[change->scope.axis == CAUSE_CARD];
    for (size_t i = 0; i < account->count; i++)
        if (account->dues[i].change == change && !account->is_open)
            return CHANGE_SLIGHT;
        else if (account->dues[i].change == change && digest_is_slower(digest))
            return CHANGE_OPEN;
    return CHANGE_OVER;
}

// Of the typical card, unless the change is one card's.
static double level_after(const struct standing *standing, const struct change *change) {
    struct siblings siblings = siblings_of(standing, NULL);
    const struct track *track = standing_track(standing, &change->first);
    bool is_own = change->scope.axis == CAUSE_CARD || isnan(siblings.centre);
    double level = is_own ? track_offset(standing, track) : siblings.centre;
    for (const struct change *each = standing->changes.items; each <= change; each++)
        if (scope_holds(each->scope, &change->first) && (is_own || each->scope.axis != CAUSE_CARD))
            level += each->size;
    return level;
}

static const struct track *track_of_card(const struct standing *standing, int32_t card_id) {
    FOR_EACH (track, standing->tracks)
        if (track->card_id == card_id)
            return track;
    return NULL;
}

// A card that never ran without the change keeps the fleet's date.
static void date_by_card(const struct standing *standing, struct step *step,
                         struct timeline_plan plan) {
    const struct track *track = track_of_card(standing, plan.card_id);
    struct scope scope = step->change->scope;
    if (!track || scope.axis >= CAUSE_COMMIT || scope_holds(scope, &track->first))
        return;
    const struct point *point = &(struct point){plan.series_id, .at_ms = step->shown.at_ms,
                                                .card_id = plan.card_id, .driver_id = -1};
    while ((point = plan.next_setup(plan.context, point))) {
        struct sample sample = standing_place(standing, point);
        if (scope_holds(scope, &sample)) {
            step->shown.at_ms = point->at_ms;
            step->dated_job_id = point->job_id;
            return;
        }
    }
}

static bool is_chosen(const struct standing *standing, const struct step *step,
                      struct timeline_plan plan) {
    if (step->shown.at_ms < plan.from_ms || (plan.to_ms >= 0 && step->shown.at_ms > plan.to_ms))
        return false;
    const struct track *track = track_of_card(standing, plan.card_id);
    if (!track)
        return !plan.card_id;
    struct sample now = standing_at_head(standing, track->samples[0]);
    return step->blame.card_id == plan.card_id || scope_holds(step->change->scope, &now);
}

static int by_date(const void *one, const void *other) {
    const struct step *first = one, *second = other;
    return first->shown.at_ms != second->shown.at_ms
               ? ORDER_OF(first->shown.at_ms, second->shown.at_ms)
               : ORDER_OF(first->change, second->change);
}

// The step that a slight change continues: the newest of the same cards, if that is slight too.
static struct step *drift_of(const struct standing *standing, step_array steps,
                             const struct change *change, enum change_state state) {
    for (size_t i = steps.count; i-- > 0 && change_is_slight(standing, change);) {
        struct step *step = &steps.items[i];
        if (step->change->scope.card == change->scope.card)
            return change_is_slight(standing, step->change) &&
                           step->change->size * change->size > 0 &&
                           (step->shown.state == CHANGE_ACCEPTED) == (state == CHANGE_ACCEPTED)
                       ? step
                       : NULL;
    }
    return NULL;
}

step_array timeline_steps(const struct history *history, const struct digest *digest,
                          struct timeline_plan plan, struct pool *pool) {
    const struct standing *standing = &history->standing;
    step_array steps = {0};
    FOR_EACH (change, standing->changes) {
        enum change_state state = state_of(history, digest, change);
        struct step *drift = drift_of(standing, steps, change, state);
        if (drift) {
            drift->blame.kind = change->scope.axis == CAUSE_CARD ? CAUSE_CARD : CAUSE_DRIFT;
            drift->blame.kinds = 1U << drift->blame.kind;
            drift->shown.rate_after *= exp(change->size);
            drift->shown.change = drift->shown.rate_after / drift->shown.rate_before - 1;
            continue;
        }
        struct blame blame = blame_of_change(standing, change);
        double after = exp(level_after(standing, change));
        *ARRAY_ADD(pool, steps) =
            (struct step){{blame.first.job_id, blame.first.at_ms, expm1(change->size),
                           after / exp(change->size), after, state, NULL},
                          blame,
                          change,
                          blame.first.job_id};
    }
    size_t kept = 0;
    FOR_EACH (step, steps) {
        // Too little changed there to tell the commit.
        if (step->shown.state == CHANGE_SLIGHT && step->blame.kind == CAUSE_COMMIT) {
            step->blame.kind = CAUSE_DRIFT;
            step->blame.kinds = 1U << CAUSE_DRIFT;
        }
        FOR_EACH (concern, digest->concerns)
            if (concern->kind == CONCERN_SLOWER &&
                concern->blame.first.job_id == step->shown.job_id)
                step->blame = concern->blame;
        date_by_card(standing, step, plan);
        if (is_chosen(standing, step, plan))
            steps.items[kept++] = *step;
    }
    steps.count = kept;
    ARRAY_SORT(steps, by_date);
    return steps;
}

static bool has_taken(const struct point *point, const struct step *step) {
    const struct mark *before = &step->blame.before;
    return point->job_id == step->dated_job_id ||
           (point->at_ms > step->shown.at_ms &&
            (step->blame.kind != CAUSE_DRIVER || point->driver_id != before->setup[CAUSE_DRIVER]));
}

static void add_level(struct drawing *drawing, size_t first, size_t end, struct timeline_plan plan,
                      double *rates) {
    size_t count = 0, start = 0;
    int64_t to_ms = 0;
    for (size_t i = first; i < end; i++) {
        const struct point *point = &drawing->points.items[i];
        if (point->status > POINT_SOUND_MAX ||
            line_of_branch(plan.lines, point->branch_id) != plan.line)
            continue;
        start = count ? start : i;
        rates[count++] = point->rate;
        to_ms = point->at_ms;
    }
    if (!count)
        return;
    double rate = median_of(rates, count), band = exp(BAND_DEVIATIONS * drawing->timeline->noise);
    *ARRAY_ADD(drawing->pool, drawing->level_starts) = start;
    *ARRAY_ADD(drawing->pool, drawing->timeline->levels) =
        (struct level){drawing->points.items[start].at_ms, to_ms, rate, rate / band, rate * band};
}

static bool are_of_one_card(point_array points, size_t first) {
    for (size_t i = first; i + 1 < points.count; i++)
        if (points.items[i].card_id != points.items[i + 1].card_id)
            return false;
    return true;
}

// One card among several starts no level of the series.
static void add_levels(struct drawing *drawing, step_array steps, struct timeline_plan plan) {
    double *rates = pool_allocate(drawing->pool, drawing->points.count + 1, sizeof *rates);
    size_t first = 0;
    FOR_EACH (step, steps) {
        bool is_shared = step->blame.kind != CAUSE_CARD && step->blame.kind != CAUSE_POWER_LIMIT;
        size_t end = first;
        while (end < drawing->points.count && !has_taken(&drawing->points.items[end], step))
            end++;
        if (end == drawing->points.count ||
            !(is_shared || are_of_one_card(drawing->points, end ? end - 1 : 0)))
            continue;
        add_level(drawing, first, end, plan, rates);
        first = end;
    }
    add_level(drawing, first, drawing->points.count, plan, rates);
}

static void add_bunch(struct drawing *drawing, point_array window, enum point_status status,
                      double *rates) {
    size_t rated = 0;
    struct bunch bunch = {.status = status, .low = NAN, .high = NAN};
    FOR_EACH (point, window)
        if (point->status == status) {
            rates[rated] = point->rate;
            rated += !isnan(point->rate);
            bunch.count++;
            bunch.low = fmin(bunch.low, point->rate);
            bunch.high = fmax(bunch.high, point->rate);
        }
    if (!bunch.count)
        return;
    bunch.rate = rated ? lower_median_of(rates, rated) : NAN;
    const struct point *typical = window.items;
    while (typical->status != status || islessgreater(typical->rate, bunch.rate))
        typical++;
    bunch.job_id = typical->job_id;
    bunch.at_ms = typical->at_ms;
    bunch.card_id = typical->card_id;
    *ARRAY_ADD(drawing->pool, drawing->timeline->points) = bunch;
}

static int oldest_first(const void *one, const void *other) {
    const struct bunch *first = one, *second = other;
    return first->at_ms != second->at_ms ? ORDER_OF(first->at_ms, second->at_ms)
                                         : ORDER_OF(first->job_id, second->job_id);
}

// Each status is thinned apart, so that one wrong result among thousands still shows. A window also
// ends at a change point, so that a short level has a point of its own.
static void add_bunches(struct drawing *drawing, size_t wanted) {
    struct timeline *timeline = drawing->timeline;
    assert(wanted > 0);
    size_t count = drawing->points.count, windows = count < wanted ? count : wanted;
    double *rates = pool_allocate(drawing->pool, count / wanted + 1, sizeof *rates);
    for (size_t first = 0, window = 1, level = 1; first < count;) {
        size_t window_end = window * count / windows;
        size_t level_end =
            level < drawing->level_starts.count ? drawing->level_starts.items[level] : SIZE_MAX;
        size_t end = level_end < window_end ? level_end : window_end;
        for (enum point_status status = 0; status < POINT_STATUS_COUNT; status++)
            add_bunch(drawing, (point_array){drawing->points.items + first, end - first, 0}, status,
                      rates);
        window += end == window_end;
        level += end == level_end;
        first = end;
    }
    ARRAY_SORT(timeline->points, oldest_first);
}

static bool is_same_software(const int32_t one[2], const int32_t other[2]) {
    return one[0] == other[0] && one[1] == other[1];
}

// Cards that make the same change, as in a rollout, are counted under the first. A new card counts
// only if it brings software that is new.
static void add_software_changes(struct drawing *drawing) {
    struct timeline *timeline = drawing->timeline;
    size_t card_limit = 1;
    FOR_EACH (point, drawing->points)
        card_limit = (size_t)point->card_id < card_limit ? card_limit : (size_t)point->card_id + 1;
    struct {
        const struct point *point;
    } *newest = pool_allocate(drawing->pool, card_limit, sizeof *newest);
    FOR_EACH (point, drawing->points) {
        const struct point *own = newest[point->card_id].point, *first = drawing->points.items;
        const struct point *before = own ? own : point > first ? point - 1 : point;
        newest[point->card_id].point = point;
        struct software_change found = {point->job_id,
                                        point->at_ms,
                                        1,
                                        {before->driver_id, before->toolkit_id},
                                        {point->driver_id, point->toolkit_id},
                                        {0}};
        if (is_same_software(found.from, found.to))
            continue;
        bool is_counted =
            !own && is_same_software(found.to, (int32_t[]){first->driver_id, first->toolkit_id});
        FOR_EACH (known, timeline->software_changes) {
            bool is_same = is_same_software(known->to, found.to) &&
                           (!own || is_same_software(known->from, found.from));
            known->cards += is_same && own;
            is_counted |= is_same;
        }
        if (is_counted)
            continue;
        if (timeline->software_changes.count == SOFTWARE_CHANGES_MAX)
            memmove(timeline->software_changes.items, timeline->software_changes.items + 1,
                    --timeline->software_changes.count * sizeof found);
        *ARRAY_ADD(drawing->pool, timeline->software_changes) = found;
    }
}

void timeline_draw(struct timeline *timeline, const struct history *history, step_array steps,
                   point_array points, struct timeline_plan plan, struct pool *pool) {
    struct drawing drawing = {timeline, points, pool, {0}};
    FOR_EACH (point, points)
        if (point->status == POINT_GOOD &&
            line_of_branch(plan.lines, point->branch_id) != plan.line)
            point->status = POINT_BRANCH;
    timeline->total = (int64_t)points.count;
    timeline->noise = history->standing.head.noise;
    add_levels(&drawing, steps, plan);
    add_bunches(&drawing, plan.points_wanted);
    add_software_changes(&drawing);
}

struct series *series_leading(struct series *series, size_t count) {
    struct series *newest = series, *longest = NULL;
    for (struct series *each = series; each < series + count; each++)
        if (each->is_gpu != newest->is_gpu ? each->is_gpu : each->latest_ms > newest->latest_ms)
            newest = each;
    for (struct series *each = series; each < series + count; each++)
        if (each->is_gpu == newest->is_gpu && each->latest_ms > newest->latest_ms - DAY_MS &&
            (!longest || each->results > longest->results))
            longest = each;
    return longest;
}
