#include "kernels/variant.h"

#include "kernels/svo/voxel_boxes.h"
#include "reference/svo/svo.h"

NEEDS_CUDA extern const struct variant_ops svo_leap_ops, svo_tree64_ops, svo_stack_ops,
    svo_persistent_ops;
extern const struct variant_ops svo_cpu_ops;

// A structure's size is known only once it is built; the built-in scenes' stay under this.
static uint64_t structure_bytes(const void *params) {
    return 2 * scene_memory_estimate(&((const struct svo_params *)params)->scene);
}

static uint64_t leap_bytes(const void *params) {
    uint64_t bytes = structure_bytes(params);
    return bytes + (bytes < VOXEL_BOX_BYTES_MOST ? bytes : VOXEL_BOX_BYTES_MOST);
}

static const struct variant rows[] = {
    {.name = "leap",
     .backend = BACKEND_CUDA,
     .summary = "a grid in which each empty cell names a large empty box to leap out of; no stack",
     .check = CHECK_EXACT,
     .extra_bytes = leap_bytes,
     .ops = &svo_leap_ops},
    {.name = "tree64",
     .backend = BACKEND_CUDA,
     .summary = "two octree levels to a node, with a 64-bit mask; leaps empty 2×2×2 groups",
     .check = CHECK_EXACT,
     .extra_bytes = structure_bytes,
     .ops = &svo_tree64_ops},
    {.name = "stack",
     .backend = BACKEND_CUDA,
     .summary = "the classic octree: compact child descriptors, and a stack of ancestors",
     .check = CHECK_EXACT,
     .extra_bytes = structure_bytes,
     .ops = &svo_stack_ops},
    {.name = "persistent",
     .backend = BACKEND_CUDA,
     .summary = "the classic octree, with resident warps that take tiles from a work queue",
     .check = CHECK_EXACT,
     .extra_bytes = structure_bytes,
     .ops = &svo_persistent_ops},
    {.name = "cpu",
     .backend = BACKEND_CPU,
     .summary = "the leap grid on every CPU core",
     .check = CHECK_EXACT,
     .extra_bytes = leap_bytes,
     .ops = &svo_cpu_ops},
};

const struct variant_list svo_variants = {rows, COUNT_OF(rows)};
