// The right hit: the first solid sample of a ray's lattice, drawn back by binary search.
#include "reference/terrain/march.h"

#include "reference/common/raycast.h"

#include <math.h>

// In lengths of the direction, or infinite for a ray that is parallel to the walls.
static float way_to_wall(float origin, float direction, float low, float high) {
    return direction == 0 ? INFINITY : ((direction > 0 ? high : low) - origin) / direction;
}

WITH_FMA struct terrain_lattice terrain_lattice_of(const struct problem *problem, size_t pixel) {
    const struct terrain_params *params = problem->params;
    const struct terrain_inputs *inputs = problem->inputs;
    const struct camera *camera = &inputs->camera;
    struct ray ray = raycast_camera_ray(camera, pixel % camera->width, pixel / camera->width);
    float *unit = ray.direction;
    float scale = 1 / sqrtf(fmaf(unit[2], unit[2], fmaf(unit[1], unit[1], unit[0] * unit[0])));

    struct terrain_lattice lattice = {.last = -1};
    const float low = TERRAIN_BORDER;
    float high[3], leaving = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        unit[axis] *= scale;
        high[axis] = (float)inputs->shape.size[axis] - low;
        float origin = ray.origin[axis];
        if (unit[axis] == 0 && (origin < low || origin > high[axis]))
            return lattice;
        float entry = unit[axis] == 0 ? 0 : way_to_wall(origin, unit[axis], high[axis], low);
        lattice.entry = entry > lattice.entry ? entry : lattice.entry;
        leaving = fminf(leaving, way_to_wall(origin, unit[axis], low, high[axis]));
    }
    if (lattice.entry > leaving)
        return lattice;

    // Counted from the start, so that a distant eye's rounding takes no sample out of the world.
    float steps = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        float start = fmaf(lattice.entry, unit[axis], ray.origin[axis]);
        lattice.start[axis] = fminf(fmaxf(start, low), high[axis]);
        lattice.stride[axis] = unit[axis] * (float)params->step;
        steps =
            fminf(steps, way_to_wall(lattice.start[axis], lattice.stride[axis], low, high[axis]));
    }
    lattice.last = (int)steps;
    return lattice;
}

static inline void place(const struct terrain_lattice *lattice, float steps, float point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = fmaf(steps, lattice->stride[axis], lattice->start[axis]);
}

WITH_FMA void terrain_point_at(const struct terrain_lattice *lattice, float steps, float point[3]) {
    place(lattice, steps, point);
}

struct terrain_hit terrain_hit_at(const struct problem *problem,
                                  const struct terrain_lattice *lattice, float steps) {
    const struct terrain_params *params = problem->params;
    return (struct terrain_hit){steps, fmaf(steps, (float)params->step, lattice->entry)};
}

static bool is_solid_at(const struct problem *problem, const struct terrain_lattice *lattice,
                        float steps) {
    float point[3];
    place(lattice, steps, point);
    return terrain_is_solid(problem, point);
}

WITH_FMA struct terrain_hit terrain_first_hit(const struct problem *problem, size_t pixel) {
    const struct terrain_params *params = problem->params;
    struct terrain_lattice lattice = terrain_lattice_of(problem, pixel);
    int sample = 0;
    while (sample <= lattice.last && !is_solid_at(problem, &lattice, (float)sample))
        sample++;
    if (sample > lattice.last)
        return (struct terrain_hit){TERRAIN_MISS, TERRAIN_MISS};

    float air = (float)sample - 1, rock = (float)sample;
    for (int i = 0; i < params->refine && sample > 0; i++) {
        float middle = (air + rock) / 2;
        if (is_solid_at(problem, &lattice, middle))
            rock = middle;
        else
            air = middle;
    }
    return terrain_hit_at(problem, &lattice, rock);
}
