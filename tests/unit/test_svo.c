// Every traversal against the flat DDA on the seeded traps, on the host and on a GPU if there is
// one; then the structures' sizes, and the bounce rays.
#include "kernels/svo/host.h"
#include "reference/scene/builder.h"
#include "reference/svo/svo.h"
#include "tests/unit/launching.h"
#include "tests/unit/ray_traps.h"

#include <stdlib.h>

enum { OWN_METHOD = -1, TRAP_RAYS_MAX = 1024 };

// A variant, with a method that it might not choose for so small a scene.
struct contender {
    const char *name, *variant;
    int method;
};

struct bench {
    const struct contender *contender;
    const struct variant *variant;
    struct device device;
    struct hit *output, *primary_hits; // on the device
    struct casters *casters;
};

static void open_bench(struct bench *bench, const struct contender *contender) {
    struct error error;
    bench->contender = contender;
    bench->variant =
        benchmark_find_variant(catalogue_find("svo", &error), contender->variant, &error);
    assert_succeeded(bench->variant, &error);
    test_open_device(&bench->device, bench->variant->backend);
    bench->output = device_alloc(&bench->device, BUFFER_STATE, "hits",
                                 sizeof(struct hit[2 * TRAP_RAYS_MAX]), &error);
    assert_succeeded(bench->output, &error);
    bench->primary_hits = bench->output + TRAP_RAYS_MAX;
}

static void load_scene(struct bench *bench, struct svo_inputs *inputs) {
    struct problem problem = {.inputs = inputs};
    struct metrics metrics = {0};
    struct error error;
    int method = bench->contender->method;
    bench->casters = method == OWN_METHOD
                         ? bench->variant->ops->prepare(&problem, &bench->device, &metrics, &error)
                         : casters_upload(&problem, method, &bench->device, &metrics, &error);
    assert_succeeded(bench->casters, &error);
}

static void check_launch(struct bench *bench, struct ray_source source,
                         const struct hit *expected) {
    struct device *device = &bench->device;
    struct launch launch = {bench->variant->ops->launch, bench->casters, .output = bench->output};
    bench->casters->host.source = bench->casters->device.source = source;
    struct hit found[TRAP_RAYS_MAX];
    struct sample sample;
    struct error error;
    assert_succeeded(
        device->backend->fill(device, (struct extent){(char *)bench->output, sizeof found},
                              OUTPUT_POISON, &error) &&
            device->backend->sample(device, &launch, SAMPLE_WARM_UP, &sample, &error) &&
            device_read(device, found, bench->output, sizeof found, &error),
        &error);
    assert_same_hits(&source.camera, expected, found, bench->contender->name);
}

// Casts the camera's rays and then their bounces. Returns how many of the former hit.
static int check_view(struct bench *bench, struct svo_inputs inputs) {
    struct problem problem = {.inputs = &inputs};
    struct hit primary[TRAP_RAYS_MAX] = {{0}}, bounced[TRAP_RAYS_MAX];
    assert_true(inputs.camera.width * inputs.camera.height <= TRAP_RAYS_MAX);
    svo_ops.reference(&problem, primary);
    check_launch(bench, (struct ray_source){inputs.camera, NULL}, primary);

    inputs.primary_hits = primary;
    svo_ops.reference(&problem, bounced);
    struct error error;
    assert_succeeded(bench->device.backend->write(&bench->device, bench->primary_hits, primary,
                                                  sizeof primary, &error),
                     &error);
    check_launch(bench, (struct ray_source){inputs.camera, bench->primary_hits}, bounced);
    int hits = 0;
    for (int i = 0; i < inputs.camera.width * inputs.camera.height; i++)
        hits += primary[i].face != FACE_MISS;
    return hits;
}

static void check_traps(struct bench *bench) {
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++) {
        struct svo_inputs inputs = {.voxels = trap_scene(scene)};
        load_scene(bench, &inputs);
        for (int index = 0; index < TRAP_CAMERA_COUNT; index++) {
            inputs.camera = trap_camera(&inputs.voxels, index);
            check_view(bench, inputs);
        }
        bench->variant->ops->release(bench->casters);
        trap_scene_release(&inputs.voxels);
    }
}

