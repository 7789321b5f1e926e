// gpubench-worker: does one task for gpubench, or some jobs on one card, and exits. Everything
// that can hang or crash with a sick GPU or a hostile file happens in this process.
#include "daemon/base/json.h"
#include "daemon/model/protocol.h"
#include "daemon/worker/channel.h"
#include "daemon/worker/plugin/plugin.h"
#include "daemon/worker/tasks.h"
#include "daemon/worker/trial/sequel.h"
#include "reference/common/base.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static json_t *perform(json_t *request, struct error *error) {
    const char *task = request_text(request, "task");
    if (member_integer(request, "protocol") != PROTOCOL_VERSION) {
        error_set(error, ERROR_IO,
                  "gpubench-worker is from another release than gpubench; start gpubench again");
        return NULL;
    }
    if (texts_equal(task, "round"))
        return task_round(request, error);
    if (!plugins_load(request, error))
        return NULL;
    if (texts_equal(task, "catalogue"))
        return task_catalogue();
    if (texts_equal(task, "plan"))
        return task_plan(request, error);
    if (texts_equal(task, "job"))
        return task_job(request, error);
    if (texts_equal(task, "checkup"))
        return task_checkup(request, error);
    if (texts_equal(task, "inspect"))
        return task_inspect(request, error);
    if (texts_equal(task, "discover"))
        return task_discover();
    if (texts_equal(task, "examine"))
        return task_examine(request, error);
    error_set(error, ERROR_INVALID, "the request is not a JSON object with a known 'task'");
    return NULL;
}

// Takes the request.
static bool answer(json_t *request) {
    struct error error;
    json_t *result = perform(request, &error);
    bool has_result = result;
    channel_send(result ? "result" : "error", result ? result : json_from_error(&error));
    json_decref(request);
    return has_result;
}

// False if the parent died before the tie was made, which leaves our output without a reader.
static bool tie_to_parent(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) <= 0;
}

int main(int argc, char **argv) {
    if (argc > 1 || isatty(STDIN_FILENO)) {
        fprintf(stderr, "%s is started by gpubench; see 'gpubench --help'\n", argv[0]);
        return 2;
    }
    if (!tie_to_parent())
        return EXIT_FAILURE;
    if (!channel_open()) {
        perror("gpubench-worker");
        return EXIT_FAILURE;
    }

    bool has_result = answer(json_loadf(stdin, 0, NULL));
    for (json_t *request; sequel_is_expected() && (request = channel_await_sequel());)
        has_result = answer(request);
    int status = has_result ? EXIT_SUCCESS : EXIT_FAILURE;
    // That work cannot be stopped, and is not worth waiting for.
    if (sequel_is_under_way())
        _exit(status);
    return status;
}
