#include "tests/unit/testing.h"

#include "reference/common/raycast.h"
#include "reference/scene/generator.h"
#include "reference/scene/reader.h"
#include "reference/scene/shapes.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct builtin {
    const char *name;
    struct recipe *(*recipe)(const struct scene_params *params);
} builtins[] = {
#define BUILTIN(name, bytes_per_square) {#name, name##_recipe},
#include "reference/scene/builtins.def"
#undef BUILTIN
};

static const struct camera_params DEFAULT_CAMERA = {
    .width = 96, .height = 54, .eye = {NAN}, .target = {NAN}, .fov = 60};

// A camera that is passed in names the projection.
static struct voxels load_builtin(const char *name, struct scene_params params,
                                  struct camera *camera) {
    struct camera_params view = DEFAULT_CAMERA;
    view.projection = camera ? camera->projection : PROJECTION_PERSPECTIVE;
    struct voxels voxels;
    struct error error;
    append_text(params.source.name, sizeof params.source.name, "%s", name);
    assert_succeeded(
        scene_load(&params, &view, &voxels, camera ? camera : &(struct camera){0}, &error), &error);
    return voxels;
}

// The rules that voxels.h states, and the count.
static void assert_well_formed(const struct voxels *voxels) {
    uint64_t stored = 0, inside = 0;
    const int *grid = voxels->grid;
    for (int z = 0; z < grid[2] * CHUNK_SIDE; z += BRICK_SIDE)
        for (int y = 0; y < grid[1] * CHUNK_SIDE; y += BRICK_SIDE)
            for (int x = 0; x < grid[0] * CHUNK_SIDE; x += BRICK_SIDE) {
                uint32_t slot = voxels_brick_slot(voxels, x, y, z);
                int count = slot == SLOT_SOLID ? 512 : 0;
                for (int i = 0; i < BRICK_SIDE && slot >= SLOT_FIRST; i++)
                    count += __builtin_popcountll(voxels->bricks[slot - SLOT_FIRST].layers[i]);
                assert_true(slot < SLOT_FIRST || (count > 0 && count < 512));
                stored += (uint64_t)count;
                for (int i = 0; i < 512 && count; i++)
                    inside += voxels_solid(voxels, x + i % 8, y + i / 8 % 8, z + i / 64);
            }
    assert_int_equal(stored, voxels->solid_count);
    assert_int_equal(inside, voxels->solid_count);
}

static void add(struct voxel_builder *builder, const int at[3], uint32_t colour) {
    struct error error;
    assert_succeeded(builder_add(builder, at[0], at[1], at[2], colour, &error), &error);
}

// A dense array in the file's axes says what the upright scene must hold.
static void check_random_scene(enum up_axis up, const int offset[3], uint64_t *random) {
    enum { X = 70, Y = 19, Z = 67 };
    uint32_t(*expected)[Y][X] = allocate(Z, sizeof *expected);
    struct voxel_builder *builder = builder_create(up);
    for (int i = 0; i < X * Y * Z; i++) {
        int cell = i < 2 ? i * (X * Y * Z - 1) : (int)(test_random(random) % (X * Y * Z));
        int x = cell % X, y = cell / X % Y, z = cell / X / Y;
        bool plain = x < 24 || (z < 24 && i < X * Y * Z / 2);
        expected[z][y][x] = plain ? 0x123456 : (uint32_t)(test_random(random) >> 40 | 1);
        add(builder, (int[3]){offset[0] + x, offset[1] + y, offset[2] + z}, expected[z][y][x]);
    }
    struct voxels voxels;
    int extent[3];
    builder_finish(builder, &voxels, extent);
    builder_release(builder);
    assert_memory_equal(extent, ((int[3]){X, Y, Z}), sizeof extent);
    assert_int_equal(voxels.size[1], up == UP_Y ? Y : Z);
    assert_well_formed(&voxels);
    for (int cell = 0; cell < X * Y * Z; cell++) {
        int x = cell % X, y = cell / X % Y, z = cell / X / Y;
        int height = up == UP_Y ? y : up == UP_Z ? z : Z - 1 - z;
        int depth = up == UP_Y ? z : up == UP_Z ? Y - 1 - y : y;
        bool solid = voxels_solid(&voxels, x, height, depth);
        assert_int_equal(solid ? voxels_colour(&voxels, x, height, depth) : 0, expected[z][y][x]);
    }
    voxels_release(&voxels);
    free(expected);
}

