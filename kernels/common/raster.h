// The kernels' own rasteriser, for C and CUDA alike. It follows the rules at the top of
// reference/common/raster.h, and shares no code with it. A pixel is one 64-bit word, depth above
// id, so one atomic maximum is the whole depth test.
#pragma once

#include "kernels/common/scalars.h"

BEGIN_C_LINKAGE
#include "reference/common/raster.h"
END_C_LINKAGE

struct clip_point {
    float x, y, depth, w;
};

// x and y are moved so that a pixel's centre is the last of its 256 sub-pixels. Then x >> 8 is the
// first column whose centre is not left of x, and points in one square enclose no centre.
struct __attribute__((aligned(8))) screen_point {
    int x, y;
};

// A vertex outside a clipping plane has x = y = this, plus a bit for each such plane, in whole
// pixels. So a triangle whose vertices are all outside the same planes encloses no centre.
enum { SCREEN_OUTSIDE = 1 << 30, CLIP_PLANES = 5 };

struct screen_vertex {
    struct screen_point at;
    float depth;
};

struct screen_triangle {
    struct screen_vertex a, b, c;
    uint32_t id;
};

struct pixel_box {
    int left, top, right, bottom; // the last two are one past the end
};

// On a GPU, a large triangle is left to a second kernel, one tile at a time.
enum { RASTER_SMALL_SIDE = 16, RASTER_TILE_SIDE = 64 };

struct raster_tile {
    struct screen_triangle triangle;
    uint16_t left, top;
};

struct raster_target {
    struct raster_view view;
    unsigned long long *pixels;
    struct raster_tile *tiles;
    unsigned long long *tile_count; // of those asked for, which may be more than fit
    uint32_t tile_capacity;
};

HOST_DEVICE float transform_row(const float row[4], const float point[3]) {
    return fmaf(point[0], row[0], fmaf(point[1], row[1], fmaf(point[2], row[2], row[3])));
}

HOST_DEVICE struct clip_point to_clip(const struct raster_view *view, const float point[3]) {
    struct clip_point clip = {
        transform_row(view->rows[CLIP_X], point), transform_row(view->rows[CLIP_Y], point),
        transform_row(view->rows[CLIP_DEPTH], point), transform_row(view->rows[CLIP_W], point)};
    return clip;
}

HOST_DEVICE int nearest_integer(float value) {
#ifdef __CUDA_ARCH__
    return __float2int_rn(value);
#else
    return (int)rintf(value);
#endif
}

HOST_DEVICE struct screen_vertex snapped(float x, float y, float depth) {
    const int shift = RASTER_SUBPIXELS / 2 - 1;
    struct screen_vertex vertex = {{nearest_integer(x) + shift, nearest_integer(y) + shift}, depth};
    return vertex;
}

HOST_DEVICE bool is_inside(struct clip_point clip) {
    float guard = RASTER_GUARD * clip.w;
    return (clip.depth <= clip.w) & (fabsf(clip.x) <= guard) & (fabsf(clip.y) <= guard);
}

// It has no branch. On a GPU it may be given a point outside, whose result means nothing.
HOST_DEVICE struct screen_vertex inside_to_screen(struct clip_point clip) {
    float scale = reciprocal_of(clip.w);
    return snapped(clip.x * scale, clip.y * scale, clip.depth * scale);
}

HOST_DEVICE struct screen_vertex to_screen(struct clip_point clip) {
    if (is_inside(clip))
        return inside_to_screen(clip);
    float guard = RASTER_GUARD * clip.w;
    int planes = (clip.depth > clip.w) | (clip.x < -guard) << 1 | (clip.x > guard) << 2 |
                 (clip.y < -guard) << 3 | (clip.y > guard) << 4;
    int mark = SCREEN_OUTSIDE + planes * RASTER_SUBPIXELS;
    struct screen_vertex outside = {{mark, mark}, 0};
    return outside;
}

// False only for a triangle that needs no clipping and can cover no pixel's centre.
HOST_DEVICE bool may_cover(struct screen_point a, struct screen_point b, struct screen_point c) {
    return ((unsigned)((a.x ^ b.x) | (a.x ^ c.x)) >= RASTER_SUBPIXELS) &
           ((unsigned)((a.y ^ b.y) | (a.y ^ c.y)) >= RASTER_SUBPIXELS);
}

HOST_DEVICE bool needs_clipping(const struct screen_triangle *triangle) {
    return greatest(triangle->a.at.x, greatest(triangle->b.at.x, triangle->c.at.x)) >=
           SCREEN_OUTSIDE;
}

