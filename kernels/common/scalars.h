// Minima, maxima, reciprocals, rounding and bit casts, for C and CUDA alike.
#pragma once

#include "kernels/common/host_device.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

// Adding this rounds a small float to an integer, which then stands in the sum's low bits.
#define ROUNDER 0x1.8p23F
enum { ROUNDER_BITS = 0x4B400000 };

HOST_DEVICE int least(int a, int b) {
    return a < b ? a : b;
}

HOST_DEVICE int greatest(int a, int b) {
    return a > b ? a : b;
}

// -1 for 0. Written with __clz, it would sometimes take two more instructions.
HOST_DEVICE int highest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
    int place;
    asm("bfind.u32 %0, %1;" : "=r"(place) : "r"(bits));
    return place;
#else
    return bits ? 31 - __builtin_clz(bits) : -1;
#endif
}

// Neither may be NaN. A host compiler cannot know that, and would call fminf.
HOST_DEVICE float lesser(float a, float b) {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return a < b ? a : b;
#endif
}

HOST_DEVICE float greater(float a, float b) {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a > b ? a : b;
#endif
}

// 1 / x, correctly rounded, for magnitudes from 2^-125 to 2^125. These are the steps of CUDA's own
// division, without its branch for the other numbers.
HOST_DEVICE float reciprocal_of(float x) {
#ifdef __CUDA_ARCH__
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return fmaf(estimate, fmaf(-x, estimate, 1), estimate);
#else
    return 1 / x;
#endif
}

HOST_DEVICE float bits_as_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

HOST_DEVICE uint32_t float_as_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}
