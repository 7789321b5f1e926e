// Points on a patch, split into what depends on u alone (a column), on v alone (a row) and on both,
// so that a grid pays for the first two once. For C and CUDA alike.
#pragma once

#include "kernels/tessellation/plan.h"

#include <float.h>

struct __attribute__((aligned(16))) four {
    float at[4];
};

// Where a column or a row falls in the displacement map.
struct __attribute__((aligned(8))) map_place {
    uint32_t texel;
    float share;
};

// The patch's curve at this u, and for normals its derivative by u.
struct column {
    struct four curve[3], slope[3];
    struct map_place map;
    float side; // 1 - 2 u
};

struct row {
    struct four weights, slope_weights; // the last of these is 1 - 2 v
    struct map_place map;
};

HOST_DEVICE struct row weights_at(int stop, uint32_t cells, uint32_t pitch) {
    float t = (float)stop * (1.0F / DOMAIN_ONE);
    float s = 1 - t;
    float ss = s * s, tt = t * t;
    uint32_t texels = (uint32_t)stop * cells;
    struct row row = {
        {{ss * s, ss * (3 * t), tt * (3 * s), tt * t}},
        {{3 * ss, 6 * (s * t), 3 * tt, s - t}},
        {texels / DOMAIN_ONE * pitch, (float)(texels % DOMAIN_ONE) * (1.0F / DOMAIN_ONE)}};
    return row;
}

HOST_DEVICE float blend(struct four weights, struct four points) {
    return fmaf(weights.at[1], points.at[1], weights.at[0] * points.at[0]) +
           fmaf(weights.at[2], points.at[2], weights.at[3] * points.at[3]);
}

HOST_DEVICE float blend_legs(struct four weights, struct four points) {
    float last = weights.at[2] * (points.at[3] - points.at[2]);
    return fmaf(weights.at[0], points.at[1] - points.at[0],
                fmaf(weights.at[1], points.at[2] - points.at[1], last));
}

HOST_DEVICE struct row row_at(const struct displacement_map *map, int v) {
    return weights_at(v, map->cells, map->pitch);
}

HOST_DEVICE struct column column_at(const struct displacement_map *map, const struct patch *patch,
                                    int u) {
    struct row across = weights_at(u, map->cells, 1);
    struct column column;
    for (int axis = 0; axis < 3; axis++)
        for (int j = 0; j < 4; j++) {
            struct four points;
            memcpy(&points, __builtin_assume_aligned(patch->control[axis][j], 16), sizeof points);
            column.curve[axis].at[j] = blend(across.weights, points);
            column.slope[axis].at[j] = blend_legs(across.slope_weights, points);
        }
    column.map.texel = patch->map_origin + across.map.texel;
    column.map.share = across.map.share;
    column.side = across.slope_weights.at[3];
    return column;
}

struct offset {
    float value, by_u, by_v; // the derivatives are by texels
};

HOST_DEVICE struct offset offset_at(const float *plane, uint32_t pitch, struct map_place column,
                                    struct map_place row) {
    const float *first = plane + (column.texel + row.texel);
    const float *second = plane + (column.texel + row.texel + pitch);
    float first_rise = READ_ONLY(first + 1) - READ_ONLY(first);
    float second_rise = READ_ONLY(second + 1) - READ_ONLY(second);
    float start = fmaf(column.share, first_rise, READ_ONLY(first));
    float by_v = fmaf(column.share, second_rise, READ_ONLY(second)) - start;
    struct offset offset = {fmaf(row.share, by_v, start),
                            fmaf(row.share, second_rise - first_rise, first_rise), by_v};
    return offset;
}

// A bit for each axis that the map displaces. As a constant, it removes the others' code.
enum { DISPLACES_NONE = 0, DISPLACES_Y = 2, DISPLACES_ALL = 7 };

HOST_DEVICE int displaced_axes(const struct displacement_map *map) {
    return map->planes[0] ? DISPLACES_ALL : map->planes[1] ? DISPLACES_Y : DISPLACES_NONE;
}

HOST_DEVICE struct clip_point clip_point_at(const struct raster_view *view,
                                            const struct displacement_map *map, int axes,
                                            const struct column *column, const struct row *row) {
    float position[3];
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = blend(row->weights, column->curve[axis]);
        if (axes >> axis & 1)
            position[axis] += offset_at(map->planes[axis], map->pitch, column->map, row->map).value;
    }
    return to_clip(view, position);
}

HOST_DEVICE bool is_zero(const float vector[3]) {
    return (vector[0] == 0) & (vector[1] == 0) & (vector[2] == 0);
}

