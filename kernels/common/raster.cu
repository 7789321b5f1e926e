#include "kernels/common/raster.cuh"

#include "kernels/common/overlap.cuh"

enum { THREADS = 256, BLOCKS = 1024, STAMP_WIDTH = 8, STAMP_HEIGHT = 4 };

// A warp takes a tile, and stamps it 8 × 4 pixels at a time.
static __global__ void __launch_bounds__(THREADS)
    draw_tiles(const __grid_constant__ raster_target target) {
    wait_for_kernel_before();
    unsigned count = min(*target.tile_count, (unsigned long long)target.tile_capacity);
    int lane = threadIdx.x % 32;
    for (unsigned i = (blockIdx.x * THREADS + threadIdx.x) / 32; i < count;
         i += BLOCKS * THREADS / 32) {
        raster_tile tile = target.tiles[i];
        pixel_box box =
            tile_of(box_on_screen(box_of(&tile.triangle), &target.view), tile.left, tile.top);
        for (int row = box.top + lane / STAMP_WIDTH; row < box.bottom; row += STAMP_HEIGHT)
            for (int column = box.left + lane % STAMP_WIDTH; column < box.right;
                 column += STAMP_WIDTH)
                draw_pixel(&target, &tile.triangle, column, row, false);
    }
}

bool raster_prepare(raster_target *target, const raster_view *view, device *device, error *error) {
    // Enough for the screen to be covered by long, thin triangles many times over.
    target->view = *view;
    target->tile_capacity = 4096 + view->width * view->height / 4;
    target->tiles = (raster_tile *)device_alloc(device, BUFFER_SCRATCH, "tiles",
                                                target->tile_capacity * sizeof(raster_tile), error);
    return target->tiles &&
           (target->tile_count = (unsigned long long *)device_alloc(
                device, BUFFER_SCRATCH, "tile count", sizeof *target->tile_count, error));
}

// One kernel starts sooner than two memsets.
static __global__ void __launch_bounds__(THREADS)
    clear(const __grid_constant__ raster_target target) {
    raster_clear(&target, blockIdx.x * THREADS + threadIdx.x, BLOCKS * THREADS);
}

void raster_begin(const raster_target *target, cudaStream_t stream) {
    clear<<<BLOCKS, THREADS, 0, stream>>>(*target);
}

void raster_finish(const raster_target *target, cudaStream_t stream) {
    enqueue_early(draw_tiles, BLOCKS, THREADS, 0, stream, *target);
}
