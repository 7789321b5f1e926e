// Tuned occlusion. Sampling waits for arithmetic and the blur for memory, so one kernel runs them
// side by side. The frame is cut into upright bands, which mixes the sky with the ground. A block
// samples a tile in one band, and blurs one some bands to the left of it.
#include "kernels/screen/blur.cuh"

#include <cuda/atomic>

// In cells.
enum { TILE_ACROSS = 16, TILE_DOWN = 32, BLUR_TILE_DOWN = 8 };
enum { THREADS = TILE_ACROSS * TILE_DOWN, BLOCKS_PER_PROCESSOR = 2 };
// A frame that fills the card fewer times than this would lose more at the sweep's end than it
// gains. It gets shorter blocks, and a kernel of its own for the blur.
enum { SWEEP_WAVES_MIN = 8 };

struct sweep {
    int bands, tiles_down;
    int lag;           // of the blur, in bands; 0 leaves it out
    unsigned *sampled; // how many blocks have done so, in each band
    openness_plane openness;
};

static sweep sweep_for(int width, int height) {
    sweep sweep = {(int)blocks_for(width, 4 * TILE_ACROSS), (int)blocks_for(height, 4 * TILE_DOWN)};
    sweep.openness.pitch = sweep.bands * TILE_ACROSS;
    return sweep;
}

static size_t openness_words(const sweep &sweep) {
    return (size_t)sweep.openness.pitch * (4 * TILE_DOWN * sweep.tiles_down + 2 * SPARE_ROWS);
}

size_t occlusion_scratch_bytes(int width, int height) {
    sweep sweep = sweep_for(width, height);
    return sizeof(uint32_t) * (openness_words(sweep) + sweep.bands);
}

bool occlusion_prepare(occlusion_plan *plan, const screen_tables &tables, error *error) {
    for (int turn = 0; turn < OCCLUSION_TURNS; turn++)
        for (int i = 0; i < OCCLUSION_SAMPLES; i++)
            plan->offsets[turn][i] = {tables.offsets[turn][i].right * OFFSET_SCALE,
                                      tables.offsets[turn][i].up * OFFSET_SCALE};
    const char *doing = "counting the card's multiprocessors";
    int ordinal;
    return cuda_ok(cudaGetDevice(&ordinal), doing, error) &&
           cuda_ok(
               cudaDeviceGetAttribute(&plan->processors, cudaDevAttrMultiProcessorCount, ordinal),
               doing, error);
}

using block_count = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

// Until a band and its neighbours are sampled. That is the work of blocks earlier in the grid, and
// like CUB's scan, this relies on blocks starting in order.
static __device__ __forceinline__ void await_samples(const sweep &sweep, int band) {
    if (int other = band - 1 + threadIdx.x; threadIdx.x < 3 && other >= 0 && other < sweep.bands) {
        block_count count(sweep.sampled[other]);
        // An acquiring load empties the multiprocessor's cache, so it is not the one that spins.
        while (count.load(cuda::memory_order_acquire) < gridDim.y)
            while (count.load(cuda::memory_order_relaxed) < gridDim.y)
                __nanosleep(200);
    }
    __syncthreads();
}

// Asks the cache for this block's tile in another band.
static __device__ __forceinline__ void prefetch_tile(const screen_constants &screen,
                                                     const void *pixels, int band) {
    const int run = 16, runs_across = 4 * TILE_ACROSS / run;
    int x = band * 4 * TILE_ACROSS + threadIdx.x % runs_across * run;
    int y = blockIdx.y * 4 * TILE_DOWN + threadIdx.x / runs_across;
    if (on_screen(&screen, x, y))
        asm volatile(
            "prefetch.global.L2 [%0];" ::"l"((const uint32_t *)pixels + (y * screen.width + x)));
}

