#include "daemon/cli/parcel.h"

#include "daemon/base/files.h"
#include "daemon/base/limits.h"
#include "daemon/base/times.h"
#include "daemon/foreign/foreign.h"
#include "daemon/service/importing.h"
#include "daemon/store/blobs.h"

#include <fcntl.h>
#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PARCEL_START "{\"jobs\":["
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

// The server answers this many well within the time that it is given.
enum { PART_JOBS_MAX = 1000 };
// Further pictures stay behind.
static const size_t PICTURES_BYTES_MAX = 24 << 20;

static void add_picture(json_t *pictures, const char *files, const char *sha256, size_t *room) {
    if (!sha256 || member(pictures, sha256))
        return;
    char *path = blob_path(files, BLOB_PREVIEWS, sha256);
    struct error ignored; // a result is worth sending without its picture
    size_t size = 0;
    char *png = file_read(path, *room, &size, &ignored);
    if (png) {
        char *encoded = allocate(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1);
        base64_encode_raw(encoded, size, (const uint8_t *)png);
        json_object_set_new(pictures, sha256, json_string(encoded));
        *room -= size;
        free(encoded);
    }
    free(png);
    free(path);
}

json_t *parcel_create(const struct run *run, const char *files) {
    json_t *pictures = json_object();
    size_t room = PICTURES_BYTES_MAX;
    FOR_EACH (job, run->jobs)
        add_picture(pictures, files, job->diff_sha256, &room);
    FOR_EACH (job, run->jobs)
        add_picture(pictures, files, job->preview_sha256, &room);
    return json_pack("{s:o, s:s*, s:o}", "jobs", jobs_to_json(run->jobs), "suite", run->suite,
                     "previews", pictures);
}

struct shipment {
    const struct remote *remote;
    const struct service *service; // in its place
    const json_t *parcel;
    bool is_trial;
    size_t refused_bytes; // of the smallest body that was too large
    job_array stored;
    struct pool *pool;
    struct error *error;
};

// The last is the first to stay behind.
static const char *const picture_fields[] = {"diff_sha256", "preview_sha256"};

static json_t *part_of(const json_t *parcel, size_t first, size_t count, size_t picture_kinds) {
    const json_t *all = member(parcel, "jobs");
    json_t *jobs = json_array(), *pictures = json_object();
    for (size_t i = first; i < first + count; i++) {
        json_t *job = json_array_get(all, i);
        json_array_append(jobs, job);
        for (size_t kind = 0; kind < picture_kinds; kind++) {
            const char *sha256 = member_text(job, picture_fields[kind]);
            if (sha256)
                json_object_set(pictures, sha256, member(member(parcel, "previews"), sha256));
        }
    }
    return json_pack("{s:o, s:O*, s:O*, s:o, s:s*}", "jobs", jobs, "suite", member(parcel, "suite"),
                     "sent_at", member(parcel, "sent_at"), "previews", pictures, "run_key",
                     count < json_array_size(all) ? member_text(json_array_get(all, 0), "uuid")
                                                  : NULL);
}

static bool is_too_large(const struct error *error) {
    return texts_equal(error->code, ERROR_PROXY_LIMIT) || texts_equal(error->code, ERROR_TOO_LARGE);
}

struct local_import {
    const struct catalogue *catalogue;
    json_t *parcel;
    const struct imported *imported;
};

static void import_here(struct database *database, void *context) {
    struct local_import *import = context;
    import->imported = import_parcel(database, import->catalogue, import->parcel, false, false);
}

static const struct imported *store_part(const struct shipment *shipment, json_t *part) {
    struct local_import import = {shipment->service->catalogue,
                                  pool_keep_json(shipment->pool, json_incref(part)), NULL};
    return store_call(shipment->service->store, store_write,
                      (struct store_task){import_here, NULL, &import, shipment->pool},
                      shipment->error)
               ? import.imported
               : NULL;
}

static const struct imported *send_part(const struct shipment *shipment, json_t *part) {
    const struct remote *remote = shipment->remote;
    json_auto_t *query = shipment->is_trial ? json_pack("{s:s}", "dry_run", "1") : NULL;
    json_t *reply = remote_call(remote, "/imports", query, part, shipment->pool, shipment->error);
    const struct imported *imported =
        shape_read(&imported_shape, reply, shipment->pool, shipment->error);
    if (imported && imported->jobs.count == json_array_size(member(part, "jobs")) &&
        !imported->validation_id == !member(part, "validation"))
        return imported;
    if (reply)
        error_set(shipment->error, ERROR_IO, "%.200s did not answer with what it was sent",
                  remote->api);
    return NULL;
}

static bool post(struct shipment *shipment, json_t *part) {
    const struct imported *imported = (shipment->service ? store_part : send_part)(shipment, part);
    if (!imported)
        return false;
    FOR_EACH (job, imported->jobs)
        *ARRAY_ADD(shipment->pool, shipment->stored) = *job;
    return true;
}

static bool send_alone(struct shipment *shipment, size_t index) {
    size_t all_bytes = 0, tried_bytes = 0;
    for (size_t kinds = COUNT_OF(picture_fields) + 1; kinds--;) {
        json_auto_t *part = part_of(shipment->parcel, index, 1, kinds);
        size_t bytes = json_dumpb(part, NULL, 0, JSON_COMPACT);
        all_bytes = all_bytes ? all_bytes : bytes;
        if (bytes == tried_bytes)
            continue;
        tried_bytes = bytes;
        if (post(shipment, part)) {
            if (bytes < all_bytes)
                fprintf(stderr,
                        "gpubench: a job went without a picture, since the server does not take a "
                        "body of "
                        "%zu bytes; in nginx, raise client_max_body_size\n",
                        all_bytes);
            return true;
        }
        if (!is_too_large(shipment->error))
            break;
    }
    return false;
}

