#include "daemon/http/server.h"

#include "daemon/base/json_extent.h"
#include "daemon/base/limits.h"
#include "daemon/base/log.h"
#include "daemon/http/admission.h"
#include "daemon/http/certificate.h"
#include "daemon/http/reply.h"
#include "daemon/http/routing.h"

#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

// Closing on a client that is still sending hides the refusal, so this much is read and dropped.
enum { DISCARDED_BYTES_MAX = 64 << 20 };
enum { FAREWELL_SECONDS = 2 };
enum { URL_BYTES_MAX = 8 << 10, QUERY_PARAMETERS_MAX = 100 };
// Bodies that are being held in memory, all together.
enum { BUFFERED_BYTES_MAX = 16 << 20 };
// Connections past the limit are taken only to be refused. Otherwise their clients would hang.
enum { SURPLUS_CONNECTIONS = 64, SURPLUS_IDLE_SECONDS = 2 };

struct server {
    struct loop *loop;
    struct MHD_Daemon *daemon;
    struct watch watch;
    struct server_options options;
    size_t connections, suspended, answering, buffered_bytes;
    bool is_stopping;
};

const char *request_header(const struct request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *request_origin(struct request *request) {
    const char *host = request_header(request, "Host");
    bool is_secure =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION) ||
        texts_equal(request_header(request, "X-Forwarded-Proto"), "https");
    return host ? pool_text(&request->pool, "http%s://%s", is_secure ? "s" : "", host) : NULL;
}

int request_socket(const struct request *request) {
    return MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
        ->connect_fd;
}

void request_resume(const struct request *request) {
    MHD_resume_connection(request->connection);
    request->server->watch.deadline = 0;
}

void request_answer(struct request *request, unsigned status, const char *content_type,
                    struct MHD_Response *response) {
    if (!response)
        exit(EXIT_OUT_OF_MEMORY);
    request->status = status;
    request->response = response;
    reply_header(request, "Content-Type", content_type);
    reply_header(request, "Cache-Control", "no-cache");
    reply_header(request, "X-Content-Type-Options", "nosniff");
    reply_header(request, "Cross-Origin-Resource-Policy", "same-origin");
    reply_header(request, "Content-Security-Policy",
                 "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    if (request->is_suspended) {
        request->is_suspended = false;
        request->server->suspended--;
        request_resume(request);
    }
}

static unsigned long long declared_length(const struct request *request) {
    const char *length = request_header(request, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

// libmicrohttpd would read such a body until the client gave up.
static bool has_unknown_encoding(const struct request *request) {
    const char *encoding = request_header(request, "Transfer-Encoding");
    return encoding && strcasecmp(encoding, "chunked") != 0;
}

static bool check_body_size(struct request *request, unsigned long long size) {
    const struct receiver *receiver = request->route->receiver;
    size_t limit = receiver ? receiver->bytes_max : BODY_BYTES_MAX;
    if (size > limit)
        reply_refusal(request, ERROR_TOO_LARGE, "the body is over this route's limit of %zu MiB",
                      limit >> 20);
    return size <= limit;
}

static void note_connection(void *context, struct MHD_Connection *connection, void **mark,
                            enum MHD_ConnectionNotificationCode change) {
    struct server *server = context;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        server->connections -= !*mark;
    } else if (server->connections < CONNECTIONS_MAX) {
        server->connections++;
    } else {
        *mark = server;
        MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)SURPLUS_IDLE_SECONDS);
    }
}

