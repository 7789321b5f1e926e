// The CPU variant. It takes a span of one row at a time, through short loops that the compiler
// vectorises. Only triangles and the pixels beside a silhouette are handled one by one.
#include "kernels/screen/direct.h"

#include <stdlib.h>

// WITH_FMA, and a third time for AVX-512.
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx512f", "fma", "default"), flatten))
#else
#define VECTORISED
#endif

enum { SPAN = 128, SPAN_MARGIN = 2, BAND_ROWS = 32 };

struct span {
    const struct screen_pass *pass;
    int left, y, count;
    size_t first; // its index in the frame
};

// A span's words, with a margin on both sides.
union line {
    float depths[SPAN + 2 * SPAN_MARGIN];
    uint32_t words[SPAN + 2 * SPAN_MARGIN];
};

// Off the screen it reads as sky, which no effect takes any other value from.
static void load_line(struct span span, const void *plane, int down, union line *line) {
    const struct screen_constants *screen = &span.pass->screen;
    int y = span.y + down, start = span.left - SPAN_MARGIN, size = (int)COUNT_OF(line->words);
    int from = greatest(start, 0), to = least(start + size, screen->width);
    if (to - from < size || !on_screen(screen, 0, y))
        for (int i = 0; i < size; i++)
            line->depths[i] = SCREEN_SKY;
    if (on_screen(screen, 0, y))
        memcpy(&line->words[from - start], (const uint32_t *)plane + (y * screen->width + from),
               (to - from) * sizeof(uint32_t));
}

HOST_DEVICE bool is_all_sky(struct span span) {
    const float *depths = span.pass->depth + span.first;
    int surfaces = 0;
#pragma omp simd reduction(+ : surfaces)
    for (int i = 0; i < span.count; i++)
        surfaces += depths[i] != SCREEN_SKY;
    return surfaces == 0;
}

struct surfaces {
    float x[SPAN], y[SPAN], z[SPAN], depth[SPAN];
};

// A loop's body is a function of its own wherever it has structs, which OpenMP would keep in
// memory.
HOST_DEVICE void find_surface(const struct screen_constants *screen, struct span span,
                              const union line lines[5], int i, struct surfaces *surfaces) {
    const float *row = lines[2].depths;
    int at = i + SPAN_MARGIN;
    struct screen_normal normal =
        normal_of(screen, span.left + i, span.y,
                  (struct depth_line){row[at - 2], row[at - 1], row[at], row[at + 1], row[at + 2]},
                  (struct depth_line){lines[4].depths[at], lines[3].depths[at], row[at],
                                      lines[1].depths[at], lines[0].depths[at]});
    surfaces->x[i] = normal.x, surfaces->y[i] = normal.y, surfaces->z[i] = normal.z;
    surfaces->depth[i] = row[at];
}

VECTORISED static void find_surfaces(struct span span, struct surfaces *surfaces) {
    const struct screen_constants screen = span.pass->screen;
    union line lines[5];
    for (int i = 0; i < 5; i++)
        load_line(span, span.pass->depth, i - 2, &lines[i]);
#pragma omp simd
    for (int i = 0; i < SPAN; i++)
        find_surface(&screen, span, lines, i, surfaces);
}

static void find_normals(struct span span, void *output) {
    struct surfaces surfaces;
    find_surfaces(span, &surfaces);
    struct screen_normal *normals = (struct screen_normal *)output + span.first;
    for (int i = 0; i < span.count; i++)
        normals[i] = (struct screen_normal){surfaces.x[i], surfaces.y[i], surfaces.z[i]};
}

// One sample of each pixel of a span, and the sums so far.
struct samples {
    float right[SPAN], up[SPAN], depth[SPAN], shade[SPAN], counted[SPAN];
    int index[SPAN]; // negative off the screen
    float steps[SPAN], per_voxel[SPAN];
};

