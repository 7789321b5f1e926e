// Writes the layout that columns.h describes, tile by tile.
#include "reference/common/raycast.h"
#include "reference/rle/source.h"

#include <stdlib.h>
#include <string.h>

enum {
    COLOURS_AT_AN_END_MAX = 255,
    WORDS_PER_ENTRY = sizeof(struct column) / sizeof(uint16_t),
    TILES_AT_ONCE = 512,
};

struct piece {
    int bottom, top;
    int upper, lower;
};

struct block {
    struct column *entries; // NULL for an empty tile; the words follow
    size_t word_count, word_capacity;
    uint64_t run_count, surface_count;
    bool overflows;
};

// The lowest height from which every bit below `top` is set, or with `flip` at all ones, clear.
static int stretch_bottom(const uint64_t *bits, uint64_t flip, int top) {
    while (top > 0) {
        int word = (top - 1) / 64;
        uint64_t others = ~(bits[word] ^ flip) << (63 - (top - 1) % 64);
        if (others)
            return top - __builtin_clzll(others);
        top = word * 64;
    }
    return 0;
}

// Marks the voxels whose six neighbours are all solid.
static void find_hidden(const struct patch *patch, int x, int z, uint64_t *hidden) {
    const uint64_t *solid = patch_column(patch, x, z);
    for (int word = 0; word < patch->words_per_column; word++) {
        uint64_t below = word ? solid[word - 1] >> 63 : 0;
        uint64_t above = word + 1 < patch->words_per_column ? solid[word + 1] << 63 : 0;
        hidden[word] = solid[word] & (solid[word] << 1 | below) & (solid[word] >> 1 | above) &
                       patch_column(patch, x - 1, z)[word] & patch_column(patch, x + 1, z)[word] &
                       patch_column(patch, x, z - 1)[word] & patch_column(patch, x, z + 1)[word];
    }
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

// The first run of the solid stretch from `bottom` to `top`.
static struct piece cut_piece(const uint64_t *hidden, int bottom, int top) {
    int upper_end = larger(stretch_bottom(hidden, UINT64_MAX, top),
                           larger(bottom, top - COLOURS_AT_AN_END_MAX));
    int hidden_end = stretch_bottom(hidden, 0, upper_end);
    bool takes_rest = hidden_end - bottom <= COLOURS_AT_AN_END_MAX &&
                      stretch_bottom(hidden, UINT64_MAX, hidden_end) <= bottom;
    if (upper_end == bottom || takes_rest)
        return (struct piece){bottom, top, top - upper_end, larger(hidden_end - bottom, 0)};
    return (struct piece){hidden_end, top, top - upper_end, 0};
}

static int cut_column(const struct patch *patch, int x, int z, struct piece *pieces) {
    uint64_t hidden[VOXELS_SIDE_MAX / 64];
    find_hidden(patch, x, z, hidden);
    const uint64_t *solid = patch_column(patch, x, z);
    int count = 0;
    int top = stretch_bottom(solid, UINT64_MAX, 64 * patch->words_per_column);
    while (top > 0) {
        pieces[count] = cut_piece(hidden, stretch_bottom(solid, 0, top), top);
        top = stretch_bottom(solid, UINT64_MAX, pieces[count++].bottom);
    }
    return count;
}

static uint16_t to_rgb565(uint32_t colour) {
    uint32_t red = ((colour >> 16 & 0xFF) * 31 + 127) / 255;
    uint32_t green = ((colour >> 8 & 0xFF) * 63 + 127) / 255;
    uint32_t blue = ((colour & 0xFF) * 31 + 127) / 255;
    return (uint16_t)(red << 11 | green << 5 | blue);
}

// Returns how many words it wrote.
static int write_column(const struct column_source *source, int x, int z,
                        const struct piece *pieces, int count, uint16_t *words) {
    int next = 3 * (count - 1);
    for (int i = 0; i < count; i++) {
        struct piece piece = pieces[i];
        if (i > 0) {
            words[2 * i - 2] = (uint16_t)piece.top;
            words[2 * i - 1] = (uint16_t)piece.bottom;
            words[2 * (count - 1) + i - 1] = (uint16_t)next;
        }
        words[next++] = (uint16_t)(piece.upper + 256 * piece.lower);
        for (int y = piece.top - 1; y >= piece.top - piece.upper; y--)
            words[next++] = to_rgb565(source_colour(source, x, y, z));
        for (int y = piece.bottom + piece.lower - 1; y >= piece.bottom; y--)
            words[next++] = to_rgb565(source_colour(source, x, y, z));
    }
    return next;
}

// The place for up to `count` more words.
static uint16_t *reserve_words(struct block *block, size_t count) {
    if (!block->entries || block->word_count + count > block->word_capacity) {
        size_t entries = TILE_COLUMNS + (2 * block->word_count + count) / WORDS_PER_ENTRY + 1;
        block->entries = block->entries ? reallocate(block->entries, entries, sizeof(struct column))
                                        : allocate(entries, sizeof(struct column));
        block->word_capacity = (entries - TILE_COLUMNS) * WORDS_PER_ENTRY;
    }
    return (uint16_t *)(block->entries + TILE_COLUMNS) + block->word_count;
}

static struct block encode_tile(const struct column_source *source, int tile_x, int tile_z) {
    struct block block = {0};
    struct patch patch = source_patch(source, tile_x * TILE_SIDE, tile_z * TILE_SIDE);
    if (!patch.bits)
        return block;
    size_t height = 64 * (size_t)patch.words_per_column;
    struct piece *pieces = allocate(height, sizeof *pieces);
    for (int i = 0; i < TILE_COLUMNS; i++) {
        int count = cut_column(&patch, i % TILE_SIDE, i / TILE_SIDE, pieces);
        if (count == 0)
            continue;
        block.overflows = count > COLUMN_RUNS_MAX || block.word_count > COLUMN_OFFSET_MAX;
        if (block.overflows)
            break;
        int written = write_column(source, patch.x + i % TILE_SIDE, patch.z + i / TILE_SIDE, pieces,
                                   count, reserve_words(&block, height + 4 * (size_t)count));
        block.entries[i] = (struct column){pieces->top, pieces->bottom, count, block.word_count};
        block.word_count += (size_t)written;
        block.run_count += (uint64_t)count;
        block.surface_count += (uint64_t)(written - (4 * count - 3));
    }
    free(pieces);
    free(patch.bits);
    return block;
}

// Moves the blocks into the map. False when one of them, or the map, overflows.
static bool append_blocks(struct column_map *map, struct block *blocks, size_t first_tile,
                          size_t count) {
    size_t end = map->block_entries;
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        fits &= !blocks[i].overflows && end <= UINT32_MAX - TILE_COLUMNS;
        if (!blocks[i].entries)
            continue;
        map->tiles[first_tile + i] = (uint32_t)end;
        end += TILE_COLUMNS + (blocks[i].word_count + WORDS_PER_ENTRY - 1) / WORDS_PER_ENTRY;
        map->run_count += blocks[i].run_count;
        map->surface_count += blocks[i].surface_count;
    }
    map->blocks = reallocate(map->blocks, end, sizeof *map->blocks);
    map->block_entries = end;
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        if (fits && blocks[i].entries)
            memcpy(map->blocks + map->tiles[first_tile + i], blocks[i].entries,
                   TILE_COLUMNS * sizeof(struct column) + blocks[i].word_count * sizeof(uint16_t));
        free(blocks[i].entries);
    }
    return fits;
}

