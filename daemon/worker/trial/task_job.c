#include "daemon/base/json.h"
#include "daemon/worker/channel.h"
#include "daemon/worker/tasks.h"
#include "daemon/worker/trial/job_request.h"
#include "daemon/worker/trial/result_json.h"
#include "daemon/worker/trial/sequel.h"

#include <signal.h>
#include <stdlib.h>

static void send_verdict(const struct run_spec *spec, const struct outcome *outcome) {
    channel_send("verdict", outcome_to_json(spec, outcome));
}

static void send_interim(const struct run_spec *spec, const struct outcome *outcome) {
    channel_send("interim", observations_to_json(spec, outcome));
}

static void send_alarm(const struct telemetry *telemetry) {
    struct ailments ailments = health_assess(telemetry);
    channel_send("interim", card_state_to_json(telemetry, &ailments));
}

static void send_wrong_launch(const struct wrong_launch *wrong) {
    channel_send("wrong_launch", wrong_launch_to_json(wrong));
}

json_t *task_job(const json_t *request, struct error *error) {
    // A file that outgrows its limit is a failed write, and not the end of the job.
    signal(SIGXFSZ, SIG_IGN);
    const char *name = request_text(request, "workload");
    const struct benchmark *benchmark = catalogue_find(name ? name : "", error);
    // It would make each launch wait for the hold before it, and so put the host in the timing.
    if (!json_is_true(member(request, "is_profiled")))
        unsetenv("CUDA_LAUNCH_BLOCKING");

    struct job_setup setup = {.spec = {.on_verdict = send_verdict,
                                       .on_wrong_launch = send_wrong_launch,
                                       .on_interim = send_interim,
                                       .on_alarm = send_alarm,
                                       .on_sampling = sequel_work_ahead}};
    struct sequel *sequel = sequel_arrive(request);
    json_t *result = NULL;
    if (benchmark && job_setup_read(&setup, request, benchmark, error)) {
        setup.spec.trial.posed = sequel_trial(sequel);
        sequel_foresee(member(request, "next"), &setup.spec.trial);
        struct outcome outcome;
        if (run_trial(&setup.spec, &outcome, error))
            result = outcome_to_json(&setup.spec, &outcome);
        sequel_settle(result ? &outcome : NULL);
        soak_release(&outcome.soak);
    }
    job_setup_release(&setup);
    sequel_release(sequel);
    return result;
}
