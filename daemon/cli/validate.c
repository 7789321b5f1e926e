// `gpubench validate`. Its time covers everything, from opening a database to delivering.
#include "daemon/base/times.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/outputs.h"
#include "daemon/cli/parcel.h"
#include "daemon/cli/report_to.h"
#include "daemon/history/fitness.h"
#include "daemon/report/validation.h"
#include "daemon/service/validator.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

// A line that is too long is cut, since one that wrapped could not be drawn over.
#define ERASE_LINE "\r\033[K"
#define UNWRAPPED(text) "\033[?7l" text "\033[?7h"

static const double EXIT_S = 0.2;
// The share of the time that is kept for storing and delivering, within these bounds.
static const double DELIVERY_SHARE = 0.1, DELIVERY_MIN_S = 0.8, DELIVERY_MAX_S = 25;
// After a signal, whose sender may not wait much longer.
static const double LAST_DELIVERY_S = 2;
// In a longer one, a log gets each failure as it is found.
static const double LONG_S = 120;

struct session {
    const struct options *options;
    struct service service;
    struct remote remote;
    struct validator *validator;
    bool shows_progress, has_ended;
    json_t *told; // the cards whose failure has been
};

static void tell_failures(struct session *session, const struct validation *now,
                          struct pool *pool) {
    FOR_EACH (card, now->cards) {
        if (card->verdict == FITNESS_PASSED || !card->verdict || member(session->told, card->id))
            continue;
        json_object_set_new(session->told, card->id, json_true());
        fputs(session->shows_progress ? ERASE_LINE : "", stderr);
        line_print(stderr, pool_text(pool, "%s %s %s: %s", time_text(time_now_ms(), pool), card->id,
                                     fitness_names[card->verdict], *card->findings.items));
    }
}

static void show_progress(void *context) {
    struct session *session = context;
    struct pool pool = {0};
    const struct validation *now = validator_judge(session->validator, &pool);
    if (now->time_s > LONG_S)
        tell_failures(session, now, &pool);
    char left[DURATION_TEXT_MAX];
    const char *line = pool_text(&pool, "%s left%s",
                                 duration_text(fmax(ceil(now->time_s - now->duration_s), 1), left),
                                 now->cards.count ? "" : "  looking for cards");
    FOR_EACH (card, now->cards)
        line = pool_text(&pool, "%s  %s %s", line,
                         strncmp(card->id, "gpu:", 4) ? card->id : card->id + 4,
                         card->verdict ? fitness_names[card->verdict] : card->progress->step);
    if (session->shows_progress)
        fprintf(stderr, ERASE_LINE UNWRAPPED("%s"), line);
    pool_release(&pool);
}

static void note_end(void *context) {
    ((struct session *)context)->has_ended = true;
}

static struct validation *carry_out(struct session *session, const struct validation *asked,
                                    double began_at) {
    const char *const *values = session->options->values;
    double delivery_s =
        values[OPTION_REPORT_TO] || values[OPTION_DB]
            ? fmin(fmax(DELIVERY_SHARE * asked->time_s, DELIVERY_MIN_S), DELIVERY_MAX_S)
            : 0;
    struct loop *loop = &session->service.loop;
    session->validator = validator_start(
        &session->service.workers,
        (struct validator_task){asked, began_at, began_at + asked->time_s - delivery_s - EXIT_S,
                                show_progress, note_end, session});
    while (!session->has_ended) {
        if (loop->stop_signal)
            validator_stop(session->validator, "it was interrupted");
        loop_turn(loop);
    }
    fputs(session->shows_progress ? ERASE_LINE : "", stderr);
    return validator_judge(session->validator, session->options->pool);
}

static bool deliver(struct session *session, const struct validation *validation, double deadline) {
    const struct options *options = session->options;
    json_t *parcel = pool_keep_json(options->pool, validator_parcel(session->validator));
    json_object_set_new(parcel, "validation", shape_write(&validation_shape, validation));
    struct error error;
    job_array jobs;
    bool is_stored = !options->values[OPTION_DB] ||
                     parcel_store(&session->service, parcel, &jobs, options->pool, &error);
    if (!is_stored)
        complain(&error);
    if (!options->values[OPTION_REPORT_TO])
        return is_stored;
    struct outage outage = {0};
    struct remote remote = session->remote;
    bool is_interrupted = session->service.loop.stop_signal;
    remote.outage = &outage;
    remote.loop = is_interrupted ? NULL : &session->service.loop;
    remote.deadline =
        is_interrupted ? fmin(deadline, monotonic_seconds() + LAST_DELIVERY_S) : deadline;
    if (parcel_send_dated(&remote, parcel, false, &jobs, options->pool, &error))
        return is_stored;
    spool_instead(options, parcel, validation->uuid, &error);
    return false;
}

// The summary comes last, whatever else is said and wherever it goes.
static enum outcome conclude(struct session *session, const struct validation *validation,
                             double deadline) {
    const struct options *options = session->options;
    struct report report = {.pool = options->pool, .validation = validation};
    enum outcome outcome =
        outcome_worse(validation_outcome(validation), outputs_save(options, report));
    if (!deliver(session, validation, deadline))
        outcome = outcome_worse(outcome, OUTCOME_NOT_DELIVERED);
    report_writer *write =
        options->format ? options->format->write_validation : validation_table_write;
    write(stdout, report);
    fflush(stdout);
    if (write != validation_table_write)
        line_print(stderr, validation->summary);
    return outcome;
}

static struct validation *read_request(const struct options *options, struct error *error) {
    const char *const *values = options->values;
    json_t *request = pool_keep_json(options->pool, json_pack("{s:O}", "labels", options->labels));
    const char *const fields[][2] = {{"time", values[OPTION_TIME]},
                                     {"expect", values[OPTION_EXPECT]},
                                     {"device", values[OPTION_CARDS]}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i][1])
            json_object_set_new(request, fields[i][0], json_message(fields[i][1]));
    return validation_ask(request, options->pool, error);
}

static bool check_destinations(const struct options *options, struct remote *remote,
                               struct error *error) {
    const char *const *values = options->values;
    if (values[OPTION_SPOOL] && !values[OPTION_REPORT_TO])
        return FAIL(error, ERROR_INVALID, "--spool needs --report-to URL");
    return outputs_suit_validation(options, error) && outputs_check(options, NULL, 0, error) &&
           remote_prepare(remote, values[OPTION_REPORT_TO], values[OPTION_TOKEN_FILE], error);
}

enum outcome command_validate(const struct options *options) {
    double began_at = monotonic_seconds();
    struct session session = {options, .service = {.lock_folder = options->values[OPTION_LOCK_DIR]},
                              .shows_progress = isatty(STDERR_FILENO),
                              .told = pool_keep_json(options->pool, json_object())};
    struct error error;
    const struct validation *asked = read_request(options, &error);
    if (!asked || !check_destinations(options, &session.remote, &error))
        return complain(&error);
    const char *database = options->values[OPTION_DB];
    session.service.waits_until = began_at + DELIVERY_SHARE * asked->time_s;
    bool is_ready = service_open_workers(&session.service, &error) &&
                    (!database || service_open_store(&session.service, database, &error));
    enum outcome outcome = is_ready ? conclude(&session, carry_out(&session, asked, began_at),
                                               began_at + asked->time_s - EXIT_S)
                                    : complain(&error);
    if (session.validator)
        validator_free(session.validator);
    service_close(&session.service);
    loop_pass_on_signal(&session.service.loop);
    return outcome;
}
