#include "tests/unit/solved.h"

#include "reference/common/raycast.h"
#include "reference/screen/reference.h"

#include <stdlib.h>

enum { WIDTH = 64, HEIGHT = 48, PIXELS = WIDTH * HEIGHT };
static const uint32_t BLACK = SCREEN_OPAQUE, WHITE = UINT32_MAX;

// A pixel of an orthographic frame is a quarter of a voxel wide, and voxels line up with pixels.
static const char FLAT[] = "projection=orthographic fov=90 eye=0,0,6 target=0,0,0";

// A test paints its own picture over a small scene's frame.
struct canvas {
    struct solved solved;
    struct screen_inputs *frame;
};

static struct canvas canvas_for(const char *effect, const char *settings) {
    char *all = format_text("resolution=8 width=%d height=%d effect=%s %s", WIDTH, HEIGHT, effect,
                            settings);
    struct canvas canvas = {solve(&screen_workload, all), NULL};
    canvas.frame = canvas.solved.problem.inputs;
    free(all);
    return canvas;
}

static void paint(struct canvas *canvas, int left, int top, int right, int bottom, float depth,
                  uint32_t colour) {
    for (int y = top; y < bottom; y++)
        for (int x = left; x < right; x++) {
            canvas->frame->depth[y * WIDTH + x] = depth;
            canvas->frame->colour[y * WIDTH + x] = colour;
        }
}

// The plane with this normal through the point 6 voxels ahead.
static void paint_plane(struct canvas *canvas, struct screen_normal normal) {
    const struct screen_constants *screen = &canvas->frame->constants;
    for (int i = 0; i < PIXELS; i++) {
        int x = i % WIDTH, y = i / WIDTH;
        double aside = screen_u(screen, x) * normal.x + screen_v(screen, y) * normal.y;
        double depth = (6 * normal.z + aside * screen->base) / (normal.z - aside * screen->spread);
        paint(canvas, x, y, x + 1, y + 1, (float)depth, WHITE);
    }
}

// Every known answer is asked of the variants too.
static const void *answer(struct canvas *canvas) {
    solve_again(&canvas->solved);
    assert_variants_solve(&canvas->solved);
    return canvas->solved.expected;
}

static int green_at(const uint32_t *colours, int x, int y) {
    return screen_channel(colours[y * WIDTH + x], 1);
}

static void assert_unchanged(struct canvas *canvas) {
    assert_memory_equal(answer(canvas), canvas->frame->colour, PIXELS * sizeof(uint32_t));
}

static void assert_normal(struct screen_normal found, struct screen_normal expected) {
    assert_float_equal(found.x, expected.x, 1e-4);
    assert_float_equal(found.y, expected.y, 1e-4);
    assert_float_equal(found.z, expected.z, 1e-4);
}

static const struct screen_normal SLANTED = {2 / 15.0F, -5 / 15.0F, 14 / 15.0F};

// The rasteriser snaps its corners, so a few centres at the edges of faces may differ.
static void the_frame_has_the_raycaster_s_depths(void **state) {
    (void)state;
    const char *const views[] = {"resolution=32", "scene=menger projection=orthographic roll=30"};
    for (size_t view = 0; view < COUNT_OF(views); view++) {
        struct canvas canvas = canvas_for("normals", views[view]);
        const struct screen_params *params = canvas.solved.params.values;
        struct voxels voxels;
        struct camera camera;
        struct error error;
        assert_succeeded(scene_load(&params->scene, &params->camera, &voxels, &camera, &error),
                         &error);
        int different = 0, hits = 0;
        for (int i = 0; i < PIXELS; i++) {
            struct hit hit =
                raycast_first_hit(&voxels, raycast_camera_ray(&camera, i % WIDTH, i / WIDTH));
            hits += hit.face != FACE_MISS;
            float depth = hit.face == FACE_MISS ? SCREEN_SKY : hit.t;
            different += fabsf(canvas.frame->depth[i] - depth) > 0.05F;
        }
        assert_true(hits > PIXELS / 8 && different < PIXELS / 200);
        voxels_release(&voxels);
        solved_release(&canvas.solved);
    }
}

