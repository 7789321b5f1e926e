// The matrices of `matmul`, their product, and the preview.
#include "reference/matmul/matmul.h"

#include "reference/common/random.h"

#include <math.h>
#include <stdlib.h>

enum { TURN_BYTES = 8, PREVIEW_CELLS = 128, PREVIEW_CELL_PIXELS = 6 };

// A row's strand in its even turns (side 0) or its odd ones. Neighbours differ in both.
static int64_t strand_of(const struct matmul_matrix *matrix, int64_t row, int side) {
    return (row + side * (row / matrix->strand_count)) % matrix->strand_count;
}

// `value` is not 0, and the format holds it.
static uint64_t encode(const struct matmul_format *format, int32_t value) {
    if (format->exponent_bits == 0)
        return (uint64_t)value;
    int fraction_bits = 8 * format->bytes - 1 - format->exponent_bits;
    uint64_t magnitude = (uint64_t)abs(value);
    int exponent = 63 - __builtin_clzll(magnitude), bias = (1 << (format->exponent_bits - 1)) - 1;
    uint64_t rest = magnitude - (UINT64_C(1) << exponent);
    uint64_t fraction = (uint64_t)ldexp((double)rest, fraction_bits - exponent);
    return (uint64_t)(value < 0) << (8 * format->bytes - 1) |
           (uint64_t)(exponent + bias) << fraction_bits | fraction;
}

static struct matmul_matrix weave(const struct matmul_params *params, int64_t rows, uint64_t key) {
    const struct matmul_format *format = &matmul_formats[params->type];
    size_t row_bytes = matmul_row_bytes(params);
    uint64_t largest = (uint64_t)matmul_largest_element(params);
    struct matmul_matrix matrix = {.bytes = matmul_matrix_bytes(params, rows),
                                   .strand_count = (int64_t)ceil(sqrt((double)rows))};
    matrix.elements = allocate_dense(matrix.bytes, 1);
    matrix.strands = allocate(matrix.strand_count * params->k, sizeof *matrix.strands);
    char *encoded = allocate(matrix.strand_count, row_bytes);
#pragma omp parallel for
    for (int64_t strand = 0; strand < matrix.strand_count; strand++)
        for (int64_t i = 0; i < params->k; i++) {
            uint64_t random = random_number(key + strand * params->k + i);
            int32_t value = (int32_t)(1 + random / 2 % largest) * (random % 2 ? -1 : 1);
            matrix.strands[strand * params->k + i] = value;
            uint64_t bits = encode(format, value);
            memcpy(encoded + strand * row_bytes + i * format->bytes, &bits, format->bytes);
        }
#pragma omp parallel for
    for (int64_t row = 0; row < rows; row++) {
        const char *sides[] = {encoded + strand_of(&matrix, row, 0) * row_bytes,
                               encoded + strand_of(&matrix, row, 1) * row_bytes};
        for (size_t at = 0; at < row_bytes; at += TURN_BYTES)
            memcpy(matrix.elements + row * row_bytes + at, sides[at / TURN_BYTES % 2] + at,
                   TURN_BYTES);
    }
    free(encoded);
    return matrix;
}

static bool prepare(struct problem *problem, const struct cache *cache, struct metrics *metrics,
                    struct error *error) {
    (void)cache, (void)error;
    static const struct field fields[] = {[FIELD_F32] = {"sum", FIELD_F32},
                                          [FIELD_F64] = {"sum", FIELD_F64},
                                          [FIELD_I32] = {"sum", FIELD_I32}};
    const struct matmul_params *params = problem->params;
    struct matmul_inputs *inputs = problem->inputs = allocate(1, sizeof *inputs);
    inputs->a = weave(params, params->m, random_number(2 * params->seed));
    inputs->b = weave(params, params->n, random_number(2 * params->seed + 1));
    output_add(&problem->output,
               (struct output_array){"product", &fields[matmul_formats[params->type].sum], 1, 2,
                                     .shape = {params->m, params->n}});
    problem->work = 2 * (double)(params->m * params->n * params->k * params->passes);
    // The card's peaks are known for these types alone.
    if (params->type == MATMUL_F16 || params->type == MATMUL_BF16)
        problem->tensor_flops = problem->work;
    if (params->type == MATMUL_F32)
        problem->flops = problem->work;
    metrics_set(metrics, "largest_element", matmul_largest_element(params));
    return true;
}

struct sums_by_side {
    int64_t sides[2];
};

