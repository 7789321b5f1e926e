// Finds the cursor's child in a node of a tree.
#pragma once

#include "kernels/common/cursor.h"
#include "kernels/svo/tree.h"

struct child {
    uint64_t mask;  // the node's; an octree's fills the top byte
    uint32_t place; // how many bits lie above the child's
};

HOST_DEVICE uint32_t count_bits(uint64_t bits) {
#ifdef __CUDA_ARCH__
    return (uint32_t)__popcll(bits);
#else
    return (uint32_t)__builtin_popcountll(bits);
#endif
}

// Written in C, a test of the result would become a slower test against a shifted constant.
HOST_DEVICE uint64_t shift_up(uint64_t bits, uint32_t count) {
#ifdef __CUDA_ARCH__
    asm("shl.b64 %0, %0, %1;" : "+l"(bits) : "r"(count));
    return bits;
#else
    return bits << count;
#endif
}

HOST_DEVICE uint32_t rotate_up(uint32_t bits, uint32_t count) {
#ifdef __CUDA_ARCH__
    return __funnelshift_l(bits, bits, count);
#else
    return bits << count | bits >> (-count & 31);
#endif
}

// A compiler makes two instructions of this when both numbers are constants.
HOST_DEVICE uint32_t mask_and_set(uint32_t bits, uint32_t mask, uint32_t set) {
#ifdef __CUDA_ARCH__
    asm("lop3.b32 %0, %0, %1, %2, 0xEA;" : "+r"(bits) : "r"(mask), "r"(set));
    return bits;
#else
    return (bits & mask) | set;
#endif
}

// `sum` plus the product of each byte of `a` with the same byte of `b`.
HOST_DEVICE uint32_t add_byte_products(uint32_t sum, uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
    return __dp4a(a, b, sum);
#else
    for (int shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xFF) * (b >> shift & 0xFF);
    return sum;
#endif
}

// The low bytes of x, y and z in one word.
HOST_DEVICE uint32_t pack_low_bytes(uint32_t x, uint32_t y, uint32_t z) {
#ifdef __CUDA_ARCH__
    return __byte_perm(__byte_perm(x, y, 0x40), z, 0x410);
#else
    return (x & 0xFF) | (y & 0xFF) << 8 | z << 16;
#endif
}

// What turns the mirrored position of a child into its place.
HOST_DEVICE uint32_t place_flips(const struct cursor *cursor, int bits) {
    return cursor_mirrors(cursor, bits) ^ ((1U << 3 * bits) - 1);
}

// `packed` has a coordinate in each byte, with the child's position from bit `shift` on.
HOST_DEVICE uint32_t child_place(uint32_t packed, int bits, int shift, uint32_t flips) {
    uint32_t fields = packed & ((1U << bits) - 1) * 0x010101U << shift;
    // The product's top bits are the three fields side by side.
    uint32_t gather = 1U << (32 - 3 * bits) | 1U << (24 - 2 * bits) | 1U << (16 - bits);
    return fields * (gather >> shift) >> (32 - 3 * bits) ^ flips;
}

HOST_DEVICE uint64_t load_mask(const struct tree *tree, int bits, uint32_t node) {
    return bits == OCTREE_BITS ? (uint64_t)((const uint8_t *)tree->masks)[node] << 56
                               : ((const uint64_t *)tree->masks)[node];
}

HOST_DEVICE bool child_exists(struct child child) {
    return (int32_t)(shift_up(child.mask, child.place) >> 32) < 0;
}

// How many of the node's children come before this one, which exists.
HOST_DEVICE uint32_t child_rank(struct child child) {
    return count_bits(shift_up(child.mask, child.place)) - 1;
}

// Whether a 64-tree's child lies in an aligned group of 2×2×2 that are all empty.
HOST_DEVICE bool group_is_empty(struct child child) {
    return (shift_up(child.mask, child.place & 0x2A) >> 32 & 0xCC00CC00) == 0;
}
