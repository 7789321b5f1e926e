// Gives each warp a tile of 8×4 pixels, whose rays go much the same way.
#pragma once

#include "kernels/common/cuda.cuh"
#include "kernels/common/rays.cuh"
#include "kernels/svo/ray_source.h"

enum { TILE_WIDTH = 8, TILE_HEIGHT = 4, BLOCK_TILES = 4, BLOCK_THREADS = 32 * BLOCK_TILES };

// A block is a column of tiles.
static const dim3 TILED_BLOCK(TILE_WIDTH, TILE_HEIGHT *BLOCK_TILES);

static inline dim3 tiled_grid(const struct camera *camera) {
    return dim3(blocks_for(camera->width, TILED_BLOCK.x),
                blocks_for(camera->height, TILED_BLOCK.y));
}

static __device__ __forceinline__ void store_hit(struct hit *to, struct hit hit) {
    *(uint3 *)to = hit_words(hit);
}