static struct column_map empty_map(const int size[3]) {
    struct column_map map = {.size = {size[0], size[1], size[2]},
                             .period = {raycast_period(size[0]), raycast_period(size[2])},
                             .blocks = allocate(TILE_COLUMNS, sizeof(struct column)),
                             .block_entries = TILE_COLUMNS};
    map.tiles_across = (map.period[0] + TILE_SIDE - 1) / TILE_SIDE;
    map.tile_count =
        (size_t)map.tiles_across * (size_t)((map.period[1] + TILE_SIDE - 1) / TILE_SIDE);
    map.tiles = allocate(map.tile_count, sizeof *map.tiles);
    return map;
}

static bool encode(const struct column_source *source, struct column_map *map,
                   struct error *error) {
    *map = empty_map(source->size);
    struct block blocks[TILES_AT_ONCE];
    for (size_t first = 0; first < map->tile_count; first += TILES_AT_ONCE) {
        size_t left = map->tile_count - first;
        size_t count = left < TILES_AT_ONCE ? left : TILES_AT_ONCE;
#pragma omp parallel for schedule(dynamic)
        for (size_t i = 0; i < count; i++)
            blocks[i] = encode_tile(source, (int)(first + i) % map->tiles_across,
                                    (int)(first + i) / map->tiles_across);
        if (!append_blocks(map, blocks, first, count)) {
            columns_release(map);
            return FAIL(error, ERROR_TOO_LARGE,
                        "the scene is too intricate for RLE columns, which hold %d runs in a "
                        "column, 16 MiB in a tile of %d by %d columns and 32 GiB in all",
                        COLUMN_RUNS_MAX, TILE_SIDE, TILE_SIDE);
        }
    }
    return true;
}

bool columns_from_voxels(const struct voxels *voxels, struct column_map *map, struct error *error) {
    struct column_source source = {.voxels = voxels};
    memcpy(source.size, voxels->size, sizeof source.size);
    return encode(&source, map, error);
}

bool columns_halve(const struct column_map *finer, struct column_map *map, struct error *error) {
    struct column_source source = {.finer = finer};
    for (int axis = 0; axis < 3; axis++)
        source.size[axis] = (finer->size[axis] + 1) / 2;
    return encode(&source, map, error);
}
