// The flat DDA against known answers, and against box intersection in double.
#include "tests/unit/ray_traps.h"
#include "tests/unit/testing.h"

#include <math.h>
#include <stdlib.h>

static void known_rays_give_known_hits(void **state) {
    (void)state;
    static const struct {
        int scene;
        struct ray ray;
        struct hit hit;
    } cases[] = {
        {TRAP_ONE_VOXEL, {{0.49F, 0.49F, -1}, {0, 0, 2}}, {0, 0, 0, FACE_Z_LOW, 0.5F}},
        {TRAP_ONE_VOXEL, {{0.5F, 3, 0.5F}, {-0.0F, -1, -0.0F}}, {0, 0, 0, FACE_Y_HIGH, 2}},
        {TRAP_ONE_VOXEL, {{0.5F, 0.5F, 0.5F}, {1, 2, 3}}, {0, 0, 0, FACE_INSIDE, 0}},
        // A crossing at t = 0 has happened.
        {TRAP_ONE_VOXEL, {{1, 0.5F, 0.5F}, {-1, 0, 0}}, {0, 0, 0, FACE_INSIDE, 0}},
        {TRAP_ONE_VOXEL, {{0, 0.5F, 0.5F}, {-1, 0, 0}}, {0, 0, 0, FACE_MISS, 0}},
        // Along a face, a ray belongs to the cell above it.
        {TRAP_ONE_VOXEL, {{-1, 0, 0}, {1, -0.0F, 0}}, {0, 0, 0, FACE_X_LOW, 1}},
        {TRAP_ONE_VOXEL, {{-1, 1, 0}, {1, -0.0F, 0}}, {0, 0, 0, FACE_MISS, 0}},
        // Ties go x, then y, then z.
        {TRAP_ONE_VOXEL, {{-1, -1, -1}, {1, 1, 1}}, {0, 0, 0, FACE_Z_LOW, 1}},
        {TRAP_ONE_VOXEL, {{-1, 0, 0.5F}, {1, 1, 0}}, {0, 0, 0, FACE_X_LOW, 1}},
        {TRAP_ONE_VOXEL, {{0, -1, 0.5F}, {1, 1, 0}}, {0, 0, 0, FACE_MISS, 0}},
        {TRAP_CHEQUERS, {{0.5F, 0.5F, 0.5F}, {1, 1, 1}}, {1, 0, 0, FACE_X_LOW, 0.5F}},
        {TRAP_CHEQUERS, {{0.5F, 0.5F, 0.5F}, {0, 1, 1}}, {0, 1, 0, FACE_Y_LOW, 0.5F}},
        {TRAP_ONE_VOXEL, {{1e6F, 0.5F, 0.5F}, {-1, 0, 0}}, {0, 0, 0, FACE_X_HIGH, 999999}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct voxels voxels = trap_scene(cases[i].scene);
        struct hit hit = raycast_first_hit(&voxels, cases[i].ray);
        assert_memory_equal(&hit, &cases[i].hit, sizeof hit);
        trap_scene_release(&voxels);
    }
}

// When the ray enters a voxel that is grown by `margin`, or infinity.
static double box_entry(const struct ray *ray, const int voxel[3], double margin) {
    double entry = 0, exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double low = (voxel[axis] - margin - ray->origin[axis]) / ray->direction[axis];
        double high = (voxel[axis] + 1 + margin - ray->origin[axis]) / ray->direction[axis];
        entry = fmax(entry, fmin(low, high));
        exit = fmin(exit, fmax(low, high));
    }
    return entry <= exit ? entry : INFINITY;
}

static void check_against_boxes(const struct voxels *voxels, int (*solids)[3], struct ray ray) {
    // A crossing has three roundings, each of at most 2^-24 of a coordinate or a distance.
    double reach =
        100 + fmaxf(fabsf(ray.origin[0]), fmaxf(fabsf(ray.origin[1]), fabsf(ray.origin[2])));
    double margin = 3 * reach * 0x1p-24;
    struct hit hit = raycast_first_hit(voxels, ray);
    for (size_t i = 0; i < voxels->solid_count; i++)
        assert_true(box_entry(&ray, solids[i], -margin) >=
                    (hit.face == FACE_MISS ? INFINITY : hit.t));
    if (hit.face == FACE_MISS)
        return;
    int voxel[3] = {hit.x, hit.y, hit.z};
    assert_true(voxels_solid(voxels, hit.x, hit.y, hit.z));
    for (int axis = 0; axis < 3; axis++) {
        double within = ray.origin[axis] + (double)hit.t * ray.direction[axis] - voxel[axis];
        assert_true(within >= -margin && within <= 1 + margin);
        if (hit.face / 2 == axis)
            assert_true(fabs(within - hit.face % 2) <= margin);
    }
}

