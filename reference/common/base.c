#include "reference/common/base.h"

#include <nettle/sha2.h>
#include <nettle/version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void out_of_memory(void) {
    fputs("gpubench: out of memory\n", stderr);
    _exit(EXIT_OUT_OF_MEMORY);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        out_of_memory();
    return memory;
}

void *allocate_dense(size_t count, size_t size) {
    const size_t huge = 2 << 20;
    char *memory = allocate(count, size);
    size_t skipped = -(uintptr_t)memory % huge;
    if (count * size >= skipped + huge)
        madvise(memory + skipped, (count * size - skipped) / huge * huge, MADV_HUGEPAGE);
    return memory;
}

void *duplicate(const void *memory, size_t bytes) {
    return memcpy(allocate(1, bytes), memory, bytes);
}

void *reallocate(void *memory, size_t count, size_t size) {
    void *moved = reallocarray(memory, count ? count : 1, size ? size : 1);
    if (!moved)
        out_of_memory();
    return moved;
}

void *make_room(void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return items;
    *capacity = count ? 2 * count : 16;
    return reallocate(items, *capacity, size);
}

char *format_text_with(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_with(format, arguments);
    va_end(arguments);
    return text;
}

void append_text(char *text, size_t capacity, const char *format, ...) {
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int choice_find(const char *const *choices, const char *word) {
    for (int position = 0; choices[position]; position++)
        if (strcasecmp(choices[position], word) == 0)
            return position;
    return -1;
}

void choice_list(const char *const *choices, char *text, size_t capacity) {
    for (size_t position = 0; choices[position]; position++)
        append_text(text, capacity, "%s%s", position ? ", " : "", choices[position]);
}

void sha256_finish(struct sha256_ctx *hash, uint8_t digest[SHA256_HEX_LENGTH / 2]) {
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(hash, digest);
#else
    sha256_digest(hash, SHA256_DIGEST_SIZE, digest);
#endif
}
