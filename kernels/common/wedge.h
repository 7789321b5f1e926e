// A small triangle, set up once so that each of its pixels takes few steps and no branch. It gives
// the same bits as draw_pixel. For C and CUDA alike.
#pragma once

#include "kernels/common/raster.h"

// While a triangle's whole box has no longer side, its edge functions fit 32 bits.
enum { WEDGE_SIDE_MAX = 126 };

// The corners b and c are seen from a, and are in the order that makes the area positive.
struct wedge {
    struct screen_point b, c;
    float depths[3];
    uint32_t id;
};

// A pixel's centre, also seen from a, and its number in the frame.
struct wedge_pixel {
    struct screen_point centre;
    int number;
};

HOST_DEVICE int cross_of(struct screen_point from, struct screen_point to) {
    return from.x * to.y - from.y * to.x;
}

HOST_DEVICE struct wedge wedge_of(const struct screen_triangle *triangle) {
    struct screen_vertex a = triangle->a, b = triangle->b, c = triangle->c;
    b.at.x -= a.at.x, b.at.y -= a.at.y;
    c.at.x -= a.at.x, c.at.y -= a.at.y;
    bool reversed = cross_of(b.at, c.at) < 0;
    struct screen_vertex second = reversed ? c : b, third = reversed ? b : c;
    struct wedge wedge = {second.at, third.at, {a.depth, second.depth, third.depth}, triangle->id};
    return wedge;
}

HOST_DEVICE struct wedge_pixel pixel_moved(const struct raster_view *view, struct wedge_pixel pixel,
                                           int across, int down) {
    pixel.centre.x += across * RASTER_SUBPIXELS;
    pixel.centre.y += down * RASTER_SUBPIXELS;
    pixel.number += down * view->width + across;
    return pixel;
}

HOST_DEVICE struct wedge_pixel wedge_pixel_at(const struct raster_view *view,
                                              const struct screen_triangle *triangle, int column,
                                              int row) {
    struct wedge_pixel origin = {
        {RASTER_SUBPIXELS - 1 - triangle->a.at.x, RASTER_SUBPIXELS - 1 - triangle->a.at.y}, 0};
    return pixel_moved(view, origin, column, row);
}

// Negative for an edge that edge_excludes, and positive for any other.
HOST_DEVICE int slant_of(struct screen_point edge) {
    return edge.x - edge.y * (WEDGE_SIDE_MAX + 2) * RASTER_SUBPIXELS;
}

// The wedge has an area, and the pixel is in its box.
HOST_DEVICE void draw_wedge_pixel(const struct raster_target *target, const struct wedge *wedge,
                                  struct wedge_pixel pixel, bool is_wanted) {
    int area = cross_of(wedge->b, wedge->c);
    int of_b = cross_of(pixel.centre, wedge->c), of_c = cross_of(wedge->b, pixel.centre);
    int of_a = area - of_b - of_c;
    int to_b = slant_of(wedge->b), to_c = slant_of(wedge->c);
    int signs = (of_a + ((to_c - to_b) >> 31)) | (of_b + (-to_c >> 31)) | (of_c + (to_b >> 31));
    float sum = fmaf((float)of_a, wedge->depths[0],
                     fmaf((float)of_b, wedge->depths[1], (float)of_c * wedge->depths[2]));
    // The rest of a correctly rounded division. A triangle so far away that the remainder could
    // underflow has no area on the screen.
    float per_area = reciprocal_of((float)area), estimate = sum * per_area;
    float depth = fmaf(per_area, fmaf(-(float)area, estimate, sum), estimate);
    if (is_wanted && signs >= 0)
        keep_greater(target->pixels + pixel.number, depth, wedge->id);
}
