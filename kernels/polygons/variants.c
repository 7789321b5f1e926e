#include "kernels/polygons/blocks.h"

NEEDS_CUDA extern const struct variant_ops polygons_culled_ops, polygons_plain_ops;
extern const struct variant_ops polygons_cpu_ops;

static uint64_t pixel_count(const void *values) {
    const struct camera_params *camera = &((const struct polygons_params *)values)->camera;
    return (uint64_t)(camera->width * camera->height);
}

// The rasteriser's queue has a tile for every four pixels.
static uint64_t tile_bytes(const void *params) {
    return pixel_count(params) / 4 * sizeof(struct raster_tile);
}

// The blocks and their lists take about as much as the primitives in them.
static uint64_t block_bytes(const void *params) {
    return 2 * polygons_primitive_estimate(params) * sizeof(struct packed_primitive);
}

static uint64_t culled_bytes(const void *params) {
    uint64_t spare_bytes = pixel_count(params) / PIXELS_TO_A_SPARE * SHELL_COUNT * sizeof(uint32_t);
    return tile_bytes(params) + block_bytes(params) + spare_bytes;
}

static const struct variant rows[] = {
    {.name = "culled",
     .backend = BACKEND_CUDA,
     .summary = "drops blocks that are out of sight, turned away or hidden; draws quads whole",
     .check = CHECK_EXACT,
     .extra_bytes = culled_bytes,
     .ops = &polygons_culled_ops},
    {.name = "plain",
     .backend = BACKEND_CUDA,
     .summary = "a thread for each triangle of the mesh",
     .check = CHECK_EXACT,
     .extra_bytes = tile_bytes,
     .ops = &polygons_plain_ops},
    {.name = "cpu",
     .backend = BACKEND_CPU,
     .summary = "the same blocks as culled, on every CPU core",
     .check = CHECK_EXACT,
     .extra_bytes = block_bytes,
     .ops = &polygons_cpu_ops},
};

const struct variant_list polygons_variants = {rows, COUNT_OF(rows)};
