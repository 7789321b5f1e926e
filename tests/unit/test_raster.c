// The reference rasteriser against known pixels and ray casting; the kernels' one and the bounds
// for drivers against it.
#include "tests/unit/testing.h"

#include "kernels/common/wedge.h"
#include "reference/common/depth_bounds.h"

enum { WIDTH = 40, HEIGHT = 30, PIXELS = WIDTH * HEIGHT };

// The scene's diagonal is 1000, which puts the near plane 1 from the eye.
static const double SCENE_LOW[3] = {0, 0, 0}, SCENE_HIGH[3] = {1000, 0, 0};

// x and y count pixels, and z is the depth.
static const struct raster_view flat_view = {
    {{RASTER_SUBPIXELS}, {0, RASTER_SUBPIXELS}, {0, 0, 1}, {0, 0, 0, 1}}, WIDTH, HEIGHT};

struct triangle {
    float corners[3][3];
};

struct frame {
    _Alignas(8) struct raster_pixel pixels[PIXELS];
};

static void draw(struct frame *frame, const struct raster_view *view, struct triangle triangle,
                 uint32_t id) {
    struct raster_vertex vertices[3];
    for (int i = 0; i < 3; i++)
        vertices[i] = raster_project(view, triangle.corners[i]);
    raster_triangle(view, (const struct raster_vertex *[]){vertices, vertices + 1, vertices + 2},
                    id, frame->pixels);
}

static struct frame drawn_alone(const struct raster_view *view, struct triangle triangle) {
    struct frame frame = {0};
    draw(&frame, view, triangle, 7);
    return frame;
}

static void top_and_left_edges_cover_their_centres(void **state) {
    (void)state;
    struct frame frame = {0};
    draw(&frame, &flat_view, (struct triangle){{{1.5F, 1.5F, 1}, {4.5F, 1.5F, 1}, {1.5F, 4.5F, 1}}},
         1);
    draw(&frame, &flat_view, (struct triangle){{{4.5F, 1.5F, 1}, {1.5F, 4.5F, 1}, {4.5F, 4.5F, 1}}},
         2);
    const char *const rows[] = {"000000", "011100", "011200", "012200", "000000"};
    for (int i = 0; i < 30; i++)
        assert_int_equal(frame.pixels[i / 6 * WIDTH + i % 6].id, rows[i / 6][i % 6] - '0');
}

static void the_nearest_wins_and_then_the_highest_id(void **state) {
    (void)state;
    const float depths[] = {0.25F, 0.5F, 0.5F, 0.5F, 0.125F};
    const uint32_t ids[] = {9, 3, 5, 4, 8};
    struct frame frame = {0};
    for (int i = 0; i < 5; i++)
        draw(&frame, &flat_view,
             (struct triangle){{{0, 0, depths[i]}, {8, 0, depths[i]}, {0, 8, depths[i]}}}, ids[i]);
    assert_true(frame.pixels[0].id == 5 && frame.pixels[0].depth == 0.5F);
}

static struct camera camera_at_origin(int projection) {
    struct camera_params params = {WIDTH, HEIGHT, {0, 0, 0}, {1, 2, -9}, 70, 20, projection};
    struct camera camera;
    struct error error;
    assert_succeeded(camera_build(&params, NULL, &camera, &error), &error);
    return camera;
}

// From a fraction of a pixel to far past the guard band, and often across the near plane.
static struct triangle random_triangle(uint64_t *random) {
    double size = exp(test_uniform(random, log(0.1), log(2000)));
    struct triangle triangle;
    for (int axis = 0; axis < 3; axis++) {
        double centre = axis == 2 ? test_uniform(random, -9, 1) : test_uniform(random, -4, 4);
        for (int i = 0; i < 3; i++)
            triangle.corners[i][axis] = (float)(centre + size * test_uniform(random, -1, 1));
    }
    return triangle;
}

// The eye is inside an octahedron whose corners are beyond every clipping plane.
static void a_closed_surface_covers_each_pixel_once(void **state) {
    (void)state;
    struct camera camera = camera_at_origin(PROJECTION_PERSPECTIVE);
    struct raster_view view = raster_view_build(&camera, SCENE_LOW, SCENE_HIGH);
    uint64_t random = 1;
    for (int trial = 0; trial < 100; trial++) {
        float tips[6][3];
        for (int i = 0; i < 18; i++)
            tips[i / 3][i % 3] = (float)(test_uniform(&random, -20, 20) +
                                         (i / 6 == i % 3 ? (i / 3 % 2 ? 100 : -100) : 0));
        int layers[PIXELS] = {0};
        for (int face = 0; face < 8; face++) {
            struct triangle triangle;
            for (int axis = 0; axis < 3; axis++)
                memcpy(triangle.corners[axis], tips[2 * axis + (face >> axis & 1)], sizeof tips[0]);
            struct frame frame = drawn_alone(&view, triangle);
            for (int i = 0; i < PIXELS; i++)
                layers[i] += frame.pixels[i].depth > 0;
        }
        for (int i = 0; i < PIXELS; i++)
            assert_int_equal(layers[i], 1);
    }
}

