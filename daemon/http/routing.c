#include "daemon/http/routing.h"

#include "daemon/http/reply.h"

#include <stdlib.h>
#include <string.h>

// The part of `path` that the pattern's '*' stands for ("" if it has none), or NULL.
static char *match(const char *pattern, const char *path) {
    size_t fixed = strcspn(pattern, "*");
    if (strncmp(pattern, path, fixed) != 0)
        return NULL;
    size_t length = pattern[fixed] ? strcspn(path + fixed, "/") : 0;
    const char *rest = pattern + fixed + (pattern[fixed] != '\0');
    if (strcmp(rest, path + fixed + length) != 0)
        return NULL;
    return format_text("%.*s", (int)length, path + fixed);
}

static enum deed deed_of(const struct route *route, const char *method) {
    return route && route->deed                     ? route->deed
           : strcmp(method, "GET") == 0             ? DEED_READ
           : route && strcmp(method, "DELETE") == 0 ? DEED_DESTROY
                                                    : DEED_WRITE;
}

void request_find_route(struct request *request, const struct route *const *tables,
                        const char *method, const char *path) {
    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    for (const struct route *const *table = tables; *table && !request->route; table++)
        for (const struct route *route = *table; route->method && !request->route; route++) {
            char *argument =
                strcmp(route->method, method) == 0 ? match(route->pattern, path) : NULL;
            if (argument) {
                request->route = route;
                request->argument = pool_keep(&request->pool, argument);
            }
        }
    request->deed = deed_of(request->route, method);
}

void request_refuse_path(struct request *request, const struct route *const *tables,
                         const char *path) {
    char allowed[64] = "";
    for (const struct route *const *table = tables; *table; table++)
        for (const struct route *route = *table; route->method; route++) {
            char *argument = match(route->pattern, path);
            if (argument)
                append_text(allowed, sizeof allowed, "%s%s", *allowed ? ", " : "", route->method);
            free(argument);
        }
    if (*allowed) {
        reply_refusal(request, ERROR_METHOD, "%.100s takes %s, not %.20s", path, allowed,
                      request->method);
        reply_header(request, "Allow", allowed);
    } else {
        reply_refusal(request, ERROR_NOT_FOUND,
                      "there is no route %.100s; /api/v1/openapi.json lists them", path);
    }
}

// An unknown name is refused: a misspelt gate=1 must not let a failed job pass.
static enum MHD_Result take_query_value(void *context, enum MHD_ValueKind kind, const char *name,
                                        const char *value) {
    (void)kind;
    struct request *request = context;
    if (!*name && !value)
        return MHD_YES;
    const char *const *names = request->route->query;
    int position = choice_find(names, name);
    char known[200] = "";
    choice_list(names, known, sizeof known);
    if (position < 0)
        reply_refusal(request, ERROR_INVALID,
                      "unknown query parameter '%.60s'; this route takes %s", name,
                      *known ? known : "none");
    else if (member(request->query, names[position]))
        reply_refusal(request, ERROR_INVALID, "'%s' is given twice", names[position]);
    else if (json_object_set_new(request->query, names[position], json_string(value ? value : "")))
        reply_refusal(request, ERROR_INVALID, "'%s' must be UTF-8 text", names[position]);
    return request->response ? MHD_NO : MHD_YES;
}

void request_read_query(struct request *request) {
    if (request->route->query)
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, take_query_value,
                                  request);
}
