// A parcel is the body of POST /imports: ended jobs with their pictures, and perhaps their
// validation. A spool file holds the parcels that could not be delivered, one on each line.
#pragma once

#include "daemon/cli/remote.h"
#include "daemon/model/views.h"
#include "daemon/service/service.h"

// `files` is the store's folder.
json_t *parcel_create(const struct run *run, const char *files);

// Sets the jobs as the server judged them, in the same order; or none, if it fails. A parcel that
// is too large goes in parts, which join one run. A trial stores nothing, and may give only the
// last jobs.
bool parcel_send(const struct remote *remote, const json_t *parcel, bool is_trial, job_array *jobs,
                 struct pool *pool, struct error *error);
// The same, for a parcel made on this host: it goes with the time of sending, by which the server
// corrects this clock. The parcel itself stays undated, since its spool may be pushed from
// elsewhere.
bool parcel_send_dated(const struct remote *remote, json_t *parcel, bool is_trial, job_array *jobs,
                       struct pool *pool, struct error *error);
// The same, into a database of our own.
bool parcel_store(const struct service *service, const json_t *parcel, job_array *jobs,
                  struct pool *pool, struct error *error);

// Other processes may add to the same file at the same time.
bool spool_append(const char *path, const json_t *parcel, struct error *error);
// Adds the parcels of a spool file, or of what `--format json` printed. When it fails on a damaged
// one, it has still added the others.
bool spool_parse(const char *text, size_t size, json_t *parcels, struct error *error);
