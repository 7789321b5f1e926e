// The kernels' density of `terrain`, from either source and through each way of reading it.
#pragma once

#include "kernels/terrain/filter.h"

enum reader {
    READ_PLAIN,   // byte by byte, and every octave
    READ_PACKED,  // several taps to a load, and only the octaves that can change the sign
    READ_TEXTURE, // the same octaves, filtered by the hardware
};

// Always constant, so that each way is compiled apart.
struct method {
    enum reader reader;
    bool is_volume;
    int taps;
};

struct density_field {
    struct terrain_shape shape;
    // More than an octave and those after it can add or take away; the last is 0.
    float swing[TERRAIN_OCTAVES_MAX + 1];
    float shifts[TERRAIN_OCTAVES_MAX][3]; // as `locate` takes them
    const uint8_t *noise, *volume;
    // The random volume again: for each x and y of a period, and each z, the taps × taps bytes
    // that a filter reads in that layer. z is fastest, so a filter's bytes lie together.
    uint8_t *patches;
    unsigned long long texture; // of the source
};

enum { NOISE_MASK = TERRAIN_NOISE_PERIOD - 1, NOISE_ROW = TERRAIN_NOISE_SIDE };

enum { PATCH_COUNT = TERRAIN_NOISE_PERIOD * TERRAIN_NOISE_PERIOD * NOISE_ROW };

HOST_DEVICE void pack_patch(int taps, const uint8_t *noise, uint32_t index, uint8_t *patches) {
    uint32_t column = index / NOISE_ROW, z = index % NOISE_ROW;
    uint32_t x = column % TERRAIN_NOISE_PERIOD + (taps == 2);
    uint32_t y = column / TERRAIN_NOISE_PERIOD + (taps == 2);
    UNROLLED
    for (int row = 0; row < taps; row++)
        memcpy(patches + (index * taps + row) * taps,
               noise + (z * NOISE_ROW + y + row) * NOISE_ROW + x, taps);
}

// Locates a point in an octave; each `cell` becomes that of the period.
HOST_DEVICE void locate_in_octave(const struct density_field *field, int index,
                                  const float point[3], struct grid_place at[3]) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        at[axis] =
            locate(point[axis], field->shape.octaves[index].frequency, field->shifts[index][axis]);
        at[axis].cell &= NOISE_MASK;
    }
}

