#include "tests/unit/solved.h"

#include "reference/terrain/march.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = TERRAIN_NOISE_SIDE, PERIOD = TERRAIN_NOISE_PERIOD };

static const char *const modes[] = {
    "source=procedural filter=trilinear", "source=procedural filter=tricubic",
    "source=volume filter=trilinear", "source=volume filter=tricubic"};

static struct solved solve_small(const char *mode, const char *settings) {
    char all[256] = "";
    append_text(all, sizeof all, "%s resolution=64 %s", mode, settings);
    return solve(&terrain_workload, all);
}

static struct terrain_inputs *inputs_of(const struct solved *solved) {
    return solved->problem.inputs;
}

static void replace_noise(struct solved *solved, int (*level_at)(int x, int y, int z)) {
    struct terrain_inputs *inputs = inputs_of(solved);
    for (int i = 0; i < SIDE * SIDE * SIDE; i++)
        inputs->noise[i] =
            level_at(i % SIDE % PERIOD, i / SIDE % SIDE % PERIOD, i / (SIDE * SIDE) % PERIOD);
    if (inputs->volume)
        terrain_bake(inputs);
    solve_again(solved);
}

static void choose_point(uint64_t *random, const struct solved *solved, float point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = (float)test_uniform(random, TERRAIN_BORDER,
                                          inputs_of(solved)->shape.size[axis] - TERRAIN_BORDER);
}

// The filters as textbooks give them: a tent, and the cubic B-spline.
static double kernel(bool is_cubic, double away) {
    double near = fmax(1 - fabs(away), 0), far = fmax(2 - fabs(away), 0);
    return is_cubic ? (far * far * far - 4 * near * near * near) / 6 : near;
}

static double convolve(bool is_cubic, const uint8_t *bytes, const int size[3], const int period[3],
                       const double at[3]) {
    double sum = 0;
    for (int tap = 0; tap < 64; tap++) {
        double weight = 1;
        size_t index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            int cell = (int)at[axis] - 1 + (tap >> 2 * axis & 3);
            weight *= kernel(is_cubic, at[axis] - cell);
            index = index * size[axis] + cell % period[axis];
        }
        sum += weight * (bytes[index] - 127.5);
    }
    return sum;
}

static double textbook_density(const struct terrain_inputs *inputs, bool is_volume, bool is_cubic,
                               const float point[3]) {
    const struct terrain_shape *shape = &inputs->shape;
    double at[3] = {point[0], point[1], point[2]};
    if (is_volume)
        return convolve(is_cubic, inputs->volume, shape->size, shape->size, at) / 8;
    double sum = shape->ground - point[1];
    for (int i = 0; i < shape->octave_count; i++) {
        const struct terrain_octave *octave = &shape->octaves[i];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (double)point[axis] * octave->frequency + octave->shift[axis] + 1;
        sum += octave->amplitude * convolve(is_cubic, inputs->noise, (int[]){SIDE, SIDE, SIDE},
                                            (int[]){PERIOD, PERIOD, PERIOD}, at);
    }
    return sum;
}

static void the_density_is_the_textbook_convolution(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int mode = 0; mode < 4; mode++) {
        struct solved solved = solve_small(modes[mode], "octaves=8 width=1 height=1");
        for (int i = 0; i < 1000; i++) {
            float point[3];
            choose_point(&random, &solved, point);
            float density = terrain_density(&solved.problem, point);
            assert_float_equal(
                density, textbook_density(inputs_of(&solved), mode / 2, mode % 2, point), 1e-4);
            assert_int_equal(terrain_is_solid(&solved.problem, point), density > 0);
        }
        solved_release(&solved);
    }
}