static void hits_agree_with_box_intersection(void **state) {
    (void)state;
    for (int scene = TRAP_CHEQUERS; scene <= TRAP_DUST; scene++) {
        struct voxels voxels = trap_scene(scene);
        int(*solids)[3] = allocate(voxels.solid_count + 1, sizeof *solids);
        const int *size = voxels.size;
        for (int i = 0, count = 0; i < size[0] * size[1] * size[2]; i++) {
            int *cell = solids[count];
            cell[0] = i % size[0], cell[1] = i / size[0] % size[1], cell[2] = i / size[0] / size[1];
            count += voxels_solid(&voxels, cell[0], cell[1], cell[2]);
        }
        for (int index = 0; index < TRAP_CAMERA_COUNT; index++) {
            struct camera camera = trap_camera(&voxels, index);
            for (int i = 0; i < camera.width * camera.height; i += 8)
                check_against_boxes(
                    &voxels, solids,
                    raycast_camera_ray(&camera, i % camera.width, i / camera.width));
        }
        free(solids);
        trap_scene_release(&voxels);
    }
}

// With a chunk of no solid voxel in place of each empty one, every cell on the way is looked up.
static void crossing_empty_chunks_changes_no_hit(void **state) {
    (void)state;
    size_t filled = 0;
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++) {
        struct voxels sparse = trap_scene(scene), dense = sparse;
        size_t slots = (size_t)sparse.grid[0] * sparse.grid[1] * sparse.grid[2];
        dense.slots = duplicate(sparse.slots, slots * sizeof *dense.slots);
        dense.chunks = allocate(sparse.chunk_count + 1, sizeof *dense.chunks);
        for (size_t i = 0; i < sparse.chunk_count; i++)
            dense.chunks[i] = sparse.chunks[i];
        for (size_t i = 0; i < slots; i++)
            if (dense.slots[i] == SLOT_EMPTY) {
                dense.slots[i] = SLOT_FIRST + sparse.chunk_count;
                filled++;
            }
        for (int index = 0; index < TRAP_CAMERA_COUNT; index += 5) {
            struct camera camera = trap_camera(&sparse, index);
            size_t count = (size_t)camera.width * camera.height;
            struct hit *hits = allocate(2 * count, sizeof *hits);
            raycast_image(&dense, &camera, hits);
            raycast_image(&sparse, &camera, hits + count);
            assert_same_hits(&camera, hits, hits + count, "across empty chunks");
            free(hits);
        }
        free(dense.slots);
        free(dense.chunks);
        trap_scene_release(&sparse);
    }
    assert_true(filled > 10);
}

// The traps are no use if they all miss.
static void the_traps_meet_every_face(void **state) {
    (void)state;
    int faces[FACE_MISS + 1] = {0};
    for (int scene = 0; scene < TRAP_SCENE_COUNT; scene++) {
        struct voxels voxels = trap_scene(scene);
        for (int index = 0; index < TRAP_CAMERA_COUNT; index++) {
            struct camera camera = trap_camera(&voxels, index);
            for (int y = 0; y < camera.height; y++)
                for (int x = 0; x < camera.width; x++)
                    faces[raycast_first_hit(&voxels, raycast_camera_ray(&camera, x, y)).face]++;
        }
        trap_scene_release(&voxels);
    }
    for (int face = 0; face <= FACE_MISS; face++)
        assert_true(faces[face] > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_rays_give_known_hits),
        cmocka_unit_test(hits_agree_with_box_intersection),
        cmocka_unit_test(crossing_empty_chunks_changes_no_hit),
        cmocka_unit_test(the_traps_meet_every_face),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
