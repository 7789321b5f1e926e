#include "reference/scene/voxels.h"

#include <stdlib.h>

uint32_t voxels_colour(const struct voxels *voxels, int x, int y, int z) {
    return voxels->colours->at(voxels->colours, x, y, z);
}

struct voxels voxels_share(struct voxels *voxels) {
    if (!voxels->owners)
        voxels->owners = duplicate(&(int){1}, sizeof(int));
    __atomic_add_fetch(voxels->owners, 1, __ATOMIC_SEQ_CST);
    return *voxels;
}

void voxels_release(struct voxels *voxels) {
    if (voxels->owners && __atomic_sub_fetch(voxels->owners, 1, __ATOMIC_SEQ_CST) > 0)
        *voxels = (struct voxels){0};
    free(voxels->owners);
    if (voxels->colours)
        voxels->colours->release(voxels->colours);
    free(voxels->slots);
    free(voxels->chunks);
    free(voxels->bricks);
    *voxels = (struct voxels){0};
}