HOST_DEVICE void place_sample(const struct screen_constants *screen, struct span span, int i,
                              struct samples *samples) {
    struct screen_offset place =
        sample_place(samples->steps[i], (struct screen_offset){samples->right[i], samples->up[i]});
    int x = span.left + i + OCCLUSION_SIDE * rounded_part(place.right);
    int y = span.y - OCCLUSION_SIDE * rounded_part(place.up);
    samples->right[i] = place.right, samples->up[i] = place.up;
    samples->index[i] = on_screen(screen, x, y) ? y * screen->width + x : -1;
}

HOST_DEVICE void take_sample(const struct screen_constants *screen, struct span span,
                             const struct surfaces *surfaces, int i, struct samples *samples) {
    struct screen_normal normal = {surfaces->x[i], surfaces->y[i], surfaces->z[i]};
    struct shaded_point point =
        shaded_point_of(screen, span.left + i, span.y, surfaces->depth[i], normal,
                        (struct disc){samples->steps[i], samples->per_voxel[i]});
    struct screen_offset place = {samples->right[i], samples->up[i]};
    samples->shade[i] = add_shade(samples->shade[i], &point, way_to(place), samples->depth[i]);
    samples->counted[i] += samples->index[i] < 0 ? 0.0F : 1.0F;
}

HOST_DEVICE void begin_samples(const struct screen_constants *screen, float depth, int i,
                               struct samples *samples) {
    struct disc disc = disc_at(screen, depth);
    samples->steps[i] = disc.steps, samples->per_voxel[i] = disc.per_voxel;
    samples->shade[i] = 0, samples->counted[i] = 1;
}

// Writes each pixel's tally.
VECTORISED static void find_openness(struct span span, void *output) {
    const struct screen_constants screen = span.pass->screen;
    uint32_t *tallies = (uint32_t *)output + span.first;
    if (is_all_sky(span)) {
        memset(tallies, 0, span.count * sizeof *tallies);
        return;
    }
    struct surfaces surfaces;
    struct samples samples;
    find_surfaces(span, &surfaces);
#pragma omp simd
    for (int i = 0; i < SPAN; i++)
        begin_samples(&screen, surfaces.depth[i], i, &samples);
    for (int sample = 0; sample < OCCLUSION_SAMPLES; sample++) {
        for (int i = 0; i < OCCLUSION_SIDE; i++) {
            struct screen_offset offset =
                span.pass->tables->offsets[span.y % OCCLUSION_SIDE * OCCLUSION_SIDE + i][sample];
            samples.right[i] = offset.right, samples.up[i] = offset.up;
        }
        for (int i = OCCLUSION_SIDE; i < SPAN; i += OCCLUSION_SIDE) {
            memcpy(&samples.right[i], samples.right, OCCLUSION_SIDE * sizeof(float));
            memcpy(&samples.up[i], samples.up, OCCLUSION_SIDE * sizeof(float));
        }
#pragma omp simd
        for (int i = 0; i < SPAN; i++)
            place_sample(&screen, span, i, &samples);
        for (int i = 0; i < SPAN; i++)
            samples.depth[i] =
                samples.index[i] < 0 ? SCREEN_SKY : span.pass->depth[samples.index[i]];
#pragma omp simd
        for (int i = 0; i < SPAN; i++)
            take_sample(&screen, span, &surfaces, i, &samples);
    }
#pragma omp simd
    for (int i = 0; i < span.count; i++)
        tallies[i] = TALLY_ONE + openness_of(samples.shade[i], samples.counted[i]);
}

VECTORISED static void blur_and_shade(struct span span, void *output) {
    const struct screen_constants screen = span.pass->screen;
    const float *own = span.pass->depth + span.first;
    uint32_t tallies[SPAN] = {0};
    for (int down = -1; down < OCCLUSION_SIDE - 1; down++) {
        union line depths, others;
        load_line(span, span.pass->depth, down, &depths);
        load_line(span, span.pass->scratch, down, &others);
        for (int from = SPAN_MARGIN - 1; from < SPAN_MARGIN + OCCLUSION_SIDE - 1; from++)
#pragma omp simd
            for (int i = 0; i < span.count; i++) {
                bool same = fabsf(depths.depths[from + i] - own[i]) <= surface_gap(&screen, own[i]);
                tallies[i] += others.words[from + i] & -(uint32_t)same;
            }
    }
    const uint32_t *colours = span.pass->colour + span.first;
    uint32_t *shaded = (uint32_t *)output + span.first;
#pragma omp simd
    for (int i = 0; i < span.count; i++) {
        uint32_t tally = tallies[i];
        shaded[i] =
            darkened(colours[i], mean_openness(own[i] == SCREEN_SKY ? TALLY_ONE + 255 : tally));
    }
}

