// The noise workload: known answers, the quality of the hash, old traps, and every variant.
#include "tests/unit/launching.h"

#include "kernels/noise/lattice.h"
#include "kernels/noise/simd.h"

#include <float.h>
#include <stdlib.h>

static const int hashed_algorithms[] = {NOISE_GRADIENT, NOISE_SIMPLEX};

static void assert_near(double found, double expected, double tolerance) {
    if (!(fabs(found - expected) <= tolerance))
        fail_msg("%.17g is not within %g of %.17g", found, tolerance, expected);
}

static double one_octave(int algorithm, int precision, double x, double y, double z) {
    struct noise_params params = {.algorithm = algorithm, .precision = precision, .octaves = 1};
    return noise_at(&params, (double[]){x, y, z});
}

// A problem and its right answer.
struct solved {
    struct params params;
    struct problem problem;
    void *expected;
};

static struct solved solve(const char *settings) {
    struct solved solved = {.params = test_params(&noise_workload, settings)};
    struct error error;
    solved.problem.params = solved.params.values;
    assert_succeeded(noise_workload.validate(solved.params.values, &error) &&
                         noise_ops.prepare(&solved.problem, NULL, NULL, &error),
                     &error);
    solved.expected = allocate(solved.problem.output.bytes, 1);
    noise_ops.reference(&solved.problem, solved.expected);
    return solved;
}

static void release(struct solved *solved) {
    free(solved->expected);
    noise_ops.release(&solved->problem);
    params_release(&solved->params);
}

static void perlin2002_gives_the_published_values(void **state) {
    (void)state;
    static const struct {
        const char *origin;
        double value;
    } answers[] = {{"3.14,42,7", 0.13691995878400012},
                   {"1.25,-3.75,0.37", -0.13539417524098155},
                   {"123.456,789.012,9.1", -0.43469951635423826}};
    for (size_t n = 0; n < COUNT_OF(answers); n++) {
        char *settings = format_text(
            "algorithm=perlin2002 precision=f64 octaves=1 extent=1 origin=%s", answers[n].origin);
        struct solved solved = solve(settings);
        assert_near(*(double *)solved.expected, answers[n].value, 1e-14);
        release(&solved);
        free(settings);
    }
    bool seen[256] = {0};
    for (int n = 0; n < 256; n++) {
        assert_false(seen[noise_permutation[n]]);
        seen[noise_permutation[n]] = true;
    }
}

// Stored results are compared across releases: other values need a new revision.
static void revision_1_keeps_its_values(void **state) {
    (void)state;
    struct noise_params params = {.precision = NOISE_F64, .octaves = 3, .seed = 7};
    const double position[3] = {1.25, -3.75, 0.37};
    assert_int_equal(noise_workload.revision, 1);
    assert_near(noise_at(&params, position), -0.1514612026444233, 1e-14);
    params.algorithm = NOISE_SIMPLEX;
    assert_near(noise_at(&params, position), -0.061761058414172836, 1e-14);
}

static void a_grid_sums_octaves_with_x_fastest(void **state) {
    (void)state;
    struct solved solved = solve(
        "algorithm=perlin2002 precision=f64 octaves=3 extent=5,3,2 origin=1.1,-2.2,3.3 step=0.37");
    const struct output_array *values = &solved.problem.output.arrays[0];
    assert_int_equal(values->rank, 3);
    assert_memory_equal(values->shape, ((size_t[OUTPUT_RANK_MAX]){2, 3, 5}), sizeof values->shape);
    assert_near(solved.problem.work, 90, 0);
    const double *found = solved.expected;
    for (int k = 0; k < 2; k++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 5; i++) {
                double sum = 0;
                for (int scale = 1; scale <= 4; scale *= 2)
                    sum += one_octave(NOISE_PERLIN2002, NOISE_F64, scale * (1.1 + 0.37 * i),
                                      scale * (-2.2 + 0.37 * j), scale * (3.3 + 0.37 * k)) /
                           scale;
                assert_near(*found++, sum, 1e-14);
            }
    release(&solved);
}

static void points_fill_the_box_and_follow_the_seed(void **state) {
    (void)state;
    struct solved solved = solve("layout=points extent=40,20,10 octaves=1");
    struct solved other = solve("layout=points extent=40,20,10 octaves=1 seed=1");
    const struct noise_place *places = solved.problem.inputs;
    int octants[8] = {0};
    for (int n = 0; n < 8000; n++) {
        int octant = 0;
        for (int axis = 0; axis < 3; axis++) {
            assert_near(places[n].along[axis], 20 >> axis, 20 >> axis);
            octant = 2 * octant + (places[n].along[axis] > (float)(20 >> axis));
        }
        octants[octant]++;
    }
    for (int octant = 0; octant < 8; octant++)
        assert_in_range(octants[octant], 850, 1150);
    assert_memory_not_equal(places, other.problem.inputs, sizeof *places);
    release(&solved);
    release(&other);
}