// A heap of gravel at each end of the widest world, each seen from the other.
static void check_widest_world(struct bench *bench) {
    const int far = VOXELS_SIDE_MAX - 1;
    struct voxel_builder *builder = builder_create(UP_Y);
    struct error error;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        uint64_t bits = test_random(&seed);
        int x = (int)(bits & 31), y = (int)(bits >> 8 & 31), z = (int)(bits >> 16 & 31);
        assert_succeeded(
            builder_add(builder, i % 2 ? far - x : x, y, i % 2 ? 1000 - z : z, 0, &error), &error);
    }
    struct svo_inputs inputs = {0};
    builder_finish(builder, &inputs.voxels, (int[3]){0});
    builder_release(builder);
    load_scene(bench, &inputs);
    for (int sign = -1; sign <= 1; sign += 2) {
        inputs.camera = (struct camera){.eye = {8192 - 8100.0F * sign, 16, 500 - 480.0F * sign},
                                        .forward = {1.6276F * sign, 0, 0.0964F * sign},
                                        .right = {0, 0, 0.0002F},
                                        .up = {0, 0.0002F, 0},
                                        .width = 17,
                                        .height = 17};
        assert_true(check_view(bench, inputs) > 50);
    }
    bench->variant->ops->release(bench->casters);
    voxels_release(&inputs.voxels);
}

static struct problem prepare_problem(const struct params *params) {
    struct problem problem = {.params = params->values};
    struct error error;
    assert_succeeded(svo_ops.prepare(&problem, &(struct cache){0}, &(struct metrics){0}, &error),
                     &error);
    return problem;
}

static void check_builtin_scenes(struct bench *bench) {
    for (const char *const *name = builtin_scene_names; *name; name++) {
        char *settings = format_text("scene=%s resolution=90 width=37 height=27", *name);
        struct params params = test_params(&svo_workload, settings);
        struct problem problem = prepare_problem(&params);
        load_scene(bench, problem.inputs);
        assert_true(check_view(bench, *(struct svo_inputs *)problem.inputs) > 100);
        bench->variant->ops->release(bench->casters);
        svo_ops.release(&problem);
        params_release(&params);
        free(settings);
    }
}

static void matches_the_flat_dda(void **state) {
    struct bench bench;
    open_bench(&bench, *state);
    check_traps(&bench);
    check_widest_world(&bench);
    check_builtin_scenes(&bench);
    device_close(&bench.device);
}

static struct metrics weigh(struct svo_inputs *inputs, enum method method) {
    struct metrics metrics = {0};
    struct casters *casters = casters_build(&(struct problem){.inputs = inputs}, method, &metrics);
    assert_true(casters_measure(casters, NULL, &metrics, NULL));
    casters_release(casters);
    return metrics;
}

static void a_solid_cube_takes_no_room(void **state) {
    (void)state;
    struct svo_inputs inputs = {.voxels = trap_scene(TRAP_FULL)};
    inputs.camera = trap_camera(&inputs.voxels, 0);
    // The shared solid nodes, the root, and a solid node for each of its children.
    struct metrics octree = weigh(&inputs, METHOD_OCTREE);
    assert_true(metrics_get(&octree, "structure_bytes") == (TREE_SOLID_NODES + 1 + 8) * 5);
    struct metrics tree64 = weigh(&inputs, METHOD_TREE64);
    assert_true(metrics_get(&tree64, "structure_bytes") == (TREE_SOLID_NODES + 1 + 64) * 12);
    assert_true(metrics_get(&tree64, "bits_per_voxel") == 129 * 12 * 8 / (64.0 * 64 * 64));
    assert_true(metrics_get(&octree, "steps_per_ray") == 6);
    assert_true(metrics_get(&tree64, "steps_per_ray") == 3);
    trap_scene_release(&inputs.voxels);
}

static double count_steps(struct svo_inputs *inputs, enum method method, struct camera ray) {
    inputs->camera = ray;
    inputs->camera.width = inputs->camera.height = 1;
    struct metrics metrics = weigh(inputs, method);
    return metrics_get(&metrics, "steps_per_ray");
}

static bool is_floor_or_ceiling(int x, int y, int z) {
    (void)x;
    (void)z;
    return y == 0 || y == 11;
}

