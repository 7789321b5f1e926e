// Paints the hits, over a ground and a sky that only the picture has. The sun is overhead for
// shadows, which are therefore look-ups in the same height maps.
#include "reference/impostor/impostor.h"

#include "reference/common/random.h"
#include "reference/common/shade.h"

#include <math.h>
#include <stdlib.h>

static const float HORIZON[3] = {0.86F, 0.9F, 0.9F}, ZENITH[3] = {0.36F, 0.6F, 0.9F};
static const float SOIL[3] = {0.62F, 0.56F, 0.36F}, MOSS[3] = {0.42F, 0.52F, 0.24F};
static const float SUNLIGHT[3] = {0.78F, 0.72F, 0.56F}, SKYLIGHT[3] = {0.56F, 0.62F, 0.68F};
static const float TO_LIGHT[3] = {0.5F, 0.81F, -0.3F};
static const float HAZE_DISTANCE = 42;

struct painter {
    const struct impostor_inputs *inputs;
    struct impostor_pose *poses;
    int plots, detail;
};

static void mix(float rgb[3], const float other[3], float share) {
    for (int i = 0; i < 3; i++)
        rgb[i] += (other[i] - rgb[i]) * share;
}

// How many layers of one plant hang above a point.
static int count_layers_above(const struct painter *painter, int plant, const float point[3]) {
    const struct impostor_pose *pose = &painter->poses[plant];
    struct ray ray = {.origin = {point[0], point[1], point[2]}};
    ray = impostor_ray_in_box(pose, painter->detail, ray);
    const float *cell = ray.origin;
    float side = (float)painter->detail;
    if (!(cell[0] >= 0 && cell[0] < side && cell[2] >= 0 && cell[2] < side))
        return 0;
    const struct impostor_column *column = &painter->inputs->columns[impostor_column_index(
        painter->detail, pose->plant.species, (int)cell[0], (int)cell[2])];
    int count = 0;
    for (int layer = 0; layer < IMPOSTOR_LAYERS; layer++)
        count += column->low[layer] <= column->high[layer] && column->low[layer] > cell[1] + 2;
    return count;
}

WITH_FMA static int count_cover(const struct painter *painter, const float point[3]) {
    float beyond = (float)painter->plots + 1;
    if (!(point[0] > -1 && point[0] < beyond && point[2] > -1 && point[2] < beyond))
        return 0;
    int count = 0;
    for (int z = (int)point[2] - 1; z <= (int)point[2] + 1; z++)
        for (int x = (int)point[0] - 1; x <= (int)point[0] + 1; x++)
            if (x >= 0 && x < painter->plots && z >= 0 && z < painter->plots)
                count += count_layers_above(painter, z * painter->plots + x, point);
    return count;
}

// Takes a surface's own colour to what the eye sees of it at `t`.
static void light(const struct painter *painter, struct ray ray, float t, float facing,
                  float rgb[3]) {
    float point[3];
    float length_squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = ray.origin[axis] + t * ray.direction[axis];
        length_squared += ray.direction[axis] * ray.direction[axis];
    }
    int cover = count_cover(painter, point);
    float sun = facing * (cover ? 0.2F : 1);
    float sky = 1 / (1 + 0.12F * (float)cover);
    for (int i = 0; i < 3; i++)
        rgb[i] *= sun * SUNLIGHT[i] + sky * SKYLIGHT[i];
    // Only the air near the ground is hazy.
    float way = t * sqrtf(length_squared) / fmaxf(1, ray.origin[1] / 3) / HAZE_DISTANCE;
    mix(rgb, HORIZON, 1 - expf(-way * sqrtf(way)));
}

static void paint_plant(const struct painter *painter, struct ray ray, struct impostor_hit hit,
                        float rgb[3]) {
    const struct impostor_plant *plant = &painter->poses[hit.plant].plant;
    size_t column = impostor_column_index(painter->detail, plant->species, hit.x, hit.z);
    struct impostor_skin skin = painter->inputs->skins[column * IMPOSTOR_LAYERS + hit.layer];
    float spread = hypotf(plant->cosine, plant->sine);
    float x = (plant->cosine * skin.normal[0] - plant->sine * skin.normal[2]) / spread;
    float z = (plant->sine * skin.normal[0] + plant->cosine * skin.normal[2]) / spread;
    float facing = (x * TO_LIGHT[0] + skin.normal[1] * TO_LIGHT[1] + z * TO_LIGHT[2]) / 127;
    for (int i = 0; i < 3; i++)
        rgb[i] = skin.rgb[i] / 255.0F * (0.88F + 0.24F * random_share(3 * hit.plant + i));
    light(painter, ray, hit.t, fmaxf(facing, 0), rgb);
}

static void paint_background(const struct painter *painter, struct ray ray, float rgb[3]) {
    float t = -ray.origin[1] / ray.direction[1];
    if (!(t > 0 && t < 1e6F)) {
        float climb = fabsf(ray.direction[1]);
        memcpy(rgb, HORIZON, sizeof HORIZON);
        mix(rgb, ZENITH, climb / (climb + 0.25F * hypotf(ray.direction[0], ray.direction[2])));
        return;
    }
    float x = ray.origin[0] + t * ray.direction[0];
    float z = ray.origin[2] + t * ray.direction[2];
    memcpy(rgb, SOIL, sizeof SOIL);
    mix(rgb, MOSS, 0.5F + 0.5F * sinf(1.3F * x + 2 * sinf(0.9F * z)) * sinf(1.7F * z + sinf(x)));
    light(painter, ray, t, TO_LIGHT[1], rgb);
}

static void paint_pixel(const struct painter *painter, struct ray ray, struct impostor_hit hit,
                        float rgb[3]) {
    if (hit.plant == IMPOSTOR_NO_PLANT)
        paint_background(painter, ray, rgb);
    else if (hit.plant < (uint32_t)(painter->plots * painter->plots) && hit.x < painter->detail &&
             hit.z < painter->detail && hit.layer < IMPOSTOR_LAYERS && hit.t >= 0 && hit.t < 1e6F)
        paint_plant(painter, ray, hit, rgb);
    else // No ray can give this record.
        memcpy(rgb, (float[]){1, 0, 1}, 3 * sizeof *rgb);
}

struct image impostor_preview(const struct problem *problem, const void *found) {
    const struct impostor_params *params = problem->params;
    const struct impostor_hit *hits = found;
    struct painter painter = {problem->inputs, NULL, (int)params->plots, (int)params->detail};
    painter.poses = allocate(params->plots * params->plots, sizeof *painter.poses);
    for (int i = 0; i < painter.plots * painter.plots; i++)
        painter.poses[i] = impostor_pose_plant(params, painter.inputs->plants[i]);

    const struct camera *camera = &painter.inputs->camera;
    int stride = shade_preview_stride(camera);
    struct image image = shade_canvas(camera, stride);
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            float rgb[3];
            paint_pixel(&painter, raycast_camera_ray(camera, x * stride, y * stride),
                        hits[((size_t)y * camera->width + x) * stride], rgb);
            image_put(&image, x, y, rgb);
        }
    free(painter.poses);
    return image;
}