static struct sums_by_side multiply_strands(const struct matmul_params *params, const int32_t *a,
                                            const int32_t *b) {
    int64_t turn = TURN_BYTES / matmul_formats[params->type].bytes;
    struct sums_by_side sums = {0};
    for (int64_t i = 0; i < params->k; i++)
        if (i & turn)
            sums.sides[1] += (int64_t)a[i] * b[i];
        else
            sums.sides[0] += (int64_t)a[i] * b[i];
    return sums;
}

static void store_sum(enum field_type type, void *product, int64_t index, int64_t sum) {
    if (type == FIELD_F32)
        ((float *)product)[index] = (float)sum;
    else if (type == FIELD_F64)
        ((double *)product)[index] = (double)sum;
    else
        ((int32_t *)product)[index] = (int32_t)sum;
}

static void reference(const struct problem *problem, void *expected) {
    const struct matmul_params *params = problem->params;
    const struct matmul_inputs *inputs = problem->inputs;
    const struct matmul_matrix *a = &inputs->a, *b = &inputs->b;
    struct sums_by_side *table = allocate(a->strand_count * b->strand_count, sizeof *table);
#pragma omp parallel for
    for (int64_t pair = 0; pair < a->strand_count * b->strand_count; pair++)
        table[pair] = multiply_strands(params, a->strands + pair / b->strand_count * params->k,
                                       b->strands + pair % b->strand_count * params->k);
    int64_t(*columns)[2] = allocate(params->n, sizeof *columns);
    for (int64_t column = 0; column < params->n; column++)
        for (int side = 0; side < 2; side++)
            columns[column][side] = strand_of(b, column, side);
#pragma omp parallel for
    for (int64_t row = 0; row < params->m; row++) {
        const struct sums_by_side *even = table + strand_of(a, row, 0) * b->strand_count;
        const struct sums_by_side *odd = table + strand_of(a, row, 1) * b->strand_count;
        for (int64_t column = 0; column < params->n; column++)
            store_sum(matmul_formats[params->type].sum, expected, row * params->n + column,
                      params->passes *
                          (even[columns[column][0]].sides[0] + odd[columns[column][1]].sides[1]));
    }
    free(columns);
    free(table);
}

// Evenly spaced elements: orange above 0, blue below, and magenta where no sum can lie.
static struct image preview(const struct problem *problem, const void *found) {
    const struct matmul_params *params = problem->params;
    const struct matmul_format *format = &matmul_formats[params->type];
    double largest = matmul_largest_element(params);
    double deviation = (double)params->passes * sqrt((double)params->k) * largest * largest / 3;
    int64_t rows = params->m < PREVIEW_CELLS ? params->m : PREVIEW_CELLS;
    int64_t columns = params->n < PREVIEW_CELLS ? params->n : PREVIEW_CELLS;
    struct image image =
        image_create((int)columns * PREVIEW_CELL_PIXELS, (int)rows * PREVIEW_CELL_PIXELS);
    for (int64_t cell = 0; cell < rows * columns; cell++) {
        int row = (int)(cell / columns), column = (int)(cell % columns);
        int64_t index = row * params->m / rows * params->n + column * params->n / columns;
        double sum =
            field_value(format->sum, (const char *)found + index * field_bytes(format->sum));
        float heat = (float)tanh(fabs(sum) / deviation / 1.5);
        const float above[] = {0.06F + heat, 0.07F + 0.6F * heat, 0.1F + 0.1F * heat};
        const float below[] = {0.06F + 0.1F * heat, 0.07F + 0.6F * heat, 0.1F + heat};
        const float wild[] = {1, 0, 1};
        const float *colour = !(fabs(sum) <= format->largest_sum) ? wild : sum > 0 ? above : below;
        for (int y = 0; y < PREVIEW_CELL_PIXELS; y++)
            for (int x = 0; x < PREVIEW_CELL_PIXELS; x++)
                image_put(&image, column * PREVIEW_CELL_PIXELS + x, row * PREVIEW_CELL_PIXELS + y,
                          colour);
    }
    return image;
}

static void release(struct problem *problem) {
    struct matmul_inputs *inputs = problem->inputs;
    free(inputs->a.elements);
    free(inputs->a.strands);
    free(inputs->b.elements);
    free(inputs->b.strands);
    free(inputs);
}

const struct workload_ops matmul_ops = {
    .prepare = prepare,
    .reference = reference,
    .preview = preview,
    .release = release,
};
