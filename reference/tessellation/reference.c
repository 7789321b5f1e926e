#include "reference/tessellation/reference.h"

#include "reference/tessellation/audit.h"
#include "reference/tessellation/pieces.h"
#include "reference/tessellation/surface.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void count_piece(const struct tessellation_inputs *inputs, const struct piece *piece,
                        void *places) {
    (void)inputs;
    ((struct mesh_place *)places)[piece->index + 1] = (struct mesh_place){
        (uint32_t)piece->topology.vertex_count, (uint32_t)piece->topology.triangle_count};
}

static struct mesh_place *place_pieces(const struct tessellation_inputs *inputs) {
    struct mesh_place *places = allocate(inputs->piece_count + 1, sizeof *places);
    pieces_visit(inputs, 0, inputs->piece_count, count_piece, places);
    for (uint32_t piece = 0; piece < inputs->piece_count; piece++) {
        places[piece + 1].vertex += places[piece].vertex;
        places[piece + 1].triangle += places[piece].triangle;
    }
    return places;
}

static void add_list(struct output_layout *layout, const char *name, const struct field *fields,
                     size_t field_count, size_t count) {
    output_add(layout, (struct output_array){.name = name,
                                             .fields = fields,
                                             .field_count = field_count,
                                             .rank = 1,
                                             .shape = {count}});
}

static struct output_layout lay_out(const struct tessellation_inputs *inputs, int output) {
    static const struct field vertex[] = {{"x", FIELD_F32},  {"y", FIELD_F32},  {"z", FIELD_F32},
                                          {"nx", FIELD_F32}, {"ny", FIELD_F32}, {"nz", FIELD_F32}};
    static const struct field triangle[] = {{"a", FIELD_U32}, {"b", FIELD_U32}, {"c", FIELD_U32}};
    static const struct field count[] = {{"triangles", FIELD_U64}};
    struct output_layout layout = {0};
    struct mesh_place totals = tessellation_totals(inputs);
    if (output == OUTPUT_MESH) {
        add_list(&layout, "vertices", vertex, COUNT_OF(vertex), totals.vertex);
        add_list(&layout, "triangles", triangle, COUNT_OF(triangle), totals.triangle);
    } else {
        raster_add_output(&layout, &inputs->view);
        add_list(&layout, "count", count, COUNT_OF(count), 1);
    }
    return layout;
}

static void release(struct problem *problem) {
    struct tessellation_inputs *inputs = problem->inputs;
    surface_release(&inputs->surface);
    free(inputs->places);
    free(inputs);
    problem->inputs = NULL;
}

// The size of a mesh from a file, or with dynamic levels or culling, is known only now.
static bool check_size(const struct problem *problem, struct error *error) {
    const double gib = 1 << 30;
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (problem->work == 0)
        return FAIL(error, ERROR_INVALID,
                    "parameter 'cull' leaves nothing to time, because no patch is in view; move "
                    "'eye' or 'target'");
    if (3 * (double)problem->output.bytes > memory)
        return FAIL(error, ERROR_TOO_LARGE,
                    "the output takes %.1f GiB, checking it takes three copies, and there are %.1f "
                    "GiB of host memory; lower 'level'",
                    (double)problem->output.bytes / gib, memory / gib);
    return true;
}

static bool build_inputs(struct problem *problem, const struct cache *cache, struct error *error) {
    const struct tessellation_params *params = problem->params;
    struct tessellation_inputs *inputs = problem->inputs;
    struct viewpoint viewpoint;
    if (!surface_load(params, cache, &inputs->surface, &viewpoint, error) ||
        !camera_build(&params->camera, &viewpoint, &inputs->camera, error))
        return false;
    inputs->view = raster_view_build(&inputs->camera, inputs->surface.low, inputs->surface.high);
    inputs->rules = level_rules_build(params, &inputs->camera, &inputs->view);
    inputs->piece_count = inputs->surface.patch_count * (params->domain == DOMAIN_QUAD ? 1 : 2);
    inputs->places = place_pieces(inputs);
    problem->output = lay_out(inputs, params->output);
    problem->work = tessellation_totals(inputs).triangle;
    return check_size(problem, error);
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    struct tessellation_inputs *inputs = allocate(1, sizeof *inputs);
    problem->inputs = inputs;
    if (!build_inputs(problem, cache, error)) {
        release(problem);
        return false;
    }
    uint32_t culled = 0;
    for (uint32_t piece = 0; piece < inputs->piece_count; piece++)
        culled += inputs->places[piece].triangle == inputs->places[piece + 1].triangle;
    uint32_t pieces_per_patch = inputs->rules.domain == DOMAIN_QUAD ? 1 : 2;
    metrics_set(metrics, "patches", inputs->surface.patch_count);
    metrics_set(metrics, "patches_culled", (double)culled / pieces_per_patch);
    metrics_set(metrics, "vertices", tessellation_totals(inputs).vertex);
    metrics_set(metrics, "triangles", problem->work);
    return true;
}

