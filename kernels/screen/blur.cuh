// Occlusion's blur, a cell of 4×4 pixels to a thread. Most cells have one surface all around them,
// and their blur is a plain box. The rows of the others are dealt out over the warp.
#pragma once

#include "kernels/screen/openness.cuh"

// The 7 pixels of a row that a quad's blur reaches. The first is the last byte of the first word.
struct blur_row {
    float depths[7];
    uint32_t openness[3];
};

template <bool aligned, bool near_border>
static __device__ __forceinline__ blur_row load_blur_row(const screen_pass &pass,
                                                         openness_plane plane, int column, int y) {
    int x = 4 * column;
    const float *own = pass.depth + (y * pass.screen.width + x);
    float left = near_border ? load_depths<aligned, 1>(pass, x - 1, y).at[0] : own[-1];
    auto middle = near_border ? load_depths<aligned>(pass, x, y) : run_at<aligned, 4>(own);
    auto right =
        near_border ? load_depths<aligned, 2>(pass, x + 4, y) : run_at<aligned, 2>(own + 4);
    const uint32_t *words = plane.quads + (y * plane.pitch + column);
    return {
        {left, middle.at[0], middle.at[1], middle.at[2], middle.at[3], right.at[0], right.at[1]},
        {words[-1], words[0], words[1]}};
}

// False, with nothing written, unless the cell and its surroundings are one surface or only sky.
template <bool aligned>
static __device__ __forceinline__ bool shade_smooth_cell(const screen_pass &pass,
                                                         openness_plane plane, int column, int top,
                                                         uint32_t *shaded) {
    int x = 4 * column;
    if (x == 0 || top == 0 || !on_screen(&pass.screen, x + 5, top + 5))
        return false;
    quad<uint32_t> colours[4];
#pragma unroll
    for (int row = 0; row < 4; row++)
        colours[row] = run_at<aligned, 4>(pass.colour + ((top + row) * pass.screen.width + x));
    // Depths are in the order of their bits, and one instruction finds the least of three integers.
    uint32_t least = ~0U, greatest = 0, sums_above[8][4] = {};
#pragma unroll
    for (int row = 0; row < 7; row++) {
        blur_row line = load_blur_row<aligned, false>(pass, plane, column, top + row - 1);
#pragma unroll
        for (float depth : line.depths)
            least = min(least, float_as_bits(depth)),
            greatest = max(greatest, float_as_bits(depth));
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const uint32_t *words = line.openness + (i + 3) / 4;
            uint32_t bytes = __funnelshift_r(words[0], words[1], 8 * (i + 3));
            sums_above[row + 1][i] = __dp4a(bytes, 0x01010101U, sums_above[row][i]);
        }
    }
    float nearest = bits_as_float(least);
    bool is_smooth = bits_as_float(greatest) - nearest <= surface_gap(&pass.screen, nearest);
#pragma unroll
    for (int row = 0; row < 4; row++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint32_t mean = (sums_above[row + 4][i] - sums_above[row][i] + 8) / 16;
            colours[row].at[i] = darkened(colours[row].at[i], nearest == SCREEN_SKY ? 255 : mean);
        }
        if (is_smooth)
            store_quad<aligned>(pass.screen, shaded, x, top + row, colours[row]);
    }
    return is_smooth;
}

template <bool aligned>
static __device__ __forceinline__ void shade_quad(const screen_pass &pass, openness_plane plane,
                                                  int column, int y, uint32_t *shaded) {
    blur_row rows[4];
#pragma unroll
    for (int row = 0; row < 4; row++)
        rows[row] = load_blur_row<aligned, true>(pass, plane, column, y + row - 1);
    quad<uint32_t> colours = load_run<aligned, 4>(pass.screen, pass.colour, 4 * column, y, 0U);
#pragma unroll
    for (int i = 0; i < 4; i++) {
        float depth = rows[1].depths[i + 1], gap = surface_gap(&pass.screen, depth);
        uint32_t tally = 0;
#pragma unroll
        for (int tap = 0; tap < 16; tap++) {
            const blur_row &row = rows[tap / 4];
            int at = i + tap % 4;
            if (fabsf(row.depths[at] - depth) <= gap)
                tally += __byte_perm(row.openness[(at + 3) / 4], TALLY_ONE, 0x7650 + (at + 3) % 4);
        }
        colours.at[i] = darkened(colours.at[i], depth == SCREEN_SKY ? 255 : mean_openness(tally));
    }
    store_quad<aligned>(pass.screen, shaded, 4 * column, y, colours);
}

// The whole warp calls it.
template <bool aligned>
static __device__ __forceinline__ void blur_and_shade(const screen_pass &pass, openness_plane plane,
                                                      int column, int top, uint32_t *shaded) {
    bool is_rough = on_screen(&pass.screen, 4 * column, top) &&
                    !shade_smooth_cell<aligned>(pass, plane, column, top, shaded);
    unsigned rough = __ballot_sync(~0U, is_rough);
    int lane = threadIdx.x % 32;
#pragma unroll 1
    for (int cell = lane / 4; cell - lane / 4 < __popc(rough); cell += 8) {
        int owner = 0;
        for (int reach = 16; reach; reach /= 2)
            owner += __popc(rough & ~(~0U << (owner + reach))) <= cell ? reach : 0;
        int its_column = __shfl_sync(~0U, column, owner), its_top = __shfl_sync(~0U, top, owner);
        if (cell < __popc(rough))
            shade_quad<aligned>(pass, plane, its_column, its_top + lane % 4, shaded);
    }
}
