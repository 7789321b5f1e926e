// Turns first hits into a lit, coloured picture.
#pragma once

#include "reference/common/image.h"
#include "reference/common/raycast.h"

// `hits` may come from a wrong launch: any bits are drawn without harm.
struct image shade_hits(const struct voxels *voxels, const struct camera *camera,
                        const struct hit *hits);
// The same for every nth pixel each way, since a large frame is scaled down when it is saved.
struct image shade_preview(const struct voxels *voxels, const struct camera *camera,
                           const struct hit *hits);
int shade_preview_stride(const struct camera *camera);
// An image with a pixel for every `stride`-th of the camera's, each way.
struct image shade_canvas(const struct camera *camera, int stride);
