// Quads and splats, set up so that any lane can draw any of their pixels in a few instructions.
// Both give the very bits of draw_pixel.
//
// A `place` is a pixel of the primitive's box: its column, counted from 1, in the low byte, and its
// row in the next. One dot product of that with two 16-bit slopes steps an edge function there.
#pragma once

#include "kernels/common/cuda.cuh"
#include "kernels/polygons/blocks.h"

// In sub-pixels. Up to this, places, slopes and areas fit their types.
enum { SHAPE_SIDE_MAX = 126 * RASTER_SUBPIXELS, NEXT_ROW = 256 };

// An addition rounds a coordinate, and leaves it this much greater. That is exact to 8,192 pixels
// beyond the largest screen, and keeps the order farther out, where no shape that fits can reach.
#define SNAPPER 0x1.4p23F
enum { SNAPPER_BITS = 0x4B200000 };

struct fragment {
    bool is_covered;
    float depth;
};

// Unit vectors from a face's first corner, and the eye's position along its normal.
struct __attribute__((aligned(16))) face_axes {
    float to_second[4], to_fourth[4], normal[3], eye;
};

static __device__ void fill_face_axes(face_axes *axes, const viewer *viewer, int face) {
    int normal = face / 2, is_high = face % 2;
    *axes = {};
    axes->to_second[(normal + 1 + is_high) % 3] = axes->to_fourth[(normal + 2 - is_high) % 3] = 1;
    axes->normal[normal] = is_high ? 1 : -1;
    axes->eye = axes->normal[normal] * viewer->eye[normal];
}

// The compiler would load only the words that it needs, one at a time.
template <typename record> static __device__ __forceinline__ record load_whole(const record &from) {
    uint4 words[sizeof from / sizeof(uint4)];
    for (unsigned i = 0; i < sizeof from / sizeof(uint4); i++)
        words[i] = ((const uint4 *)&from)[i];
    record copy;
    memcpy(&copy, words, sizeof copy);
    return copy;
}

static __device__ screen_vertex snap_corner(clip_point clip) {
    float scale = reciprocal_of(clip.w);
    return {{__float_as_int(clip.x * scale + SNAPPER), __float_as_int(clip.y * scale + SNAPPER)},
            clip.depth * scale};
}

static __device__ int step_to(uint32_t slopes, uint32_t place) {
    return RASTER_SUBPIXELS * __dp2a_lo((int)slopes, (int)place, 0);
}

// The rest of CUDA's correctly rounded division; see reciprocal_of.
static __device__ float divided(float sum, float area, float per_area) {
    float rough = sum * per_area;
    return fmaf(fmaf(-area, rough, sum), per_area, rough);
}

// An edge function must exceed -1 on an edge that includes its own pixels, and 0 on the others. So
// it is compared with a fraction that is needed anyway, which is made negative for the first kind.
struct quad_shape {
    struct slopes {
        int across, down;
    };
    struct __attribute__((aligned(16))) diagonal_record {
        int start;
        uint32_t slopes;
        float first_depth, third_depth; // the first has the diagonal's sign
    };
    struct __attribute__((aligned(16))) half_record {
        int start; // of the side that meets the diagonal at the first corner
        uint32_t slopes;
        float own_depth; // with that side's sign
        int area;        // with the other side's sign
    };
    struct records {
        diagonal_record diagonals[32];
        half_record halves[2 * 32]; // the first triangles, and then the second
    };

    screen_vertex v[4];
    bool is_turned_to_eye;
    static constexpr bool mostly_loses = false;

    __device__ quad_shape(const raster_view *view, const viewer *, const face_axes *faces,
                          const float first[3], packed_primitive packed) {
        const face_axes face = load_whole(faces[packed.face]);
        float at[4][3], along_normal = 0;
        for (int axis = 0; axis < 3; axis++) {
            at[0][axis] = first[axis];
            at[1][axis] = fmaf(face.to_second[axis], (int)packed.second, first[axis]);
            at[2][axis] = fmaf(face.to_fourth[axis], (int)packed.fourth, at[1][axis]);
            at[3][axis] = fmaf(face.to_fourth[axis], (int)packed.fourth, first[axis]);
            along_normal = fmaf(face.normal[axis], first[axis], along_normal);
        }
        is_turned_to_eye = along_normal < face.eye;
        for (int i = 0; i < 4; i++)
            v[i] = snap_corner(to_clip(view, at[i]));
    }

    __device__ screen_point least_point() const {
        return {min(min(min(v[0].at.x, v[1].at.x), v[2].at.x), v[3].at.x),
                min(min(min(v[0].at.y, v[1].at.y), v[2].at.y), v[3].at.y)};
    }

    __device__ screen_point greatest_point() const {
        return {max(max(max(v[0].at.x, v[1].at.x), v[2].at.x), v[3].at.x),
                max(max(max(v[0].at.y, v[1].at.y), v[2].at.y), v[3].at.y)};
    }

    __device__ slopes edge(int from, int to) const {
        return {v[from].at.y - v[to].at.y, v[to].at.x - v[from].at.x};
    }

