#include "daemon/api/api.h"
#include "daemon/base/limits.h"
#include "daemon/base/log.h"
#include "daemon/base/systemd.h"
#include "daemon/base/times.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/guard.h"
#include "daemon/cli/notifier.h"
#include "daemon/cli/plugin_files.h"
#include "daemon/http/address.h"
#include "daemon/service/caretaker.h"
#include "daemon/service/lookout.h"
#include "daemon/service/validating.h"

#include <stdlib.h>
#include <sys/stat.h>

#define DEFAULT_ADDRESS "127.0.0.1:8640"

// What the options come to, settled before the database is touched.
struct plan {
    struct guard guard;
    struct notifier *notifier;
    struct server_options server;
    const char *database_path;
    char *url;
    int64_t keep_days;
    double proxy_timeout_s;
};

// A device that was asked for must be there, or may yet appear. Without that, jobs may still name
// the CPU.
static bool check_default_device(const struct service *service, const struct options *options,
                                 struct error *error) {
    if (inventory_find(service->inventory, service->default_device, error))
        return true;
    bool goes_on = !options->values[OPTION_DEFAULT_DEVICE] || service->inventory->may_recover;
    if (goes_on)
        log_warning("no_gpu", "%s", error->message);
    return goes_on;
}

static void log_unstored(void *context, const struct job *job) {
    (void)context;
    log_job("unstored", job);
}

static bool read_plan(const char *const *values, struct plan *plan, struct error *error) {
    struct server_options *server = &plan->server;
    server->access = &plan->guard.access;
    server->is_secure = values[OPTION_TLS_CERT] != NULL;
    if ((values[OPTION_KEEP_DAYS] && !duration_read_days(values[OPTION_KEEP_DAYS], "--keep-days",
                                                         KEEP_DAYS_MAX, &plan->keep_days, error)) ||
        (values[OPTION_PROXY_TIMEOUT] &&
         !duration_read(values[OPTION_PROXY_TIMEOUT], "--proxy-timeout", DAY_S,
                        &plan->proxy_timeout_s, error)))
        return false;
    char address[ADDRESS_TEXT_MAX];
    server->socket = address_listen(values[OPTION_LISTEN] ? values[OPTION_LISTEN] : DEFAULT_ADDRESS,
                                    server->access->is_local, address, error);
    if (server->socket < 0)
        return false;
    plan->url = format_text("%s://%s", server->is_secure ? "https" : "http", address);
    return true;
}

static void announce(const char *url) {
    log_event("listening", json_pack("{s:s, s:s}", "url", url, "version", PACKAGE_VERSION));
    printf("listening on %s\n", url);
    fflush(stdout);
    systemd_notify("READY=1");
}

static bool serve_until_signal(struct service *service, struct plan *plan, struct error *error) {
    struct api api = {.service = service, .proxy_timeout_s = plan->proxy_timeout_s};
    struct server_options options = plan->server;
    options.application = &api;
    if (!guard_start(&plan->guard, plan->database_path, &api, error))
        return false;
    struct server *server = server_start(&service->loop, &options, error);
    if (!server) {
        guard_stop(&plan->guard);
        return false;
    }
    store_mark_served(service->store);
    struct caretaker *caretaker = caretaker_start(service, plan->keep_days);
    scheduler_start(service, (struct scheduler_options){.hear_unstored = log_unstored});
    notifier_start(plan->notifier, &api, plan->url);
    struct lookout *lookout = lookout_start(service);
    announce(plan->url);
    while (!service->loop.stop_signal)
        loop_turn(&service->loop);

    systemd_notify("STOPPING=1");
    log_event("stopping", json_pack("{s:i}", "signal", service->loop.stop_signal));
    // The queue stops first, so that those who wait for a running job hear how it ended.
    server_refuse_requests(server);
    guard_stop(&plan->guard);
    lookout_stop(lookout);
    scheduler_stop(service);
    validating_stop(service);
    workers_kill_all(&service->workers, ERROR_STOPPING, "gpubench is shutting down");
    api_dismiss(&api);
    server_stop(server);
    caretaker_stop(caretaker);
    notifier_stop(plan->notifier);
    return true;
}

static bool check_plugin_folders(const struct options *options, struct error *error) {
    FOR_EACH (folder, options->lists[OPTION_PLUGINS])
        if (!plugin_folder_check(*folder, error))
            return false;
    return true;
}

static bool add_plugins(const struct options *options, struct service *service,
                        struct error *error) {
    struct plugin_host host = {options, &service->workers, service->catalogue,
                               .inventory = service->inventory};
    FOR_EACH (folder, options->lists[OPTION_PLUGINS])
        if (!plugin_folder_add(&host, *folder, error))
            return false;
    return true;
}

static bool serve(const struct options *options, struct plan *plan, struct service *service,
                  struct error *error) {
    plan->database_path = options_database(options, error);
    if (!plan->database_path)
        return false;
    // Other local users would otherwise read from the disk what needs a token.
    if (plan->guard.access.guards_reads)
        umask(umask(0) | S_IRWXO);
    log_open();
    bool has_served =
        service_open(service, plan->database_path, error) &&
        options_apply_settings(options, service->store, error) &&
        check_default_device(service, options, error) && add_plugins(options, service, error) &&
        store_call(service->store, store_write,
                   (struct store_task){service_drop_absent_devices, .context = service}, error) &&
        serve_until_signal(service, plan, error);
    service_close(service);
    log_close();
    return has_served || service->loop.stop_signal;
}

enum outcome command_serve(const struct options *options) {
    const char *const *values = options->values;
    struct service service = {
        .default_device = values[OPTION_DEFAULT_DEVICE] ? values[OPTION_DEFAULT_DEVICE] : "gpu",
        .lock_folder = values[OPTION_LOCK_DIR],
        .job_memory = values[OPTION_JOB_MEMORY],
        .allows_faults = values[OPTION_ALLOW_FAULTS] != NULL,
    };
    struct plan plan = {.server = {.routes = api_routes}, .keep_days = KEEP_FOR_EVER};
    struct error error;
    bool has_served = guard_open(&plan.guard, options, &error) &&
                      (plan.notifier = notifier_prepare(options, &error)) &&
                      device_check_name(service.default_device, &error) &&
                      check_plugin_folders(options, &error) && read_plan(values, &plan, &error) &&
                      serve(options, &plan, &service, &error);
    guard_close(&plan.guard);
    free(plan.url);
    return has_served ? OUTCOME_PASSED : complain(&error);
}
