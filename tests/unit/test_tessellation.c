// The tessellation reference's own properties, its variants against it, and the audit of drivers.
#include "tests/unit/launching.h"

#include "daemon/worker/trial/run.h"
#include "reference/tessellation/audit.h"
#include "reference/tessellation/pieces.h"
#include "reference/tessellation/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A closed, lumpy ring of 3 × 3 patches. Each is stored in another of its eight orientations, so
// that neighbours walk their shared edges in every combination of directions.
static const char *ring_file(void) {
    static const char *path;
    if (path)
        return path;
    char text[8192] = "9\n";
    for (int patch = 0; patch < 9; patch++) {
        append_text(text, sizeof text, "3 3\n");
        for (int point = 0; point < 16; point++) {
            int i = (patch & 1 ? point / 4 : point % 4) ^ (patch & 2 ? 3 : 0);
            int j = (patch & 1 ? point % 4 : point / 4) ^ (patch & 4 ? 3 : 0);
            double around = (3 * (patch % 3) + i) % 9 * 2 * M_PI / 9;
            double across = (3 * (patch / 3) + j) % 9 * 2 * M_PI / 9;
            double radius = 3 + (1 + 0.3 * sin(2 * around)) * cos(across);
            append_text(text, sizeof text, "%.7f %.7f %.7f\n", radius * cos(around),
                        radius * sin(around), -sin(across));
        }
    }
    return path = test_file(text, strlen(text));
}

// A quarter of the paraboloid y = x² + z², roughly; its first row has shrunk to the pole.
static const char *pole_file(void) {
    const char text[] = "1\n3 3\n0 0 0  0 0 0  0 0 0  0 0 0\n1 0 0  1 0.5 0  0.5 1 0  0 1 0\n"
                        "2 0 1  2 1 1  1 2 1  0 2 1\n3 0 3  3 1.5 3  1.5 3 3  0 3 3\n";
    return test_file(text, strlen(text));
}

static struct params params_of(const char *settings) {
    struct params params = test_params(&tessellation_workload, settings);
    struct scene_ref *scene = params_scene(&params);
    scene->path = strcmp(scene->name, "ring") == 0   ? ring_file()
                  : strcmp(scene->name, "pole") == 0 ? pole_file()
                                                     : NULL;
    return params;
}

struct solved {
    struct params params;
    struct problem problem;
    const struct tessellation_inputs *inputs;
    struct mesh_place totals;
    void *output;
    struct mesh mesh;
};

static struct solved solve(const char *settings, const char *more) {
    char *all = format_text("%s %s", settings, more);
    struct solved solved = {.params = params_of(all)};
    free(all);
    solved.problem.params = solved.params.values;
    struct error error;
    assert_succeeded(
        tessellation_ops.prepare(&solved.problem, &(struct cache){0}, &(struct metrics){0}, &error),
        &error);
    solved.inputs = solved.problem.inputs;
    solved.totals = tessellation_totals(solved.inputs);
    solved.output = allocate(solved.problem.output.bytes, 1);
    tessellation_ops.reference(&solved.problem, solved.output);
    if (((const struct tessellation_params *)solved.params.values)->output == OUTPUT_MESH)
        solved.mesh = tessellation_mesh_in(solved.inputs, solved.output);
    return solved;
}

static void release(struct solved *solved) {
    free(solved->output);
    tessellation_ops.release(&solved->problem);
    params_release(&solved->params);
}

static const char *const modes[] = {
    "domain=quad spacing=equal",           "domain=triangle spacing=fractional-even",
    "domain=quad spacing=fractional-odd",  "domain=triangle spacing=equal",
    "domain=quad spacing=fractional-even", "domain=triangle spacing=fractional-odd"};

struct edge {
    uint32_t ends[2][3];
};

static int by_bits(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct edge));
}

