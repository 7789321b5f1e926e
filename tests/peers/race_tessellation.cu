// `cuda` against the card's own tessellator, and against the rate at which memory can be filled.
#include "kernels/common/cuda.cuh"

extern "C" {
#include "tests/peers/race.h"
}

#include <math.h>
#include <stdio.h>

enum { FILL_THREADS = 256, FILL_BYTE = 0x3C };
static const uint32_t FILL_WORD = FILL_BYTE * 0x01010101U;

static __global__ void fill(uint4 *output, size_t count) {
    size_t i = (size_t)blockIdx.x * FILL_THREADS + threadIdx.x;
    if (i < count)
        output[i] = {FILL_WORD, FILL_WORD, FILL_WORD, FILL_WORD};
}

static size_t vectors_in(const problem *problem) {
    return problem->output.bytes / sizeof(uint4);
}

static void *keep_problem(const problem *problem, device *, metrics *, error *) {
    return (void *)problem;
}

static void launch_fill(void *state, void *output, void *stream) {
    size_t count = vectors_in((const problem *)state);
    fill<<<blocks_for(count, FILL_THREADS), FILL_THREADS, 0, (cudaStream_t)stream>>>(
        (uint4 *)output, count);
}

static void launch_memset(void *state, void *output, void *stream) {
    cudaMemsetAsync(output, FILL_BYTE, vectors_in((const problem *)state) * sizeof(uint4),
                    (cudaStream_t)stream);
}

static void keep_nothing(void *) {
}

static bool is_filled(const problem *problem, const void *found, metrics *) {
    for (size_t i = 0; i < 4 * vectors_in(problem); i++)
        if (((const uint32_t *)found)[i] != FILL_WORD)
            return false;
    return true;
}

// The faster of two ways to fill as many bytes as the mesh has.
static double fastest_fill_s(const char *settings) {
    const variant_ops by_kernel = {keep_problem, launch_fill, NULL, keep_nothing};
    const variant_ops by_memset = {keep_problem, launch_memset, NULL, keep_nothing};
    const peer peers[] = {{"16-byte stores", BACKEND_CUDA, &by_kernel, is_filled},
                          {"cudaMemset", BACKEND_CUDA, &by_memset, is_filled}};
    double fastest = INFINITY;
    for (const peer &peer : peers)
        fastest = fmin(fastest, race_peer("tessellation", &peer, settings).median_s);
    return fastest;
}

static void race_opengl(double cuda_rate) {
    device_info gpu;
    error why_not;
    if (!device_find("gpu", &gpu, &why_not) || !backend_available(BACKEND_GL, &gpu, &why_not)) {
        printf("The race against OpenGL is skipped: %s\n", why_not.message);
        return;
    }
    double tessellated = race_variant("tessellation", "gl-tess", "").rate;
    race_figure("tessellation gl-tess, landscape, G triangles/s", tessellated / 1e9);
    race_at_least("tessellation cuda / gl-tess, landscape", cuda_rate / tessellated, 40);
    race_figure("tessellation gl-tess / gl-vbo with shared vertices",
                tessellated / race_variant("tessellation", "gl-vbo", "").rate);
    race_figure("tessellation gl-tess / gl-vbo with independent vertices",
                tessellated / race_variant("tessellation", "gl-vbo", "vertices=independent").rate);
}

int main(void) {
    if (!race_has_gpu())
        return EXIT_SUCCESS;
    double drawn = race_variant("tessellation", "cuda", "").rate;
    race_at_least("tessellation cuda, landscape, G triangles/s", drawn / 1e9, 65);
    race_at_most("tessellation cuda, landscape at level 16, us",
                 race_variant("tessellation", "cuda", "level=16").median_s * 1e6, 59);
    race_at_most("tessellation cuda, landscape at level 4, us",
                 race_variant("tessellation", "cuda", "level=4").median_s * 1e6, 45);
    race_figure("tessellation cuda, landscape on the triangle domain, G triangles/s",
                race_variant("tessellation", "cuda", "domain=triangle").rate / 1e9);
    race_figure("tessellation cuda, city, G triangles/s",
                race_variant("tessellation", "cuda", "scene=city").rate / 1e9);
    double mesh_s = race_variant("tessellation", "cuda", "output=mesh").median_s;
    race_at_least("tessellation cuda, mesh / write bandwidth",
                  fastest_fill_s("output=mesh") / mesh_s, 0.8);
    race_opengl(drawn);
    return EXIT_SUCCESS;
}
