#include "reference/scene/pattern.h"

uint32_t pattern_hash(int x, int y, int z, uint32_t seed) {
    uint32_t hash =
        seed + (uint32_t)x * 0x9E3779B1u + (uint32_t)y * 0x85EBCA77u + (uint32_t)z * 0xC2B2AE3Du;
    hash = (hash ^ hash >> 16) * 0x7FEB352Du;
    hash = (hash ^ hash >> 15) * 0x846CA68Bu;
    return hash ^ hash >> 16;
}

void pattern_seeds(uint32_t seed, uint32_t *seeds, int count) {
    for (int purpose = 0; purpose < count; purpose++)
        seeds[purpose] = pattern_hash(purpose, 0, 0, pattern_hash(0, 1, 0, seed));
}

double pattern_random(uint32_t *state, double low, double high) {
    return low + (high - low) * pattern_hash(0, 0, 0, *state += 0x9E3779B1u) * 0x1p-32;
}

static int cell_of(double coordinate) {
    int truncated = (int)coordinate;
    return truncated - (coordinate < truncated);
}

static double ease(double t) {
    return t * t * (3 - 2 * t);
}

static double between(double from, double to, double t) {
    return from + (to - from) * t;
}

// One of a hash's four bytes, as a gradient's component.
static double component(uint32_t hash, int byte) {
    return (hash >> 8 * byte & 255) / 64.0 - 2;
}

// The plane through a cell's corner, at (u, w) from it.
static inline double slope_from(int x, int z, double u, double w, uint32_t seed) {
    uint32_t hash = pattern_hash(x, 0, z, seed);
    return component(hash, 0) * u + component(hash, 1) * w;
}

double pattern_noise2(double x, double z, uint32_t seed) {
    int i = cell_of(x), k = cell_of(z);
    double u = x - i, w = z - k;
    double near =
        between(slope_from(i, k, u, w, seed), slope_from(i + 1, k, u - 1, w, seed), ease(u));
    double far = between(slope_from(i, k + 1, u, w - 1, seed),
                         slope_from(i + 1, k + 1, u - 1, w - 1, seed), ease(u));
    return between(near, far, ease(w));
}

double pattern_noise3(double x, double y, double z, uint32_t seed) {
    int cell_x = cell_of(x), cell_y = cell_of(y), cell_z = cell_of(z);
    double u = x - cell_x, v = y - cell_y, w = z - cell_z, sum = 0;
#pragma GCC unroll 8
    for (int corner = 0; corner < 8; corner++) {
        int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        uint32_t hash = pattern_hash(cell_x + i, cell_y + j, cell_z + k, seed);
        double weight = ease(i ? u : 1 - u) * ease(j ? v : 1 - v) * ease(k ? w : 1 - w);
        sum += weight * (component(hash, 0) * (u - i) + component(hash, 1) * (v - j) +
                         component(hash, 2) * (w - k));
    }
    return sum;
}

double pattern_hills(double x, double z, double frequency, int resolution, uint32_t seed) {
    double sum = 0, amplitude = 1;
    do {
        sum += amplitude * pattern_noise2(x * frequency, z * frequency, seed++);
        frequency *= 2.13;
        amplitude *= 0.42;
    } while (4 * frequency < resolution);
    return sum;
}

double pattern_ramp(double value, double from, double to) {
    double t = (value - from) / (to - from);
    return t < 0 ? 0 : t > 1 ? 1 : ease(t);
}

uint32_t colour_blend(uint32_t first, uint32_t second, double share) {
    uint32_t blend = 0;
    for (int shift = 0; shift < 24; shift += 8)
        blend |= (uint32_t)between(first >> shift & 255, second >> shift & 255, share) << shift;
    return blend;
}

uint32_t colour_speckle(uint32_t colour, int x, int y, int z, double strength) {
    return colour_blend(colour, 0, strength * pattern_hash(x, y, z, 0) * 0x1p-32);
}