static void a_plane_has_its_normal_up_to_the_borders_and_the_sky(void **state) {
    (void)state;
    const char *const views[] = {"", FLAT};
    for (size_t view = 0; view < COUNT_OF(views); view++) {
        struct canvas canvas = canvas_for("normals", views[view]);
        paint_plane(&canvas, SLANTED);
        paint(&canvas, 10, 10, 20, 20, SCREEN_SKY, WHITE);
        paint(&canvas, 40, 20, 50, 30, 2, WHITE);
        const struct screen_normal *normals = answer(&canvas);
        for (int i = 0; i < PIXELS; i++) {
            float depth = canvas.frame->depth[i];
            assert_normal(normals[i], depth == SCREEN_SKY ? (struct screen_normal){0, 0, 0}
                                      : depth == 2        ? (struct screen_normal){0, 0, 1}
                                                          : SLANTED);
        }
        solved_release(&canvas.solved);
    }
}

static void a_crease_stays_sharp_and_a_lone_pixel_faces_the_eye(void **state) {
    (void)state;
    struct canvas canvas = canvas_for("normals", FLAT);
    for (int x = 0; x < WIDTH; x++)
        paint(&canvas, x, 0, x + 1, HEIGHT, 2 + 0.25F * fabsf((float)x - 30.25F), WHITE);
    paint(&canvas, 0, 0, WIDTH, 5, SCREEN_SKY, WHITE);
    paint(&canvas, 2, 2, 3, 3, 4, WHITE);
    const struct screen_normal *normals = answer(&canvas);
    for (int x = 0; x < WIDTH; x++)
        assert_normal(normals[20 * WIDTH + x],
                      (struct screen_normal){x <= 30 ? -M_SQRT1_2 : M_SQRT1_2, 0, M_SQRT1_2});
    assert_normal(normals[2 * WIDTH + 2], (struct screen_normal){0, 0, 1});
    solved_release(&canvas.solved);
}

static void nothing_occludes_a_plane_not_even_the_borders_or_the_sky(void **state) {
    (void)state;
    struct canvas canvas = canvas_for("occlusion", "");
    paint_plane(&canvas, SLANTED);
    paint(&canvas, 10, 0, 30, 20, SCREEN_SKY, 0xFF123456);
    assert_unchanged(&canvas);
    solved_release(&canvas.solved);
}

static void a_step_shades_its_foot_within_the_radius(void **state) {
    (void)state;
    char *settings = format_text("%s radius=2", FLAT); // 8 pixels
    struct canvas canvas = canvas_for("occlusion", settings);
    paint(&canvas, 0, 0, WIDTH, HEIGHT, 6, WHITE);
    paint(&canvas, 0, 0, 20, HEIGHT, 5.25F, WHITE);
    const uint32_t *shaded = answer(&canvas);
    for (int y = 0; y < HEIGHT; y++) {
        assert_in_range(green_at(shaded, 21, y), 100, 230);
        assert_true(green_at(shaded, 25, y) > green_at(shaded, 21, y));
        assert_int_equal(shaded[y * WIDTH + 16], WHITE);
        assert_int_equal(shaded[y * WIDTH + 30], WHITE);
    }
    // What floats further in front than the radius leaves no halo.
    paint(&canvas, 0, 0, 20, HEIGHT, 3.9F, WHITE);
    assert_unchanged(&canvas);
    solved_release(&canvas.solved);
    free(settings);
}

static double distance_of(const struct canvas *canvas, struct raster_pixel pixel) {
    const float *row = canvas->frame->constants.mesh_view.rows[CLIP_DEPTH];
    return canvas->frame->constants.spread > 0 ? row[3] / pixel.depth
                                               : (pixel.depth - row[3]) / row[2];
}

static void without_relief_each_pixel_is_drawn_by_its_own_square(void **state) {
    (void)state;
    struct canvas canvas = canvas_for("displacement", "relief=0");
    const struct raster_pixel *pixels = answer(&canvas);
    int sky = 0;
    for (int i = 0; i < PIXELS; i++) {
        sky += canvas.frame->depth[i] == SCREEN_SKY;
        if (canvas.frame->depth[i] == SCREEN_SKY)
            assert_true(pixels[i].id == 0 && pixels[i].depth == 0);
        else
            assert_int_equal((pixels[i].id - 1) / 2, i);
    }
    assert_in_range(sky, 1, PIXELS - 1);
    solved_release(&canvas.solved);
}

