// One kernel cuts the footprint of each block in sight into patches, and sorts those into shells.
// In the next, warps take the patches, nearest first, and draw those that are not hidden by then.
#include "kernels/common/overlap.cuh"
#include "kernels/common/raster.cuh"
#include "kernels/polygons/batch.cuh"

enum { SORT_THREADS = 256, SORT_GRID_MIN = 1024 };
// One group fills a multiprocessor, as far as its shared memory allows, since more warps share
// their work more evenly. Its last warp draws the loose blocks.
enum { DRAW_THREADS_MAX = 1024, STAGED_PATCHES = 768 };
// A block with more is loose, as is one that needs clipping or finds no room. Several warps draw
// it as plain triangles.
enum { BLOCK_PATCHES_MAX = 2048, LOOSE_WARPS = 8 };

struct __attribute__((aligned(16))) sighting {
    struct footprint footprint;
    uint32_t first_patch; // in its shell
};

// A shell has room for one patch of every block, and for `spare_patches` more. Atomics on one
// cache line take turns, so each shell has its own.
struct __attribute__((aligned(128))) shell_count {
    uint32_t patches;
    unsigned long long spares; // asked for, which may be more than there are
};

struct shell_counts {
    shell_count shells[SHELL_COUNT];
    uint32_t loose;
};

struct culled_job : canvas {
    sighting *sightings;
    uint32_t *shells; // [SHELL_COUNT][shell_capacity]: each patch's block
    uint32_t *loose_blocks;
    shell_counts *counts;
    uint32_t spare_patches, shell_capacity;
    void (*draw)(culled_job);
    unsigned groups, group_threads, group_bytes;
};

// A warp that finds a patch open draws its first batch, and offers the others to the group. That
// shortens the time from a patch's test to its last pixel, in which it hides nothing.
enum { OFFERED_BATCH = 1 << 16 };

// The batch_records of each warp follow it.
struct group_memory {
    patch patches[STAGED_PATCHES];
    face_axes faces[FACE_SPLAT];
    unsigned shell_starts[SHELL_COUNT + 1];
    // A word for each lane lets a whole warp do one atomic, with no branch.
    int taken[32];  // the first counts
    int offers[32]; // of each warp: a patch, plus OFFERED_BATCH for each batch that is left
};

// The columns and rows of patches in a footprint. Each patch sets up its whole block again. But a
// large footprint has large primitives, and a large patch of those would keep the frame waiting.
static __device__ uint2 patch_grid(footprint footprint) {
    enum { LARGE_SIDE = 80 };
    unsigned width = footprint.right - footprint.left, height = footprint.bottom - footprint.top;
    unsigned bits = max(width, height) > LARGE_SIDE ? SMALL_PATCH_BITS : SMALL_PATCH_BITS + 1;
    return {((width - 1) >> bits) + 1, ((height - 1) >> bits) + 1};
}

static __device__ bool reserve_spares(const culled_job &job, int shell, unsigned long long count) {
    return atomicAdd(&job.counts->shells[shell].spares, count) + count <= job.spare_patches;
}

static __device__ void enlist_block(const culled_job &job, uint32_t number, footprint footprint) {
    int shell = shell_of(&job.mesh, &job.mesh.blocks[number]);
    auto [across, down] = patch_grid(footprint);
    unsigned patches = across * down;
    if (may_need_clipping(&footprint) || patches > BLOCK_PATCHES_MAX ||
        (patches > 1 && !reserve_spares(job, shell, patches - 1))) {
        job.loose_blocks[atomicAdd(&job.counts->loose, 1)] = number;
        return;
    }
    // Lanes with as many patches for the same shell share an atomic.
    unsigned lane = threadIdx.x % 32;
    unsigned alike = __match_any_sync(__activemask(), patches * SHELL_COUNT + shell);
    unsigned leader = __ffs(alike) - 1;
    unsigned first =
        lane == leader ? atomicAdd(&job.counts->shells[shell].patches, patches * __popc(alike)) : 0;
    first = __shfl_sync(alike, first, leader) + patches * __popc(alike & ~(~0U << lane));
    job.sightings[number] = {footprint, first};
    uint32_t *places = job.shells + (size_t)shell * job.shell_capacity + first;
    for (unsigned i = 0; i < patches; i++)
        places[i] = number;
}

// It clears the frame too, which hides its own waits.
static __global__ void __launch_bounds__(SORT_THREADS)
    sort_blocks(const __grid_constant__ culled_job job) {
    let_next_kernel_start();
    unsigned thread = blockIdx.x * SORT_THREADS + threadIdx.x;
    footprint footprint;
    if (thread < job.mesh.block_count &&
        find_footprint(&job.mesh, &job.target.view, thread, &footprint))
        enlist_block(job, thread, footprint);
    raster_clear(&job.target, thread, gridDim.x * SORT_THREADS);
}

