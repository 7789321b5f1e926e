// A quad is four pixels of a row, from a multiple of 4. When the frame's width is one too, a kernel
// is `aligned`, and moves each quad with one instruction.
#pragma once

#include "kernels/screen/cuda.cuh"

template <class T, int count> struct alignas(count * sizeof(T)) pixel_run { T at[count]; };
template <class T> using quad = pixel_run<T, 4>;

static inline bool is_aligned(const screen_pass &pass) {
    return pass.screen.width % 4 == 0;
}

// For pixels that are all on the screen.
template <bool aligned, int count, class T>
static __device__ __forceinline__ pixel_run<T, count> run_at(const T *first) {
    pixel_run<T, count> run;
#pragma unroll
    for (int i = 0; i < count; i++)
        run.at[i] = first[i];
    return aligned ? *(const pixel_run<T, count> *)first : run;
}

// x is a multiple of `count`. Pixels off the screen read as `beyond`.
template <bool aligned, int count, class T>
static __device__ __forceinline__ pixel_run<T, count>
load_run(const screen_constants &screen, const T *__restrict__ plane, int x, int y, T beyond) {
    pixel_run<T, count> run;
    int index = y * screen.width + x;
#pragma unroll
    for (int i = 0; i < count; i++)
        run.at[i] = !aligned && on_screen(&screen, x + i, y) ? plane[index + i] : beyond;
    if (aligned && on_screen(&screen, x, y))
        run = *(const pixel_run<T, count> *)(plane + index);
    return run;
}

template <bool aligned, int count = 4>
static __device__ __forceinline__ pixel_run<float, count> load_depths(const screen_pass &pass,
                                                                      int x, int y) {
    return load_run<aligned, count>(pass.screen, pass.depth, x, y, SCREEN_SKY);
}

template <bool aligned>
static __device__ __forceinline__ void store_quad(const screen_constants &screen, uint32_t *plane,
                                                  int x, int y, quad<uint32_t> colours) {
    int index = y * screen.width + x;
    if (aligned && on_screen(&screen, x, y))
        *(quad<uint32_t> *)(plane + index) = colours;
#pragma unroll
    for (int i = 0; i < 4; i++)
        if (!aligned && on_screen(&screen, x + i, y))
            plane[index + i] = colours.at[i];
}

static __device__ __forceinline__ float nearest_of(quad<float> depths) {
    return fminf(fminf(depths.at[0], depths.at[1]), fminf(depths.at[2], depths.at[3]));
}

// The depths that the normals of a stack of quads need. They stay in registers.
template <bool aligned, int rows> struct quad_stack {
    quad<float> middle[rows + 4];
    pixel_run<float, 2> left[rows], right[rows];
    int x, top;

    __device__ __forceinline__ quad_stack(const screen_pass &pass, int x, int top)
        : x(x), top(top) {
#pragma unroll
        for (int row = 0; row < rows + 4; row++)
            middle[row] = load_depths<aligned>(pass, x, top + row - 2);
#pragma unroll
        for (int row = 0; row < rows; row++) {
            left[row] = load_depths<aligned, 2>(pass, x - 2, top + row);
            right[row] = load_depths<aligned, 2>(pass, x + 4, top + row);
        }
    }

    __device__ __forceinline__ quad<float> own(int row) const {
        return middle[row + 2];
    }

    __device__ __forceinline__ float at(int i, int row) const {
        return i < 0 ? left[row].at[i + 2] : i < 4 ? middle[row + 2].at[i] : right[row].at[i - 4];
    }

    __device__ __forceinline__ depth_line across(int i, int row) const {
        return {at(i - 2, row), at(i - 1, row), at(i, row), at(i + 1, row), at(i + 2, row)};
    }

    __device__ __forceinline__ depth_line upwards(int i, int row) const {
        return {middle[row + 4].at[i], middle[row + 3].at[i], middle[row + 2].at[i],
                middle[row + 1].at[i], middle[row].at[i]};
    }

    __device__ __forceinline__ screen_normal normal(const screen_constants &screen, int i,
                                                    int row) const {
        return normal_of(&screen, x + i, top + row, across(i, row), upwards(i, row));
    }
};