// The grid is the blocks that share a tile's four phases, by the tiles of a band, by the bands.
template <bool aligned, bool perspective>
static __global__ void __launch_bounds__(THREADS, BLOCKS_PER_PROCESSOR)
    occlude(const __grid_constant__ screen_pass pass, const __grid_constant__ occlusion_plan plan,
            const __grid_constant__ sweep sweep, uint32_t *shaded) {
    int column = threadIdx.x % TILE_ACROSS,
        row = blockIdx.y * TILE_DOWN + threadIdx.x / TILE_ACROSS;
    int band = blockIdx.z, blurred = band - sweep.lag;
    if (sweep.lag) {
        prefetch_tile(pass.screen, pass.colour, blurred + 1);
        prefetch_tile(pass.screen, pass.depth, blurred + 1);
        prefetch_tile(pass.screen, pass.depth, band + 1);
    }
    if (sweep.lag && blurred >= 0) {
        await_samples(sweep, blurred);
        blur_and_shade<aligned>(pass, sweep.openness, blurred * TILE_ACROSS + column, 4 * row,
                                shaded);
    }
    if (band >= sweep.bands)
        return;
#pragma unroll 1
    for (int phase = blockIdx.x; phase < 4; phase += gridDim.x)
        find_openness<aligned, perspective, THREADS>(pass, plan, sweep.openness,
                                                     band * TILE_ACROSS + column, row, phase);
    if (!sweep.lag)
        return;
    __syncthreads();
    if (threadIdx.x == 0)
        block_count(sweep.sampled[band]).fetch_add(1, cuda::memory_order_release);
}

template <bool aligned>
static __global__ void __launch_bounds__(TILE_ACROSS *BLUR_TILE_DOWN)
    blur(const __grid_constant__ screen_pass pass, openness_plane openness, uint32_t *shaded) {
    int row = blockIdx.y * BLUR_TILE_DOWN + threadIdx.x / TILE_ACROSS;
    blur_and_shade<aligned>(pass, openness, blockIdx.x * TILE_ACROSS + threadIdx.x % TILE_ACROSS,
                            4 * row, shaded);
}

template <bool aligned>
static void enqueue(const screen_pass &pass, const occlusion_plan &plan, uint32_t *colours,
                    cudaStream_t stream) {
    const screen_constants &screen = pass.screen;
    sweep sweep = sweep_for(screen.width, screen.height);
    sweep.openness.quads = (uint32_t *)pass.scratch + SPARE_ROWS * sweep.openness.pitch;
    sweep.sampled = (uint32_t *)pass.scratch + openness_words(sweep);
    auto kernel = screen.spread > 0 ? occlude<aligned, true> : occlude<aligned, false>;
    int wave = plan.processors * BLOCKS_PER_PROCESSOR;
    if (sweep.bands * sweep.tiles_down < SWEEP_WAVES_MIN * wave) {
        dim3 grid(OCCLUSION_SIDE, sweep.tiles_down, sweep.bands);
        kernel<<<grid, THREADS, 0, stream>>>(pass, plan, sweep, colours);
        grid = dim3(sweep.bands, blocks_for(screen.height, 4 * BLUR_TILE_DOWN));
        blur<aligned>
            <<<grid, TILE_ACROSS * BLUR_TILE_DOWN, 0, stream>>>(pass, sweep.openness, colours);
        return;
    }
    // So far behind, what the blur needs is nearly always done.
    sweep.lag = min(2 + (int)blocks_for(wave * 3 / 2, sweep.tiles_down), sweep.bands);
    dim3 grid(1, sweep.tiles_down, sweep.bands + sweep.lag);
    cudaMemsetAsync(sweep.sampled, 0, sweep.bands * sizeof *sweep.sampled, stream);
    kernel<<<grid, THREADS, 0, stream>>>(pass, plan, sweep, colours);
}

void occlusion_enqueue(const screen_pass &pass, const occlusion_plan &plan, uint32_t *colours,
                       cudaStream_t stream) {
    (is_aligned(pass) ? enqueue<true> : enqueue<false>)(pass, plan, colours, stream);
}
