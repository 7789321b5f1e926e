#include "kernels/rle/lookup.h"

#include <stdlib.h>

// A square's columns merged into one: a bit for each height at which any of them is solid.
struct merger {
    const struct column_map *map;
    const struct pyramid *pyramid;
    int words;
};

static void mark(uint64_t *solid, int bottom, int top) {
    for (int y = bottom; y < top; y = (y | 63) + 1) {
        uint64_t from_y = UINT64_MAX << y % 64;
        solid[y / 64] |= top > (y | 63) ? from_y : from_y & ~(UINT64_MAX << top % 64);
    }
}

static int place_of_least(const int heights[SQUARE_GAPS]) {
    int place = 0;
    for (int other = 1; other < SQUARE_GAPS; other++)
        place = heights[other] < heights[place] ? other : place;
    return place;
}

// The sky, and the tallest of the gaps below it. Spare places repeat the sky.
static struct square summarise(const uint64_t *solid, int words) {
    struct square square;
    int heights[SQUARE_GAPS] = {[0] = SKY_TOP};
    int bottom = 0;
    uint64_t below = 0;
    for (int word = 0; word < words; word++) {
        uint64_t edges = solid[word] ^ (solid[word] << 1 | below);
        below = solid[word] >> 63;
        for (; edges; edges &= edges - 1) {
            int y = 64 * word + __builtin_ctzll(edges);
            int place = place_of_least(heights);
            if (!(solid[word] >> y % 64 & 1)) {
                bottom = y;
            } else if (y - bottom > heights[place]) {
                heights[place] = y - bottom;
                square.gaps[place] = GAP(bottom, y);
            }
        }
    }
    for (int place = 0; place < SQUARE_GAPS; place++)
        if (place == 0 || heights[place] == 0)
            square.gaps[place] = GAP(bottom, SKY_TOP);
    return square;
}

// Adds the solid heights of the square at the column (x, z) to `solid`, and stores it and every
// square within it.
static void merge_square(const struct merger *merger, int level, uint32_t x, uint32_t z,
                         uint64_t *solid) {
    if (level == 0) {
        struct stack stack = stack_at(merger->map, x, z);
        for (int run = 0; run < stack.run_count; run++)
            mark(solid, run_bottom(&stack, run), run_top(&stack, run));
        return;
    }
    uint64_t *own = solid + merger->words;
    for (int word = 0; word < merger->words; word++)
        own[word] = 0;
    uint32_t half = 1U << (level - 1);
    for (uint32_t child = 0; child < 4; child++)
        merge_square(merger, level - 1, x + child % 2 * half, z + child / 2 * half, own);
    merger->pyramid->squares[square_index(merger->pyramid, level, x, z)] =
        summarise(own, merger->words);
    for (int word = 0; word < merger->words; word++)
        solid[word] |= own[word];
}

struct pyramid pyramid_build(const struct column_map *map) {
    const int top_level_max = 7;
    // A tile has empty columns to spare where the world is narrower than the smallest square.
    int width = greatest(map->period[0], 2), depth = greatest(map->period[1], 2);
    int level = least(__builtin_ctz((unsigned)(width | depth)), top_level_max);
    int first_row = ((depth / 3 >> level) + 1) << level;
    struct pyramid pyramid = {.count = (size_t)(first_row + depth) * (size_t)width / 4,
                              .width = (uint32_t)width,
                              .first_row = (uint32_t)first_row,
                              .top_level = level};
    pyramid.squares = allocate(pyramid.count, sizeof(struct square));
    struct merger merger = {map, &pyramid, map->size[1] / 64 + 1};
#pragma omp parallel for schedule(dynamic) collapse(2)
    for (int z = 0; z < depth; z += 1 << level)
        for (int x = 0; x < width; x += 1 << level) {
            uint64_t *solid = allocate((size_t)(level + 1) * (size_t)merger.words, sizeof *solid);
            merge_square(&merger, level, (uint32_t)x, (uint32_t)z, solid);
            free(solid);
        }
    return pyramid;
}
