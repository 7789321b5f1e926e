// A series over time: its changes, the levels between them, and as many points as a chart can show.
//
// The changes are the history's, whatever is asked for. A filter only chooses among them.
// A driver, toolkit or power limit reaches each card on another day, so a filter for one card also
// dates such a change by that card.
#pragma once

#include "daemon/history/digest.h"
#include "daemon/model/views.h"

// A change, or a drift's several.
struct step {
    struct change_point shown; // without its cause
    struct blame blame;
    const struct change *change; // its first
    int64_t dated_job_id;        // the job at `shown.at_ms`
};
typedef ARRAY_OF(struct step) step_array;

// The next point of that one's card with another driver, toolkit or power limit, or NULL.
typedef const struct point *setup_lookup(void *context, const struct point *from);

struct timeline_plan {
    size_t points_wanted;
    int64_t from_ms, to_ms;
    int64_t series_id;
    int32_t card_id; // 0 for all
    const struct lines *lines;
    int line;
    setup_lookup *next_setup; // needed with a card
    void *context;
};

// Those that the plan chooses, oldest first.
step_array timeline_steps(const struct history *history, const struct digest *digest,
                          struct timeline_plan plan, struct pool *pool);
// Takes the points oldest first, and a timeline that has its series. Cards and software are left as
// ids, and bunches without their outcomes.
void timeline_draw(struct timeline *timeline, const struct history *history, step_array steps,
                   point_array points, struct timeline_plan plan, struct pool *pool);

// The series that stands for a workload: the longest among those still in use, on a GPU if it has
// any.
struct series *series_leading(struct series *series, size_t count);
