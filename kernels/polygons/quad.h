// One primitive, from its record to its pixels, for C and CUDA alike.
#pragma once

#include "kernels/common/raster.h"

BEGIN_C_LINKAGE
#include "reference/polygons/polygons.h"
END_C_LINKAGE

// What a frame needs to know of the camera, beside the rasteriser's view.
struct viewer {
    // An orthographic eye is infinitely far along each axis, and NaN on one that it looks across.
    float eye[3];
    float splat_reach;
};

struct clip_quad {
    struct clip_point corners[4];
};

struct screen_quad {
    struct screen_vertex corners[4];
    uint32_t id;
};

static inline struct viewer viewer_of(const struct polygons_inputs *inputs) {
    const struct camera *camera = &inputs->camera;
    struct viewer viewer = {{0}, inputs->splat_reach};
    for (int axis = 0; axis < 3; axis++)
        viewer.eye[axis] = camera->projection == PROJECTION_PERSPECTIVE
                               ? camera->eye[axis]
                               : camera->forward[axis] * -INFINITY;
    return viewer;
}

HOST_DEVICE bool is_turned_to(const struct viewer *viewer, struct primitive quad) {
    int axis = quad.face >> 1;
    float eye = axis == 0 ? viewer->eye[0] : axis == 1 ? viewer->eye[1] : viewer->eye[2];
    int low = axis == 0 ? quad.voxel[0] : axis == 1 ? quad.voxel[1] : quad.voxel[2];
    return quad.face & 1 ? eye > (float)(low + 1) : eye < (float)low;
}

HOST_DEVICE struct clip_quad corners_of_quad(const struct raster_view *view,
                                             struct primitive quad) {
    int normal = quad.face >> 1, is_high = quad.face & 1;
    float first[3], second[3], third[3], fourth[3];
    for (int axis = 0; axis < 3; axis++) {
        float wide = normal == (axis + 2) % 3 ? (float)quad.wide : 0;
        float high = normal == (axis + 1) % 3 ? (float)quad.high : 0;
        first[axis] = (float)(quad.voxel[axis] + (normal == axis ? is_high : 0));
        second[axis] = first[axis] + (is_high ? high : wide);
        fourth[axis] = first[axis] + (is_high ? wide : high);
        third[axis] = first[axis] + (wide + high);
    }
    struct clip_quad clip = {
        {to_clip(view, first), to_clip(view, second), to_clip(view, third), to_clip(view, fourth)}};
    return clip;
}

HOST_DEVICE struct clip_quad corners_of_splat(const struct raster_view *view, float reach,
                                              struct primitive splat) {
    const float centre[3] = {splat.voxel[0] + 0.5F, splat.voxel[1] + 0.5F, splat.voxel[2] + 0.5F};
    struct clip_point at = to_clip(view, centre);
    struct clip_quad clip = {{{at.x - reach, at.y - reach, at.depth, at.w},
                              {at.x + reach, at.y - reach, at.depth, at.w},
                              {at.x + reach, at.y + reach, at.depth, at.w},
                              {at.x - reach, at.y + reach, at.depth, at.w}}};
    return clip;
}

HOST_DEVICE_RARE void draw_cut(const struct raster_target *target, struct clip_point a,
                               struct clip_point b, struct clip_point c, uint32_t id) {
    const struct clip_point corners[3] = {a, b, c};
    draw_clipped(target, corners, id);
}

// One of a primitive's two triangles, wherever it lies.
HOST_DEVICE void draw_half(const struct raster_target *target, const struct viewer *viewer,
                           struct primitive primitive, uint32_t id, bool is_second) {
    bool is_splat = primitive.face == FACE_SPLAT;
    if (!is_splat && !is_turned_to(viewer, primitive))
        return;
    struct clip_quad quad = is_splat
                                ? corners_of_splat(&target->view, viewer->splat_reach, primitive)
                                : corners_of_quad(&target->view, primitive);
    struct clip_point a = quad.corners[0], b = quad.corners[1], c = quad.corners[2];
    if (is_second)
        b = c, c = quad.corners[3];
    struct screen_triangle triangle = {to_screen(a), to_screen(b), to_screen(c), id};
    if (!needs_clipping(&triangle))
        draw_triangle(target, &triangle);
    else if (!outside_one_plane(&triangle))
        draw_cut(target, a, b, c, id);
}

