// The HDR image of `luminance`: a sunset behind ranges of hills, with a grain like film's.
#include "reference/luminance/luminance.h"

#include "reference/common/random.h"

#include <math.h>
#include <stdlib.h>

enum { RANGES = 4 };

// Where each range's ridge lies in a column, from 0 at the top to 1, the furthest first.
struct column {
    float ridges[RANGES];
};

// Folded lines, which round alike everywhere, as a sine from the C library need not.
static float ridge_at(float across, int range, uint64_t key) {
    float down = 0.5F + 0.12F * (float)range;
    float waves = 1.7F, height = 0.2F;
    for (int octave = 0; octave < 6; octave++) {
        float phase = across * waves + random_share(key + 8 * range + octave);
        down += height * (fabsf(phase - floorf(phase) - 0.5F) - 0.25F);
        waves *= 2.3F;
        height *= 0.45F;
    }
    return down;
}

// With the grain, every luminance is between 4.5 and 60,000.
static struct luminance_pixel light_at(const struct column *column, float across, float down) {
    static const float hills[RANGES][3] = {
        {300, 150, 170}, {110, 62, 95}, {32, 22, 45}, {7, 6, 12}};
    for (int range = RANGES - 1; range >= 0; range--)
        if (down > column->ridges[range]) {
            float mist = 1 + 5 * (down - column->ridges[range]);
            return (struct luminance_pixel){mist * hills[range][0], mist * hills[range][1],
                                            mist * hills[range][2], 1};
        }
    float aside = 1.78F * (across - 0.64F), above = down - 0.38F;
    float from_sun_squared = aside * aside + above * above;
    float glow = from_sun_squared < 0.002F ? 50000 : 25 / (from_sun_squared + 0.004F);
    float dusk = 3600 * down * down;
    return (struct luminance_pixel){60 + dusk + 1.3F * glow, 90 + 0.3F * dusk + 0.7F * glow,
                                    260 + 0.2F * glow, 1};
}

struct luminance_pixel *luminance_paint(const struct luminance_params *params) {
    uint64_t key = random_number(params->seed);
    float width = (float)params->width, height = (float)params->height;
    struct column *columns = allocate(params->width, sizeof *columns);
    for (int x = 0; x < params->width; x++)
        for (int range = 0; range < RANGES; range++)
            columns[x].ridges[range] = ridge_at((float)x / width, range, key);

    struct luminance_pixel *pixels = allocate_dense(params->width * params->height, sizeof *pixels);
#pragma omp parallel for
    for (int y = 0; y < params->height; y++)
        for (int x = 0; x < params->width; x++) {
            size_t index = y * params->width + x;
            struct luminance_pixel light =
                light_at(&columns[x], (float)x / width, (float)y / height);
            float grain = 0.9F + 0.2F * random_share(key + index);
            pixels[index] = (struct luminance_pixel){grain * light.red, grain * light.green,
                                                     grain * light.blue, light.alpha};
        }
    free(columns);
    return pixels;
}
