// Ranks the ways in which one work was done. What failed stays in the ranking, without a rate.
#pragma once

#include "daemon/model/contests.h"
#include "daemon/model/history.h"

// Repeats become one contender, at their median rate. They come as they were submitted.
contender_array contenders_of_jobs(job_array jobs, struct pool *pool);
// It must have a latest result.
struct contender contender_of_series(const struct series *series);
// A text that is equal for the same variant on the same device, whatever its parameters.
const char *contender_runner(const struct contender *contender, struct pool *pool);

// Sorts them, and gives each its rank.
struct contest contest_of(contender_array contenders, struct pool *pool);
// One for each work or named contest that has several contenders.
contest_array contests_of(contender_array contenders, struct pool *pool);