static void the_builder_keeps_every_voxel_and_its_last_colour(void **state) {
    (void)state;
    uint64_t random = 1;
    check_random_scene(UP_Y, (int[3]){-13, 5, -64}, &random);
    check_random_scene(UP_Z, (int[3]){INT_MIN, INT_MAX - 18, -3}, &random);
    check_random_scene(UP_MINUS_Z, (int[3]){INT_MAX - 69, -7, INT_MIN + 3}, &random);
}

static void solid_and_empty_space_take_no_storage(void **state) {
    (void)state;
    struct voxel_builder *builder = builder_create(UP_Z);
    for (int i = 0; i < 64 * 64 * 72; i++)
        add(builder, (int[3]){3 + i % 64, 5 + i / 64 % 64, i / 4096 - 1}, 1);
    struct voxels voxels;
    int extent[3];
    builder_finish(builder, &voxels, extent);
    builder_release(builder);
    assert_int_equal(voxels.slots[0], SLOT_SOLID);
    assert_int_equal(voxels.chunk_count, 1);
    assert_int_equal(voxels.brick_count, 0);
    voxels_release(&voxels);

    builder = builder_create(UP_Y);
    builder_finish(builder, &voxels, extent);
    builder_release(builder);
    assert_true(extent[0] == 0 && voxels.size[0] == 1 && !voxels_solid(&voxels, 0, 0, 0));
    voxels_release(&voxels);
}

static void the_builder_refuses_a_span_past_the_limit(void **state) {
    (void)state;
    struct voxel_builder *builder = builder_create(UP_Y);
    struct error error;
    add(builder, (int[3]){0, -1, 0}, 1);
    add(builder, (int[3]){0, VOXELS_SIDE_MAX - 2, 0}, 1);
    assert_false(builder_add(builder, 0, -2, 0, 1, &error));
    assert_contains(error.message, "16385 voxels along y; the limit is 16384");
    assert_false(builder_add(builder, 0, 0, INT_MIN, 1, &error));
    assert_string_equal(error.code, ERROR_TOO_LARGE);
    builder_release(builder);
}

// Returns the share of bricks that had to be visited.
static double check_short_cuts(const struct recipe *recipe, const int first[3], const int end[3]) {
    double bricks = 0, visited = 0;
    for (int z = first[2]; z < end[2]; z += BRICK_SIDE)
        for (int y = first[1]; y < end[1]; y += BRICK_SIDE)
            for (int x = first[0]; x < end[0]; x += BRICK_SIDE) {
                const int origin[3] = {x, y, z}, chunk[3] = {x & -64, y & -64, z & -64};
                int slot = recipe->classify(recipe, chunk, CHUNK_SIDE);
                if (slot == SLOT_FIRST)
                    slot = recipe->classify(recipe, origin, BRICK_SIDE);
                bricks++;
                visited += slot == SLOT_FIRST;
                if (slot == SLOT_FIRST)
                    continue;
                struct brick claimed, found = recipe->brick(recipe, origin);
                memset(&claimed, slot == SLOT_SOLID ? 0xFF : 0, sizeof claimed);
                assert_memory_equal(&found, &claimed, sizeof found);
            }
    return visited / bricks;
}

static void skipped_bricks_are_truly_empty_or_full(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        struct recipe *recipe =
            builtins[i].recipe(&(struct scene_params){.resolution = 640, .seed = 7});
        double share =
            check_short_cuts(recipe, (int[3]){256, 0, 192}, (int[3]){384, recipe->size[1], 320});
        assert_true(share > 0 && share < 0.6);
        recipe->colours.release(&recipe->colours);
    }
    // A wide terrain has a coarser lattice.
    struct recipe *wide = terrain_recipe(&(struct scene_params){.resolution = 64, .side = 2049});
    assert_true(check_short_cuts(wide, (int[3]){0}, (int[3]){256, 64, 256}) < 0.6);
    wide->colours.release(&wide->colours);
}