static void a_wall_rises_by_the_height_map(void **state) {
    (void)state;
    char *settings = format_text("%s relief=0.5", FLAT);
    struct canvas canvas = canvas_for("displacement", settings);
    paint(&canvas, 0, 0, WIDTH, HEIGHT, 6, WHITE);
    // Stripes a voxel apart: 0, 1, 1 and 0 at the centres of a voxel's four pixels.
    for (int row = 0; row < RELIEF_SIDE; row++)
        for (int column = 0; column < RELIEF_SIDE; column++)
            canvas.frame->tables.heights[row][column] =
                column >= RELIEF_SIDE / 4 && column < 3 * RELIEF_SIDE / 4;
    const struct raster_pixel *pixels = answer(&canvas);
    // A centre lies between two corners, and each belongs to the pixel on its left.
    const double lifts[4] = {0, 0.25, 0.5, 0.25};
    for (int i = 0; i < PIXELS; i++)
        assert_float_equal(distance_of(&canvas, pixels[i]), 6 - lifts[i % 4], 1e-4);
    solved_release(&canvas.solved);
    free(settings);
}

static void displacement_opens_no_hole_and_no_gap_at_the_border(void **state) {
    (void)state;
    struct canvas canvas = canvas_for("displacement", "relief=1");
    paint_plane(&canvas, SLANTED);
    paint(&canvas, 0, 10, 20, 30, 3, WHITE);
    const struct raster_pixel *pixels = answer(&canvas);
    int moved = 0;
    for (int i = 0; i < PIXELS; i++) {
        assert_int_not_equal(pixels[i].id, 0);
        moved += (int)(pixels[i].id - 1) / 2 != i;
    }
    assert_true(moved > PIXELS / 2);
    solved_release(&canvas.solved);
}

// Steps of 8 pixels stand for a line of slope 1/8, and each pixel gets the area under that line.
static void a_staircase_becomes_its_line(void **state) {
    (void)state;
    for (int upright = 0; upright < 2; upright++) {
        struct canvas canvas = canvas_for("silhouettes", "");
        paint(&canvas, 0, 0, WIDTH, HEIGHT, SCREEN_SKY, WHITE);
        for (int step = 0; step < 6; step++)
            if (upright)
                paint(&canvas, 20 - step, 8 * step, WIDTH, HEIGHT, 6, BLACK);
            else
                paint(&canvas, 8 * step, 20 - step, WIDTH, HEIGHT, 6, BLACK);
        const uint32_t *smoothed = answer(&canvas);
        for (int along = 12; along < 20; along++) {
            int found = upright ? green_at(smoothed, 18, along) : green_at(smoothed, along, 18);
            assert_float_equal(found, 255 * (1 - (along - 11.5) / 8), 0.51);
        }
        solved_release(&canvas.solved);
    }
}

static void borders_straight_silhouettes_and_edges_of_colour_stay(void **state) {
    (void)state;
    struct canvas canvas = canvas_for("silhouettes", "");
    paint(&canvas, 0, 0, WIDTH, HEIGHT, 6, BLACK);
    paint(&canvas, 0, 0, WIDTH, 1, SCREEN_SKY, WHITE);
    paint(&canvas, 0, 40, WIDTH, HEIGHT, 2, WHITE);
    paint(&canvas, 10, 10, 20, 20, 6, WHITE);
    assert_unchanged(&canvas);
    solved_release(&canvas.solved);
}

// With taps a pixel apart, the weights are 1 to 9 and back, and add up to 81.
static void a_line_spreads_into_a_tent(void **state) {
    (void)state;
    char *settings = format_text("%s softness=2", FLAT);
    struct canvas canvas = canvas_for("softening", settings);
    paint(&canvas, 0, 0, WIDTH, HEIGHT, 6, BLACK);
    paint(&canvas, 30, 0, 31, HEIGHT, 6, 0xFF00F300);
    const uint32_t *softened = answer(&canvas);
    for (int i = 0; i < PIXELS; i++) {
        int away = abs(i % WIDTH - 30);
        assert_int_equal(softened[i], BLACK | (away < 9 ? 3 * (9 - away) : 0) << 8);
    }
    solved_release(&canvas.solved);
    free(settings);
}

static void softening_shrinks_with_distance_and_keeps_to_its_surface(void **state) {
    (void)state;
    struct canvas canvas = canvas_for("softening", "fov=90 softness=0.5");
    paint(&canvas, 0, 0, WIDTH, HEIGHT, SCREEN_SKY, 0xFF123456);
    paint(&canvas, 0, 4, WIDTH, 20, 1.5F, WHITE);
    paint(&canvas, 0, 20, WIDTH, HEIGHT, 6, BLACK);
    assert_unchanged(&canvas);
    paint(&canvas, 0, 4, 30, 20, 1.5F, BLACK);       // the reach is 8 pixels here
    paint(&canvas, 30, 20, WIDTH, HEIGHT, 6, WHITE); // and 2 here
    const uint32_t *softened = answer(&canvas);
    assert_true(green_at(softened, 23, 10) > 0 && green_at(softened, 21, 10) == 0);
    assert_true(green_at(softened, 28, 30) > 0 && green_at(softened, 27, 30) == 0);
    solved_release(&canvas.solved);
}

