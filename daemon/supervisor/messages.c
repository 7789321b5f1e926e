#include "daemon/supervisor/messages.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES_MAX = 64 << 20, READ_BYTES = 1 << 16 };

// clang-format off
extern const struct shape checkup_step_shape, worker_message_shape;
SHAPE(checkup_step,
    FIELD(checkup_step, name), FIELD(checkup_step, job), FIELD(checkup_step, is_over),
    FIELD(checkup_step, was_crowded), PART(checkup_step, error, failure));
SHAPE(worker_message,
    FIELD(worker_message, protocol), PART(worker_message, progress, progress),
    PART(worker_message, wrong_launch, result_mismatch), FIELD(worker_message, verdict),
    FIELD(worker_message, result), PART(worker_message, error, failure),
    FIELD(worker_message, interim), FIELD(worker_message, stops_itself),
    FIELD(worker_message, works_ahead), FIELD(worker_message, stays),
    PART(worker_message, step, checkup_step));
// clang-format on

static void take_line(const struct message_reader *reader, const char *line, size_t length) {
    struct pool pool = {0};
    struct worker_message *message =
        shape_read(&worker_message_shape, pool_keep_json(&pool, json_loadb(line, length, 0, NULL)),
                   &pool, NULL);
    if (message && (message->protocol || message->progress || message->result || message->error))
        reader->take(reader->context, message);
    else if (reader->passes_on_others)
        fprintf(stderr, "%.*s\n", (int)length, line);
    pool_release(&pool);
}

enum pipe_state messages_read(struct message_reader *reader, int fd) {
    reader->unread = reallocate(reader->unread, reader->unread_size + READ_BYTES, 1);
    ssize_t size = read(fd, reader->unread + reader->unread_size, READ_BYTES);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? PIPE_IS_EMPTY : PIPE_HAS_ENDED;
    char *line = reader->unread, *fresh = line + reader->unread_size, *end = fresh + size;
    for (char *newline; (newline = memchr(fresh, '\n', end - fresh)); line = fresh = newline + 1)
        take_line(reader, line, newline - line);
    reader->unread_size = end - line < LINE_BYTES_MAX ? end - line : 0;
    memmove(reader->unread, line, reader->unread_size);
    return PIPE_HAS_MORE;
}
