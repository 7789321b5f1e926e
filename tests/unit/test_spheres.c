#include "tests/unit/solved.h"

#include "reference/spheres/spheres.h"

#include <math.h>

static void variants_agree_around_every_block_size(void **state) {
    (void)state;
    static const int counts[] = {1, 3, 4, 5, 15, 17, 32, 33, SPHERES_COUNT_MAX};
    for (size_t i = 0; i < 2 * COUNT_OF(counts); i++) {
        char settings[100] = "";
        append_text(settings, sizeof settings,
                    "width=19 height=11 rays=11 count=%d fma=%s seed=%zu", counts[i / 2],
                    i % 2 ? "true" : "false", i);
        assert_variants_right(&spheres_workload, settings);
    }
    assert_variants_right(&spheres_workload, "width=1 height=1");
    assert_variants_right(&spheres_workload, "width=40 height=9 threads=3");
}

static void fusing_changes_the_bits_and_not_the_picture(void **state) {
    (void)state;
    struct solved fused = solve(&spheres_workload, "width=96 height=54 fma=true");
    struct solved unfused = solve(&spheres_workload, "width=96 height=54 fma=false");
    const struct output_layout *layout = &fused.problem.output;
    assert_true(compare_outputs(layout, fused.expected, unfused.expected, 0).mismatches > 100);
    assert_true(compare_outputs(layout, fused.expected, unfused.expected, 0.01).mismatches < 50);
    solved_release(&fused);
    solved_release(&unfused);
}

static void paint_everything_white(struct spheres_inputs *inputs) {
    const struct spheres_vector white = {1, 1, 1};
    inputs->stage.sky_low = inputs->stage.squares[0] = inputs->stage.squares[1] = white;
    inputs->stage.sky_rise = (struct spheres_vector){0, 0, 0};
    for (int i = 0; i < SPHERES_COUNT_MAX; i++)
        inputs->balls[i].colour = white;
}

// White things under a white sky are invisible, but for the few paths that are cut short.
static void a_white_furnace_neither_makes_nor_loses_light(void **state) {
    (void)state;
    struct solved furnace = solve(&spheres_workload, "count=4 rays=32 width=48 height=27");
    paint_everything_white(furnace.problem.inputs);
    solve_again(&furnace);
    const struct spheres_vector *pixels = furnace.expected;
    double sum = 0;
    for (int i = 0; i < 48 * 27; i++) {
        assert_true(pixels[i].y <= 1);
        sum += pixels[i].y;
    }
    assert_true(sum / (48 * 27) > 0.97);
    solved_release(&furnace);
}

// A ball of radius 3 at a distance of 5 fills a disc of radius 3/4 on a film at a distance of 1.
// It hides a white ball that is listed first.
static void a_black_ball_covers_the_area_that_geometry_says(void **state) {
    (void)state;
    struct solved solved = solve(&spheres_workload, "count=2 width=64 height=64");
    struct spheres_inputs *inputs = solved.problem.inputs;
    inputs->balls[0] = (struct spheres_ball){{0, 1000, 20}, 4, .spread = SPHERES_MATT_SPREAD};
    inputs->balls[1] = (struct spheres_ball){{0, 1000, 5}, 9, .spread = SPHERES_MATT_SPREAD};
    inputs->stage = (struct spheres_stage){
        {0, 1000, 0}, {-1, 1, 1}, {2.0F / 64, 0, 0}, .down = {0, -2.0F / 64, 0}};
    paint_everything_white(inputs);
    inputs->balls[1].colour = (struct spheres_vector){0, 0, 0};
    solve_again(&solved);
    const struct spheres_vector *pixels = solved.expected;
    double dark = 0;
    for (int i = 0; i < 64 * 64; i++)
        dark += 1 - pixels[i].x;
    assert_float_equal(dark / (64 * 64), M_PI * 0.75 * 0.75 / 4, 0.003);
    assert_variants_solve(&solved);
    solved_release(&solved);
}

static void the_first_of_two_balls_in_one_place_is_seen(void **state) {
    (void)state;
    struct solved solved = solve(&spheres_workload, "count=40 width=32 height=18");
    struct spheres_inputs *inputs = solved.problem.inputs;
    for (int i = 1; i < 40; i++) {
        inputs->balls[i].centre = inputs->balls[0].centre = (struct spheres_vector){0, 2, 0};
        inputs->balls[i].radius_squared = inputs->balls[0].radius_squared = 4;
        inputs->balls[i].colour.x = 1000;
    }
    solve_again(&solved);
    for (int i = 0; i < 32 * 18; i++)
        assert_true(((struct spheres_vector *)solved.expected)[i].x < 2);
    assert_variants_solve(&solved);
    solved_release(&solved);
}

static bool lacks_it(void) {
    return false;
}

static void a_variant_that_the_processor_cannot_run_is_refused_and_passed_over(void **state) {
    (void)state;
    const struct variant rows[] = {
        {"wide", BACKEND_CPU, .needs = "AVX-1024", .host_has_needs = lacks_it},
        {.name = "narrow", BACKEND_CPU}};
    const struct benchmark benchmark = {&spheres_workload, &(struct variant_list){rows, 2}};
    struct params params = test_params(&spheres_workload, "");
    struct error error;
    assert_ptr_equal(benchmark_choose_variant(&benchmark, NULL, false, &params, &error), &rows[1]);
    assert_null(benchmark_choose_variant(&benchmark, "wide", false, &params, &error));
    assert_contains(error.message, "needs AVX-1024, which this host lacks");
    params_release(&params);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variants_agree_around_every_block_size),
        cmocka_unit_test(fusing_changes_the_bits_and_not_the_picture),
        cmocka_unit_test(a_white_furnace_neither_makes_nor_loses_light),
        cmocka_unit_test(a_black_ball_covers_the_area_that_geometry_says),
        cmocka_unit_test(the_first_of_two_balls_in_one_place_is_seen),
        cmocka_unit_test(a_variant_that_the_processor_cannot_run_is_refused_and_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