struct statistics {
    double mean, deviation, largest, correlation;
};

// Over random positions; the correlation is with the noise of `seed` at `lag` from each.
static struct statistics survey(int algorithm, const double lag[3], uint32_t seed, int count) {
    struct noise_params here = {.algorithm = algorithm, .precision = NOISE_MIXED, .octaves = 1};
    struct noise_params there = here;
    there.seed = seed;
    uint64_t random = 1;
    double sum = 0, squares = 0, products = 0, largest = 0;
    for (int n = 0; n < count; n++) {
        double at[3], moved[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = test_uniform(&random, -40, 40);
            moved[axis] = at[axis] + lag[axis];
        }
        double value = noise_at(&here, at);
        sum += value;
        squares += value * value;
        products += value * noise_at(&there, moved);
        largest = fmax(largest, fabs(value));
    }
    return (struct statistics){sum / count, sqrt(squares / count), largest, products / squares};
}

static void noise_is_centred_and_within_one(void **state) {
    (void)state;
    for (size_t n = 0; n < COUNT_OF(hashed_algorithms); n++) {
        struct statistics found = survey(hashed_algorithms[n], (double[3]){0}, 1, 100000);
        assert_near(found.mean, 0, 0.004);
        assert_near(found.deviation, 0.25, 0.1);
        assert_near(found.largest, 0.8, 0.2);
        assert_near(found.correlation, 0, 0.015); // with the next seed
    }
}

static void noise_looks_the_same_in_every_direction(void **state) {
    (void)state;
    for (size_t n = 0; n < COUNT_OF(hashed_algorithms); n++) {
        double along_x = survey(hashed_algorithms[n], (double[3]){0.2}, 0, 10000).correlation;
        assert_near(along_x, 0.7, 0.25);
        for (int towards = 14; towards < 27; towards++) { // one of each opposite pair
            const int sign[3] = {towards % 3 - 1, towards / 3 % 3 - 1, towards / 9 - 1};
            double unit = 0.2 / sqrt(abs(sign[0]) + abs(sign[1]) + abs(sign[2]));
            const double lag[3] = {sign[0] * unit, sign[1] * unit, sign[2] * unit};
            assert_near(survey(hashed_algorithms[n], lag, 0, 10000).correlation, along_x, 0.03);
        }
    }
}

static void the_hash_has_no_short_period(void **state) {
    (void)state;
    const double periods[] = {2, 3, 4, 5, 16, 255, 256, 289, 1024, 4096, 65536};
    for (size_t n = 0; n < COUNT_OF(periods); n++)
        for (int axes = 1; axes < 8; axes++) {
            const double lag[3] = {periods[n] * (axes & 1), periods[n] * (axes >> 1 & 1),
                                   periods[n] * (axes >> 2)};
            assert_near(survey(NOISE_GRADIENT, lag, 0, 5000).correlation, 0, 0.07);
        }
    // Far off, a power of two leaves some likeness, and still no repeat.
    for (int power = 17; power <= 26; power++)
        assert_near(survey(NOISE_GRADIENT, (double[3]){1 << power}, 0, 2000).correlation, 0, 0.4);
    // The survey does find a period where there is one.
    assert_near(survey(NOISE_PERLIN2002, (double[3]){256}, 0, 1000).correlation, 1, 1e-6);
}

static void noise_has_no_seams(void **state) {
    (void)state;
    for (int algorithm = 0; algorithm <= NOISE_PERLIN2002; algorithm++) {
        double before = one_octave(algorithm, NOISE_F64, -5, -3, 4);
        for (int n = 1; n < 50000; n++) {
            double value =
                one_octave(algorithm, NOISE_F64, -5 + n * 2e-4, -3 + n * 1.3e-4, 4 - n * 1.7e-4);
            assert_near(value, before, 2e-3);
            before = value;
        }
    }
}

static void whole_numbers_and_remainders_of_one_stay_in_their_cell(void **state) {
    (void)state;
    for (int algorithm = 0; algorithm <= NOISE_PERLIN2002; algorithm++)
        for (int precision = 0; precision <= NOISE_MIXED_SOFTFLOOR; precision++) {
            assert_near(one_octave(algorithm, precision, -1, -1, -1), 0, 1e-12);
            assert_near(one_octave(algorithm, precision, -1, 0.3, 0.6),
                        one_octave(algorithm, NOISE_F64, -1 + 1e-9, 0.3, 0.6), 1e-5);
            assert_near(one_octave(algorithm, precision, -1e-20, 0.25, -0.25),
                        one_octave(algorithm, NOISE_F64, 0, 0.25, -0.25), 1e-6);
        }
}

