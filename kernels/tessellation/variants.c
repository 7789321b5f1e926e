// The variants of `tessellation`, fastest first.
#include "kernels/variant.h"

#include "reference/tessellation/tessellation.h"

NEEDS_CUDA extern const struct variant_ops tessellation_cuda_ops;
extern const struct variant_ops tessellation_cpu_ops, tessellation_gl_tess_ops,
    tessellation_gl_vbo_ops;

static bool shares_vertices(const void *params) {
    return ((const struct tessellation_params *)params)->vertices == VERTICES_SHARED;
}

static bool draws(const void *params) {
    return ((const struct tessellation_params *)params)->output == OUTPUT_IMAGE;
}

static bool draws_shared_vertices(const void *params) {
    return draws(params) && shares_vertices(params);
}

static uint64_t pixels_drawn(const struct tessellation_params *params) {
    return draws(params) ? (uint64_t)(params->camera.width * params->camera.height) : 0;
}

static uint64_t tile_queue_bytes(const void *params) {
    return 16 * pixels_drawn(params);
}

// With the bounds on each pixel that the check keeps.
static uint64_t framebuffer_bytes(const void *params) {
    return 32 * pixels_drawn(params);
}

// A vertex takes 16 bytes. Shared, there is one for two triangles, and 12 bytes of indices for
// each.
static uint64_t vertex_buffer_bytes(const void *params) {
    return framebuffer_bytes(params) +
           tessellation_estimate_triangles(params) * (shares_vertices(params) ? 20 : 48);
}

static const struct variant rows[] = {
    {.name = "cuda",
     .backend = BACKEND_CUDA,
     .summary = "a block for a few patches, whose vertices never leave shared memory when drawn",
     .check = CHECK_EXACT,
     .supports = shares_vertices,
     .supports_when = "vertices is shared",
     .extra_bytes = tile_queue_bytes,
     .ops = &tessellation_cuda_ops},
    {.name = "cpu",
     .backend = BACKEND_CPU,
     .summary = "the same steps on all cores",
     .check = CHECK_EXACT,
     .supports = shares_vertices,
     .supports_when = "vertices is shared",
     .ops = &tessellation_cpu_ops},
    {.name = "gl-tess",
     .backend = BACKEND_GL,
     .summary = "OpenGL's tessellation shaders and rasteriser",
     .check = CHECK_UNORDERED,
     .supports = draws_shared_vertices,
     .supports_when = "output is image and vertices is shared",
     .extra_bytes = framebuffer_bytes,
     .ops = &tessellation_gl_tess_ops},
    {.name = "gl-vbo",
     .backend = BACKEND_GL,
     .summary = "OpenGL draws the same triangles from a vertex buffer, made beforehand",
     .check = CHECK_UNORDERED,
     .supports = draws,
     .supports_when = "output is image",
     .extra_bytes = vertex_buffer_bytes,
     .ops = &tessellation_gl_vbo_ops},
};

const struct variant_list tessellation_variants = {rows, COUNT_OF(rows)};
