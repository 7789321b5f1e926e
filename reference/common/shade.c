// Sun, shadow, ambient occlusion, sky and haze, in linear light. Nothing here is checked or timed.
#include "reference/common/shade.h"

#include <math.h>

static const float TOWARDS_SUN[3] = {0.72F, 0.60F, 0.349F};
static const float SUN_LIGHT[3] = {1.50F, 1.33F, 1.06F};
static const float SKY_LIGHT[3] = {0.34F, 0.42F, 0.56F};
static const float GROUND_LIGHT[3] = {0.20F, 0.17F, 0.14F};
static const float ZENITH[3] = {0.12F, 0.30F, 0.75F};
static const float HORIZON[3] = {0.72F, 0.82F, 0.95F};
static const float NADIR[3] = {0.20F, 0.26F, 0.36F};

struct frame {
    const struct voxels *voxels;
    const struct camera *camera;
    const struct hit *hits;
};

struct surface {
    int voxel[3];
    int axis, outward; // of the face
    float point[3], normal[3];
    // From 0, where a voxel covers several pixels, to 1, where its steps would only flicker.
    float smoothness;
};

static float dot(const float a[3], const float b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// NaN gives `low`.
static float clamp(float value, float low, float high) {
    return value > low ? (value < high ? value : high) : low;
}

static float blend(float from, float to, float share) {
    return from + (to - from) * share;
}

static bool solid_at(const struct voxels *voxels, const int cell[3]) {
    return voxels_solid(voxels, cell[0], cell[1], cell[2]);
}

// The side of the empty cube around a cell of the world, or 0 for a solid cell.
static int empty_side(const struct voxels *voxels, const int cell[3]) {
    if (voxels_chunk_slot(voxels, cell[0], cell[1], cell[2]) == SLOT_EMPTY)
        return CHUNK_SIDE;
    if (voxels_brick_slot(voxels, cell[0], cell[1], cell[2]) == SLOT_EMPTY)
        return BRICK_SIDE;
    return !solid_at(voxels, cell);
}

// A loose march is enough for a picture, and far quicker than the exact walk.
static bool sees_sun(const struct voxels *voxels, const struct surface *surface) {
    const float nudge = 0.02F;
    float point[3];
    for (int axis = 0; axis < 3; axis++)
        point[axis] =
            surface->point[axis] + (nudge + 2 * surface->smoothness) * surface->normal[axis];
    for (;;) {
        int cell[3];
        for (int axis = 0; axis < 3; axis++) {
            if (point[axis] < 0 || point[axis] >= (float)voxels->size[axis])
                return true;
            cell[axis] = (int)point[axis];
        }
        int side = empty_side(voxels, cell);
        if (side == 0)
            return false;
        float leap = 2 * CHUNK_SIDE;
        for (int axis = 0; axis < 3; axis++) {
            int wall = (cell[axis] & -side) + (TOWARDS_SUN[axis] > 0 ? side : 0);
            leap = clamp(((float)wall - point[axis]) / TOWARDS_SUN[axis], 0, leap);
        }
        for (int axis = 0; axis < 3; axis++)
            point[axis] += (leap + nudge) * TOWARDS_SUN[axis];
    }
}

// Whether the voxel `out` cells off the face and (u, v) cells along it is solid.
static bool solid_near(const struct voxels *voxels, const struct surface *surface, int out, int u,
                       int v) {
    int cell[3] = {surface->voxel[0], surface->voxel[1], surface->voxel[2]};
    cell[surface->axis] += out * surface->outward;
    cell[(surface->axis + 1) % 3] += u;
    cell[(surface->axis + 2) % 3] += v;
    return solid_at(voxels, cell);
}

// How much of the sky reaches the point: creases darken it, and so do larger hollows.
static float openness(const struct voxels *voxels, const struct surface *surface) {
    int u_axis = (surface->axis + 1) % 3;
    int v_axis = (surface->axis + 2) % 3;
    float along_u = surface->point[u_axis] - (float)surface->voxel[u_axis] - 0.5F;
    float along_v = surface->point[v_axis] - (float)surface->voxel[v_axis] - 0.5F;
    float crease = 0;
    int hollow = 0;
    for (int u = -1; u <= 1; u += 2)
        for (int v = -1; v <= 1; v += 2) {
            int neighbours = solid_near(voxels, surface, 1, u, 0) +
                             solid_near(voxels, surface, 1, 0, v) +
                             solid_near(voxels, surface, 1, u, v);
            crease += (float)neighbours * (0.5F + (float)u * along_u) * (0.5F + (float)v * along_v);
            for (int reach = 3; reach <= 27; reach *= 3)
                hollow += solid_near(voxels, surface, reach, u * reach * 2 / 3, v * reach * 2 / 3);
        }
    return (1 - 0.2F * crease * (1 - surface->smoothness)) * (1 - 0.06F * (float)hollow);
}

static struct surface surface_of(struct ray ray, struct hit hit) {
    struct surface surface = {
        .voxel = {hit.x, hit.y, hit.z}, .axis = hit.face / 2, .outward = hit.face % 2 ? 1 : -1};
    for (int axis = 0; axis < 3; axis++)
        surface.point[axis] = clamp(ray.origin[axis] + hit.t * ray.direction[axis],
                                    (float)surface.voxel[axis], (float)surface.voxel[axis] + 1);
    surface.point[surface.axis] = (float)(surface.voxel[surface.axis] + hit.face % 2);
    surface.normal[surface.axis] = (float)surface.outward;
    return surface;
}

static struct hit hit_of(const struct frame *frame, int x, int y) {
    if (x < 0 || y < 0 || x >= frame->camera->width || y >= frame->camera->height)
        return (struct hit){.face = FACE_MISS};
    return frame->hits[(size_t)y * (size_t)frame->camera->width + (size_t)x];
}

// Adds the way from `point` to another pixel's hit, unless that lies on some other surface.
static void add_way_to(const struct frame *frame, int x, int y, const float point[3], float reach,
                       float sign, float sum[3]) {
    struct hit hit = hit_of(frame, x, y);
    if (hit.face >= FACE_INSIDE)
        return;
    struct surface other = surface_of(raycast_camera_ray(frame->camera, x, y), hit);
    float way[3] = {other.point[0] - point[0], other.point[1] - point[1],
                    other.point[2] - point[2]};
    for (int axis = 0; axis < 3 && dot(way, way) < reach * reach; axis++)
        sum[axis] += sign * way[axis];
}

// Where voxels are smaller than pixels, turns the normal to that of the hits round about.
static void smooth_surface(const struct frame *frame, int x, int y, struct surface *surface) {
    const struct camera *camera = frame->camera;
    float pixel_width = sqrtf(dot(camera->right, camera->right));
    if (camera->projection == PROJECTION_PERSPECTIVE)
        pixel_width *= hit_of(frame, x, y).t;
    float share = clamp(3 * pixel_width - 1, 0, 1);
    if (share == 0)
        return;
    float right[3] = {0}, up[3] = {0};
    for (int apart = 1; apart <= 2 + (int)(2 / pixel_width); apart++)
        for (int sign = -1; sign <= 1; sign += 2) {
            float reach = 3 + 8 * (float)apart * pixel_width;
            add_way_to(frame, x + sign * apart, y, surface->point, reach, (float)sign, right);
            add_way_to(frame, x, y - sign * apart, surface->point, reach, (float)sign, up);
        }
    float normal[3] = {right[1] * up[2] - right[2] * up[1], right[2] * up[0] - right[0] * up[2],
                       right[0] * up[1] - right[1] * up[0]};
    float length = sqrtf(dot(normal, normal));
    if (length == 0)
        return;
    surface->smoothness = share;
    for (int axis = 0; axis < 3; axis++)
        surface->normal[axis] = blend(surface->normal[axis], normal[axis] / length, share);
}

static void light_surface(const struct voxels *voxels, const struct surface *surface,
                          float light[3]) {
    float facing = dot(surface->normal, TOWARDS_SUN);
    float sun = facing > 0 && sees_sun(voxels, surface) ? facing : 0;
    float sky_share = dot(surface->normal, (float[3]){-0.15F, 0.45F, 0.05F}) + 0.55F;
    float open = openness(voxels, surface);
    for (int channel = 0; channel < 3; channel++)
        light[channel] = sun * SUN_LIGHT[channel] * blend(open, 1, 0.6F) +
                         open * blend(GROUND_LIGHT[channel], SKY_LIGHT[channel], sky_share);
}

static void paint_sky(struct ray ray, float colour[3]) {
    float length = sqrtf(dot(ray.direction, ray.direction));
    float height = ray.direction[1] / length;
    float glow = clamp(dot(ray.direction, TOWARDS_SUN) / length * 4 - 3, 0, 1);
    float depth = 1 - (1 - fabsf(height)) * (1 - fabsf(height)) * (1 - fabsf(height));
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = blend(HORIZON[channel], (height > 0 ? ZENITH : NADIR)[channel], depth) +
                          0.5F * glow * glow * glow * SUN_LIGHT[channel];
}

// Haze grows with the way beyond the world's nearest point, so that an eye far outside still sees
// clearly.
static float haze_share(const struct voxels *voxels, struct ray ray, struct hit hit) {
    float outside[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = (float)voxels->size[axis];
        outside[axis] = ray.origin[axis] - clamp(ray.origin[axis], 0, size[axis]);
    }
    float way = hit.t * sqrtf(dot(ray.direction, ray.direction)) - sqrtf(dot(outside, outside));
    return clamp(0.5F * way * way / dot(size, size), 0, 0.6F);
}

static void paint_hit(const struct frame *frame, int x, int y, float colour[3]) {
    const struct voxels *voxels = frame->voxels;
    struct ray ray = raycast_camera_ray(frame->camera, x, y);
    struct hit hit = hit_of(frame, x, y);
    float light[3] = {0.15F, 0.15F, 0.15F};
    if (hit.face != FACE_INSIDE) {
        struct surface surface = surface_of(ray, hit);
        smooth_surface(frame, x, y, &surface);
        light_surface(voxels, &surface, light);
    }
    uint32_t paint = voxels_colour(voxels, hit.x, hit.y, hit.z);
    float haze = haze_share(voxels, ray, hit);
    for (int channel = 0; channel < 3; channel++) {
        float encoded = (float)(paint >> (16 - 8 * channel) & 0xFF) / 255;
        colour[channel] = blend(encoded * encoded * light[channel], HORIZON[channel], haze);
    }
}

static void shade_pixel(const struct frame *frame, int x, int y, float colour[3]) {
    struct hit hit = hit_of(frame, x, y);
    if (hit.face == FACE_MISS) {
        paint_sky(raycast_camera_ray(frame->camera, x, y), colour);
    } else if (hit.face < FACE_MISS && voxels_solid(frame->voxels, hit.x, hit.y, hit.z)) {
        paint_hit(frame, x, y, colour);
    } else { // no right answer looks like this: magenta
        colour[0] = colour[2] = 1;
        colour[1] = 0;
    }
    // A gamma of 2 stands in for sRGB's curve, here and in paint_hit.
    for (int channel = 0; channel < 3; channel++)
        colour[channel] = sqrtf(colour[channel]);
}

static struct image shade_frame(const struct frame *frame, int stride) {
    struct image image = shade_canvas(frame->camera, stride);
#pragma omp parallel for schedule(dynamic)
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            float colour[3];
            shade_pixel(frame, x * stride, y * stride, colour);
            image_put(&image, x, y, colour);
        }
    return image;
}

struct image shade_hits(const struct voxels *voxels, const struct camera *camera,
                        const struct hit *hits) {
    return shade_frame(&(struct frame){voxels, camera, hits}, 1);
}

int shade_preview_stride(const struct camera *camera) {
    const int shaded_side_max = 2 * IMAGE_SAVED_SIDE_MAX;
    int longest = camera->width > camera->height ? camera->width : camera->height;
    return (longest + shaded_side_max - 1) / shaded_side_max;
}

struct image shade_canvas(const struct camera *camera, int stride) {
    return image_create((camera->width + stride - 1) / stride,
                        (camera->height + stride - 1) / stride);
}

struct image shade_preview(const struct voxels *voxels, const struct camera *camera,
                           const struct hit *hits) {
    return shade_frame(&(struct frame){voxels, camera, hits}, shade_preview_stride(camera));
}
