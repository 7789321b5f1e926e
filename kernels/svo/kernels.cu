// The CUDA variants. The traversals are in caster.h; here they get their threads and stacks.
#include "kernels/svo/tiles.cuh"

#include "kernels/svo/host.h"

#if __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
enum { BLOCKS_RESIDENT_MAX = 2048 / BLOCK_THREADS };
#else
enum { BLOCKS_RESIDENT_MAX = 1024 / BLOCK_THREADS };
#endif

// Of 2,048 threads, each has 32 registers. Only the leaps over subtrees are faster with more.
static constexpr int blocks_resident(enum method method) {
    return method >= METHOD_LEAP_4 ? BLOCKS_RESIDENT_MAX * 3 / 4 : BLOCKS_RESIDENT_MAX;
}

template <enum method METHOD>
static __device__ __forceinline__ void cast_pixel(const struct caster *caster,
                                                  const struct ray_source *source, int x, int y,
                                                  struct hit *hits) {
    extern __shared__ uint32_t ancestors[]; // [level][thread]
    if (x >= source->camera.width || y >= source->camera.height)
        return;
    uint32_t pixel = y * source->camera.width + x;
    KEEP_IN_REGISTER(pixel);
    struct ray ray;
    struct cursor cursor;
    uint32_t steps = 0;
    uint3 words = hit_words(no_hit());
    if (source_ray(source, x, y, &ray) &&
        cast_ray(caster, METHOD, ray, &cursor, ancestors + threadIdx.y * TILE_WIDTH + threadIdx.x,
                 BLOCK_THREADS, &steps))
        words = hit_words(cursor_hit(&cursor));
    ((uint3 *)hits)[pixel] = words;
}

// With IS_PLAIN, the rays are a perspective camera's, and the code for the others is left out.
template <enum method METHOD, bool IS_PLAIN>
static __global__ void __launch_bounds__(BLOCK_THREADS, blocks_resident(METHOD))
    cast_tiles(const struct caster caster, struct hit *hits) {
    struct ray_source source = caster.source;
    if (IS_PLAIN) {
        source.camera.projection = PROJECTION_PERSPECTIVE;
        source.primary_hits = NULL;
    }
    cast_pixel<METHOD>(&caster, &source, blockIdx.x * TILE_WIDTH + threadIdx.x,
                       blockIdx.y * blockDim.y + threadIdx.y, hits);
}

static __global__ void __launch_bounds__(BLOCK_THREADS)
    cast_queued_tiles(const struct caster caster, struct hit *hits, uint32_t *next_tile) {
    const struct camera *camera = &caster.source.camera;
    uint32_t tiles_across = (camera->width + TILE_WIDTH - 1) / TILE_WIDTH;
    uint32_t row = threadIdx.y % TILE_HEIGHT;
    for (;;) {
        uint32_t tile = 0;
        if (threadIdx.x == 0 && row == 0)
            tile = atomicAdd(next_tile, 1);
        tile = __shfl_sync(~0U, tile, 0);
        int top = tile / tiles_across * TILE_HEIGHT;
        if (top >= camera->height)
            return;
        cast_pixel<METHOD_OCTREE>(&caster, &caster.source,
                                  tile % tiles_across * TILE_WIDTH + threadIdx.x, top + row, hits);
        __syncwarp();
    }
}

static size_t stack_bytes(const struct caster *caster) {
    return caster->method >= METHOD_LEAP_1 ? 0
                                           : caster->tree.depth * BLOCK_THREADS * sizeof(uint32_t);
}

template <bool IS_PLAIN>
static void enqueue_tiles(const struct caster *caster, struct hit *hits, cudaStream_t stream) {
    static void (*const kernels[])(struct caster, struct hit *) = {
        cast_tiles<METHOD_OCTREE, IS_PLAIN>,  cast_tiles<METHOD_TREE64, IS_PLAIN>,
        cast_tiles<METHOD_LEAP_1, IS_PLAIN>,  cast_tiles<METHOD_LEAP_4, IS_PLAIN>,
        cast_tiles<METHOD_LEAP_16, IS_PLAIN>, cast_tiles<METHOD_LEAP_64, IS_PLAIN>};
    kernels[caster->method]<<<tiled_grid(&caster->source.camera), TILED_BLOCK, stack_bytes(caster),
                              stream>>>(*caster, hits);
}

static void launch_tiles(void *state, void *output, void *stream) {
    const struct caster *caster = &((struct casters *)state)->device;
    bool is_plain =
        caster->source.camera.projection == PROJECTION_PERSPECTIVE && !caster->source.primary_hits;
    (is_plain ? enqueue_tiles<true> : enqueue_tiles<false>)(caster, (struct hit *)output,
                                                            (cudaStream_t)stream);
}

static void launch_persistent(void *state, void *output, void *stream) {
    const struct casters *casters = (struct casters *)state;
    cudaMemsetAsync(casters->next_tile, 0, sizeof *casters->next_tile, (cudaStream_t)stream);
    cast_queued_tiles<<<casters->resident_blocks, TILED_BLOCK, stack_bytes(&casters->device),
                        (cudaStream_t)stream>>>(casters->device, (struct hit *)output,
                                                casters->next_tile);
}

static void *prepare_leap(const struct problem *problem, struct device *device,
                          struct metrics *metrics, struct error *error) {
    return casters_upload(problem, choose_leap_method(problem), device, metrics, error);
}

static void *prepare_tree64(const struct problem *problem, struct device *device,
                            struct metrics *metrics, struct error *error) {
    return casters_upload(problem, METHOD_TREE64, device, metrics, error);
}

static void *prepare_stack(const struct problem *problem, struct device *device,
                           struct metrics *metrics, struct error *error) {
    return casters_upload(problem, METHOD_OCTREE, device, metrics, error);
}

static void *prepare_persistent(const struct problem *problem, struct device *device,
                                struct metrics *metrics, struct error *error) {
    struct casters *casters = casters_upload(problem, METHOD_OCTREE, device, metrics, error);
    if (!casters)
        return NULL;
    int blocks = 0;
    casters->next_tile = (uint32_t *)device_alloc(device, BUFFER_SCRATCH, "next tile",
                                                  sizeof *casters->next_tile, error);
    if (!casters->next_tile ||
        !cuda_ok(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                     &blocks, cast_queued_tiles, BLOCK_THREADS, stack_bytes(&casters->device)),
                 "counting the resident blocks", error)) {
        casters_release(casters);
        return NULL;
    }
    casters->resident_blocks = blocks * device->info.processors;
    return casters;
}

extern "C" const struct variant_ops svo_leap_ops = {prepare_leap, launch_tiles, casters_measure,
                                                    casters_release};
extern "C" const struct variant_ops svo_tree64_ops = {prepare_tree64, launch_tiles, casters_measure,
                                                      casters_release};
extern "C" const struct variant_ops svo_stack_ops = {prepare_stack, launch_tiles, casters_measure,
                                                     casters_release};
extern "C" const struct variant_ops svo_persistent_ops = {prepare_persistent, launch_persistent,
                                                          casters_measure, casters_release};