static double volume(const double a[3], const double b[3], const double c[3]) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

// How far ahead a ray from the origin meets the triangle, or infinity.
static double cast(const struct camera *camera, struct triangle triangle, double x, double y) {
    double direction[3], corners[3][3];
    for (int axis = 0; axis < 3; axis++) {
        direction[axis] = camera->forward[axis] + (x - WIDTH / 2.0) * camera->right[axis] +
                          (HEIGHT / 2.0 - y) * camera->up[axis];
        for (int i = 0; i < 3; i++)
            corners[i][axis] = triangle.corners[i][axis];
    }
    double whole = volume(corners[0], corners[1], corners[2]);
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        double weight = volume(direction, corners[(i + 1) % 3], corners[(i + 2) % 3]) / whole;
        if (weight < 0)
            return INFINITY;
        sum += weight;
    }
    return sum <= 1 ? 1 / sum : INFINITY; // nearer than 1 is before the near plane
}

static void pixels_agree_with_ray_casting(void **state) {
    (void)state;
    struct camera camera = camera_at_origin(PROJECTION_PERSPECTIVE);
    struct raster_view view = raster_view_build(&camera, SCENE_LOW, SCENE_HIGH);
    uint64_t random = 2;
    int hits = 0;
    for (int trial = 0; trial < 200; trial++) {
        struct triangle triangle = random_triangle(&random);
        struct frame frame = drawn_alone(&view, triangle);
        for (int i = 0; i < PIXELS; i++) {
            // Snapping moves an edge a little, so cast around the centre.
            double low = 1, high = 0;
            for (int corner = 0; corner < 4; corner++) {
                int row = i / WIDTH;
                double depth = 1 / cast(&camera, triangle, i % WIDTH + (corner & 1 ? 0.51 : 0.49),
                                        row + (corner & 2 ? 0.51 : 0.49));
                low = fmin(low, depth), high = fmax(high, depth);
            }
            double found = frame.pixels[i].depth;
            assert_true(found >= low * (1 - 1e-3) &&
                        (found <= high * (1 + 1e-3) || (low == 0 && high > 0)));
            hits += low > 0;
        }
    }
    assert_true(hits > 10 * PIXELS);
}

// False for a triangle that is too large for a wedge, or has no area.
static bool draw_as_wedge(const struct raster_target *target, const struct screen_triangle *shape) {
    struct pixel_box whole = box_of(shape), box = box_on_screen(whole, &target->view);
    if (greatest(whole.right - whole.left, whole.bottom - whole.top) > WEDGE_SIDE_MAX)
        return false;
    struct wedge wedge = wedge_of(shape);
    if (cross_of(wedge.b, wedge.c) == 0)
        return false;
    for (int row = box.top; row < box.bottom; row++)
        for (int column = box.left; column < box.right; column++)
            draw_wedge_pixel(target, &wedge, wedge_pixel_at(&target->view, shape, column, row),
                             true);
    return true;
}

static void draw_as_kernels_do(struct frame *frame, const struct raster_view *view,
                               struct triangle triangle, uint32_t id, bool prefers_wedge) {
    unsigned long long words[PIXELS] = {0};
    struct raster_target target = {.view = *view, .pixels = words};
    struct clip_point clips[3];
    for (int i = 0; i < 3; i++)
        clips[i] = to_clip(view, triangle.corners[i]);
    struct screen_triangle shape = {to_screen(clips[0]), to_screen(clips[1]), to_screen(clips[2]),
                                    id};
    if (may_cover(shape.a.at, shape.b.at, shape.c.at) && !outside_one_plane(&shape)) {
        if (needs_clipping(&shape))
            draw_clipped(&target, clips, id);
        else if (!prefers_wedge || !draw_as_wedge(&target, &shape))
            draw_triangle(&target, &shape);
    }
    memcpy(frame->pixels, words, sizeof words);
}

// Corners on centres and on the lines between them, where the top-left rule decides.
static struct triangle lattice_triangle(uint64_t *random) {
    struct triangle triangle;
    for (int i = 0; i < 9; i++)
        triangle.corners[i / 3][i % 3] = i % 3 == 2 ? (float)test_uniform(random, 0.01, 1)
                                                    : (float)(test_random(random) % 12) / 2 - 1;
    return triangle;
}

