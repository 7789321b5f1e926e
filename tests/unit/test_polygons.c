#include "tests/unit/solved.h"

#include "kernels/polygons/blocks.h"
#include "reference/scene/builder.h"

#include <stdlib.h>

static const char *const METHODS[] = {"faces", "greedy", "splats"};

// A box whose voxels are each solid with the given chance.
static struct voxels random_box(int across, int up, int deep, double chance) {
    struct voxel_builder *builder = builder_create(UP_Y);
    uint64_t seed = 1;
    struct error error;
    for (int i = 0; i < across * up * deep; i++)
        if (test_uniform(&seed, 0, 1) < chance)
            assert_true(
                builder_add(builder, i % across, i / across % up, i / across / up, 0, &error));
    struct voxels voxels;
    builder_finish(builder, &voxels, (int[3]){0});
    builder_release(builder);
    return voxels;
}

static struct surface_mesh mesh_of(const struct voxels *voxels, enum meshing method) {
    struct surface_mesh mesh;
    struct error error;
    assert_succeeded(surface_mesh_build(voxels, method, PRIMITIVES_MAX, &mesh, &error), &error);
    return mesh;
}

static void a_box_has_the_primitives_that_geometry_says(void **state) {
    (void)state;
    struct voxels box = random_box(70, 32, 5, 1);
    // Sections cut the four long sides in three.
    const size_t counts[] = {2 * (70 * 32 + 32 * 5 + 5 * 70), 4 * 3 + 2, 70 * 32 * 5 - 68 * 30 * 3};
    for (enum meshing method = MESHING_FACES; method <= MESHING_SPLATS; method++) {
        struct surface_mesh mesh = mesh_of(&box, method);
        assert_int_equal(mesh.count, counts[method]);
        free(mesh.primitives);
        struct error error;
        assert_false(surface_mesh_build(&box, method, counts[method] - 1, &mesh, &error));
        assert_contains(error.message, "primitives; lower 'resolution'");
    }
    voxels_release(&box);
}

static unsigned exposed_faces(const struct voxels *voxels, int x, int y, int z) {
    unsigned faces = 0;
    for (int face = 0; face < FACE_SPLAT && voxels_solid(voxels, x, y, z); face++) {
        int beside[3] = {x, y, z};
        beside[face / 2] += face % 2 ? 1 : -1;
        faces |= (unsigned)!voxels_solid(voxels, beside[0], beside[1], beside[2]) << face;
    }
    return faces;
}

static void every_exposed_face_is_covered_once(void **state) {
    (void)state;
    enum { ACROSS = 67, UP = 34, DEEP = 35 };
    struct voxels voxels = random_box(ACROSS, UP, DEEP, 0.9);
    for (enum meshing method = MESHING_FACES; method <= MESHING_SPLATS; method++) {
        struct surface_mesh mesh = mesh_of(&voxels, method);
        uint8_t(*covered)[UP][ACROSS] = allocate(DEEP, sizeof *covered);
        for (const struct primitive *each = mesh.primitives; each < mesh.primitives + mesh.count;
             each++)
            for (int i = 0; i < each->wide * each->high; i++) {
                int at[3] = {each->voxel[0], each->voxel[1], each->voxel[2]};
                at[(each->face / 2 + 1) % 3] += i % each->wide;
                at[(each->face / 2 + 2) % 3] += i / each->wide;
                assert_false(covered[at[2]][at[1]][at[0]] >> each->face & 1);
                covered[at[2]][at[1]][at[0]] |= 1 << each->face;
            }
        for (int i = 0; i < ACROSS * UP * DEEP; i++) {
            int x = i % ACROSS, y = i / ACROSS % UP, z = i / ACROSS / UP;
            unsigned faces = exposed_faces(&voxels, x, y, z);
            assert_int_equal(covered[z][y][x],
                             method == MESHING_SPLATS ? (unsigned)!!faces << FACE_SPLAT : faces);
        }
        free(covered);
        free(mesh.primitives);
    }
    voxels_release(&voxels);
}

