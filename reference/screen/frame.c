// The frame that the effects work on: a scene's voxel faces through the rasteriser, each with its
// lit colour for an id. At 33 million pixels that is far quicker than a ray for each.
#include "reference/screen/reference.h"

#include <stdlib.h>

static const float DEPTH_MAX = 0x1p22F;
// The furthest that displacement may move a vertex across the screen, roughly, in pixels.
static const double RELIEF_SHIFT = 128;

struct stage {
    const struct voxels *voxels;
    const struct camera *camera;
    struct raster_view view;
    struct raster_pixel *pixels;
};

float screen_light(const float normal[3], int channel) {
    static const float towards_sun[3] = {-0.25F, 0.75F, 0.61F};
    static const float sun[3] = {0.36F, 0.50F, 0.58F}, sky[3] = {0.70F, 0.62F, 0.58F};
    float facing = 0;
    for (int axis = 0; axis < 3; axis++)
        facing += normal[axis] * towards_sun[axis];
    return screen_max(facing, 0) * sun[channel] + (0.9F + 0.1F * normal[1]) * sky[channel];
}

static uint32_t face_colour(const struct voxels *voxels, const int voxel[3], int axis,
                            int outward) {
    float normal[3] = {0};
    normal[axis] = (float)outward;
    uint32_t paint = voxels_colour(voxels, voxel[0], voxel[1], voxel[2]), lit = SCREEN_OPAQUE;
    for (int channel = 0; channel < 3; channel++) {
        float value = (float)screen_channel(paint, channel) * screen_light(normal, channel);
        lit |= (uint32_t)screen_min(value, 255) << 8 * channel;
    }
    return lit;
}

static bool faces_eye(const struct camera *camera, int axis, int outward, int plane) {
    float towards_eye = camera->projection == PROJECTION_PERSPECTIVE
                            ? camera->eye[axis] - (float)plane
                            : -camera->forward[axis];
    return towards_eye * (float)outward > 0;
}

static void draw_face(const struct stage *stage, const int voxel[3], int axis, int outward) {
    int plane = voxel[axis] + (outward > 0), beyond[3] = {voxel[0], voxel[1], voxel[2]};
    beyond[axis] += outward;
    if (!faces_eye(stage->camera, axis, outward, plane) ||
        voxels_solid(stage->voxels, beyond[0], beyond[1], beyond[2]))
        return;
    struct raster_vertex corners[4];
    for (int i = 0; i < 4; i++) {
        float position[3];
        position[axis] = (float)plane;
        position[(axis + 1) % 3] = (float)(voxel[(axis + 1) % 3] + (i & 1));
        position[(axis + 2) % 3] = (float)(voxel[(axis + 2) % 3] + (i >> 1));
        corners[i] = raster_project(&stage->view, position);
    }
    uint32_t colour = face_colour(stage->voxels, voxel, axis, outward);
    for (int half = 0; half < 2; half++) {
        const struct raster_vertex *triangle[3] = {&corners[3 * half], &corners[1], &corners[2]};
        raster_triangle(&stage->view, triangle, colour, stage->pixels);
    }
}

static bool is_solid_brick(const struct voxels *voxels, int x, int y, int z) {
    return voxels_solid(voxels, x, y, z) && voxels_brick_slot(voxels, x, y, z) == SLOT_SOLID;
}

static bool has_faces(const struct voxels *voxels, int x, int y, int z) {
    uint32_t slot = voxels_brick_slot(voxels, x, y, z);
    for (int step = -BRICK_SIDE; slot == SLOT_SOLID && step <= BRICK_SIDE; step += 2 * BRICK_SIDE)
        if (!is_solid_brick(voxels, x + step, y, z) || !is_solid_brick(voxels, x, y + step, z) ||
            !is_solid_brick(voxels, x, y, z + step))
            return true;
    return slot >= SLOT_FIRST;
}

static void draw_brick(const struct stage *stage, int x, int y, int z) {
    for (int i = 0; i < BRICK_SIDE * BRICK_SIDE * BRICK_SIDE; i++) {
        int voxel[3] = {x + i % BRICK_SIDE, y + i / BRICK_SIDE % BRICK_SIDE,
                        z + i / (BRICK_SIDE * BRICK_SIDE)};
        if (!voxels_solid(stage->voxels, voxel[0], voxel[1], voxel[2]))
            continue;
        for (int face = 0; face < 6; face++)
            draw_face(stage, voxel, face / 2, face % 2 ? 1 : -1);
    }
}

static void draw_scene(const struct stage *stage) {
    const int *size = stage->voxels->size;
#pragma omp parallel for collapse(3) schedule(dynamic, 4)
    for (int z = 0; z < size[2]; z += BRICK_SIDE)
        for (int y = 0; y < size[1]; y += BRICK_SIDE)
            for (int x = 0; x < size[0]; x += BRICK_SIDE)
                if (has_faces(stage->voxels, x, y, z))
                    draw_brick(stage, x, y, z);
}

static double inner(const float a[3], const float b[3]) {
    return (double)a[0] * b[0] + (double)a[1] * b[1] + (double)a[2] * b[2];
}

