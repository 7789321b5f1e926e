// Exclusive prefix sums, across a warp and across an array in device memory, and a warp's union.
#pragma once

#include "kernels/common/cuda.cuh"

// The sum of `value` over the lanes before this one. The whole warp calls it.
template <typename number> static __device__ __forceinline__ number warp_sum_before(number value) {
    number sum = value;
    for (int reach = 1; reach < 32; reach *= 2) {
        number lower = __shfl_up_sync(~0U, sum, reach);
        if (threadIdx.x % 32 >= reach)
            sum += lower;
    }
    return sum - value;
}

// The whole warp calls it.
static __device__ __forceinline__ uint32_t or_of_lanes(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(~0U, bits);
#else
    for (int reach = 1; reach < 32; reach *= 2)
        bits |= __shfl_xor_sync(~0U, bits, reach);
    return bits;
#endif
}

// Two counts of 32 bits can share a value, and be summed together.
struct scan {
    unsigned long long *values, *tile_sums;
    uint32_t count;
};

// Allocates `count` values, which is at least 1. The work grows with the square of count / 2048,
// which starts to show past about 2^24.
bool scan_prepare(scan *scan, uint32_t count, device *device, error *error);
// Replaces each value by the sum of those before it.
void scan_enqueue(const scan *scan, cudaStream_t stream);