static struct solved solve_with(const char *method, const char *view) {
    char *settings = format_text("resolution=64 width=161 height=91 method=%s %s", method, view);
    struct solved solved = solve(&polygons_workload, settings);
    free(settings);
    return solved;
}

static void replace_scene(struct solved *solved, struct voxels voxels) {
    struct polygons_inputs *inputs = solved->problem.inputs;
    voxels_release(&inputs->voxels);
    free(inputs->mesh.primitives);
    inputs->voxels = voxels;
    inputs->mesh =
        mesh_of(&voxels, ((const struct polygons_params *)solved->params.values)->method);
    solve_again(solved);
}

static void one_voxel_covers_the_pixels_that_geometry_says(void **state) {
    (void)state;
    // The view is 10 voxels high, so a face is 9.1 pixels wide and a splat 15.9.
    const int sides[] = {9, 9, 15};
    for (size_t method = 0; method < COUNT_OF(METHODS); method++) {
        struct solved solved = solve_with(
            METHODS[method], "projection=orthographic fov=90 eye=0.5,0.5,5.5 target=0.5,0.5,0.5");
        replace_scene(&solved, random_box(1, 1, 1, 1));
        const struct raster_pixel *pixels = solved.expected;
        for (int i = 0; i < 161 * 91; i++) {
            bool is_covered = 2 * greatest(abs(i % 161 - 80), abs(i / 161 - 45)) < sides[method];
            assert_int_equal(pixels[i].id,
                             is_covered * (method == MESHING_SPLATS ? 1 : FACE_Z_HIGH + 1));
        }
        assert_variants_solve(&solved);
        replace_scene(&solved, random_box(1, 1, 1, 0));
        assert_variants_solve(&solved);
        solved_release(&solved);
    }
}

static void quads_show_what_rays_hit(void **state) {
    (void)state;
    const char *const views[] = {
        "", "scene=forest roll=20", "scene=spheres projection=orthographic",
        // In the sponge's tunnel, a fifth of a voxel from its wall.
        "scene=menger resolution=27 eye=9.2,13.3,4.1 target=11,14,20 fov=100"};
    for (size_t view = 0; view < COUNT_OF(views); view++)
        for (enum meshing method = MESHING_FACES; method <= MESHING_GREEDY; method++) {
            struct solved solved = solve_with(METHODS[method], views[view]);
            assert_true(polygons_agreement(solved.problem.inputs, solved.expected) > 0.99);
            memset(solved.expected, 0, solved.problem.output.bytes);
            assert_true(polygons_agreement(solved.problem.inputs, solved.expected) < 0.9);
            solved_release(&solved);
        }
}

static void variants_are_right_at_awkward_views(void **state) {
    (void)state;
    const char *const views[] = {
        "width=1 height=1", "scene=forest width=640 height=360",
        "scene=menger resolution=27 eye=9,9,4 target=9,9,20 fov=170", // in two walls' planes
        "scene=menger resolution=27 eye=9.01,13.3,4.1 target=9,14,20 fov=1",
        "scene=menger resolution=27 eye=0.5,0.5,0.5 target=9,14,20", // inside a voxel
        "scene=menger resolution=27 eye=13,13,13 target=13,0,13 projection=orthographic",
        // Two pixels to a voxel, so that every pixel's centre is on an edge or a diagonal.
        "scene=menger eye=32,32,72.75 target=32,32,50 fov=90 projection=orthographic",
        "scene=spheres eye=1e6,1e6,-1e6 target=32,32,32 fov=1",
        "scene=spheres eye=32,32,9000 target=32,32,32 fov=1", "eye=32,500,32 target=32,900,33"};
    for (size_t view = 0; view < COUNT_OF(views); view++)
        for (size_t method = 0; method < COUNT_OF(METHODS); method++) {
            struct solved solved = solve_with(METHODS[method], views[view]);
            assert_variants_solve(&solved);
            solved_release(&solved);
        }
}