// Each leap must be as long as the empty space allows, or the variant is right but slow.
static void a_ray_leaves_a_low_hall_in_few_steps(void **state) {
    (void)state;
    struct svo_inputs inputs = {
        .voxels = trap_scene_from(&(struct trap_recipe){{200, 12, 200}, is_floor_or_ceiling})};
    const struct camera outward = {.eye = {8, 4.5F, 8}, .forward = {1, 0.01F, 1}};
    const struct camera back = {.eye = {190, 7.5F, 190}, .forward = {-1, -0.01F, -1}};
    for (enum method method = METHOD_LEAP_1; method <= METHOD_LEAP_4; method++)
        assert_true(count_steps(&inputs, method, outward) == 1 &&
                    count_steps(&inputs, method, back) == 1);
    // Within the floor's own cells, a voxel's box spans the cell, and a mask tells of one voxel.
    // The last step is in the border.
    const struct camera skimming = {.eye = {199.5F, 1.5F, 8.5F}, .forward = {-1, 0, 0}};
    assert_true(count_steps(&inputs, METHOD_LEAP_1, skimming) == 200.0 / 4 + 1);
    assert_true(count_steps(&inputs, METHOD_LEAP_4, skimming) == 200 + 1);
    trap_scene_release(&inputs.voxels);
}

static void equal_cells_share_their_voxel_boxes(void **state) {
    (void)state;
    struct svo_inputs inputs = {
        .voxels = trap_scene_from(&(struct trap_recipe){{40, 12, 40}, is_floor_or_ceiling})};
    inputs.camera = trap_camera(&inputs.voxels, 0);
    struct metrics metrics = weigh(&inputs, METHOD_LEAP_1);
    // The grid with its border, and a table each for solid cells, the floor and the ceiling.
    assert_true(metrics_get(&metrics, "structure_bytes") == 12 * 5 * 12 * 4 + 3 * 128);
    trap_scene_release(&inputs.voxels);
}

static void leap_takes_the_finest_method_that_stays_small(void **state) {
    (void)state;
    static const struct {
        struct voxels voxels;
        enum method method;
    } cases[] = {
        {{.size = {256, 256, 256}, .solid_count = 1, .brick_count = 1}, METHOD_LEAP_1},
        {{.size = {1024, 256, 1024}, .solid_count = 1 << 25, .brick_count = 1 << 18},
         METHOD_LEAP_1},
        {{.size = {1024, 256, 1024}, .solid_count = 1 << 25, .brick_count = 1 << 19},
         METHOD_LEAP_4},
        {{.size = {1024, 1024, 1024}, .solid_count = 1 << 22, .brick_count = 1 << 16},
         METHOD_LEAP_16},
        {{.size = {4096, 4096, 4096}, .solid_count = 1 << 22, .brick_count = 1 << 16},
         METHOD_LEAP_64},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct svo_inputs inputs = {.voxels = cases[i].voxels};
        assert_int_equal(choose_leap_method(&(struct problem){.inputs = &inputs}), cases[i].method);
    }
}

static void bounce_rays_leave_their_faces_and_scatter(void **state) {
    (void)state;
    struct params params =
        test_params(&svo_workload, "rays=bounce resolution=64 width=200 height=100");
    struct problem problem = prepare_problem(&params);
    const struct svo_inputs *inputs = problem.inputs;
    struct hit *found = allocate(problem.output.bytes, 1);
    svo_ops.reference(&problem, found);
    double cast = 0, stopped = 0, cosines = 0, likeness = 0, last_sideways = 0;
    for (int i = 0; i < 200 * 100; i++) {
        struct hit primary = inputs->primary_hits[i];
        assert_int_not_equal(found[i].face, FACE_INSIDE);
        if (primary.face >= FACE_INSIDE) {
            assert_int_equal(found[i].face, FACE_MISS);
            continue;
        }
        const struct ray ray = svo_bounce_ray(&inputs->camera, i % 200, i / 200, primary);
        const float *direction = ray.direction;
        assert_float_equal(hypotf(hypotf(direction[0], direction[1]), direction[2]), 1, 1e-6);
        double cosine = direction[primary.face / 2] * (primary.face % 2 ? 1.0 : -1.0);
        assert_true(cosine > 0);
        double sideways = direction[(primary.face / 2 + 1) % 3];
        likeness += sideways * last_sideways;
        last_sideways = sideways;
        cosines += cosine;
        stopped += found[i].face != FACE_MISS;
        cast++;
    }
    assert_true(problem.work == cast && cast > 10000 && cast < 200 * 100);
    // Four standard errors, which are under 0.25 / sqrt(cast).
    assert_float_equal(cosines / cast, 2.0 / 3, 0.01);
    assert_float_equal(likeness / cast, 0, 0.01);
    struct metrics metrics = {0};
    svo_ops.measure(&problem, found, 1, &metrics);
    assert_true(stopped > 0 && metrics_get(&metrics, "hit_fraction") == stopped / cast);
    free(found);
    svo_ops.release(&problem);
    params_release(&params);
}

