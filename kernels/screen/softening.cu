// Tuned softening. A block keeps a long, thin tile in shared memory, so a tap needs no test of the
// border. Where a warp's taps are all on its pixels' own surfaces, their depths are not read at
// all. The tensor cores weigh the taps.
#include "kernels/screen/quads.cuh"

#include "kernels/common/overlap.cuh"

#include <cuda_pipeline.h>

enum { ROW_THREADS = 64, ROW_TILE_WIDTH = 1024, ROW_BLOCKS = 16 };
enum { COLUMN_THREADS = 256, COLUMN_TILE_WIDTH = 16, COLUMN_TILE_HEIGHT = 256, COLUMN_BLOCKS = 4 };
// A stretch is so many pixels along the filter. A batch has one for each lane of a warp.
enum { STRETCH = 8, BATCH = 32 * STRETCH };
// Blocks that run together are spread down the frame, so the sky's, which only move memory, run
// beside the others. Rows come from so many parts of it, and column tiles go down so many abreast.
enum { ROW_GROUPS = 8, COLUMN_GROUP = 8 };

struct __align__(8) depth_range {
    uint32_t least, greatest; // depths are in the order of their bits
};

template <bool down> struct tile {
    static constexpr int threads = down ? +COLUMN_THREADS : +ROW_THREADS;
    static constexpr int blocks_per_processor = down ? +COLUMN_BLOCKS : +ROW_BLOCKS;
    static constexpr int width = down ? +COLUMN_TILE_WIDTH : +ROW_TILE_WIDTH;
    static constexpr int height = down ? COLUMN_TILE_HEIGHT : 1;
    static constexpr int stride = down ? width : 1, margin = SOFTENING_REACH_MAX * stride;
    static constexpr int size = width * height + 2 * margin;
    static_assert(width * height % BATCH == 0);

    alignas(16) float depths[size];
    uint32_t colours[size];
    depth_range ranges[size / STRETCH];

    // From one place in the tile to another that is so many further on.
    static __device__ __forceinline__ int2 way(unsigned places) {
        return down ? int2{int(places % width), int(places / width)} : int2{int(places), 0};
    }
};

static __device__ __forceinline__ int2 operator+(int2 a, int2 b) {
    return {a.x + b.x, a.y + b.y};
}

// Starts the copies. A pixel off the screen is sky, so its colour is never used.
template <bool aligned, bool down>
static __device__ __forceinline__ void load_tile(const screen_pass &pass, const uint32_t *from,
                                                 int2 corner, tile<down> &tile) {
    using shape = ::tile<down>;
    constexpr int run = aligned ? 4 : 1, step = run * shape::threads;
    int2 at = corner + tile.way(run * threadIdx.x);
    (down ? at.y : at.x) -= SOFTENING_REACH_MAX;
#pragma unroll
    for (int done = 0; done < tile.size; done += step, at = at + tile.way(step)) {
        int place = done + run * threadIdx.x, index = at.y * pass.screen.width + at.x;
        if (done + step > tile.size && place >= tile.size)
            break;
        if (on_screen(&pass.screen, at.x, at.y)) {
            __pipeline_memcpy_async(tile.depths + place, pass.depth + index, 4 * run);
            __pipeline_memcpy_async(tile.colours + place, from + index, 4 * run);
        } else {
#pragma unroll
            for (int i = 0; i < run; i++)
                tile.depths[place + i] = SCREEN_SKY;
        }
    }
    __pipeline_commit();
}

template <bool down> static __device__ __forceinline__ void find_ranges(tile<down> &tile) {
#pragma unroll 1
    for (unsigned stretch = threadIdx.x; stretch < tile.size / STRETCH; stretch += tile.threads) {
        const float *first =
            tile.depths + stretch / tile.stride * tile.stride * STRETCH + stretch % tile.stride;
        if (!down)
            first = (const float *)__builtin_assume_aligned(first, 16);
        depth_range range = {~0U, 0};
#pragma unroll
        for (int i = 0; i < STRETCH; i++) {
            uint32_t bits = float_as_bits(first[i * tile.stride]);
            range = {min(range.least, bits), max(range.greatest, bits)};
        }
        tile.ranges[stretch] = range;
    }
}

