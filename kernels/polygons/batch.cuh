// A warp draws a batch of 32 primitives within a patch. Each lane sets up one. Then their boxes
// are laid end to end and dealt out evenly, so lanes stay full, and neighbours share an atomic's
// sector. The whole warp calls each function here.
#pragma once

#include "kernels/common/scan.cuh"
#include "kernels/polygons/shapes.cuh"

// A lane draws a strip of this many pixels, one above the other, for each record that it loads.
enum { STRIP_ROWS = 2 };

struct canvas {
    raster_target target;
    block_mesh mesh;
};

// A part of a block's footprint, and what its batches need of the block.
struct __attribute__((aligned(16))) patch {
    struct footprint footprint; // its depth is below 1
    uint32_t block;
    float low[3];
    uint32_t first;
    uint32_t gaps[3]; // how many of the front precede each, above 16 bits of its length
    int count;        // of the front
};

struct __attribute__((aligned(16))) box_record {
    uint32_t strips_before; // less 1
    // A little under 2^32 / width. The low bits are what a new row of strips adds to a place.
    uint32_t per_width;
    uint32_t origin, id; // the pixel at place 0
};

template <typename shape> struct batch_records {
    box_record boxes[32];
    typename shape::records shapes;
};

static __device__ pixel_box within(pixel_box box, footprint footprint) {
    return {max(box.left, footprint.left), max(box.top, footprint.top),
            min(box.right, footprint.right), min(box.bottom, footprint.bottom)};
}

// As position_of.
static __device__ uint32_t position_in(const patch &patch, int nth) {
    uint32_t skipped = 0;
    for (uint32_t gap : patch.gaps)
        skipped += (uint32_t)(nth << 16 | 0xFFFF) >= gap ? gap : 0;
    return patch.first + nth + (skipped & 0xFFFF);
}

// Whether the box has a centre that is not outside an edge. `turn` is 1 in a clockwise triangle.
static __device__ bool reaches(screen_point from, screen_point to, int turn, pixel_box box) {
    int across = turn * (from.y - to.y), down = turn * (to.x - from.x);
    int x = (across > 0 ? box.right : box.left + 1) * RASTER_SUBPIXELS - 1;
    int y = (down > 0 ? box.bottom : box.top + 1) * RASTER_SUBPIXELS - 1;
    return (int64_t)across * (x - from.x) + (int64_t)down * (y - from.y) >= 0;
}

// Each lane tests a stamp of 8 × 4 pixels, and the warp draws those that the triangle may reach.
static __device__ void stamp_triangle(const raster_target *target, const screen_triangle &triangle,
                                      pixel_box box) {
    enum { WIDE = 8, HIGH = 4 };
    const screen_point a = triangle.a.at, b = triangle.b.at, c = triangle.c.at;
    int turn = (int64_t)(b.x - a.x) * (c.y - a.y) > (int64_t)(b.y - a.y) * (c.x - a.x) ? 1 : -1;
    int lane = threadIdx.x % 32, across = (box.right - box.left + WIDE - 1) / WIDE;
    int count = pixels_in(box) ? across * ((box.bottom - box.top + HIGH - 1) / HIGH) : 0;
#pragma unroll 1
    for (int first = 0; first < count; first += 32) {
        int down = (int)((first + lane + 0.5F) * reciprocal_of((float)across));
        int left = box.left + (first + lane - down * across) * WIDE, top = box.top + down * HIGH;
        pixel_box stamp = {left, top, left + WIDE, top + HIGH};
        bool is_reached = first + lane < count && reaches(a, b, turn, stamp) &&
                          reaches(b, c, turn, stamp) && reaches(c, a, turn, stamp);
#pragma unroll 1
        for (unsigned rest = __ballot_sync(~0U, is_reached); rest; rest &= rest - 1) {
            int column = __shfl_sync(~0U, left, __ffs(rest) - 1) + lane % WIDE;
            int row = __shfl_sync(~0U, top, __ffs(rest) - 1) + lane / WIDE;
            if (column < box.right && row < box.bottom)
                draw_pixel(target, &triangle, column, row, false);
        }
    }
}

// For a primitive that is too large for a shape, or is seen edge on.
static __device__ void draw_awkward(const canvas &canvas, const patch &patch, int nth) {
    const raster_view *view = &canvas.target.view;
    uint32_t position = position_in(patch, nth);
    primitive own = unpack(&canvas.mesh.blocks[patch.block], canvas.mesh.primitives[position]);
    screen_quad quad = quad_to_screen(
        canvas.mesh.has_splats ? corners_of_splat(view, canvas.mesh.viewer.splat_reach, own)
                               : corners_of_quad(view, own),
        position + 1);
    screen_triangle half = {quad.corners[0], quad.corners[1], quad.corners[2], quad.id};
#pragma unroll 1
    for (int i = 0; i < 2; i++, half.b = half.c, half.c = quad.corners[3])
        stamp_triangle(&canvas.target, half, within(box_of(&half), patch.footprint));
}

