// Occlusion's samples. A cell is 4×4 pixels, one for each turn of the pattern. Pixels of one turn
// sample alike, so a warp takes one from each of its cells, and its samples fall into a few cache
// lines.
#pragma once

#include "kernels/screen/quads.cuh"

static_assert(OCCLUSION_SIDE == 4, "a quad holds one row of a cell");

// A byte for each pixel. The blur reads the spare rows around it, and ignores what it finds.
enum { SPARE_ROWS = 3 };
struct openness_plane {
    uint32_t *quads;
    int pitch;
};

// The way to a sample is in multiples of TINY, so it is rounded as it is found. To make up for that
// without an overflow, lengths are in units of 1 / SHRINK radii. Powers of two change no rounding.
constexpr float OFFSET_SCALE = 0x1p-23F, STEPS_SCALE = 0x1p-126F, SHRINK = 0x1p-40F;
constexpr float STEP_SCALE = 0x1p109F;
static_assert(OFFSET_SCALE * STEPS_SCALE == TINY && STEP_SCALE * TINY == SHRINK);
// Keeps a sample's index positive.
enum { INDEX_BIAS = 1 << 23, SAMPLES_IN_FLIGHT = 8 };

// `surface` is a normal that is 1 / SHRINK long, and a depth.
static __device__ __forceinline__ shaded_point shrunk_point(const screen_constants &screen, int x,
                                                            int y, float4 surface) {
    shaded_point point = shaded_point_of(
        &screen, x, y, surface.w, {surface.x, surface.y, surface.z}, disc_at(&screen, surface.w));
    point.steps *= STEPS_SCALE;
    point.step_spread *= STEP_SCALE, point.step_base *= STEP_SCALE;
    point.per_voxel *= SHRINK;
    // As a plain constant, it would be put in a register again for each sample.
    point.core = fmaf(point.lean_up, 0, OCCLUSION_CORE * SHRINK * SHRINK);
    return point;
}

// Most samples lie on the pixel's plane or below it, and shade nothing. This finds them with
// add_shade's height multiplied out. Within the radius, the two differ by less than `slack`.
template <bool perspective> struct plane_test {
    float per_right, per_up, per_depth, limit;

    __device__ __forceinline__ plane_test(const screen_constants &screen,
                                          const shaded_point &point) {
        screen_normal normal = point.normal;
        float step = SHRINK * (perspective ? point.step_spread : point.step_base);
        per_right = step * normal.x, per_up = step * normal.y;
        per_depth = SHRINK * point.per_voxel *
                    fmaf(point.lean_right, normal.x, fmaf(point.lean_up, normal.y, -normal.z));
        // For each radius of depth: 32 roundings of the largest term that a corner of the screen
        // has.
        float slack = 0x1p-19F * fmaf(screen.spread, screen.width + screen.height, 1);
        limit = fmaf(point.depth, fmaf(point.per_voxel, -slack, per_depth),
                     SHRINK * fmaf(slack, -4, OCCLUSION_BIAS));
        if (point.depth == SCREEN_SKY)
            limit = INFINITY;
    }

    __device__ __forceinline__ bool is_below(screen_offset way, float depth) const {
        float height = fmaf(per_right, way.right,
                            fmaf(per_up, way.up, perspective ? per_depth : per_depth * depth));
        return (perspective ? height * depth : height) < limit;
    }
};

// `origin` is the first pixel of this turn. Away from the border, it is the pixel itself, less
// INDEX_BIAS quads. The whole warp calls it.
template <bool perspective, bool near_border>
static __device__ __forceinline__ uint32_t sample_disc(const screen_constants &screen,
                                                       const shaded_point &point,
                                                       const screen_offset *offsets,
                                                       const float *origin, unsigned x,
                                                       unsigned y) {
    asm("" : "+l"(origin)); // or the compiler finds it again for each
    plane_test<perspective> test(screen, point);
    unsigned columns = (screen.width + 3 - x % 4) / 4, rows = (screen.height + 3 - y % 4) / 4;
    float shade = 0, counted = near_border ? 1 : 1 + OCCLUSION_SAMPLES;
#pragma unroll(near_border ? 1 : OCCLUSION_SAMPLES)
    for (int first = 0; first < OCCLUSION_SAMPLES; first += SAMPLES_IN_FLIGHT) {
        screen_offset ways[SAMPLES_IN_FLIGHT];
        float depths[SAMPLES_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < SAMPLES_IN_FLIGHT; i++) {
            screen_offset offset = offsets[first + i];
            screen_offset way = ways[i] = {offset.right * point.steps, offset.up * point.steps};
            unsigned column = float_as_bits(as_tiny(x / 4) + way.right);
            unsigned row = float_as_bits(as_tiny(y / 4) - way.up);
            depths[i] = SCREEN_SKY;
            if (!near_border)
                depths[i] = __ldg(origin +
                                  4 * (size_t)float_as_bits(fmaf(way.up, -screen.width,
                                                                 way.right + as_tiny(INDEX_BIAS))));
            else if ((column < columns) & (row < rows))
                depths[i] = __ldg(origin + 4 * (size_t)(row * screen.width + column)), counted++;
        }
#pragma unroll
        for (int i = 0; i < SAMPLES_IN_FLIGHT; i++)
            if (!__all_sync(~0U, test.is_below(ways[i], depths[i])))
                shade = add_shade(shade, &point, ways[i], depths[i]);
    }
    return openness_of(shade, counted);
}

// Of the quad at (x, y), unless the whole warp sees only sky. The whole warp calls it.
template <bool aligned, bool perspective, int threads>
static __device__ __forceinline__ void
find_openness(const screen_pass &pass, const occlusion_plan &plan, openness_plane openness,
              int column, int row, int phase) {
    const screen_constants &screen = pass.screen;
    int x = 4 * column, y = 4 * row + phase;
    quad_stack<aligned, 1> stack(pass, x, y);
    float nearest = nearest_of(stack.own(0));
    if (__all_sync(~0U, nearest == SCREEN_SKY))
        return;
    // The samples need the registers.
    __shared__ float4 later[3][threads];
    float4 surface;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        screen_normal normal =
            surface_normal(&screen, right_of_middle(&screen, x) + i, above_middle(&screen, y),
                           stack.across(i, 0), stack.upwards(i, 0), 1 / SHRINK);
        (i ? later[i - 1][threadIdx.x] : surface) = {normal.x, normal.y, normal.z, stack.at(i, 0)};
    }
    uint32_t found = 0;
    auto sample_quad = [&](auto sample, int index) {
        const float *origin = pass.depth + (phase * screen.width + 4 * index);
#pragma unroll 1
        for (int i = 0; i < 4; i++, origin++) {
            shaded_point point = shrunk_point(screen, x + i, y, surface);
            uint32_t byte = sample(screen, point, plan.offsets[4 * phase + i], origin, x + i, y);
            found = __byte_perm(found, byte, 0x4321);
            if (i < 3)
                surface = later[i][threadIdx.x];
        }
    };
    int room = min(min(x, screen.width - 4 - x), min(y, screen.height - 1 - y));
    if (__any_sync(~0U, 4 * disc_at(&screen, nearest).steps + 2 > room))
        sample_quad(sample_disc<perspective, true>, 0);
    else
        sample_quad(sample_disc<perspective, false>, row * screen.width + column - INDEX_BIAS);
    openness.quads[y * openness.pitch + column] = found;
}
