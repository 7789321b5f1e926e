#include "daemon/worker/trial/answer.h"

#include <stdlib.h>

static void compute(const void *context, void *expected) {
    const struct answer *answer = context;
    answer->workload->ops->reference(answer->problem, expected);
}

static char *key_of(const struct workload *workload, const struct params *params,
                    const struct problem *problem) {
    char *key = workload->ops->shared_key ? workload->ops->shared_key(problem) : NULL;
    if (key)
        return key;
    char *settings = params_canonical_text(params);
    char *identity = workload->ops->identify ? workload->ops->identify(problem) : NULL;
    key = format_text("answer %s %d %s %s", workload->name, workload->revision, settings,
                      identity ? identity : "");
    free(identity);
    free(settings);
    return key;
}

struct answer answer_obtain(const struct workload *workload, const struct params *params,
                            const struct problem *problem, const struct cache *cache) {
    struct answer answer = {workload, problem, cache, .key = key_of(workload, params, problem)};
    answer.expected = cache_obtain(cache, answer.key, problem->output.bytes, compute, &answer,
                                   &answer.from_cache);
    return answer;
}

struct check_report answer_compare(struct answer *answer, const void *found,
                                   const struct allowance *allowance) {
    const struct output_layout *layout = &answer->problem->output;
    struct check_report report = compare_within(layout, answer->expected, found, allowance);
    answer->from_cache = answer->from_cache && report.mismatches > 0;
    if (!answer->from_cache)
        return report;
    answer->from_cache = false;
    compute(answer, memset(answer->expected, 0, layout->bytes));
    cache_store(answer->cache, answer->key, answer->expected, layout->bytes);
    return compare_within(layout, answer->expected, found, allowance);
}

void answer_release(struct answer *answer) {
    free(answer->key);
    free(answer->expected);
}
