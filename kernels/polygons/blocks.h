// The mesh in blocks, each the primitives that start in one brick, and the tests that dismiss a
// whole block. No test dismisses one that could change a pixel, so the answer stays exact.
#pragma once

#include "kernels/polygons/quad.h"

BEGIN_C_LINKAGE
#include "kernels/variant.h"
END_C_LINKAGE

// Blocks are drawn in this many shells, from the nearest to the farthest.
enum { SHELL_COUNT = 32 };
// On a GPU they are drawn in patches. A shell has room to cover the screen 64 times with small
// ones.
enum { SMALL_PATCH_BITS = 5, PIXELS_TO_A_SPARE = (1 << 2 * SMALL_PATCH_BITS) / 64 };

struct __attribute__((aligned(16))) block {
    uint32_t first;
    uint16_t ends[FACE_SPLAT + 1]; // of each face's primitives, counted from `first`
    uint16_t low[3], high[3];      // the box around them
};

struct __attribute__((aligned(4))) packed_primitive {
    uint32_t x : 4, y : 4, z : 4;    // of its first corner, from its block's `low`
    uint32_t second : 6, fourth : 6; // how far those corners are from the first
    uint32_t : 5, face : 3;
};

struct block_mesh {
    const struct block *blocks;
    const struct packed_primitive *primitives;
    uint32_t block_count;
    bool has_splats;
    struct viewer viewer;
    float rounding[4];       // the most that a clip coordinate within the scene is off by
    float share_of_depth[4]; // a linear function: 0 at the scene's nearest point, 1 at its farthest
};

// Where a block may draw, and how near. No pixel is as near as a block that may need clipping.
struct footprint {
    uint16_t left, top, right, bottom;
    float depth;
};

// The primitives of a block that may be turned to the eye: all but a gap for each axis.
struct front {
    int count, gap_starts[3], gap_lengths[3];
};

BEGIN_C_LINKAGE
bool block_mesh_upload(const struct problem *problem, struct device *device,
                       struct block_mesh *mesh, struct metrics *metrics, struct error *error);
END_C_LINKAGE

HOST_DEVICE struct front front_of(const struct viewer *viewer, const struct block *block) {
    struct front front = {block->ends[FACE_SPLAT], {0}, {0}};
    for (int axis = 0, start = 0; axis < 3; start = block->ends[2 * axis++ + 1]) {
        bool shows_low = viewer->eye[axis] < (float)(block->high[axis] - 1);
        bool shows_high = viewer->eye[axis] > (float)(block->low[axis] + 1);
        int middle = block->ends[2 * axis];
        front.gap_starts[axis] = shows_low ? middle : start;
        front.gap_lengths[axis] =
            (shows_high ? middle : block->ends[2 * axis + 1]) - front.gap_starts[axis];
        front.count -= front.gap_lengths[axis];
    }
    return front;
}

// The position in the mesh of the nth primitive of the front.
HOST_DEVICE uint32_t position_of(const struct block *block, const struct front *front, int nth) {
    for (int axis = 0; axis < 3; axis++)
        nth += nth >= front->gap_starts[axis] ? front->gap_lengths[axis] : 0;
    return block->first + (uint32_t)nth;
}

HOST_DEVICE struct primitive unpack(const struct block *block, struct packed_primitive packed) {
    bool is_high = packed.face & 1;
    struct primitive primitive = {
        {(uint16_t)(block->low[0] + packed.x - (packed.face == FACE_X_HIGH)),
         (uint16_t)(block->low[1] + packed.y - (packed.face == FACE_Y_HIGH)),
         (uint16_t)(block->low[2] + packed.z - (packed.face == FACE_Z_HIGH))},
        (uint16_t)packed.face,
        (uint16_t)(is_high ? packed.fourth : packed.second),
        (uint16_t)(is_high ? packed.second : packed.fourth)};
    return primitive;
}

HOST_DEVICE int shell_of(const struct block_mesh *mesh, const struct block *block) {
    float centre[3];
    for (int axis = 0; axis < 3; axis++)
        centre[axis] = (float)(block->low[axis] + block->high[axis]) / 2;
    // Near shells are thinner, since they hide more.
    float share = sqrtf(greater(transform_row(mesh->share_of_depth, centre), 0));
    return (int)lesser(share * SHELL_COUNT, SHELL_COUNT - 1);
}

