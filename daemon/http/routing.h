// A request's URL to its route, argument and query. `tables` are those of struct server_options.
#pragma once

#include "daemon/http/server.h"

// Sets the request's deed, and its route and argument if there is one. It answers nothing.
void request_find_route(struct request *request, const struct route *const *tables,
                        const char *method, const char *path);
// Answers a request that has no route, with the methods that its path does take.
void request_refuse_path(struct request *request, const struct route *const *tables,
                         const char *path);
// Fills in the query of a request that has a route, or refuses the request.
void request_read_query(struct request *request);
