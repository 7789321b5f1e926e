// The arithmetic of the five effects, for C and CUDA alike. It follows the rules at the top of the
// files in reference/screen, and shares no code with them. It has no branches, so that a GPU's
// warps stay together and a CPU's loops vectorise.
#pragma once

#include "kernels/screen/pass.h"

enum { EVEN_BYTES = 0x00FF00FF };

HOST_DEVICE int rounded_part(float sum) {
    return (int)float_as_bits(sum) - ROUNDER_BITS;
}

// Between 0 and 1, which costs a GPU nothing. There, a NaN from the sky's overflow becomes 0.
HOST_DEVICE float saturated(float value) {
#ifdef __CUDA_ARCH__
    return __saturatef(value);
#else
    return lesser(greater(value, 0), 1);
#endif
}

// CUDA's own correctly rounded steps, without its branch for values below 2^-101.
HOST_DEVICE float root_of(float value) {
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(value));
    float estimate = value * inverse;
    return fmaf(fmaf(-estimate, estimate, value), 0.5F * inverse, estimate);
#else
    return sqrtf(value);
#endif
}

// (sum + count / 2) / count, for a mean of up to 128 bytes. The quarter breaks ties upwards, and is
// far more than the error of the product.
HOST_DEVICE uint32_t rounded_mean(uint32_t sum, float per_count) {
    float nudged = (float)(int)sum + 0.25F;
    return (uint32_t)rounded_part(fmaf(nudged, per_count, ROUNDER));
}

HOST_DEVICE bool on_screen(const struct screen_constants *screen, int x, int y) {
    return ((unsigned)x < (unsigned)screen->width) & ((unsigned)y < (unsigned)screen->height);
}

HOST_DEVICE float right_of_middle(const struct screen_constants *screen, int x) {
    return (float)x + 0.5F * (float)(1 - screen->width);
}

HOST_DEVICE float above_middle(const struct screen_constants *screen, int y) {
    return 0.5F * (float)(screen->height - 1) - (float)y;
}

HOST_DEVICE float pixel_width(const struct screen_constants *screen, float depth) {
    return fmaf(depth, screen->spread, screen->base);
}

HOST_DEVICE float surface_gap(const struct screen_constants *screen, float depth) {
    return fmaf(SCREEN_GAP_PIXELS, pixel_width(screen, depth), SCREEN_GAP_VOXELS);
}

// Normals

// Five depths in a line, rightwards or upwards.
struct depth_line {
    float first, before, own, after, last;
};

HOST_DEVICE float roughness_of(float step, float next_step) {
    return fmaf(fabsf(step), 0x1p-8F, lesser(fabsf(step - next_step), fabsf(step)));
}

HOST_DEVICE float slope_along(const struct screen_constants *screen, struct depth_line line) {
    float arriving = line.own - line.before, leaving = line.after - line.own;
    bool forwards = roughness_of(leaving, line.last - line.after) <=
                    roughness_of(arriving, line.before - line.first);
    float neighbour = forwards ? line.after : line.before;
    float slope = (forwards ? leaving : arriving) * reciprocal_of(pixel_width(screen, neighbour));
    return neighbour == SCREEN_SKY ? 0 : slope;
}

// Of a surface that is seen u pixels right of the middle, and v above it.
HOST_DEVICE struct screen_normal surface_normal(const struct screen_constants *screen, float u,
                                                float v, struct depth_line across,
                                                struct depth_line upwards, float length) {
    float right = slope_along(screen, across), up = slope_along(screen, upwards);
    float out = fmaf(screen->spread, fmaf(u, right, v * up), 1);
    float scale = length * reciprocal_of(root_of(fmaf(right, right, fmaf(up, up, out * out))));
    struct screen_normal normal = {right * scale, up * scale, out * scale};
    return normal;
}

// The sky has no slope, so its normal comes out as three positive zeros.
HOST_DEVICE struct screen_normal normal_of(const struct screen_constants *screen, int x, int y,
                                           struct depth_line across, struct depth_line upwards) {
    bool sky = across.own == SCREEN_SKY;
    struct screen_normal found = surface_normal(screen, right_of_middle(screen, x),
                                                above_middle(screen, y), across, upwards, 1);
    struct screen_normal normal = {sky ? 0 : found.x, sky ? 0 : found.y, sky ? 0 : found.z};
    return normal;
}