// Narrows a span of pixels to the nth of its nearly equal parts.
static __device__ void cut_span(uint16_t *start, uint16_t *end, unsigned nth, unsigned parts) {
    unsigned length = (*end - *start + parts - 1) / parts;
    *start += nth * length;
    *end = min(*start + length, *end);
}

static __device__ patch patch_at(const culled_job &job, const unsigned *shell_starts,
                                 unsigned nth) {
    int shell = 0;
    for (int step = SHELL_COUNT / 2; step; step /= 2)
        shell += shell_starts[shell + step] <= nth ? step : 0;
    unsigned place = nth - shell_starts[shell];
    uint32_t number = job.shells[(size_t)shell * job.shell_capacity + place];
    const sighting sighting = job.sightings[number];
    const block block = job.mesh.blocks[number];
    const front front = front_of(&job.mesh.viewer, &block);
    patch patch = {sighting.footprint, number, {}, block.first, {}, front.count};
    for (int axis = 0, skipped = 0; axis < 3; skipped += front.gap_lengths[axis++]) {
        patch.low[axis] = block.low[axis];
        patch.gaps[axis] = (front.gap_starts[axis] - skipped) << 16 | front.gap_lengths[axis];
    }
    footprint *own = &patch.footprint;
    auto [across, down] = patch_grid(*own);
    if (across * down > 1) {
        cut_span(&own->left, &own->right, (place - sighting.first_patch) % across, across);
        cut_span(&own->top, &own->bottom, (place - sighting.first_patch) / across, down);
    }
    return patch;
}

// The whole warp calls each of the functions below.

static __device__ bool is_hidden(const raster_target *target, footprint patch) {
    enum { WIDE = 16, HIGH = 2, LOADS = 4 };
    unsigned lane = threadIdx.x % 32, width = target->view.width;
    for (unsigned left = patch.left, top = patch.top;;) {
        unsigned column = min(left + lane % WIDE, patch.right - 1);
        unsigned first = (top + lane / WIDE) * width + column;
        unsigned last = (patch.bottom - 1) * width + column;
        // Depths are ordered as their bits are, and three integers take one instruction.
        int farthest = INT32_MAX;
        for (int i = 0; i < LOADS; i++) {
            float depth = depth_so_far(target->pixels + min(first + HIGH * i * width, last));
            farthest = min(farthest, __float_as_int(depth));
        }
        if (__any_sync(~0U, farthest <= __float_as_int(patch.depth)))
            return false;
        if ((left += WIDE) >= patch.right) {
            if ((top += HIGH * LOADS) >= patch.bottom)
                return true;
            left = patch.left;
        }
    }
}

static __device__ __noinline__ void draw_loose_blocks(const culled_job &job) {
    for (unsigned part = blockIdx.x; part < job.counts->loose * LOOSE_WARPS; part += gridDim.x) {
        const block block = job.mesh.blocks[job.loose_blocks[part / LOOSE_WARPS]];
        const front front = front_of(&job.mesh.viewer, &block);
        for (int triangle = part % LOOSE_WARPS * 32 + threadIdx.x % 32; triangle < 2 * front.count;
             triangle += LOOSE_WARPS * 32) {
            uint32_t position = position_of(&block, &front, triangle / 2);
            draw_half(&job.target, &job.mesh.viewer, unpack(&block, job.mesh.primitives[position]),
                      position + 1, triangle % 2);
        }
    }
}

// A warp leaves only when nothing is on offer, so no batch is lost.
template <typename shape>
static __device__ void draw_staged(const culled_job &job, group_memory *group, int staged,
                                   unsigned warp) {
    auto *records = (batch_records<shape> *)(group + 1) + warp;
    unsigned lane = threadIdx.x % 32;
    int *offer = &group->offers[lane ^ warp];
    for (;;) {
        int work;
        if (unsigned offered = __ballot_sync(~0U, atomicOr(offer, 0) >= OFFERED_BATCH)) {
            unsigned chosen = 31 - __clz(offered);
            work = __shfl_sync(~0U, atomicAdd(offer, lane == chosen ? -OFFERED_BATCH : 0), chosen);
            if (work < OFFERED_BATCH)
                continue;
        } else {
            work = __shfl_sync(~0U, atomicAdd(&group->taken[lane], 1), 0);
            if (work >= staged)
                return;
            const patch patch = load_whole(group->patches[work]);
            if (is_hidden(&job.target, patch.footprint))
                continue;
            if (lane == 0)
                atomicExch(offer, (patch.count - 1U) / 32 * OFFERED_BATCH + work);
            __syncwarp();
        }
        draw_batch(job, group->patches[(unsigned)work % OFFERED_BATCH],
                   (unsigned)work / OFFERED_BATCH, group->faces, records);
    }
}