// Undoes the rasteriser's reversed depth.
static double distance_ahead(const struct stage *stage, float reversed) {
    const float *row = stage->view.rows[CLIP_DEPTH];
    if (stage->camera->projection == PROJECTION_PERSPECTIVE)
        return (double)row[3] / reversed;
    return ((double)reversed - row[3] - inner(row, stage->camera->eye)) /
           inner(row, stage->camera->forward);
}

static uint32_t sky_colour(float height) {
    static const float horizon[3] = {248, 232, 216}, zenith[3] = {222, 150, 96};
    uint32_t colour = SCREEN_OPAQUE;
    for (int channel = 0; channel < 3; channel++)
        colour |=
            (uint32_t)(horizon[channel] + height * height * (zenith[channel] - horizon[channel]))
            << 8 * channel;
    return colour;
}

static void develop(const struct stage *stage, float near, const struct screen_inputs *frame) {
    const struct screen_constants *screen = &frame->constants;
#pragma omp parallel for
    for (int y = 0; y < screen->height; y++) {
        uint32_t sky = sky_colour(1 - (float)y / (float)screen->height);
        for (size_t i = screen_index(screen, 0, y); i < screen_index(screen, 0, y + 1); i++) {
            struct raster_pixel pixel = stage->pixels[i];
            frame->colour[i] = pixel.id ? pixel.id : sky;
            frame->depth[i] = SCREEN_SKY;
            if (pixel.id)
                frame->depth[i] = screen_min(
                    screen_max((float)distance_ahead(stage, pixel.depth), near), DEPTH_MAX);
        }
    }
}

// Its near plane is half as far as the frame's, so no displaced vertex needs clipping.
static struct raster_view view_of_mesh(const struct camera *camera, float pixel, double diagonal) {
    struct camera upright = {.forward = {0, 0, 1},
                             .right = {pixel, 0, 0},
                             .up = {0, pixel, 0},
                             .width = camera->width,
                             .height = camera->height,
                             .projection = camera->projection};
    double furthest = sqrt(inner(camera->eye, camera->eye)) + diagonal;
    return raster_view_build(&upright, (double[3]){0, 0, furthest},
                             (double[3]){0, 0, furthest + diagonal / 2});
}

static struct screen_constants constants_for(const struct screen_params *params,
                                             const struct camera *camera, double diagonal) {
    float pixel = (float)sqrt(inner(camera->up, camera->up));
    float spread = camera->projection == PROJECTION_PERSPECTIVE ? pixel : 0;
    double corner_tangent = spread * hypot(camera->width, camera->height) / 2;
    struct screen_constants screen = {
        camera->width,
        camera->height,
        .spread = spread,
        .base = pixel - spread,
        .radius = (float)params->radius,
        .reach_max = screen_max((float)camera->height / 8, OCCLUSION_REACH_MIN),
        .relief = (float)params->relief,
        .relief_pixels = (float)(RELIEF_SHIFT / (1 + corner_tangent)),
        .softness = (float)params->softness,
        .mesh_view = view_of_mesh(camera, pixel, diagonal),
    };
    for (int axis = 0; axis < 3; axis++) {
        screen.eye[axis] = camera->eye[axis];
        screen.right[axis] = camera->right[axis] / pixel;
        screen.up[axis] = camera->up[axis] / pixel;
        screen.ahead[axis] = camera->forward[axis];
    }
    return screen;
}

static double diagonal_of(const struct voxels *voxels) {
    return hypot(voxels->size[0], hypot(voxels->size[1], voxels->size[2]));
}

// The colours follow the depths.
static void hold_planes(struct screen_inputs *frame, void *planes) {
    frame->depth = planes;
    frame->colour = (uint32_t *)planes + screen_pixel_count(&frame->constants);
}

static void draw_planes(const void *context, void *planes) {
    struct stage stage = *(const struct stage *)context;
    struct screen_inputs frame = {
        .constants = {.width = stage.camera->width, .height = stage.camera->height}};
    hold_planes(&frame, planes);
    stage.pixels = allocate_dense(screen_pixel_count(&frame.constants), sizeof *stage.pixels);
    draw_scene(&stage);
    develop(&stage, (float)(diagonal_of(stage.voxels) / 1000), &frame);
    free(stage.pixels);
}

struct screen_inputs *screen_render(const struct screen_params *params, const struct voxels *voxels,
                                    const struct camera *camera, const struct cache *cache) {
    const double high[3] = {voxels->size[0], voxels->size[1], voxels->size[2]};
    struct screen_inputs *frame = allocate(1, sizeof *frame);
    frame->constants = constants_for(params, camera, diagonal_of(voxels));
    screen_fill_tables(&frame->tables);
    struct stage stage = {voxels, camera, .view = raster_view_build(camera, (double[3]){0}, high)};
    size_t bytes =
        screen_pixel_count(&frame->constants) * (sizeof *frame->depth + sizeof *frame->colour);
    char *key = scene_view_key("lit frame", &params->scene, camera);
    hold_planes(frame, cache_obtain(cache, key, bytes, draw_planes, &stage, NULL));
    free(key);
    return frame;
}
