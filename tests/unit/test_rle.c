// The columns against their voxels; every variant against its reference, on the host and on a GPU
// if there is one; and the planes' image against the exact one.
#include "reference/rle/rle.h"
#include "reference/scene/builder.h"
#include "tests/unit/launching.h"
#include "tests/unit/ray_traps.h"

#include <math.h>
#include <stdlib.h>

enum { GRAVEL_SCENE = 5, DUST_SCENE = 6, HILLS_SCENE = 8, ATTITUDE_COUNT = 48 };

// Each channel has only the bits that RGB565 keeps.
static uint32_t speckle(const struct voxel_colours *colours, int x, int y, int z) {
    (void)colours;
    uint64_t state = (uint64_t)x << 40 | (uint64_t)y << 20 | (uint64_t)z;
    uint32_t high = (uint32_t)test_random(&state) & 0xF8FCF8;
    return high | (high >> 5 & 0x070007) | (high >> 6 & 0x000300);
}

struct stage {
    struct params params;
    struct rle_inputs inputs;
    struct device device; // opened by the first launch: that is slow on a GPU
};

// Takes the voxels over. The eye is at the origin until the test moves it.
static struct stage *open_stage(struct voxels voxels, const char *settings) {
    static struct voxel_colours colours = {.at = speckle};
    struct stage *stage = allocate(1, sizeof *stage);
    stage->params = test_params(&rle_workload, settings);
    if (voxels.colours)
        voxels.colours->release(voxels.colours);
    stage->inputs.voxels = voxels;
    stage->inputs.voxels.colours = &colours;
    stage->inputs.camera = (struct camera){{0}, {0, 0, 1}, {1, 0, 0}, {0, 1, 0}, 1, 1, 0};
    struct error error;
    assert_succeeded(rle_build_inputs(stage->params.values, &stage->inputs, &error), &error);
    return stage;
}

static void close_stage(struct stage *stage) {
    if (stage->device.backend)
        device_close(&stage->device);
    rle_release_levels(&stage->inputs);
    trap_scene_release(&stage->inputs.voxels);
    params_release(&stage->params);
    free(stage);
}

static struct voxels build_scene(const int size[3], bool (*is_solid)(int x, int y, int z)) {
    struct voxel_builder *builder = builder_create(UP_Y);
    struct error error;
    for (int i = 0; i < size[0] * size[1] * size[2]; i++) {
        int x = i % size[0], y = i / size[0] % size[1], z = i / size[0] / size[1];
        if (is_solid(x, y, z))
            assert_succeeded(builder_add(builder, x, y, z, 0, &error), &error);
    }
    struct voxels voxels;
    builder_finish(builder, &voxels, (int[3]){0});
    builder_release(builder);
    return voxels;
}

// Its sides need more colours than one run holds, and notches expose the middle of its core.
static bool tower(int x, int y, int z) {
    return x > 0 || z != 1 || (y % 97 > 2 && (y < 300 || y > 590));
}

static bool room(int x, int y, int z) {
    return x % 39 == 0 || y % 39 == 0 || z % 39 == 0;
}

static bool combs(int x, int y, int z) {
    return (x + y + z) % 2 == 0;
}

static bool run_at(const struct column_map *map, int x, int y, int z, struct run *run) {
    for (int i = 0; i < columns_run_count(map, x, z); i++) {
        *run = columns_run(map, x, z, i);
        if (y >= run->bottom && y < run->top)
            return true;
    }
    return false;
}

static bool is_surface(const struct voxels *voxels, int x, int y, int z) {
    int neighbours = 0;
    for (int step = -1; step <= 1; step += 2)
        neighbours += voxels_solid(voxels, x + step, y, z) + voxels_solid(voxels, x, y + step, z) +
                      voxels_solid(voxels, x, y, z + step);
    return voxels_solid(voxels, x, y, z) && neighbours < 6;
}

