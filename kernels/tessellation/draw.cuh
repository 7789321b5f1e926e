// What the two ways of drawing share: the start of a frame, and projecting a grid by its columns.
#pragma once

#include "kernels/common/overlap.cuh"
#include "kernels/common/raster_warp.cuh"
#include "kernels/tessellation/cuda.cuh"

enum { BLOCKS_PER_PROCESSOR = 4 };
// Enough to clear at full speed, and few enough that the next kernel fits beside them.
enum { BEGIN_THREADS = 256, BEGIN_BLOCKS = 128 };

// More than one where the pieces are too few to fill the card.
static inline int blocks_per_piece(const device_surface *surface) {
    return greatest(1, BLOCKS_PER_PROCESSOR * surface->processors / surface->piece_count);
}

static __device__ inline unsigned long long *triangle_total(const raster_target *target) {
    return target->pixels + target->view.width * target->view.height;
}

// Every thread of a frame's first kernel calls it.
static __device__ inline void clear_output(const raster_target *target, unsigned thread) {
    if (thread == 0)
        *triangle_total(target) = 0;
    raster_clear(target, thread, gridDim.x * BEGIN_THREADS);
}

// A thread's share of a grid: some rows of one column.
struct band {
    int column, first_row, end_row;
};

// Only what a position needs of a row.
struct grid_line {
    four weights;
    map_place place;
    uint32_t pitch; // 0 on a row of texels, where the next row has no weight and need not be read
};

static __device__ inline grid_line line_of(const displacement_map *map, row row) {
    return {row.weights, row.map, row.map.share == 0 ? 0 : map->pitch};
}

template <int axes>
static __device__ __forceinline__ clip_point point_on_line(const raster_view *view,
                                                           displacement_map map,
                                                           const column &column, grid_line line) {
    row row = {line.weights, {}, line.place};
    map.pitch = line.pitch;
    return clip_point_at(view, &map, axes, &column, &row);
}

// Where a column's vertices are kept.
struct kept_column {
    screen_vertices kept;
    int top, stride;
};

// All are evaluated before any is kept, so that their reads of the map wait together. False if one
// is outside a clipping plane; they must then be done again.
template <int axes, int count>
static __device__ __forceinline__ bool
project_together(const raster_view *view, const displacement_map *map, const column &column,
                 const grid_line *lines, int first_row, kept_column to) {
    clip_point clips[count];
    for (int i = 0; i < count; i++)
        clips[i] = point_on_line<axes>(view, *map, column, lines[first_row + i]);
    bool all_inside = true;
    for (int i = 0; i < count; i++) {
        all_inside &= is_inside(clips[i]);
        keep_vertex(to.kept, to.top + (first_row + i) * to.stride, inside_to_screen(clips[i]));
    }
    return all_inside;
}

template <int axes>
static __device__ void project_band(const raster_view *view, const displacement_map *map,
                                    const column &column, const grid_line *lines, band band,
                                    kept_column to) {
    constexpr int most = axes == DISPLACES_ALL ? 2 : 4; // that the registers hold
    int j = band.first_row;
#pragma unroll 1
    while (j + most <= band.end_row &&
           project_together<axes, most>(view, map, column, lines, j, to))
        j += most;
    if (most > 2 && j + 2 <= band.end_row &&
        project_together<axes, 2>(view, map, column, lines, j, to))
        j += 2;
#pragma unroll 1
    for (; j < band.end_row; j++)
        keep_vertex(to.kept, to.top + j * to.stride,
                    to_screen(point_on_line<axes>(view, *map, column, lines[j])));
}

// The instance of a kernel<axes, quad> for a surface.
#define FOR_DOMAIN(kernel, surface, axes)                                                          \
    ((surface)->rules.domain == DOMAIN_QUAD ? kernel<axes, true> : kernel<axes, false>)
#define KERNEL_FOR(kernel, surface)                                                                \
    (displaced_axes(&(surface)->map) == DISPLACES_ALL ? FOR_DOMAIN(kernel, surface, DISPLACES_ALL) \
     : displaced_axes(&(surface)->map) == DISPLACES_Y                                              \
         ? FOR_DOMAIN(kernel, surface, DISPLACES_Y)                                                \
         : FOR_DOMAIN(kernel, surface, DISPLACES_NONE))
