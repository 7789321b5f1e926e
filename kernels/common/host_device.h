// For code that is compiled both as C and as CUDA.
#pragma once

#ifdef __CUDACC__
#define HOST_DEVICE static __host__ __device__ __forceinline__
// Kept out of line, so that a rare path takes no registers from the common one.
#define HOST_DEVICE_RARE static __host__ __device__ __noinline__ __attribute__((unused))
// Around what C defines and CUDA calls, or the other way round.
#define BEGIN_C_LINKAGE extern "C" {
#define END_C_LINKAGE }
#else
#define HOST_DEVICE static inline __attribute__((always_inline))
#define HOST_DEVICE_RARE static inline
#define BEGIN_C_LINKAGE
#define END_C_LINKAGE
#endif

#ifdef __CUDA_ARCH__
#define KEEP_ROLLED _Pragma("unroll 1")
// Loads from memory that no thread writes during the kernel.
#define READ_ONLY(pointer) __ldg(pointer)
// Hides how a 32-bit integer came about, so that it is neither worked out again nor held twice.
#define KEEP_IN_REGISTER(variable) asm volatile("" : "+r"(variable))
#else
#define KEEP_ROLLED
#define READ_ONLY(pointer) (*(pointer))
#define KEEP_IN_REGISTER(variable) ((void)0)
#endif
