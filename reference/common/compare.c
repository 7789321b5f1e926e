#include "reference/common/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum likeness { ALIKE, UNLIKE, HOPELESS };
enum { STRETCH_RECORDS = 1024 };

// Some of an array's records, counted by their likeness.
struct tally {
    uint64_t counts[HOPELESS + 1];
    size_t first[HOPELESS + 1];
    struct field_report fields[OUTPUT_FIELDS_MAX];
};

struct allowance allowance_of_bound(const struct output_layout *layout, double bound) {
    struct allowance allowance = {0};
    for (size_t i = 0; i < layout->array_count; i++)
        for (size_t field = 0; field < layout->arrays[i].field_count; field++)
            if (field_is_real(layout->arrays[i].fields[field].type))
                allowance.fields[layout->arrays[i].first_field + field].absolute = bound;
    return allowance;
}

// A double cannot tell large 64-bit integers apart, but it can hold their distance.
static double distance(enum field_type type, const char *expected, const char *found) {
    if (type != FIELD_I64 && type != FIELD_U64)
        return fabs(field_value(type, expected) - field_value(type, found));
    uint64_t sign = type == FIELD_I64 ? UINT64_C(1) << 63 : 0;
    uint64_t a = field_bits(type, expected) ^ sign, b = field_bits(type, found) ^ sign;
    return (double)(a > b ? a - b : b - a);
}

// The error is 0 where it is not finite.
static inline enum likeness compare_field(enum field_type type, const char *expected,
                                          const char *found, struct tolerance tolerance,
                                          double *error) {
    *error = 0;
    if (field_bits(type, expected) == field_bits(type, found))
        return !field_is_real(type) || isfinite(field_value(type, found)) ? ALIKE : HOPELESS;
    double apart = distance(type, expected, found);
    bool is_tolerant = tolerance.absolute > 0 || tolerance.relative > 0;
    double most = tolerance.absolute + tolerance.relative * fabs(field_value(type, expected));
    bool is_alike = is_tolerant && apart <= most;
    if (!isfinite(apart) || (!is_alike && field_is_poison(type, found)))
        return HOPELESS;
    *error = apart;
    return is_alike ? ALIKE : UNLIKE;
}

static inline enum likeness tally_record(const struct output_array *array, const char *expected,
                                         const char *found, const struct allowance *allowance,
                                         struct field_report *fields) {
    enum likeness worst = ALIKE;
    double errors[OUTPUT_FIELDS_MAX];
    for (size_t i = 0, offset = 0; i < array->field_count; i++) {
        enum field_type type = array->fields[i].type;
        enum likeness likeness =
            compare_field(type, expected + offset, found + offset,
                          allowance->fields[array->first_field + i], &errors[i]);
        fields[i].mismatches += likeness != ALIKE;
        worst = likeness > worst ? likeness : worst;
        offset += field_bytes(type);
    }
    for (size_t i = 0; i < array->field_count && (worst == ALIKE || allowance->share == 0); i++)
        if (errors[i] > fields[i].max_error)
            fields[i].max_error = errors[i];
    return worst;
}

bool compare_record(const struct output_array *array, const char *expected, const char *found,
                    const struct allowance *allowance) {
    struct field_report fields[OUTPUT_FIELDS_MAX];
    memset(fields, 0, array->field_count * sizeof *fields);
    return tally_record(array, expected, found, allowance, fields) == ALIKE;
}

static void tally_merge(struct tally *total, const struct tally *part) {
    for (enum likeness likeness = UNLIKE; likeness <= HOPELESS; likeness++) {
        total->counts[likeness] += part->counts[likeness];
        if (part->first[likeness] < total->first[likeness])
            total->first[likeness] = part->first[likeness];
    }
    for (size_t i = 0; i < OUTPUT_FIELDS_MAX; i++) {
        total->fields[i].mismatches += part->fields[i].mismatches;
        total->fields[i].max_error = fmax(total->fields[i].max_error, part->fields[i].max_error);
    }
}

static bool are_finite(enum field_type type, const char *first, size_t stride, size_t count) {
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(field_value(type, first + i * stride)) != 0;
    return finite;
}

