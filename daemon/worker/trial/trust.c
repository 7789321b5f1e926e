#include "daemon/worker/trial/trust.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

// Many cards sit at their power limit whenever they work; it matters once the clock wanders.
static const double CAPPED_CLOCK_DROP_MAX = 0.05;
// A median this near the fastest launch was taken before the clock dropped.
static const double UNTOUCHED_MEDIAN_MAX = 1.01;

void doubts_add(struct doubts *doubts, const char *format, ...) {
    assert(doubts->count < DOUBTS_MAX);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubts->reasons[doubts->count++], sizeof doubts->reasons[0], format, arguments);
    va_end(arguments);
}

// An array of one record, such as a total, says nothing either way.
const char *why_trivial(const struct problem *problem, const void *output, double bound) {
    // With any bound at all, the two zeros are equal.
    struct allowance allowance = allowance_of_bound(&problem->output, fmax(bound, DBL_MIN));
    bool repeats = false;
    for (size_t i = 0; !problem->why_trivial && i < problem->output.array_count; i++) {
        const struct output_array *array = &problem->output.arrays[i];
        const char *first = (const char *)output + array->offset;
        repeats |= array->count > 1;
        for (size_t index = 1; index < array->count; index++)
            if (memcmp(first, first + index * array->record_bytes, array->record_bytes) != 0 &&
                !compare_record(array, first, first + index * array->record_bytes, &allowance))
                return NULL;
    }
    return repeats ? "the right answer is the same everywhere" : problem->why_trivial;
}

static bool has_slowed(const struct timing *timing, const struct sensors *sensors) {
    double fastest_s = INFINITY;
    for (size_t i = 0; i < timing->count; i++)
        fastest_s = fmin(fastest_s, timing->samples_s[i]);
    return sensors->sm_clock_min_mhz < (1 - CAPPED_CLOCK_DROP_MAX) * sensors->sm_clock_max_mhz &&
           timing->median_s > UNTOUCHED_MEDIAN_MAX * fastest_s;
}

struct doubts trust_assess(const struct timing *timing, const struct telemetry *telemetry,
                           bool is_soak) {
    const struct sensors *sensors = &telemetry->sensors;
    struct doubts doubts = {0};
    // Laptops claim the driver's slowdown for heat while they are cool and at full speed.
    uint64_t harmless =
        has_slowed(timing, sensors) ? 0 : THROTTLE_POWER_CAP | THROTTLE_SOFTWARE_THERMAL;
    uint64_t felt =
        (sensors->throttle & ~harmless) | (sensors->lasting_throttle & ~THROTTLE_POWER_CAP);
    if (is_soak)
        felt = sensors->lasting_throttle & ~THROTTLE_POWER_CAP;
    for (const struct throttle_reason *reason = throttle_reasons; reason->name; reason++)
        if (felt & reason->bit)
            doubts_add(&doubts, "the card was throttled by %s", reason->in_words);
    // Their kernels run beside ours and not in turns with them, so the probe cannot see them.
    double neighbours = telemetry_mps_neighbours(telemetry);
    if (neighbours > 0)
        doubts_add(&doubts, "other programs shared the card through MPS: %.0f", neighbours);
    else if (telemetry->is_under_mps && isnan(neighbours))
        doubts_add(&doubts, "it ran under MPS, whose other clients are not reported");
    if (timing->contention > CONTENTION_MAX)
        doubts_add(&doubts, "other work took %.0f%% of the device's time",
                   100 * timing->contention);
    // The median shrugs off a few.
    if (4 * timing->disturbed_count > timing->count)
        doubts_add(&doubts, "the host was late in queueing %zu of the %zu samples",
                   timing->disturbed_count, timing->count);
    return doubts;
}
