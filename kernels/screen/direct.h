// Each effect for one pixel, which reads what it needs straight from the frame.
#pragma once

#include "kernels/screen/arithmetic.h"

HOST_DEVICE float depth_or_sky(const struct screen_pass *pass, int x, int y) {
    return on_screen(&pass->screen, x, y) ? READ_ONLY(&pass->depth[y * pass->screen.width + x])
                                          : SCREEN_SKY;
}

HOST_DEVICE struct depth_line line_through(const struct screen_pass *pass, int x, int y, int dx,
                                           int dy) {
    struct depth_line line = {depth_or_sky(pass, x - 2 * dx, y - 2 * dy),
                              depth_or_sky(pass, x - dx, y - dy), depth_or_sky(pass, x, y),
                              depth_or_sky(pass, x + dx, y + dy),
                              depth_or_sky(pass, x + 2 * dx, y + 2 * dy)};
    return line;
}

HOST_DEVICE struct screen_normal direct_normal(const struct screen_pass *pass, int x, int y) {
    return normal_of(&pass->screen, x, y, line_through(pass, x, y, 1, 0),
                     line_through(pass, x, y, 0, -1));
}

HOST_DEVICE uint32_t direct_openness(const struct screen_pass *pass, int x, int y) {
    float depth = depth_or_sky(pass, x, y);
    if (depth == SCREEN_SKY)
        return 255;
    struct shaded_point point = shaded_point_of(
        &pass->screen, x, y, depth, direct_normal(pass, x, y), disc_at(&pass->screen, depth));
    const struct screen_offset *offsets =
        pass->tables->offsets[y % OCCLUSION_SIDE * OCCLUSION_SIDE + x % OCCLUSION_SIDE];
    float shade = 0, counted = 1;
    for (int i = 0; i < OCCLUSION_SAMPLES; i++) {
        struct screen_offset place = sample_place(point.steps, offsets[i]);
        int column = x + OCCLUSION_SIDE * rounded_part(place.right);
        int row = y - OCCLUSION_SIDE * rounded_part(place.up);
        counted += on_screen(&pass->screen, column, row) ? 1.0F : 0.0F;
        shade = add_shade(shade, &point, way_to(place), depth_or_sky(pass, column, row));
    }
    return openness_of(shade, counted);
}

HOST_DEVICE uint32_t direct_shaded(const struct screen_pass *pass, const uint8_t *openness, int x,
                                   int y) {
    uint32_t colour = pass->colour[y * pass->screen.width + x], tally = 0;
    float depth = depth_or_sky(pass, x, y), gap = surface_gap(&pass->screen, depth);
    if (depth == SCREEN_SKY)
        return colour;
    for (int down = -1; down < OCCLUSION_SIDE - 1; down++)
        for (int across = -1; across < OCCLUSION_SIDE - 1; across++)
            if (fabsf(depth_or_sky(pass, x + across, y + down) - depth) <= gap)
                tally += TALLY_ONE + openness[(y + down) * pass->screen.width + x + across];
    return darkened(colour, mean_openness(tally));
}

// A corner with only sky around it is never drawn.
HOST_DEVICE struct screen_vertex direct_corner(const struct screen_pass *pass, int x, int y) {
    int nearest = nearest_of_four(depth_or_sky(pass, x - 1, y - 1), depth_or_sky(pass, x, y - 1),
                                  depth_or_sky(pass, x - 1, y), depth_or_sky(pass, x, y));
    int column = x - 1 + nearest % 2, row = y - 1 + nearest / 2;
    float depth = depth_or_sky(pass, column, row);
    struct screen_vertex unused = {{0, 0}, 0};
    if (depth == SCREEN_SKY)
        return unused;
    const struct screen_constants *screen = &pass->screen;
    struct corner_owner owner = {right_of_middle(screen, column), above_middle(screen, row), depth,
                                 direct_normal(pass, column, row)};
    float height = relief_at(pass->tables, place_on_map(screen, owner));
    return inside_to_screen(lifted_corner(screen, right_of_middle(screen, x) - 0.5F,
                                          above_middle(screen, y) + 0.5F, owner, height));
}

// `above` and `below` are the rows of corners on either side of row y.
HOST_DEVICE void direct_draw(const struct screen_pass *pass, const struct screen_vertex *above,
                             const struct screen_vertex *below, int x, int y) {
    if (depth_or_sky(pass, x, y) == SCREEN_SKY)
        return;
    struct cell cell = {above[x], above[x + 1], below[x], below[x + 1],
                        first_id_of(&pass->screen, x, y)};
    for (int half = 0; half < 2; half++) {
        struct screen_triangle triangle = half_of(&cell, half);
        draw_triangle(&pass->target, &triangle);
    }
}

HOST_DEVICE int clamped_index(const struct screen_constants *screen, int x, int y) {
    return least(greatest(y, 0), screen->height - 1) * screen->width +
           least(greatest(x, 0), screen->width - 1);
}

HOST_DEVICE bool silhouette_towards(const struct screen_pass *pass, int x, int y, int dx, int dy) {
    const struct screen_constants *screen = &pass->screen;
    return is_silhouette(screen, READ_ONLY(&pass->depth[clamped_index(screen, x, y)]),
                         READ_ONLY(&pass->depth[clamped_index(screen, x + dx, y + dy)]));
}

// Follows the silhouette on side (dx, dy) one way (1) or the other (-1).
HOST_DEVICE struct run_end end_of_run(const struct screen_pass *pass, int x, int y, int dx, int dy,
                                      int way) {
    struct run_end end = {0, false};
    for (; end.distance < SILHOUETTE_REACH; end.distance++) {
        end.turns_in = silhouette_towards(pass, x, y, way * dy, way * dx);
        x += way * dy, y += way * dx;
        if (end.turns_in || !silhouette_towards(pass, x, y, dx, dy))
            break;
    }
    return end;
}

HOST_DEVICE uint32_t direct_smoothed(const struct screen_pass *pass, int x, int y) {
    int own = y * pass->screen.width + x, other = own;
    uint32_t best = 0;
    for (int side = 0; side < 4; side++) {
        int sign = side % 2 * 2 - 1, dx = side < 2 ? 0 : sign, dy = side < 2 ? sign : 0;
        if (!silhouette_towards(pass, x, y, dx, dy))
            continue;
        uint32_t share =
            share_between(end_of_run(pass, x, y, dx, dy, 1), end_of_run(pass, x, y, dx, dy, -1));
        if (share > best)
            best = share, other = own + dy * pass->screen.width + dx;
    }
    return blended(pass->colour[own], pass->colour[other], best);
}

// One pass of the filter, along (dx, dy).
HOST_DEVICE uint32_t direct_softened(const struct screen_pass *pass, const uint32_t *colours, int x,
                                     int y, int dx, int dy) {
    int width = pass->screen.width;
    float depth = depth_or_sky(pass, x, y);
    if (depth == SCREEN_SKY)
        return colours[y * width + x];
    struct tent tent = tent_at(&pass->screen, depth, colours[y * width + x]);
    for (int tap = 1; tap <= SOFTENING_TAPS; tap++)
        for (int way = -1; way <= 1; way += 2) {
            int distance = way * tap_distance(tent.spacing, tap);
            int column = x + dx * distance, row = y + dy * distance;
            if (on_screen(&pass->screen, column, row))
                add_tap(&tent, tap, READ_ONLY(&pass->depth[row * width + column]),
                        READ_ONLY(&colours[row * width + column]));
        }
    return mean_colour(&tent);
}
