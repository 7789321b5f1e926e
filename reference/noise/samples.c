// Where the samples lie, the right answer for all of them, and an output's error against f64.
#include "reference/noise/noise.h"

#include "reference/common/random.h"

#include <math.h>
#include <stdlib.h>

// The error against f64 is measured on this many samples, so that it costs milliseconds.
enum { ERROR_SAMPLES_MAX = 1 << 15 };
enum { BATCH = 256 };

static struct noise_place *scatter(const struct noise_params *params) {
    size_t count = noise_sample_count(params);
    struct noise_place *places = allocate(count, sizeof *places);
    uint64_t first = random_number((uint64_t)params->seed);
#pragma omp parallel for
    for (size_t n = 0; n < count; n++)
        for (size_t axis = 0; axis < 3; axis++) {
            float share = random_share(first + 3 * n + axis);
            places[n].along[axis] = share * (float)params->extent[axis];
        }
    return places;
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)cache, (void)metrics, (void)error;
    static const struct field as_f32 = {"value", FIELD_F32}, as_f64 = {"value", FIELD_F64};
    const struct noise_params *params = problem->params;
    struct output_array values = {
        .name = "values",
        .fields = params->precision == NOISE_F64 ? &as_f64 : &as_f32,
        .field_count = 1,
        .rank = 3,
        .shape = {params->extent[2], params->extent[1], params->extent[0]},
    };
    problem->inputs = NULL;
    if (params->layout == NOISE_POINTS) {
        problem->inputs = scatter(params);
        values.rank = 1;
        values.shape[0] = noise_sample_count(params);
    }
    output_add(&problem->output, values);
    problem->work = (double)noise_sample_count(params) * (double)params->octaves;
    return true;
}

static void place_sample(const struct noise_params *params, const struct noise_place *places,
                         uint32_t sample, double position[3]) {
    uint32_t rest = sample;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t side = (uint32_t)params->extent[axis];
        double place = places ? places[sample].along[axis] : (double)(rest % side);
        position[axis] = params->origin[axis] + params->step * place;
        rest /= side;
    }
}

static void reference(const struct problem *problem, void *expected) {
    const struct noise_params *params = problem->params;
    size_t count = noise_sample_count(params);
#pragma omp parallel for schedule(dynamic, 16)
    for (size_t first = 0; first < count; first += BATCH) {
        size_t taken = count - first < BATCH ? count - first : BATCH;
        double positions[BATCH][3], values[BATCH];
        for (size_t n = 0; n < taken; n++)
            place_sample(params, problem->inputs, first + n, positions[n]);
        noise_at_each(params, taken, positions, values);
        for (size_t n = 0; n < taken; n++)
            if (params->precision == NOISE_F64)
                ((double *)expected)[first + n] = values[n];
            else
                ((float *)expected)[first + n] = (float)values[n];
    }
}

static void measure(const struct problem *problem, const void *found, double median_s,
                    struct metrics *metrics) {
    (void)median_s;
    const struct output_array *values = &problem->output.arrays[0];
    struct noise_params in_f64 = *(const struct noise_params *)problem->params;
    in_f64.precision = NOISE_F64;
    size_t taken = values->count < ERROR_SAMPLES_MAX ? values->count : ERROR_SAMPLES_MAX;
    double largest = 0, squares = 0;
    for (size_t n = 0; n < taken; n++) {
        size_t sample = taken == values->count ? n : random_number(n) % values->count;
        const char *record = (const char *)found + sample * values->record_bytes;
        double position[3];
        place_sample(&in_f64, problem->inputs, sample, position);
        double error = field_value(values->fields->type, record) - noise_at(&in_f64, position);
        largest = fmax(largest, fabs(error));
        squares += error * error;
    }
    metrics_set(metrics, "max_error_vs_f64", largest);
    metrics_set(metrics, "rms_error_vs_f64", sqrt(squares / (double)taken));
    metrics_set(metrics, "samples_vs_f64", (double)taken);
}

static void release(struct problem *problem) {
    free(problem->inputs);
}

const struct workload_ops noise_ops = {
    .prepare = prepare,
    .reference = reference,
    .measure = measure,
    .preview = noise_preview,
    .release = release,
};