static void the_bandwidth_counts_each_input_and_output_once(void **state) {
    (void)state;
    const int pixel_bytes[EFFECT_COUNT] = {16, 12, 12, 12, 12};
    for (int effect = 0; effect < EFFECT_COUNT; effect++) {
        struct solved solved = canvas_for(screen_effect_names[effect], "").solved;
        metrics_set(&solved.metrics, "nominal_bytes_per_second", 64 * PIXELS);
        screen_ops.measure(&solved.problem, solved.expected, 0.5, &solved.metrics);
        assert_true(metrics_get(&solved.metrics, "bandwidth_share") == pixel_bytes[effect] / 32.0);
        solved_release(&solved);
    }
}

// Patches of every size from one pixel up, near and far, make every kind of edge.
static void scatter_patches(struct screen_inputs *frame, uint64_t seed) {
    const struct screen_constants *screen = &frame->constants;
    for (size_t patch = 0; patch < 1 + screen_pixel_count(screen) / 40; patch++) {
        int left = (int)test_uniform(&seed, 0, screen->width);
        int top = (int)test_uniform(&seed, 0, screen->height);
        int right = left + (int)exp2(test_uniform(&seed, 0, 5));
        int bottom = top + (int)exp2(test_uniform(&seed, 0, 5));
        double depth = test_uniform(&seed, 0.5, 9), roughness = exp2(test_uniform(&seed, -20, 0));
        for (int y = top; y < bottom && y < screen->height; y++)
            for (int x = left; x < right && x < screen->width; x++) {
                size_t i = screen_index(screen, x, y);
                frame->depth[i] =
                    depth > 8 ? SCREEN_SKY : (float)(depth + test_uniform(&seed, 0, roughness));
                frame->colour[i] = SCREEN_OPAQUE | (uint32_t)test_random(&seed);
            }
    }
}

static void variants_agree_on_awkward_frames(void **state) {
    (void)state;
    static const char *const frames[] = {
        "width=1 height=1",
        "width=3 height=290 fov=20",
        "width=800 height=5 fov=1",
        "width=132 height=67 scene=forest resolution=32",
        "width=131 height=66 scene=menger resolution=9 projection=orthographic roll=20",
        "width=62 height=93 fov=170 eye=4,3,4 target=0,0,0",
        "width=32 height=32 eye=4,40,4 target=4,80,4",
        "width=200 height=150 fov=1 eye=300,400,500 target=4,2,4",
        "width=72 height=40 projection=orthographic fov=170 eye=4,4,20000 target=4,4,4",
        "width=16384 height=2 fov=1",
    };
    static const char *const strongest[] = {"", "radius=1000", "relief=1", "", "softness=16"};
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        for (int effect = 0; effect < EFFECT_COUNT; effect++) {
            char *settings =
                format_text("resolution=8 effect=%s %s %s", screen_effect_names[effect],
                            i % 2 ? strongest[effect] : "", frames[i]);
            struct solved solved = solve(&screen_workload, settings);
            assert_variants_solve(&solved);
            scatter_patches(solved.problem.inputs, i);
            solve_again(&solved);
            assert_variants_solve(&solved);
            solved_release(&solved);
            free(settings);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_frame_has_the_raycaster_s_depths),
        cmocka_unit_test(a_plane_has_its_normal_up_to_the_borders_and_the_sky),
        cmocka_unit_test(a_crease_stays_sharp_and_a_lone_pixel_faces_the_eye),
        cmocka_unit_test(nothing_occludes_a_plane_not_even_the_borders_or_the_sky),
        cmocka_unit_test(a_step_shades_its_foot_within_the_radius),
        cmocka_unit_test(without_relief_each_pixel_is_drawn_by_its_own_square),
        cmocka_unit_test(a_wall_rises_by_the_height_map),
        cmocka_unit_test(displacement_opens_no_hole_and_no_gap_at_the_border),
        cmocka_unit_test(a_staircase_becomes_its_line),
        cmocka_unit_test(borders_straight_silhouettes_and_edges_of_colour_stay),
        cmocka_unit_test(a_line_spreads_into_a_tent),
        cmocka_unit_test(softening_shrinks_with_distance_and_keeps_to_its_surface),
        cmocka_unit_test(the_bandwidth_counts_each_input_and_output_once),
        cmocka_unit_test(variants_agree_on_awkward_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