// Edges are told apart by the bits of their ends. One that only one triangle has must lie on the
// rim of the surface, where x or z is 0 or `side`.
static void assert_no_cracks(const struct solved *solved, float side) {
    size_t count = 3 * (size_t)solved->totals.triangle;
    struct edge *edges = allocate(count, sizeof *edges);
    for (size_t i = 0; i < count; i++) {
        const void *from = solved->mesh.vertices[solved->mesh.triangles[i / 3][i % 3]].position;
        const void *to = solved->mesh.vertices[solved->mesh.triangles[i / 3][(i + 1) % 3]].position;
        bool swapped = memcmp(from, to, sizeof edges->ends[0]) > 0;
        memcpy(edges[i].ends[swapped], from, sizeof edges->ends[0]);
        memcpy(edges[i].ends[!swapped], to, sizeof edges->ends[0]);
    }
    qsort(edges, count, sizeof *edges, by_bits);
    for (size_t i = 0; i < count; i++) {
        float at[3];
        memcpy(at, edges[i].ends[0], sizeof at);
        bool paired = (i > 0 && !by_bits(&edges[i], &edges[i - 1])) ||
                      (i + 1 < count && !by_bits(&edges[i], &edges[i + 1]));
        float from_rim = fminf(fminf(at[0], side - at[0]), fminf(at[2], side - at[2]));
        if (!paired && !(fabsf(from_rim) < 1e-6F * side))
            fail_msg("a crack at (%g, %g, %g)", at[0], at[1], at[2]);
    }
    free(edges);
}

static void neighbours_share_every_bit_of_their_edges(void **state) {
    (void)state;
    const struct {
        const char *settings;
        float side;
    } surfaces[] = {
        {"output=mesh level=20 dynamic=true edge_pixels=45 scene=ring eye=4,2,3", 0},
        {"output=mesh level=20 dynamic=true edge_pixels=22 grid=4 eye=100,200,100", 1024},
        {"output=mesh level=20 dynamic=true edge_pixels=19 grid=1 scene=city eye=1,2,1", 12},
    };
    for (size_t i = 0; i < COUNT_OF(surfaces) * COUNT_OF(modes); i++) {
        struct solved solved = solve(surfaces[i / 6].settings, modes[i % 6]);
        assert_no_cracks(&solved, surfaces[i / 6].side);
        const struct mesh_place *places = solved.inputs->places;
        bool levels_differ = false;
        for (uint32_t piece = 0; piece < solved.inputs->piece_count; piece++)
            levels_differ |=
                places[piece + 1].triangle - places[piece].triangle != places[1].triangle;
        assert_true(levels_differ);
        release(&solved);
    }
}

// De Casteljau's algorithm in double, on one coordinate.
static double subdivide(const float control[4][4], double u, double v) {
    double net[4][4];
    for (int i = 0; i < 16; i++)
        net[i / 4][i % 4] = control[i / 4][i % 4];
    for (int size = 3; size > 0; size--)
        for (int j = 0; j < size; j++)
            for (int i = 0; i < size; i++)
                net[j][i] = (1 - v) * ((1 - u) * net[j][i] + u * net[j][i + 1]) +
                            v * ((1 - u) * net[j + 1][i] + u * net[j + 1][i + 1]);
    return net[0][0];
}

static void points_lie_on_the_patch(void **state) {
    (void)state;
    struct solved solved = solve("scene=ring", "level=1");
    uint64_t random = 1;
    for (int trial = 0; trial < 500; trial++) {
        float u = (float)test_uniform(&random, 0, 1), v = (float)test_uniform(&random, 0, 1);
        const struct piece *piece = &(struct piece){.patch = (uint32_t)trial % 9};
        struct mesh_vertex vertex = piece_evaluate_at(solved.inputs, piece, u, v);
        const struct patch *patch = &solved.inputs->surface.patches[piece->patch];
        for (int axis = 0; axis < 3; axis++)
            assert_true(fabs(vertex.position[axis] - subdivide(patch->control[axis], u, v)) < 4e-6);
    }
    release(&solved);
}

