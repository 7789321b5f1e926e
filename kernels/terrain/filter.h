// The kernels' filters of `terrain`, for C and CUDA alike. They follow the rule at the top of
// reference/terrain/field.c, and share no code with it. `taps` is always a constant.
#pragma once

#include "kernels/common/rays.h"
#include "kernels/common/scalars.h"

BEGIN_C_LINKAGE
#include "reference/terrain/terrain.h"
END_C_LINKAGE

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// On a GPU, a byte needs no conversion: as the bits of a float it is byte × 2^-149, and subnormal
// numbers cost nothing there. Two powers of two, in the first weights and in the result, undo that
// and change no rounding.
#ifdef __CUDA_ARCH__
#define RAW_WEIGHT_SCALE 0x1p120F
#define RAW_RESULT_SCALE 0x1p29F
#else
#define RAW_WEIGHT_SCALE 1.0F
#define RAW_RESULT_SCALE 1.0F
#endif

HOST_DEVICE float raw_value(uint32_t byte) {
#ifdef __CUDA_ARCH__
    return __uint_as_float(byte);
#else
    return (float)byte;
#endif
}

HOST_DEVICE float raw_byte(uint32_t word, int index) {
#ifdef __CUDA_ARCH__
    return raw_value(__byte_perm(word, 0, 0x4440 + index));
#else
    return raw_value(word >> 8 * index & 0xFF);
#endif
}

// A coordinate on a grid. `cell` is GRID_BIAS too high, which is a multiple of every period.
struct grid_place {
    uint32_t cell;
    float whole, fraction;
};
#define GRID_BIAS 0x4B000000U

#define UNSHIFTED 0x1p23F

// `scale` is a power of two, and the coordinate is not negative. `shift` is UNSHIFTED and a whole
// number, which is added to the cell.
HOST_DEVICE struct grid_place locate(float coordinate, float scale, float shift) {
    struct grid_place place;
#ifdef __CUDA_ARCH__
    // Conversions run at an eighth of the rate of additions.
    float biased = __fmaf_rd(coordinate, scale, shift);
    place.cell = __float_as_uint(biased);
    place.whole = biased - shift;
#else
    place.cell = (int)(coordinate * scale) + (int)(shift - UNSHIFTED) + GRID_BIAS;
    place.whole = floorf(coordinate * scale);
#endif
    place.fraction = fmaf(coordinate, scale, -place.whole);
    return place;
}

struct weights {
    float of[4];
};

HOST_DEVICE struct weights weights_at(int taps, float after, float scale) {
    float before = 1 - after;
    float after_squared = after * after, before_squared = before * before;
    struct weights linear = {{fmaf(after, -scale, scale), after * scale, 0, 0}};
    struct weights cubic = {{
        before_squared * before * (scale * (1.0F / 6)),
        fmaf(after_squared, fmaf(after, scale / 2, -scale), scale * (2.0F / 3)),
        fmaf(before_squared, fmaf(before, scale / 2, -scale), scale * (2.0F / 3)),
        after_squared * after * (scale * (1.0F / 6)),
    }};
    return taps == 2 ? linear : cubic;
}

// Blends each run of `taps` values into one. Values are ordered with z fastest, then y, so three
// of these filter a cube.
HOST_DEVICE void collapse(int taps, struct weights weights, const float *values, int runs,
                          float *sums) {
    UNROLLED
    for (int run = 0; run < runs; run++) {
        float sum = weights.of[0] * values[run * taps];
        UNROLLED
        for (int tap = 1; tap < taps; tap++)
            sum = fmaf(weights.of[tap], values[run * taps + tap], sum);
        sums[run] = sum;
    }
}

HOST_DEVICE int tap_index(int taps, int x, int y, int z) {
    return (x * taps + y) * taps + z;
}

HOST_DEVICE float centred(float level, bool is_raw) {
    return fmaf(level, is_raw ? RAW_RESULT_SCALE : 1, -TERRAIN_MIDDLE);
}

// In levels over the middle one, as is filter_texture.
HOST_DEVICE float filter_cube(int taps, const float *values, bool are_raw,
                              const struct grid_place at[3]) {
    float plane[16], line[4], value;
    collapse(taps, weights_at(taps, at[2].fraction, are_raw ? RAW_WEIGHT_SCALE : 1), values,
             taps * taps, plane);
    collapse(taps, weights_at(taps, at[1].fraction, 1), plane, taps, line);
    collapse(taps, weights_at(taps, at[0].fraction, 1), line, 1, &value);
    return centred(value, are_raw);
}

HOST_DEVICE void gather_bytes(int taps, const uint8_t *first, uint32_t row, uint32_t layer,
                              bool as_raw, float *values) {
    int rows = taps * taps;
    UNROLLED
    for (int i = 0; i < rows; i++) {
        const uint8_t *bytes = first + (i / taps * layer + i % taps * row);
        UNROLLED
        for (int x = 0; x < taps; x++) {
            uint32_t byte = READ_ONLY(bytes + x);
            values[tap_index(taps, x, i % taps, i / taps)] = as_raw ? raw_value(byte) : (float)byte;
        }
    }
}

#ifdef __CUDACC__
// A texture's value in levels. For a B-spline, each pair of taps is one linear fetch from between
// them, so eight fetches stand for 64 (Sigg and Hadwiger). `first` is the first tap's texel.
static __device__ __forceinline__ float filter_texture(int taps, unsigned long long texture,
                                                       const float first[3],
                                                       const struct grid_place at[3]) {
    if (taps == 2)
        return fmaf(tex3D<float>(texture, first[0] + 0.5F + at[0].fraction,
                                 first[1] + 0.5F + at[1].fraction,
                                 first[2] + 0.5F + at[2].fraction),
                    255, -TERRAIN_MIDDLE);
    float shares[3][2], places[3][2], sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        struct weights weights = weights_at(4, at[axis].fraction, 1);
        for (int pair = 0; pair < 2; pair++) {
            shares[axis][pair] = weights.of[2 * pair] + weights.of[2 * pair + 1];
            places[axis][pair] = first[axis] + (2 * pair + 0.5F) +
                                 __fdividef(weights.of[2 * pair + 1], shares[axis][pair]);
        }
    }
    for (int i = 0; i < 8; i++) {
        int x = i & 1, y = i >> 1 & 1, z = i >> 2;
        sum = fmaf(shares[0][x] * shares[1][y] * shares[2][z],
                   tex3D<float>(texture, places[0][x], places[1][y], places[2][z]), sum);
    }
    return fmaf(sum, 255, -TERRAIN_MIDDLE);
}
#endif