// The rest draws both triangles in one pass over their pixels, where nothing needs clipping.

HOST_DEVICE struct screen_quad quad_to_screen(struct clip_quad clip, uint32_t id) {
    struct screen_quad quad = {
        {inside_to_screen(clip.corners[0]), inside_to_screen(clip.corners[1]),
         inside_to_screen(clip.corners[2]), inside_to_screen(clip.corners[3])},
        id};
    return quad;
}

HOST_DEVICE struct pixel_box box_of_quad(const struct screen_quad *quad) {
    struct screen_point a = quad->corners[0].at, b = quad->corners[1].at;
    struct screen_point c = quad->corners[2].at, d = quad->corners[3].at;
    struct pixel_box box = {least(least(a.x, b.x), least(c.x, d.x)) >> 8,
                            least(least(a.y, b.y), least(c.y, d.y)) >> 8,
                            greatest(greatest(a.x, b.x), greatest(c.x, d.x)) >> 8,
                            greatest(greatest(a.y, b.y), greatest(c.y, d.y)) >> 8};
    return box;
}

// Twice the area of the triangle from `origin`: positive when it is clockwise.
HOST_DEVICE int turn_of(struct screen_point origin, struct screen_point from,
                        struct screen_point to) {
    return (from.x - origin.x) * (to.y - origin.y) - (from.y - origin.y) * (to.x - origin.x);
}

// Whether its areas fit 32 bits, and rounding has left its triangles on two sides of the diagonal.
HOST_DEVICE bool is_simple(const struct screen_quad *quad, struct pixel_box whole) {
    const int side_max = 126;
    const struct screen_vertex *v = quad->corners;
    return greatest(whole.right - whole.left, whole.bottom - whole.top) <= side_max &&
           turn_of(v[0].at, v[1].at, v[2].at) > 0 && turn_of(v[0].at, v[2].at, v[3].at) > 0;
}

// For a simple quad. It gives what draw_pixel does for the two triangles.
HOST_DEVICE void draw_quad_pixel(const struct raster_target *target, const struct screen_quad *quad,
                                 int column, int row) {
    struct screen_point centre = {column * RASTER_SUBPIXELS + RASTER_SUBPIXELS - 1,
                                  row * RASTER_SUBPIXELS + RASTER_SUBPIXELS - 1};
    const struct screen_vertex *v = quad->corners;
    bool is_first = turn_of(centre, v[2].at, v[0].at) >= edge_excludes(v[2].at, v[0].at, false);
    struct screen_vertex a = v[0], b = v[2], c = v[3];
    if (is_first)
        b = v[1], c = v[2];
    int of_a = turn_of(centre, b.at, c.at), of_b = turn_of(centre, c.at, a.at);
    int of_c = turn_of(centre, a.at, b.at), nearest_edge = least(of_a, least(of_b, of_c));
    if (nearest_edge < 0)
        return;
    if (nearest_edge == 0 && ((of_a == 0 && edge_excludes(b.at, c.at, false)) ||
                              (of_b == 0 && edge_excludes(c.at, a.at, false)) ||
                              (of_c == 0 && edge_excludes(a.at, b.at, false))))
        return;
    float sum = fmaf((float)of_a, a.depth, fmaf((float)of_b, b.depth, (float)of_c * c.depth));
    keep_greater(target->pixels + (row * target->view.width + column),
                 sum / (float)(of_a + of_b + of_c), quad->id);
}

// The box is not empty.
HOST_DEVICE void draw_quad_box(const struct raster_target *target, const struct screen_quad *quad,
                               struct pixel_box box) {
    int column = box.left, row = box.top;
    do {
        draw_quad_pixel(target, quad, column, row);
        if (++column == box.right)
            column = box.left, row++;
    } while (row < box.bottom);
}

HOST_DEVICE int pixels_in(struct pixel_box box) {
    return greatest(box.right - box.left, 0) * greatest(box.bottom - box.top, 0);
}