// The cosine between a corner's normal and its triangle's.
static double normal_agreement(struct mesh mesh, const uint32_t corners[3], int corner) {
    const float *a = mesh.vertices[corners[0]].position, *b = mesh.vertices[corners[1]].position;
    const float *c = mesh.vertices[corners[2]].position;
    double dot = 0, length = 0;
    for (int axis = 0; axis < 3; axis++) {
        int y = (axis + 1) % 3, z = (axis + 2) % 3;
        double across =
            (double)(b[y] - a[y]) * (c[z] - a[z]) - (double)(b[z] - a[z]) * (c[y] - a[y]);
        dot += across * mesh.vertices[corners[corner]].normal[axis];
        length = hypot(length, across);
    }
    return length > 0 ? dot / length : 1;
}

static void normals_have_unit_length_and_follow_the_triangles(void **state) {
    (void)state;
    const char *const surfaces[] = {"scene=ring level=24", "scene=pole level=24",
                                    "grid=3 level=64"};
    for (size_t i = 0; i < COUNT_OF(surfaces); i++) {
        struct solved solved = solve(surfaces[i], "output=mesh");
        for (uint32_t k = 0; k < solved.totals.vertex; k++) {
            const float *normal = solved.mesh.vertices[k].normal;
            assert_true(fabsf(hypotf(hypotf(normal[0], normal[1]), normal[2]) - 1) < 1e-6F);
        }
        // A height map bends sharply between its cells, so only most of its corners agree.
        size_t corners = 3 * (size_t)solved.totals.triangle, agreeing = 0;
        for (size_t k = 0; k < corners; k++)
            agreeing += normal_agreement(solved.mesh, solved.mesh.triangles[k / 3], k % 3) > 0.99;
        assert_true((double)agreeing >= (double)corners * (i < 2 ? 1 : 0.6));
        release(&solved);
    }
}

static void dynamic_levels_follow_the_size_on_screen(void **state) {
    (void)state;
    // A street's edge is 3 long, and from 30 away at this field of view it spans 25 pixels.
    const char *view = "scene=city grid=1 level=64 dynamic=true fov=90 height=500 target=1.5,0,0";
    const struct {
        const char *settings;
        double level;
    } cases[] = {{"eye=1.5,30,0 edge_pixels=2", 12.5},
                 {"eye=1.5,60,0 edge_pixels=2", 6.25},
                 {"eye=1.5,30,0 edge_pixels=2 projection=orthographic", 12.5},
                 {"eye=1.5,30,0 edge_pixels=100", 1},
                 {"eye=1.5,0,0.000001 edge_pixels=100 target=0,0,0", 64}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct solved solved = solve(view, cases[i].settings);
        struct piece *piece = allocate(1, sizeof *piece);
        piece_select(solved.inputs, 0, piece);
        assert_true(fabs(piece->levels.outer[3] - cases[i].level * LEVEL_ONE) <= 1);
        free(piece);
        release(&solved);
    }
}

static void culling_drops_triangles_and_changes_no_pixel(void **state) {
    (void)state;
    const char *const views[] = {"level=5 eye=500,160,600 target=900,0,0 roll=30",
                                 "level=5 eye=500,160,600 projection=orthographic",
                                 "level=16 scene=city eye=9.2,1,9.7 target=0,4,3 domain=triangle"};
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        struct solved whole = solve(views[i], "width=96 height=64");
        struct solved culled = solve(views[i], "width=96 height=64 cull=true");
        assert_true(culled.problem.work < 0.7 * whole.problem.work);
        assert_memory_equal(whole.output, culled.output, whole.problem.output.arrays[1].offset);
        release(&whole);
        release(&culled);
    }
    struct params params = params_of("cull=true eye=0,5000,0 target=0,6000,0");
    struct error error;
    assert_false(tessellation_ops.prepare(&(struct problem){.params = params.values},
                                          &(struct cache){0}, &(struct metrics){0}, &error));
    assert_contains(error.message, "no patch is in view");
    params_release(&params);
}

