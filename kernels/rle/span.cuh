// A warp draws one span: a stretch of one plane's samples.
//
// Its lanes take 32 columns at a time and cull them against the floating horizon. The runs that are
// left go to the lanes in drawing order, so a sample belongs to the lowest lane that covers it.
// Only the owner is noted then; shading waits until the span is complete, and every lane has work.
#pragma once

#include "kernels/common/scan.cuh"
#include "kernels/rle/plane.h"

enum { SPAN_WORDS = 12, SPAN_SAMPLES = 32 * SPAN_WORDS };
static const unsigned ALL_LANES = 0xFFFFFFFF;

// The run that a sample shows. A plane meets one cell on each diagonal x + z.
struct __align__(8) owner {
    int diagonal;
    uint16_t level, run;
};

struct span {
    const struct plane_world *world;
    struct plane plane;
    int first;            // the first sample
    uint32_t open;        // lane i: a bit for each uncovered sample from first + 32 i on
    struct window window; // empty once the span is full
    struct owner *owners; // shared memory
    bool counts;
    struct tally tally;
};

static __device__ __forceinline__ int lane_index() {
    return threadIdx.x;
}

static __device__ __forceinline__ struct passage passage_on_diagonal(const struct leg *leg,
                                                                     int diagonal) {
    float share = __fdividef(leg->x.direction, leg->x.direction + leg->z.direction);
    float along = (float)diagonal + 1 - leg->x.origin - leg->z.origin;
    float x = floorf(fmaf(along, share, leg->x.origin));
    while (crossing_time(&leg->x, x) > crossing_time(&leg->z, (float)diagonal - x + 1))
        x--;
    while (crossing_time(&leg->x, x + 1) <= crossing_time(&leg->z, (float)diagonal - x))
        x++;
    return passage_at(leg, (int)x, diagonal - (int)x);
}

// Lane i gets bit i of every lane.
static __device__ __forceinline__ uint32_t transpose_bits(uint32_t bits) {
    uint32_t low_halves = 0x0000FFFF;
#pragma unroll
    for (int stride = 16; stride; stride /= 2, low_halves ^= low_halves << stride) {
        uint32_t other = __shfl_xor_sync(ALL_LANES, bits, stride);
        bits = lane_index() & stride ? (bits & ~low_halves) | (other >> stride & low_halves)
                                     : (bits & low_halves) | (other << stride & ~low_halves);
    }
    return bits;
}

static __device__ __forceinline__ void update_window(struct span *span) {
    uint32_t words = __ballot_sync(ALL_LANES, span->open);
    int word_start = span->first + 32 * lane_index();
    int from = __shfl_sync(ALL_LANES, word_start + __ffs(span->open) - 1, __ffs(words) - 1);
    int to = __shfl_sync(ALL_LANES, word_start + 32 - __clz(span->open), 31 - __clz(words));
    span->window = window_of(&span->plane, from, words ? to : from);
}

// Each lane brings one run, or with `shows` false, none.
static __device__ __forceinline__ void claim_samples(struct span *span, bool shows,
                                                     struct slopes slopes, struct owner owner) {
    int from = 0;
    int to = 0;
    if (shows) {
        from = project(&span->plane, &span->window, slopes.low) - span->first;
        to = project(&span->plane, &span->window, slopes.high) - span->first;
    }
    span->tally.processed += shows;
    uint32_t words = or_of_lanes(from < to ? sample_bits(0, from / 32, (to + 31) / 32) : 0);
    uint32_t drawn_lanes = 0;
    bool has_drawn = false;
    for (; words; words &= words - 1) {
        int word = __ffs(words) - 1;
        uint32_t covered =
            sample_bits(32 * word, from, to) & __shfl_sync(ALL_LANES, span->open, word);
        if (!__any_sync(ALL_LANES, covered))
            continue;
        uint32_t claimants = transpose_bits(covered);
        int winner = __ffs(claimants) - 1;
        struct owner won = {__shfl_sync(ALL_LANES, owner.diagonal, winner), owner.level,
                            (uint16_t)__shfl_sync(ALL_LANES, (int)owner.run, winner)};
        if (claimants)
            span->owners[32 * word + lane_index()] = won;
        uint32_t taken = __ballot_sync(ALL_LANES, claimants);
        span->open ^= lane_index() == word ? taken : 0;
        drawn_lanes |= claimants & -claimants;
        has_drawn = true;
    }
    if (span->counts)
        span->tally.drawn += or_of_lanes(drawn_lanes) >> lane_index() & 1;
    if (has_drawn)
        update_window(span);
}

static __device__ __forceinline__ int running_sum(int value) {
#pragma unroll
    for (int stride = 1; stride < 32; stride *= 2) {
        int before = __shfl_up_sync(ALL_LANES, value, stride);
        value += lane_index() >= stride ? before : 0;
    }
    return value;
}

// The first lane whose running sum is above `position`.
static __device__ __forceinline__ int lane_holding(int sum, int position) {
    int lane = 0;
#pragma unroll
    for (int stride = 16; stride; stride /= 2)
        lane += __shfl_sync(ALL_LANES, sum, lane + stride - 1) <= position ? stride : 0;
    return lane;
}

