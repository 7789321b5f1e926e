// A piece's levels and counts, and any of its vertices or triangles from its number alone, so that
// threads need no lists. For C and CUDA alike.
#pragma once

#include "kernels/common/raster.h"

BEGIN_C_LINKAGE
#include "reference/tessellation/tessellation.h"
END_C_LINKAGE

// A plan's cuts are those of its sides, and then these.
enum { CUT_INNER_U = 4, CUT_INNER_V, CUTS };

struct cut {
    int segments, level;
};

struct piece_plan {
    struct cut cuts[CUTS];
    int sides;
    int turned;
    int vertex_count, triangle_count;      // both 0 when it is culled
    int border_vertices, border_triangles; // what comes before the inner grid or rings
    int columns, rows;                     // of the inner grid's vertices; 0 when there is none
};

HOST_DEVICE struct cut cut_for(int spacing, int level) {
    int segments = (level + LEVEL_ONE - 1) / LEVEL_ONE;
    struct cut cut = {segments, segments * LEVEL_ONE};
    if (spacing == SPACING_FRACTIONAL_EVEN) {
        cut.segments = (segments + 1) & ~1;
        cut.level = greatest(level, 2 * LEVEL_ONE);
    } else if (spacing == SPACING_FRACTIONAL_ODD) {
        cut.segments = least(segments | 1, LEVEL_MAX - 1);
        cut.level = least(level, (LEVEL_MAX - 1) * LEVEL_ONE);
    }
    return cut;
}

HOST_DEVICE int stop_of(struct cut cut, int index) {
    int from_end = least(index, cut.segments - index);
    int to_middle = cut.segments - 2 * from_end; // in half segments
    unsigned halves = to_middle <= 1 ? to_middle : 2 * from_end;
    int length = (int)(halves * (DOMAIN_ONE / 2 * LEVEL_ONE) / (unsigned)cut.level);
    int stop = to_middle <= 1 ? DOMAIN_ONE / 2 - length : length;
    return from_end == index ? stop : DOMAIN_ONE - stop;
}

// Corners go anticlockwise from (0, 1).
HOST_DEVICE int corner_u(int corner) {
    return corner >> 1;
}

HOST_DEVICE int corner_v(int corner) {
    return corner == 0 || corner == 3;
}

HOST_DEVICE bool is_culled(const struct level_rules *rules, const struct patch *patch) {
    bool culled = false;
    for (int i = 0; i < CULL_PLANES; i++) {
        const float *plane = rules->planes[i];
        float x = plane[0] * patch->centre[0] + fabsf(plane[0]) * patch->reach[0];
        float y = plane[1] * patch->centre[1] + fabsf(plane[1]) * patch->reach[1];
        float z = plane[2] * patch->centre[2] + fabsf(plane[2]) * patch->reach[2];
        culled |= plane[3] + x + y + z < 0;
    }
    return culled;
}

HOST_DEVICE int control_at_corner(int corner, int turned) {
    int index = 12 * corner_v(corner) + 3 * corner_u(corner);
    return turned ? 15 - index : index;
}

// `from` and `to` count control points row by row.
HOST_DEVICE int dynamic_level(const struct level_rules *rules, const struct patch *patch, int from,
                              int to) {
    int step = (to - from) / 3;
    float size = 0, distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        const float *points = (const float *)patch->control[axis];
        float first = points[from + step] - points[from];
        float middle = points[to - step] - points[from + step];
        float last = points[to] - points[to - step];
        size += first * first + last * last + middle * middle;
        float away = 0.5F * (points[from] + points[to]) - rules->eye[axis];
        distance += away * away;
    }
    size *= rules->size_factor;
    distance = rules->perspective ? distance : 1;
    int too_low = 0;
    for (int bit = LEVEL_MAX * LEVEL_ONE / 2; bit; bit >>= 1) {
        float trial = (float)(too_low | bit);
        too_low |= trial * trial * distance < size ? bit : 0;
    }
    return greatest(LEVEL_ONE, least(too_low + 1, rules->level));
}

// What a ring of a triangle domain holds, itself included, by the segments along its side.
HOST_DEVICE int vertices_within(int segments) {
    return segments < 0 ? 0 : 3 * (segments + 1) * (segments + 1) / 4 + (~segments & 1);
}

HOST_DEVICE int triangles_within(int segments) {
    return segments < 0 ? 0 : 3 * segments * segments / 2;
}

HOST_DEVICE void count_plan(struct piece_plan *plan, bool all_ones) {
    int border = plan->border_vertices;
    int along_u = plan->cuts[CUT_INNER_U].segments - 2;
    int along_v = plan->cuts[CUT_INNER_V].segments - 2;
    if (all_ones) {
        plan->vertex_count = border;
        plan->triangle_count = plan->border_triangles = border - 2;
    } else if (plan->sides == 4) {
        plan->columns = along_u + 1;
        plan->rows = along_v + 1;
        plan->vertex_count = border + plan->columns * plan->rows;
        plan->border_triangles = border + 2 * (along_u + along_v);
        plan->triangle_count = plan->border_triangles + 2 * along_u * along_v;
    } else {
        plan->vertex_count = border + vertices_within(along_u);
        plan->border_triangles = border + 3 * along_u;
        plan->triangle_count = plan->border_triangles + triangles_within(along_u);
    }
}