// Occlusion

struct disc {
    float steps;     // its radius, in steps of OCCLUSION_SIDE pixels
    float per_voxel; // radii
};

HOST_DEVICE struct disc disc_at(const struct screen_constants *screen, float depth) {
    float width = pixel_width(screen, depth);
    float reach = lesser(greater(screen->radius * reciprocal_of(width), OCCLUSION_REACH_MIN),
                         screen->reach_max);
    struct disc disc = {reach * (1.0F / OCCLUSION_SIDE), reciprocal_of(reach * width)};
    return disc;
}

// What the samples of one pixel share.
struct shaded_point {
    struct screen_normal normal;
    float depth, steps, per_voxel, step_spread, step_base, lean_right, lean_up, core;
};

HOST_DEVICE struct shaded_point shaded_point_of(const struct screen_constants *screen, int x, int y,
                                                float depth, struct screen_normal normal,
                                                struct disc disc) {
    float per_step = OCCLUSION_SIDE * disc.per_voxel;
    struct shaded_point point = {{normal.x, normal.y, normal.z},
                                 depth,
                                 disc.steps,
                                 disc.per_voxel,
                                 screen->spread * per_step,
                                 screen->base * per_step,
                                 right_of_middle(screen, x) * screen->spread,
                                 above_middle(screen, y) * screen->spread,
                                 OCCLUSION_CORE};
    return point;
}

// Whole steps from the pixel, plus ROUNDER.
HOST_DEVICE struct screen_offset sample_place(float steps, struct screen_offset offset) {
    struct screen_offset place = {fmaf(offset.right, steps, ROUNDER),
                                  fmaf(offset.up, steps, ROUNDER)};
    return place;
}

HOST_DEVICE struct screen_offset way_to(struct screen_offset place) {
    struct screen_offset way = {place.right - ROUNDER, place.up - ROUNDER};
    return way;
}

// Shade is scaled by OCCLUSION_CORE, a power of two. Both factors are then below 1 inside the
// radius, and can be saturated. The sky is outside every radius.
HOST_DEVICE float add_shade(float shade, const struct shaded_point *point, struct screen_offset way,
                            float depth) {
    float step = fmaf(depth, point->step_spread, point->step_base);
    float ahead = (depth - point->depth) * point->per_voxel;
    float right = fmaf(way.right, step, point->lean_right * ahead);
    float up = fmaf(way.up, step, point->lean_up * ahead);
    float height = fmaf(right, point->normal.x,
                        fmaf(up, point->normal.y, fmaf(-ahead, point->normal.z, -OCCLUSION_BIAS)));
    float squared = fmaf(right, right, fmaf(up, up, fmaf(ahead, ahead, point->core)));
    float nearness =
        fmaf(reciprocal_of(squared), point->core, -OCCLUSION_CORE * (1 / (1 + OCCLUSION_CORE)));
    return fmaf(saturated(height), saturated(nearness), shade);
}

// `counted` is one more than the samples on the screen.
HOST_DEVICE uint32_t openness_of(float shade, float counted) {
    float total = fmaf(OCCLUSION_STRENGTH / OCCLUSION_CORE, shade, counted);
    return (uint32_t)rounded_part(255 * counted * reciprocal_of(total) + ROUNDER);
}

// A tally is a sum of openness, with one of these for each term.
enum { TALLY_ONE = 1 << 16 };

HOST_DEVICE uint32_t mean_openness(uint32_t tally) {
    return rounded_mean(tally % TALLY_ONE, reciprocal_of((float)(int)(tally / TALLY_ONE)));
}

HOST_DEVICE uint32_t odd_bytes(uint32_t bytes) {
#ifdef __CUDA_ARCH__
    return __byte_perm(bytes, 0, 0x4341);
#else
    return bytes >> 8 & EVEN_BYTES;
#endif
}

// The products, divided by 255, are in the odd bytes.
HOST_DEVICE uint32_t two_bytes_times(uint32_t bytes, uint32_t factor) {
    uint32_t product = bytes * factor + 0x00800080;
    return product + odd_bytes(product);
}

HOST_DEVICE uint32_t darkened(uint32_t colour, uint32_t openness) {
    return odd_bytes(two_bytes_times(colour & EVEN_BYTES, openness)) |
           (two_bytes_times(odd_bytes(colour), openness) & ~(uint32_t)EVEN_BYTES);
}

