// Seeded scenes and cameras that spring the traps which voxel raycasters are known to fall into:
// zero and -0 direction components; integer origins with negative directions; rays along faces
// and edges and through corners; origins inside a solid voxel, outside the world and a million
// voxels away; empty and full scenes.
#pragma once

#include "reference/common/raycast.h"

enum {
    TRAP_ONE_VOXEL,
    TRAP_EMPTY,
    TRAP_FULL,
    TRAP_FULL_UNALIGNED,
    TRAP_CHEQUERS,
    TRAP_GRAVEL,
    TRAP_DUST,
    TRAP_BLOCKS,
    TRAP_HILLS,
    TRAP_LONG,
    TRAP_SCENE_COUNT
};

enum { TRAP_CAMERA_COUNT = 96 };

struct trap_recipe {
    int size[3];
    bool (*is_solid)(int x, int y, int z);
};

// The scenes have no colours; release them with trap_scene_release.
struct voxels trap_scene(int index);
struct voxels trap_scene_from(const struct trap_recipe *recipe);
void trap_scene_release(struct voxels *voxels);
// A few hundred rays. Its `forward` need not be of unit length.
struct camera trap_camera(const struct voxels *voxels, int index);
// Fails the test, and names the first ray that differs, unless the hits are the same bits.
void assert_same_hits(const struct camera *camera, const struct hit *expected,
                      const struct hit *found, const char *what);
