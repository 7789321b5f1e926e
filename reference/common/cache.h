// A bounded disk cache for right answers and costly inputs. It is only ever a short cut:
// an entry that is missing, damaged or cannot be written is computed again.
#pragma once

#include "reference/common/base.h"

struct cache {
    const char *directory; // NULL turns the cache off
    uint64_t limit_bytes;  // the entries used longest ago go first
};

// The key names everything that the bytes depend on, other than this program's own code: no build
// sees another's entries. Returns memory that the caller frees, or NULL.
void *cache_load(const struct cache *cache, const char *key, size_t *size);
// `size` is a multiple of 4.
void cache_store(const struct cache *cache, const char *key, const void *data, size_t size);

typedef void cache_maker(const void *context, void *zeroed);
// Loads the entry or else makes it, while other processes that want it wait; so `make` must not use
// the cache. A large entry that is made sooner than it would load is not stored. `was_loaded` may
// be NULL.
void *cache_obtain(const struct cache *cache, const char *key, size_t size, cache_maker *make,
                   const void *context, bool *was_loaded);