// The first pixel whose centre is not before a place, within the screen.
HOST_DEVICE uint16_t pixel_from(float subpixels, int size) {
    return (uint16_t)lesser(greater(ceilf(subpixels / RASTER_SUBPIXELS - 0.5F), 0), (float)size);
}

// False if the block is off the screen, between its pixels, behind the eye or turned away.
//
// Rounding keeps a clip coordinate monotonic along each axis, so the box's corners bound w and
// depth exactly. They bound x / w and y / w but for `slack`, which covers the rounding of both a
// corner and a vertex.
HOST_DEVICE bool find_footprint(const struct block_mesh *mesh, const struct raster_view *view,
                                uint32_t number, struct footprint *footprint) {
    const struct block block = mesh->blocks[number];
    const float splat_reach = mesh->has_splats ? mesh->viewer.splat_reach : 0;
    struct clip_point low = {INFINITY, INFINITY, INFINITY, INFINITY};
    struct clip_point high = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    const float width = (float)(view->width * RASTER_SUBPIXELS);
    const float height = (float)(view->height * RASTER_SUBPIXELS);
    // How far the box comes inside the planes through the screen's left, top, right and bottom.
    // These dismiss a block beside the eye, whose x / w and y / w have no bounds.
    float inward[4] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    for (int corner = 0; corner < 8; corner++) {
        float point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = corner >> axis & 1 ? block.high[axis] : block.low[axis];
        struct clip_point at = to_clip(view, point);
        inward[0] = greater(inward[0], at.x), inward[1] = greater(inward[1], at.y);
        inward[2] = greater(inward[2], fmaf(width, at.w, -at.x));
        inward[3] = greater(inward[3], fmaf(height, at.w, -at.y));
        float scale = reciprocal_of(greater(at.w, 0x1p-20F));
        low.x = lesser(low.x, (at.x - splat_reach) * scale);
        low.y = lesser(low.y, (at.y - splat_reach) * scale);
        high.x = greater(high.x, (at.x + splat_reach) * scale);
        high.y = greater(high.y, (at.y + splat_reach) * scale);
        low.depth = lesser(low.depth, at.depth), high.depth = greater(high.depth, at.depth);
        low.w = lesser(low.w, at.w), high.w = greater(high.w, at.w);
    }
    float rounding = greater(mesh->rounding[CLIP_X], mesh->rounding[CLIP_Y]);
    float margin = splat_reach + 4 * (rounding + greater(width, height) * mesh->rounding[CLIP_W]);
    if (lesser(lesser(inward[0], inward[1]), lesser(inward[2], inward[3])) < -margin ||
        low.depth > high.w || front_of(&mesh->viewer, &block).count == 0)
        return false;
    struct footprint anywhere = {0, 0, (uint16_t)view->width, (uint16_t)view->height, INFINITY};
    *footprint = anywhere;
    if (high.depth > low.w || low.w < 8 * mesh->rounding[CLIP_W])
        return true;

    float farthest = greater(greater(-low.x, high.x), greater(-low.y, high.y));
    float slack =
        3 * (rounding + farthest * mesh->rounding[CLIP_W]) / low.w + farthest * 0x1p-20F + 2;
    footprint->left = pixel_from(low.x - slack, view->width);
    footprint->top = pixel_from(low.y - slack, view->height);
    footprint->right = pixel_from(high.x + slack, view->width);
    footprint->bottom = pixel_from(high.y + slack, view->height);
    // The factor covers the rounding in a pixel's depth.
    if (farthest + slack < RASTER_GUARD)
        footprint->depth = high.depth / low.w * (1 + 0x1p-19F);
    return footprint->left < footprint->right && footprint->top < footprint->bottom;
}

HOST_DEVICE bool may_need_clipping(const struct footprint *footprint) {
    return footprint->depth >= 1;
}

// Other threads are drawing meanwhile, but a pixel only ever comes nearer.
HOST_DEVICE float depth_so_far(const unsigned long long *pixel) {
#ifdef __CUDA_ARCH__
    return __ldcg((const float *)pixel + 1);
#else
    return bits_as_float((uint32_t)(__atomic_load_n(pixel, __ATOMIC_RELAXED) >> 32));
#endif
}
