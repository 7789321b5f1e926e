#include "daemon/history/sides.h"

#include "daemon/history/statistics.h"
#include "daemon/history/yardstick.h"

#include <math.h>
#include <stdlib.h>

// What two results can have in common.
enum { SAME_CARD = 1, SAME_CODE = 2, SAME_SETUP = 4 };
// The first of these that any results share is what a row is matched on.
static const unsigned likenesses[] = {SAME_CARD | SAME_CODE | SAME_SETUP,
                                      SAME_CARD | SAME_CODE,
                                      SAME_CARD | SAME_SETUP,
                                      SAME_CODE | SAME_SETUP,
                                      SAME_CARD,
                                      SAME_CODE,
                                      SAME_SETUP,
                                      0};
// A side that goes on in time is taken by a few results, so that later changes stay out of it.
enum { RESULTS_MAX = 30, PASSING_RESULTS = 3, JOBS_LISTED = 500, NOISE_STEPS_MAX = 256 };
enum { SHORT_PAST_MAX = 8 };
static const double MEDIAN_ERROR = 1.25;

static int by_series_newest_first(const void *one, const void *other) {
    const struct point *first = one, *second = other;
    return first->series_id != second->series_id ? ORDER_OF(first->series_id, second->series_id)
                                                 : points_in_order(other, one);
}

side_group_array side_groups(point_array points, struct pool *pool) {
    ARRAY_SORT(points, by_series_newest_first);
    side_group_array groups = {0};
    FOR_EACH (point, points) {
        if (!groups.count || point[-1].series_id != point->series_id)
            ARRAY_ADD(pool, groups)->points.items = point;
        groups.items[groups.count - 1].points.count++;
    }
    return groups;
}

struct entry {
    int32_t key[6];
    int side;
    const struct point *point;
};
typedef ARRAY_OF(struct entry) entry_array;

static int order_of_keys(const struct entry *first, const struct entry *second) {
    for (size_t i = 0; i < COUNT_OF(first->key); i++)
        if (first->key[i] != second->key[i])
            return ORDER_OF(first->key[i], second->key[i]);
    return 0;
}

static int by_key_and_side(const void *one, const void *other) {
    const struct entry *first = one, *second = other;
    int order = order_of_keys(first, second);
    return order                         ? order
           : first->side != second->side ? first->side - second->side
                                         : points_in_order(second->point, first->point);
}

// Results of both sides that are alike, newest first.
struct stratum {
    const struct entry *entries[2];
    size_t counts[2];
};
typedef ARRAY_OF(struct stratum) stratum_array;

struct pairing {
    const struct sides *sides;
    struct sides_source source;
    struct pool *pool;
    point_array points[2];
    unsigned likeness;
    stratum_array strata;
};

static stratum_array stratify(const struct pairing *pairing, unsigned likeness) {
    entry_array entries = {0};
    bool card = likeness & SAME_CARD, code = likeness & SAME_CODE, setup = likeness & SAME_SETUP;
    for (int side = 0; side < 2; side++)
        FOR_EACH (point, pairing->points[side]) {
            int line = line_of_branch(pairing->source.lines, point->branch_id);
            int32_t branch = point->commit_id ? 0 : line == NO_LINE ? -point->branch_id : line;
            *ARRAY_ADD(pairing->pool, entries) =
                (struct entry){{card * point->card_id, code * point->commit_id, code * branch,
                                setup * point->driver_id, setup * point->toolkit_id,
                                (setup || (card && code)) * point->power_limit_w},
                               side,
                               point};
        }
    ARRAY_SORT(entries, by_key_and_side);
    stratum_array strata = {0};
    for (size_t first = 0, end = 0; first < entries.count; first = end) {
        struct stratum stratum = {{&entries.items[first]}, {0}};
        for (; end < entries.count && !order_of_keys(&entries.items[first], &entries.items[end]);
             end++)
            stratum.counts[entries.items[end].side]++;
        stratum.entries[1] = stratum.entries[0] + stratum.counts[0];
        if (stratum.counts[0] && stratum.counts[1])
            *ARRAY_ADD(pairing->pool, strata) = stratum;
    }
    return strata;
}

static bool names_code(const struct side *side) {
    return side->kind == SIDE_RUN || side->kind == SIDE_JOB || side->kind == SIDE_COMMIT;
}