// The grid is resident. Its groups are dealt the patches in turn, and stage them a thread each.
template <typename shape>
static __global__ void __launch_bounds__(DRAW_THREADS_MAX, 1)
    draw_patches(const __grid_constant__ culled_job job) {
    static_assert(SHELL_COUNT == 32, "a lane sums each shell's count");
    extern __shared__ group_memory shared[];
    group_memory &group = *shared;
    unsigned thread = threadIdx.x, warp = __shfl_sync(~0U, thread / 32, 0);
    if (thread < FACE_SPLAT)
        fill_face_axes(&group.faces[thread], &job.mesh.viewer, thread);
    wait_for_kernel_before();
    if (warp == blockDim.x / 32 - 1)
        return draw_loose_blocks(job);
    if (warp == 0) {
        unsigned count = job.counts->shells[thread].patches;
        group.shell_starts[thread + 1] = warp_sum_before(count) + count;
        group.offers[thread] = 0;
        if (thread == 0)
            group.shell_starts[0] = 0;
    }
    __syncthreads();
    const unsigned &total = group.shell_starts[SHELL_COUNT];
    const unsigned stagers = min(blockDim.x - 32, STAGED_PATCHES);
    for (unsigned first = blockIdx.x; first < total; first += gridDim.x * stagers) {
        unsigned nth = first + thread * gridDim.x;
        bool stages = thread < stagers && nth < total;
        if (stages)
            group.patches[thread] = patch_at(job, group.shell_starts, nth);
        if (warp == 0)
            group.taken[thread] = 0;
        draw_staged<shape>(job, &group, __syncthreads_count(stages), warp);
        __syncthreads();
    }
}

template <typename shape> static bool plan_groups(culled_job *job, device *device, error *error) {
    int card = 0, room = 0;
    cudaGetDevice(&card);
    cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, card);
    int warps = least((room - sizeof(group_memory)) / sizeof(batch_records<shape>),
                      DRAW_THREADS_MAX / 32 - 1);
    job->draw = draw_patches<shape>;
    job->groups = device->info.processors;
    job->group_threads = 32 * (warps + 1);
    job->group_bytes = sizeof(group_memory) + warps * sizeof(batch_records<shape>);
    return cuda_ok(cudaFuncSetAttribute(job->draw, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        job->group_bytes),
                   "reserving shared memory", error);
}

template <typename item>
static bool reserve(item **items, size_t count, const char *name, device *device, error *error) {
    return (*items =
                (item *)device_alloc(device, BUFFER_SCRATCH, name, count * sizeof(item), error));
}

static void *prepare(const problem *problem, device *device, metrics *metrics, error *error) {
    const raster_view *view = &((const polygons_inputs *)problem->inputs)->view;
    culled_job job = {};
    if (!block_mesh_upload(problem, device, &job.mesh, metrics, error) ||
        !raster_prepare(&job.target, view, device, error))
        return NULL;
    auto plan = job.mesh.has_splats ? plan_groups<splat_shape> : plan_groups<quad_shape>;
    if (!plan(&job, device, error))
        return NULL;
    job.spare_patches = BLOCK_PATCHES_MAX + view->width * view->height / PIXELS_TO_A_SPARE;
    job.shell_capacity = job.mesh.block_count + job.spare_patches;
    bool is_ready =
        reserve(&job.sightings, job.mesh.block_count, "sightings", device, error) &&
        reserve(&job.shells, (size_t)SHELL_COUNT * job.shell_capacity, "shells", device, error) &&
        reserve(&job.loose_blocks, job.mesh.block_count, "loose blocks", device, error) &&
        reserve(&job.counts, 1, "shell counts", device, error);
    return is_ready ? duplicate(&job, sizeof job) : NULL;
}

static void launch(void *state, void *output, void *queue) {
    cudaStream_t stream = (cudaStream_t)queue;
    culled_job job = *(culled_job *)state;
    job.target.pixels = (unsigned long long *)output;
    cudaMemsetAsync(job.counts, 0, sizeof *job.counts, stream);
    sort_blocks<<<greatest(blocks_for(job.mesh.block_count, SORT_THREADS), SORT_GRID_MIN),
                  SORT_THREADS, 0, stream>>>(job);
    enqueue_early(job.draw, job.groups, job.group_threads, job.group_bytes, stream, job);
    raster_finish(&job.target, stream);
}

extern "C" const struct variant_ops polygons_culled_ops = {
    .prepare = prepare, .launch = launch, .release = free};
