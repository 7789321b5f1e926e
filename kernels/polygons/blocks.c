#include "kernels/polygons/blocks.h"

#include <stdlib.h>

static bool share_a_brick(struct primitive one, struct primitive other) {
    return ((one.voxel[0] ^ other.voxel[0]) | (one.voxel[1] ^ other.voxel[1]) |
            (one.voxel[2] ^ other.voxel[2])) < BRICK_SIDE;
}

static struct packed_primitive pack(const struct block *block, struct primitive primitive) {
    bool is_high = primitive.face & 1;
    return (struct packed_primitive){
        (primitive.voxel[0] + (primitive.face == FACE_X_HIGH) - block->low[0]) & 15,
        (primitive.voxel[1] + (primitive.face == FACE_Y_HIGH) - block->low[1]) & 15,
        (primitive.voxel[2] + (primitive.face == FACE_Z_HIGH) - block->low[2]) & 15,
        is_high ? primitive.high : primitive.wide,
        is_high ? primitive.wide : primitive.high,
        primitive.face};
}

// Packs the primitives from `first` to the end of its brick.
static struct block pack_block(const struct surface_mesh *mesh, size_t first,
                               struct packed_primitive *packed) {
    const struct primitive *own = mesh->primitives + first;
    struct block block = {(uint32_t)first, .low = {UINT16_MAX, UINT16_MAX, UINT16_MAX}};
    size_t count = 0;
    for (; first + count < mesh->count && share_a_brick(own[0], own[count]); count++) {
        struct primitive primitive = own[count];
        const int reaches[3] = {1, primitive.wide, primitive.high};
        for (int axis = 0; axis < 3; axis++) {
            int end = primitive.voxel[axis] + reaches[(axis + 3 - primitive.face / 2) % 3];
            block.low[axis] = (uint16_t)least(block.low[axis], primitive.voxel[axis]);
            block.high[axis] = (uint16_t)greatest(block.high[axis], end);
        }
        block.ends[primitive.face]++;
    }
    for (int face = 1; face <= FACE_SPLAT; face++)
        block.ends[face] += block.ends[face - 1];
    for (size_t i = 0; i < count; i++)
        packed[first + i] = pack(&block, own[i]);
    return block;
}

// A clip coordinate is rounded three times, and a splat's once more.
static void bound_rounding(const struct polygons_inputs *inputs, struct block_mesh *mesh) {
    for (int i = 0; i < 4; i++) {
        const float *row = inputs->view.rows[i];
        float largest = fabsf(row[3]) + (i <= CLIP_Y ? inputs->splat_reach : 0);
        for (int axis = 0; axis < 3; axis++)
            largest += fabsf(row[axis]) * (float)inputs->voxels.size[axis];
        mesh->rounding[i] = 4 * 0x1p-24F * largest;
    }
}

static void span_depths(const struct polygons_inputs *inputs, struct block_mesh *mesh) {
    const struct camera *camera = &inputs->camera;
    float nearest = 0, farthest = 0, eye = 0;
    for (int axis = 0; axis < 3; axis++) {
        float across = camera->forward[axis] * (float)inputs->voxels.size[axis];
        nearest += lesser(across, 0);
        farthest += greater(across, 0);
        eye += camera->forward[axis] * camera->eye[axis];
    }
    nearest = greater(nearest, eye);
    float span = greater(farthest - nearest, 1);
    for (int axis = 0; axis < 3; axis++)
        mesh->share_of_depth[axis] = camera->forward[axis] / span;
    mesh->share_of_depth[3] = -nearest / span;
}

bool block_mesh_upload(const struct problem *problem, struct device *device,
                       struct block_mesh *mesh, struct metrics *metrics, struct error *error) {
    const struct polygons_inputs *inputs = problem->inputs;
    const struct polygons_params *params = problem->params;
    *mesh = (struct block_mesh){.has_splats = params->method == MESHING_SPLATS,
                                .viewer = viewer_of(inputs)};
    bound_rounding(inputs, mesh);
    span_depths(inputs, mesh);

    double start = monotonic_seconds();
    // An empty scene has one empty block.
    size_t first = 0, capacity = 0, packed_count = inputs->mesh.count ? inputs->mesh.count : 1;
    struct packed_primitive *packed = allocate(packed_count, sizeof *packed);
    struct block *blocks = NULL;
    do {
        blocks = make_room(blocks, mesh->block_count, &capacity, sizeof *blocks);
        blocks[mesh->block_count] = pack_block(&inputs->mesh, first, packed);
        first += blocks[mesh->block_count++].ends[FACE_SPLAT];
    } while (first < inputs->mesh.count);
    size_t packed_bytes = packed_count * sizeof *packed;
    size_t block_bytes = mesh->block_count * sizeof *blocks;
    metrics_set(metrics, "build_s", monotonic_seconds() - start);
    metrics_set(metrics, "blocks", mesh->block_count);
    metrics_set(metrics, "structure_bytes", (double)(packed_bytes + block_bytes));

    bool is_uploaded = (mesh->primitives = device_upload(device, "packed primitives", packed,
                                                         packed_bytes, error)) &&
                       (mesh->blocks = device_upload(device, "blocks", blocks, block_bytes, error));
    free(packed);
    free(blocks);
    return is_uploaded;
}