// The sky beyond the border marks the pixels along it, which costs a little time and no more.
VECTORISED static void smooth(struct span span, void *output) {
    const struct screen_constants screen = span.pass->screen;
    union line lines[3];
    for (int i = 0; i < 3; i++)
        load_line(span, span.pass->depth, i - 1, &lines[i]);
    int marked[SPAN];
#pragma omp simd
    for (int at = SPAN_MARGIN; at < SPAN_MARGIN + SPAN; at++) {
        float own = lines[1].depths[at];
        marked[at - SPAN_MARGIN] = is_silhouette(&screen, own, lines[0].depths[at]) |
                                   is_silhouette(&screen, own, lines[2].depths[at]) |
                                   is_silhouette(&screen, own, lines[1].depths[at - 1]) |
                                   is_silhouette(&screen, own, lines[1].depths[at + 1]);
    }
    uint32_t *smoothed = (uint32_t *)output + span.first;
    memcpy(smoothed, span.pass->colour + span.first, span.count * sizeof *smoothed);
    for (int i = 0; i < span.count; i++)
        if (marked[i])
            smoothed[i] = direct_smoothed(span.pass, span.left + i, span.y);
}

// A span's tents, and one tap of each.
struct tents {
    int spacing[SPAN], index[SPAN];
    float tolerance[SPAN], depth[SPAN];
    uint32_t whole[SPAN], red_blue[SPAN], colour[SPAN];
};

HOST_DEVICE void put_tent(struct tents *tents, int i, struct tent tent) {
    tents->spacing[i] = tent.spacing, tents->tolerance[i] = tent.tolerance;
    tents->whole[i] = tent.whole, tents->red_blue[i] = tent.red_blue;
}

HOST_DEVICE struct tent get_tent(const struct tents *tents, int i, float depth) {
    return (struct tent){tents->spacing[i], depth, tents->tolerance[i], tents->whole[i],
                         tents->red_blue[i]};
}

HOST_DEVICE void begin_tent(const struct screen_constants *screen, float depth, uint32_t colour,
                            int i, struct tents *tents) {
    put_tent(tents, i, tent_at(screen, depth, colour));
}

HOST_DEVICE void take_tap(struct tents *tents, int i, int tap, float own_depth) {
    struct tent tent = get_tent(tents, i, own_depth);
    add_tap(&tent, tap, tents->depth[i], tents->colour[i]);
    put_tent(tents, i, tent);
}

HOST_DEVICE uint32_t end_tent(const struct tents *tents, int i, float depth, uint32_t colour) {
    struct tent tent = get_tent(tents, i, depth);
    uint32_t mean = mean_colour(&tent);
    return depth == SCREEN_SKY ? colour : mean;
}

HOST_DEVICE void soften(struct span span, const uint32_t *from, uint32_t *to, int dx, int dy) {
    const struct screen_constants screen = span.pass->screen;
    const float *depths = span.pass->depth, *own = depths + span.first;
    struct tents tents;
#pragma omp simd
    for (int i = 0; i < span.count; i++)
        begin_tent(&screen, own[i], from[span.first + i], i, &tents);
    for (int taken = is_all_sky(span) ? 0 : 2 * SOFTENING_TAPS; taken > 0; taken--) {
        int tap = (taken + 1) / 2, way = taken % 2 ? 1 : -1;
#pragma omp simd
        for (int i = 0; i < span.count; i++) {
            int distance = way * tap_distance(tents.spacing[i], tap);
            int x = span.left + i + dx * distance, y = span.y + dy * distance;
            tents.index[i] = on_screen(&screen, x, y) ? y * screen.width + x : -1;
        }
        for (int i = 0; i < span.count; i++) {
            tents.depth[i] = tents.index[i] < 0 ? SCREEN_SKY : depths[tents.index[i]];
            tents.colour[i] = tents.index[i] < 0 ? 0 : from[tents.index[i]];
        }
#pragma omp simd
        for (int i = 0; i < span.count; i++)
            take_tap(&tents, i, tap, own[i]);
    }
#pragma omp simd
    for (int i = 0; i < span.count; i++)
        to[span.first + i] = end_tent(&tents, i, own[i], from[span.first + i]);
}