static int never_sure(const struct recipe *recipe, const int origin[3], int side) {
    (void)recipe, (void)origin, (void)side;
    return SLOT_FIRST;
}

static void assert_same_storage(const struct voxels *a, const struct voxels *b) {
    assert_int_equal(a->chunk_count, b->chunk_count);
    assert_int_equal(a->brick_count, b->brick_count);
    assert_memory_equal(a->slots, b->slots,
                        sizeof *a->slots * a->grid[0] * a->grid[1] * a->grid[2]);
    assert_memory_equal(a->chunks, b->chunks, a->chunk_count * sizeof *a->chunks);
    assert_memory_equal(a->bricks, b->bricks, a->brick_count * sizeof *a->bricks);
}

static void one_thread_of_brute_force_makes_the_same_scene(void **state) {
    (void)state;
    const struct scene_params cases[] = {{.resolution = 8, .seed = UINT32_MAX},
                                         {.resolution = 67, .side = 150},
                                         {.resolution = 139, .seed = 3}};
    int threads = omp_get_max_threads();
    for (size_t i = 0; i < COUNT_OF(builtins) * COUNT_OF(cases); i++) {
        const struct builtin *builtin = &builtins[i / COUNT_OF(cases)];
        omp_set_num_threads(3);
        struct voxels brute, quick = load_builtin(builtin->name, cases[i % COUNT_OF(cases)], NULL);
        omp_set_num_threads(1);
        struct recipe *recipe = builtin->recipe(&cases[i % COUNT_OF(cases)]);
        recipe->classify = never_sure;
        recipe_generate(recipe, &brute);
        assert_true(quick.solid_count > 0);
        assert_well_formed(&quick);
        assert_same_storage(&quick, &brute);
        voxels_release(&quick);
        voxels_release(&brute);
    }
    omp_set_num_threads(threads);
}

static uint64_t digest_of(const char *name, int seed, int side) {
    struct voxels voxels = load_builtin(
        name, (struct scene_params){.resolution = 128, .seed = seed, .side = side}, NULL);
    uint64_t digest = 0;
    for (int i = 0; i < 128 * 128 * 128; i++)
        if (voxels_solid(&voxels, i % 128, i / 128 % 128, i / 16384)) {
            uint64_t mix =
                digest + (i % 16 ? 0 : voxels_colour(&voxels, i % 128, i / 128 % 128, i / 16384));
            digest = test_random(&mix) + (uint64_t)i;
        }
    voxels_release(&voxels);
    return digest;
}

// A change here changes users' results: raise the revision of every workload that takes a scene.
static void built_in_scenes_are_the_same_everywhere(void **state) {
    (void)state;
    const uint64_t digests[] = {0xFF828AFE4C334799, 0x8D68E3908666ED57, 0x6DCA0628D33C459A,
                                0x86B0ED1629C1BCBC};
    assert_int_equal(COUNT_OF(digests), COUNT_OF(builtins));
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        assert_int_equal(digest_of(builtins[i].name, 1, 0), digests[i]);
        assert_int_not_equal(digest_of(builtins[i].name, 2, 0), digests[i]);
    }
    // Wide enough for the coarser lattice.
    assert_int_equal(digest_of("terrain", 1, 2049), 0xB218D8D5385EDF0B);
}

static void the_sponge_has_twenty_parts_at_each_level(void **state) {
    (void)state;
    struct voxels voxels = load_builtin("menger", (struct scene_params){.resolution = 81}, NULL);
    assert_int_equal(voxels.solid_count, 20 * 20 * 20 * 20);
    voxels_release(&voxels);
}

