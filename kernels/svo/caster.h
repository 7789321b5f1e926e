// All that a launch reads, and the whole of one pixel's work, for the host and the GPU alike.
#pragma once

#include "kernels/svo/leap_walk.h"
#include "kernels/svo/ray_source.h"
#include "kernels/svo/tree_walk.h"

// A leap method is named for the side of the smallest cube that stores a box. From METHOD_LEAP_4 on
// they are in the order of their subtrees' depth.
enum method {
    METHOD_OCTREE,
    METHOD_TREE64,
    METHOD_LEAP_1,
    METHOD_LEAP_4,
    METHOD_LEAP_16,
    METHOD_LEAP_64
};

struct caster {
    enum method method;
    float size[3];
    struct ray_source source;
    struct tree tree;
    struct leap_grid grid; // for the leap methods
};

// Whether the ray hits a voxel, where it then leaves the cursor. `method` is the caster's, as a
// constant. `ancestors` and `stride` are as for tree_walk.
HOST_DEVICE bool cast_ray(const struct caster *caster, enum method method, struct ray ray,
                          struct cursor *cursor, uint32_t *ancestors, uint32_t stride,
                          uint32_t *steps) {
    if (!cursor_start(cursor, ray, caster->size))
        return false;
    if (method == METHOD_LEAP_1)
        return leap_walk_boxes(&caster->grid, cursor, steps);
    if (method >= METHOD_LEAP_4)
        return leap_walk_subtrees(&caster->grid, &caster->tree, method - METHOD_LEAP_1, cursor,
                                  steps);
    return tree_walk(&caster->tree, method == METHOD_OCTREE ? OCTREE_BITS : TREE64_BITS, cursor,
                     ancestors, stride, steps);
}
