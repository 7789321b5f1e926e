// A warp draws 32 triangles together, so that lanes with small ones do not wait for large ones.
// The whole warp calls each function here.
#pragma once

#include "kernels/common/raster.cuh"
#include "kernels/common/scan.cuh"
#include "kernels/common/wedge.h"

// The centres that a triangle may cover, row by row.
struct wedge_box {
    wedge_pixel first;
    int width, count;
};

// For a number below 2^20.
static __device__ __forceinline__ int quotient_of(int number, float per_divisor) {
    return (int)((number + 0.5F) * per_divisor);
}

// Lays every box's pixels after the first `done` end to end, and draws them 32 at a time.
static __device__ __forceinline__ void share_pixels(const raster_target *target, const wedge &own,
                                                    wedge_box box, int done) {
    int remaining = max(box.count - done, 0), start = warp_sum_before(remaining);
    int total = __shfl_sync(~0U, start + remaining, 31);
    float per_width = reciprocal_of((float)box.width);
#pragma unroll 1
    for (int first = 0; first < total; first += 32) {
        int place = first + threadIdx.x % 32, owner = 0;
        for (int reach = 16; reach; reach /= 2)
            owner += __shfl_sync(~0U, start, owner + reach) <= place ? reach : 0;
        auto its = [=](auto value) { return __shfl_sync(~0U, value, owner); };
        wedge wedge = {{its(own.b.x), its(own.b.y)},
                       {its(own.c.x), its(own.c.y)},
                       {its(own.depths[0]), its(own.depths[1]), its(own.depths[2])},
                       its(own.id)};
        wedge_pixel corner = {{its(box.first.centre.x), its(box.first.centre.y)},
                              its(box.first.number)};
        int nth = place - its(start - done), down = quotient_of(nth, its(per_width));
        int across = nth - down * its(box.width);
        draw_wedge_pixel(target, &wedge, pixel_moved(&target->view, corner, across, down),
                         place < total);
    }
}

// Each lane draws its own pixels, until few are busy and sharing the rest would repay its cost.
static __device__ __forceinline__ void draw_boxes(const raster_target *target, const wedge &wedge,
                                                  wedge_box box) {
    enum { BUSY_LANES_MIN = 16, SHARING_COST = 2 };
    draw_wedge_pixel(target, &wedge, box.first, box.count > 0);
    int across = 0, down = 0;
#pragma unroll 1
    for (int done = 1; unsigned busy = __ballot_sync(~0U, box.count > done); done++) {
        if (__popc(busy) < BUSY_LANES_MIN && __any_sync(~0U, box.count > done + SHARING_COST))
            return share_pixels(target, wedge, box, done);
        if (++across == box.width)
            across = 0, down++;
        draw_wedge_pixel(target, &wedge, pixel_moved(&target->view, box.first, across, down),
                         box.count > done);
    }
}

// False for a wanted triangle that is left to the caller, because it is large or needs clipping.
static __device__ __forceinline__ bool
draw_in_warp(const raster_target *target, const screen_triangle &triangle, bool is_wanted) {
    enum { PIXELS_MAX = 128 }; // tiles are spread over the card; these hold up one warp
    pixel_box whole = box_of(&triangle), part = box_on_screen(whole, &target->view);
    int width = part.right - part.left, height = part.bottom - part.top;
    int count = is_wanted && min(width, height) > 0 ? width * height : 0;
    int side = max(whole.right - whole.left, whole.bottom - whole.top);
    bool is_left = (is_wanted & needs_clipping(&triangle)) | (count > PIXELS_MAX) |
                   ((count > 0) & (side > WEDGE_SIDE_MAX));
    wedge wedge = wedge_of(&triangle);
    draw_boxes(target, wedge,
               {wedge_pixel_at(&target->view, &triangle, part.left, part.top), width,
                cross_of(wedge.b, wedge.c) && !is_left ? count : 0});
    return !is_left;
}

// The shuffle tells the compiler that every lane has the same.
static __device__ __forceinline__ int warp_in_block() {
    return __shfl_sync(~0U, threadIdx.x / 32, 0);
}

// A warp's list of triangles, in shared memory. Its owner knows what the entries mean.
struct warp_queue {
    uint16_t *entries;
    int length;
};

static __device__ __forceinline__ void push_if(warp_queue *queue, bool is_wanted, int entry) {
    unsigned wanted = __ballot_sync(~0U, is_wanted);
    if (is_wanted)
        queue->entries[queue->length + __popc(wanted & ~(~0U << threadIdx.x % 32))] = entry;
    queue->length += __popc(wanted);
}

// `on_screen(entry)` is an entry's triangle, and `clip(entry)` draws one that needs clipping. What
// draw_in_warp leaves is drawn last, since a call inside the loop would spill its registers.
template <typename reader, typename clipper>
static __device__ __forceinline__ void draw_queue(const raster_target *target, warp_queue queue,
                                                  reader on_screen, clipper clip) {
    warp_queue left = {queue.entries, 0};
    int lane = threadIdx.x % 32;
    __syncwarp();
#pragma unroll 1
    for (int first = 0; first < queue.length; first += 32) {
        bool is_wanted = first + lane < queue.length;
        int entry = queue.entries[first + (is_wanted ? lane : 0)];
        bool is_left = !draw_in_warp(target, on_screen(entry), is_wanted);
        if (__any_sync(~0U, is_left)) {
            __syncwarp();
            push_if(&left, is_left, entry);
        }
    }
    __syncwarp();
#pragma unroll 1
    for (int place = lane; place < left.length; place += 32) {
        screen_triangle triangle = on_screen(left.entries[place]);
        if (!needs_clipping(&triangle))
            draw_large(target, triangle);
        else if (!outside_one_plane(&triangle))
            clip(left.entries[place]);
    }
    __syncwarp();
}
