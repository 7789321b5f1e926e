// A voxel scene, held sparsely: a grid of 64³ chunks, each a table of 8³ bricks, each 512 bits.
// A chunk or a brick that is all empty or all solid takes no storage. Voxel (x, y, z) fills the
// unit cube from that corner, y is up, and everything outside `size` is empty.
#pragma once

#include "reference/common/base.h"

enum { BRICK_SIDE = 8, CHUNK_BRICKS = 8, CHUNK_SIDE = 64, VOXELS_SIDE_MAX = 16384 };

// A slot is one of these, or SLOT_FIRST plus a position in `chunks` or `bricks`. A chunk or brick
// that `size` cuts is never SLOT_SOLID, and its bits outside are clear.
enum { SLOT_EMPTY, SLOT_SOLID, SLOT_FIRST };

struct brick {
    uint64_t layers[BRICK_SIDE]; // [z], bit x + 8 y
};

struct chunk {
    uint32_t slots[CHUNK_BRICKS * CHUNK_BRICKS * CHUNK_BRICKS]; // [x + 8 y + 64 z]
};

// Heads whatever knows a scene's colours: a file's stored ones, or a generator's rule.
struct voxel_colours {
    uint32_t (*at)(const struct voxel_colours *colours, int x, int y, int z);
    void (*release)(struct voxel_colours *colours);
};

struct voxels {
    int size[3];
    int grid[3];     // chunks along each axis
    uint32_t *slots; // [x + grid[0] (y + grid[1] z)]
    struct chunk *chunks;
    struct brick *bricks;
    size_t chunk_count, brick_count;
    uint64_t solid_count;
    struct voxel_colours *colours;
    int revision; // 2 for a file that version 0.1.0 read as another scene, and otherwise 0
    int *owners;  // NULL until it is shared
};

static inline int chunks_across(int voxels) {
    return (voxels + CHUNK_SIDE - 1) / CHUNK_SIDE;
}

// The slot of the chunk, or of the brick, that holds a voxel inside the chunk grid.
static inline uint32_t voxels_chunk_slot(const struct voxels *voxels, int x, int y, int z) {
    return voxels->slots[(x >> 6) + voxels->grid[0] * ((y >> 6) + voxels->grid[1] * (z >> 6))];
}

static inline uint32_t voxels_brick_slot(const struct voxels *voxels, int x, int y, int z) {
    uint32_t slot = voxels_chunk_slot(voxels, x, y, z);
    if (slot < SLOT_FIRST)
        return slot;
    return voxels->chunks[slot - SLOT_FIRST]
        .slots[(x >> 3 & 7) + 8 * (y >> 3 & 7) + 64 * (z >> 3 & 7)];
}

static inline bool voxels_solid(const struct voxels *voxels, int x, int y, int z) {
    if ((unsigned)x >= (unsigned)voxels->size[0] || (unsigned)y >= (unsigned)voxels->size[1] ||
        (unsigned)z >= (unsigned)voxels->size[2])
        return false;
    uint32_t slot = voxels_brick_slot(voxels, x, y, z);
    if (slot < SLOT_FIRST)
        return slot == SLOT_SOLID;
    return voxels->bricks[slot - SLOT_FIRST].layers[z & 7] >> ((x & 7) + 8 * (y & 7)) & 1;
}

// 0xRRGGBB in sRGB, for a solid voxel.
uint32_t voxels_colour(const struct voxels *voxels, int x, int y, int z);
// Another owner of the same storage. Each releases its own, on any thread.
struct voxels voxels_share(struct voxels *voxels);
void voxels_release(struct voxels *voxels);
