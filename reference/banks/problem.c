// The table of `banks`, each thread's right hash, and the preview.
#include "reference/banks/banks.h"

#include "reference/common/random.h"

#include <stdlib.h>

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)cache, (void)metrics, (void)error;
    static const struct field hash = {"hash", FIELD_U32};
    const struct banks_params *params = problem->params;
    uint32_t *table = problem->inputs = allocate(banks_table_words(params), sizeof *table);
    for (size_t word = 0; word < banks_table_words(params); word++)
        table[word] = (uint32_t)random_number(random_number(params->seed) + word);
    output_add(&problem->output,
               (struct output_array){"threads", &hash, 1, 2,
                                     .shape = {params->blocks, BANKS_BLOCK_THREADS}});
    problem->work = (double)(params->blocks * BANKS_BLOCK_THREADS * params->rounds * BANKS_SHEETS);
    return true;
}

// A warp's lanes go side by side, so that no multiplication waits for the one before.
static void hash_warp(const struct banks_params *params, const uint32_t *table, uint32_t first,
                      uint32_t *restrict hashes) {
    uint32_t stride = params->stride, block = first / BANKS_BLOCK_THREADS;
    uint32_t warp = first % BANKS_BLOCK_THREADS / BANKS_LANES;
    for (uint32_t lane = 0; lane < BANKS_LANES; lane++)
        hashes[lane] = first + lane;
    for (uint32_t round = 0; round < params->rounds; round++) {
        const uint32_t *column = table + (warp + round) % stride;
        for (size_t lane = 0; lane < BANKS_LANES; lane++) {
            uint32_t hash = hashes[lane];
#pragma GCC unroll 8
            for (size_t sheet = 0; sheet < BANKS_SHEETS; sheet++)
                hash = hash * BANKS_HASH_FACTOR +
                       (column[(sheet * BANKS_LANES + lane) * stride] + block);
            hashes[lane] = hash << BANKS_HASH_ROTATION | hash >> (32 - BANKS_HASH_ROTATION);
        }
    }
}

static void reference(const struct problem *problem, void *expected) {
    uint32_t *hashes = expected;
#pragma omp parallel for
    for (size_t first = 0; first < problem->output.arrays[0].count; first += BANKS_LANES)
        hash_warp(problem->params, problem->inputs, first, hashes + first);
}

enum { CELL = 10, PANEL_COLUMNS = BANKS_LANES + 2 };

static void paint_cell(struct image *image, int column, int row, const float rgb[3]) {
    for (int y = 1; y < CELL; y++)
        for (int x = 1; x < CELL; x++)
            image_put(image, column * CELL + x, row * CELL + y, rgb);
}

// One sheet, a column for each bank, without padding and with it. The words of one warp's load are
// lit, and the others are shaded by the hashes.
static struct image preview(const struct problem *problem, const void *found) {
    const struct banks_params *params = problem->params;
    const uint32_t *hashes = found;
    int stride = (int)params->stride;
    struct image image = image_create(2 * PANEL_COLUMNS * CELL, ((stride | 1) + 2) * CELL);
    for (int padded = 0; padded < 2; padded++)
        for (int word = 0; word < BANKS_LANES * stride; word++) {
            int address = word / stride * (stride | padded) + word % stride;
            float shade = 0.15F + 0.3F * (float)(hashes[word % BANKS_BLOCK_THREADS] % 256) / 255;
            const float lit[] = {1, 0.75F, 0.2F}, unlit[] = {0.7F * shade, shade, 1.4F * shade};
            paint_cell(&image, padded * PANEL_COLUMNS + 1 + address % BANKS_LANES,
                       1 + address / BANKS_LANES, word % stride ? unlit : lit);
        }
    return image;
}

static void release(struct problem *problem) {
    free(problem->inputs);
}

const struct workload_ops banks_ops = {
    .prepare = prepare,
    .reference = reference,
    .preview = preview,
    .release = release,
};
