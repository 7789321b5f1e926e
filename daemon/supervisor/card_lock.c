#include "daemon/supervisor/card_lock.h"

#include "daemon/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// Other users share these files. In a sticky folder, O_CREAT is refused for one that is theirs.
static int open_shared(const char *folder, const char *device_key, const char *suffix,
                       struct error *error) {
    char *path = format_text("%s/%s.%s", folder, device_key, suffix);
    int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int fd = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (fd >= 0)
        fchmod(fd, 0444);
    else if (errno == EEXIST)
        fd = open(path, flags);
    if (fd < 0)
        fail_on_file(error, "lock", path);
    free(path);
    return fd;
}

bool card_lock_open(struct card_lock *lock, const char *folder, const char *device_key,
                    struct error *error) {
    lock->fd = open_shared(folder, device_key, "lock", error);
    lock->turn_fd = open_shared(folder, device_key, "turn", error);
    return lock->fd >= 0 && lock->turn_fd >= 0;
}

bool card_lock_try(struct card_lock *lock, struct error *error) {
    bool is_held =
        flock(lock->turn_fd, LOCK_EX | LOCK_NB) == 0 && flock(lock->fd, LOCK_EX | LOCK_NB) == 0;
    if (is_held)
        flock(lock->turn_fd, LOCK_UN);
    else if (errno != EWOULDBLOCK)
        fail_on_file(error, "lock a file in", "--lock-dir, which must be on a local disk");
    return is_held;
}

bool card_lock_is_wanted(const struct card_lock *lock) {
    return lock->turn_fd >= 0 &&
           (flock(lock->turn_fd, LOCK_EX | LOCK_NB) != 0 || flock(lock->turn_fd, LOCK_UN) != 0);
}

void card_lock_close(struct card_lock *lock) {
    if (lock->fd >= 0)
        close(lock->fd);
    if (lock->turn_fd >= 0)
        close(lock->turn_fd);
    *lock = (struct card_lock){-1, -1};
}