static void a_baked_voxel_is_the_trilinear_density_to_half_a_level(void **state) {
    (void)state;
    struct solved solved = solve(&terrain_workload, "source=volume octaves=6 width=1 height=1");
    const struct terrain_inputs *inputs = inputs_of(&solved);
    uint64_t random = 2;
    for (int i = 0; i < 2000; i++) {
        int index = (int)(test_random(&random) % (128 * 32 * 128));
        int x = index % 128, y = index / 128 % 32, z = index / (128 * 32);
        double density = textbook_density(inputs, false, false, (float[]){x, y, z});
        assert_float_equal(inputs->volume[index], fmin(fmax(8 * density + 127.5, 0), 255), 0.501);
    }
    solved_release(&solved);
}

static int level_160(int x, int y, int z) {
    (void)x, (void)y, (void)z;
    return 160;
}

// One octave of constant noise lifts the ground from 6 by 1.7 cells of 8 voxels × 32.5 / 255.
static void flat_ground_is_hit_where_geometry_says(void **state) {
    (void)state;
    const double ground = 6 + 1.7 * 8 * 32.5 / 255;
    for (int mode = 0; mode < 4; mode++) {
        struct solved solved = solve_small(
            modes[mode], "octaves=1 step=2 refine=7 eye=30,20,24 target=32,0,32 width=9 height=7");
        replace_noise(&solved, level_160);
        const struct terrain_hit *hits = solved.expected;
        for (int pixel = 0; pixel < 9 * 7; pixel++) {
            double fall = -terrain_lattice_of(&solved.problem, pixel).stride[1] / 2;
            double height = 20 - hits[pixel].distance * fall;
            // Within the search's last half, and half a baked level.
            assert_float_equal(height, ground - fall / 128, fall / 128 + (mode >= 2) / 16.0 + 1e-4);
        }
        assert_float_equal(hits[9 * 3 + 4].distance, (20 - ground) * sqrt(468) / 20, 0.1);
        assert_variants_solve(&solved);
        solved_release(&solved);
    }
}

static void the_default_view_has_sky_ground_and_overhangs(void **state) {
    (void)state;
    struct solved solved = solve(&terrain_workload, "width=96 height=54");
    const struct terrain_hit *hits = solved.expected;
    int sky = 0, ceilings = 0;
    for (int pixel = 0; pixel < 96 * 54; pixel++) {
        if (hits[pixel].steps == TERRAIN_MISS) {
            sky++;
            continue;
        }
        struct terrain_lattice lattice = terrain_lattice_of(&solved.problem, pixel);
        float point[3];
        terrain_point_at(&lattice, hits[pixel].steps, point);
        point[1] -= 0.5F;
        ceilings += !terrain_is_solid(&solved.problem, point);
    }
    assert_in_range(sky, 96 * 54 / 10, 96 * 54 / 2);
    assert_true(ceilings > 96 * 54 / 50);
    solved_release(&solved);
}

static void variants_agree_from_awkward_places(void **state) {
    (void)state;
    static const char *const views[] = {
        "eye=32,4.5,32 target=60,5,40",                        // underground
        "eye=-40,30,-25 target=32,5,32",                       // outside
        "eye=32,30,32 target=32,90,33",                        // facing away
        "eye=900000,500000,-700000 target=32,6,32 fov=1",      // far off
        "eye=32,40,32 target=32,0,32 projection=orthographic", // straight down
        "eye=60,12,60 target=4,12,60 fov=170",                 // along an edge
        "eye=16,8,64 target=16,8,0 projection=orthographic",   // along blocks' faces
    };
    for (size_t i = 0; i < 4 * COUNT_OF(views); i++) {
        char settings[200] = "";
        append_text(settings, sizeof settings, "octaves=2 width=17 height=11 skip=%d seed=%zu %s",
                    2 << i % 3, i, views[i / 4]);
        struct solved solved = solve_small(modes[i % 4], settings);
        assert_variants_solve(&solved);
        solved_release(&solved);
    }
}

