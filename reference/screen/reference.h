// What the files of the reference share. No variant includes it.
#pragma once

#include "reference/screen/screen.h"

#include <math.h>

static inline bool screen_has(const struct screen_constants *screen, int x, int y) {
    return x >= 0 && y >= 0 && x < screen->width && y < screen->height;
}

static inline size_t screen_index(const struct screen_constants *screen, int x, int y) {
    return (size_t)y * (size_t)screen->width + (size_t)x;
}

static inline size_t screen_pixel_count(const struct screen_constants *screen) {
    return screen_index(screen, 0, screen->height);
}

// Beyond the border there is only sky.
static inline float screen_depth(const struct screen_inputs *frame, int x, int y) {
    return screen_has(&frame->constants, x, y) ? frame->depth[screen_index(&frame->constants, x, y)]
                                               : SCREEN_SKY;
}

static inline float screen_u(const struct screen_constants *screen, int x) {
    return (float)(x + 0.5 - screen->width / 2.0);
}

static inline float screen_v(const struct screen_constants *screen, int y) {
    return (float)(screen->height / 2.0 - y - 0.5);
}

static inline float screen_pixel_width(const struct screen_constants *screen, float depth) {
    return fmaf(depth, screen->spread, screen->base);
}

static inline float screen_gap(const struct screen_constants *screen, float depth) {
    return fmaf(SCREEN_GAP_PIXELS, screen_pixel_width(screen, depth), SCREEN_GAP_VOXELS);
}

static inline int screen_channel(uint32_t colour, int channel) {
    return (int)(colour >> 8 * channel & 255);
}

// Unlike fminf and fmaxf, these need no call.
static inline float screen_min(float a, float b) {
    return a < b ? a : b;
}

static inline float screen_max(float a, float b) {
    return a > b ? a : b;
}

// The frame, with its constants and tables. `screen_ops.release` frees it.
struct screen_inputs *screen_render(const struct screen_params *params, const struct voxels *voxels,
                                    const struct camera *camera, const struct cache *cache);
void screen_fill_tables(struct screen_tables *tables);
// How brightly the frame shows a surface with this normal in the world, for each channel.
float screen_light(const float normal[3], int channel);

// From five depths left to right and five upwards, with the pixel's own in the middle of each.
struct screen_normal screen_normal_from(const struct screen_constants *screen, int x, int y,
                                        const float across[5], const float upwards[5]);
struct screen_normal screen_normal_at(const struct screen_inputs *frame, int x, int y);
void screen_to_world(const struct screen_constants *screen, struct screen_normal normal,
                     float world[3]);

void screen_find_normals(const struct screen_inputs *frame, struct screen_normal *normals);
void screen_occlude(const struct screen_inputs *frame, uint32_t *colours);
void screen_displace(const struct screen_inputs *frame, struct raster_pixel *pixels);
void screen_smooth_silhouettes(const struct screen_inputs *frame, uint32_t *colours);
void screen_soften(const struct screen_inputs *frame, uint32_t *colours);

struct image screen_preview(const struct problem *problem, const void *found);