static void check_columns(struct voxels scene) {
    struct stage *stage = open_stage(scene, "method=planes mip_distance=1 repeat=true");
    const struct voxels *voxels = &stage->inputs.voxels;
    const struct column_map *levels = stage->inputs.levels;
    const int *size = voxels->size;
    uint64_t surface = 0;
    struct run run = {0};
    for (int i = 0; i < size[0] * size[1] * size[2]; i++) {
        int x = i % size[0], y = i / size[0] % size[1], z = i / size[0] / size[1];
        assert_int_equal(run_at(&levels[0], x, y, z, &run), voxels_solid(voxels, x, y, z));
        if (is_surface(voxels, x, y, z)) {
            assert_int_equal(run_colour(run, y), voxels_colour(voxels, x, y, z));
            surface++;
        }
        if ((x | y | z) % 4)
            continue;
        bool any_solid = false;
        for (int j = 0; j < 64; j++)
            any_solid |= voxels_solid(voxels, x + j % 4, y + j / 4 % 4, z + j / 16);
        assert_int_equal(run_at(&levels[2], x / 4, y / 4, z / 4, &run), any_solid);
    }
    assert_int_equal(levels[0].surface_count, surface);
    close_stage(stage);
}

static void columns_hold_every_voxel_and_every_surface_colour(void **state) {
    (void)state;
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++)
        check_columns(trap_scene(scene));
    check_columns(build_scene((int[3]){3, 900, 3}, tower));
}

static void a_column_with_too_many_runs_is_refused(void **state) {
    (void)state;
    struct voxels voxels = build_scene((int[3]){1, 2 * COLUMN_RUNS_MAX + 1, 1}, combs);
    struct column_map map;
    struct error error;
    assert_false(columns_from_voxels(&voxels, &map, &error));
    assert_contains(error.message, "4095 runs");
    voxels_release(&voxels);
}

static void a_repeating_world_equals_its_copies(void **state) {
    (void)state;
    struct voxels tile = trap_scene(GRAVEL_SCENE);
    struct voxel_builder *builder = builder_create(UP_Y);
    struct error error;
    for (int i = 0; i < 80 * 16 * 80; i++)
        if (voxels_solid(&tile, i % 16, i / 80 % 16, i / 1280 % 16))
            assert_true(builder_add(builder, i % 80, i / 80 % 16, i / 1280, 0, &error));
    struct voxels copies;
    builder_finish(builder, &copies, (int[3]){0});
    builder_release(builder);
    uint64_t seed = 1;
    int cut_short = 0;
    for (int i = 0; i < 4000; i++) {
        struct ray ray = {{40.5F, (float)test_uniform(&seed, -9, 25), 39}, {0}};
        for (int axis = 0; axis < 3; axis++)
            ray.direction[axis] = (float)(test_random(&seed) % 9) - 4;
        struct hit expected = raycast_first_hit(&copies, ray);
        if (expected.t * hypotf(ray.direction[0], ray.direction[2]) > 20.3F) {
            expected = (struct hit){.face = FACE_MISS};
            cut_short++;
        }
        expected.x %= 16;
        expected.z %= 16;
        struct hit found = raycast_within(&tile, ray, (struct horizon){20.3F, true});
        assert_memory_equal(&expected, &found, sizeof found);
    }
    assert_true(cut_short > 50);
    voxels_release(&copies);
    trap_scene_release(&tile);
}

static struct problem view_from(struct stage *stage, struct camera camera) {
    const struct rle_params *params = stage->params.values;
    stage->inputs.camera = camera;
    if (rle_uses_planes(params))
        stage->inputs.fan = fan_build(&camera, (int)params->antialias);
    struct problem problem = {.params = params, .inputs = &stage->inputs};
    rle_describe_output(&problem);
    return problem;
}

static void check_view(const struct variant *variant, struct stage *stage, struct camera camera) {
    struct problem problem = view_from(stage, camera);
    void *expected = allocate(problem.output.bytes, 1);
    rle_ops.reference(&problem, expected);
    if (!stage->device.backend)
        test_open_device(&stage->device, variant->backend);
    void *found = test_launch_on(&stage->device, variant, &problem);
    struct check_report report = compare_outputs(&problem.output, expected, found, 0);
    if (report.mismatches)
        fail_msg("%d wide, from %g,%g,%g: pixel %d is %s, not %s", stage->inputs.voxels.size[0],
                 camera.eye[0], camera.eye[1], camera.eye[2], (int)report.first.index,
                 report.first.found, report.first.expected);
    free(found);
    free(expected);
}

static const struct variant *require_variant(const char *name) {
    struct error error;
    const struct variant *variant =
        benchmark_find_variant(catalogue_find("rle", &error), name, &error);
    assert_succeeded(variant, &error);
    test_require(variant->backend);
    return variant;
}