static void a_capsule_has_its_volume_across_chunks_and_borders(void **state) {
    (void)state;
    struct shapes shapes = {0};
    shapes_add(&shapes, (struct shape){{40, 50, 60}, {76, 98, 60}, 20, 0xABCDEF, false});
    shapes_add(&shapes, (struct shape){{0, 0, 128}, {0, 0, 128}, 30, 0, false});
    shapes_add(&shapes, (struct shape){{-90, 0, 300}, {-90, 0, 300}, 5, 0, false});
    shapes_index(&shapes, (int[3]){128, 128, 128});
    double count = 0;
    for (int i = 0; i < 16 * 16 * 16; i++) {
        struct brick brick =
            shapes_brick(&shapes, (int[3]){i % 16 * 8, i / 16 % 16 * 8, i / 256 * 8});
        for (int z = 0; z < BRICK_SIDE; z++)
            count += __builtin_popcountll(brick.layers[z]);
    }
    double volume = M_PI * (20 * 20 * 60 + 4.0 / 3 * (20 * 20 * 20 + 30 * 30 * 30 / 8.0));
    assert_true(fabs(count / volume - 1) < 0.005);
    assert_int_equal(shapes_find(&shapes, 64, 64, 64)->colour, 0xABCDEF);
    assert_null(shapes_find(&shapes, 64, 64, 90));
    shapes_release(&shapes);
}

static int top_of(const struct voxels *voxels, int x, int z) {
    int y = voxels->size[1];
    while (y > 0 && !voxels_solid(voxels, x, y - 1, z))
        y--;
    return y;
}

static void the_terrain_has_caves_and_meets_its_own_copy(void **state) {
    (void)state;
    struct voxels voxels =
        load_builtin("terrain", (struct scene_params){.resolution = 128, .side = 256}, NULL);
    assert_memory_equal(voxels.size, ((int[3]){256, 32, 256}), sizeof voxels.size);
    uint64_t under_tops = 0;
    int level = 0;
    for (int i = 0; i < 256 * 256; i++)
        under_tops += (uint64_t)top_of(&voxels, i % 256, i / 256);
    assert_true(under_tops > voxels.solid_count * 1.01);
    const int plain = top_of(&voxels, 0, 0);
    for (int i = 0; i < 4 * 256; i++) {
        int along = i / 4, border = i % 2 * 255;
        int top = i & 2 ? top_of(&voxels, along, border) : top_of(&voxels, border, along);
        assert_true(top <= plain + 1);
        level += top >= plain - 1;
    }
    assert_true(level > 0.8 * 4 * 256); // the rest are the mouths of tunnels
    voxels_release(&voxels);
}

struct sight {
    double hit_share;
    int inside, on_border, top, bottom;
};

static struct sight look_at(const char *name, int seed, enum projection projection) {
    struct camera camera = {.projection = projection};
    struct voxels voxels =
        load_builtin(name, (struct scene_params){.resolution = 128, .seed = seed}, &camera);
    struct sight sight = {.top = INT_MAX};
    for (int y = 0; y < camera.height; y++)
        for (int x = 0; x < camera.width; x++) {
            struct hit hit = raycast_first_hit(&voxels, raycast_camera_ray(&camera, x, y));
            if (hit.face == FACE_MISS)
                continue;
            sight.hit_share += 1.0 / (camera.width * camera.height);
            sight.inside += hit.face == FACE_INSIDE;
            sight.on_border += x == 0 || y == 0 || x == camera.width - 1 || y == camera.height - 1;
            sight.top = y < sight.top ? y : sight.top;
            sight.bottom = y;
        }
    voxels_release(&voxels);
    return sight;
}

static void default_cameras_show_their_scenes(void **state) {
    (void)state;
    for (int seed = 1; seed <= 6; seed++) {
        struct sight landscape =
            look_at(seed % 2 ? "terrain" : "forest", seed, PROJECTION_PERSPECTIVE);
        assert_int_equal(landscape.inside, 0);
        assert_true(landscape.hit_share > 0.65 && landscape.hit_share < 0.85);
    }
    struct sight map = look_at("terrain", 1, PROJECTION_ORTHOGRAPHIC);
    assert_true(map.inside == 0 && map.on_border == 0 && map.hit_share > 0.2);
    struct sight object = look_at("menger", 1, PROJECTION_PERSPECTIVE);
    assert_int_equal(object.on_border, 0);
    assert_true(object.top <= 4 && object.bottom >= DEFAULT_CAMERA.height - 5);
}

static void assert_refused(const char *path, const char *code, const char *cause) {
    struct scene_facts facts;
    struct error error;
    assert_false(
        scene_inspect(path, &(struct inspect_options){.threshold = NAN}, &facts, NULL, &error));
    assert_string_equal(error.code, code);
    assert_contains(error.message, cause);
}

