// What a workload is: its parameters, its inputs and its right answer.
#pragma once

#include "reference/common/cache.h"
#include "reference/common/compare.h"
#include "reference/common/image.h"
#include "reference/common/metrics.h"
#include "reference/common/params.h"

struct flat_form;
struct plugin;

struct source_file {
    const char *name;
    char sha256[SHA256_HEX_LENGTH + 1];
};

// One job's work. References and variants read it, and change nothing.
struct problem {
    const void *params; // the workload's struct, validated
    void *inputs;       // the workload's own: a scene, a camera, points
    struct output_layout output;
    double work; // what one launch does, in the workload's unit
    // Optional: why these inputs leave a kernel nothing to do ("nothing is in view"). An output
    // that is the same everywhere is noticed without it.
    const char *why_trivial;
    // Given to a workload that fills memory: what it may allocate on the device.
    uint64_t free_bytes;
    // Optional: the bytes that a launch must move, and its f32 or f16 tensor operations.
    double bytes, flops, tensor_flops;
    // Optional: a second set of inputs, which launches alternate with the first.
    void *other_inputs;
    // Optional: the files that a plug-in named. They outlast the problem.
    const struct source_file *files;
    size_t file_count;
    int scene_revision;              // that of its `struct voxels`
    const struct workload *workload; // set by a trial
};

struct workload_ops {
    // Fills in `inputs`, `output` and `work`. On failure it leaves nothing to release.
    bool (*prepare)(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error);
    // Writes every byte of the right answer. It shares no arithmetic with any variant.
    void (*reference)(const struct problem *problem, void *expected);
    // For variants whose output has no fixed order: checks one launch by invariants. `evidence` is
    // the variant's, or NULL.
    struct check_report (*verify)(const struct problem *problem, const void *evidence,
                                  const void *found);
    // Optional: figures that follow from a correct output and the median time of a launch.
    void (*measure)(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics);
    // Also called on wrong outputs, so it trusts nothing in `found`.
    struct image (*preview)(const struct problem *problem, const void *found);
    // Optional.
    void (*release)(struct problem *problem);
    // Optional: all that the answer depends on beyond the revision and the parameters. Caller
    // frees.
    char *(*identify)(const struct problem *problem);
    // Optional: the cache's key for an answer that another workload may have too, or NULL. Caller
    // frees.
    char *(*shared_key)(const struct problem *problem);
};

// Estimates from the parameters alone, so that a job too large is refused before it is queued.
struct memory_need {
    uint64_t input_bytes, output_bytes;
};

struct workload {
    const char *name;
    int revision; // rises when the right answer for the same parameters changes
    const char *summary;
    const char *unit; // of the rate: "rays/s"
    const char *part; // of the card, that a wrong or slow result points to: "shared memory"
    // Its size follows from `problem.free_bytes`, and its output does not.
    bool fills_memory;
    // No other job's work on the host may run beside its launches, which use the host's memory; or
    // beside its `prepare`, whose time is one of its metrics.
    bool loads_host, times_inputs;
    struct param_table params;
    // Optional: rules that span several parameters.
    bool (*validate)(const void *params, struct error *error);
    struct memory_need (*memory)(const void *params);
    const struct workload_ops *ops;
    const struct flat_form *flat; // optional: it takes plug-ins as variants
    const struct plugin *plugin;  // NULL for a built-in
};
