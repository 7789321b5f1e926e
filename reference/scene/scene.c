#include "reference/scene/scene.h"

#include "reference/scene/generator.h"
#include "reference/scene/links.h"
#include "reference/scene/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct recipe *(*const recipes[])(const struct scene_params *params) = {
#define BUILTIN(name, bytes_per_square) name##_recipe,
#include "reference/scene/builtins.def"
#undef BUILTIN
};

struct loaded_scene {
    struct voxels voxels;
    const struct viewpoint *view; // a generator's own, or NULL
};

static bool keeps_latest;
static char *latest_key;
static struct loaded_scene latest;

static bool generate(const struct scene_params *params, struct loaded_scene *scene,
                     struct error *error) {
    int builtin = choice_find(builtin_scene_names, params->source.name);
    if (builtin < 0)
        return FAIL(error, ERROR_INVALID, "'%s' is neither a built-in scene nor a file",
                    params->source.name);
    struct recipe *recipe = recipes[builtin](params);
    recipe_generate(recipe, &scene->voxels);
    scene->view = recipe->view;
    return true;
}

static bool read_voxels(const struct scene_params *params, const struct scene_file *file,
                        struct voxels *voxels, struct error *error) {
    const struct scene_reader *reader = scene_reader_find(file, error);
    if (!reader)
        return false;
    if (strcmp(reader->kind, SCENE_KIND_VOXELS) != 0)
        return FAIL(error, ERROR_BAD_SCENE, "'%s' holds %s, and this workload takes %s",
                    params->source.name, reader->kind, SCENE_KIND_VOXELS);
    struct inspect_options options = {
        .resolution = params->resolution, .threshold = params->threshold, .up = params->up};
    struct scene_facts facts;
    return scene_reader_run(reader, file, &options, voxels, &facts, error);
}

static bool read_file(const struct scene_params *params, struct loaded_scene *scene,
                      struct error *error) {
    struct links links = {0};
    bool read = links_load(&links, params->source.path, error) &&
                read_voxels(params, &links.scene, &scene->voxels, error);
    links_release(&links);
    return read;
}

static char *key_of(const struct scene_params *params) {
    const struct scene_ref *source = &params->source;
    return format_text("%s %s %" PRId64 " %a %" PRId64 " %d %" PRId64, source->name, source->sha256,
                       params->resolution, params->threshold, params->seed, params->up,
                       params->side);
}

char *scene_view_key(const char *subject, const struct scene_params *params,
                     const struct camera *camera) {
    char *scene = key_of(params), view[512] = "";
    for (int axis = 0; axis < 3; axis++)
        append_text(view, sizeof view, " %a %a %a %a", camera->eye[axis], camera->forward[axis],
                    camera->right[axis], camera->up[axis]);
    char *key = format_text("%s of %s from%s %d %dx%d", subject, scene, view, camera->projection,
                            camera->width, camera->height);
    free(scene);
    return key;
}

void scene_keep_latest(void) {
    keeps_latest = true;
}

static bool make(const struct scene_params *params, struct loaded_scene *scene,
                 struct error *error) {
    return (params->source.path ? read_file : generate)(params, scene, error);
}

static bool share_latest(const struct scene_params *params, struct loaded_scene *scene,
                         struct error *error) {
    char *key = key_of(params);
    bool is_kept = latest_key && strcmp(key, latest_key) == 0;
    free(latest_key);
    latest_key = key;
    if (!is_kept) {
        voxels_release(&latest.voxels);
        if (!make(params, scene, error)) {
            *latest_key = '\0';
            return false;
        }
        latest = *scene;
    }
    *scene = (struct loaded_scene){voxels_share(&latest.voxels), latest.view};
    return true;
}

bool scene_load(const struct scene_params *params, const struct camera_params *camera_params,
                struct voxels *voxels, struct camera *camera, struct error *error) {
    struct loaded_scene scene = {0};
    if (!(keeps_latest ? share_latest : make)(params, &scene, error))
        return false;
    *voxels = scene.voxels;
    // Parallel rays from an eye inside a landscape would start underground.
    bool from_inside = scene.view && camera_params->projection == PROJECTION_PERSPECTIVE;
    struct viewpoint view = from_inside ? *scene.view : scene_frame(voxels, camera_params);
    if (camera_build(camera_params, &view, camera, error))
        return true;
    voxels_release(voxels);
    return false;
}
