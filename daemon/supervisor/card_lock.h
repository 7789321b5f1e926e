// Keeps processes that share a folder from using one device at once.
//
// DEVICE.lock is held while a job runs. Whoever is next holds DEVICE.turn meanwhile, so that a
// daemon with a long queue cannot take the device straight back.
#pragma once

#include "daemon/base/errors.h"

struct card_lock {
    int fd, turn_fd; // -1 when closed
};

// Call card_lock_close whether or not it succeeds.
bool card_lock_open(struct card_lock *lock, const char *folder, const char *device_key,
                    struct error *error);
// Never waits, and sets the error only if trying again would not help. A child that inherits `fd`
// holds the lock for as long as it lives.
bool card_lock_try(struct card_lock *lock, struct error *error);
// Whether another process waits for the device, which this one holds.
bool card_lock_is_wanted(const struct card_lock *lock);
void card_lock_close(struct card_lock *lock);
