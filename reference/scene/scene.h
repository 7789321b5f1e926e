// The scenes that voxel workloads share: built in, or read from a user's file.
#pragma once

#include "reference/common/camera.h"
#include "reference/scene/voxels.h"

extern const char *const builtin_scene_names[];
extern const char *const up_axis_names[]; // by `enum up_axis`

struct scene_params {
    struct scene_ref source;
    int64_t resolution;
    double threshold;
    int64_t seed;
    int up; // enum up_axis
    // Has no row. For `terrain`: a ground plan this wide, up to VOXELS_SIDE_MAX, with the height
    // and the features of `resolution`. Anything less than that means `resolution`.
    int64_t side;
};

#define SCENE_KIND_VOXELS "voxels"

// The rows for a workload whose struct `owner` has a `struct scene_params scene`.
// clang-format off
#define SCENE_PARAM_ROWS(owner) SCENE_PARAM_ROWS_AT(owner, "256", "1024", "4096")
#define SCENE_PARAM_ROWS_AT(owner, small, standard, large)                                         \
    {.name = "scene", .type = PARAM_SCENE, .offset = offsetof(owner, scene.source),                \
     .choices = builtin_scene_names, .scene_kind = SCENE_KIND_VOXELS, .defaults = {"terrain"},     \
     .help = "a built-in scene, or a voxel, mesh or volume file"},                                 \
    {.name = "resolution", .type = PARAM_INTEGER, .offset = offsetof(owner, scene.resolution),     \
     .min = 8, .max = 4096, .defaults = {small, standard, large},                                  \
     .scene_role = SHAPES_BUILT_IN_SCENES,                                                         \
     .help = "voxels along the longest side of a built-in scene, a mesh or a height map"},         \
    {.name = "threshold", .type = PARAM_REAL, .offset = offsetof(owner, scene.threshold),          \
     .min = -1e300, .max = 1e300, .defaults = {"0"}, .scene_role = SHAPES_ONLY_FILES,              \
     .help = "a volume's values above this are solid"},                                            \
    {.name = "up", .type = PARAM_CHOICE, .offset = offsetof(owner, scene.up),                      \
     .choices = up_axis_names, .defaults = {"auto"}, .scene_role = TURNS_FILES,                    \
     .help = "the axis that points up in the scene's file"},                                       \
    {.name = "seed", .type = PARAM_INTEGER, .offset = offsetof(owner, scene.seed),                 \
     .min = 0, .max = UINT32_MAX, .defaults = {"1"}, .scene_role = SHAPES_BUILT_IN_SCENES,         \
     .help = "chooses among built-in scenes of one kind"}
// clang-format on

// In the descriptions of workloads: about how much host memory the scene takes.
uint64_t scene_memory_estimate(const struct scene_params *params);

// A view of the whole scene.
struct viewpoint scene_frame(const struct voxels *voxels, const struct camera_params *params);

// Generates or reads the scene, and builds the camera, which frames it unless told otherwise.
bool scene_load(const struct scene_params *params, const struct camera_params *camera_params,
                struct voxels *voxels, struct camera *camera, struct error *error);
// From now on, this process keeps the last scene that it loaded, for the next load of the same one.
// Only one thread may load at a time.
void scene_keep_latest(void);
// For a cache's key: equal for one scene through one camera, whatever the workload. Caller frees.
char *scene_view_key(const char *subject, const struct scene_params *params,
                     const struct camera *camera);
