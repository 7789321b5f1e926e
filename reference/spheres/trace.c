// The right colour of each pixel. Every rounding of a float here is part of the answer.
#include "reference/spheres/spheres.h"

#include <math.h>
#include <stdlib.h>

typedef struct spheres_vector vector;

struct generator {
    uint32_t key, drawn;
};

struct path {
    vector origin, direction, tint;
};

struct span {
    double low, high;
};

// Where the balls lie, so that a ray need not be tested against those that it stays far from.
enum { GROUP_BALLS = 32 };
struct whereabouts {
    struct span heights, depths[SPHERES_COUNT_MAX / GROUP_BALLS]; // y of all, and z of each group
    double furthest;                                              // centre, summed over the axes
};

static uint32_t mix(uint32_t bits) {
    bits = (bits ^ bits >> 16) * SPHERES_RANDOM_FACTOR_1;
    bits = (bits ^ bits >> 15) * SPHERES_RANDOM_FACTOR_2;
    return bits ^ bits >> 16;
}

static uint32_t draw(struct generator *generator) {
    return mix(generator->key + generator->drawn++ * SPHERES_RANDOM_STRIDE);
}

static vector moved(vector from, float distance, vector along) {
    return (vector){from.x + distance * along.x, from.y + distance * along.y,
                    from.z + distance * along.z};
}

static vector product(vector a, vector b) {
    return (vector){a.x * b.x, a.y * b.y, a.z * b.z};
}