static void check_soft_floor(double value) {
    if (bits_of(soft_floor(value)) != bits_of(floor(value)))
        fail_msg("the software floor of %a is %a", value, soft_floor(value));
}

static void the_software_floor_is_floor(void **state) {
    (void)state;
    uint64_t random = 2;
    check_soft_floor(DBL_MAX);
    check_soft_floor(-DBL_MAX);
    for (int exponent = -1075; exponent < 1023; exponent++) // from zero, through the subnormals
        for (int sign = -1; sign <= 1; sign += 2) {
            double power = ldexp(sign, exponent);
            check_soft_floor(power);
            check_soft_floor(nextafter(power, 0));
            for (int bit = 1; bit <= 52; bit++) {
                check_soft_floor(power + ldexp(power, -bit));
                check_soft_floor(power * test_uniform(&random, 1, 2));
            }
        }
}

static double error_against_f64(const char *settings) {
    struct solved solved = solve(settings);
    struct metrics metrics = {0};
    noise_ops.measure(&solved.problem, solved.expected, 1, &metrics);
    release(&solved);
    double largest = metrics_get(&metrics, "max_error_vs_f64");
    double rms = metrics_get(&metrics, "rms_error_vs_f64");
    assert_true(rms <= largest && rms >= largest / 50);
    return largest;
}

static void mixed_precision_holds_where_float_falls_apart(void **state) {
    (void)state;
    assert_near(error_against_f64("extent=16 precision=f64 origin=1e7,1e7,1e7"), 0, 0);
    assert_near(error_against_f64("extent=40,30,30 precision=f32"), 0, 1e-5);
    assert_true(error_against_f64("extent=16 step=0.1 precision=f32 origin=1e7,1e7,1e7") > 0.1);
    assert_near(error_against_f64("extent=16 precision=mixed origin=1e7,1e7,1e7"), 0, 1e-6);
    assert_near(error_against_f64("extent=16 precision=mixed-softfloor origin=-3e10,0,3e10"), 0,
                1e-6);
    assert_near(error_against_f64(
                    "extent=16 precision=mixed origin=1e7,1e7,1e7 algorithm=simplex layout=points"),
                0, 1e-5);
}

static void assert_refused(const char *settings, const char *cause) {
    struct params params = params_create(&noise_workload.params, SIZE_SMALL);
    struct error error;
    assert_false(params_set_list(&params, settings, &error) &&
                 noise_workload.validate(params.values, &error));
    assert_contains(error.message, cause);
    params_release(&params);
}

static void what_does_not_fit_is_refused_by_name(void **state) {
    (void)state;
    assert_refused("octaves=39", "octaves");
    assert_refused("origin=1e300,0,0", "origin");
    assert_refused("origin=0,-1e13,0", "origin");
    assert_refused("step=1e12", "step");
    assert_refused("origin=3e10,0,0 octaves=32", "fewer octaves");
    assert_refused("extent=16777216", "extent");
    assert_refused("extent=2048,1024,1025", "extent");
}

static void the_preview_draws_any_bits(void **state) {
    (void)state;
    const char *const cases[] = {"extent=9,1,3", "extent=1,50,1 precision=f64",
                                 "extent=40,2,2 layout=points"};
    uint64_t random = 3;
    for (size_t n = 0; n < COUNT_OF(cases); n++) {
        struct solved solved = solve(cases[n]);
        struct image right = noise_preview(&solved.problem, solved.expected);
        for (size_t word = 0; word < solved.problem.output.bytes / 4; word++)
            ((uint32_t *)solved.expected)[word] = word % 3 ? test_random(&random) : OUTPUT_POISON;
        struct image wrong = noise_preview(&solved.problem, solved.expected);
        assert_true(memcmp(right.rgb, wrong.rgb, 3UL * right.width * right.height) != 0);
        image_release(&right);
        image_release(&wrong);
        release(&solved);
    }
}

// Each runs with every algorithm, precision and layout, and with seeded extents and seeds.
static const char *const hard_cases[] = {
    // On each side of the reach up to which a GPU splits a position in float, and past a float's.
    "origin=-8191,8190.4,-8190.7 step=0.03",
    "origin=-8193,8192.4,-8192.7 step=0.03",
    "origin=-40000.3,33000.4,32700 step=0.03",
    "origin=-0.4,0.3,-0.1 step=0.0037",
    "origin=-1,-2,-3 step=0.5 octaves=3",           // on lattice planes
    "origin=-1e-20,-0.0,1e-42 step=0.25 octaves=1", // a remainder of 1, and a subnormal float
    "origin=1e7,-1e7,12345678.9 step=0.11",
    "origin=2147483640,-2147483655,4294967290 step=0.7 octaves=2", // cells wrap
    "origin=3e10,-3e10,0.5 step=0.3 octaves=9",
    "origin=-6e13,7e13,1e13 step=123456.789 octaves=3",
    "origin=-7,0.1,5 step=1.3 octaves=32 extent=5,3,7",
    "origin=0.2,-0.1,-0.6 step=0.013 octaves=2 extent=35,19,1",
    "origin=0.2,-0.1,-0.6 step=0.013 extent=1,2,267",
    "origin=-3,0.7,-0.2 step=0.013 octaves=2 extent=601,2,1",
};

