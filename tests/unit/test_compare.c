// The comparison's types, tolerances and shares, and the gaps between arrays.
#include "reference/common/flat.h"
#include "tests/unit/testing.h"

#include <math.h>

static struct output_layout list_of(enum field_type type, size_t count) {
    struct output_layout layout = {0};
    output_add_apart(&layout,
                     (struct output_array){"values", plain_field(type), 1, 1, .shape = {count}});
    return layout;
}

static void narrow_and_signed_types_have_their_values(void **state) {
    (void)state;
    const struct {
        enum field_type type;
        uint64_t bits;
        double value;
    } known[] = {
        {FIELD_F16, 0x3C00, 1},       {FIELD_F16, 0xC500, -5},
        {FIELD_F16, 0x7BFF, 65504},   {FIELD_F16, 0x0001, 0x1p-24},
        {FIELD_F16, 0x0400, 0x1p-14}, {FIELD_F16, 0xFC00, -INFINITY},
        {FIELD_BF16, 0x3F80, 1},      {FIELD_BF16, 0xC049, -3.140625},
        {FIELD_I8, 0x80, -128},       {FIELD_U8, 0x80, 128},
        {FIELD_I16, 0xFFFE, -2},      {FIELD_I64, UINT64_MAX, -1},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_true(field_value(known[i].type, &known[i].bits) == known[i].value);
}

static void poison_is_nan_in_every_real_type_at_every_place(void **state) {
    (void)state;
    const uint32_t words[] = {OUTPUT_POISON, OUTPUT_POISON};
    for (enum field_type type = 0; field_is_real(type); type++)
        for (size_t offset = 0; offset < sizeof words; offset += field_bytes(type)) {
            assert_true(isnan(field_value(type, (const char *)words + offset)));
            assert_true(field_is_poison(type, (const char *)words + offset));
        }
}

static void a_tolerance_is_absolute_plus_relative_to_the_expected_value(void **state) {
    (void)state;
    struct output_layout layout = list_of(FIELD_F32, 6);
    const struct allowance allowance = {.fields = {{0.5, 0.25}}};
    const float expected[] = {8, -8, 0, 8, 0, INFINITY};
    const float found[] = {10.5F, -5.5F, -0.5F, 10.51F, NAN, INFINITY};
    struct check_report report = compare_within(&layout, expected, found, &allowance);
    assert_int_equal(report.mismatches, 3);
    assert_int_equal(report.first.index, 3);
    assert_float_equal(report.max_error, 2.51, 1e-6);
}

static void large_integers_are_told_apart(void **state) {
    (void)state;
    const struct allowance allowance = {.fields = {{1, 0}}};
    const int64_t expected[] = {INT64_MAX, INT64_MAX, -1, INT64_MIN};
    const int64_t found[] = {INT64_MAX - 1, INT64_MAX - 2, 0, INT64_MAX};
    struct output_layout layout = list_of(FIELD_I64, 4);
    struct check_report report = compare_within(&layout, expected, found, &allowance);
    assert_int_equal(report.mismatches, 2);
    assert_int_equal(report.first.index, 1);
}

static void a_share_excuses_records_but_never_nan_or_poison(void **state) {
    (void)state;
    struct output_layout layout = list_of(FIELD_F32, 100);
    const struct allowance allowance = {.fields = {{0.5, 0}}, .share = 0.025};
    float expected[100] = {0}, found[100] = {[3] = 9, [5] = 0.25F, [7] = 9};
    struct check_report report = compare_within(&layout, expected, found, &allowance);
    assert_true(report.mismatches == 0 && report.differing == 2 && report.max_error == 0.25);
    found[8] = 9;
    report = compare_within(&layout, expected, found, &allowance);
    assert_true(report.mismatches == 3 && report.differing == 0 && report.first.index == 3);
    found[8] = NAN;
    report = compare_within(&layout, expected, found, &allowance);
    assert_true(report.mismatches == 1 && report.first.index == 8);

    layout = list_of(FIELD_U32, 100);
    const uint32_t words[100] = {[9] = OUTPUT_POISON};
    assert_int_equal(compare_within(&layout, expected, words, &allowance).mismatches, 1);
}

static void an_allowance_that_a_constant_meets_is_refused(void **state) {
    (void)state;
    struct output_layout layout = list_of(FIELD_F32, 3);
    const float expected[] = {10, 11, 12};
    struct error error;
    assert_true(
        allowance_check(&(struct allowance){.fields = {{0.99, 0}}}, &layout, expected, &error));
    assert_false(
        allowance_check(&(struct allowance){.fields = {{1, 0}}}, &layout, expected, &error));
    assert_contains(error.message, "a constant would pass");
    assert_false(
        allowance_check(&(struct allowance){.fields = {{6, 0.5}}}, &layout, expected, &error));
    assert_contains(error.message, "zeros would pass");
}

static void a_write_into_a_gap_names_the_nearer_array(void **state) {
    (void)state;
    struct flat flat = {0};
    FLAT_ADD(&flat, "odd", FIELD_U8, NULL, 3);
    FLAT_ADD(&flat, "next", FIELD_F64, NULL, 2, 2);
    size_t next = flat.layout.arrays[1].offset;
    assert_int_equal(next % 256, 0);
    assert_null(output_find_overrun(&flat.layout, flat.data));
    const size_t offsets[] = {3, next - 1, next + 32, flat.layout.bytes - 1};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        flat.data[offsets[i]] = 0;
        assert_string_equal(output_find_overrun(&flat.layout, flat.data)->name, i ? "next" : "odd");
        output_poison_gaps(&flat.layout, flat.data);
    }
    flat_release(&flat);
}