HOST_DEVICE bool outside_one_plane(const struct screen_triangle *triangle) {
    int a = triangle->a.at.x, b = triangle->b.at.x, c = triangle->c.at.x;
    return least(a, least(b, c)) >= SCREEN_OUTSIDE && (a & b & c) != SCREEN_OUTSIDE;
}

HOST_DEVICE void keep_greater(unsigned long long *pixel, float depth, uint32_t id) {
    uint32_t bits;
    memcpy(&bits, &depth, sizeof bits);
    unsigned long long word = (unsigned long long)bits << 32 | id;
#ifdef __CUDA_ARCH__
    atomicMax(pixel, word);
#else
    unsigned long long held = __atomic_load_n(pixel, __ATOMIC_RELAXED);
    while (held < word && !__atomic_compare_exchange_n(pixel, &held, word, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
#endif
}

// Whether a centre exactly on this edge is left out: all but top and left edges leave it out.
HOST_DEVICE bool edge_excludes(struct screen_point from, struct screen_point to, bool reversed) {
    return (to.y > from.y || (to.y == from.y && to.x < from.x)) != reversed;
}

// A small triangle's edge functions fit 32 bits. As floats they keep their signs and their zeros.
HOST_DEVICE void draw_pixel(const struct raster_target *target, const struct screen_triangle *shape,
                            int column, int row, bool small) {
    int x = column * RASTER_SUBPIXELS + RASTER_SUBPIXELS - 1;
    int y = row * RASTER_SUBPIXELS + RASTER_SUBPIXELS - 1;
    int ax = shape->a.at.x - x, bx = shape->b.at.x - x, cx = shape->c.at.x - x;
    int ay = shape->a.at.y - y, by = shape->b.at.y - y, cy = shape->c.at.y - y;
    float a, b, c, area;
    if (small) {
        int of_a = bx * cy - by * cx, of_b = cx * ay - cy * ax, of_c = ax * by - ay * bx;
        a = (float)of_a, b = (float)of_b, c = (float)of_c, area = (float)(of_a + of_b + of_c);
    } else {
        int64_t of_a = (int64_t)bx * cy - (int64_t)by * cx;
        int64_t of_b = (int64_t)cx * ay - (int64_t)cy * ax;
        int64_t of_c = (int64_t)ax * by - (int64_t)ay * bx;
        a = (float)of_a, b = (float)of_b, c = (float)of_c, area = (float)(of_a + of_b + of_c);
    }
    if ((a * area < 0) | (b * area < 0) | (c * area < 0) | (area == 0))
        return;
    bool reversed = area < 0;
    if (((a == 0) | (b == 0) | (c == 0)) &&
        ((a == 0 && edge_excludes(shape->b.at, shape->c.at, reversed)) ||
         (b == 0 && edge_excludes(shape->c.at, shape->a.at, reversed)) ||
         (c == 0 && edge_excludes(shape->a.at, shape->b.at, reversed))))
        return;
    float rest = reversed ? fmaf(c, shape->c.depth, b * shape->b.depth)
                          : fmaf(b, shape->b.depth, c * shape->c.depth);
    keep_greater(target->pixels + (row * target->view.width + column),
                 fmaf(a, shape->a.depth, rest) / area, shape->id);
}

// Of the centres that the triangle may cover, on the screen or off it.
HOST_DEVICE struct pixel_box box_of(const struct screen_triangle *triangle) {
    struct screen_point a = triangle->a.at, b = triangle->b.at, c = triangle->c.at;
    struct pixel_box box = {least(a.x, least(b.x, c.x)) >> 8, least(a.y, least(b.y, c.y)) >> 8,
                            greatest(a.x, greatest(b.x, c.x)) >> 8,
                            greatest(a.y, greatest(b.y, c.y)) >> 8};
    return box;
}

HOST_DEVICE struct pixel_box box_on_screen(struct pixel_box box, const struct raster_view *view) {
    struct pixel_box part = {greatest(box.left, 0), greatest(box.top, 0),
                             least(box.right, view->width), least(box.bottom, view->height)};
    return part;
}

// The box is not empty.
HOST_DEVICE void draw_box(const struct raster_target *target,
                          const struct screen_triangle *triangle, struct pixel_box box,
                          bool small) {
    // One flat loop keeps a warp together when its boxes differ in shape.
    int column = box.left, row = box.top;
    do {
        draw_pixel(target, triangle, column, row, small);
        if (++column == box.right)
            column = box.left, row++;
    } while (row < box.bottom);
}

HOST_DEVICE struct pixel_box tile_of(struct pixel_box box, int left, int top) {
    struct pixel_box tile = {left, top, least(left + RASTER_TILE_SIDE, box.right),
                             least(top + RASTER_TILE_SIDE, box.bottom)};
    return tile;
}

HOST_DEVICE_RARE void draw_large(const struct raster_target *target,
                                 struct screen_triangle triangle) {
    struct pixel_box box = box_on_screen(box_of(&triangle), &target->view);
#ifdef __CUDA_ARCH__
    int across = (box.right - box.left + RASTER_TILE_SIDE - 1) / RASTER_TILE_SIDE;
    int down = (box.bottom - box.top + RASTER_TILE_SIDE - 1) / RASTER_TILE_SIDE;
    unsigned long long slot = atomicAdd(target->tile_count, (unsigned long long)(across * down));
    for (int top = box.top; top < box.bottom; top += RASTER_TILE_SIDE)
        for (int left = box.left; left < box.right; left += RASTER_TILE_SIDE, slot++)
            if (slot < target->tile_capacity)
                target->tiles[slot] = {triangle, (uint16_t)left, (uint16_t)top};
            else // slow, and still right
                draw_box(target, &triangle, tile_of(box, left, top), false);
#else
    draw_box(target, &triangle, box, false);
#endif
}

// For a triangle that needs no clipping.
HOST_DEVICE void draw_triangle(const struct raster_target *target,
                               const struct screen_triangle *triangle) {
    struct pixel_box whole = box_of(triangle);
    struct pixel_box box = box_on_screen(whole, &target->view);
    if (box.left >= box.right || box.top >= box.bottom)
        return;
    if (greatest(whole.right - whole.left, whole.bottom - whole.top) <= RASTER_SMALL_SIDE)
        draw_box(target, triangle, box, true);
    else
        draw_large(target, *triangle);
}

struct exact_point {
    double x, y, depth, w;
};

HOST_DEVICE double inside_by(int plane, struct exact_point point) {
    if (plane == 0)
        return point.w - point.depth;
    double along = plane <= 2 ? point.x : point.y;
    return RASTER_GUARD * point.w + (plane % 2 ? along : -along);
}

HOST_DEVICE struct exact_point crossing_of(int plane, struct exact_point in,
                                           struct exact_point out) {
    double t = inside_by(plane, in) / (inside_by(plane, in) - inside_by(plane, out));
    struct exact_point point = {in.x + t * (out.x - in.x), in.y + t * (out.y - in.y),
                                in.depth + t * (out.depth - in.depth), in.w + t * (out.w - in.w)};
    return point;
}

HOST_DEVICE struct screen_vertex corner_to_screen(struct exact_point point) {
    float scale = 1 / (float)point.w;
    return snapped(fminf(fmaxf((float)point.x * scale, -RASTER_GUARD), RASTER_GUARD),
                   fminf(fmaxf((float)point.y * scale, -RASTER_GUARD), RASTER_GUARD),
                   (float)point.depth * scale);
}

// For a triangle that needs clipping, and is not outside one plane.
HOST_DEVICE void draw_clipped(const struct raster_target *target,
                              const struct clip_point corners[3], uint32_t id) {
    struct exact_point polygons[2][RASTER_POLYGON_MAX];
    int count = 3;
    for (int i = 0; i < 3; i++) {
        struct exact_point corner = {corners[i].x, corners[i].y, corners[i].depth, corners[i].w};
        polygons[0][i] = corner;
    }
    KEEP_ROLLED
    for (int plane = 0; plane < CLIP_PLANES; plane++) {
        const struct exact_point *from = polygons[plane % 2];
        struct exact_point *to = polygons[1 - plane % 2];
        int kept = 0;
        KEEP_ROLLED
        for (int i = 0; i < count && kept + 2 <= RASTER_POLYGON_MAX; i++) {
            int next = i + 1 < count ? i + 1 : 0;
            bool in = inside_by(plane, from[i]) >= 0;
            if (in)
                to[kept++] = from[i];
            if (in != (inside_by(plane, from[next]) >= 0))
                to[kept++] = crossing_of(plane, from[in ? i : next], from[in ? next : i]);
        }
        count = kept;
    }
    const struct exact_point *fan = polygons[CLIP_PLANES % 2];
    KEEP_ROLLED
    for (int i = 2; i < count; i++) {
        struct screen_triangle part = {corner_to_screen(fan[0]), corner_to_screen(fan[i - 1]),
                                       corner_to_screen(fan[i]), id};
        draw_triangle(target, &part);
    }
}