static void what_is_no_scene_is_refused_by_name(void **state) {
    (void)state;
    assert_refused(test_folder(), ERROR_BAD_SCENE, "directory");
    assert_refused("/dev/null", ERROR_BAD_SCENE, "regular file");
    assert_refused("no/such/scene.vox", ERROR_BAD_SCENE, "No such file");
    assert_refused(test_file("", 0), ERROR_BAD_SCENE, "empty");
    assert_refused(test_file("Dear all,\n", 10), ERROR_BAD_SCENE,
                   "no known format; known formats are vox");
    assert_refused(test_file("\xFF\xFEp\0l\0y\0", 8), ERROR_BAD_SCENE, "UTF-16");
    assert_refused(test_file("\x1F\x8B\x08", 3), ERROR_BAD_SCENE, "gzip");
    assert_refused(test_file(" BDV\0\0\0\0", 8), ERROR_BAD_SCENE,
                   "OpenVDB; convert it with `nanovdb_convert");
    assert_refused(test_file((char[400]){[344] = 'n', '+', '1'}, 400), ERROR_BAD_SCENE, "NIfTI");
    assert_refused(test_file("<?xml?>\n<COLLADA>", 17), ERROR_BAD_SCENE, "assimp export");
    assert_refused(test_file("MM\0*", 4), ERROR_BAD_SCENE, "-scale MIN MAX 0 65535");
    assert_refused(test_file("P5\n1 1\n255\nx", 12), ERROR_BAD_SCENE, "PGM");
    assert_refused(test_file("LASF", 4), ERROR_BAD_SCENE, "storage_mode='little endian'");
    char zip[3000] = "PK\3\4";
    assert_refused(test_file(zip, sizeof zip), ERROR_BAD_SCENE, "zip archive; unpack it");
    memcpy(zip + 2900, "3D/3DModel.model", sizeof "3D/3DModel.model");
    assert_refused(test_file(zip, sizeof zip), ERROR_BAD_SCENE, "3MF");
    const char *huge = test_file("VOX ", 4);
    assert_int_equal(truncate(huge, SCENE_FILE_BYTES_MAX + 1), 0);
    assert_refused(huge, ERROR_TOO_LARGE, "the limit is 1024 MiB");
}

// Last, since it changes the process for good.
static void the_latest_scene_is_shared_and_outlives_its_place(void **state) {
    (void)state;
    scene_keep_latest();
    const struct scene_params usual = {.resolution = 32, .seed = 1};
    struct voxels first = load_builtin("terrain", usual, NULL);
    struct voxels same = load_builtin("terrain", usual, NULL);
    assert_ptr_equal(first.slots, same.slots);
    voxels_release(&first);
    const struct scene_params others[] = {{.resolution = 32, .seed = 2},
                                          {.resolution = 40, .seed = 1},
                                          {.resolution = 32, .seed = 1, .side = 64}};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        first = load_builtin("terrain", usual, NULL);
        struct voxels other = load_builtin("terrain", others[i], NULL);
        assert_int_not_equal(other.solid_count, first.solid_count);
        voxels_release(&other);
        voxels_release(&first);
    }
    assert_well_formed(&same);
    voxels_release(&same);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_builder_keeps_every_voxel_and_its_last_colour),
        cmocka_unit_test(solid_and_empty_space_take_no_storage),
        cmocka_unit_test(the_builder_refuses_a_span_past_the_limit),
        cmocka_unit_test(skipped_bricks_are_truly_empty_or_full),
        cmocka_unit_test(one_thread_of_brute_force_makes_the_same_scene),
        cmocka_unit_test(built_in_scenes_are_the_same_everywhere),
        cmocka_unit_test(the_sponge_has_twenty_parts_at_each_level),
        cmocka_unit_test(a_capsule_has_its_volume_across_chunks_and_borders),
        cmocka_unit_test(the_terrain_has_caves_and_meets_its_own_copy),
        cmocka_unit_test(default_cameras_show_their_scenes),
        cmocka_unit_test(what_is_no_scene_is_refused_by_name),
        cmocka_unit_test(the_latest_scene_is_shared_and_outlives_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
