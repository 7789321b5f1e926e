// The right colour of one pixel. Every rounding here is part of the answer.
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

// Follows one ray. Returns false when it reaches the sky; otherwise the path bounces.
static bool bounce(const struct spheres_params *params, const struct spheres_inputs *inputs,
                   struct generator *generator, struct path *path) {
    float nearest = SPHERES_FAR;
    float to_plane = path->direction.y < 0 ? -path->origin.y / path->direction.y : 0;
    if (to_plane > SPHERES_NEAR && to_plane < nearest)
        nearest = to_plane;
    const struct spheres_ball *hit = NULL;
    for (int64_t i = 0; i < params->count; i++) {
        float distance = entry_distance(path, &inputs->balls[i], params->fma);
        if (distance > SPHERES_NEAR && distance < nearest) {
            nearest = distance;
            hit = &inputs->balls[i];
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

WITH_FMA vector spheres_pixel(const struct spheres_params *params,
                              const struct spheres_inputs *inputs, uint32_t pixel) {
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
            in_sky = !bounce(params, inputs, &generator, &path);
        if (in_sky) {
            vector sky = moved(stage->sky_low, path.direction.y, stage->sky_rise);
            sum = moved(sum, 1, product(path.tint, sky));
        }
        if (in_sky || length == SPHERES_PATH_RAYS_MAX)
            finished++;
    }
    return (vector){sum.x / finished, sum.y / finished, sum.z / finished};
}
