// Jobs that did the same work in different ways: by other variants, or with other tuning. The
// jobs of a named contest (daemon/model/contests.h) are rivals too.
#pragma once

#include "daemon/report/formats.h"

struct rank_entry {
    const struct job *job;
    double share_of_best; // 0 without a rate
    // In a contest, what it uploaded: "19.4 MB", and "1.25x" the least of any rival. Or empty.
    const char *memory, *memory_ratio;

    const char *title, *work, *way;
    double speed; // 0 without a rate
    size_t group; // the position of the first job that did the same work
};

struct ranking {
    // As submitted, unless there are rivals: then the fastest of each work comes first.
    ARRAY_OF(struct rank_entry) entries;
    bool has_rivals;
    text_array leads; // a sentence for each work that has rivals
};

struct ranking rank_jobs(struct report report);