static const struct variant *variant_named(const char *name) {
    struct error error;
    return benchmark_find_variant(catalogue_find("tessellation", &error), name, &error);
}

static void assert_exact(const struct variant *variant, const char *settings, const char *more) {
    struct solved solved = solve(settings, more);
    void *found = test_launch(variant, &solved.problem);
    struct check_report report = compare_outputs(&solved.problem.output, solved.output, found, 0);
    if (report.mismatches)
        fail_msg("%s %s: %s[%llu] is %s, not %s", settings, more, report.first.array,
                 (unsigned long long)report.first.index, report.first.found, report.first.expected);
    free(found);
    release(&solved);
}

static void a_variant_gives_the_same_bits(void **state) {
    const struct variant *variant = variant_named(*state);
    test_require(variant->backend);
    const char *const cases[] = {
        "grid=2 level=1",
        "grid=2 level=1.01 projection=orthographic",
        "grid=1 level=64",
        "grid=4 level=8 eye=500,90,600 target=0,60,0 fov=170",
        "grid=6 level=40 dynamic=true cull=true edge_pixels=1 eye=500,160,600 target=0,0,0",
        "scene=ring level=22 dynamic=true edge_pixels=7 eye=3,0,0.2 target=0,0,3",
        "scene=pole level=6.3 up=y",
        "scene=city grid=1 level=63 dynamic=true edge_pixels=9 eye=2.99,1,4 target=3.5,1,0",
    };
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(modes); i++) {
        char *settings = format_text("width=97 height=61 %s %s", cases[i / 6], modes[i % 6]);
        assert_exact(variant, settings, "output=image");
        assert_exact(variant, settings, "output=mesh");
        free(settings);
    }
    // Enough pieces to be drawn in batches, some of them culled. From above, edges meet centres.
    const char *crowd = "scene=city grid=70 width=256 height=256";
    assert_exact(variant, crowd, "level=3 cull=true eye=20,9,30 target=60,0,50");
    assert_exact(variant, crowd,
                 "level=2.5 cull=true eye=20,9,30 domain=triangle spacing=fractional-odd");
    assert_exact(variant, crowd,
                 "level=4 projection=orthographic fov=90 eye=48,32,48 target=48,0,48");
    // More pieces than one tile of the scan, and more large triangles than their queue holds.
    assert_exact(variant, "scene=city grid=70 level=2 output=mesh", "dynamic=true cull=true");
    assert_exact(variant, "scene=city grid=70 level=1 width=1 height=16000",
                 "fov=3 eye=-90,2,-100 target=41,2,35");
}