static void rays_spring_no_trap(void **name) {
    static const char *const worlds[] = {"repeat=false", "view_distance=21",
                                         "repeat=true view_distance=300"};
    const struct variant *variant = require_variant(*name);
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++)
        for (int world = 0; world < (int)COUNT_OF(worlds); world++) {
            struct stage *stage = open_stage(trap_scene(scene), worlds[world]);
            for (int index = 0; index < TRAP_CAMERA_COUNT; index += world ? 5 : 1)
                check_view(variant, stage, trap_camera(&stage->inputs.voxels, index));
            close_stage(stage);
        }
}

// Rays that lie this close together follow their beam right up to a surface, or along one.
static void thin_beams_spring_no_trap(void **name) {
    const struct variant *variant = require_variant(*name);
    for (int scene = TRAP_GRAVEL; scene <= TRAP_HILLS; scene++) {
        struct stage *stage = open_stage(
            trap_scene(scene), scene % 2 ? "repeat=false" : "repeat=true view_distance=300");
        for (int index = 0; index < TRAP_CAMERA_COUNT; index++) {
            struct camera camera = trap_camera(&stage->inputs.voxels, index);
            for (int axis = 0; axis < 3; axis++) {
                camera.right[axis] *= index % 4 < 2 ? 0 : 0x1p-5F;
                camera.up[axis] *= index % 4 < 2 ? 0 : 0x1p-5F;
            }
            check_view(variant, stage, camera);
        }
        close_stage(stage);
    }
}

// From high above, rays reach the world just short of the furthest view, where rounding is worst.
static void rays_are_exact_at_the_furthest_view(void **name) {
    const struct variant *variant = require_variant(*name);
    struct stage *stage = open_stage(trap_scene(DUST_SCENE), "repeat=true view_distance=4000000");
    uint64_t seed = 1;
    for (int view = 0; view < 24; view++) {
        float ahead = (float)test_uniform(&seed, 0.8, 0.95) * (view % 2 ? 1 : -1);
        struct camera camera = {.eye = {3.3F, 800000, 7.7F}, .width = 16, .height = 8};
        camera.forward[1] = -0.202F * fabsf(ahead);
        camera.forward[view & 2] = ahead;
        camera.right[2 - (view & 2)] = 0.003F;
        camera.up[view & 2] = 0.0003F;
        check_view(variant, stage, camera);
    }
    close_stage(stage);
}

// At a pitch of 60 degrees, the vanishing point lies on the image's edge.
static struct camera attitude(const double eye[3], int index, int width, int height) {
    static const double pitches[] = {0, 90, -90, -60, 60.4, -59.6, 1e-4, -35, 20, -75, -3, 89.9};
    static const double rolls[] = {0, 45, 90, -163};
    double pitch = pitches[index % COUNT_OF(pitches)] * M_PI / 180;
    double yaw = (index % 5 ? index * 37 : index * 9) * M_PI / 180;
    double level = fabs(cos(pitch)) < 1e-9 ? 0 : cos(pitch);
    struct camera_params params = {
        .width = width,
        .height = height,
        .eye = {eye[0], eye[1], eye[2]},
        .target = {eye[0] + level * cos(yaw), eye[1] + sin(pitch), eye[2] + level * sin(yaw)},
        .fov = 60,
        .roll = rolls[index / COUNT_OF(pitches) % COUNT_OF(rolls)]};
    struct camera camera;
    struct error error;
    assert_succeeded(camera_build(&params, NULL, &camera, &error), &error);
    return camera;
}

// Inside the world, often in a solid voxel or on a face; above it, below it and beside it.
static void place_eye(const int size[3], uint64_t *seed, double eye[3]) {
    double margin = test_random(seed) % 2 ? 0 : 12;
    bool is_whole = test_random(seed) % 2;
    for (int axis = 0; axis < 3; axis++) {
        eye[axis] = test_uniform(seed, -margin, size[axis] + margin);
        eye[axis] = is_whole ? rint(eye[axis]) : eye[axis];
    }
}

static void check_planes(const struct variant *variant, struct stage *stage, int views,
                         uint64_t seed) {
    for (int view = 0; view < views; view++) {
        double eye[3];
        place_eye(stage->inputs.voxels.size, &seed, eye);
        int index = (int)(test_random(&seed) % ATTITUDE_COUNT);
        // A tall image has planes that are drawn in several spans.
        check_view(variant, stage,
                   view % 6 ? attitude(eye, index, 27 + view % 2, 20)
                            : attitude(eye, index, 3, 700));
    }
    close_stage(stage);
}