// Displacement

// Of the four pixels around a corner, in reading order.
HOST_DEVICE int nearest_of_four(float a, float b, float c, float d) {
    return lesser(c, d) < lesser(a, b) ? 2 + (d < c) : b < a;
}

// A place on the height map, in texels from 0 to RELIEF_SIDE.
struct map_place {
    float across, down;
};

HOST_DEVICE float relief_at(const struct screen_tables *tables, struct map_place place) {
    int column = (int)place.across, row = (int)place.down;
    const float *heights = &tables->heights[0][0];
    const int last = RELIEF_SIDE - 1;
    int left = column & last, right = (column + 1) & last;
    int top = (row & last) * RELIEF_SIDE, bottom = ((row + 1) & last) * RELIEF_SIDE;
    float top_left = READ_ONLY(&heights[top + left]);
    float bottom_left = READ_ONLY(&heights[bottom + left]);
    float share = place.across - (float)column;
    float upper = fmaf(share, READ_ONLY(&heights[top + right]) - top_left, top_left);
    float lower = fmaf(share, READ_ONLY(&heights[bottom + right]) - bottom_left, bottom_left);
    return fmaf(place.down - (float)row, lower - upper, upper);
}

// The pixel that a corner belongs to.
struct corner_owner {
    float u, v, depth;
    struct screen_normal normal;
};

HOST_DEVICE float world_coordinate(const struct screen_constants *screen, int axis, float right,
                                   float up, float ahead) {
    return fmaf(right, screen->right[axis],
                fmaf(up, screen->up[axis], fmaf(ahead, screen->ahead[axis], screen->eye[axis])));
}

HOST_DEVICE float facing_of(const struct screen_constants *screen, int axis,
                            struct screen_normal normal) {
    return fabsf(fmaf(normal.x, screen->right[axis],
                      fmaf(normal.y, screen->up[axis], -normal.z * screen->ahead[axis])));
}

HOST_DEVICE struct map_place place_on_map(const struct screen_constants *screen,
                                          struct corner_owner owner) {
    float width = pixel_width(screen, owner.depth), right = owner.u * width, up = owner.v * width;
    float x = world_coordinate(screen, 0, right, up, owner.depth);
    float y = world_coordinate(screen, 1, right, up, owner.depth);
    float z = world_coordinate(screen, 2, right, up, owner.depth);
    float along_x = facing_of(screen, 0, owner.normal),
          along_y = facing_of(screen, 1, owner.normal);
    bool not_z = facing_of(screen, 2, owner.normal) <= greater(along_x, along_y);
    bool is_x = not_z & (along_y <= along_x), is_y = not_z & (along_y > along_x);
    float a = is_x ? z : x, b = is_y ? z : y;
    struct map_place place = {(a - floorf(a)) * RELIEF_SIDE, (b - floorf(b)) * RELIEF_SIDE};
    return place;
}

// Where the corner at (u, v) goes. The limits on the lift keep it inside every clipping plane.
HOST_DEVICE struct clip_point lifted_corner(const struct screen_constants *screen, float u, float v,
                                            struct corner_owner owner, float height) {
    float width = pixel_width(screen, owner.depth);
    float lift =
        height * lesser(screen->relief, lesser(screen->relief_pixels * width, 0.25F * owner.depth));
    float ahead = fmaf(-lift, owner.normal.z, owner.depth), new_width = pixel_width(screen, ahead);
    bool at_side = fabsf(u) == 0.5F * (float)screen->width;
    bool at_end = fabsf(v) == 0.5F * (float)screen->height;
    float right = at_side ? u * new_width : fmaf(lift, owner.normal.x, u * width);
    float up = at_end ? v * new_width : fmaf(lift, owner.normal.y, v * width);
    // The mesh's view looks straight ahead, so its other factors are zero.
    const float(*rows)[4] = screen->mesh_view.rows;
    struct clip_point clip = {
        fmaf(right, rows[CLIP_X][0], fmaf(ahead, rows[CLIP_X][2], rows[CLIP_X][3])),
        fmaf(up, rows[CLIP_Y][1], fmaf(ahead, rows[CLIP_Y][2], rows[CLIP_Y][3])),
        fmaf(ahead, rows[CLIP_DEPTH][2], rows[CLIP_DEPTH][3]),
        fmaf(ahead, rows[CLIP_W][2], rows[CLIP_W][3])};
    return clip;
}

