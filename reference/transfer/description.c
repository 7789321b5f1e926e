// The parameters of `transfer`.
#include "reference/transfer/transfer.h"

static const char *const directions[] = {"to_card", "to_host", "both", NULL};

// clang-format off
#define FIELD(field) .name = #field, .offset = offsetof(struct transfer_params, field)
static const struct param rows[] = {
    {FIELD(direction), .type = PARAM_CHOICE, .choices = directions, .defaults = {"both"},
     .help = "both copies each way at once, and the rate is their sum"},
    {FIELD(size_kib), .type = PARAM_INTEGER, .min = 1, .max = 16 << 20,
     .defaults = {"512", "65536", "1048576"}, .help = "KiB that are copied in each direction"},
    {FIELD(seed), .type = PARAM_INTEGER, .min = 0, .max = UINT32_MAX, .defaults = {"0"},
     .help = "chooses the bytes"},
};
// clang-format on

static struct memory_need memory(const void *values) {
    const struct transfer_params *params = values;
    uint64_t bytes = (params->direction == TRANSFER_BOTH ? 2 : 1) * params->size_kib << 10;
    return (struct memory_need){bytes, bytes};
}

const struct workload transfer_workload = {
    .name = "transfer",
    .revision = 1,
    .summary = "Copies random bytes from the host to the card, back, or both at once",
    .unit = "bytes/s",
    .part = "PCIe link",
    .loads_host = true,
    .params = {rows, COUNT_OF(rows), sizeof(struct transfer_params)},
    .memory = memory,
    .ops = &transfer_ops,
};