static void skipping_changes_no_hit(void **state) {
    (void)state;
    uint64_t random = 3;
    for (int i = 0; i < 24; i++) {
        char settings[200] = "";
        append_text(settings, sizeof settings,
                    "%s resolution=%d skip=%d octaves=%d step=%.2f refine=%d seed=%d roll=%d "
                    "width=21 height=11",
                    modes[i % 4], i % 4 < 2 && i >= 8 ? 256 : 128, i < 4 ? 0 : 1 << i / 4,
                    1 + (int)(test_random(&random) % 8), test_uniform(&random, 0.25, 3), i % 11, i,
                    15 * i);
        assert_variants_right(&terrain_workload, settings);
    }
}

// Specks of the highest level in the lowest: rock that floats, and is smaller than a block.
static int specks(int x, int y, int z) {
    return (x * 7 + y * 11 + z * 5) % 13 < 2 ? 255 : 0;
}

static int chequers(int x, int y, int z) {
    return (x / 2 + y / 2 + z / 2) % 2 * 255;
}

static void skipping_holds_at_the_extremes_of_the_noise(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++) {
        char settings[200] = "";
        append_text(settings, sizeof settings,
                    "%s octaves=3 skip=%d step=0.5 eye=5,27,9 target=64,0,64 width=48 height=27",
                    modes[i % 4], 2 << i % 3);
        struct solved solved = solve(&terrain_workload, settings);
        replace_noise(&solved, i < 4 ? specks : chequers);
        assert_variants_solve(&solved);
        solved_release(&solved);
    }
}

// In air that is all but rock, one voxel is solid as far as the filter reaches, and the leaps
// towards it are the longest. A GPU would bake its own volume, so this is for the CPU alone.
static void no_leap_passes_a_lone_voxel(void **state) {
    (void)state;
    struct error error;
    const struct variant *cpu =
        benchmark_find_variant(catalogue_find("terrain", &error), "cpu", &error);
    uint64_t random = 4;
    for (int mode = 2; mode < 4; mode++) {
        char settings[200] = "";
        append_text(settings, sizeof settings,
                    "%s skip=2 eye=4,28,9 target=90,14,84 fov=25 width=80 height=45", modes[mode]);
        struct solved solved = solve(&terrain_workload, settings);
        size_t count = terrain_voxel_count(solved.params.values);
        uint8_t *volume = memset(inputs_of(&solved)->volume, 127, count);
        for (int i = 0; i < 24; i++)
            volume[test_random(&random) % count] = 255;
        solve_again(&solved);
        terrain_ops.measure(&solved.problem, solved.expected, 1, &solved.metrics);
        assert_true(metrics_get(&solved.metrics, "hit_fraction") > 0.003);
        void *found = test_launch(cpu, &solved.problem);
        assert_memory_equal(found, solved.expected, solved.problem.output.bytes);
        free(found);
        solved_release(&solved);
    }
}

static double samples_per_ray(const char *mode, const char *skip) {
    struct solved solved = solve_small(mode, skip);
    struct error error;
    const struct variant_ops *ops =
        benchmark_find_variant(catalogue_find("terrain", &error), "cpu", &error)->ops;
    struct device device;
    test_open_device(&device, BACKEND_CPU);
    void *marcher = ops->prepare(&solved.problem, &device, &solved.metrics, &error);
    assert_succeeded(marcher, &error);
    ops->launch(marcher, solved.expected, NULL);
    assert_succeeded(ops->measure(marcher, &device, &solved.metrics, &error), &error);
    double samples = metrics_get(&solved.metrics, "samples_per_ray");
    ops->release(marcher);
    device_close(&device);
    solved_release(&solved);
    return samples;
}

static void skipping_saves_samples(void **state) {
    (void)state;
    for (int mode = 0; mode < 4; mode++)
        assert_true(samples_per_ray(modes[mode], "octaves=2 width=16 height=9 skip=2") <
                    samples_per_ray(modes[mode], "octaves=2 width=16 height=9 skip=0") * 0.75);
}

