// Writes out one planned job, once its variant and device are chosen.
#include "daemon/base/limits.h"
#include "daemon/model/rules.h"
#include "daemon/worker/pair/plan.h"
#include "daemon/worker/params_json.h"
#include "daemon/worker/planner.h"
#include "daemon/worker/plugin/plugin.h"
#include "daemon/worker/trial/trial.h"

static uint64_t memory_of(const struct device_facts *device) {
    return device && device->memory_bytes > 0 ? (uint64_t)device->memory_bytes : UINT64_MAX;
}

static bool check_memory(const struct planner *planner, const struct draft *draft,
                         const struct variant *variant, struct error *error) {
    const struct device_facts *host = inventory_find(planner->inventory, "cpu", error);
    return benchmark_check_memory(draft->benchmark, variant, &draft->params, memory_of(host),
                                  draft->is_gpu ? memory_of(draft->device) : 0, error);
}

// Of the table's parameters that the job has.
static void add_defaults(json_t *defaults, const struct param_table *table, enum size size,
                         json_t *params) {
    struct params usual = params_create(table, size);
    for (size_t i = 0; i < table->count; i++)
        if (json_object_get(params, table->rows[i].name))
            json_object_set_new(defaults, table->rows[i].name,
                                params_row_to_json(&usual, &table->rows[i]));
    params_release(&usual);
}

static struct job *job_of(struct planner *planner, const struct draft *draft,
                          const struct variant *variant, const struct params *tuning) {
    struct pool *pool = &planner->pool;
    const struct workload *workload = draft->benchmark->workload;
    const struct scene_ref *scene = params_scene(&draft->params);
    struct job *job = shape_create(&job_shape, pool);
    shape_update(&job_shape, JOB_REQUESTED, (json_t *)draft->request, job, pool, NULL);
    job->work = (struct work){workload->name, variant->name, size_names[draft->size],
                              cache_mode_names[draft->cache], .revision = workload->revision};
    if (scene && scene->sha256[0])
        job->work.scene = POOL_NEW(pool, struct file_facts, NULL, scene->name, scene->sha256);
    job->work.params = pool_keep_json(pool, draft_effective_params(draft, job->work.scene));
    job->work.tuning = pool_keep_json(pool, params_to_json(tuning));
    job->work.defaults = pool_keep_json(pool, json_object());
    add_defaults(job->work.defaults, draft->params.table, draft->size, job->work.params);
    add_defaults(job->work.defaults, tuning->table, draft->size, job->work.tuning);
    if (variant->plugin) {
        job->plugin =
            POOL_NEW(pool, struct file_facts, NULL, variant->plugin->name, variant->plugin->sha256);
        json_object_set_new(planner->used_plugins, variant->plugin->sha256, json_true());
    }
    job->labels = job->labels ? job->labels : pool_keep_json(pool, json_object());
    if (!(job->timeout_s > 0))
        job->timeout_s = JOB_SECONDS_DEFAULT + (job->soak_s > 0 ? job->soak_s : 0);
    job->fault = draft->fault == FAULT_NONE ? NULL : fault_names[draft->fault];
    if (draft->device) {
        job->device = device_without_inventory(draft->device, pool);
        return job;
    }
    job->device = shape_create(&device_facts_shape, pool);
    job->device->kind = DEVICE_GPU;
    job->device->name = "missing GPU";
    job->error = POOL_NEW(pool, struct failure, NULL, ERROR_NO_DEVICE,
                          pool_text(pool, "%s", planner->missing_device.message));
    return job;
}

static bool add_base(struct planner *planner, const struct draft *draft,
                     const struct variant *variant, struct job *job, struct error *error) {
    json_t *against = member(draft->request, "against");
    struct planned_head head = {draft->benchmark, variant,     &draft->settings, &draft->params,
                                job->work.params, draft->size, draft->is_gpu};
    return !against || (job->pair = pair_plan(against, &head, &planner->pool, error));
}

// The service's loop parses the plan, and most of a job's fields are still null.
static json_t *without_nulls(json_t *object) {
    const char *key = NULL;
    const json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe (object, next, key, value)
        if (json_is_null(value))
            json_object_del(object, key);
    return object;
}

bool planner_add_job(struct planner *planner, const struct draft *draft,
                     const struct variant *variant, struct error *error) {
    if (json_array_size(planner->jobs) == RUN_JOBS_MAX)
        return FAIL(error, ERROR_TOO_LARGE, "a run takes at most %d jobs", RUN_JOBS_MAX);
    planner->label_bytes += labels_bytes(member(draft->request, "labels"));
    if (!labels_check_total(planner->label_bytes, error))
        return false;
    struct params tuning = params_create(&variant->params, draft->size);
    bool is_sound = settings_tune(&draft->settings, &tuning, error) &&
                    check_memory(planner, draft, variant, error);
    if (is_sound) {
        struct job *job = job_of(planner, draft, variant, &tuning);
        is_sound = add_base(planner, draft, variant, job, error);
        json_t *written = without_nulls(shape_write(&job_shape, job));
        without_nulls(member(written, "device"));
        json_array_append_new(planner->jobs, written);
    }
    params_release(&tuning);
    return is_sound;
}
