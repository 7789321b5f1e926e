// What a worker writes to its pipe, as structs.
#pragma once

#include "daemon/model/job.h"

struct checkup_step {
    const char *name;
    json_t *job;
    bool is_over, was_crowded;
    struct failure *error;
};

// One line of daemon/model/protocol.h.
struct worker_message {
    int64_t protocol;
    struct progress *progress;
    struct result_mismatch *wrong_launch;
    json_t *verdict, *result, *interim;
    bool stops_itself, works_ahead, stays;
    struct failure *error;
    struct checkup_step *step;
    const struct worker_end *so_far; // with this line; in a checkup, of the step in hand
};

struct message_reader {
    void (*take)(void *context, struct worker_message *message); // which is borrowed
    void *context;
    // Drivers and libraries print there too. Under a wrapper that may be its report, which then
    // goes to standard error.
    bool passes_on_others;
    char *unread; // the start of a line; the owner frees it
    size_t unread_size;
};

enum pipe_state { PIPE_HAS_MORE, PIPE_IS_EMPTY, PIPE_HAS_ENDED };
// Reads once from a descriptor that does not block, and takes each whole line.
enum pipe_state messages_read(struct message_reader *reader, int fd);
