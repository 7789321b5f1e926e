// Draws the two triangles of a displaced pixel together, by the rasteriser's rules. They are small,
// so floats hold their edge functions exactly.
#pragma once

#include "kernels/screen/cuda.cuh"

// A float from FIXED_POINT to twice that has the sub-pixel in its low byte, and the pixel in the
// next two. Pixels are counted from PIXEL_ZERO, so those left of the screen and above it are
// positive.
constexpr float FIXED_POINT = 0x1p15F;
enum { PIXEL_ZERO = 1024, SQUARE_AREA_MAX = 256 };

// A column in the low half, and a row in the high one.
typedef uint32_t pixel_pair;
enum { NEXT_ROW = 1 << 16 };

struct __align__(16) corner {
    float x, y, depth; // centres are at whole numbers
    pixel_pair next;   // the first centre that is neither left of it nor above it
};

static __device__ __forceinline__ corner corner_of(clip_point clip) {
    const float pixel = 1.0F / RASTER_SUBPIXELS, origin = FIXED_POINT + PIXEL_ZERO - 0.5F;
    float scale = reciprocal_of(clip.w);
    float x = fmaf(clip.x * scale, pixel, origin), y = fmaf(clip.y * scale, pixel, origin);
    return {x, y, clip.depth * scale,
            __byte_perm(float_as_bits(x) + 255, float_as_bits(y) + 255, 0x6521)};
}

static __device__ __forceinline__ screen_vertex vertex_of(corner corner) {
    const int origin = float_as_bits(FIXED_POINT + PIXEL_ZERO) - (RASTER_SUBPIXELS - 1);
    return {{(int)float_as_bits(corner.x) - origin, (int)float_as_bits(corner.y) - origin},
            corner.depth};
}

struct square {
    corner top_left, top_right, bottom_left, bottom_right;
};

// The centres that a square may cover.
struct square_box {
    pixel_pair first, size;

    __device__ __forceinline__ square_box(const square &square) {
        pixel_pair a = square.top_left.next, b = square.top_right.next;
        pixel_pair c = square.bottom_left.next, d = square.bottom_right.next;
        first = __vimin3_u16x2(a, b, __vminu2(c, d));
        size = __vimax3_u16x2(a, b, __vmaxu2(c, d)) - first;
    }

    __device__ __forceinline__ int centres() const {
        return size % NEXT_ROW * (size / NEXT_ROW);
    }

    // Its sides are up to a pixel longer than the box's, and a product of them must fit 24 bits.
    __device__ __forceinline__ bool is_large() const {
        return centres() + size % NEXT_ROW + size / NEXT_ROW >= SQUARE_AREA_MAX;
    }

    // In reading order.
    __device__ __forceinline__ pixel_pair centre(int number) const {
        int width = size % NEXT_ROW;
        float row = __fmul_rd(as_tiny(2 * number + 1), 0.5F * rough_reciprocal(width));
        return first + number + float_as_bits(row) * (NEXT_ROW - width);
    }
};

// Twice the area between an edge and the centre, from which its ends are measured.
static __device__ __forceinline__ float edge_function(float2 from, float2 to) {
    return fmaf(from.x, to.y, -(from.y * to.x));
}

// Gives a zero the sign that it would have a little to the right, and far less below. That is the
// rule of top and left edges. Any other value is unchanged.
static __device__ __forceinline__ float without_tie(float value, float2 from, float2 to) {
    return fmaf(fmaf(from.y - to.y, 0x1p-9F, (to.x - from.x) * 0x1p-25F), TINY, value);
}

// Negative unless the three have one sign.
static __device__ __forceinline__ int agreement(float a, float b, float c) {
    return (float_as_bits(a) ^ float_as_bits(b)) | (float_as_bits(a) ^ float_as_bits(c));
}

// The weights are those of the half's own corner, of the top right and of the bottom left.
static __device__ __forceinline__ void draw_half(unsigned long long *pixel, const square &square,
                                                 float3 weights, float own_depth, uint32_t id) {
    float area = weights.x + weights.y + weights.z;
    float right = square.top_right.depth, left = square.bottom_left.depth;
    float sum = fmaf(weights.x, own_depth,
                     area < 0 ? fmaf(weights.z, left, weights.y * right)
                              : fmaf(weights.y, right, weights.z * left));
    // CUDA's own correctly rounded division, without its branch for extreme exponents.
    float per_area = reciprocal_of(area), estimate = sum * per_area;
    if (area != 0)
        keep_greater(pixel, fmaf(fmaf(-area, estimate, sum), per_area, estimate), id);
}

// For a square that is not large.
static __device__ __forceinline__ void
draw_centre(const raster_target &target, const square &square, pixel_pair centre, uint32_t id) {
    float x = bits_as_float(__byte_perm(centre, float_as_bits(FIXED_POINT), 0x7104));
    float y = bits_as_float(__byte_perm(centre, float_as_bits(FIXED_POINT), 0x7324));
    auto way_to = [=](corner corner) { return float2{corner.x - x, corner.y - y}; };
    float2 a = way_to(square.top_left), b = way_to(square.top_right);
    float2 c = way_to(square.bottom_left), d = way_to(square.bottom_right);
    float diagonal = edge_function(b, c), left = edge_function(c, a), top = edge_function(a, b);
    float bottom = edge_function(c, d), right = edge_function(d, b);
    if (diagonal * left * top * bottom * right == 0) {
        diagonal = without_tie(diagonal, b, c);
        left = without_tie(left, c, a), top = without_tie(top, a, b);
        bottom = without_tie(bottom, c, d), right = without_tie(right, d, b);
    }
    int first = agreement(diagonal, left, top), second = agreement(diagonal, bottom, right);
    unsigned column = centre % NEXT_ROW - PIXEL_ZERO, row = centre / NEXT_ROW - PIXEL_ZERO;
    if ((first & second) < 0 || column >= target.view.width || row >= target.view.height)
        return;
    unsigned long long *pixel = target.pixels + (row * target.view.width + column);
    bool in_first = first >= 0;
    draw_half(pixel, square, {diagonal, in_first ? left : bottom, in_first ? top : right},
              in_first ? square.top_left.depth : square.bottom_right.depth, in_first ? id : id + 1);
    if ((first | second) >= 0) // the square is folded
        draw_half(pixel, square, {diagonal, bottom, right}, square.bottom_right.depth, id + 1);
}