// `head` is the first strip of this lane's box. Boxes have their slots in the order of their heads.
template <typename shape>
static __device__ void draw_strips(const raster_target *target, const batch_records<shape> *records,
                                   unsigned head, unsigned total) {
    const unsigned lane = threadIdx.x % 32, width = target->view.width;
    const unsigned pixel_count = width * target->view.height;
    int last_slot = -1;
#pragma unroll 1
    for (unsigned first = 0; first < total; first += 32) {
        unsigned heads = or_of_lanes(__funnelshift_lc(0, 1, head - first));
        int slot = last_slot + __popc(heads & ~(~1U << lane));
        last_slot += __popc(heads);
        const box_record box = load_whole(records->boxes[slot]);
        unsigned strip = first + lane - box.strips_before;
        unsigned place = strip + __umulhi(strip, box.per_width) * (box.per_width & 1023);
        unsigned pixel = __dp2a_lo(width << 16 | 1, place, box.origin);
        fragment fragments[STRIP_ROWS];
        for (int row = 0; row < STRIP_ROWS; row++) {
            bool is_there =
                (first + lane < total) & (row == 0 || pixel + row * width < pixel_count);
            fragments[row] = shape::shade(&records->shapes, slot, place, row);
            fragments[row].is_covered &= is_there;
            // Splats overlap, and a load costs far less than an atomic. A stale depth is too far.
            if (shape::mostly_loses)
                fragments[row].is_covered &=
                    fragments[row].depth >=
                    (is_there ? __ldca((const float *)(target->pixels + (pixel + row * width)) + 1)
                              : 0);
        }
        for (int row = 0; row < STRIP_ROWS; row++)
            if (fragments[row].is_covered)
                keep_greater(target->pixels + (pixel + row * width), fragments[row].depth, box.id);
    }
}

static __device__ int pixel_from_snapped(int coordinate) {
    return (coordinate + (RASTER_SUBPIXELS / 2 - 1 - SNAPPER_BITS)) >> 8;
}

static __device__ int snapped_centre(int pixel) {
    return pixel * RASTER_SUBPIXELS + RASTER_SUBPIXELS / 2 + SNAPPER_BITS;
}

template <typename shape>
static __device__ void draw_batch(const canvas &canvas, const patch &staged, int batch,
                                  const face_axes *faces, batch_records<shape> *records) {
    const raster_view *view = &canvas.target.view;
    const patch patch = load_whole(staged);
    const int lane = threadIdx.x % 32, nth = 32 * batch + lane;
    uint32_t position = position_in(patch, min(nth, patch.count - 1));
    uint32_t word = __ldg((const uint32_t *)canvas.mesh.primitives + position);
    packed_primitive packed;
    memcpy(&packed, &word, sizeof packed);
    const float first[3] = {patch.low[0] + (int)packed.x, patch.low[1] + (int)packed.y,
                            patch.low[2] + (int)packed.z};
    const shape own(view, &canvas.mesh.viewer, faces, first, packed);

    screen_point low = own.least_point(), high = own.greatest_point();
    pixel_box box = within({pixel_from_snapped(low.x), pixel_from_snapped(low.y),
                            pixel_from_snapped(high.x), pixel_from_snapped(high.y)},
                           patch.footprint);
    int width = box.right - box.left, height = box.bottom - box.top;
    bool is_wanted = (nth < patch.count) & own.is_turned_to_eye & (min(width, height) > 0);
    bool fits = (max(high.x - low.x, high.y - low.y) < SHAPE_SIDE_MAX) & own.is_regular();
    unsigned awkward = __ballot_sync(~0U, is_wanted & !fits);
    is_wanted &= fits;

    unsigned strips = is_wanted ? width * ((height + STRIP_ROWS - 1U) / STRIP_ROWS) : 0;
    unsigned head = warp_sum_before(strips), total = __shfl_sync(~0U, head + strips, 31);
    int slot = __popc(__ballot_sync(~0U, is_wanted) & ~(~0U << lane));
    __syncwarp();
    if (is_wanted) {
        unsigned per_width = (unsigned)fmaf(reciprocal_of((float)width), 0x1p22F, -2);
        records->boxes[slot] = {head - 1, per_width * 1024 + STRIP_ROWS * NEXT_ROW - width,
                                (uint32_t)(box.top * view->width + box.left - 1), position + 1};
        own.store(&records->shapes, slot,
                  {snapped_centre(box.left - 1) - own.v[0].at.x,
                   snapped_centre(box.top) - own.v[0].at.y});
    }
    __syncwarp();
    draw_strips(&canvas.target, records, is_wanted ? head : INT32_MAX, total);
    for (; awkward; awkward &= awkward - 1)
        draw_awkward(canvas, staged, 32 * batch + __ffs(awkward) - 1);
}