HOST_DEVICE const struct patch *patch_of(const struct level_rules *rules,
                                         const struct patch *patches, uint32_t piece) {
    return patches + (rules->domain == DOMAIN_QUAD ? piece : piece / 2);
}

HOST_DEVICE struct piece_plan plan_piece(const struct level_rules *rules,
                                         const struct patch *patches, uint32_t piece) {
    const struct patch *patch = patch_of(rules, patches, piece);
    struct piece_plan plan;
    memset(&plan, 0, sizeof plan);
    if (rules->cull && is_culled(rules, patch))
        return plan;
    plan.sides = rules->domain == DOMAIN_QUAD ? 4 : 3;
    plan.turned = rules->domain == DOMAIN_TRIANGLE && piece % 2;

    int inner[2] = {LEVEL_ONE + 1, LEVEL_ONE + 1};
    for (int side = 0; side < 4; side++) {
        if (side == plan.sides)
            break;
        int next = side + 1 < plan.sides ? side + 1 : 0;
        int level = rules->dynamic
                        ? dynamic_level(rules, patch, control_at_corner(side, plan.turned),
                                        control_at_corner(next, plan.turned))
                        : rules->level;
        plan.cuts[side] = cut_for(rules->spacing, level);
        plan.border_vertices += plan.cuts[side].segments;
        inner[~side & 1] = greatest(inner[~side & 1], level);
    }
    plan.cuts[CUT_INNER_U] =
        cut_for(rules->spacing, plan.sides == 4 ? inner[0] : greatest(inner[0], inner[1]));
    plan.cuts[CUT_INNER_V] = cut_for(rules->spacing, inner[1]);
    count_plan(&plan, plan.border_vertices == plan.sides);
    return plan;
}

// The plan of a piece whose every edge is at the highest level; no piece has more of anything.
HOST_DEVICE struct piece_plan largest_plan(struct level_rules rules, const struct patch *patches) {
    rules.dynamic = rules.cull = false;
    return plan_piece(&rules, patches, 0);
}

// Vertices and triangles before those of the inner grid: all of them when there is none.
HOST_DEVICE int lone_vertices(const struct piece_plan *plan) {
    return plan->vertex_count - plan->columns * plan->rows;
}

HOST_DEVICE int lone_triangles(const struct piece_plan *plan) {
    return plan->columns ? plan->border_triangles : plan->triangle_count;
}

HOST_DEVICE struct domain_point border_point(const struct piece_plan *plan, int vertex) {
    int side = 0;
    while (vertex >= plan->cuts[side].segments)
        vertex -= plan->cuts[side++].segments;
    int next = side + 1 < plan->sides ? side + 1 : 0;
    int stop = stop_of(plan->cuts[side], vertex);
    struct domain_point point = {corner_u(side) * (DOMAIN_ONE - stop) + corner_u(next) * stop,
                                 corner_v(side) * (DOMAIN_ONE - stop) + corner_v(next) * stop};
    return point;
}

// A vertex or a triangle of a triangle domain: the ring, by its segments, and the number within it.
struct ring_place {
    int segments, along;
};

HOST_DEVICE struct ring_place ring_of_vertex(const struct piece_plan *plan, int vertex) {
    int remaining = plan->vertex_count - vertex;
    int segments = (int)sqrtf((float)(remaining - 1) * 1.33F); // the ring's, or a little fewer
    segments += ((segments ^ plan->cuts[CUT_INNER_U].segments) & 1) - 2;
    while (vertices_within(segments) < remaining)
        segments += 2;
    struct ring_place place = {segments, vertices_within(segments) - remaining};
    return place;
}

HOST_DEVICE struct domain_point ring_point(struct cut cut, struct ring_place place) {
    int segments = place.segments, along = place.along;
    int side = along == 0 ? 0 : (along >= segments) + (along >= 2 * segments);
    int ring = (cut.segments - segments) / 2;
    int third = (stop_of(cut, ring) + 1) / 3;
    int ahead = stop_of(cut, ring + along - side * segments) - third;
    int opposite = 2 * third;
    int behind = DOMAIN_ONE - ahead - opposite;
    struct domain_point point = {side == 0   ? opposite
                                 : side == 1 ? ahead
                                             : behind,
                                 side == 0   ? behind
                                 : side == 1 ? opposite
                                             : ahead};
    return point;
}

HOST_DEVICE struct domain_point in_patch(struct domain_point point, int turned) {
    struct domain_point other = {DOMAIN_ONE - point.u, DOMAIN_ONE - point.v};
    return turned ? other : point;
}

