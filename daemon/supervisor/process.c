#include "daemon/supervisor/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

enum { REMARK_BYTES_MAX = 16 << 10 };

// Returns 0 or an errno. With an input it gets a process group of its own, which keeps a terminal's
// Ctrl-C for us to handle.
static int spawn(char **command, int input, int output, int remarks, const int handed[2],
                 pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (remarks >= 0)
        posix_spawn_file_actions_adddup2(&actions, remarks, STDERR_FILENO);
    for (int i = 0; handed && i < 2; i++)
        if (handed[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, handed[i], STDERR_FILENO + 1 + i);
    sigset_t blocked, defaulted;
    sigemptyset(&blocked);
    sigemptyset(&defaulted);
    sigaddset(&defaulted, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setsigdefault(&attributes, &defaulted);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (input >= 0 ? POSIX_SPAWN_SETPGROUP : 0));
    int problem = posix_spawnp(pid, *command, &actions, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

static FILE *open_process_file(pid_t pid, const char *name, const char *mode) {
    char *path = format_text("/proc/%d/%s", pid, name);
    FILE *file = fopen(path, mode);
    free(path);
    return file;
}

// When the host runs out of memory, a job should end rather than the daemon or a neighbour.
static void offer_to_memory_killer(pid_t pid) {
    FILE *file = open_process_file(pid, "oom_score_adj", "we");
    if (!file)
        return;
    fputs("1000", file);
    fclose(file);
}

// The request is a file in memory, so writing it never waits for the worker.
int process_start(char **command, const json_t *request, int remarks, const int handed[2],
                  pid_t *pid, int *output) {
    int input = memfd_create("request", MFD_CLOEXEC);
    if (input < 0)
        return errno;
    int ends[2];
    int problem = EINVAL;
    if (json_dumpfd(request, input, JSON_COMPACT) == 0) {
        bool is_ready = lseek(input, 0, SEEK_SET) == 0 && pipe2(ends, O_CLOEXEC) == 0;
        problem = is_ready ? spawn(command, input, ends[1], remarks, handed, pid) : errno;
        if (is_ready) {
            close(ends[1]);
            fcntl(ends[0], F_SETFL, O_NONBLOCK);
            *output = ends[0];
        }
    }
    close(input);
    if (!problem)
        offer_to_memory_killer(*pid);
    return problem;
}

int sequels_open(int *ours) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    *ours = ends[0];
    return ends[1];
}

bool sequels_send(int ours, const json_t *request) {
    char *text = json_dumps(request, JSON_COMPACT);
    bool is_sent = text && send(ours, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL) ==
                               (ssize_t)strlen(text);
    free(text);
    return is_sent;
}

int process_run(char **command, int *status) {
    pid_t pid = 0;
    int problem = spawn(command, -1, STDERR_FILENO, -1, NULL, &pid);
    return problem || waitpid(pid, status, 0) == pid ? problem : errno;
}

static const char *take_text(int fd, struct pool *pool) {
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char *text = pool_allocate(pool, size > 0 ? (size_t)size + 2 : 2, 1);
    if (size > 0 && pread(fd, text, (size_t)size, 0) < 0)
        *text = '\0';
    if (fd >= 0)
        close(fd);
    return text;
}

bool process_capture(char **command, struct captured *captured, struct pool *pool) {
    int output = memfd_create("output", MFD_CLOEXEC), status = -1;
    int complaint = memfd_create("complaint", MFD_CLOEXEC);
    pid_t pid = 0;
    int problem =
        output < 0 || complaint < 0 ? errno : spawn(command, -1, output, complaint, NULL, &pid);
    if (!problem)
        waitpid(pid, &status, 0);
    *captured = (struct captured){take_text(output, pool), take_text(complaint, pool), problem};
    if (problem)
        captured->complaint = strerror(problem);
    return status == 0;
}

bool words_split(const char *line, const char *name, text_array *words, struct pool *pool,
                 struct error *error) {
    wordexp_t split;
    if (wordexp(line, &split, WRDE_NOCMD) != 0)
        return FAIL(
            error, ERROR_INVALID,
            "%s must be words as a shell takes them, with no command among them, not '%.200s'",
            name, line);
    for (size_t i = 0; i < split.we_wordc; i++)
        *ARRAY_ADD(pool, *words) = pool_text(pool, "%s", split.we_wordv[i]);
    wordfree(&split);
    return true;
}

uint64_t process_resident_bytes(pid_t pid) {
    FILE *file = open_process_file(pid, "statm", "re");
    if (!file)
        return 0;
    char line[128];
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

int remarks_open(void) {
    int fd = memfd_create("remarks", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && ftruncate(fd, REMARK_BYTES_MAX) == 0)
        fcntl(fd, F_ADD_SEALS, F_SEAL_GROW);
    return fd;
}

char *remarks_take(int fd) {
    char *text = allocate(REMARK_BYTES_MAX + 1, 1);
    if (pread(fd, text, REMARK_BYTES_MAX, 0) < 0)
        *text = '\0';
    close(fd);
    return text;
}
