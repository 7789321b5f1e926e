// The points of a series. Those that are excluded come only where that is said.
#pragma once

#include "daemon/model/views.h"
#include "daemon/store/database.h"

void points_insert(struct database *database, const struct point *point);
// Excluded or not; NULL if the job has none.
struct point *points_of_job(struct database *database, int64_t job_id);
bool points_have_rates(struct database *database, int64_t series_id);

// The next few thousand after a time, and every other of the last one's moment. Oldest first.
point_array points_after(struct database *database, int64_t series_id, int64_t after_ms);
// Sound ones up to a time, newest first.
point_array points_until(struct database *database, int64_t series_id, int64_t until_ms, int limit);

// The branches of a line; or, for NO_LINE, every branch.
struct branches {
    int64_t ids[3];
    bool is_all;
};
struct branches branches_of(const struct lines *lines, int line);
// When the commit was first measured on those branches, or 0.
int64_t points_born_ms(struct database *database, int64_t series_id, int64_t commit_id,
                       struct branches branches);
// These three give sound ones, newest first.
point_array points_of_commit(struct database *database, int64_t series_id, int64_t commit_id,
                             struct branches branches, int limit);
point_array points_of_branch(struct database *database, int64_t series_id, int64_t branch_id,
                             int64_t until_ms, int limit);
number_array points_recent_rates(struct database *database, int64_t series_id,
                                 struct branches branches, int limit);
// The next of its series and card that has another driver, toolkit or power limit, or NULL.
struct point *points_next_setup(struct database *database, const struct point *from);
// Of any status.
struct point *points_newest(struct database *database, int64_t series_id);

// The newest that the query's `id`, `card`, label and times choose, oldest first, and with those
// that are excluded. They have no commits, reruns or outcomes.
point_array points_select(struct database *database, const struct query *query, size_t limit);
// The same with their texts.
point_row_array points_select_rows(struct database *database, const struct query *query,
                                   size_t limit);
struct point *points_find(struct database *database, int64_t series_id, int64_t at_ms,
                          int64_t job_id);

// Moves those that are later than `now_ms` back, in their order: to just after the newest that is
// not, or else to just before `next_ms`. Returns the time of the first.
int64_t points_mend_times(struct database *database, int64_t series_id, int64_t now_ms,
                          int64_t next_ms);
// Leaves the job out of the history, or with a NULL note takes it in again. Returns whether that
// changed anything.
bool points_exclude(struct database *database, int64_t job_id, const char *note);

// Those with a rate. Of very many, only the oldest and the newest, and the side then says so.
point_array side_points(struct database *database, struct side *side);
side_trouble_array side_troubles(struct database *database, const struct side *side);
// The first two commits, drivers or cards whose names begin with the value. A whole name comes
// first.
text_array side_completions(struct database *database, enum side_kind kind, const char *value);
