// The arithmetic of one sample, for every variant. It is C that is also CUDA, and has no branch
// that depends on the sample, so that a GPU thread and a SIMD lane can run it alike.
#pragma once

#include "reference/noise/noise.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif
#include <math.h>
#include <string.h>

#ifdef __CUDACC__
#define LANE static __device__ __forceinline__
#define HOST_LANE static inline
#define UNROLLED _Pragma("unroll")
#else
// Sanitizers stop loops from vectorising, and the many tests that run noise would take ten times as
// long. ASan still checks this code where a caller without the mark inlines it.
#define UNSANITIZED __attribute__((no_sanitize("address", "undefined")))
#define LANE static inline __attribute__((always_inline)) UNSANITIZED
#define HOST_LANE LANE
#define UNROLLED _Pragma("GCC unroll 4")
#endif

struct gradient {
    float x, y, z;
};

// A GPU looks up Perlin's gradients whole. The tables hold two periods, so that a sum of two bytes
// needs no wrapping. SIMD lanes load slowly, and work the gradients out from the permutation.
#ifdef __CUDACC__
// Eight bytes, since scattered loads of sixteen wait for the banks of shared memory.
struct __align__(8) packed_gradient {
    float x;
    __half2 yz;
};

struct __align__(16) perlin_tables {
    struct packed_gradient gradients[512]; // of the permuted index
    uint32_t permutation[512];
};
typedef struct perlin_tables lattice_tables;
#else
typedef int32_t lattice_tables;
#endif

// One octave's gradients. Callers make `algorithm` a constant, and the other cases fold away.
struct lattice {
    int algorithm;
    uint32_t salt;
    const lattice_tables *tables;
};

LANE struct lattice lattice_of(int algorithm, uint32_t seed, uint32_t octave,
                               const lattice_tables *tables) {
    uint32_t octave_salt = algorithm == NOISE_PERLIN2002 ? 0 : (octave + 1) * NOISE_OCTAVE_FACTOR;
    struct lattice lattice = {algorithm, seed * NOISE_SEED_FACTOR + octave_salt, tables};
    return lattice;
}

LANE double first_amplitude(int algorithm) {
    if (algorithm == NOISE_PERLIN2002)
        return 1;
    return algorithm == NOISE_SIMPLEX ? NOISE_SIMPLEX_SCALE : NOISE_GRADIENT_SCALE;
}

// A key is one axis's share of a corner's hash. The next cell's key is one stride on.
LANE uint32_t key_stride(struct lattice lattice, int axis) {
    const uint32_t factors[3] = {NOISE_AXIS_FACTORS};
    return lattice.algorithm == NOISE_PERLIN2002 ? 1 : factors[axis];
}

LANE uint32_t key_of(struct lattice lattice, int axis, uint32_t cell) {
    if (lattice.algorithm == NOISE_PERLIN2002)
        return (cell + (lattice.salt >> 8 * (axis + 1))) & 255;
    return cell * key_stride(lattice, axis) + lattice.salt;
}

// Keeps the sign and the fraction, under the exponent of 0.5.
LANE float component_from_bits(uint32_t bits) {
#ifdef __CUDA_ARCH__
    // With two literals, the compiler would spend two instructions on this.
    asm("lop3.b32 %0, %0, 0x807FFFFF, 0x3F000000, 0xEA;" : "+r"(bits));
#else
    bits = (bits & 0x807FFFFFU) | 0x3F000000U;
#endif
    float component;
    memcpy(&component, &bits, sizeof component);
    return component;
}

// `column` holds one component of Perlin's 16 gradients as signed pairs of bits, from the top.
HOST_LANE float component_from_column(uint32_t column, uint32_t hash) {
    return (float)((int32_t)(column << 2 * (hash & 15)) >> 30);
}

HOST_LANE struct gradient perlin_direction(uint32_t hash) {
    struct gradient gradient = {component_from_column(0x7777004CU, hash),
                                component_from_column(0x5F007777U, hash),
                                component_from_column(0x005F5F13U, hash)};
    return gradient;
}

#ifdef __CUDACC__
LANE struct gradient perlin_gradient(const lattice_tables *tables, uint32_t x, uint32_t y,
                                     uint32_t z) {
    const uint32_t index = tables->permutation[tables->permutation[x] + y] + z;
    const struct packed_gradient found = tables->gradients[index];
    return {found.x, __low2float(found.yz), __high2float(found.yz)};
}
#else
LANE struct gradient perlin_gradient(const int32_t *permutation, uint32_t x, uint32_t y,
                                     uint32_t z) {
    int32_t hash = permutation[(int32_t)(x & 255)];
    hash = permutation[(int32_t)((hash + y) & 255)];
    return perlin_direction((uint32_t)permutation[(int32_t)((hash + z) & 255)]);
}
#endif

LANE struct gradient gradient_of(struct lattice lattice, uint32_t x, uint32_t y, uint32_t z) {
    if (lattice.algorithm == NOISE_PERLIN2002)
        return perlin_gradient(lattice.tables, x, y, z);
    const uint32_t factors[3] = {NOISE_COMPONENT_FACTORS}, hash = x ^ y ^ z;
    struct gradient gradient = {component_from_bits(hash * factors[0]),
                                component_from_bits(hash * factors[1]),
                                component_from_bits(hash * factors[2])};
    return gradient;
}

LANE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// A word whose lowest `count` bits are set; the count may lie outside 0 to 32.
LANE uint32_t low_bits(int32_t count) {
    int32_t clamped = count < 0 ? 0 : count;
    return (clamped > 31 ? UINT32_MAX : 0) | ~(UINT32_MAX << (clamped & 31));
}

// floor() for shader languages that lack it in double: clears the bits below the binary point,
// with 32-bit operations, and steps down if a negative number lost any.
LANE double soft_floor(double value) {
    uint32_t high = (uint32_t)(bits_of(value) >> 32), low = (uint32_t)bits_of(value);
    int32_t exponent = (int32_t)(high >> 20 & 0x7FF) - 1023;
    uint32_t lost_high = high & low_bits(exponent < 0 ? 31 : 20 - exponent);
    uint32_t lost_low = low & low_bits(52 - exponent);
    uint64_t kept = (uint64_t)(high ^ lost_high) << 32 | (low ^ lost_low);
    double truncated;
    memcpy(&truncated, &kept, sizeof truncated);
    return truncated - (int32_t)(high >> 31 & ((lost_high | lost_low) != 0));
}

// Added to a number under 2^51, this leaves its whole part, modulo 2^32, in the lowest bits.
#define WHOLE_NUMBER_SHIFT 0x1.8p52

// Splits a coordinate into its cell and the remainder, which can round up to 1.
LANE double split_f64(int precision, double coordinate, uint32_t *cell) {
    double whole = precision == NOISE_MIXED_SOFTFLOOR ? soft_floor(coordinate) : floor(coordinate);
    *cell = (uint32_t)bits_of(whole + WHOLE_NUMBER_SHIFT);
    return coordinate - whole;
}

// Both types get the same functions: as overloads in CUDA, and with a suffix in C.
#ifdef __CUDACC__
#define WITH_SUFFIX(name, suffix) name
#else
#define WITH_SUFFIX(name, suffix) name##suffix
#endif

#define real float
#define FUSED fmaf
#define TYPED(name) WITH_SUFFIX(name, _f32)
#include "kernels/noise/octave.inc"
#undef real
#undef FUSED
#undef TYPED

#define real double
#define FUSED fma
#define TYPED(name) WITH_SUFFIX(name, _f64)
#include "kernels/noise/octave.inc"
#undef real
#undef FUSED
#undef TYPED
