// What the kernels of the `cuda` variant share.
#pragma once

#include "kernels/common/raster.cuh"
#include "kernels/common/scan.cuh"
#include "kernels/tessellation/evaluate.h"

enum { PIECE_THREADS_MAX = 256 };

struct device_surface {
    const patch *patches;
    displacement_map map;
    level_rules rules;
    piece_plan *plans;
    uint32_t piece_count;
    piece_plan largest;
    int processors;
};

struct shared_piece {
    patch control;
    piece_plan plan;
};
static_assert(sizeof(shared_piece) == sizeof(patch) + sizeof(piece_plan), "copied as one");

// Copies the block's piece to shared memory. The whole block calls it.
static __device__ __forceinline__ piece_source share_piece(const device_surface *surface,
                                                           shared_piece *shared) {
    const unsigned patch_words = sizeof(patch) / sizeof(int);
    const int *patch = (const int *)patch_of(&surface->rules, surface->patches, blockIdx.x);
    const int *plan = (const int *)(surface->plans + blockIdx.x);
#pragma unroll 1
    for (unsigned word = threadIdx.x; word < sizeof *shared / sizeof(int); word += blockDim.x)
        ((int *)shared)[word] = *(word < patch_words ? patch + word : plan + (word - patch_words));
    __syncthreads();
    return {&surface->map, &shared->control, &shared->plan, blockIdx.x * IDS_PER_PIECE};
}

// Fewer threads for lower levels, and never fewer than the inner grid has columns.
static inline int piece_threads(const device_surface *surface) {
    int segments = surface->largest.cuts[0].segments;
    return segments <= 8 ? 32 : segments <= 22 ? 64 : segments <= 40 ? 128 : PIECE_THREADS_MAX;
}

// Its corners count the vertices of a whole batch, and `piece` counts from the batch's first.
struct __align__(8) listed_triangle {
    uint16_t a, b, c, piece;
};

struct batching {
    int pieces;      // in a batch; 0 where draw_enqueue must be used, or is faster
    int band_height; // a thread's rows of a quad's grid
    int slices;      // the blocks that share a batch's triangles, where pieces are few
    int turns;       // a thread's triangles
    listed_triangle *triangles;
    domain_point *points; // of one piece, on the triangle domain
};

// Both ways of drawing clear the output first, and leave the large triangles to raster_finish.
batching batches_choose(const device_surface *surface);
bool batches_prepare(const device_surface *surface, batching *batch, device *device, error *error);
void batches_enqueue(const device_surface *surface, const batching *batch,
                     const raster_target *target, cudaStream_t stream);
bool draw_prepare(const device_surface *surface, error *error);
void draw_enqueue(const device_surface *surface, const raster_target *target, cudaStream_t stream);
// `places` has each piece's first vertex in its low half, and its first triangle in its high half.
void emit_enqueue(const device_surface *surface, const unsigned long long *places, void *output,
                  cudaStream_t stream);