struct mesh tessellation_mesh_in(const struct tessellation_inputs *inputs, const void *output) {
    struct mesh_vertex *vertices = (struct mesh_vertex *)output;
    return (struct mesh){vertices, (uint32_t(*)[3])(vertices + tessellation_totals(inputs).vertex)};
}

static void write_piece(const struct tessellation_inputs *inputs, const struct piece *piece,
                        void *context) {
    const struct mesh *mesh = context;
    const struct topology *topology = &piece->topology;
    struct mesh_place place = inputs->places[piece->index];
    for (int i = 0; i < topology->vertex_count; i++)
        mesh->vertices[place.vertex + i] = piece_evaluate(inputs, piece, topology->points[i]);
    for (int i = 0; i < topology->triangle_count; i++)
        for (int corner = 0; corner < 3; corner++)
            mesh->triangles[place.triangle + i][corner] =
                place.vertex + topology->triangles[i][corner];
}

static void draw_piece(const struct tessellation_inputs *inputs, const struct piece *piece,
                       void *pixels) {
    const struct topology *topology = &piece->topology;
    struct raster_vertex *vertices = allocate((size_t)topology->vertex_count, sizeof *vertices);
    for (int i = 0; i < topology->vertex_count; i++) {
        struct mesh_vertex vertex = piece_evaluate(inputs, piece, topology->points[i]);
        vertices[i] = raster_project(&inputs->view, vertex.position);
    }
    for (int i = 0; i < topology->triangle_count; i++) {
        const uint16_t *indices = topology->triangles[i];
        const struct raster_vertex *corners[3] = {&vertices[indices[0]], &vertices[indices[1]],
                                                  &vertices[indices[2]]};
        raster_triangle(&inputs->view, corners, piece->index * IDS_PER_PIECE + (uint32_t)i, pixels);
    }
    free(vertices);
}

static void reference(const struct problem *problem, void *expected) {
    const struct tessellation_params *params = problem->params;
    const struct tessellation_inputs *inputs = problem->inputs;
    if (params->output == OUTPUT_MESH) {
        struct mesh mesh = tessellation_mesh_in(inputs, expected);
        pieces_visit(inputs, 0, inputs->piece_count, write_piece, &mesh);
        return;
    }
    memset(expected, 0, problem->output.bytes);
    pieces_visit(inputs, 0, inputs->piece_count, draw_piece, expected);
    uint64_t triangles = tessellation_totals(inputs).triangle;
    memcpy((char *)expected + problem->output.arrays[1].offset, &triangles, sizeof triangles);
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    const struct tessellation_params *params = problem->params;
    if (params->output == OUTPUT_MESH) {
        metrics_set(metrics, "written_bytes_per_second", (double)problem->output.bytes / median_s);
        return;
    }
    const struct raster_pixel *pixels = found;
    size_t covered = 0;
    for (size_t i = 0; i < problem->output.arrays[0].count; i++)
        covered += pixels[i].depth > 0;
    metrics_set(metrics, "covered_pixels", (double)covered);
    metrics_set(metrics, "frames_per_second", 1 / median_s);
}

const struct workload_ops tessellation_ops = {
    .prepare = prepare,
    .reference = reference,
    .verify = audit_verify,
    .measure = measure,
    .preview = tessellation_preview,
    .release = release,
};
