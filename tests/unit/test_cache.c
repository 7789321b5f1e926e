#include "tests/unit/testing.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const uint32_t entry[250] = {7, 8, 9};

static bool holds(const struct cache *cache, const char *key) {
    size_t size = 0;
    void *data = cache_load(cache, key, &size);
    if (!data)
        return false;
    assert_int_equal(size, sizeof entry);
    assert_memory_equal(data, entry, sizeof entry);
    free(data);
    return true;
}

// File times move in ticks of a few milliseconds.
static void let_time_pass(void) {
    usleep(15000);
}

static void an_entry_comes_back_under_its_own_key_only(void **state) {
    (void)state;
    struct cache cache = {test_folder(), 1 << 20};
    cache_store(&cache, "a/../key", entry, sizeof entry);
    assert_true(holds(&cache, "a/../key"));
    assert_false(holds(&cache, "key"));
}

static void a_damaged_or_cut_entry_is_a_miss(void **state) {
    (void)state;
    struct cache cache = {test_folder(), 1 << 20};
    cache_store(&cache, "key", entry, sizeof entry);
    char *pattern = format_text("%s/*", cache.directory);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    FILE *file = fopen(files.gl_pathv[0], "r+b");
    fputc(6, file);
    fclose(file);
    assert_false(holds(&cache, "key"));
    const off_t lengths[] = {500, 501, 0, 8};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_int_equal(truncate(files.gl_pathv[0], lengths[i]), 0);
        assert_false(holds(&cache, "key"));
    }
    globfree(&files);
    free(pattern);
}

static void the_entry_used_longest_ago_makes_room_and_other_files_stay(void **state) {
    (void)state;
    struct cache cache = {test_folder(), 2500};
    char *stranger = format_text("%s/notes.txt", cache.directory);
    fclose(fopen(stranger, "w"));
    cache_store(&cache, "first", entry, sizeof entry);
    let_time_pass();
    cache_store(&cache, "second", entry, sizeof entry);
    let_time_pass();
    assert_true(holds(&cache, "first"));
    cache_store(&cache, "third", entry, sizeof entry);
    assert_true(holds(&cache, "first") && holds(&cache, "third"));
    assert_false(holds(&cache, "second"));
    assert_int_equal(access(stranger, F_OK), 0);
    free(stranger);
}

static void a_cache_that_cannot_be_written_is_only_a_miss(void **state) {
    (void)state;
    struct cache cache = {"/dev/null/cache", 1 << 20};
    cache_store(&cache, "key", entry, sizeof entry);
    assert_false(holds(&cache, "key"));
}

static void count_up(const void *count, void *words) {
    for (uint32_t i = 0; i < *(const uint32_t *)count; i++)
        ((uint32_t *)words)[i] = i;
}

static void leave_zeros(const void *context, void *words) {
    (void)context, (void)words;
}

static void an_entry_of_several_parts_is_made_once_and_again_at_another_size(void **state) {
    (void)state;
    struct cache cache = {test_folder(), 1 << 30};
    const uint32_t counts[] = {2500001, 2500001, 100};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        bool was_loaded = false;
        uint32_t *words = cache_obtain(&cache, "key", sizeof *words * counts[i], count_up,
                                       &counts[i], &was_loaded);
        assert_int_equal(was_loaded, i == 1);
        for (uint32_t word = 0; word < counts[i]; word += 100)
            assert_int_equal(words[word], word);
        free(words);
    }
}

static void a_large_entry_that_costs_nothing_to_make_is_not_stored(void **state) {
    (void)state;
    struct cache cache = {test_folder(), UINT64_C(4) << 30};
    size_t size = 1 << 30;
    free(cache_obtain(&cache, "key", size, leave_zeros, NULL, NULL));
    assert_null(cache_load(&cache, "key", &size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_comes_back_under_its_own_key_only),
        cmocka_unit_test(a_damaged_or_cut_entry_is_a_miss),
        cmocka_unit_test(the_entry_used_longest_ago_makes_room_and_other_files_stay),
        cmocka_unit_test(a_cache_that_cannot_be_written_is_only_a_miss),
        cmocka_unit_test(an_entry_of_several_parts_is_made_once_and_again_at_another_size),
        cmocka_unit_test(a_large_entry_that_costs_nothing_to_make_is_not_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
