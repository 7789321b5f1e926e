#include "reference/common/digest.h"

#include <string.h>

enum { PART_WORDS = 1 << 18 };

#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default")))
#endif
static uint64_t
digest_words(const void *data, size_t first, size_t end) {
    uint64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t index = first; index < end; index++) {
        uint32_t word;
        memcpy(&word, (const char *)data + 4 * index, 4);
        uint64_t term = word + index * DIGEST_STRIDE;
        term = (term ^ term >> 30) * DIGEST_MULTIPLIER_1;
        term = (term ^ term >> 27) * DIGEST_MULTIPLIER_2;
        sum += term ^ term >> 31;
    }
    return sum;
}

uint64_t digest_of(const void *data, size_t bytes) {
    size_t words = bytes / 4;
    uint64_t sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) if (words > PART_WORDS)
    for (size_t first = 0; first < words; first += PART_WORDS)
        sum += digest_words(data, first, words - first < PART_WORDS ? words : first + PART_WORDS);
    return sum;
}