// Runs the variant, or where that is NULL a path of `simd`.
static void check_case(const struct variant *variant, enum noise_path path, const char *settings) {
    struct solved solved = solve(settings);
    const struct problem *problem = &solved.problem;
    if (!variant || !variant->supports || variant->supports(problem->params)) {
        void *found = variant ? test_launch(variant, problem) : allocate(problem->output.bytes, 1);
        if (!variant)
            noise_simd_fill(path, problem, found);
        double bound = variant && variant->bound ? variant->bound(problem->params) : 0;
        struct check_report report =
            compare_outputs(&problem->output, solved.expected, found, bound);
        if (report.mismatches)
            fail_msg("%s: sample %d is %s, not %s", settings, (int)report.first.index,
                     report.first.found, report.first.expected);
        free(found);
    }
    release(&solved);
}

static void check_hard_cases(const struct variant *variant, enum noise_path path) {
    const struct param *rows = noise_workload.params.rows;
    uint64_t random = 4;
    for (size_t n = 0; n < 24 * COUNT_OF(hard_cases); n++) {
        uint64_t bits = test_random(&random);
        char *settings =
            format_text("algorithm=%s precision=%s layout=%s seed=%u extent=%d,%d,%d %s",
                        rows[0].choices[n % 3], rows[1].choices[n / 3 % 4],
                        rows[2].choices[n / 12 % 2], (unsigned)(bits >> 32), (int)(bits % 16 | 1),
                        (int)(bits >> 8 & 6) + 3, (int)(bits >> 16 & 2) + 3, hard_cases[n / 24]);
        check_case(variant, path, settings);
        free(settings);
    }
}

static void simd_path_matches(void **state) {
    enum noise_path path = *(enum noise_path *)*state;
    if (path > noise_widest_path())
        skip();
    check_hard_cases(NULL, path);
}

static void cuda_variant_matches(void **state) {
    test_require(BACKEND_CUDA);
    struct error error;
    const struct variant *variant =
        benchmark_find_variant(catalogue_find("noise", &error), *state, &error);
    check_hard_cases(variant, NOISE_PATH_PORTABLE);
    // Several tiles along every axis at once.
    check_case(variant, NOISE_PATH_PORTABLE, "extent=67,37,261 origin=-1,0,1 octaves=11");
    check_case(variant, NOISE_PATH_PORTABLE, "extent=67,37,261 origin=-1,0,1 precision=f64");
    // Enough samples for a thread to take several batches, the last of them in part.
    check_case(variant, NOISE_PATH_PORTABLE, "extent=259,257,253 step=0.3 octaves=1");
}

int main(void) {
    enum noise_path paths[] = {NOISE_PATH_PORTABLE, NOISE_PATH_AVX2, NOISE_PATH_AVX512};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perlin2002_gives_the_published_values),
        cmocka_unit_test(revision_1_keeps_its_values),
        cmocka_unit_test(a_grid_sums_octaves_with_x_fastest),
        cmocka_unit_test(points_fill_the_box_and_follow_the_seed),
        cmocka_unit_test(noise_is_centred_and_within_one),
        cmocka_unit_test(noise_looks_the_same_in_every_direction),
        cmocka_unit_test(the_hash_has_no_short_period),
        cmocka_unit_test(noise_has_no_seams),
        cmocka_unit_test(whole_numbers_and_remainders_of_one_stay_in_their_cell),
        cmocka_unit_test(the_software_floor_is_floor),
        cmocka_unit_test(mixed_precision_holds_where_float_falls_apart),
        cmocka_unit_test(what_does_not_fit_is_refused_by_name),
        cmocka_unit_test(the_preview_draws_any_bits),
        {"portable_path_matches", simd_path_matches, NULL, NULL, &paths[0]},
        {"avx2_path_matches", simd_path_matches, NULL, NULL, &paths[1]},
        {"avx512_path_matches", simd_path_matches, NULL, NULL, &paths[2]},
        {"direct_matches", cuda_variant_matches, NULL, NULL, "direct"},
        {"grid_matches", cuda_variant_matches, NULL, NULL, "grid"},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
