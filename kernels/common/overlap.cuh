// From compute capability 9.0, a kernel can start while the one before it in the stream still runs.
// On older cards the same code runs them one after the other.
#pragma once

#include "kernels/common/cuda.cuh"

// The next kernel may start once every block of this one has called this, or has ended.
static __device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// Returns when the kernel before has ended, and what it wrote can be read.
static __device__ __forceinline__ void wait_for_kernel_before() {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

// For a kernel that calls wait_for_kernel_before.
template <typename... parameters>
static inline void enqueue_early(void (*kernel)(parameters...), dim3 blocks, dim3 threads,
                                 size_t shared_bytes, cudaStream_t stream,
                                 const parameters &...arguments) {
    // A new card may be running code that was compiled for an old one, which does not wait.
    cudaFuncAttributes compiled = {};
    cudaFuncGetAttributes(&compiled, kernel);
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {blocks, threads, shared_bytes,
                                 stream, &early,  compiled.ptxVersion >= 90};
    cudaLaunchKernelEx(&config, kernel, arguments...);
}
