// What every module needs: allocation, text, a clock, a hash and two macros.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// With other roundings than the source's, a reference would call a healthy card wrong.
#if defined(__FAST_MATH__) || (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0)
#error "gpubench needs exact arithmetic: take -Ofast, -ffast-math and their like out of CFLAGS"
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Compiles a scalar function twice, so that fmaf is one instruction where the CPU has it.
// OpenMP outlines a parallel loop before cloning: mark the function that the loop calls.
#if defined(__x86_64__) && !defined(__clang__)
#define WITH_FMA __attribute__((target_clones("fma", "default"), flatten))
#else
#define WITH_FMA
#endif

enum { SCENE_NAME_MAX = 255, SHA256_HEX_LENGTH = 64 };

// The exit status of a process that ran out of memory; the supervisor reports it as such.
enum { EXIT_OUT_OF_MEMORY = 12 };

// Zeroed memory, never NULL. Check sizes that come from a user against a limit first.
__attribute__((returns_nonnull, malloc)) void *allocate(size_t count, size_t size);
// The same for memory that will all be written. It asks for huge pages, which fault far less.
__attribute__((returns_nonnull, malloc)) void *allocate_dense(size_t count, size_t size);
// A copy on the heap, never NULL.
__attribute__((returns_nonnull, malloc)) void *duplicate(const void *memory, size_t bytes);
// Like realloc, never NULL; the new part is not zeroed.
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t count, size_t size);
// For a growing array of `count` items: returns it with room for one more.
__attribute__((returns_nonnull)) void *make_room(void *items, size_t count, size_t *capacity,
                                                 size_t size);
// A formatted string that the caller frees, never NULL.
__attribute__((returns_nonnull, format(printf, 1, 2))) char *format_text(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *format_text_with(const char *format,
                                                                              va_list arguments);
// Appends to the string in `text`, and cuts what does not fit.
__attribute__((format(printf, 3, 4))) void append_text(char *text, size_t capacity,
                                                       const char *format, ...);

// The position of `word` in a list that ends in NULL, in any letter case, or -1.
int choice_find(const char *const *choices, const char *word);
// Appends "a, b, c".
void choice_list(const char *const *choices, char *text, size_t capacity);

double monotonic_seconds(void);

// Nettle's sha256_digest, whose arguments changed with Nettle 4.
struct sha256_ctx;
void sha256_finish(struct sha256_ctx *hash, uint8_t digest[SHA256_HEX_LENGTH / 2]);