static void kernels_draw_the_same_bits(void **state) {
    (void)state;
    struct camera cameras[] = {camera_at_origin(0), camera_at_origin(1)};
    const struct raster_view views[] = {raster_view_build(&cameras[0], SCENE_LOW, SCENE_HIGH),
                                        raster_view_build(&cameras[1], SCENE_LOW, SCENE_HIGH),
                                        flat_view};
    uint64_t random = 3;
    for (int trial = 0; trial < 6000; trial++) {
        struct triangle triangle = (trial % 3 == 2 ? lattice_triangle : random_triangle)(&random);
        struct frame expected = drawn_alone(&views[trial % 3], triangle), found;
        for (int prefers_wedge = 0; prefers_wedge < 2; prefers_wedge++) {
            draw_as_kernels_do(&found, &views[trial % 3], triangle, 7, prefers_wedge);
            assert_memory_equal(&expected, &found, sizeof found);
        }
    }
}

static uint64_t faults_in(const struct depth_bounds *bounds, struct frame frame, int pixel,
                          uint32_t id, float depth) {
    frame.pixels[pixel] = (struct raster_pixel){id, depth};
    return depth_bounds_check(bounds, frame.pixels).mismatches;
}

// `rim` has a bit for each corner.
static void add_bounded(struct depth_bounds *bounds, struct sheet *sheet, struct triangle triangle,
                        int rim) {
    struct bounded_vertex vertices[3];
    for (int i = 0; i < 3; i++)
        vertices[i] = depth_bounds_project(bounds, triangle.corners[i], rim >> i & 1);
    depth_bounds_add(bounds, sheet,
                     (const struct bounded_vertex *[]){vertices, vertices + 1, vertices + 2});
}

// Two triangles share an edge that runs through the centres of a column.
static void an_inner_edge_holds_its_pixels_and_a_fold_or_a_rim_does_not(void **state) {
    (void)state;
    enum { FLAT, FOLDED, AT_RIM };
    for (int kind = FLAT; kind <= AT_RIM; kind++) {
        struct depth_bounds bounds = depth_bounds_create(&flat_view, 8);
        struct sheet sheet = {0};
        struct frame frame = {0};
        const struct triangle pair[] = {
            {{{5.5F, 0, 0.5F}, {5.5F, 9, 0.5F}, {1, 4, 0.5F}}},
            {{{5.5F, 9, 0.5F}, {5.5F, 0, 0.5F}, {kind == FOLDED ? 2 : 9, 4, 0.5F}}}};
        for (int i = 0; i < 2; i++) {
            draw(&frame, &flat_view, pair[i], 0);
            add_bounded(&bounds, &sheet, pair[i], kind == AT_RIM);
        }
        depth_bounds_end_sheet(&bounds, &sheet);
        assert_int_equal(faults_in(&bounds, frame, 4 * WIDTH + 5, 0, 0.5F), 0);
        assert_int_equal(faults_in(&bounds, frame, 4 * WIDTH + 5, 0, 0), kind == FLAT);
        depth_bounds_release(&bounds);
    }
}

static void bounds_admit_a_rasteriser_and_little_else(void **state) {
    (void)state;
    uint64_t random = 4;
    int tried = 0, caught = 0;
    for (int trial = 0; trial < 200; trial++) {
        struct camera camera = camera_at_origin(trial % 2);
        struct raster_view view = raster_view_build(&camera, SCENE_LOW, SCENE_HIGH);
        struct depth_bounds bounds = depth_bounds_create(&view, 8);
        struct frame frame = {0};
        for (uint32_t id = 0; id < 5; id++) {
            struct triangle triangle = random_triangle(&random);
            draw(&frame, &view, triangle, id);
            struct sheet sheet = {.id = id};
            add_bounded(&bounds, &sheet, triangle, 7);
            depth_bounds_end_sheet(&bounds, &sheet);
        }
        assert_int_equal(depth_bounds_check(&bounds, frame.pixels).mismatches, 0);

        int pixel = (int)(test_random(&random) % PIXELS);
        struct raster_pixel right = frame.pixels[pixel];
        assert_int_equal(faults_in(&bounds, frame, pixel, 5, right.depth), 1);
        assert_int_equal(faults_in(&bounds, frame, pixel, right.id, NAN), 1);
        if (right.depth > 0) {
            tried++;
            caught += faults_in(&bounds, frame, pixel, 0, 0) &&
                      faults_in(&bounds, frame, pixel, right.id, right.depth * 1.01F) &&
                      faults_in(&bounds, frame, pixel, right.id, right.depth * 0.99F);
        }
        depth_bounds_release(&bounds);
    }
    assert_true(tried > 50 && caught >= tried * 0.95);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(top_and_left_edges_cover_their_centres),
        cmocka_unit_test(the_nearest_wins_and_then_the_highest_id),
        cmocka_unit_test(a_closed_surface_covers_each_pixel_once),
        cmocka_unit_test(pixels_agree_with_ray_casting),
        cmocka_unit_test(kernels_draw_the_same_bits),
        cmocka_unit_test(an_inner_edge_holds_its_pixels_and_a_fold_or_a_rim_does_not),
        cmocka_unit_test(bounds_admit_a_rasteriser_and_little_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
