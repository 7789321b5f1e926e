// An entry is one file, named by the SHA-256 of the build and its key: the data, then its digest.
// It is renamed into place whole, so processes can share a cache even where locks fail.
#include "reference/common/cache.h"

#include "reference/common/digest.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Only files with this prefix are ever evicted.
#define ENTRY_PREFIX "entry-"

// Roughly how fast an entry loads from the page cache. A small one is always worth its place.
static const size_t SMALL_ENTRY_BYTES = 16 << 20;
static const double LOAD_BYTES_PER_S = 2.5e9;

struct entry {
    char name[256];
    double used;
    uint64_t bytes;
};

// The build ids of the program and the libraries that it links. The linker derives each from the
// code, so an edited reference never meets the answers of the old one.
static struct sha256_ctx build;
static bool is_build_known;

static bool hash_build_id(const char *notes, size_t size) {
    while (size >= sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)notes;
        size_t bytes = sizeof *note + (note->n_namesz + 3) / 4 * 4 + (note->n_descsz + 3) / 4 * 4;
        if (bytes > size)
            break;
        if (note->n_type == NT_GNU_BUILD_ID) {
            sha256_update(&build, bytes, (const uint8_t *)notes);
            return true;
        }
        notes += bytes;
        size -= bytes;
    }
    return false;
}

static int hash_object(struct dl_phdr_info *object, size_t size, void *is_program) {
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE &&
            hash_build_id((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz))
            is_build_known |= *(bool *)is_program;
    }
    *(bool *)is_program = false;
    return 0;
}

// Before any driver is loaded: those make no answers, and differ from job to job.
__attribute__((constructor)) static void identify_build(void) {
    sha256_init(&build);
    dl_iterate_phdr(hash_object, &(bool){true});
}

static char *entry_path(const struct cache *cache, const char *key) {
    struct sha256_ctx context = build;
    uint8_t hash[SHA256_DIGEST_SIZE];
    sha256_update(&context, strlen(key), (const uint8_t *)key);
    sha256_finish(&context, hash);
    char hex[2 * sizeof hash + 1] = "";
    for (size_t i = 0; i < sizeof hash; i++)
        append_text(hex, sizeof hex, "%02x", hash[i]);
    return format_text("%s/" ENTRY_PREFIX "%s", cache->directory, hex);
}

// On all cores, since copying from the page cache is most of a load's time.
static bool read_whole(int file, char *data, size_t size) {
    enum { PART_BYTES = 4 << 20 };
    bool is_whole = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : is_whole) if (size > PART_BYTES)
    for (size_t at = 0; at < size; at += PART_BYTES) {
        size_t bytes = size - at < PART_BYTES ? size - at : PART_BYTES;
        is_whole = is_whole && pread(file, data + at, bytes, (off_t)at) == (ssize_t)bytes;
    }
    return is_whole;
}

static void *read_entry(int file, const struct cache *cache, size_t *size) {
    struct stat status;
    uint64_t digest;
    if (fstat(file, &status) != 0 || status.st_size < (off_t)sizeof digest ||
        (uint64_t)status.st_size > cache->limit_bytes || status.st_size % 4 != 0)
        return NULL;
    *size = (size_t)status.st_size - sizeof digest;
    void *data = allocate_dense(*size, 1);
    if (!read_whole(file, data, *size) ||
        pread(file, &digest, sizeof digest, (off_t)*size) != sizeof digest ||
        digest != digest_of(data, *size) + *size + 1) {
        free(data);
        return NULL;
    }
    futimens(file, NULL);
    return data;
}

void *cache_load(const struct cache *cache, const char *key, size_t *size) {
    if (!cache->directory || !is_build_known)
        return NULL;
    char *path = entry_path(cache, key);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (file < 0)
        return NULL;
    void *data = read_entry(file, cache, size);
    close(file);
    return data;
}

// Each key locks one byte of a file that stays empty.
static int hold_key(const struct cache *cache, const char *key) {
    if (!cache->directory)
        return -1;
    char *entry = entry_path(cache, key), *path = format_text("%s/locks", cache->directory);
    struct flock range = {.l_type = F_WRLCK,
                          .l_start = (off_t)strtoul(entry + strlen(entry) - 7, NULL, 16),
                          .l_len = 1};
    int hold = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (hold >= 0)
        fcntl(hold, F_SETLKW, &range);
    free(path);
    free(entry);
    return hold;
}

static int newest_first(const void *a, const void *b) {
    double first = ((const struct entry *)a)->used;
    double second = ((const struct entry *)b)->used;
    return (first < second) - (first > second);
}

// Files that a killed writer left behind have the prefix too, and age out like any other.
static void evict_down_to(const struct cache *cache, uint64_t limit_bytes) {
    DIR *directory = opendir(cache->directory);
    if (!directory)
        return;
    struct entry *entries = allocate(1, sizeof *entries);
    size_t count = 0;
    for (struct dirent *item; (item = readdir(directory));) {
        struct stat status;
        if (strncmp(item->d_name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) != 0 ||
            fstatat(dirfd(directory), item->d_name, &status, 0) != 0)
            continue;
        entries = reallocate(entries, count + 1, sizeof *entries);
        struct entry *entry = &entries[count++];
        snprintf(entry->name, sizeof entry->name, "%s", item->d_name);
        entry->used = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
        entry->bytes = (uint64_t)status.st_size;
    }
    qsort(entries, count, sizeof *entries, newest_first);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        if ((total += entries[i].bytes) > limit_bytes)
            unlinkat(dirfd(directory), entries[i].name, 0);
    free(entries);
    closedir(directory);
}

static bool write_entry(int descriptor, const void *data, size_t size) {
    FILE *file = fdopen(descriptor, "wb");
    if (!file) {
        close(descriptor);
        return false;
    }
    // The size counts too, so that eight zero bytes are not a sound, empty entry.
    uint64_t digest = digest_of(data, size) + size + 1;
    bool written = fwrite(data, 1, size, file) == size && fwrite(&digest, sizeof digest, 1, file);
    return fclose(file) == 0 && written;
}

void cache_store(const struct cache *cache, const char *key, const void *data, size_t size) {
    // One huge entry would push out everything else.
    if (!cache->directory || !is_build_known || size > cache->limit_bytes / 2)
        return;
    evict_down_to(cache, cache->limit_bytes - size - sizeof(uint64_t));
    char *path = entry_path(cache, key);
    char *partial = format_text("%s.XXXXXX", path);
    int descriptor = mkostemp(partial, O_CLOEXEC);
    if (descriptor >= 0 && (!write_entry(descriptor, data, size) || rename(partial, path) != 0))
        unlink(partial);
    free(partial);
    free(path);
}

void *cache_obtain(const struct cache *cache, const char *key, size_t size, cache_maker *make,
                   const void *context, bool *was_loaded) {
    int hold = hold_key(cache, key);
    size_t found_size = 0;
    void *data = cache_load(cache, key, &found_size);
    bool is_loaded = data && found_size == size;
    if (!is_loaded) {
        free(data);
        data = allocate_dense(size, 1);
        double start = monotonic_seconds();
        make(context, data);
        if (size <= SMALL_ENTRY_BYTES ||
            monotonic_seconds() - start > (double)size / LOAD_BYTES_PER_S)
            cache_store(cache, key, data, size);
    }
    if (hold >= 0)
        close(hold);
    if (was_loaded)
        *was_loaded = is_loaded;
    return data;
}
