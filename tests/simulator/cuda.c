// CUDA, simulated: the node's cards, and a back end that keeps their buffers in the host's memory.
#include "kernels/common/cuda_cards.h"
#include "tests/simulator/node.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct cuda_start start(void) WRAPS(cuda_start);
bool describe(int index, struct device_info *info, struct error *error) WRAPS(cuda_describe);
// An alias, since GNU ld crashes on debug information that names a wrapper of an absent symbol.
static struct backend simulated_backend;
extern struct backend backend WRAPS(cuda_backend) __attribute__((alias("simulated_backend")));

static int card_at[NODE_CARDS_MAX]; // by CUDA's index

// By its UUID, or by its place among the working cards.
static int card_named(const char *name, size_t length) {
    for (int card = 0, place = 0; card < node_card_count(); card++) {
        if (!card_has_driver(card) || card_is(card, "lost"))
            continue;
        char names[2][NODE_TEXT_MAX];
        snprintf(names[0], NODE_TEXT_MAX, "%d", place++);
        card_text(card, "uuid", names[1], NODE_TEXT_MAX);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (strlen(names[i]) == length && strncmp(names[i], name, length) == 0)
                return card;
    }
    return -1;
}

static int list_visible_cards(void) {
    const char *names = getenv("CUDA_VISIBLE_DEVICES");
    int count = 0;
    for (names = names ? names : "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"; count < NODE_CARDS_MAX;
         count++) {
        size_t length = strcspn(names, ",");
        if ((card_at[count] = card_named(names, length)) < 0)
            break;
        names += length + (names[length] == ',');
    }
    return count;
}

// Like the real one, it answers once for the life of the process.
struct cuda_start start(void) {
    static struct cuda_start answer;
    if (answer.in_words)
        return answer;
    int code = host_setting("cuda_error"), count = code ? 0 : list_visible_cards();
    answer =
        (struct cuda_start){code || count ? code : CUDA_NO_DEVICE, count,
                            code == CUDA_NOT_READY ? "system not yet initialized" : "unknown error",
                            host_setting("cuda_version"), .runtime_version = 12040};
    return answer;
}

bool describe(int index, struct device_info *info, struct error *error) {
    int card = card_at[index];
    if (card_is(card, "undescribed"))
        return FAIL(error, ERROR_DEVICE, "CUDA failed while describing the card: unknown error");
    card_text(card, "name", info->name, sizeof info->name);
    card_text(card, "uuid", info->uuid, sizeof info->uuid);
    card_text(card, "mig_profile", info->mig_profile, sizeof info->mig_profile);
    card_text(card, "pci_address", info->pci_address, sizeof info->pci_address);
    info->memory_bytes = (uint64_t)card_number(card, "memory_bytes");
    info->cache_bytes = 50 << 20;
    info->processors = (int)card_number(card, "processors");
    info->capability = (int)card_number(card, "capability");
    info->clock_khz = (int)card_number(card, "sm_clock_mhz") * 1000;
    info->memory_clock_khz = (int)card_number(card, "memory_clock_mhz") * 1000;
    info->bus_bits = (int)card_number(card, "memory_bus_bits");
    info->shares_host_memory = card_is(card, "shares_host_memory");
    info->is_under_mps = card_is(card, "under_mps");
    return true;
}

static int card_of(const struct device *device) {
    return card_at[device->info.index];
}

static bool open_card(struct device *device, struct error *error) {
    node_mark("opened");
    card_has_context[card_of(device)] = true;
    return !card_is(card_of(device), "unopenable") ||
           FAIL(error, ERROR_DEVICE, "CUDA failed while opening the card: unknown error");
}

static bool free_bytes(struct device *device, uint64_t *bytes, struct error *error) {
    (void)error;
    *bytes = device->info.memory_bytes - (512 << 20);
    return true;
}

// A launch takes a moment of real time, so that a soak neither spins nor ends at once.
static bool sample(struct device *device, const struct launch *launch, enum sample_mode mode,
                   struct sample *time, struct error *error) {
    (void)mode;
    int card = card_of(device);
    card_count_launch(card);
    if (card_is(card, "hung"))
        node_mark("hanging");
    while (card_is(card, "hung"))
        usleep(20000);
    if (card_is(card, "lost") || card_is(card, "failing"))
        return FAIL(error, ERROR_DEVICE,
                    "CUDA failed while running the kernel: unspecified launch failure "
                    "(cudaErrorLaunchFailure)");
    launch->enqueue(launch->state, launch->output, NULL);
    if (card_is(card, "wrong"))
        *(uint32_t *)launch->output ^= 1 << 30;
    *time = (struct sample){.seconds = kernels_last_seconds(card)};
    usleep(10000);
    return true;
}

static bool contention(struct device *device, double *share, struct error *error) {
    (void)error;
    usleep((unsigned)(CONTENTION_PROBE_S * 1e6));
    *share = card_number(card_of(device), "contention");
    return true;
}

__attribute__((constructor)) static void make_backend(void) {
    simulated_backend = cpu_backend;
    simulated_backend.open = open_card;
    simulated_backend.free_bytes = free_bytes;
    simulated_backend.sample = sample;
    simulated_backend.contention = contention;
}
