#include "daemon/base/pool.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct pool_block {
    struct pool_block *older;
    void *memory;
    json_t *value;
};

static void add_block(struct pool *pool, struct pool_block block) {
    block.older = pool->newest;
    pool->newest = duplicate(&block, sizeof block);
}

void *pool_keep(struct pool *pool, void *memory) {
    add_block(pool, (struct pool_block){.memory = memory});
    return memory;
}

json_t *pool_keep_json(struct pool *pool, json_t *value) {
    add_block(pool, (struct pool_block){.value = value});
    return value;
}

void *pool_allocate(struct pool *pool, size_t count, size_t size) {
    return pool_keep(pool, allocate(count, size));
}

void *pool_copy(struct pool *pool, const void *from, size_t bytes) {
    return pool_keep(pool, duplicate(from, bytes));
}

char *pool_text(struct pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_with(format, arguments);
    va_end(arguments);
    return pool_keep(pool, text);
}

void pool_release(struct pool *pool) {
    for (struct pool_block *block = pool->newest, *older; block; block = older) {
        older = block->older;
        free(block->memory);
        json_decref(block->value);
        free(block);
    }
    pool->newest = NULL;
}

// Copied in and out, because the caller's array has another type.
void *array_add(struct pool *pool, void *array, size_t item_bytes) {
    any_array plain;
    memcpy(&plain, array, sizeof plain);
    if (plain.count >= plain.capacity) {
        plain.capacity = 2 * plain.count + 4;
        char *moved = pool_allocate(pool, plain.capacity, item_bytes);
        plain.items = plain.count ? memcpy(moved, plain.items, plain.count * item_bytes) : moved;
    }
    void *item = memset(plain.items + plain.count++ * item_bytes, 0, item_bytes);
    memcpy(array, &plain, sizeof plain);
    return item;
}
