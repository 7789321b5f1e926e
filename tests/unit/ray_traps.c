#include "tests/unit/ray_traps.h"

#include "tests/unit/testing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool one_in(unsigned odds, int x, int y, int z) {
    uint64_t state = (uint64_t)x << 40 | (uint64_t)y << 20 | (uint64_t)z;
    return test_random(&state) % odds == 0;
}

static bool nothing(int x, int y, int z) {
    return x + y + z < 0;
}

static bool everything(int x, int y, int z) {
    return !nothing(x, y, z);
}

// Its voxels meet only along edges, so every tie decides a hit.
static bool chequers(int x, int y, int z) {
    return (x + y + z) % 2;
}

static bool gravel(int x, int y, int z) {
    return one_in(12, x, y, z);
}

static bool dust(int x, int y, int z) {
    return one_in(1500, x, y, z);
}

// Solid cubes of every size that a tree can collapse, with wide gaps between them.
static bool blocks(int x, int y, int z) {
    return (x >= 64 && x < 128 && y < 64 && z < 64) || one_in(25, x / 16, y / 16, z / 16) ||
           one_in(200, x / 8, y / 8, z / 8) || one_in(900, x / 4, y / 4, z / 4);
}

static bool hills(int x, int y, int z) {
    return y < 3 + abs(x % 32 - 16) / 2 + abs(z % 22 - 11) && !one_in(6, x / 3, y / 3, z / 3);
}

static bool rare_walls(int x, int y, int z) {
    return x % 2100 < 2 && gravel(x, y, z);
}

static const struct trap_recipe recipes[TRAP_SCENE_COUNT] = {
    [TRAP_ONE_VOXEL] = {{1, 1, 1}, everything}, [TRAP_EMPTY] = {{9, 5, 70}, nothing},
    [TRAP_FULL] = {{64, 64, 64}, everything},   [TRAP_FULL_UNALIGNED] = {{13, 6, 21}, everything},
    [TRAP_CHEQUERS] = {{4, 4, 4}, chequers},    [TRAP_GRAVEL] = {{16, 16, 16}, gravel},
    [TRAP_DUST] = {{70, 90, 65}, dust},         [TRAP_BLOCKS] = {{150, 72, 130}, blocks},
    [TRAP_HILLS] = {{100, 40, 67}, hills},      [TRAP_LONG] = {{4202, 5, 6}, rare_walls},
};

static uint32_t add_brick(struct voxels *voxels, const struct trap_recipe *recipe,
                          const int corner[3]) {
    struct brick brick = {{0}};
    int count = 0;
    for (int i = 0; i < 512; i++) {
        int x = corner[0] + i % 8, y = corner[1] + i / 8 % 8, z = corner[2] + i / 64;
        if (x < recipe->size[0] && y < recipe->size[1] && z < recipe->size[2] &&
            recipe->is_solid(x, y, z)) {
            brick.layers[i / 64] |= UINT64_C(1) << i % 64;
            count++;
        }
    }
    voxels->solid_count += (uint64_t)count;
    if (count == 0 || count == 512)
        return count ? SLOT_SOLID : SLOT_EMPTY;
    voxels->bricks[voxels->brick_count] = brick;
    return SLOT_FIRST + (uint32_t)voxels->brick_count++;
}

static uint32_t add_chunk(struct voxels *voxels, const struct trap_recipe *recipe,
                          const int corner[3]) {
    struct chunk *chunk = &voxels->chunks[voxels->chunk_count];
    bool is_uniform = true;
    for (int i = 0; i < 512; i++) {
        int at[3] = {corner[0] + i % 8 * 8, corner[1] + i / 8 % 8 * 8, corner[2] + i / 64 * 8};
        bool is_outside = at[1] >= recipe->size[1] || at[2] >= recipe->size[2];
        chunk->slots[i] = is_outside ? SLOT_EMPTY : add_brick(voxels, recipe, at);
        is_uniform &= chunk->slots[i] < SLOT_FIRST && chunk->slots[i] == chunk->slots[0];
    }
    return is_uniform ? chunk->slots[0] : SLOT_FIRST + (uint32_t)voxels->chunk_count++;
}

struct voxels trap_scene_from(const struct trap_recipe *recipe) {
    struct voxels voxels = {0};
    size_t chunks = 1;
    size_t bricks = 1;
    for (int axis = 0; axis < 3; axis++) {
        voxels.size[axis] = recipe->size[axis];
        voxels.grid[axis] = (recipe->size[axis] + CHUNK_SIDE - 1) / CHUNK_SIDE;
        chunks *= (size_t)voxels.grid[axis];
        bricks *= (size_t)recipe->size[axis] / BRICK_SIDE + 1;
    }
    voxels.slots = allocate(chunks, sizeof *voxels.slots);
    voxels.chunks = allocate(chunks, sizeof *voxels.chunks);
    voxels.bricks = allocate(bricks, sizeof *voxels.bricks);
    uint32_t *slot = voxels.slots;
    for (int z = 0; z < voxels.size[2]; z += CHUNK_SIDE)
        for (int y = 0; y < voxels.size[1]; y += CHUNK_SIDE)
            for (int x = 0; x < voxels.size[0]; x += CHUNK_SIDE)
                *slot++ = add_chunk(&voxels, recipe, (int[3]){x, y, z});
    return voxels;
}