static void assert_refused(const struct solved *solved, size_t pixel, struct terrain_hit hit,
                           const char *rule) {
    struct terrain_hit *hits = solved->expected, right = hits[pixel];
    hits[pixel] = hit;
    struct check_report report = terrain_verify(&solved->problem, NULL, hits);
    hits[pixel] = right;
    assert_int_equal(report.mismatches, 1);
    assert_int_equal(report.first.index, pixel);
    assert_contains(report.first.expected, rule);
}

static void the_checker_names_each_violation(void **state) {
    (void)state;
    for (int mode = 0; mode < 4; mode++) {
        struct solved solved = solve_small(
            modes[mode], "octaves=1 eye=32,12,32 target=32,0,32 width=3 height=3 refine=4");
        replace_noise(&solved, level_160);
        const struct problem *problem = &solved.problem;
        assert_int_equal(terrain_verify(problem, NULL, solved.expected).mismatches, 0);

        // The middle ray falls from 12 to the ground at 7.73, and has nine samples.
        struct terrain_lattice ray = terrain_lattice_of(problem, 4);
        assert_float_equal(((struct terrain_hit *)solved.expected)[4].steps, 4.3, 0.1);
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, 4.125F), "a hit in rock");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, 0), "a hit in rock");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, 4.5F), "air just before");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, 5.5F), "surely rock");
        assert_refused(&solved, 4, (struct terrain_hit){TERRAIN_MISS, TERRAIN_MISS}, "surely rock");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, 4.3F), "lattice");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, 9), "lattice");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, NAN), "lattice");
        assert_refused(&solved, 4, terrain_hit_at(problem, &ray, INFINITY), "lattice");
        assert_refused(&solved, 4, (struct terrain_hit){4.3125F, 4.3126F}, "its distance");
        assert_refused(&solved, 4, (struct terrain_hit){TERRAIN_MISS, 4.3125F}, "a miss");
        solved_release(&solved);
    }
}

// Raising or lowering the ground moves every density by as much.
static uint64_t mismatches_with_ground_moved(struct solved *solved, float by) {
    inputs_of(solved)->shape.ground += by;
    solve_again(solved);
    inputs_of(solved)->shape.ground -= by;
    return terrain_verify(&solved->problem, NULL, solved->expected).mismatches;
}

// In chequers of two cells, a B-spline's taps always span all 255 levels, so ε is the same
// everywhere.
static void the_checker_allows_epsilon_and_no_more(void **state) {
    (void)state;
    struct solved solved = solve_small(modes[1], "octaves=1 refine=10 width=32 height=18");
    replace_noise(&solved, chequers);
    const float epsilon = 1.7F * 8 / 255 * (255 * 9 / 512.0F + 1 / 16.0F);
    assert_float_equal(terrain_tolerance(&solved.problem, (float[]){9, 7, 21}), epsilon, 1e-6);
    for (int sign = -1; sign <= 1; sign += 2) {
        assert_int_equal(mismatches_with_ground_moved(&solved, (float)sign * 0.98F * epsilon), 0);
        assert_true(mismatches_with_ground_moved(&solved, (float)sign * 1.02F * epsilon) > 100);
    }
    solved_release(&solved);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_density_is_the_textbook_convolution),
        cmocka_unit_test(a_baked_voxel_is_the_trilinear_density_to_half_a_level),
        cmocka_unit_test(flat_ground_is_hit_where_geometry_says),
        cmocka_unit_test(the_default_view_has_sky_ground_and_overhangs),
        cmocka_unit_test(variants_agree_from_awkward_places),
        cmocka_unit_test(skipping_changes_no_hit),
        cmocka_unit_test(skipping_holds_at_the_extremes_of_the_noise),
        cmocka_unit_test(no_leap_passes_a_lone_voxel),
        cmocka_unit_test(skipping_saves_samples),
        cmocka_unit_test(the_checker_names_each_violation),
        cmocka_unit_test(the_checker_allows_epsilon_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
