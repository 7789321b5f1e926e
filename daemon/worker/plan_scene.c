// A planned job's scene: the file that it names, and the parameters that shape it.
#include "daemon/worker/params_json.h"
#include "daemon/worker/planner.h"

static const struct param *scene_row(const struct params *params) {
    const struct param *row = params->table->rows;
    while (row->type != PARAM_SCENE)
        row++;
    return row;
}

// Files in two folders may have one name.
static const char *scene_key(const struct draft *draft) {
    return draft->scene_path ? draft->scene_path : params_scene(&draft->params)->name;
}

bool draft_wants_scene(const struct planner *planner, const struct draft *draft) {
    const struct scene_ref *scene = params_scene(&draft->params);
    if (!scene || choice_find(scene_row(&draft->params)->choices, scene->name) >= 0 ||
        json_object_get(planner->scenes, scene_key(draft)))
        return false;
    char accepts[256];
    param_describe_accepted(scene_row(&draft->params), accepts, sizeof accepts);
    json_auto_t *params = params_to_json(&draft->params);
    json_object_set_new(planner->wanted_scenes, scene_key(draft),
                        json_pack("{s:s, s:s?, s:O?, s:s}", "name", scene_key(draft), "path",
                                  draft->scene_path, "threshold", member(params, "threshold"),
                                  "accepts", accepts));
    return true;
}

bool draft_fix_scene(const struct planner *planner, struct draft *draft, struct error *error) {
    struct scene_ref *scene = params_scene(&draft->params);
    const struct param *row = scene ? scene_row(&draft->params) : NULL;
    if (!scene || choice_find(row->choices, scene->name) >= 0)
        return true;

    const json_t *found = member(planner->scenes, scene_key(draft)),
                 *facts = member(found, "facts");
    const char *kind = member_text(facts, "kind"), *shaped_by = member_text(facts, "shaped_by");
    if (!found) {
        char built_in[200] = "";
        choice_list(row->choices, built_in, sizeof built_in);
        return FAIL(error, ERROR_INVALID,
                    "parameter '%s' must be one of %s, or a name uploaded by PUT "
                    "/api/v1/scenes/NAME, not '%.100s'",
                    row->name, built_in, scene->name);
    }
    if (!texts_equal(kind, row->scene_kind))
        return FAIL(error, ERROR_INVALID, "parameter '%s' of %s takes %s, but '%.100s' holds %s",
                    row->name, draft->benchmark->workload->name, row->scene_kind, scene->name,
                    kind);
    append_text(scene->sha256, sizeof scene->sha256, "%s", member_text(found, "sha256"));
    draft->files_up = member_text(facts, "default_up");
    if (shaped_by)
        draft->shapes_file = params_find(&draft->params, shaped_by, error);
    return true;
}

static bool can_change_scene(const struct draft *draft, const struct param *row, bool is_file) {
    if (row->scene_role == TURNS_FILES) {
        const char *up = params_get_word(&draft->params, row);
        return is_file && !texts_equal(up, row->defaults[0]) && !texts_equal(up, draft->files_up);
    }
    return is_file ? row->scene_role == SHAPES_NO_SCENE || row == draft->shapes_file
                   : row->scene_role != SHAPES_ONLY_FILES;
}

json_t *draft_effective_params(const struct draft *draft, bool is_file) {
    json_t *params = params_to_json(&draft->params);
    const struct param_table *table = draft->params.table;
    for (const struct param *row = table->rows; row < table->rows + table->count; row++)
        if (!can_change_scene(draft, row, is_file))
            json_object_del(params, row->name);
    return params;
}
