// The variants `walk` and `leap`: a thread for each ray, and a warp for each tile of 8 × 4 pixels.
#include "kernels/common/overlap.cuh"
#include "kernels/common/rays.cuh"
#include "kernels/rle/beam.h"
#include "kernels/rle/tally.cuh"
#include "kernels/rle/trace.h"

enum { BLOCK_WIDTH = 8, BLOCK_HEIGHT = 16 };
enum { BEAMS_IN_WARP = 32 / BEAM_STRETCHES, BEAM_WARPS = 4 };

// The usual views have kernels of their own, without the code for the others.
enum view { VIEW_FINITE, VIEW_REPEATING, VIEW_ANY };

template <enum view VIEW>
static __device__ __forceinline__ struct ray_world as_known(struct ray_world world) {
    if (VIEW != VIEW_ANY) {
        world.camera.projection = PROJECTION_PERSPECTIVE;
        world.horizon.repeats = VIEW == VIEW_REPEATING;
    }
    return world;
}

template <enum view VIEW>
static __global__ void start_beams(const __grid_constant__ struct ray_world given) {
    const struct ray_world world = as_known<VIEW>(given);
    let_next_kernel_start();
    int column = blockIdx.x * BEAMS_IN_WARP + threadIdx.x / BEAM_STRETCHES;
    int row = blockIdx.y * BEAM_WARPS + threadIdx.y;
    float start = beam_start(&world, column, row);
    if (threadIdx.x % BEAM_STRETCHES == 0 && column < world.beams_across && row < world.beams_down)
        *beam_start_at(&world, column, row) = start;
}

template <bool LEAPS, enum view VIEW, bool COUNTS>
static __global__ void __launch_bounds__(BLOCK_WIDTH *BLOCK_HEIGHT)
    trace_rays(const __grid_constant__ struct ray_world given, void *output) {
    const struct ray_world world = as_known<VIEW>(given);
    int x = blockIdx.x * BLOCK_WIDTH + threadIdx.x;
    int y = blockIdx.y * BLOCK_HEIGHT + threadIdx.y;
    if (x >= world.camera.width || y >= world.camera.height)
        return;
    if (LEAPS)
        wait_for_kernel_before();
    struct tally tally = {};
    struct trace trace;
    int hits = trace_pixel(&world, x, y, LEAPS, &trace, &tally);
    KEEP_IN_REGISTER(hits); // or the words of a miss would take up registers all the way
    if (COUNTS)
        add_tally((struct tally *)output, tally);
    else
        ((uint3 *)output)[(unsigned)(y * world.camera.width + x)] =
            hits ? hit_words(trace_hit(&world, &trace)) : hit_words(no_hit());
}

template <bool LEAPS, enum view VIEW, bool COUNTS = false>
static void enqueue(const struct ray_world *world, void *output, void *stream) {
    dim3 grid(blocks_for(world->camera.width, BLOCK_WIDTH),
              blocks_for(world->camera.height, BLOCK_HEIGHT));
    dim3 block(BLOCK_WIDTH, BLOCK_HEIGHT);
    if (LEAPS) {
        dim3 beam_grid(blocks_for(world->beams_across, BEAMS_IN_WARP),
                       blocks_for(world->beams_down, BEAM_WARPS));
        start_beams<VIEW><<<beam_grid, dim3(32, BEAM_WARPS), 0, (cudaStream_t)stream>>>(*world);
        enqueue_early(trace_rays<LEAPS, VIEW, COUNTS>, grid, block, 0, (cudaStream_t)stream, *world,
                      output);
    } else {
        trace_rays<LEAPS, VIEW, COUNTS><<<grid, block, 0, (cudaStream_t)stream>>>(*world, output);
    }
}

template <bool LEAPS> static void launch(void *state, void *output, void *stream) {
    const struct ray_world *world = (const struct ray_world *)state;
    if (world->camera.projection != PROJECTION_PERSPECTIVE)
        enqueue<LEAPS, VIEW_ANY>(world, output, stream);
    else if (world->horizon.repeats)
        enqueue<LEAPS, VIEW_REPEATING>(world, output, stream);
    else
        enqueue<LEAPS, VIEW_FINITE>(world, output, stream);
}

template <bool LEAPS>
static bool measure(void *state, struct device *device, struct metrics *metrics,
                    struct error *error) {
    const struct ray_world *world = (const struct ray_world *)state;
    struct tally tally;
    if (!run_tally(device, &tally, error, [world](struct tally *total) {
            enqueue<LEAPS, VIEW_ANY, true>(world, total, NULL);
        }))
        return false;
    rle_report_rays(world, tally, metrics);
    return true;
}

extern "C" const struct variant_ops rle_leap_ops = {rle_prepare_leap, launch<true>, measure<true>,
                                                    free};
extern "C" const struct variant_ops rle_walk_ops = {rle_prepare_walk, launch<false>, measure<false>,
                                                    free};