static void culling_changes_no_bit(void **name) {
    static const char *const worlds[] = {
        "method=planes mip_distance=0 view_distance=90", "method=planes mip_distance=9 antialias=2",
        "method=planes mip_distance=6 repeat=true view_distance=4000000"};
    const struct variant *variant = require_variant(*name);
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++)
        for (int world = 0; world < (int)COUNT_OF(worlds); world++)
            check_planes(variant, open_stage(trap_scene(scene), worlds[world]), 6,
                         3 * (uint64_t)scene + (uint64_t)world);
    check_planes(variant, open_stage(build_scene((int[3]){3, 900, 3}, tower), worlds[0]), 12, 0);
}

static double agreement_from(struct stage *stage, struct camera camera) {
    struct problem problem = view_from(stage, camera);
    struct pixel *image = allocate(problem.output.bytes, 1);
    planes_draw(&stage->inputs, image);
    double agreement = planes_agreement(&stage->inputs, image, 1);
    free(image);
    return agreement;
}

// A closed room has no silhouettes, so a single pixel that disagrees is a seam or a crack.
static void planes_leave_no_seam(void **state) {
    (void)state;
    struct stage *stage =
        open_stage(build_scene((int[3]){40, 40, 40}, room), "method=planes mip_distance=0");
    for (int index = 0; index < ATTITUDE_COUNT; index++) {
        struct camera camera = attitude((double[3]){20, 17, 22.5}, index, 64 + index % 3, 47);
        assert_true(agreement_from(stage, camera) == 1);
    }
    close_stage(stage);
}

static void planes_agree_with_exact_rays(void **state) {
    (void)state;
    struct stage *stage = open_stage(trap_scene(HILLS_SCENE), "method=planes mip_distance=0");
    double sum = 0;
    for (int index = 0; index < ATTITUDE_COUNT; index++) {
        double agreement =
            agreement_from(stage, attitude((double[3]){47, 23.3, 34}, index, 96, 54));
        assert_true(agreement >= 0.95);
        sum += agreement;
    }
    assert_true(sum / ATTITUDE_COUNT >= 0.98);
    assert_true(sum < ATTITUDE_COUNT);
    close_stage(stage);
}

static void assert_refused(const char *settings, const char *part) {
    struct error error;
    struct params params = test_params(&rle_workload, settings);
    assert_false(benchmark_validate(catalogue_find("rle", &error), &params, &error));
    assert_contains(error.message, part);
    params_release(&params);
}

static void parameters_are_refused_by_name(void **state) {
    (void)state;
    assert_refused("antialias=2", "'antialias' applies only when method is planes");
    assert_refused("method=rays mip_distance=9", "'mip_distance' applies only when");
    assert_refused("scene=forest landscape=2048", "'landscape' applies only when scene is terrain");
    assert_refused("method=planes projection=orthographic", "'projection'");
    assert_refused("repeat=true projection=orthographic", "'projection'");
    assert_refused("method=planes fov=170 width=9000", "'fov'");
    assert_refused("method=planes repeat=true view_distance=4e6 mip_distance=0", "'mip_distance'");
    assert_refused("repeat=true view_distance=4e6 fov=1 width=4000 height=4000", "'view_distance'");
}

#define ON_VARIANT(test, name)                                                                     \
    { #test ": " name, test, NULL, NULL, name }

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_hold_every_voxel_and_every_surface_colour),
        cmocka_unit_test(a_column_with_too_many_runs_is_refused),
        cmocka_unit_test(a_repeating_world_equals_its_copies),
        ON_VARIANT(rays_spring_no_trap, "cpu"),
        ON_VARIANT(rays_spring_no_trap, "leap"),
        ON_VARIANT(rays_spring_no_trap, "walk"),
        ON_VARIANT(thin_beams_spring_no_trap, "cpu"),
        ON_VARIANT(thin_beams_spring_no_trap, "leap"),
        ON_VARIANT(rays_are_exact_at_the_furthest_view, "cpu"),
        ON_VARIANT(rays_are_exact_at_the_furthest_view, "leap"),
        ON_VARIANT(rays_are_exact_at_the_furthest_view, "walk"),
        ON_VARIANT(culling_changes_no_bit, "cpu"),
        ON_VARIANT(culling_changes_no_bit, "warp"),
        ON_VARIANT(culling_changes_no_bit, "thread"),
        cmocka_unit_test(planes_leave_no_seam),
        cmocka_unit_test(planes_agree_with_exact_rays),
        cmocka_unit_test(parameters_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
