// What the CUDA variants of `screen` share, and the tuned variant's effects.
#pragma once

#include "kernels/common/raster.cuh"
#include "kernels/screen/arithmetic.h"

// Also reports the card's nominal bandwidth.
bool screen_cuda_prepare(screen_pass *pass, const problem *problem, size_t scratch_bytes,
                         device *device, metrics *metrics, error *error);

// As a kernel's parameter, it is read through the constant cache.
struct occlusion_plan {
    screen_offset offsets[OCCLUSION_TURNS][OCCLUSION_SAMPLES];
    int processors;
};

// Four neighbouring texels of the height map: the left ones, and the steps to the right ones.
struct __align__(16) relief_patch {
    float top, top_step, bottom, bottom_step;
};

bool occlusion_prepare(occlusion_plan *plan, const screen_tables &tables, error *error);
const relief_patch *relief_upload(const screen_tables &tables, device *device, error *error);

size_t occlusion_scratch_bytes(int width, int height);
size_t silhouettes_scratch_bytes(int width, int height);

void normals_enqueue(const screen_pass &pass, screen_normal *normals, cudaStream_t stream);
void occlusion_enqueue(const screen_pass &pass, const occlusion_plan &plan, uint32_t *colours,
                       cudaStream_t stream);
void displacement_enqueue(screen_pass pass, const relief_patch *relief, unsigned long long *pixels,
                          cudaStream_t stream);
void silhouettes_enqueue(const screen_pass &pass, uint32_t *colours, cudaStream_t stream);
void softening_enqueue(const screen_pass &pass, uint32_t *colours, cudaStream_t stream);

// The least float. A GPU works on its multiples at full speed, and their bits are whole numbers. So
// a product that lands among them is rounded, and is a float and an integer at once.
constexpr float TINY = 0x1p-149F;

// That many times TINY, for a number below 2^24.
static __device__ __forceinline__ float as_tiny(uint32_t number) {
    return bits_as_float(number);
}

// Wrong in the last bit at most.
static __device__ __forceinline__ float rough_reciprocal(int number) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"((float)number));
    return estimate;
}