// In the patch's domain.
HOST_DEVICE struct domain_point point_of(const struct piece_plan *plan, int vertex) {
    struct domain_point point;
    int inner = vertex - plan->border_vertices;
    if (inner < 0) {
        point = border_point(plan, vertex);
    } else if (plan->sides == 3) {
        point = ring_point(plan->cuts[CUT_INNER_U], ring_of_vertex(plan, vertex));
    } else {
        point.u = stop_of(plan->cuts[CUT_INNER_U], 1 + inner % plan->columns);
        point.v = stop_of(plan->cuts[CUT_INNER_V], 1 + inner / plan->columns);
    }
    return in_patch(point, plan->turned);
}

struct corners {
    int a, b, c;
};

// One side of a ring: vertex i is first + i * stride, but `wrap` stands for the ring's first.
struct chain {
    int segments, first, stride, wrap, wrapped;
};

HOST_DEVICE int chain_vertex(struct chain chain, int index) {
    int vertex = chain.first + index * chain.stride;
    return vertex == chain.wrap ? chain.wrapped : vertex;
}

HOST_DEVICE struct chain ring_chain(int vertex_count, int segments, int side) {
    int start = vertex_count - vertices_within(segments);
    struct chain chain = {segments, start + side * segments, 1, start + 3 * segments, start};
    return chain;
}

HOST_DEVICE int inner_segments(const struct piece_plan *plan, int side) {
    return plan->cuts[plan->sides == 4 && side % 2 == 0 ? CUT_INNER_V : CUT_INNER_U].segments - 2;
}

HOST_DEVICE struct chain grid_chain(const struct piece_plan *plan, int side) {
    int first = plan->border_vertices + corner_v(side) * (plan->rows - 1) * plan->columns +
                corner_u(side) * (plan->columns - 1);
    int stride = side % 2 ? 1 : plan->columns;
    struct chain chain = {inner_segments(plan, side), first, corner_v(side) ? -stride : stride, -1,
                          0};
    return chain;
}

HOST_DEVICE struct corners strip_corners(struct chain outer, struct chain inner, int step) {
    int steps = outer.segments + inner.segments;
    int pace = 2 * step * outer.segments + steps;
    int outside = (int)((unsigned)pace / (unsigned)(2 * steps));
    int inside = step - outside;
    bool advances_outside = pace + 2 * outer.segments >= (outside + 1) * 2 * steps;
    struct corners corners = {chain_vertex(outer, outside),
                              advances_outside ? chain_vertex(outer, outside + 1)
                                               : chain_vertex(inner, inside + 1),
                              chain_vertex(inner, inside)};
    return corners;
}

HOST_DEVICE struct corners border_corners(const struct piece_plan *plan, int triangle) {
    if (plan->vertex_count == plan->border_vertices) {
        struct corners fan = {0, triangle + 1, triangle + 2};
        return fan;
    }
    int side = 0, first = 0;
    while (triangle >= plan->cuts[side].segments + inner_segments(plan, side)) {
        triangle -= plan->cuts[side].segments + inner_segments(plan, side);
        first += plan->cuts[side++].segments;
    }
    struct chain outer = {plan->cuts[side].segments, first, 1, plan->border_vertices, 0};
    return strip_corners(outer,
                         plan->sides == 4
                             ? grid_chain(plan, side)
                             : ring_chain(plan->vertex_count, inner_segments(plan, side), side),
                         triangle);
}

HOST_DEVICE struct ring_place ring_of_triangle(const struct piece_plan *plan, int triangle) {
    int remaining = plan->triangle_count - triangle;
    int segments = (int)sqrtf((float)remaining * 0.666F); // the ring's, or a little fewer
    segments += (segments ^ plan->cuts[CUT_INNER_U].segments) & 1;
    while (triangles_within(segments) < remaining)
        segments += 2;
    struct ring_place place = {segments, triangles_within(segments) - remaining};
    return place;
}

HOST_DEVICE struct corners ring_corners(int vertex_count, struct ring_place place) {
    if (place.segments == 1) {
        struct corners middle = {vertex_count - 3, vertex_count - 2, vertex_count - 1};
        return middle;
    }
    int steps = 2 * place.segments - 2;
    int side = (place.along >= steps) + (place.along >= 2 * steps);
    return strip_corners(ring_chain(vertex_count, place.segments, side),
                         ring_chain(vertex_count, place.segments - 2, side),
                         place.along - side * steps);
}

// `first` is the cell's vertex nearest (0, 0).
HOST_DEVICE struct corners cell_corners(int first, int columns, int half) {
    struct corners corners = {first, first + 1 + half * columns, first + columns + 1 - half};
    return corners;
}

HOST_DEVICE struct corners corners_of(const struct piece_plan *plan, int triangle) {
    int inner = triangle - plan->border_triangles;
    if (inner < 0)
        return border_corners(plan, triangle);
    if (plan->columns < 2)
        return ring_corners(plan->vertex_count, ring_of_triangle(plan, triangle));
    int cell = inner / 2;
    return cell_corners(plan->border_vertices + cell + cell / (plan->columns - 1), plan->columns,
                        inner % 2);
}