// Whether no pixel of a stretch leaves out any tap. Its nearest has the widest tent, and the least
// tolerance.
template <int stride>
static __device__ __forceinline__ bool is_smooth(const screen_constants &screen,
                                                 const depth_range *own) {
    depth_range all = *own;
    float nearest = bits_as_float(all.least), furthest = bits_as_float(all.greatest);
    tent tent = tent_at(&screen, nearest, 0);
    int reach = tap_distance(tent.spacing, SOFTENING_TAPS);
#pragma unroll
    for (int away = 1; away <= SOFTENING_REACH_MAX / STRETCH; away++) {
        if (reach <= (away - 1) * STRETCH)
            break;
        depth_range before = own[-away * stride], after = own[away * stride];
        all = {min(all.least, min(before.least, after.least)),
               max(all.greatest, max(before.greatest, after.greatest))};
    }
    return nearest != SCREEN_SKY && fmaxf(bits_as_float(all.greatest) - nearest,
                                          furthest - bits_as_float(all.least)) <= tent.tolerance;
}

// Weights are in quarters, and each colour's sum starts at 1, which breaks its mean's ties upwards.
// Alpha is 255 in every colour, so its sum counts the weights.
enum { BLUE, GREEN, RED, ALPHA, CHANNELS };

static __device__ __forceinline__ uint32_t weight_of(int tap) {
    return 4 * (SOFTENING_TAPS + 1 - tap);
}

// Four lanes share a row of colours, and each gets two columns of the product. So a column has
// weights only for the bytes of that lane, and of one channel. This is a lane's part of them.
struct weight_matrices {
    uint32_t of[CHANNELS / 2][SOFTENING_TAPS];

    __device__ __forceinline__ weight_matrices() {
        unsigned lane = threadIdx.x % 32, column = lane / 4;
        uint32_t byte = column / 2 == lane % 4 ? 1 << 8 * (column % 2) : 0;
#pragma unroll
        for (int i = 0; i < 2 * SOFTENING_TAPS; i++) // the shuffle keeps each in its register
            of[i % 2][i / 2] = __shfl_sync(~0U, (byte << i % 2 * 16) * weight_of(i / 2 + 1), lane);
    }
};

// Adds this tap and the next to each of two pixels. The whole warp calls it.
static __device__ __forceinline__ void add_taps(uint32_t sums[2][CHANNELS],
                                                const uint32_t colours[2][2],
                                                const weight_matrices &weights, int tap) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
    for (int channel = 0; channel < CHANNELS; channel += 2)
        asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+r"(sums[0][channel]), "+r"(sums[0][channel + 1]), "+r"(sums[1][channel]),
                       "+r"(sums[1][channel + 1])
                     : "r"(colours[0][0]), "r"(colours[1][0]), "r"(colours[0][1]),
                       "r"(colours[1][1]), "r"(weights.of[channel / 2][tap - 1]),
                       "r"(weights.of[channel / 2][tap]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll
        for (int channel = 0; channel < CHANNELS; channel++)
            sums[i / 2][channel] = __dp4a(
                colours[i / 2][i % 2], weight_of(tap + i % 2) << 8 * channel, sums[i / 2][channel]);
#endif
}

static __device__ __forceinline__ uint32_t mean_of(const uint32_t sums[CHANNELS], bool smooth) {
    const int all_weights = 4 * (SOFTENING_TAPS + 1) * (SOFTENING_TAPS + 1);
    float per_weight = smooth ? 1.0F / all_weights : 255 * rough_reciprocal(sums[ALPHA]);
    auto mean = [=](int channel, uint32_t above) {
        return float_as_bits(fmaf(as_tiny(sums[channel]), per_weight, as_tiny(above)));
    };
    return (mean(RED, SCREEN_OPAQUE >> 16) << 16) + (mean(GREEN, 0) << 8) + mean(BLUE, 0);
}

// The pixel at `place`, and the one 32 further on. The whole warp calls it.
template <bool smooth, bool down>
static __device__ __forceinline__ uint2 softened(const screen_constants &screen,
                                                 const tile<down> &tile,
                                                 const weight_matrices &weights, unsigned place) {
    constexpr int step = ::tile<down>::stride * sizeof(float);
    static_assert(step < 128 && SOFTENING_REACH_MAX < 128, "each fits a byte with either sign");
    tent tents[2];
    uint32_t sums[2][CHANNELS], own[2] = {tile.colours[place], tile.colours[place + 32]};
#pragma unroll
    for (int i = 0; i < 2; i++) {
        tents[i] = tent_at(&screen, tile.depths[place + 32 * i], 0);
#pragma unroll
        for (int channel = 0; channel < ALPHA; channel++)
            sums[i][channel] = __dp4a(own[i], weight_of(0) << 8 * channel, 1U);
        sums[i][ALPHA] = 255 * weight_of(0);
    }
#pragma unroll
    for (int round = 0; round < SOFTENING_TAPS; round++) {
        int tap = round / 2 * 2 + 1, signed_step = round % 2 ? step : 256 - step;
        uint32_t colours[2][2];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            // The distances of two taps are the odd bytes of one sum, so a dot product of bytes
            // gives the address of either.
            int i = j / 2, next = j % 2;
            int distances = tents[i].spacing * (tap + ((tap + 1) << 16)) + 0x00800080;
            int bytes =
                __dp4a(distances, int((unsigned)signed_step << (8 + 16 * next)), int(4 * place));
            float depth = *(const float *)((const char *)(tile.depths + 32 * i) + bytes);
            uint32_t colour = *(const uint32_t *)((const char *)(tile.colours + 32 * i) + bytes);
            colours[i][next] = smooth || is_in_tent(&tents[i], depth) ? colour : 0;
        }
        add_taps(sums, colours, weights, tap);
    }
    auto result = [&](int i) {
        uint32_t mean = mean_of(sums[i], smooth);
        return smooth || tents[i].depth != SCREEN_SKY ? mean : own[i];
    };
    return {result(0), result(1)};
}