// The usual case, which needs no field compared by itself.
static bool are_same_and_finite(const struct output_array *array, const char *expected,
                                const char *found, size_t count) {
    if (memcmp(expected, found, count * array->record_bytes) != 0)
        return false;
    for (size_t i = 0; i < array->field_count; found += field_bytes(array->fields[i++].type))
        if (field_is_real(array->fields[i].type) &&
            !are_finite(array->fields[i].type, found, array->record_bytes, count))
            return false;
    return true;
}

// The commonest case with a tolerance: lone floats that all lie within its absolute part.
static bool are_near(const struct output_array *array, const char *expected, const char *found,
                     size_t count, const struct allowance *allowance, struct field_report *field) {
    double most = allowance->fields[array->first_field].absolute, largest = field->max_error;
    if (array->field_count > 1 || array->fields->type != FIELD_F32 || !(most > 0) || isinf(most))
        return false;
    for (size_t at = 0; at < count * sizeof(float); at += sizeof(float)) {
        double apart = distance(FIELD_F32, expected + at, found + at);
        if (!(apart <= most))
            return false;
        largest = apart > largest ? apart : largest;
    }
    field->max_error = largest;
    return true;
}

static void tally_stretch(const struct output_array *array, const char *expected, const char *found,
                          size_t first, const struct allowance *allowance, struct tally *tally) {
    size_t count = array->count - first < STRETCH_RECORDS ? array->count - first : STRETCH_RECORDS;
    expected += first * array->record_bytes;
    found += first * array->record_bytes;
    if (are_same_and_finite(array, expected, found, count) ||
        are_near(array, expected, found, count, allowance, tally->fields))
        return;
    for (size_t i = 0; i < count; i++) {
        size_t offset = i * array->record_bytes;
        enum likeness likeness =
            tally_record(array, expected + offset, found + offset, allowance, tally->fields);
        if (likeness != ALIKE && tally->counts[likeness]++ == 0)
            tally->first[likeness] = first + i;
    }
}

static struct tally tally_array(const struct output_array *array, const char *expected,
                                const char *found, const struct allowance *allowance) {
    const struct tally empty = {.first = {SIZE_MAX, SIZE_MAX, SIZE_MAX}};
    struct tally total = empty;
#pragma omp parallel if (array->count > 1 << 14)
    {
        struct tally part = empty;
#pragma omp for schedule(static) nowait
        for (size_t first = 0; first < array->count; first += STRETCH_RECORDS)
            tally_stretch(array, expected, found, first, allowance, &part);
#pragma omp critical
        tally_merge(&total, &part);
    }
    return total;
}

static void describe_record(const struct output_array *array, const char *record, char *text,
                            size_t capacity) {
    for (size_t i = 0; i < array->field_count; i++) {
        enum field_type type = array->fields[i].type;
        if (array->field_count > 1)
            append_text(text, capacity, "%s%s=", i ? " " : "", array->fields[i].name);
        if (field_is_poison(type, record))
            append_text(text, capacity, "unwritten");
        else if (type == FIELD_U64)
            append_text(text, capacity, "0x%016" PRIx64, field_bits(type, record));
        else if (type == FIELD_I64)
            append_text(text, capacity, "%" PRId64, (int64_t)field_bits(type, record));
        else
            append_text(text, capacity, "%.*g", field_is_real(type) && type != FIELD_F64 ? 9 : 17,
                        field_value(type, record));
        record += field_bytes(type);
    }
}

static uint64_t records_excused(const struct allowance *allowance,
                                const struct output_array *array) {
    return (uint64_t)(allowance->share * (double)array->count);
}

static void compare_array(const struct output_array *array, const char *expected, const char *found,
                          const struct allowance *allowance, struct check_report *report) {
    struct tally tally = tally_array(array, expected, found, allowance);
    uint64_t mismatches = tally.counts[HOPELESS];
    size_t first = tally.first[HOPELESS];
    if (tally.counts[UNLIKE] <= records_excused(allowance, array)) {
        report->differing += tally.counts[UNLIKE];
    } else {
        mismatches += tally.counts[UNLIKE];
        first = tally.first[UNLIKE] < first ? tally.first[UNLIKE] : first;
    }

    if (mismatches && !report->mismatches) {
        struct mismatch *mismatch = &report->first;
        *mismatch = (struct mismatch){.array = array->name, .index = first};
        size_t offset = first * array->record_bytes;
        describe_record(array, expected + offset, mismatch->expected, sizeof mismatch->expected);
        describe_record(array, found + offset, mismatch->found, sizeof mismatch->found);
    }
    report->compared += array->count;
    report->mismatches += mismatches;
    for (size_t i = 0; i < array->field_count; i++) {
        report->fields[array->first_field + i] = tally.fields[i];
        if (field_is_real(array->fields[i].type))
            report->max_error = fmax(report->max_error, tally.fields[i].max_error);
    }
}