// A pixel's square, displaced.
struct cell {
    struct screen_vertex top_left, top_right, bottom_left, bottom_right;
    uint32_t first_id;
};

HOST_DEVICE struct screen_triangle half_of(const struct cell *cell, bool second) {
    struct screen_triangle triangle = {
        second ? cell->bottom_right : cell->top_left, second ? cell->bottom_left : cell->top_right,
        second ? cell->top_right : cell->bottom_left, cell->first_id + second};
    return triangle;
}

HOST_DEVICE uint32_t first_id_of(const struct screen_constants *screen, int x, int y) {
    return 2 * (uint32_t)(y * screen->width + x) + 1;
}

// Silhouettes

HOST_DEVICE float gap_left(const struct screen_constants *screen, float a, float b) {
    return surface_gap(screen, lesser(a, b)) - fabsf(a - b);
}

HOST_DEVICE bool is_silhouette(const struct screen_constants *screen, float a, float b) {
    return gap_left(screen, a, b) < 0;
}

struct run_end {
    int distance;
    bool turns_in;
};

// In 256ths of the pixel.
HOST_DEVICE uint32_t share_between(struct run_end one, struct run_end other) {
    int apart = one.distance - other.distance;
    int area = apart == 0  ? 32 * (one.turns_in + other.turns_in)
               : apart < 0 ? -128 * apart * one.turns_in
                           : 128 * apart * other.turns_in;
    return (uint32_t)area / (uint32_t)(one.distance + other.distance + 1);
}

HOST_DEVICE uint32_t two_bytes_blended(uint32_t own, uint32_t other, uint32_t share) {
    return ((own & EVEN_BYTES) * (256 - share) + (other & EVEN_BYTES) * share + 0x00800080) >> 8 &
           EVEN_BYTES;
}

HOST_DEVICE uint32_t blended(uint32_t own, uint32_t other, uint32_t share) {
    return two_bytes_blended(own, other, share) | two_bytes_blended(own >> 8, other >> 8, share)
                                                      << 8;
}

// Softening

struct tent {
    int spacing; // in 256ths of a pixel
    float depth, tolerance;
    // Weighted sums. Green and alpha are what `whole` has beyond `red_blue`, and as alpha is -1 in
    // every colour, it counts the weights.
    uint32_t whole, red_blue;
};

HOST_DEVICE struct tent tent_at(const struct screen_constants *screen, float depth,
                                uint32_t colour) {
    float width = pixel_width(screen, depth);
    float reach = lesser(screen->softness * reciprocal_of(width), SOFTENING_REACH_MAX);
    struct tent tent = {(int)(reach * (256.0F / SOFTENING_TAPS)), depth,
                        fmaf(SCREEN_GAP_PIXELS, width, 2 * screen->softness),
                        (SOFTENING_TAPS + 1) * colour,
                        (SOFTENING_TAPS + 1) * (colour & EVEN_BYTES)};
    return tent;
}

HOST_DEVICE int tap_distance(int spacing, int tap) {
    return (tap * spacing + 128) >> 8;
}

HOST_DEVICE bool is_in_tent(const struct tent *tent, float depth) {
    return fabsf(depth - tent->depth) <= tent->tolerance;
}

HOST_DEVICE void add_tap(struct tent *tent, int tap, float depth, uint32_t colour) {
    uint32_t taken = is_in_tent(tent, depth) ? colour : 0;
    tent->whole += (uint32_t)(SOFTENING_TAPS + 1 - tap) * taken;
    tent->red_blue += (uint32_t)(SOFTENING_TAPS + 1 - tap) * (taken & EVEN_BYTES);
}

HOST_DEVICE uint32_t mean_colour(const struct tent *tent) {
    uint32_t green_alpha = tent->whole - tent->red_blue;
    float per_weight = reciprocal_of((float)(int)(256 - (green_alpha >> 24)));
    return SCREEN_OPAQUE | rounded_mean(tent->red_blue >> 16, per_weight) << 16 |
           rounded_mean(green_alpha >> 8 & 0xFFFF, per_weight) << 8 |
           rounded_mean(tent->red_blue & 0xFFFF, per_weight);
}
