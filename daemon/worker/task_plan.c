// Turns what a user asked for into jobs with nothing left open, or refuses all of it.
#include "daemon/worker/planner.h"
#include "daemon/worker/plugin/plugin.h"
#include "daemon/worker/request.h"
#include "daemon/worker/tasks.h"
#include "daemon/worker/trial/trial.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// clang-format off
extern const struct shape planner_shape;
SHAPE(planner,
    FIELD(planner, job), FIELD(planner, run), FIELD(planner, scenes), FIELD(planner, param_texts),
    FIELD(planner, sweep_texts), PART(planner, inventory, inventory),
    FIELD(planner, default_device), FIELD(planner, allows_faults), FIELD(planner, keeps_missing));
// clang-format on

// Leaves `choice` as it is when the field is absent.
static bool read_choice(const json_t *request, const char *field, const char *const *choices,
                        int *choice, struct error *error) {
    const char *word = member_text(request, field);
    if (!word || (*choice = choice_find(choices, word)) >= 0)
        return true;
    char known[200] = "";
    choice_list(choices, known, sizeof known);
    return FAIL(error, ERROR_INVALID, "'%s' must be one of %s, not '%.60s'", field, known, word);
}

// The variants that a default is taken from. A daemon's plug-in does not displace a built-in's own.
static struct variant_list default_candidates(const struct benchmark *benchmark) {
    struct variant_list list = *benchmark->variants;
    for (; !benchmark->workload->plugin && list.rows->plugin && list.rows->plugin->is_served;
         list.count--)
        list.rows++;
    return list;
}

// Whoever names a plug-in that has only CPU variants means the CPU.
static bool means_cpu(const struct draft *draft) {
    const char *name = member_text(draft->request, "variant");
    bool is_named = name && strcasecmp(name, EVERY) != 0, has_any = false;
    struct variant_list list =
        is_named ? *draft->benchmark->variants : default_candidates(draft->benchmark);
    for (const struct variant *variant = list.rows; variant < list.rows + list.count; variant++) {
        if (!variant->plugin || (is_named && strcasecmp(variant->name, name) != 0))
            continue;
        if (variant->backend != BACKEND_CPU)
            return false;
        has_any = true;
    }
    return has_any;
}

static bool read_fields(struct planner *planner, struct draft *draft, struct error *error) {
    const json_t *request = draft->request;
    const char *workload = member_text(request, "workload");
    draft->benchmark = catalogue_find(workload ? workload : "", error);
    if (!draft->benchmark && !workload)
        error_set(error, ERROR_INVALID, "'workload' is required%s", strchr(error->message, ';'));
    if (!draft->benchmark || !read_choice(request, "size", size_names, &draft->size, error) ||
        !read_choice(request, "cache", cache_mode_names, &draft->cache, error) ||
        !read_choice(request, "fault", fault_names, &draft->fault, error))
        return false;
    if (draft->fault != FAULT_NONE && !planner->allows_faults)
        return FAIL(error, ERROR_FORBIDDEN, "'fault' needs a daemon started with --allow-faults");

    const char *names = member_text(request, "device");
    if (!names)
        names = means_cpu(draft) ? "cpu" : planner->default_device;
    draft->devices = inventory_expand(planner->inventory, names, &planner->pool, error);
    if (draft->devices.count > 1 && planner->job)
        return FAIL(error, ERROR_INVALID, "several devices make several jobs: POST it to /runs");
    return draft->devices.count;
}

static const char *why_unavailable(const struct draft *draft, const struct variant *variant) {
    return draft->device ? member_text(draft->device->unavailable, backend_names[variant->backend])
                         : NULL;
}

// The named variant, or every one that can run, or with no name the fastest that can.
static bool choose_variants(struct planner *planner, const struct draft *draft,
                            const struct variant **chosen, size_t *count, struct error *error) {
    const char *name = member_text(draft->request, "variant");
    bool wants_all = name && strcasecmp(name, EVERY) == 0;
    if (wants_all && planner->job)
        return FAIL(error, ERROR_INVALID, "variant 'all' makes several jobs: POST it to /runs");
    struct error why_none;
    struct variant_list candidates = default_candidates(draft->benchmark);
    const struct variant_list *variants = name ? draft->benchmark->variants : &candidates;
    struct benchmark offered = {draft->benchmark->workload, variants};
    const struct variant *best = benchmark_choose_variant(&offered, wants_all ? NULL : name,
                                                          draft->is_gpu, &draft->params, &why_none);
    for (size_t i = 0; i < variants->count && (wants_all || !*count); i++) {
        const struct variant *variant = &variants->rows[i];
        bool stands_in = wants_all || (best && !name && !best->plugin && variant > best);
        if (((best && variant == best) || (stands_in && !variant->is_demonstration)) &&
            variant_fits(variant, draft->is_gpu, &draft->params, error) &&
            !why_unavailable(draft, variant))
            chosen[(*count)++] = variant;
    }
    if (*count == 0 && !best) {
        *error = why_none;
        return false;
    }
    if (*count == 0)
        error_set(&planner->unavailable, ERROR_NO_DEVICE, "variant '%s' cannot run on %s: %s",
                  best->name, draft->device->id, why_unavailable(draft, best));
    return true;
}