static __device__ __forceinline__ struct stack stack_of_lane(const struct stack *stack, int lane) {
    uint32_t ends = __shfl_sync(ALL_LANES, stack->top << 16 | stack->bottom, lane);
    return {(int)(ends >> 16), (int)(ends & 0xFFFF), __shfl_sync(ALL_LANES, stack->run_count, lane),
            (const uint16_t *)__shfl_sync(ALL_LANES, (uintptr_t)stack->words, lane)};
}

// Draws the columns on 32 diagonals. False when nothing further on in the leg can show.
static __device__ __forceinline__ bool draw_columns(struct span *span, const struct leg *leg,
                                                    int level, int diagonal, float per_end) {
    const struct plane_world *world = span->world;
    struct passage passage = passage_on_diagonal(leg, diagonal + lane_index());
    float per_near = 1 / passage.near;
    float per_far = 1 / passage.far;
    const struct stack *stack = &passage.stack;
    struct slopes first = box_slopes(over_eye(world, leg->voxel, stack->bottom),
                                     over_eye(world, leg->voxel, stack->top), per_near, per_far);
    int runs = first.high > span->window.low ? stack->run_count : 0;
    // A first run that reaches below both the eye and the horizon hides the rest.
    if (runs > 1 && first.low <= span->window.low &&
        over_eye(world, leg->voxel, stack->bottom) <= 0)
        runs = 1;

    if (__any_sync(ALL_LANES, runs > 1)) {
        int sum = running_sum(runs);
        int total = __shfl_sync(ALL_LANES, sum, 31);
        for (int done = 0; done < total && span->window.from < span->window.to; done += 32) {
            int position = min(done + lane_index(), total - 1);
            int lane = lane_holding(sum, position);
            int run = position - __shfl_sync(ALL_LANES, sum - runs, lane);
            struct stack held = stack_of_lane(stack, lane);
            struct slopes slopes =
                run_slopes(world, leg->voxel, &held, run, __shfl_sync(ALL_LANES, per_near, lane),
                           __shfl_sync(ALL_LANES, per_far, lane));
            claim_samples(span, done + lane_index() < total && shows_in(&span->window, slopes),
                          slopes, {diagonal + lane, (uint16_t)level, (uint16_t)run});
        }
    } else if (__any_sync(ALL_LANES, runs)) {
        claim_samples(span, runs && shows_in(&span->window, first), first,
                      {diagonal + lane_index(), (uint16_t)level, 0});
    }
    return span->window.from < span->window.to &&
           __all_sync(ALL_LANES, world_shows_in(world, &span->window, per_far, per_end));
}

static __device__ __forceinline__ void draw_leg(struct span *span, int level) {
    struct leg leg = leg_at(span->world, &span->plane, level);
    float from;
    float to;
    if (!leg_extent(&leg, &from, &to))
        return;
    float per_end = 1 / greater(to, NEAREST_DISTANCE);
    if (!world_shows_in(span->world, &span->window, 1 / greater(from, NEAREST_DISTANCE), per_end))
        return;
    int diagonal = cell_at_time(&leg.x, from, false) + cell_at_time(&leg.z, from, false);
    // Millions of cells away, either estimate may fall one short.
    int last = cell_at_time(&leg.x, to, true) + cell_at_time(&leg.z, to, true) + 2;
    while (diagonal <= last && draw_columns(span, &leg, level, diagonal, per_end))
        diagonal += 32;
}

static __device__ __forceinline__ void shade_span(const struct span *span, int end) {
    for (int word = 0; span->first + 32 * word < end; word++) {
        int sample = span->first + 32 * word + lane_index();
        bool is_sky = __shfl_sync(ALL_LANES, span->open, word) >> lane_index() & 1;
        if (sample >= end)
            continue;
        struct pixel pixel = {};
        if (!is_sky) {
            struct owner owner = span->owners[sample - span->first];
            struct leg leg = leg_at(span->world, &span->plane, owner.level);
            struct passage passage = passage_on_diagonal(&leg, owner.diagonal);
            pixel = shade_sample(span->world, &span->plane, leg.voxel, &passage, owner.run, sample);
        }
        span->plane.row[sample] = pixel;
    }
}

// Draws the span `part` of the `parts` that a plane is cut into.
static __device__ __forceinline__ struct tally draw_span(const struct plane_world *world,
                                                         int number, int part, int parts,
                                                         struct owner *owners, bool counts) {
    struct span span = {world, set_up_plane(world, number)};
    int length = (span.plane.to - span.plane.from + parts - 1) / parts;
    span.first = span.plane.from + part * length;
    span.owners = owners;
    span.counts = counts;
    int end = min(span.first + length, span.plane.to);
    span.open = sample_bits(span.first + 32 * lane_index(), span.first, end);
    span.window = window_of(&span.plane, span.first, end);
    for (int level = 0; level < world->level_count && span.window.from < span.window.to; level++)
        draw_leg(&span, level);
    shade_span(&span, end);
    return span.tally;
}