// A proxy does not say what its limit is, so what is too large is halved until it fits.
static bool send_range(struct shipment *shipment, size_t first, size_t count) {
    if (count <= 1)
        return send_alone(shipment, first);
    if (count <= PART_JOBS_MAX) {
        json_auto_t *part = part_of(shipment->parcel, first, count, COUNT_OF(picture_fields));
        size_t bytes = json_dumpb(part, NULL, 0, JSON_COMPACT);
        if (bytes < shipment->refused_bytes) {
            if (post(shipment, part))
                return true;
            if (!is_too_large(shipment->error))
                return false;
            shipment->refused_bytes = bytes;
        }
    }
    size_t half = count / 2;
    return (shipment->is_trial || send_range(shipment, first, half)) &&
           send_range(shipment, first + half, count - half);
}

// It goes first and alone, since it is small and matters most.
static bool send_validation(struct shipment *shipment) {
    const json_t *parcel = shipment->parcel;
    json_auto_t *part =
        json_pack("{s:[], s:O*, s:O*}", "jobs", "validation", member(parcel, "validation"),
                  "sent_at", member(parcel, "sent_at"));
    return !member(part, "validation") || post(shipment, part);
}

static bool ship(struct shipment shipment, job_array *jobs) {
    size_t count = json_array_size(member(shipment.parcel, "jobs"));
    shipment.refused_bytes = IMPORT_BYTES_MAX;
    bool is_sent = send_validation(&shipment) && (!count || send_range(&shipment, 0, count));
    if (!is_sent && shipment.stored.count)
        error_set(shipment.error, shipment.error->code,
                  "after the first %zu jobs, which are stored: %.440s", shipment.stored.count,
                  shipment.error->message);
    *jobs = is_sent ? shipment.stored : (job_array){0};
    return is_sent;
}

bool parcel_send(const struct remote *remote, const json_t *parcel, bool is_trial, job_array *jobs,
                 struct pool *pool, struct error *error) {
    return ship((struct shipment){remote, NULL, parcel, is_trial, .pool = pool, .error = error},
                jobs);
}

bool parcel_send_dated(const struct remote *remote, json_t *parcel, bool is_trial, job_array *jobs,
                       struct pool *pool, struct error *error) {
    json_auto_t *dated = json_copy(parcel);
    json_object_set_new(dated, "sent_at", time_to_json(time_now_ms()));
    return parcel_send(remote, dated, is_trial, jobs, pool, error);
}

bool parcel_store(const struct service *service, const json_t *parcel, job_array *jobs,
                  struct pool *pool, struct error *error) {
    return ship((struct shipment){NULL, service, parcel, .pool = pool, .error = error}, jobs);
}

bool spool_append(const char *path, const json_t *parcel, struct error *error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail_on_file(error, "write", path);
    flock(fd, LOCK_EX); // a cluster's file system may have no locks, and the results matter more
    off_t end = lseek(fd, 0, SEEK_END);
    char *line = json_dumps(parcel, JSON_COMPACT);
    size_t length = strlen(line);
    line[length] = '\n';
    bool is_saved = file_write_all(fd, line, length + 1) && fsync(fd) == 0;
    if (!is_saved) {
        fail_on_file(error, "write", path);
        if (ftruncate(fd, end) != 0)
            append_text(error->message, sizeof error->message, "; its last line is cut short");
    }
    free(line);
    close(fd);
    return is_saved;
}

static const char *skip_blanks(const char *text) {
    text += strspn(text, " \t\r\n");
    return strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? text + 3 + strspn(text + 3, " \t\r\n") : text;
}

static size_t line_of(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

// Returns how many bytes the parcel took, or 0.
static size_t add_parcel(json_t *parcels, const char *text, size_t size, json_error_t *problem) {
    json_auto_t *parcel =
        json_loadb(text, size, JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, problem);
    // What `validate --format json` printed is the validation itself.
    bool is_validation = member(parcel, "host") && member(parcel, "cards");
    if (is_validation || member(parcel, "validation") || json_array_size(member(parcel, "jobs"))) {
        json_array_append_new(parcels, is_validation ? json_pack("{s:O}", "validation", parcel)
                                                     : json_incref(parcel));
        return (size_t)problem->position;
    }
    if (parcel)
        *problem = (json_error_t){.line = 1, .text = "there are no jobs"};
    return 0;
}

// A node that lost power may have left half a parcel, and the next one follows on the same line.
bool spool_parse(const char *text, size_t size, json_t *parcels, struct error *error) {
    if (!json_check_encoding(text, size, error))
        return false;
    const char *end = text + size, *rest = skip_blanks(text);
    bool is_sound = rest < end || FAIL(error, ERROR_INVALID, "it is empty");
    while (rest && rest < end) {
        json_error_t problem;
        size_t length = add_parcel(parcels, rest, end - rest, &problem);
        if (!length && is_sound)
            is_sound = FAIL(error, ERROR_INVALID, "at line %zu, %s",
                            line_of(text, rest) + problem.line - 1, problem.text);
        rest = length ? skip_blanks(rest + length)
                      : memmem(rest + 1, end - rest - 1, PARCEL_START, strlen(PARCEL_START));
    }
    if (!json_array_size(parcels))
        append_text(error->message, sizeof error->message, "; expected " IMPORTS_EXPECTED);
    return is_sound;
}
