// Every built-in CUDA variant, simulated: it copies the reference's answer, and its time follows
// from the card's peaks. No figure depends on a problem's size, so each is made small.
#include "daemon/base/json.h"
#include "daemon/worker/trial/trial.h"
#include "kernels/catalogue.h"
#include "tests/simulator/node.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const double MEMORY_SHARE = 0.92, ARITHMETIC_SHARE = 0.75, LINK_SHARE = 0.85;

struct copier {
    const struct problem *problem;
    struct peaks peaks;
    char answer[];
};

static const struct copier *last_launched;

static void *prepare(const struct problem *problem, struct device *device, struct metrics *metrics,
                     struct error *error) {
    (void)metrics, (void)error;
    struct copier *copier = allocate(1, sizeof *copier + problem->output.bytes);
    *copier = (struct copier){problem, device->info.peaks};
    problem->workload->ops->reference(problem, copier->answer);
    return copier;
}

static void launch(void *state, void *output, void *stream) {
    (void)stream;
    last_launched = state;
    memcpy(output, last_launched->answer, last_launched->problem->output.bytes);
}

static void release(void *state) {
    last_launched = NULL;
    free(state);
}

static double time_at(double amount, double peak, double share) {
    return amount / share / (peak > 0 ? peak : 1e13);
}

double kernels_last_seconds(int card) {
    if (!last_launched)
        return 1e-6;
    const struct problem *problem = last_launched->problem;
    const struct peaks *peaks = &last_launched->peaks;
    // A lane of the third generation carries a little under 1 GB/s, and each one after twice that.
    double link =
        0.985e9 * exp2(card_number(card, "pcie_generation") - 3) * card_number(card, "pcie_width");
    double power = card_number(card, "power_limit_w") / card_number(card, "default_power_limit_w");
    double arithmetic = fmax(time_at(problem->flops, peaks->flops, ARITHMETIC_SHARE),
                             time_at(problem->tensor_flops, peaks->tensor_flops, ARITHMETIC_SHARE));
    double seconds =
        texts_equal(problem->workload->part, "PCIe link")
            ? time_at(problem->work, link, LINK_SHARE)
            : fmax(time_at(problem->bytes, peaks->bytes, MEMORY_SHARE), arithmetic / power);
    return (seconds > 0 ? seconds : 1e-3) / card_speed(card, problem->workload->name) /
           (1 - card_number(card, "contention"));
}

__attribute__((constructor)) static void replace_variants(void) {
    static const struct variant_ops copying = {prepare, launch, .release = release};
    for (struct benchmark *benchmark = catalogue; benchmark->workload; benchmark++) {
        size_t count = benchmark->variants->count;
        struct {
            struct variant_list list;
            struct variant rows[];
        } *copy = allocate(1, sizeof *copy + count * sizeof *copy->rows);
        for (size_t i = 0; i < count; i++) {
            copy->rows[i] = benchmark->variants->rows[i];
            if (copy->rows[i].backend == BACKEND_CUDA) {
                copy->rows[i].ops = &copying;
                copy->rows[i].check = CHECK_EXACT;
            }
        }
        copy->list = (struct variant_list){copy->rows, count};
        benchmark->variants = &copy->list;
        static void *volatile kept[64]; // a plug-in may take its place in the catalogue
        kept[(benchmark - catalogue) % COUNT_OF(kept)] = copy;
    }
}

// What fills memory costs nothing here at any size, and its share of the card matters.
static void make_small(const struct trial_spec *spec, struct error *error) {
    const struct param_table *table = &spec->workload->params;
    if (spec->variants[0]->backend != BACKEND_CPU && !spec->workload->fills_memory &&
        !spec->workload->plugin)
        for (const struct param *row = table->rows; row < table->rows + table->count; row++)
            if (row->defaults[SIZE_STANDARD])
                params_set_text((struct params *)spec->params, row, row->defaults[SIZE_SMALL],
                                error);
}

typedef bool trial_step(struct trial *trial, const struct trial_spec *spec, struct error *error);
trial_step real_open WRAPPED(trial_open), open_small WRAPS(trial_open);
trial_step real_pose WRAPPED(trial_pose), pose_small WRAPS(trial_pose);

bool open_small(struct trial *trial, const struct trial_spec *spec, struct error *error) {
    make_small(spec, error);
    return real_open(trial, spec, error);
}

// A test sees which inputs are made ahead of their job, and can make that work fatal.
bool pose_small(struct trial *trial, const struct trial_spec *spec, struct error *error) {
    if (gettid() == getpid())
        return real_pose(trial, spec, error);
    char *mark = format_text("ahead-%s", spec->workload->name);
    node_mark(mark);
    free(mark);
    if (host_setting("crashes_ahead"))
        raise(SIGKILL);
    make_small(spec, error);
    return real_pose(trial, spec, error);
}
