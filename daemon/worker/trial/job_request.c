#include "daemon/worker/trial/job_request.h"

#include "daemon/base/files.h"
#include "daemon/worker/channel.h"
#include "daemon/worker/params_json.h"
#include "daemon/worker/tasks.h"

static const uint64_t CACHE_LIMIT_BYTES = UINT64_C(4) << 30;

// Leaves `choice` at its default when the member is absent.
static bool read_choice(const json_t *request, const char *name, const char *const *choices,
                        int *choice, struct error *error) {
    const char *word = request_text(request, name);
    return !word || (*choice = choice_find(choices, word)) >= 0 ||
           FAIL(error, ERROR_INVALID, "'%s' cannot be '%.60s'", name, word);
}

static bool read_settings(const json_t *request, struct run_spec *spec, struct error *error) {
    int size = SIZE_STANDARD;
    int cache_mode = CACHE_COLD;
    int fault = FAULT_NONE;
    if (!read_choice(request, "size", size_names, &size, error) ||
        !read_choice(request, "cache", cache_mode_names, &cache_mode, error) ||
        !read_choice(request, "fault", fault_names, &fault, error))
        return false;
    spec->size = size;
    spec->trial.cache_mode = cache_mode;
    spec->trial.fault = fault;
    spec->trial.cache = (struct cache){request_text(request, "cache_dir"), CACHE_LIMIT_BYTES};
    spec->preview_path = request_text(request, "preview_path");
    spec->dump_path = request_text(request, "dump_path");
    spec->expected_path = request_text(request, "expected_path");
    spec->trial.is_profiled = json_is_true(json_object_get(request, "is_profiled"));
    spec->diff_path = request_text(request, "diff_path");
    spec->stop_on_error = json_is_true(json_object_get(request, "stop_on_error"));
    spec->soak_s = json_number_value(json_object_get(request, "soak_s"));
    spec->soak_until = json_number_value(json_object_get(request, "soak_until"));
    return true;
}

// The hash names the scene in the cache and in the series, so it must be that of these very bytes.
static bool attach_scene_file(const json_t *file, struct params *params, struct error *error) {
    struct scene_ref *scene = params_scene(params);
    if (!scene || !(scene->path = request_text(file, "path")))
        return true;
    const char *sha256 = request_text(file, "sha256");
    if (!file_check_readable(scene->path, error) || !file_sha256(scene->path, scene->sha256, error))
        return FAIL(error, ERROR_BAD_SCENE, "%s", error->message);
    return !sha256 || strcmp(sha256, scene->sha256) == 0 ||
           FAIL(error, ERROR_BAD_SCENE,
                "the stored file of the scene '%s' has changed, and no longer has its SHA-256; "
                "upload it again",
                scene->name);
}

static bool choose_variant(const json_t *request, const struct benchmark *benchmark,
                           struct trial_spec *trial, struct error *error) {
    const char *device = request_text(request, "device");
    if (!device_find(device ? device : "gpu", &trial->device, error))
        return false;
    if (trial->device.is_under_mps)
        channel_stop_between_launches();
    trial->variants[0] = benchmark_choose_variant(benchmark, request_text(request, "variant"),
                                                  trial->device.is_gpu, trial->params, error);
    return trial->variants[0] &&
           benchmark_check_memory(benchmark, trial->variants[0], trial->params,
                                  device_describe_cpu().memory_bytes,
                                  trial->device.is_gpu ? trial->device.memory_bytes : 0, error);
}

bool job_setup_read_work(struct job_setup *setup, const json_t *request,
                         const struct benchmark *benchmark, struct error *error) {
    struct run_spec *spec = &setup->spec;
    spec->trial = (struct trial_spec){benchmark->workload, .params = &setup->params,
                                      .progress = channel_progress, .tunings = {&setup->tuning}};
    if (!read_settings(request, spec, error))
        return false;
    setup->params = params_create(&benchmark->workload->params, spec->size);
    return params_from_json(&setup->params, json_object_get(request, "params"), error) &&
           attach_scene_file(json_object_get(request, "scene"), &setup->params, error) &&
           benchmark_validate(benchmark, &setup->params, error);
}

bool job_setup_read(struct job_setup *setup, const json_t *request,
                    const struct benchmark *benchmark, struct error *error) {
    struct run_spec *spec = &setup->spec;
    if (!job_setup_read_work(setup, request, benchmark, error) ||
        !choose_variant(request, benchmark, &spec->trial, error))
        return false;
    setup->tuning = params_create(&spec->trial.variants[0]->params, spec->size);
    return params_from_json(&setup->tuning, json_object_get(request, "tuning"), error);
}

void job_setup_release(struct job_setup *setup) {
    params_release(&setup->params);
    params_release(&setup->tuning);
}