static float dot(vector a, vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static vector unit(vector v) {
    float scale = 1 / sqrtf(dot(v, v));
    return product(v, (vector){scale, scale, scale});
}

// Draws points of a 1024³ lattice, none of them at its centre, until one lies in the ball.
static vector random_direction(struct generator *generator) {
    for (;;) {
        uint32_t bits = draw(generator);
        vector point = {(float)(bits % 1024) - 511.5F, (float)(bits / 1024 % 1024) - 511.5F,
                        (float)(bits / 1024 / 1024 % 1024) - 511.5F};
        if (dot(point, point) < 512 * 512)
            return unit(point);
    }
}

static float multiply_add(bool fused, float a, float b, float c) {
    return fused ? fmaf(a, b, c) : a * b + c;
}

// The distance at which the ray enters the ball, or 0 when its line misses.
static float entry_distance(const struct path *path, const struct spheres_ball *ball, bool fused) {
    vector d = path->direction;
    float x = ball->centre.x - path->origin.x;
    float y = ball->centre.y - path->origin.y;
    float z = ball->centre.z - path->origin.z;
    float along = multiply_add(fused, z, d.z, multiply_add(fused, y, d.y, x * d.x));
    float outside = multiply_add(
        fused, z, z, multiply_add(fused, y, y, multiply_add(fused, x, x, -ball->radius_squared)));
    float discriminant = multiply_add(fused, along, along, -outside);
    return discriminant > 0 ? along - sqrtf(discriminant) : 0;
}

static void widen(struct span *span, double middle, double reach) {
    *span = (struct span){fmin(span->low, middle - reach), fmax(span->high, middle + reach)};
}

static struct whereabouts locate(const struct spheres_ball *balls, int64_t count) {
    const struct span nowhere = {INFINITY, -INFINITY};
    struct whereabouts where = {.heights = nowhere};
    for (int64_t i = 0; i < count; i++) {
        vector centre = balls[i].centre;
        if (i % GROUP_BALLS == 0)
            where.depths[i / GROUP_BALLS] = nowhere;
        widen(&where.depths[i / GROUP_BALLS], centre.z, sqrtf(balls[i].radius_squared));
        widen(&where.heights, centre.y, sqrtf(balls[i].radius_squared));
        where.furthest = fmax(where.furthest, fabsf(centre.x) + fabsf(centre.y) + fabsf(centre.z));
    }
    return where;
}

// The z that a ray covers while it is as high as any ball. Rounding lets it enter a ball that it
// misses by under a 900th of their distance, so a 256th is a safe margin.
static struct span depths_covered(const struct whereabouts *where, const struct path *path) {
    vector from = path->origin, along = path->direction;
    if (along.y == 0)
        return (struct span){-INFINITY, INFINITY};
    double margin = (where->furthest + fabsf(from.x) + fabsf(from.y) + fabsf(from.z)) / 256;
    double to_low = fmax((where->heights.low - margin - from.y) / along.y, 0);
    double to_high = fmax((where->heights.high + margin - from.y) / along.y, 0);
    struct span depths = {INFINITY, -INFINITY};
    widen(&depths, from.z + to_low * along.z, margin);
    widen(&depths, from.z + to_high * along.z, margin);
    return depths;
}

// Follows one ray. Returns false when it reaches the sky; otherwise the path bounces.
static bool bounce(const struct spheres_params *params, const struct spheres_inputs *inputs,
                   const struct whereabouts *where, struct generator *generator,
                   struct path *path) {
    float nearest = SPHERES_FAR;
    float to_plane = path->direction.y < 0 ? -path->origin.y / path->direction.y : 0;
    if (to_plane > SPHERES_NEAR && to_plane < nearest)
        nearest = to_plane;
    const struct spheres_ball *hit = NULL;
    struct span covered = depths_covered(where, path);
    for (int64_t first = 0; first < params->count; first += GROUP_BALLS) {
        struct span group = where->depths[first / GROUP_BALLS];
        if (group.high < covered.low || group.low > covered.high)
            continue;
        for (int64_t i = first; i < first + GROUP_BALLS && i < params->count; i++) {
            float distance = entry_distance(path, &inputs->balls[i], params->fma);
            if (distance > SPHERES_NEAR && distance < nearest) {
                nearest = distance;
                hit = &inputs->balls[i];
            }
        }
    }
    if (nearest == SPHERES_FAR)
        return false;

    path->origin = moved(path->origin, nearest, path->direction);
    vector aim = hit ? unit(moved(path->origin, -1, hit->centre)) : (vector){0, 1, 0};
    float spread = hit ? hit->spread : SPHERES_MATT_SPREAD;
    if (spread < SPHERES_MATT_SPREAD)
        aim = moved(path->direction, -2 * dot(path->direction, aim), aim);
    path->direction = unit(moved(aim, spread, random_direction(generator)));
    int square = abs((int)floorf(path->origin.x) + (int)floorf(path->origin.z)) % 2;
    path->tint = product(path->tint, hit ? hit->colour : inputs->stage.squares[square]);
    return true;
}

static struct path path_from_eye(const struct spheres_stage *stage, uint32_t x, uint32_t y,
                                 struct generator *generator) {
    uint32_t bits = draw(generator);
    vector aim = moved(stage->corner, (float)x + (float)(bits & 0xFFFF) / 65536, stage->across);
    aim = moved(aim, (float)y + (float)(bits >> 16) / 65536, stage->down);
    return (struct path){stage->eye, unit(aim), {1, 1, 1}};
}

WITH_FMA static vector colour_of(const struct spheres_params *params,
                                 const struct spheres_inputs *inputs,
                                 const struct whereabouts *where, uint32_t pixel) {
    const struct spheres_stage *stage = &inputs->stage;
    struct generator generator = {mix(pixel + (uint32_t)params->seed * SPHERES_RANDOM_STRIDE), 0};
    vector sum = {0, 0, 0};
    float finished = 0;
    for (int64_t cast = 0; cast < params->rays;) {
        struct path path =
            path_from_eye(stage, pixel % params->width, pixel / params->width, &generator);
        int length = 0;
        bool in_sky = false;
        for (; !in_sky && length < SPHERES_PATH_RAYS_MAX && cast < params->rays; length++, cast++)
            in_sky = !bounce(params, inputs, where, &generator, &path);
        if (in_sky) {
            vector sky = moved(stage->sky_low, path.direction.y, stage->sky_rise);
            sum = moved(sum, 1, product(path.tint, sky));
        }
        if (in_sky || length == SPHERES_PATH_RAYS_MAX)
            finished++;
    }
    return (vector){sum.x / finished, sum.y / finished, sum.z / finished};
}

void spheres_render(const struct problem *problem, void *expected) {
    const struct spheres_params *params = problem->params;
    const struct spheres_inputs *inputs = problem->inputs;
    struct whereabouts where = locate(inputs->balls, params->count);
    vector *pixels = expected;
#pragma omp parallel for schedule(dynamic, 64)
    for (size_t pixel = 0; pixel < problem->output.arrays[0].count; pixel++)
        pixels[pixel] = colour_of(params, inputs, &where, pixel);
}