static void variants_are_right_from_random_eyes(void **state) {
    (void)state;
    const char *const scenes[] = {"terrain", "forest", "spheres", "menger"};
    uint64_t seed = 7;
    for (int trial = 0; trial < 36; trial++) {
        char view[300] = "";
        append_text(view, sizeof view, "scene=%s resolution=48 projection=%s", scenes[trial % 4],
                    projection_names[trial % 5 == 0]);
        for (int i = 0; i < 6; i++)
            append_text(view, sizeof view, "%s%.2f",
                        i == 0   ? " eye="
                        : i == 3 ? " target="
                                 : ",",
                        test_uniform(&seed, 0, i % 3 == 1 ? 16 : 32));
        append_text(view, sizeof view, " fov=%.0f", test_uniform(&seed, 10, 140));
        append_text(view, sizeof view, " roll=%.0f", test_uniform(&seed, 0, 360));
        struct solved solved = solve_with(METHODS[trial % 3], view);
        assert_variants_solve(&solved);
        solved_release(&solved);
    }
}

// They last until the caller closes the device.
static struct block_mesh blocks_of(struct solved *solved, struct device *device) {
    struct block_mesh mesh;
    struct error error;
    test_open_device(device, BACKEND_CPU);
    assert_true(block_mesh_upload(&solved->problem, device, &mesh, &solved->metrics, &error));
    return mesh;
}

// What makes culling exact: no pixel of a block lies outside its footprint, or nearer than that.
static void footprints_hold_every_pixel_of_their_blocks(void **state) {
    (void)state;
    for (size_t method = 0; method < COUNT_OF(METHODS); method++) {
        struct solved solved = solve_with(METHODS[method], "scene=forest fov=25");
        const struct polygons_inputs *inputs = solved.problem.inputs;
        const struct raster_pixel *pixels = solved.expected;
        struct device device;
        struct block_mesh mesh = blocks_of(&solved, &device);
        uint32_t dismissed = 0;
        for (uint32_t number = 0; number < mesh.block_count; number++) {
            const struct block *block = &mesh.blocks[number];
            struct footprint print;
            bool is_in_sight = find_footprint(&mesh, &inputs->view, number, &print);
            dismissed += !is_in_sight;
            for (int i = 0; i < 161 * 91; i++)
                if (pixels[i].id - 1 - block->first < block->ends[FACE_SPLAT])
                    assert_true(is_in_sight && pixels[i].depth <= print.depth &&
                                i % 161 >= print.left && i % 161 < print.right &&
                                i / 161 >= print.top && i / 161 < print.bottom);
        }
        assert_true(dismissed > 0);
        device_close(&device);
        solved_release(&solved);
    }
}

// Such blocks would be drawn triangle by triangle.
static void blocks_beside_the_eye_are_out_of_sight(void **state) {
    (void)state;
    struct solved solved =
        solve_with("faces", "scene=menger resolution=81 eye=40.5,40.5,20 target=40.5,40.5,80");
    const struct polygons_inputs *inputs = solved.problem.inputs;
    struct device device;
    struct block_mesh mesh = blocks_of(&solved, &device);
    int beside = 0;
    for (uint32_t number = 0; number < mesh.block_count; number++)
        if (mesh.blocks[number].low[2] < 20 && mesh.blocks[number].high[2] > 20) {
            struct footprint print;
            assert_false(find_footprint(&mesh, &inputs->view, number, &print));
            beside++;
        }
    assert_true(beside > 50);
    device_close(&device);
    solved_release(&solved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_has_the_primitives_that_geometry_says),
        cmocka_unit_test(every_exposed_face_is_covered_once),
        cmocka_unit_test(one_voxel_covers_the_pixels_that_geometry_says),
        cmocka_unit_test(quads_show_what_rays_hit),
        cmocka_unit_test(variants_are_right_at_awkward_views),
        cmocka_unit_test(variants_are_right_from_random_eyes),
        cmocka_unit_test(footprints_hold_every_pixel_of_their_blocks),
        cmocka_unit_test(blocks_beside_the_eye_are_out_of_sight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