// Its sound results if it has any. A branch stands for its newest commit, and a driver or a card
// for what it does on the main branch.
static point_array eligible(const struct pairing *pairing, const struct side *side,
                            point_array all) {
    for (int strictness = 2; strictness >= 0; strictness--) {
        point_array chosen = {0};
        FOR_EACH (point, all) {
            bool is_on_main = line_of_branch(pairing->source.lines, point->branch_id) == 0;
            bool is_wanted = side->kind == SIDE_BRANCH
                                 ? !chosen.count || point->commit_id == chosen.items[0].commit_id
                                 : strictness < 2 || is_on_main || names_code(side);
            if (is_wanted && (point->status == POINT_GOOD || !strictness))
                *ARRAY_ADD(pairing->pool, chosen) = *point;
        }
        if (chosen.count)
            return chosen;
    }
    return all;
}

static int newest_stratum_first(const void *one, const void *other) {
    return points_in_order(((const struct stratum *)other)->entries[1]->point,
                           ((const struct stratum *)one)->entries[1]->point);
}

// Where a driver followed another, the results nearest the switch; otherwise the newest.
static void narrow(struct pairing *pairing) {
    const struct side *sides[2] = {pairing->sides->a, pairing->sides->b};
    FOR_EACH (stratum, pairing->strata) {
        struct stratum whole = *stratum;
        for (int side = 0; side < 2; side++) {
            bool is_fixed = names_code(sides[side]) ||
                            (sides[side]->kind != SIDE_CARD && pairing->likeness & SAME_CODE &&
                             whole.entries[side]->point->commit_id);
            size_t most = is_fixed ? RESULTS_MAX : PASSING_RESULTS, count = whole.counts[side];
            stratum->counts[side] = count < most ? count : most;
            if (sides[side]->kind == SIDE_DRIVER &&
                whole.entries[side][count - 1].point->at_ms >= whole.entries[!side]->point->at_ms)
                stratum->entries[side] += count - stratum->counts[side];
        }
    }
    if (sides[0]->kind != SIDE_CARD && sides[1]->kind != SIDE_CARD)
        return;
    ARRAY_SORT(pairing->strata, newest_stratum_first);
    size_t kept = 0;
    for (size_t results = 0; kept < pairing->strata.count && results < PASSING_RESULTS; kept++)
        results += pairing->strata.items[kept].counts[1];
    pairing->strata.count = kept;
}

static int by_value(const void *one, const void *other) {
    return ORDER_OF(*(const int64_t *)one, *(const int64_t *)other);
}

// Its rate is the geometric mean of the strata's medians. It adds its share of the change's
// variance, in units of the noise's.
static struct side_figure *figure_of(const struct pairing *pairing, int side,
                                     const struct series *series, double *variance) {
    struct side_figure *figure =
        POOL_NEW(pairing->pool, struct side_figure, series->id, .variant = series->work.variant,
                 .device_name = series->device_name, .is_unchecked = series->is_unchecked,
                 .from_ms = INT64_MAX, .to_ms = INT64_MIN);
    id_array cards = {0};
    double sum = 0, strata = (double)pairing->strata.count;
    FOR_EACH (stratum, pairing->strata) {
        double logs[RESULTS_MAX];
        size_t count = stratum->counts[side];
        for (size_t i = 0; i < count; i++) {
            const struct point *point = stratum->entries[side][i].point;
            logs[i] = log(point->rate);
            figure->job_id = point->at_ms > figure->to_ms ? point->job_id : figure->job_id;
            figure->to_ms = point->at_ms > figure->to_ms ? point->at_ms : figure->to_ms;
            figure->from_ms = point->at_ms < figure->from_ms ? point->at_ms : figure->from_ms;
            *ARRAY_ADD(pairing->pool, cards) = point->card_id;
            if (figure->results++ < JOBS_LISTED)
                *ARRAY_ADD(pairing->pool, figure->job_ids) = point->job_id;
        }
        sum += median_of(logs, count);
        *variance +=
            (count > 2 ? MEDIAN_ERROR * MEDIAN_ERROR : 1) / (double)count / (strata * strata);
    }
    ARRAY_SORT(figure->job_ids, by_value);
    ARRAY_SORT(cards, by_value);
    FOR_EACH (card, cards)
        figure->cards += card == cards.items || *card != card[-1];
    figure->rate = exp(sum / strata);
    return figure;
}

// From each result to its card's previous one, or to any card's. Returns how many steps there were.
static size_t find_noise(point_array past, bool is_within_cards, double *noise) {
    double steps[NOISE_STEPS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < past.count && count < NOISE_STEPS_MAX; i++) {
        size_t j = i + 1;
        while (is_within_cards && j < past.count && past.items[j].card_id != past.items[i].card_id)
            j++;
        if (j < past.count)
            steps[count++] = fabs(log(past.items[i].rate / past.items[j].rate));
    }
    *noise = fmax(*noise, noise_of_steps(steps, count));
    return count;
}

