#include "daemon/service/scheduler.h"

#include "daemon/base/files.h"
#include "daemon/service/slot.h"

#include <stdlib.h>
#include <string.h>

enum { SLOTS_MAX = 65 }; // as many cards as a worker lists, and the CPU

struct scheduler {
    struct slot_setting setting;
    struct listener listener;
    size_t slot_count;
    struct slot slots[SLOTS_MAX];
};

static void hear(void *context, const struct event *event) {
    struct scheduler *scheduler = context;
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        struct slot *slot = &scheduler->slots[i];
        if (event->type == EVENT_JOB && event->state == JOB_QUEUED) {
            slot_claim_next(slot);
        } else if (event->type == EVENT_CANCEL && slot->job && slot->job->id == event->id) {
            slot->is_cancelled = true;
            slot_stop(slot);
        }
    }
}

const char *scheduler_obstacle(const struct service *service) {
    for (size_t i = 0; service->scheduler && i < service->scheduler->slot_count; i++)
        if (service->scheduler->slots[i].obstacle.code[0])
            return service->scheduler->slots[i].obstacle.message;
    return NULL;
}

// A job that waits for CUDA to start may wait for ever, and a validation must say so.
bool scheduler_uses_gpus(const struct service *service) {
    for (size_t i = 0; service->scheduler && i < service->scheduler->slot_count; i++) {
        const struct slot *slot = &service->scheduler->slots[i];
        if (slot->is_busy && device_name_is_gpu(slot->device_key) &&
            !texts_equal(slot->obstacle.code, ERROR_NOT_READY))
            return true;
    }
    return false;
}

void scheduler_resume(const struct service *service) {
    for (size_t i = 0; service->scheduler && i < service->scheduler->slot_count; i++)
        slot_claim_next(&service->scheduler->slots[i]);
}

running_job_array scheduler_progress(const struct service *service, struct pool *pool) {
    running_job_array running = {0};
    for (size_t i = 0; service->scheduler && i < service->scheduler->slot_count; i++) {
        const struct slot *slot = &service->scheduler->slots[i];
        if (slot->job && slot->progress.stage)
            *ARRAY_ADD(pool, running) = (struct running_job){slot->job->id, slot->progress};
    }
    return running;
}

void scheduler_add_devices(struct service *service) {
    struct scheduler *scheduler = service->scheduler;
    const struct inventory *inventory = service->inventory;
    FOR_EACH (device, inventory->devices) {
        size_t place = 0;
        while (place < scheduler->slot_count &&
               strcmp(scheduler->slots[place].device_key, device_key(device)) != 0)
            place++;
        if (place < scheduler->slot_count || place == SLOTS_MAX)
            continue;
        slot_open(&scheduler->slots[scheduler->slot_count++], &scheduler->setting,
                  device_key(device));
    }
}

void scheduler_start(struct service *service, struct scheduler_options options) {
    struct scheduler *scheduler = allocate(1, sizeof *scheduler);
    *scheduler = (struct scheduler){
        .setting = {service, options, .cache_folder = xdg_folder("XDG_CACHE_HOME", ".cache")},
        .listener = {.hear = hear, .context = scheduler}};
    service->scheduler = scheduler;
    loop_listen(&service->loop, &scheduler->listener);
    scheduler_add_devices(service);
}

void scheduler_stop(struct service *service) {
    struct scheduler *scheduler = service->scheduler;
    if (!scheduler)
        return;
    scheduler->setting.is_stopping = true;
    for (size_t i = 0; i < scheduler->slot_count; i++)
        slot_stop(&scheduler->slots[i]);
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        while (scheduler->slots[i].is_busy)
            loop_turn(&service->loop);
        loop_remove(&scheduler->slots[i].retry);
    }
    loop_unlisten(&scheduler->listener);
    free(scheduler->setting.cache_folder);
    free(scheduler);
    service->scheduler = NULL;
}