struct voxels trap_scene(int index) {
    return trap_scene_from(&recipes[index]);
}

void trap_scene_release(struct voxels *voxels) {
    free(voxels->slots);
    free(voxels->chunks);
    free(voxels->bricks);
}

static float pick(uint64_t *state, const float *choices, size_t count) {
    return choices[test_random(state) % count];
}

// Eyes and directions on a lattice: nearly every ray meets edges and corners exactly.
static void aim_along_lattice(struct camera *camera, const int size[3], uint64_t *state) {
    static const float components[] = {0, -0.0F, 1, -1, 1, -1, 2, -0.5F, 3, -3, 1e-30F, -1e-30F};
    static const float fractions[] = {0, 0, 0, 0.5F};
    int across = (int)(test_random(state) % 3);
    float pixel = camera->projection == PROJECTION_PERSPECTIVE ? 0.25F : 0.5F;
    camera->right[across] = pixel;
    camera->up[(across + 1) % 3] = pixel;
    for (int axis = 0; axis < 3; axis++)
        camera->forward[axis] = pick(state, components, COUNT_OF(components));
    camera->forward[(across + 2) % 3] = test_random(state) % 2 ? 1 : -1;
    float setback = test_random(state) % 2 ? 0 : (float)(2 * (test_random(state) % 8));
    for (int axis = 0; axis < 3; axis++) {
        const float places[] = {0, (float)size[axis], floorf(test_uniform(state, 0, size[axis])),
                                floorf(test_uniform(state, 0, size[axis]))};
        camera->eye[axis] = pick(state, places, COUNT_OF(places)) +
                            pick(state, fractions, COUNT_OF(fractions)) -
                            setback * camera->forward[axis];
    }
}

// Looks at a point of the world from anywhere up to `distance` away on each axis.
static void aim_freely(struct camera *camera, const int size[3], double distance, uint64_t *state) {
    double pixel = test_uniform(state, 0.1, 4);
    if (camera->projection == PROJECTION_PERSPECTIVE)
        pixel /= fmax(distance, 20);
    for (int axis = 0; axis < 3; axis++) {
        camera->forward[axis] = (float)test_uniform(state, -1, 1);
        camera->eye[axis] =
            (float)(test_uniform(state, 0, size[axis]) - distance * camera->forward[axis]);
        camera->right[axis] = (float)test_uniform(state, -pixel, pixel);
        camera->up[axis] = (float)test_uniform(state, -pixel, pixel);
    }
}

struct camera trap_camera(const struct voxels *voxels, int index) {
    if (index == 0) // from a public bug report
        return (struct camera){.eye = {0.49F, 0.49F, -1},
                               .forward = {0, 0, 2},
                               .width = 1,
                               .height = 1,
                               .projection = PROJECTION_ORTHOGRAPHIC};
    static const double distances[] = {0, 30, 300, CAMERA_COORDINATE_MAX};
    uint64_t state = (uint64_t)index * 100003 + (uint64_t)voxels->size[0];
    // Odd sides put a ray on the camera's axis, and fill no tile exactly.
    struct camera camera = {.width = 19, .height = 11, .projection = index % 2};
    if (index % 3)
        aim_along_lattice(&camera, voxels->size, &state);
    else
        aim_freely(&camera, voxels->size, distances[index / 6 % 4], &state);
    return camera;
}

void assert_same_hits(const struct camera *camera, const struct hit *expected,
                      const struct hit *found, const char *what) {
    for (int i = 0; i < camera->width * camera->height; i++) {
        const struct hit *a = &expected[i], *b = &found[i];
        if (memcmp((const char *)a, (const char *)b, sizeof *a) == 0)
            continue;
        struct ray ray = raycast_camera_ray(camera, i % camera->width, i / camera->width);
        fail_msg("%s: pixel %d, from %.9g,%.9g,%.9g along %.9g,%.9g,%.9g: expected %d,%d,%d face "
                 "%d at %.9g, found %d,%d,%d face %d at %.9g",
                 what, i, ray.origin[0], ray.origin[1], ray.origin[2], ray.direction[0],
                 ray.direction[1], ray.direction[2], a->x, a->y, a->z, a->face, a->t, b->x, b->y,
                 b->z, b->face, b->t);
    }
}
