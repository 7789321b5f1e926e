#include "daemon/worker/channel.h"

#include "daemon/base/json.h"
#include "daemon/model/protocol.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static const double PROGRESS_INTERVAL_S = 0.1;

enum { HUNG_LAUNCH_SECONDS = 5 };

static FILE *channel, *sequels;
static volatile sig_atomic_t must_stop;

bool channel_open(void) {
    struct stat status;
    if (fstat(SEQUELS_FD, &status) == 0 && S_ISSOCK(status.st_mode))
        sequels = fdopen(SEQUELS_FD, "r");
    // Whatever a driver or a library prints must not land among the messages.
    channel = fdopen(dup(STDOUT_FILENO), "w");
    return channel && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

void channel_send(const char *kind, json_t *body) {
    json_auto_t *message = json_pack("{s:i, s:o}", "protocol", PROTOCOL_VERSION, kind, body);
    if (!channel)
        return;
    flockfile(channel);
    json_dumpf(message, channel, JSON_COMPACT);
    fputc('\n', channel);
    fflush(channel);
    funlockfile(channel);
}

bool channel_has_sequels(void) {
    return sequels;
}

json_t *channel_await_sequel(void) {
    channel_send("stays", json_true());
    return json_loadf(sequels, JSON_DISABLE_EOF_CHECK, NULL);
}

static void ask_to_stop(int signal_number) {
    (void)signal_number;
    must_stop = true;
    alarm(HUNG_LAUNCH_SECONDS);
}

void channel_stop_between_launches(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = ask_to_stop, .sa_flags = SA_RESTART},
              NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    channel_send("stops_itself", json_true());
}

void channel_progress(const char *stage, double fraction) {
    if (must_stop)
        _exit(EXIT_FAILURE);
    static const char *last_stage = "";
    static double last_time;
    double now = monotonic_seconds();
    if (strcmp(stage, last_stage) == 0 && now - last_time < PROGRESS_INTERVAL_S)
        return;
    last_stage = stage;
    last_time = now;
    channel_send("progress", json_pack("{s:s, s:f}", "stage", stage, "fraction", fraction));
}