VECTORISED static void soften_across(struct span span, void *output) {
    soften(span, span.pass->colour, output, 1, 0);
}

VECTORISED static void soften_down(struct span span, void *output) {
    soften(span, span.pass->scratch, output, 0, 1);
}

// A band is taken in strips, whose neighbours above and below stay in the cache.
static void for_each_span(const struct screen_pass *pass, void (*step)(struct span, void *),
                          void *output) {
    int width = pass->screen.width, height = pass->screen.height;
#pragma omp parallel for schedule(dynamic)
    for (int top = 0; top < height; top += BAND_ROWS)
        for (int left = 0; left < width; left += SPAN)
            for (int y = top; y < least(top + BAND_ROWS, height); y++)
                step((struct span){pass, left, y, least(SPAN, width - left),
                                   (size_t)y * width + left},
                     output);
}

WITH_FMA static void displace_band(const struct screen_pass *pass, int top) {
    int width = pass->screen.width, across = width + 1;
    struct screen_vertex *rows = allocate(2 * (size_t)across, sizeof *rows);
    for (int y = top; y <= least(top + BAND_ROWS, pass->screen.height); y++) {
        struct screen_vertex *above = &rows[(y + 1) % 2 * across], *below = &rows[y % 2 * across];
        for (int x = 0; x < across; x++)
            below[x] = direct_corner(pass, x, y);
        for (int x = 0; y > top && x < width; x++)
            direct_draw(pass, above, below, x, y - 1);
    }
    free(rows);
}

static void clear(struct span span, void *output) {
    memset((struct raster_pixel *)output + span.first, 0, span.count * sizeof(struct raster_pixel));
}

static void displace(struct screen_pass pass, void *output) {
    pass.target.pixels = output;
    for_each_span(&pass, clear, output);
#pragma omp parallel for schedule(dynamic)
    for (int top = 0; top < pass.screen.height; top += BAND_ROWS)
        displace_band(&pass, top);
}

static void launch(void *state, void *output, void *stream) {
    (void)stream;
    const struct screen_pass *pass = state;
    if (pass->effect == EFFECT_NORMALS) {
        for_each_span(pass, find_normals, output);
    } else if (pass->effect == EFFECT_OCCLUSION) {
        for_each_span(pass, find_openness, pass->scratch);
        for_each_span(pass, blur_and_shade, output);
    } else if (pass->effect == EFFECT_DISPLACEMENT) {
        displace(*pass, output);
    } else if (pass->effect == EFFECT_SILHOUETTES) {
        for_each_span(pass, smooth, output);
    } else {
        for_each_span(pass, soften_across, pass->scratch);
        for_each_span(pass, soften_down, output);
    }
}

static void *prepare(const struct problem *problem, struct device *device, struct metrics *metrics,
                     struct error *error) {
    (void)metrics;
    const struct screen_params *params = problem->params;
    bool has_two_steps = params->effect == EFFECT_OCCLUSION || params->effect == EFFECT_SOFTENING;
    struct screen_pass pass;
    if (!screen_pass_prepare(&pass, problem, has_two_steps ? problem->output.bytes : 0, device,
                             error))
        return NULL;
    return duplicate(&pass, sizeof pass);
}

const struct variant_ops screen_cpu_ops = {.prepare = prepare, .launch = launch, .release = free};
