// The first frame of `sand`, the right frames after it, and the preview.
#include "reference/sand/sand.h"

#include "reference/common/random.h"

#include <stdlib.h>

// Each square plot holds a shelf, a funnel, a roof or a cup.
static bool is_wall(const struct sand_params *params, int x, int y) {
    enum { PLOT = 32, ARM = 10, THICKNESS = 2 };
    if (x == 0 || y == 0 || x == params->width - 1 || y == params->height - 1)
        return true;
    uint64_t plot =
        random_number(random_number(params->seed) - y / PLOT * SAND_SIDE_MAX - x / PLOT);
    int aside = abs(x % PLOT - ARM - (int)(plot >> 8 & 7) - 2);
    int down = y % PLOT - ARM - (int)(plot >> 16 & 7);
    const int surfaces[] = {0, ARM / 2 - aside, aside - ARM / 2, ARM / 2 - aside * aside / ARM};
    int depth = down - surfaces[plot % 4];
    bool is_spout = plot % 4 == 1 && aside < 2;
    return aside <= ARM && !is_spout && depth >= 0 && depth < THICKNESS;
}

// Where the grain in `cell` goes. No two grains get the same answer.
static size_t destination(const uint32_t *cells, size_t width, size_t cell, uint32_t step) {
    size_t side = step % 2 ? cell + 1 : cell - 1;
    if (cells[cell + width] == SAND_EMPTY)
        return cell + width;
    if (cells[side + width] != SAND_EMPTY || cells[side] == SAND_WALL)
        return cell;
    bool loses_to_a_falling_grain = cells[side] > SAND_WALL;
    return loses_to_a_falling_grain ? cell : side + width;
}

// If none moves in the first step to each side, none ever does.
static bool does_any_grain_move(const struct sand_params *params, const uint32_t *cells) {
    for (uint32_t step = 1; step <= 2 && step <= params->steps; step++)
        for (size_t cell = 0; cell < sand_cell_count(params); cell++)
            if (cells[cell] > SAND_WALL && destination(cells, params->width, cell, step) != cell)
                return true;
    return false;
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)cache, (void)metrics, (void)error;
    static const struct field cell_field = {"cell", FIELD_U32};
    const struct sand_params *params = problem->params;
    uint32_t *cells = problem->inputs = allocate_dense(sand_cell_count(params), sizeof *cells);
    uint64_t first = random_number(params->seed);
#pragma omp parallel for
    for (int y = 0; y < params->height; y++)
        for (int x = 0; x < params->width; x++) {
            uint32_t cell = y * params->width + x;
            if (is_wall(params, x, y))
                cells[cell] = SAND_WALL;
            else if (random_share(first + cell) < params->fill)
                cells[cell] = cell << SAND_STAMP_BITS;
        }
    output_add(&problem->output,
               (struct output_array){"frames", &cell_field, 1, 3,
                                     .shape = {params->steps, params->height, params->width}});
    problem->work = (double)problem->output.arrays[0].count;
    problem->why_trivial = does_any_grain_move(params, cells) ? NULL : "no grain moves";
    return true;
}

void sand_step(const struct sand_params *params, const uint32_t *before, uint32_t *after,
               uint32_t step) {
#pragma omp parallel for
    for (size_t cell = 0; cell < sand_cell_count(params); cell++)
        after[cell] = before[cell] == SAND_WALL ? SAND_WALL : SAND_EMPTY;
#pragma omp parallel for
    for (size_t cell = 0; cell < sand_cell_count(params); cell++) {
        if (before[cell] <= SAND_WALL)
            continue;
        size_t to = destination(before, params->width, cell, step);
        after[to] = to == cell ? before[cell] : (before[cell] & ~SAND_STAMP_MASK) | step;
    }
}

static void reference(const struct problem *problem, void *expected) {
    const struct sand_params *params = problem->params;
    const uint32_t *before = problem->inputs;
    uint32_t *after = expected;
    for (uint32_t step = 1; step <= params->steps; step++) {
        sand_step(params, before, after, step);
        before = after;
        after += sand_cell_count(params);
    }
}

static const uint32_t *last_frame(const struct sand_params *params, const void *found) {
    return (const uint32_t *)found + (params->steps - 1) * sand_cell_count(params);
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    (void)median_s;
    const struct sand_params *params = problem->params;
    const uint32_t *cells = last_frame(params, found);
    size_t grains = 0, moved = 0;
#pragma omp parallel for reduction(+ : grains, moved)
    for (size_t cell = 0; cell < sand_cell_count(params); cell++) {
        grains += cells[cell] > SAND_WALL;
        moved += cells[cell] > SAND_WALL && (cells[cell] & SAND_STAMP_MASK) == params->steps;
    }
    metrics_set(metrics, "grains", (double)grains);
    metrics_set(metrics, "moved_in_last_step", (double)moved);
}

// Grains are banded by the row where they started, and brighter while they move.
static void colour_cell(const struct sand_params *params, uint32_t cell, float rgb[3]) {
    static const float fixed[][3] = {{0.07F, 0.08F, 0.12F}, {0.42F, 0.5F, 0.62F}};
    static const float bands[][3] = {{1, 0.82F, 0.45F}, {0.95F, 0.55F, 0.28F}};
    uint32_t id = cell >> SAND_STAMP_BITS;
    float light = (cell & SAND_STAMP_MASK) == params->steps ? 0.75F : 0.6F;
    light += 0.25F * random_share(id);
    for (int channel = 0; channel < 3; channel++)
        rgb[channel] = cell <= SAND_WALL ? fixed[cell][channel]
                                         : light * bands[id / params->width / 12 % 2][channel];
}

// The top left corner of the last frame, magnified.
static struct image preview(const struct problem *problem, const void *found) {
    enum { ZOOM = 3, COLUMNS_MAX = 320, ROWS_MAX = 180 };
    const struct sand_params *params = problem->params;
    int columns = params->width < COLUMNS_MAX ? (int)params->width : COLUMNS_MAX;
    int rows = params->height < ROWS_MAX ? (int)params->height : ROWS_MAX;
    struct image image = image_create(ZOOM * columns, ZOOM * rows);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            float rgb[3];
            colour_cell(params, last_frame(params, found)[y / ZOOM * params->width + x / ZOOM],
                        rgb);
            image_put(&image, x, y, rgb);
        }
    return image;
}

static void release(struct problem *problem) {
    free(problem->inputs);
}

const struct workload_ops sand_ops = {
    .prepare = prepare,
    .reference = reference,
    .verify = sand_verify,
    .measure = measure,
    .preview = preview,
    .release = release,
};
