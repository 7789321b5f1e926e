// The ring of `list`, the right walks along it, and the preview.
#include "reference/list/list.h"

#include "reference/common/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// The node at a place in the ring. Each round is a bijection on the numbers below a power of two,
// and repeating them until the result is a node makes one on the nodes.
static uint32_t node_at(uint64_t place, size_t node_count, uint64_t key) {
    int bits = 64 - __builtin_clzll(node_count - 1);
    uint64_t node = place % node_count;
    do {
        for (int round = 0; round < 3; round++) {
            node = (node * 0x9E3779B1U + (key >> 16 * round)) & ((UINT64_C(1) << bits) - 1);
            node ^= node >> bits / 2;
        }
    } while (node >= node_count);
    return (uint32_t)node;
}

struct ring {
    size_t count;
    uint64_t key;
};

static void link_ring(const void *context, void *all_links) {
    const struct ring *ring = context;
    struct list_links *links = all_links;
    size_t count = ring->count;
#pragma omp parallel for
    for (size_t place = 0; place < count; place++)
        links[node_at(place, count, ring->key)] = (struct list_links){
            node_at(place + 1, count, ring->key), node_at(place + count - 1, count, ring->key)};
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)error;
    static const struct field fields[] = {{"forward_end", FIELD_U32},
                                          {"forward_hash", FIELD_U32},
                                          {"backward_end", FIELD_U32},
                                          {"backward_hash", FIELD_U32}};
    const struct list_params *params = problem->params;
    size_t count = params->footprint_kib * 1024 / (sizeof(struct list_links) + sizeof(uint32_t));
    struct list_inputs *list = problem->inputs = allocate(1, sizeof *list);
    uint64_t key = random_number(params->seed);
    char *name = format_text("ring %zu %" PRIu64, count, key);
    *list = (struct list_inputs){count,
                                 cache_obtain(cache, name, count * sizeof *list->links, link_ring,
                                              &(struct ring){count, key}, NULL),
                                 allocate_dense(count, sizeof *list->data),
                                 allocate(params->chains, sizeof *list->starts)};
    free(name);
#pragma omp parallel for
    for (size_t place = 0; place < count; place++)
        list->data[place] = (uint32_t)random_number(key + place);
    for (int64_t chain = 0; chain < params->chains; chain++)
        list->starts[chain] = node_at(chain * count / params->chains, count, key);

    output_add(&problem->output, (struct output_array){"chains", fields, COUNT_OF(fields), 1,
                                                       .shape = {params->chains}});
    problem->work = 2 * (double)params->chains * (double)params->hops;
    metrics_set(metrics, "nodes", (double)count);
    return true;
}

static struct list_walk walk(const struct list_inputs *list, uint32_t start, int64_t hops,
                             bool forward) {
    struct list_walk at = {start, 0};
    for (int64_t hop = 0; hop < hops; hop++) {
        at.hash = at.hash * LIST_HASH_FACTOR + list->data[at.end];
        at.end = forward ? list->links[at.end].next : list->links[at.end].previous;
    }
    return at;
}

static void reference(const struct problem *problem, void *expected) {
    const struct list_params *params = problem->params;
    const struct list_inputs *list = problem->inputs;
    struct list_chain *chains = expected;
#pragma omp parallel for
    for (int64_t chain = 0; chain < params->chains; chain++)
        chains[chain] = (struct list_chain){walk(list, list->starts[chain], params->hops, true),
                                            walk(list, list->starts[chain], params->hops, false)};
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    (void)found;
    metrics_set(metrics, "nanoseconds_per_hop", 1e9 * median_s / problem->work);
}

enum { PREVIEW_SIDE = 480, PREVIEW_CHAINS = 160 };

// A curve between two nodes, which stand around a circle in the order of their addresses.
static void draw_chord(struct image *image, double from, double to, const float rgb[3]) {
    enum { POINTS = PREVIEW_SIDE };
    double ends[2][2] = {{cos(2 * M_PI * from), sin(2 * M_PI * from)},
                         {cos(2 * M_PI * to), sin(2 * M_PI * to)}};
    for (int point = 0; point <= POINTS; point++) {
        double t = (double)point / POINTS;
        double weights[2] = {(1 - t) * (1 - 0.6 * t), t * (0.4 + 0.6 * t)};
        int at[2];
        for (int axis = 0; axis < 2; axis++)
            at[axis] =
                (int)(PREVIEW_SIDE *
                      (0.5 + 0.47 * (weights[0] * ends[0][axis] + weights[1] * ends[1][axis])));
        float light = 0.25F + 0.75F * (float)t;
        image_put(image, at[0], at[1], (float[]){light * rgb[0], light * rgb[1], light * rgb[2]});
    }
}

static struct image preview(const struct problem *problem, const void *found) {
    const struct list_params *params = problem->params;
    const struct list_inputs *list = problem->inputs;
    const struct list_chain *chains = found;
    struct image image = image_create(PREVIEW_SIDE, PREVIEW_SIDE);
    double nodes = (double)list->node_count;
    for (int64_t chain = 0; chain < params->chains && chain < PREVIEW_CHAINS; chain++) {
        double start = list->starts[chain] / nodes;
        draw_chord(&image, start, chains[chain].forward.end / nodes, (float[]){1, 0.7F, 0.25F});
        draw_chord(&image, start, chains[chain].backward.end / nodes, (float[]){0.3F, 0.7F, 1});
    }
    return image;
}

static void release(struct problem *problem) {
    struct list_inputs *list = problem->inputs;
    free(list->links);
    free(list->data);
    free(list->starts);
    free(list);
}

const struct workload_ops list_ops = {
    .prepare = prepare,
    .reference = reference,
    .measure = measure,
    .preview = preview,
    .release = release,
};
