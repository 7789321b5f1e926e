// What lets rays leap. A pyramid or a beam that gave up too soon would still give the right hits.
#include "kernels/rle/beam.h"
#include "tests/unit/ray_traps.h"
#include "tests/unit/testing.h"

#include <stdlib.h>

enum { HEIGHT_MAX = 128, BEAM_COUNT = 200 };

static uint32_t black(const struct voxel_colours *colours, int x, int y, int z) {
    (void)colours, (void)x, (void)y, (void)z;
    return 0;
}

static struct ray_world open_world(struct voxels *voxels) {
    static struct voxel_colours colours = {.at = black};
    voxels->colours = &colours;
    struct ray_world world = {.horizon = {INFINITY, false}};
    struct error error;
    assert_succeeded(columns_from_voxels(voxels, &world.map, &error), &error);
    world.pyramid = pyramid_build(&world.map);
    for (int axis = 0; axis < 3; axis++) {
        world.size[axis] = (float)voxels->size[axis];
        world.wrap[axis / 2] = (uint32_t)world.map.period[axis / 2] - 1;
    }
    return world;
}

static void close_world(struct ray_world *world, struct voxels *voxels) {
    free(world->pyramid.squares);
    columns_release(&world->map);
    trap_scene_release(voxels);
}

static void check_square(const struct pyramid *pyramid, const struct voxels *voxels, int level,
                         int x, int z) {
    bool solid[HEIGHT_MAX] = {false};
    int side = 1 << level, height = voxels->size[1];
    for (int i = 0; i < side * side * height; i++)
        solid[i % height] |=
            voxels_solid(voxels, x + i / height % side, i % height, z + i / height / side);
    int gaps = 0, held = 0, shortest_held = SKY_TOP, tallest_dropped = 0;
    for (int bottom = 0, top = 0; bottom <= height; bottom = ++top) {
        while (top < SKY_TOP && (top >= height || !solid[top]))
            top = top < height ? top + 1 : SKY_TOP;
        int y = (bottom + least(top, height)) / 2;
        room_t room = square_room(pyramid, level, x + side - 1, z, y, y);
        gaps += top > bottom;
        if (is_roomy(room)) {
            assert_int_equal(room, (y - bottom) << GAP_HALF | (top - 1 - y));
            shortest_held = least(shortest_held, top - bottom);
            held++;
        } else {
            tallest_dropped = greatest(tallest_dropped, top - bottom);
        }
    }
    assert_int_equal(held, least(gaps, SQUARE_GAPS));
    assert_true(shortest_held >= tallest_dropped);
}

static void squares_hold_their_tallest_gaps(void **state) {
    (void)state;
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++) {
        struct voxels voxels = trap_scene(scene);
        struct ray_world world = open_world(&voxels);
        for (int level = 1; level <= world.pyramid.top_level; level++)
            for (int z = 0; z < voxels.size[2]; z += 3 << level)
                for (int x = 0; x < voxels.size[0]; x += 1 << level)
                    check_square(&world.pyramid, &voxels, level, x, z);
        close_world(&world, &voxels);
    }
}

// Thin beams come down from above the world, onto the hills or beside them.
static void beams_end_just_short_of_a_surface(void **state) {
    (void)state;
    struct voxels voxels = trap_scene(TRAP_HILLS);
    struct ray_world world = open_world(&voxels);
    world.camera = (struct camera){.forward = {0.3F, -1, 0.2F},
                                   .right = {0.001F, 0, 0},
                                   .up = {0, 0, 0.001F},
                                   .width = BEAM_SIDE,
                                   .height = BEAM_SIDE};
    uint64_t seed = 1;
    double shortfall = 0;
    for (int i = 0; i < BEAM_COUNT; i++) {
        world.camera.eye[0] = (float)test_uniform(&seed, 0, 60);
        world.camera.eye[1] = (float)test_uniform(&seed, 40, 80);
        world.camera.eye[2] = (float)test_uniform(&seed, 0, 40);
        float hit = raycast_first_hit(&voxels, raycast_camera_ray(&world.camera, 0, 0)).t;
        float start = beam_start(&world, 0, 0);
        assert_true(hit == 0 || start < hit);
        shortfall += hit > 0 ? hit - start : 0;
    }
    assert_true(shortfall / BEAM_COUNT < 5);
    world.camera.eye[0] = 101;
    assert_true(beam_start(&world, 0, 0) == INFINITY);
    close_world(&world, &voxels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(squares_hold_their_tallest_gaps),
        cmocka_unit_test(beams_end_just_short_of_a_surface),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