    // It wraps for a quad that is too large, and is then not used.
    static __device__ int area_between(slopes diagonal, slopes side) {
        return (unsigned)diagonal.across * side.down - (unsigned)diagonal.down * side.across;
    }

    // Whether rounding has left its triangles on two sides of the diagonal.
    __device__ bool is_regular() const {
        return min(area_between(edge(2, 0), edge(0, 1)), area_between(edge(2, 0), edge(3, 0))) > 1;
    }

    // Positive for a top or left edge. The leans of a triangle's edges add up to 0.
    static __device__ int lean_of(slopes edge) {
        return edge.across * 65536 + edge.down;
    }

    static __device__ half_record edge_record(slopes edge, screen_point origin, float depth) {
        return {edge.across * origin.x + edge.down * origin.y,
                __byte_perm(edge.across, edge.down, 0x5410),
                copysignf(depth, __int_as_float(~lean_of(edge)))};
    }

    // `origin` is the centre of place 0, from the first corner.
    __device__ void store(records *records, int slot, screen_point origin) const {
        slopes diagonal = edge(2, 0), one = edge(0, 1), other = edge(3, 0);
        half_record middle = edge_record(diagonal, origin, v[0].depth);
        half_record first = edge_record(one, origin, v[1].depth);
        half_record second = edge_record(other, origin, v[3].depth);
        first.area = area_between(diagonal, one), second.area = area_between(diagonal, other);
        if (lean_of(diagonal) + lean_of(one) < 0)
            first.area = -first.area;
        if (lean_of(diagonal) > lean_of(other))
            second.area = -second.area;
        records->diagonals[slot] = {middle.start, middle.slopes, middle.own_depth, v[2].depth};
        records->halves[slot] = first, records->halves[32 + slot] = second;
    }

    static __device__ fragment shade(const records *records, int slot, uint32_t place, int row) {
        const diagonal_record diagonal = load_whole(records->diagonals[slot]);
        int of_diagonal = diagonal.start + step_to(diagonal.slopes, place + row * NEXT_ROW);
        bool is_first = (float)of_diagonal > diagonal.first_depth;
        const half_record *first_half = &records->halves[slot];
        const half_record half = load_whole(first_half[is_first ? 0 : 32]);
        int of_side = half.start + step_to(half.slopes, place + row * NEXT_ROW);
        float side = (float)of_side, middle = fabsf((float)of_diagonal);
        float far_side = (float)(abs(half.area) - of_side - abs(of_diagonal));
        float area = (float)half.area, per_area = reciprocal_of(area), own = fabsf(half.own_depth);
        float rest = is_first ? fmaf(middle, own, side * diagonal.third_depth)
                              : fmaf(side, diagonal.third_depth, middle * own);
        float sum = fmaf(far_side, fabsf(diagonal.first_depth), rest);
        return {bool((side > half.own_depth) & (far_side > per_area)),
                divided(sum, fabsf(area), fabsf(per_area))};
    }
};

// A splat is upright, so it covers its whole box, and two products give all its edge functions.
struct splat_shape {
    struct __attribute__((aligned(16))) record {
        int from_left, from_top; // the edge functions at place 0
        uint32_t slopes;         // its height, and above that its width
        float depth;
    };
    struct records {
        record splats[32];
    };

    screen_vertex v[3]; // only the first and the third are set
    static constexpr bool is_turned_to_eye = true, mostly_loses = true;

    __device__ splat_shape(const raster_view *view, const viewer *viewer, const face_axes *,
                           const float voxel[3], packed_primitive) {
        const float centre[3] = {voxel[0] + 0.5F, voxel[1] + 0.5F, voxel[2] + 0.5F};
        const clip_point at = to_clip(view, centre);
        float reach = viewer->splat_reach;
        v[0] = snap_corner({at.x - reach, at.y - reach, at.depth, at.w});
        v[2] = snap_corner({at.x + reach, at.y + reach, at.depth, at.w});
    }

    __device__ screen_point least_point() const {
        return v[0].at;
    }

    __device__ screen_point greatest_point() const {
        return v[2].at;
    }

    __device__ bool is_regular() const {
        return true;
    }

    __device__ void store(records *records, int slot, screen_point origin) const {
        int width = v[2].at.x - v[0].at.x, height = v[2].at.y - v[0].at.y;
        records->splats[slot] = {origin.x * height, origin.y * width,
                                 __byte_perm(height, width, 0x5410), v[0].depth};
    }

    static __device__ fragment shade(const records *records, int slot, uint32_t place, int row) {
        const record splat = load_whole(records->splats[slot]);
        int width = splat.slopes >> 16, height = splat.slopes & 0xFFFF, area = width * height;
        int from_left = splat.from_left + step_to(height, place);
        int from_top =
            splat.from_top + step_to(width << 16, place) + row * RASTER_SUBPIXELS * width;
        float middle = (float)(from_left - from_top), depth = splat.depth;
        float far_side = (float)(area - max(from_left, from_top));
        float rest = middle >= 0 ? fmaf(middle, depth, (float)from_top * depth)
                                 : fmaf((float)from_left, depth, -middle * depth);
        return {far_side > 0,
                divided(fmaf(far_side, depth, rest), (float)area, reciprocal_of((float)area))};
    }
};
