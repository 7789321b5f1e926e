// Each thread takes whole pieces, and evaluates their inner grids by columns and rows.
#include "kernels/tessellation/evaluate.h"
#include "kernels/variant.h"

#include <stdlib.h>

struct state {
    const struct tessellation_inputs *inputs;
    struct surface surface; // the uploaded copy
    bool to_mesh;
    struct piece_plan *plans;
    struct mesh_place *places;
};

static struct piece_source source_of(const struct state *state, uint32_t piece) {
    const struct tessellation_inputs *inputs = state->inputs;
    return (struct piece_source){&state->surface.map,
                                 patch_of(&inputs->rules, state->surface.patches, piece),
                                 &state->plans[piece], piece * IDS_PER_PIECE};
}

static void project_piece(const struct raster_view *view, const struct piece_source *piece,
                          struct screen_vertices kept) {
    const struct piece_plan *plan = piece->plan;
    int axes = displaced_axes(piece->map);
    int vertex = 0;
    for (; vertex < lone_vertices(plan); vertex++)
        keep_vertex(kept, vertex,
                    to_screen(lone_clip_point(view, piece, axes, point_of(plan, vertex))));
    struct column columns[LEVEL_MAX];
    for (int i = 0; i < plan->columns; i++)
        columns[i] = grid_column(piece, i);
    for (int j = 0; j < plan->rows; j++) {
        struct row row = grid_row(piece, j);
        for (int i = 0; i < plan->columns; i++)
            keep_vertex(kept, vertex++,
                        to_screen(clip_point_at(view, piece->map, axes, &columns[i], &row)));
    }
}

static void draw_if_covering(const struct raster_target *target, const struct piece_source *piece,
                             struct screen_vertices kept, struct corners corners, int number) {
    if (!may_cover(kept.points[corners.a], kept.points[corners.b], kept.points[corners.c]))
        return;
    struct screen_triangle triangle =
        triangle_of(kept, corners, piece->first_id + (uint32_t)number);
    if (!needs_clipping(&triangle))
        draw_triangle(target, &triangle);
    else if (!outside_one_plane(&triangle))
        clip_and_draw(target, *piece, corners, triangle.id);
}

WITH_FMA static void draw_piece(const struct raster_target *target, struct piece_source piece) {
    struct screen_point points[TOPOLOGY_VERTICES_MAX];
    float depths[TOPOLOGY_VERTICES_MAX];
    struct screen_vertices kept = {points, depths};
    project_piece(&target->view, &piece, kept);

    const struct piece_plan *plan = piece.plan;
    int number = 0;
    for (; number < lone_triangles(plan); number++)
        draw_if_covering(target, &piece, kept, corners_of(plan, number), number);
    for (int j = 0; j + 1 < plan->rows; j++)
        for (int i = 0; i < 2 * (plan->columns - 1); i++) {
            int first = plan->border_vertices + j * plan->columns + i / 2;
            draw_if_covering(target, &piece, kept, cell_corners(first, plan->columns, i % 2),
                             number++);
        }
}

static uint32_t *put_corners(uint32_t *indices, uint32_t first_vertex, struct corners corners) {
    *indices++ = first_vertex + (uint32_t)corners.a;
    *indices++ = first_vertex + (uint32_t)corners.b;
    *indices++ = first_vertex + (uint32_t)corners.c;
    return indices;
}

