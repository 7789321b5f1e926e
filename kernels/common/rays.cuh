// What the CUDA kernels that cast rays share.
#pragma once

#include "kernels/common/rays.h"

// Three whole words, where a struct of half-words would be held and stored piece by piece.
static __device__ __forceinline__ uint3 hit_words(struct hit hit) {
    return make_uint3(hit.x | (uint32_t)hit.y << 16, hit.z | (uint32_t)hit.face << 16,
                      __float_as_uint(hit.t));
}