static bool add_variants(struct planner *planner, const struct draft *draft, struct error *error) {
    const struct variant **chosen = allocate(draft->benchmark->variants->count, sizeof(void *));
    size_t count = 0;
    bool is_sound = choose_variants(planner, draft, chosen, &count, error) &&
                    settings_check_used(&draft->settings, draft->benchmark, chosen, count, error);
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = settings_repeat(&draft->settings, draft->benchmark, chosen[i]) ||
                   planner_add_job(planner, draft, chosen[i], error);
    free(chosen);
    return is_sound;
}

static bool add_devices(struct planner *planner, struct draft *draft, struct error *error) {
    FOR_EACH (name, draft->devices) {
        draft->is_gpu = device_name_is_gpu(*name);
        draft->device = inventory_find(planner->inventory, *name, &planner->missing_device);
        planner->has_gpu |= draft->is_gpu && draft->device;
        if (!add_variants(planner, draft, error))
            return false;
    }
    return true;
}

// Takes one of the jobs of request_expand_run.
static bool plan_request(struct planner *planner, json_t *job, struct error *error) {
    json_t *request = json_object_get(job, "request");
    json_t *texts = pool_keep_json(&planner->pool, json_object());
    json_object_update(texts, planner->param_texts);
    json_object_update(texts, member(job, "texts"));
    struct draft draft = {.request = request,
                          .settings = {member(request, "params"), texts, member(job, "later")},
                          .size = SIZE_STANDARD,
                          .cache = CACHE_COLD,
                          .fault = FAULT_NONE};
    if (!request_check_job(request, error) || !read_fields(planner, &draft, error))
        return false;
    draft.params = params_create(&draft.benchmark->workload->params, draft.size);
    bool is_planned =
        settings_apply(&draft.settings, draft.benchmark, &draft.params, &draft.scene_path, error) &&
        (draft_wants_scene(planner, &draft) ||
         (draft_fix_scene(planner, &draft, error) &&
          benchmark_validate(draft.benchmark, &draft.params, error) &&
          add_devices(planner, &draft, error)));
    params_release(&draft.params);
    return is_planned;
}

// A run that was given a plug-in must not pass without it.
static bool check_plugins_used(const struct planner *planner, struct error *error) {
    for (const struct benchmark *each = catalogue; each->workload; each++)
        for (size_t i = 0; i < each->variants->count; i++) {
            const struct variant *variant = &each->variants->rows[i];
            const struct plugin *plugin = variant->plugin;
            if (plugin && !plugin->is_served && !member(planner->used_plugins, plugin->sha256))
                return FAIL(error, ERROR_INVALID,
                            "no job would run the plug-in %.100s: its variant '%s' of %s runs on "
                            "%s%s%s",
                            plugin->name, variant->name, each->workload->name,
                            variant->backend == BACKEND_CPU ? "the CPU" : "a GPU",
                            variant->supports_when ? ", when " : "",
                            variant->supports_when ? variant->supports_when : "");
        }
    return true;
}

static json_t *plan(struct planner *planner, struct error *error) {
    json_auto_t *requests = planner->job
                                ? json_pack("[{s:O}]", "request", planner->job)
                                : request_expand_run(planner->run, planner->sweep_texts, error);
    if (!requests)
        return NULL;
    for (size_t i = 0; i < json_array_size(requests); i++)
        if (!plan_request(planner, json_array_get(requests, i), error))
            return NULL;
    if (json_object_size(planner->wanted_scenes)) {
        json_t *wanted = json_array(), *scene = NULL;
        const char *name = NULL;
        json_object_foreach (planner->wanted_scenes, name, scene)
            json_array_append(wanted, scene);
        return json_pack("{s:o}", "wanted_scenes", wanted);
    }
    bool goes_on = planner->has_gpu || planner->keeps_missing;
    *error =
        goes_on || planner->unavailable.code[0] ? planner->unavailable : planner->missing_device;
    if (error->code[0] || !check_plugins_used(planner, error))
        return NULL;
    return json_pack("{s:O}", "jobs", planner->jobs);
}

json_t *task_plan(json_t *request, struct error *error) {
    struct planner planner = {0};
    planner.jobs = pool_keep_json(&planner.pool, json_array());
    planner.wanted_scenes = pool_keep_json(&planner.pool, json_object());
    planner.used_plugins = pool_keep_json(&planner.pool, json_object());
    shape_update(&planner_shape, EVERY_PART, request, &planner, &planner.pool, NULL);
    json_t *answer = NULL;
    if (planner.inventory && planner.default_device)
        answer = plan(&planner, error);
    else
        error_set(error, ERROR_INVALID, "the request has no 'inventory' or 'default_device'");
    pool_release(&planner.pool);
    return answer;
}