HOST_DEVICE struct mesh_vertex vertex_at(const struct displacement_map *map, int axes,
                                         const struct column *column, const struct row *row) {
    struct mesh_vertex vertex;
    float u[3], v[3]; // the tangents
    for (int axis = 0; axis < 3; axis++) {
        vertex.position[axis] = blend(row->weights, column->curve[axis]);
        u[axis] = blend(row->weights, column->slope[axis]);
        v[axis] = blend_legs(row->slope_weights, column->curve[axis]);
        if (axes >> axis & 1) {
            struct offset offset = offset_at(map->planes[axis], map->pitch, column->map, row->map);
            vertex.position[axis] += offset.value;
            u[axis] = fmaf((float)map->cells, offset.by_u, u[axis]);
            v[axis] = fmaf((float)map->cells, offset.by_v, v[axis]);
        }
    }
    bool pole_in_u = is_zero(u), pole_in_v = is_zero(v);
    if (pole_in_u | pole_in_v)
        for (int axis = 0; axis < 3; axis++) {
            float twist = blend_legs(row->slope_weights, column->slope[axis]);
            u[axis] = pole_in_u ? row->slope_weights.at[3] * twist : u[axis];
            v[axis] = pole_in_v ? column->side * twist : v[axis];
        }
    float x = fmaf(u[1], v[2], -(u[2] * v[1]));
    float y = fmaf(u[2], v[0], -(u[0] * v[2]));
    float z = fmaf(u[0], v[1], -(u[1] * v[0]));
    float squared = fmaf(z, z, fmaf(y, y, x * x));
    bool flat = !(squared >= FLT_MIN);
    float scale = 1 / sqrtf(flat ? 1 : squared);
    vertex.normal[0] = flat ? 0 : x * scale;
    vertex.normal[1] = flat ? 1 : y * scale;
    vertex.normal[2] = flat ? 0 : z * scale;
    return vertex;
}

// What the functions below need of one piece.
struct piece_source {
    const struct displacement_map *map;
    const struct patch *patch;
    const struct piece_plan *plan;
    uint32_t first_id;
};

HOST_DEVICE struct column grid_column(const struct piece_source *piece, int column) {
    return column_at(piece->map, piece->patch, stop_of(piece->plan->cuts[CUT_INNER_U], column + 1));
}

HOST_DEVICE struct row grid_row(const struct piece_source *piece, int row) {
    return row_at(piece->map, stop_of(piece->plan->cuts[CUT_INNER_V], row + 1));
}

HOST_DEVICE struct clip_point lone_clip_point(const struct raster_view *view,
                                              const struct piece_source *piece, int axes,
                                              struct domain_point point) {
    struct column column = column_at(piece->map, piece->patch, point.u);
    struct row row = row_at(piece->map, point.v);
    return clip_point_at(view, piece->map, axes, &column, &row);
}

HOST_DEVICE struct mesh_vertex lone_vertex(const struct piece_source *piece, int axes, int vertex) {
    struct domain_point point = point_of(piece->plan, vertex);
    struct column column = column_at(piece->map, piece->patch, point.u);
    struct row row = row_at(piece->map, point.v);
    return vertex_at(piece->map, axes, &column, &row);
}

// Screen vertices have lost their clip coordinates, so these few are evaluated again.
HOST_DEVICE_RARE void clip_and_draw(const struct raster_target *target, struct piece_source piece,
                                    struct corners corners, uint32_t id) {
    const int vertices[3] = {corners.a, corners.b, corners.c};
    struct clip_point points[3];
    KEEP_ROLLED
    for (int i = 0; i < 3; i++)
        points[i] = lone_clip_point(&target->view, &piece, displaced_axes(piece.map),
                                    point_of(piece.plan, vertices[i]));
    draw_clipped(target, points, id);
}

// A piece's vertices on the screen. Most triangles are dismissed without reading a depth.
struct screen_vertices {
    struct screen_point *points;
    float *depths;
};

HOST_DEVICE void keep_vertex(struct screen_vertices kept, int index, struct screen_vertex vertex) {
    kept.points[index] = vertex.at;
    kept.depths[index] = vertex.depth;
}

HOST_DEVICE struct screen_triangle triangle_of(struct screen_vertices kept, struct corners corners,
                                               uint32_t id) {
    struct screen_triangle triangle = {{kept.points[corners.a], kept.depths[corners.a]},
                                       {kept.points[corners.b], kept.depths[corners.b]},
                                       {kept.points[corners.c], kept.depths[corners.c]},
                                       id};
    return triangle;
}