// In a lone card's short past, one spike and the change itself would be half of the steps. So its
// noise is that of the baseline alone, as for the gate. Returns 0 steps for any other past.
static size_t find_baseline_noise(point_array past, int64_t until_ms, double *noise) {
    double logs[SHORT_PAST_MAX];
    size_t count = 0;
    FOR_EACH (point, past) {
        if (past.count > SHORT_PAST_MAX || point->card_id != past.items->card_id)
            return 0;
        if (point->at_ms <= until_ms)
            logs[count++] = log(point->rate);
    }
    if (count < BASELINE_RESULTS_MIN)
        return 0;
    *noise = fmax(*noise, noise_of(logs, count));
    return count - 1;
}

static void list_unlike(const struct pairing *pairing, struct sides_row *row) {
    bool differs[CAUSE_CARD + 1] = {false};
    FOR_EACH (stratum, pairing->strata) {
        const struct point *a = stratum->entries[0]->point, *b = stratum->entries[1]->point;
        differs[CAUSE_DRIVER] |= a->driver_id != b->driver_id;
        differs[CAUSE_TOOLKIT] |= a->toolkit_id != b->toolkit_id;
        differs[CAUSE_POWER_LIMIT] |= a->power_limit_w != b->power_limit_w;
        differs[CAUSE_COMMIT] |= a->commit_id != b->commit_id;
        differs[CAUSE_CARD] |= a->card_id != b->card_id;
    }
    for (size_t kind = 0; kind < COUNT_OF(differs); kind++)
        if (differs[kind])
            *ARRAY_ADD(pairing->pool, row->unlike) = cause_names[kind];
}

static void judge_row(const struct pairing *pairing, struct sides_row *row, double min_effect,
                      double variance) {
    bool is_by_card = pairing->likeness & SAME_CARD;
    bool is_within_cards = is_by_card || (row->a->cards == 1 && row->b->cards == 1);
    int64_t until_ms = row->a->to_ms > row->b->to_ms ? row->a->to_ms : row->b->to_ms;
    int64_t earlier_ms = row->a->to_ms < row->b->to_ms ? row->a->to_ms : row->b->to_ms;
    double noise = 0;
    size_t steps = 0;
    for (int side = 0; side < 1 + (row->a->series_id != row->b->series_id); side++) {
        point_array past = pairing->source.read_past(pairing->source.context,
                                                     (side ? row->b : row->a)->series_id, until_ms);
        size_t found = find_baseline_noise(past, earlier_ms, &noise);
        found = found ? found : find_noise(past, is_within_cards, &noise);
        steps += found < BASELINE_RESULTS_MIN - 1 ? find_noise(past, false, &noise) : found;
    }
    bool is_noise_known = steps >= BASELINE_RESULTS_MIN - 1;
    double limit =
        limit_of_noise(is_noise_known ? noise * sqrt(variance) : 0, steps + 1, min_effect);
    limit = fmax(limit, is_by_card ? 0 : limit_of_share(SIBLING_MARGIN_MIN));
    row->change = row->b->rate / row->a->rate - 1;
    row->threshold = share_of_limit(limit);
    enum point_status a = pairing->points[0].items[0].status,
                      b = pairing->points[1].items[0].status;
    bool is_slow = row->change<-row->threshold, is_fast = row->change> row->threshold;
    if (a != POINT_GOOD || b != POINT_GOOD)
        row->reason = pool_text(pairing->pool, "a side has no trusted result, only '%s' ones",
                                point_status_names[a != POINT_GOOD ? a : b]);
    else if ((is_slow || is_fast) && !is_noise_known)
        row->reason = "there are too few results to know the noise";
    row->outcome = row->reason ? JUDGED_INCONCLUSIVE
                   : is_slow   ? JUDGED_SLOWER
                   : is_fast   ? JUDGED_FASTER
                               : JUDGED_SAME;
    row->looks_slower = row->reason && is_slow && a != POINT_SOAK && b != POINT_SOAK;
}