static bool is_surplus(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

// A request's slot holds this until its headers have come, if its URL is over the limits.
static char overlong_url;

// libmicrohttpd 0.9.75 never answers once a query has used up the connection's memory. This runs
// before it reads the query, which is its own writable text, and takes an overlong one away.
static void *screen_url(void *context, const char *url, struct MHD_Connection *connection) {
    (void)context, (void)connection;
    char *query = strchr(url, '?');
    size_t parameters = 0;
    for (const char *separator = query; separator; separator = strchr(separator + 1, '&'))
        parameters++;
    if (strlen(url) <= URL_BYTES_MAX && parameters <= QUERY_PARAMETERS_MAX)
        return NULL;
    if (query && query[1])
        query[1] = '\0';
    return &overlong_url;
}

static void begin(struct request *request, const char *method, const char *path) {
    const struct route *const *routes = request->server->options.routes;
    request_find_route(request, routes, method, path);
    if (is_surplus(request->connection)) {
        reply_refusal(request, ERROR_BUSY, "%d connections are open already; try again later",
                      CONNECTIONS_MAX);
        reply_header(request, "Connection", "close");
        return;
    }
    if (!request_admit(request))
        return;
    if (!request->route) {
        request_refuse_path(request, routes, path);
        return;
    }
    request_read_query(request);
    if (!request->response && check_body_size(request, declared_length(request)) &&
        request->route->receiver)
        request->route->receiver->begin(request);
}

static void receive(struct request *request, const char *data, size_t size) {
    if (request->response || !check_body_size(request, request->body_size + size)) {
        request->discarded_bytes += size;
        return;
    }
    if (request->route->receiver) {
        request->route->receiver->receive(request, data, size);
    } else if (request->server->buffered_bytes + size > BUFFERED_BYTES_MAX) {
        reply_refusal(request, ERROR_BUSY,
                      "requests under way hold %d MiB already; try again later",
                      BUFFERED_BYTES_MAX >> 20);
        return;
    } else {
        request->server->buffered_bytes += size;
        request->body = reallocate(request->body, request->body_size + size, 1);
        memcpy(request->body + request->body_size, data, size);
    }
    request->body_size += size;
}

static enum MHD_Result complete(struct request *request) {
    struct server *server = request->server;
    if (!request->is_complete) {
        request->is_complete = true;
        server->answering++;
        if (!request->response && server->is_stopping)
            reply_refusal(request, ERROR_STOPPING, "gpubench is shutting down");
        struct error error;
        if (!request->response && request->body &&
            !json_check_extent(json_measure(request->body, request->body_size), BODY_VALUES_MAX,
                               &error))
            reply_error(request, &error);
        if (!request->response)
            request->route->handle(request);
    }
    if (request->response)
        return MHD_queue_response(request->connection, request->status, request->response);
    request->is_suspended = true;
    server->suspended++;
    MHD_suspend_connection(request->connection);
    return MHD_YES;
}

// Called for the headers, for each piece of the body, at its end, and again after a resume.
static enum MHD_Result advance(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *data,
                               size_t *size, void **request_slot) {
    struct server *server = context;
    struct request *request = *request_slot;
    bool is_overlong = *request_slot == &overlong_url;
    if (!request || is_overlong) {
        *request_slot = request = allocate(1, sizeof *request);
        *request = (struct request){.application = server->options.application,
                                    .connection = connection,
                                    .is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0,
                                    .query = json_object(),
                                    .access = server->options.access,
                                    .server = server,
                                    .began_at = monotonic_seconds()};
        request->method = pool_text(&request->pool, "%.299s", method);
        request->path = pool_text(&request->pool, "%.299s", path);
        if (is_overlong)
            reply_refusal(request, ERROR_TOO_LARGE,
                          "a URL takes at most %d KiB and %d query parameters", URL_BYTES_MAX >> 10,
                          QUERY_PARAMETERS_MAX);
        else if (has_unknown_encoding(request))
            reply_refusal(request, ERROR_INVALID, "the only Transfer-Encoding taken is 'chunked'");
        else
            begin(request, method, path);
        bool skips_body = request_header(request, "Expect") || has_unknown_encoding(request) ||
                          declared_length(request) > DISCARDED_BYTES_MAX;
        return request->response && skips_body ? complete(request) : MHD_YES;
    }
    if (*size == 0)
        return complete(request);
    receive(request, data, *size);
    *size = 0;
    return request->discarded_bytes > DISCARDED_BYTES_MAX ? MHD_NO : MHD_YES;
}

// Writes and refusals. Headers and queries are left out, since a token may be in either.
static void log_request(const struct request *request) {
    if ((texts_equal(request->method, "GET") || texts_equal(request->method, "HEAD")) &&
        request->status < 400)
        return;
    char client[NI_MAXHOST] = "";
    getnameinfo(MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
                    ->client_addr,
                sizeof(struct sockaddr_in6), client, sizeof client, NULL, 0, NI_NUMERICHOST);
    // A message may quote what the client sent, so only one about the daemon's own trouble is kept.
    json_t *error = !request->refusal.code[0] ? NULL
                    : request->status < 500   ? json_pack("{s:s}", "code", request->refusal.code)
                                              : json_from_error(&request->refusal);
    log_event("request",
              json_pack("{s:s, s:s*, s:o, s:o, s:o*, s:o?, s:i}", "client", client, "by",
                        caller_name(&request->caller), "method", json_message(request->method),
                        "path", json_message(request->path), "error", error, "status",
                        request->status ? json_integer(request->status) : NULL, "ms",
                        (int)lround(1000 * (monotonic_seconds() - request->began_at))));
}

static void release(void *context, struct MHD_Connection *connection, void **request_slot,
                    enum MHD_RequestTerminationCode reason) {
    (void)connection, (void)reason;
    struct server *server = context;
    struct request *request = *request_slot;
    if (!request || *request_slot == &overlong_url)
        return;
    server->answering -= request->is_complete;
    if (request->body)
        server->buffered_bytes -= request->body_size;
    log_request(request);
    if (request->state)
        request->route->receiver->release(request);
    if (request->response)
        MHD_destroy_response(request->response);
    json_decref(request->query);
    pool_release(&request->pool);
    free(request->body);
    free(request);
    *request_slot = NULL;
}

// A zero byte would cut the text short unseen; another control character is refused by name.
static size_t unescape(void *context, struct MHD_Connection *connection, char *text) {
    (void)context, (void)connection;
    for (char *zero = text; (zero = strstr(zero, "%00"));)
        zero[2] = '1';
    return MHD_http_unescape(text);
}

static void run_daemon(void *context) {
    struct server *server = context;
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG milliseconds = 0;
    server->watch.deadline = MHD_get_timeout(server->daemon, &milliseconds) == MHD_YES
                                 ? monotonic_seconds() + (double)milliseconds / 1000
                                 : INFINITY;
}

// Connections, and the files that they send or store, each take a descriptor.
static void allow_more_descriptors(void) {
    const rlim_t wanted = 4 * (rlim_t)CONNECTIONS_MAX;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= wanted)
        return;
    limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct server *server_start(struct loop *loop, const struct server_options *options,
                            struct error *error) {
    allow_more_descriptors();
    struct server *server = allocate(1, sizeof *server);
    *server = (struct server){.loop = loop, .options = *options};
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (options->is_secure ? MHD_USE_TLS : 0),
        0, NULL, NULL, advance, server,
        MHD_OPTION_LISTEN_SOCKET, options->socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(CONNECTIONS_MAX + SURPLUS_CONNECTIONS),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS_MAX,
        MHD_OPTION_NOTIFY_CONNECTION, note_connection, server,
        MHD_OPTION_NOTIFY_COMPLETED, release, server,
        MHD_OPTION_URI_LOG_CALLBACK, screen_url, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
        options->is_secure ? MHD_OPTION_HTTPS_CERT_CALLBACK : MHD_OPTION_END, certificate_present,
        MHD_OPTION_HTTPS_PRIORITIES, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1",
        MHD_OPTION_END);
    // clang-format on
    if (!server->daemon) {
        error_set(error, ERROR_IO, "cannot start the HTTP server");
        free(server);
        return NULL;
    }
    int epoll_fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    server->watch =
        (struct watch){.fd = epoll_fd, .events = POLLIN, .ready = run_daemon, .context = server};
    loop_add(loop, &server->watch);
    return server;
}

void server_refuse_requests(struct server *server) {
    server->is_stopping = true;
}

void server_stop(struct server *server) {
    // libmicrohttpd aborts if it is stopped with a connection suspended.
    while (server->suspended)
        loop_turn(server->loop);
    double farewell = monotonic_seconds() + FAREWELL_SECONDS;
    while (server->answering && monotonic_seconds() < farewell)
        loop_turn_until(server->loop, farewell);
    loop_remove(&server->watch);
    MHD_stop_daemon(server->daemon);
    free(server);
}