struct check_report compare_within(const struct output_layout *layout, const void *expected,
                                   const void *found, const struct allowance *allowance) {
    struct check_report report = {0};
    for (size_t i = 0; i < layout->array_count; i++) {
        const struct output_array *array = &layout->arrays[i];
        compare_array(array, (const char *)expected + array->offset,
                      (const char *)found + array->offset, allowance, &report);
    }
    return report;
}

struct check_report compare_outputs(const struct output_layout *layout, const void *expected,
                                    const void *found, double bound) {
    struct allowance allowance = allowance_of_bound(layout, bound);
    return compare_within(layout, expected, found, &allowance);
}

// What would pass in place of the field's values: "zeros", "a constant" or NULL.
static const char *find_stand_in(const struct output_array *array, enum field_type type,
                                 const char *values, struct tolerance tolerance, uint64_t excused) {
    double least = INFINITY, most = -INFINITY, floor = -INFINITY, ceiling = INFINITY;
    uint64_t far_from_zero = 0;
#pragma omp parallel for reduction(min : least, ceiling) reduction(max : most, floor)              \
    reduction(+ : far_from_zero)
    for (size_t index = 0; index < array->count; index++) {
        double value = field_value(type, values + index * array->record_bytes);
        double slack = tolerance.absolute + tolerance.relative * fabs(value);
        least = value < least ? value : least;
        most = value > most ? value : most;
        floor = value - slack > floor ? value - slack : floor;
        ceiling = value + slack < ceiling ? value + slack : ceiling;
        far_from_zero += fabs(value) > slack;
    }
    if (far_from_zero <= excused && (least < 0 || most > 0))
        return "zeros";
    return floor <= ceiling && least < most ? "a constant" : NULL;
}

// Counts the records that are unlike the commonest, if that is more than half of them.
static uint64_t count_uncommon(const struct output_array *array, const char *records) {
    const char *end = records + array_bytes(array), *common = records;
    uint64_t lead = 0, others = 0;
    for (const char *record = records; record < end; record += array->record_bytes) {
        common = lead ? common : record;
        lead += memcmp(record, common, array->record_bytes) == 0 ? 1 : -1;
    }
    for (const char *record = records; record < end; record += array->record_bytes)
        others += memcmp(record, common, array->record_bytes) != 0;
    return others;
}

static bool check_array(const struct allowance *allowance, const struct output_array *array,
                        const char *records, struct error *error) {
    uint64_t excused = records_excused(allowance, array);
    uint64_t uncommon = excused ? count_uncommon(array, records) : 0;
    if (uncommon > 0 && uncommon <= excused)
        return FAIL(error, ERROR_INVALID,
                    "a constant would pass for '%s': all but %" PRIu64 " of its records are the "
                    "same, and %" PRIu64 " may differ; lower the share, or choose inputs that "
                    "give more varied records",
                    array->name, uncommon, excused);
    for (size_t i = 0; i < array->field_count; records += field_bytes(array->fields[i++].type)) {
        struct tolerance tolerance = allowance->fields[array->first_field + i];
        const char *stand_in =
            tolerance.absolute > 0 || tolerance.relative > 0
                ? find_stand_in(array, array->fields[i].type, records, tolerance, excused)
                : NULL;
        char label[FIELD_LABEL_BYTES];
        array_label_field(array, i, label);
        if (stand_in)
            return FAIL(error, ERROR_INVALID,
                        "the tolerance of '%s' (%g absolute, %g relative) is so wide that %s would "
                        "pass; narrow it, or choose inputs that spread its values further",
                        label, tolerance.absolute, tolerance.relative, stand_in);
    }
    return true;
}

bool allowance_check(const struct allowance *allowance, const struct output_layout *layout,
                     const void *expected, struct error *error) {
    for (const struct output_array *array = layout->arrays;
         array < layout->arrays + layout->array_count; array++)
        if (!check_array(allowance, array, (const char *)expected + array->offset, error))
            return false;
    return true;
}