// Long stretches that agree are passed as a whole, so one odd record is put at each of their ends.
static void one_odd_record_is_found_anywhere_in_a_long_array(void **state) {
    (void)state;
    enum { COUNT = 20001 };
    static float expected[COUNT], found[COUNT];
    const struct {
        float expected, found;
        double bound, max_error;
        bool is_wrong;
    } odd[] = {{1, 1.25F, 0, 0.25, true},  {1, 1.25F, 0.25, 0.25, false},
               {1, 1.5F, 0.25, 0.5, true}, {0, -0.0F, 0, 0, true},
               {0, -0.0F, 0.25, 0, false}, {NAN, NAN, 0, 0, true},
               {1, NAN, 0.25, 0, true},    {INFINITY, INFINITY, 0.25, 0, true}};
    const size_t places[] = {0, 1023, 1024, 19456, COUNT - 1};
    struct output_layout layout = list_of(FIELD_F32, COUNT);
    for (size_t i = 0; i < COUNT_OF(odd) * COUNT_OF(places); i++) {
        size_t kind = i / COUNT_OF(places), place = places[i % COUNT_OF(places)];
        expected[place] = odd[kind].expected;
        found[place] = odd[kind].found;
        struct check_report report = compare_outputs(&layout, expected, found, odd[kind].bound);
        assert_int_equal(report.mismatches, odd[kind].is_wrong);
        assert_int_equal(report.first.index, odd[kind].is_wrong ? place : 0);
        assert_true(report.max_error == odd[kind].max_error);
        expected[place] = found[place] = 0;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_and_signed_types_have_their_values),
        cmocka_unit_test(poison_is_nan_in_every_real_type_at_every_place),
        cmocka_unit_test(a_tolerance_is_absolute_plus_relative_to_the_expected_value),
        cmocka_unit_test(large_integers_are_told_apart),
        cmocka_unit_test(a_share_excuses_records_but_never_nan_or_poison),
        cmocka_unit_test(an_allowance_that_a_constant_meets_is_refused),
        cmocka_unit_test(a_write_into_a_gap_names_the_nearer_array),
        cmocka_unit_test(one_odd_record_is_found_anywhere_in_a_long_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
