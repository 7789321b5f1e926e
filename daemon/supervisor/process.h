// A worker or a compiler as the operating system sees it.
#pragma once

#include "daemon/base/pool.h"

#include <stdint.h>
#include <sys/types.h>

// Starts the command with the request on its standard input. It inherits `remarks` as its standard
// error, and `handed` as its next two descriptors; any may be -1. Returns 0 or an errno; `output`
// then reads its standard output without blocking.
int process_start(char **command, const json_t *request, int remarks, const int handed[2],
                  pid_t *pid, int *output);
// A way to send a worker further requests, which never blocks. Returns the worker's end, or -1.
int sequels_open(int *ours);
bool sequels_send(int ours, const json_t *request);
// Runs a command to its end, with its output on our standard error. Returns 0 or an errno.
int process_run(char **command, int *status);
struct captured {
    const char *output, *complaint; // each ends in a zero byte, and may hold others
    int start_error;                // an errno, if it never ran
};
// Runs a command to its end, and returns whether it succeeded.
bool process_capture(char **command, struct captured *captured, struct pool *pool);
// Adds the words of a command line, as a shell would split it. `name` is what a refusal calls it.
bool words_split(const char *line, const char *name, text_array *words, struct pool *pool,
                 struct error *error);

// 0 once it has gone.
uint64_t process_resident_bytes(pid_t pid);

// A small file in memory that cannot grow, so a chatty driver neither blocks nor fills anything.
int remarks_open(void);
// Closes it, and returns its text for the caller to free.
char *remarks_take(int fd);