WITH_FMA static void emit_piece(struct piece_source piece, uint32_t first_vertex,
                                struct mesh_vertex *vertices, uint32_t *indices) {
    const struct piece_plan *plan = piece.plan;
    int axes = displaced_axes(piece.map);
    for (int vertex = 0; vertex < lone_vertices(plan); vertex++)
        *vertices++ = lone_vertex(&piece, axes, vertex);
    for (int number = 0; number < lone_triangles(plan); number++)
        indices = put_corners(indices, first_vertex, corners_of(plan, number));

    struct column columns[LEVEL_MAX];
    for (int i = 0; i < plan->columns; i++)
        columns[i] = grid_column(&piece, i);
    for (int j = 0; j < plan->rows; j++) {
        struct row row = grid_row(&piece, j);
        for (int i = 0; i < plan->columns; i++)
            *vertices++ = vertex_at(piece.map, axes, &columns[i], &row);
        int first = plan->border_vertices + j * plan->columns;
        for (int i = 0; j + 1 < plan->rows && i < 2 * (plan->columns - 1); i++)
            indices = put_corners(indices, first_vertex,
                                  cell_corners(first + i / 2, plan->columns, i % 2));
    }
}

static struct mesh_place plan_pieces(const struct state *state) {
    const struct tessellation_inputs *inputs = state->inputs;
#pragma omp parallel for
    for (uint32_t piece = 0; piece < inputs->piece_count; piece++)
        state->plans[piece] = plan_piece(&inputs->rules, state->surface.patches, piece);
    struct mesh_place total = {0, 0};
    for (uint32_t piece = 0; piece < inputs->piece_count; piece++) {
        state->places[piece] = total;
        total.vertex += (uint32_t)state->plans[piece].vertex_count;
        total.triangle += (uint32_t)state->plans[piece].triangle_count;
    }
    return total;
}

static void emit(const struct state *state, struct mesh_vertex *vertices) {
    uint32_t *indices = (uint32_t *)(vertices + plan_pieces(state).vertex);
#pragma omp parallel for schedule(dynamic, 4)
    for (uint32_t piece = 0; piece < state->inputs->piece_count; piece++) {
        struct mesh_place place = state->places[piece];
        emit_piece(source_of(state, piece), place.vertex, vertices + place.vertex,
                   indices + 3 * (size_t)place.triangle);
    }
}

static void draw(const struct state *state, unsigned long long *pixels) {
    const struct raster_target target = {.view = state->inputs->view, .pixels = pixels};
    size_t width = (size_t)target.view.width;
    pixels[width * (size_t)target.view.height] = plan_pieces(state).triangle;
#pragma omp parallel for
    for (int row = 0; row < target.view.height; row++)
        memset(pixels + (size_t)row * width, 0, width * sizeof *pixels);
#pragma omp parallel for schedule(dynamic, 4)
    for (uint32_t piece = 0; piece < state->inputs->piece_count; piece++)
        draw_piece(&target, source_of(state, piece));
}

static void launch(void *opaque, void *output, void *stream) {
    (void)stream;
    const struct state *state = opaque;
    if (state->to_mesh)
        emit(state, output);
    else
        draw(state, output);
}

static bool upload_surface(struct surface *surface, struct device *device, struct error *error) {
    for (int axis = 0; axis < 3; axis++) {
        float **plane = &surface->map.planes[axis];
        if (*plane && !(*plane = device_upload(device, "map", *plane,
                                               surface->map.texel_count * sizeof **plane, error)))
            return false;
    }
    surface->patches = device_upload(device, "patches", surface->patches,
                                     surface->patch_count * sizeof *surface->patches, error);
    return surface->patches;
}

static void *prepare(const struct problem *problem, struct device *device, struct metrics *metrics,
                     struct error *error) {
    (void)metrics;
    const struct tessellation_params *params = problem->params;
    const struct tessellation_inputs *inputs = problem->inputs;
    size_t count = inputs->piece_count;
    struct state state = {inputs, inputs->surface, .to_mesh = params->output == OUTPUT_MESH};
    bool ready =
        upload_surface(&state.surface, device, error) &&
        (state.plans =
             device_alloc(device, BUFFER_SCRATCH, "plans", count * sizeof *state.plans, error)) &&
        (state.places =
             device_alloc(device, BUFFER_SCRATCH, "places", count * sizeof *state.places, error));
    return ready ? duplicate(&state, sizeof state) : NULL;
}

const struct variant_ops tessellation_cpu_ops = {
    .prepare = prepare, .launch = launch, .release = free};