static void bounce_rays_need_a_face_in_view(void **state) {
    (void)state;
    struct params params = test_params(
        &svo_workload, "rays=bounce resolution=8 width=8 height=8 eye=0,99,0 target=0,100,0");
    struct error error;
    assert_false(svo_ops.prepare(&(struct problem){.params = params.values}, &(struct cache){0},
                                 &(struct metrics){0}, &error));
    assert_contains(error.message, "no bounce rays");
    params_release(&params);
}

static void any_bits_can_be_previewed(void **state) {
    (void)state;
    struct params params = test_params(&svo_workload, "resolution=32 width=64 height=64");
    struct problem problem = prepare_problem(&params);
    const float times[] = {NAN, INFINITY, -1e38F, 0, 5};
    struct hit *hits = allocate(problem.output.bytes, 1);
    uint64_t seed = 2;
    for (int i = 0; i < 64 * 64; i++) {
        uint64_t bits = test_random(&seed);
        hits[i] = (struct hit){bits & 63, bits >> 8 & 7, bits >> 16 & 31, i % 9, times[i % 5]};
    }
    struct image image = svo_ops.preview(&problem, hits);
    assert_memory_equal(image.rgb + 3 * (FACE_MISS + 1), "\xFF\x00\xFF", 3);
    image_release(&image);
    free(hits);
    svo_ops.release(&problem);
    params_release(&params);
}

int main(void) {
    static struct contender contenders[] = {
        {"cpu", "cpu", OWN_METHOD},
        {"octree on the host", "cpu", METHOD_OCTREE},
        {"tree64 on the host", "cpu", METHOD_TREE64},
        {"leap by 1 on the host", "cpu", METHOD_LEAP_1},
        {"leap by 4 on the host", "cpu", METHOD_LEAP_4},
        {"leap by 16 on the host", "cpu", METHOD_LEAP_16},
        {"leap by 64 on the host", "cpu", METHOD_LEAP_64},
        {"stack", "stack", OWN_METHOD},
        {"persistent", "persistent", OWN_METHOD},
        {"tree64", "tree64", OWN_METHOD},
        {"leap", "leap", OWN_METHOD},
        {"leap by 1", "leap", METHOD_LEAP_1},
        {"leap by 4", "leap", METHOD_LEAP_4},
        {"leap by 16", "leap", METHOD_LEAP_16},
        {"leap by 64", "leap", METHOD_LEAP_64},
    };
    struct CMUnitTest traversals[COUNT_OF(contenders)];
    for (size_t i = 0; i < COUNT_OF(contenders); i++)
        traversals[i] = (struct CMUnitTest){.name = contenders[i].name,
                                            .test_func = matches_the_flat_dda,
                                            .initial_state = &contenders[i]};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solid_cube_takes_no_room),
        cmocka_unit_test(a_ray_leaves_a_low_hall_in_few_steps),
        cmocka_unit_test(equal_cells_share_their_voxel_boxes),
        cmocka_unit_test(leap_takes_the_finest_method_that_stays_small),
        cmocka_unit_test(bounce_rays_leave_their_faces_and_scatter),
        cmocka_unit_test(bounce_rays_need_a_face_in_view),
        cmocka_unit_test(any_bits_can_be_previewed),
    };
    return cmocka_run_group_tests(traversals, NULL, NULL) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