// Either group may be NULL.
static struct sides_row row_of(struct pairing pairing, struct side_group *a, struct side_group *b) {
    struct side_group *either = a ? a : b;
    struct sides_row row = {either->series->work, either->series->unit, .change = NAN,
                            .threshold = NAN, .outcome = JUDGED_NO_BASELINE};
    pairing.points[0] = eligible(&pairing, a ? pairing.sides->a : pairing.sides->b, either->points);
    pairing.points[1] =
        a && b ? eligible(&pairing, pairing.sides->b, b->points) : pairing.points[0];
    for (size_t i = a && b ? 0 : COUNT_OF(likenesses) - 1;
         i < COUNT_OF(likenesses) && !pairing.strata.count; i++)
        pairing.strata = stratify(&pairing, pairing.likeness = likenesses[i]);
    narrow(&pairing);
    double variance = 0;
    row.a = a ? figure_of(&pairing, 0, a->series, &variance) : NULL;
    row.b = b ? figure_of(&pairing, 1, b->series, &variance) : NULL;
    if (a && b) {
        a->is_paired = b->is_paired = true;
        list_unlike(&pairing, &row);
        judge_row(&pairing, &row, b->series->min_effect, variance);
    }
    return row;
}

static bool is_of_a_device(const struct side *side) {
    return side->kind != SIDE_COMMIT && side->kind != SIDE_DRIVER && side->kind != SIDE_BRANCH;
}

// The same series. Only sides that share none are taken to mean the same work on another model, or
// failing that by another variant.
static bool is_match(const struct sides *sides, const struct series *a, const struct series *b,
                     int looseness) {
    if (looseness == 0)
        return a->id == b->id;
    return is_of_a_device(sides->a) && is_of_a_device(sides->b) && a->work_id == b->work_id &&
           texts_equal(a->unit, b->unit) &&
           (looseness == 1 ? texts_equal(a->work.variant, b->work.variant)
                           : sides->a->kind != SIDE_CARD && sides->b->kind != SIDE_CARD);
}

// A speed says nothing where some of the same jobs went wrong.
static void heed_troubles(struct sides *sides, struct pool *pool) {
    FOR_EACH (row, sides->rows)
        FOR_EACH (trouble, sides->troubles) {
            const struct side_figure *figure = texts_equal(trouble->side, "a") ? row->a : row->b;
            bool is_of_row = figure && (trouble->series_id
                                            ? trouble->series_id == figure->series_id
                                            : texts_equal(trouble->workload, row->work.workload) &&
                                                  texts_equal(trouble->variant, figure->variant));
            if (!is_of_row || (row->outcome != JUDGED_SAME && row->outcome != JUDGED_FASTER) ||
                texts_equal(trouble->side, "a"))
                continue;
            row->outcome = JUDGED_INCONCLUSIVE;
            row->reason = pool_text(pool, "some of the second side's jobs ended as '%s'",
                                    trouble_names[trouble->kind]);
        }
}

static const char *outcome_of(const struct sides *sides) {
    static const enum judgement gravest_first[] = {JUDGED_SLOWER, JUDGED_INCONCLUSIVE,
                                                   JUDGED_FASTER, JUDGED_SAME};
    for (enum trouble kind = TROUBLE_WRONG; kind <= TROUBLE_ERROR; kind++)
        FOR_EACH (trouble, sides->troubles)
            if (trouble->kind == kind && texts_equal(trouble->side, "b"))
                return trouble_names[kind];
    for (size_t i = 0; i < COUNT_OF(gravest_first); i++)
        FOR_EACH (row, sides->rows)
            if (row->outcome == gravest_first[i])
                return judgement_names[row->outcome];
    return judgement_names[JUDGED_NO_BASELINE];
}

void sides_match(struct sides *sides, side_group_array a, side_group_array b,
                 struct sides_source source, struct pool *pool) {
    struct pairing pairing = {sides, source, pool, .likeness = 0};
    for (int looseness = 0; looseness <= 2 && !sides->rows.count; looseness++)
        FOR_EACH (one, a)
            FOR_EACH (other, b)
                if (!one->is_paired && !other->is_paired &&
                    is_match(sides, one->series, other->series, looseness))
                    *ARRAY_ADD(pool, sides->rows) = row_of(pairing, one, other);
    double sum = 0;
    FOR_EACH (row, sides->rows)
        sum += log1p(row->change);
    sides->change = sides->rows.count ? expm1(sum / (double)sides->rows.count) : NAN;
    FOR_EACH (one, a)
        if (!one->is_paired)
            *ARRAY_ADD(pool, sides->rows) = row_of(pairing, one, NULL);
    FOR_EACH (other, b)
        if (!other->is_paired)
            *ARRAY_ADD(pool, sides->rows) = row_of(pairing, NULL, other);
    heed_troubles(sides, pool);
    sides->outcome = outcome_of(sides);
}