template <bool aligned, bool down>
static __global__ void __launch_bounds__(tile<down>::threads, tile<down>::blocks_per_processor)
    soften(const __grid_constant__ screen_pass pass, const uint32_t *from, uint32_t *to) {
    extern __shared__ uint4 shared[];
    auto &tile = *(::tile<down> *)shared;
    const screen_constants &screen = pass.screen;
    int2 corner = {(int)(down ? blockIdx.z * gridDim.x + blockIdx.x : blockIdx.x) * tile.width,
                   (int)(down ? blockIdx.y : blockIdx.y * gridDim.z + blockIdx.z) * tile.height};
    if (down)
        wait_for_kernel_before();
    else
        let_next_kernel_start();
    load_tile<aligned>(pass, from, corner, tile);
    weight_matrices weights;
    __pipeline_wait_prior(0);
    __syncthreads();
    find_ranges(tile);
    __syncthreads();
    unsigned lane = threadIdx.x % 32;
#pragma unroll 1
    for (unsigned batch = threadIdx.x / 32 * BATCH; batch < tile.width * tile.height;
         batch += tile.threads * STRETCH) {
        const depth_range *range = tile.ranges + (tile.margin + batch) / STRETCH + lane;
        bool is_surface = bits_as_float(range->least) != SCREEN_SKY;
        bool is_rough = !is_smooth<::tile<down>::stride>(screen, range);
        int2 pixel = corner + tile.way(batch + lane), apart = tile.way(32);
        uint32_t *first = to + (pixel.y * screen.width + pixel.x);
        int next = apart.y * screen.width + apart.x;
        unsigned place = tile.margin + batch + lane;
#pragma unroll 1
        for (int round = 0; round < BATCH / 64; round++, place += 64, first += 2 * next) {
            bool in_round = down ? lane / 16 == round / 2 : lane / 8 == round;
            if (!__any_sync(~0U, in_round && is_rough)) {
                uint2 colours = softened<true>(screen, tile, weights, place);
                first[0] = colours.x, first[next] = colours.y;
                continue;
            }
            uint2 colours = __any_sync(~0U, in_round && is_surface)
                                ? softened<false>(screen, tile, weights, place)
                                : uint2{tile.colours[place], tile.colours[place + 32]};
            int2 at = {pixel.x + 2 * round * apart.x, pixel.y + 2 * round * apart.y};
            if (on_screen(&screen, at.x, at.y))
                first[0] = colours.x;
            if (on_screen(&screen, at.x + apart.x, at.y + apart.y))
                first[next] = colours.y;
        }
    }
}

template <bool down>
static void enqueue(const screen_pass &pass, const uint32_t *from, uint32_t *to,
                    cudaStream_t stream) {
    using shape = tile<down>;
    unsigned across = blocks_for(pass.screen.width, shape::width);
    unsigned rows = blocks_for(pass.screen.height, shape::height);
    dim3 grid = down ? dim3(COLUMN_GROUP, rows, blocks_for(across, COLUMN_GROUP))
                     : dim3(across, ROW_GROUPS, blocks_for(rows, ROW_GROUPS));
    auto kernel = is_aligned(pass) ? soften<true, down> : soften<false, down>;
    if (down) {
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(shape));
        enqueue_early(kernel, grid, shape::threads, sizeof(shape), stream, pass, from, to);
    } else {
        kernel<<<grid, shape::threads, sizeof(shape), stream>>>(pass, from, to);
    }
}

void softening_enqueue(const screen_pass &pass, uint32_t *colours, cudaStream_t stream) {
    enqueue<false>(pass, pass.colour, (uint32_t *)pass.scratch, stream);
    enqueue<true>(pass, (const uint32_t *)pass.scratch, colours, stream);
}