static void opengl_passes_its_audit(void **state) {
    (void)state;
    test_require(BACKEND_GL);
    const char *const cases[][2] = {
        {"gl-tess", "grid=5 dynamic=true cull=true eye=500,160,600 target=0,0,0 edge_pixels=3 "
                    "domain=triangle spacing=fractional-odd"},
        {"gl-tess", "scene=city grid=1 level=5 eye=2.99,1,4 target=3.5,1,0 domain=triangle"},
        {"gl-vbo", "scene=ring level=3 projection=orthographic vertices=independent"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *settings = format_text("width=97 height=61 %s", cases[i][1]);
        struct params params = params_of(settings);
        struct run_spec spec = {.trial = {&tessellation_workload,
                                          {variant_named(cases[i][0])},
                                          &params,
                                          .cache_mode = CACHE_WARM,
                                          .fault = FAULT_NONE}};
        test_find_device(BACKEND_GL, &spec.trial.device);
        struct outcome outcome;
        struct error error;
        assert_succeeded(run_trial(&spec, &outcome, &error), &error);
        if (!outcome.correct)
            fail_msg("%s: %s for %s", settings, outcome.check.first.found,
                     outcome.check.first.expected);
        assert_contains(outcome.device.name, "llvmpipe");
        params_release(&params);
        free(settings);
    }
}

enum forgery { HONEST, SHORT, OFF_SURFACE, SLID, OUTSIDE, TORN, DOUBLED, MISCOUNTED, UNFINISHED };

// The reference plays the driver, on one patch, and cheats in one way.
static struct check_report audit_forgery(enum forgery forgery, bool tessellated) {
    struct solved solved = solve("grid=1 level=4", "width=32 height=32");
    struct piece *piece = allocate(1, sizeof *piece);
    piece_select(solved.inputs, 0, piece);
    enum { CORNERS = 3 * 32, MIDDLE = 20 };
    struct domain_point *points = piece->topology.points;
    points[MIDDLE].u += forgery == SLID ? 1000 : 0;
    struct captured_vertex vertices[CORNERS];
    for (int i = 0; i < CORNERS; i++) {
        int index = piece->topology.triangles[forgery == DOUBLED && i < 3 ? 1 : i / 3][i % 3];
        struct mesh_vertex vertex = piece_evaluate(solved.inputs, piece, points[index]);
        vertices[i] =
            (struct captured_vertex){{vertex.position[0], vertex.position[1], vertex.position[2]},
                                     (float)points[index].u / DOMAIN_ONE,
                                     (float)points[index].v / DOMAIN_ONE};
        vertices[i].position[1] += forgery == OFF_SURFACE && index == MIDDLE ? 0.01F : 0;
    }
    vertices[CORNERS - 1].u += forgery == OUTSIDE ? 1 : 0;
    vertices[CORNERS - 1].position[1] += forgery == TORN ? 1e-4F : 0;
    if (forgery == DOUBLED) // and turned over, so that the areas cannot cancel
        vertices[0] = vertices[2], vertices[2] = vertices[3];
    ((uint64_t *)solved.output)[32 * 32] += forgery == MISCOUNTED;
    for (int i = 0; i < 32 * 32; i++)
        ((struct raster_pixel *)solved.output)[i].id = 0;

    struct audit audit = audit_create(solved.inputs, tessellated, 8);
    if (forgery != UNFINISHED)
        audit_capture(&audit, 1, 32 - (forgery == SHORT), vertices);
    struct check_report report = audit_verify(&solved.problem, &audit, solved.output);
    audit_release(&audit);
    free(piece);
    release(&solved);
    return report;
}

static void the_audit_names_each_forgery(void **state) {
    (void)state;
    const char *const wanted[] = {[SHORT] = "32 triangles from here",
                                  [OFF_SURFACE] = "on the surface",
                                  [SLID] = "equal spacing",
                                  [OUTSIDE] = "no more vertices",
                                  [TORN] = "one position",
                                  [DOUBLED] = "cover the domain once",
                                  [MISCOUNTED] = "32 triangles",
                                  [UNFINISHED] = "1 pieces"};
    assert_int_equal(audit_forgery(HONEST, true).mismatches, 0);
    assert_int_equal(audit_forgery(HONEST, false).mismatches, 0);
    for (enum forgery forgery = SHORT; forgery <= UNFINISHED; forgery++) {
        struct check_report report = audit_forgery(forgery, true);
        assert_contains(report.first.expected, wanted[forgery]);
        assert_int_equal(audit_forgery(forgery, false).mismatches, forgery != OUTSIDE);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_share_every_bit_of_their_edges),
        cmocka_unit_test(points_lie_on_the_patch),
        cmocka_unit_test(normals_have_unit_length_and_follow_the_triangles),
        cmocka_unit_test(dynamic_levels_follow_the_size_on_screen),
        cmocka_unit_test(culling_drops_triangles_and_changes_no_pixel),
        {"cpu gives the same bits", a_variant_gives_the_same_bits, .initial_state = "cpu"},
        {"cuda gives the same bits", a_variant_gives_the_same_bits, .initial_state = "cuda"},
        cmocka_unit_test(opengl_passes_its_audit),
        cmocka_unit_test(the_audit_names_each_forgery),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
