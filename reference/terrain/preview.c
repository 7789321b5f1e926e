// Lights the hits of `terrain`: meadows, banded cliffs and snow, with the shadows that show
// overhangs. Nothing here is checked or timed.
#include "reference/terrain/march.h"

#include "reference/common/raycast.h"
#include "reference/common/shade.h"
#include "reference/scene/pattern.h"

#include <math.h>

static const float TOWARDS_SUN[3] = {-0.55F, 0.58F, 0.6F};
static const float SUN_LIGHT[3] = {1.75F, 1.45F, 1.05F};
static const float SKY_LIGHT[3] = {0.30F, 0.40F, 0.58F};
static const float GROUND_LIGHT[3] = {0.26F, 0.19F, 0.12F};
static const float ZENITH[3] = {0.12F, 0.30F, 0.75F};
static const float HAZE[3] = {0.70F, 0.79F, 0.92F};

struct spot {
    const struct problem *problem;
    float point[3], normal[3];
    float height; // of the world
};

static float ramp(float value, float from, float to) {
    return (float)pattern_ramp(value, from, to);
}

// The point `way` along a direction from the spot, and whether it is in the world.
static bool move(const struct spot *spot, const float direction[3], float way, float point[3]) {
    const int *size = ((const struct terrain_inputs *)spot->problem->inputs)->shape.size;
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = spot->point[axis] + way * direction[axis];
        is_inside &= point[axis] > 2 && point[axis] < (float)size[axis] - 3;
    }
    return is_inside;
}

static void find_normal(struct spot *spot) {
    static const float corners[4][3] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    float *normal = spot->normal;
    for (int i = 0; i < 4; i++) {
        float point[3];
        move(spot, corners[i], 0.5F, point);
        float density = terrain_density(spot->problem, point);
        for (int axis = 0; axis < 3; axis++)
            normal[axis] -= density * corners[i][axis];
    }
    float length = sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    for (int axis = 0; axis < 3; axis++)
        normal[axis] /= length + 1e-9F;
}

// The light that comes along a direction: a near miss gives a soft edge.
static float light_from(const struct spot *spot, const float direction[3], float way, float growth,
                        float sharpness) {
    float light = 1, point[3];
    while (light > 0 && way < 0.6F * spot->height && move(spot, direction, way, point)) {
        // Measured against no more than a baked voxel can hold.
        float scale = fminf(way / sharpness, 12);
        light = fminf(light, 0.3F - terrain_density(spot->problem, point) / scale);
        way *= growth;
    }
    return fmaxf(light, 0);
}

static uint32_t paint_of(const struct spot *spot) {
    float x = spot->point[0] / spot->height, z = spot->point[2] / spot->height;
    float patches = (float)pattern_noise2(9 * x, 9 * z, 1);
    float level = spot->point[1] / spot->height + 0.02F * patches;
    float bands = sinf(130 * level) + sinf(47 * level);
    uint32_t rock = colour_blend(0x9A6444, 0xC49C70, ramp(bands, -2, 2));
    rock = colour_blend(rock, 0x8C8480, ramp(level, 0.5F, 0.75F));
    uint32_t cover = colour_blend(0x48702A, 0x84923C, ramp(level + 0.2F * patches, 0.1F, 0.6F));
    cover = colour_blend(cover, 0xE4E8F0, ramp(level, 0.63F, 0.67F));
    return colour_blend(rock, cover, ramp(spot->normal[1] + 0.1F * patches, 0.5F, 0.72F));
}

static void light_spot(struct spot *spot, float colour[3]) {
    find_normal(spot);
    const float *normal = spot->normal;
    float sun =
        normal[0] * TOWARDS_SUN[0] + normal[1] * TOWARDS_SUN[1] + normal[2] * TOWARDS_SUN[2];
    sun = sun > 0 ? sun * light_from(spot, TOWARDS_SUN, 2, 1.35F, 6) : 0;
    float open = 0.35F + 0.65F * light_from(spot, normal, spot->height / 64, 3, 0.7F);
    float upward = 0.5F + 0.5F * normal[1];
    uint32_t paint = paint_of(spot);
    for (int channel = 0; channel < 3; channel++) {
        float encoded = (float)(paint >> (16 - 8 * channel) & 0xFF) / 255;
        float ambient = upward * SKY_LIGHT[channel] + (1 - upward) * GROUND_LIGHT[channel];
        colour[channel] = encoded * encoded * (sun * SUN_LIGHT[channel] + open * ambient);
    }
}

static void shade_pixel(const struct problem *problem, size_t pixel, float steps, float colour[3]) {
    const struct terrain_inputs *inputs = problem->inputs;
    const struct camera *camera = &inputs->camera;
    struct terrain_lattice lattice = terrain_lattice_of(problem, pixel);
    if (steps == TERRAIN_MISS) {
        struct ray ray = raycast_camera_ray(camera, pixel % camera->width, pixel / camera->width);
        float rise = ray.direction[1] / hypotf(ray.direction[0], ray.direction[2]);
        float blue = 1 - expf(-3.5F * fmaxf(rise, 0));
        for (int channel = 0; channel < 3; channel++)
            colour[channel] = HAZE[channel] + (ZENITH[channel] - HAZE[channel]) * blue;
    } else if (steps >= 0 && steps <= (float)lattice.last) {
        struct spot spot = {problem, .height = (float)inputs->shape.size[1]};
        terrain_point_at(&lattice, steps, spot.point);
        light_spot(&spot, colour);
        float way = (terrain_hit_at(problem, &lattice, steps).distance - lattice.entry) /
                    (float)inputs->shape.size[0];
        float haze = 1 - expf(-0.9F * way * way);
        for (int channel = 0; channel < 3; channel++)
            colour[channel] += (HAZE[channel] - colour[channel]) * haze;
    } else { // no right answer looks like this: magenta
        colour[0] = colour[2] = 1;
        colour[1] = 0;
    }
}

struct image terrain_preview(const struct problem *problem, const void *found) {
    const struct camera *camera = &((const struct terrain_inputs *)problem->inputs)->camera;
    const struct terrain_hit *hits = found;
    int stride = shade_preview_stride(camera);
    struct image image = shade_canvas(camera, stride);
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            size_t pixel = ((size_t)y * camera->width + x) * stride;
            float colour[3];
            shade_pixel(problem, pixel, hits[pixel].steps, colour);
            // A gamma of 2 stands in for sRGB's curve, here and in light_spot.
            image_put(&image, x, y,
                      (float[]){sqrtf(colour[0]), sqrtf(colour[1]), sqrtf(colour[2])});
        }
    return image;
}