HOST_DEVICE void gather_patches(int taps, const uint8_t *patches, const struct grid_place at[3],
                                float *values) {
    int area = taps * taps, words = area / 4;
    uint32_t patch = (at[1].cell * TERRAIN_NOISE_PERIOD + at[0].cell) * NOISE_ROW + at[2].cell;
    const uint32_t *first = (const uint32_t *)patches + (size_t)patch * words + (taps == 2);
    UNROLLED
    for (int z = 0; z < taps; z++) {
        const uint32_t *layer = first + z * words;
#ifdef __CUDA_ARCH__
        uint4 loaded = taps == 4 ? __ldg((const uint4 *)layer) : make_uint4(__ldg(layer), 0, 0, 0);
        const uint32_t parts[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
        layer = parts;
#endif
        UNROLLED
        for (int tap = 0; tap < area; tap++)
            values[tap_index(taps, tap % taps, tap / taps, z)] = raw_byte(layer[tap / 4], tap % 4);
    }
}

HOST_DEVICE float octave_level(struct method method, const struct density_field *field, int index,
                               const float point[3]) {
    struct grid_place at[3];
    locate_in_octave(field, index, point, at);
    uint32_t inset = method.taps == 2;
#ifdef __CUDA_ARCH__
    if (method.reader == READ_TEXTURE) {
        float first[3];
        for (int axis = 0; axis < 3; axis++)
            first[axis] = __uint_as_float(at[axis].cell | GRID_BIAS) - (0x1p23F - inset);
        return filter_texture(method.taps, field->texture, first, at);
    }
#endif
    float values[64];
    if (method.reader == READ_PLAIN) {
        uint32_t row = (at[2].cell + inset) * NOISE_ROW + at[1].cell + inset;
        gather_bytes(method.taps, field->noise + (row * NOISE_ROW + at[0].cell + inset), NOISE_ROW,
                     NOISE_ROW * NOISE_ROW, false, values);
    } else {
        gather_patches(method.taps, field->patches, at, values);
    }
    return filter_cube(method.taps, values, method.reader != READ_PLAIN, at);
}

// Whether another octave must follow.
HOST_DEVICE bool add_octave(struct method method, const struct density_field *field, int index,
                            const float point[3], float *sum) {
    *sum = fmaf(field->shape.octaves[index].amplitude, octave_level(method, field, index, point),
                *sum);
    return method.reader == READ_PLAIN ? index + 1 < field->shape.octave_count
                                       : fabsf(*sum) < field->swing[index + 1];
}

// Has the density's sign. With READ_PLAIN it is the density.
HOST_DEVICE float add_octaves(struct method method, const struct density_field *field,
                              const float point[3]) {
    float sum = field->shape.ground - point[1];
#ifdef __CUDA_ARCH__
    if (method.taps == 2) {
        UNROLLED
        for (int i = 0; i < TERRAIN_OCTAVES_MAX; i++)
            if (!add_octave(method, field, i, point, &sum))
                break;
        return sum;
    }
#endif
    KEEP_ROLLED
    for (int i = 0; add_octave(method, field, i, point, &sum); i++)
        continue;
    return sum;
}

HOST_DEVICE uint8_t bake_voxel(const struct density_field *field, int x, int y, int z) {
    const struct method linear = {READ_PLAIN, false, 2};
    const float point[3] = {(float)x, (float)y, (float)z};
    float level =
        fmaf(add_octaves(linear, field, point), TERRAIN_LEVELS_PER_DENSITY, TERRAIN_MIDDLE);
    return (uint8_t)rintf(fminf(fmaxf(level, 0), 255));
}

#ifdef __CUDA_ARCH__
// A row of four voxels lies in two aligned words.
static __device__ __forceinline__ void gather_rows(const uint8_t *volume, uint32_t first,
                                                   uint32_t row, uint32_t layer, float *values) {
    UNROLLED
    for (int i = 0; i < 16; i++) {
        const uint32_t *words =
            (const uint32_t *)volume + (first + i / 4 * layer + i % 4 * row) / 4;
        uint32_t voxels = __funnelshift_r(__ldg(words), __ldg(words + 1), 8 * first);
        UNROLLED
        for (int x = 0; x < 4; x++)
            values[tap_index(4, x, i % 4, i / 4)] = raw_byte(voxels, x);
    }
}
#endif

HOST_DEVICE float volume_level(struct method method, const struct density_field *field,
                               const float point[3]) {
    const struct grid_place at[3] = {locate(point[0], 1, UNSHIFTED), locate(point[1], 1, UNSHIFTED),
                                     locate(point[2], 1, UNSHIFTED)};
    uint32_t row = field->shape.size[0], layer = row * field->shape.size[1];
    uint32_t outset = method.taps == 4;
    uint32_t first = at[2].cell * layer + at[1].cell * row + at[0].cell -
                     (GRID_BIAS + outset) * (layer + row + 1);
    float values[64];
#ifdef __CUDA_ARCH__
    if (method.reader == READ_TEXTURE) {
        const float texel[3] = {at[0].whole - outset, at[1].whole - outset, at[2].whole - outset};
        return filter_texture(method.taps, field->texture, texel, at);
    }
    if (method.reader == READ_PACKED && method.taps == 4) {
        gather_rows(field->volume, first, row, layer, values);
        return filter_cube(4, values, true, at);
    }
#endif
    bool as_raw = method.reader != READ_PLAIN;
    gather_bytes(method.taps, field->volume + first, row, layer, as_raw, values);
    return filter_cube(method.taps, values, as_raw, at);
}

HOST_DEVICE bool is_rock(struct method method, const struct density_field *field,
                         const float point[3]) {
    return method.is_volume ? volume_level(method, field, point) > 0
                            : add_octaves(method, field, point) > 0;
}
