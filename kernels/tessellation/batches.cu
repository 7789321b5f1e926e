// Draws pieces that all have the same levels, several to a block. They are all cut alike, so a
// frame's first kernel lists one batch's triangles, and every block reads that list.
#include "kernels/tessellation/draw.cuh"

enum { THREADS = 256, BATCH_TRIANGLES = 10 * THREADS };
static_assert(BEGIN_BLOCKS * BEGIN_THREADS >= 2 * TOPOLOGY_TRIANGLES_MAX,
              "a thread for each entry");

// A quad's vertices are kept as one grid, with its border.
static __device__ int place_of(const piece_plan *plan, int vertex) {
    if (plan->sides == 3)
        return vertex;
    int segments = plan->cuts[0].segments, inner = vertex - plan->border_vertices;
    if (inner >= 0)
        return (1 + inner / plan->columns) * (segments + 1) + 1 + inner % plan->columns;
    int side = vertex / segments, along = vertex % segments, next = (side + 1) % 4;
    return (corner_v(side) * (segments - along) + corner_v(next) * along) * (segments + 1) +
           corner_u(side) * (segments - along) + corner_u(next) * along;
}

static __device__ listed_triangle list_triangle(const piece_plan *plan, int nth) {
    int piece = nth / plan->triangle_count, first = piece * plan->vertex_count;
    corners corners = corners_of(plan, nth % plan->triangle_count);
    return {(uint16_t)(first + place_of(plan, corners.a)),
            (uint16_t)(first + place_of(plan, corners.b)),
            (uint16_t)(first + place_of(plan, corners.c)), (uint16_t)piece};
}

static __host__ __device__ int list_length(const batching &batch) {
    return batch.slices * batch.turns * THREADS;
}

static __global__ void __launch_bounds__(BEGIN_THREADS)
    begin_batches(const __grid_constant__ device_surface surface,
                  const __grid_constant__ batching batch,
                  const __grid_constant__ raster_target target) {
    let_next_kernel_start();
    const piece_plan *plan = &surface.largest;
    int thread = blockIdx.x * BEGIN_THREADS + threadIdx.x;
    if (thread < batch.pieces * plan->triangle_count)
        batch.triangles[thread] = list_triangle(plan, thread);
    else if (thread < list_length(batch))
        batch.triangles[thread] = {};
    if (plan->sides == 3 && thread < plan->vertex_count)
        batch.points[thread] = point_of(plan, thread);
    clear_output(&target, thread);
}

// The vertices of a piece that is not drawn are all put in one point, where they cover nothing.
static __device__ bool is_drawn(const device_surface &surface, uint32_t piece) {
    return piece < surface.piece_count &&
           !(surface.rules.cull &&
             is_culled(&surface.rules, patch_of(&surface.rules, surface.patches, piece)));
}

static __device__ int divide(int number, int divisor) {
    return quotient_of(number, reciprocal_of((float)divisor));
}

// Threads go along a piece's columns, then through the pieces, and then down to the next band.
template <int axes>
static __device__ void project_grids(const device_surface &surface, const batching &batch,
                                     const raster_view *view, screen_vertices kept) {
    __shared__ grid_line lines[LEVEL_MAX + 1];
    cut cut = surface.largest.cuts[0];
    int side = cut.segments + 1, strip = divide(threadIdx.x, side);
    int down = divide(strip, batch.pieces), nth = strip - down * batch.pieces;
    band band = {(int)threadIdx.x - strip * side, down * batch.band_height,
                 min((down + 1) * batch.band_height, side)};
    uint32_t piece = blockIdx.x * batch.pieces + nth;
    int stop = stop_of(cut, band.column);
    if (strip == 0)
        lines[band.column] = line_of(&surface.map, row_at(&surface.map, stop));
    column column =
        column_at(&surface.map, surface.patches + min(piece, surface.piece_count - 1), stop);
    __syncthreads();
    int top = nth * side * side + band.column;
    if (is_drawn(surface, piece))
        return project_band<axes>(view, &surface.map, column, lines, band, {kept, top, side});
#pragma unroll 1
    for (int j = band.first_row; j < band.end_row; j++)
        kept.points[top + j * side] = {};
}

template <int axes>
static __device__ void project_points(const device_surface &surface, const batching &batch,
                                      const raster_view *view, screen_vertices kept) {
    int count = surface.largest.vertex_count;
    for (int vertex = threadIdx.x; vertex < batch.pieces * count; vertex += THREADS) {
        int nth = divide(vertex, count);
        uint32_t piece = blockIdx.x * batch.pieces + nth;
        piece_source source = {&surface.map, surface.patches + piece / 2};
        domain_point point = in_patch(batch.points[vertex - nth * count], piece % 2);
        if (is_drawn(surface, piece))
            keep_vertex(kept, vertex, to_screen(lone_clip_point(view, &source, axes, point)));
        else
            kept.points[vertex] = {};
    }
}

// Queues the places in the list of this warp's triangles that may cover a pixel.
static __device__ void sift_list(const batching &batch, const screen_point *points,
                                 warp_queue *queue) {
    auto survives = [&](listed_triangle listed) {
        return may_cover(points[listed.a], points[listed.b], points[listed.c]);
    };
    int turn = 0, nth = blockIdx.y * batch.turns * THREADS + threadIdx.x;
    const listed_triangle *list = batch.triangles + nth;
#pragma unroll 1
    for (; turn + 2 <= batch.turns; turn += 2, nth += 2 * THREADS, list += 2 * THREADS) {
        bool first = survives(list[0]), second = survives(list[THREADS]);
        push_if(queue, first, nth);
        push_if(queue, second, nth + THREADS);
    }
    if (turn < batch.turns)
        push_if(queue, survives(*list), nth);
}

static __device__ __noinline__ void clip_by_id(const device_surface &surface,
                                               const raster_target *target, uint32_t id) {
    uint32_t piece = id / IDS_PER_PIECE;
    piece_plan plan = surface.largest;
    plan.turned = plan.sides == 3 && piece % 2;
    clip_and_draw(target, {&surface.map, patch_of(&surface.rules, surface.patches, piece), &plan},
                  corners_of(&plan, id % IDS_PER_PIECE), id);
}

template <int axes, bool quad>
static __global__ void __launch_bounds__(THREADS, BLOCKS_PER_PROCESSOR)
    draw_batches(const __grid_constant__ device_surface surface,
                 const __grid_constant__ batching batch,
                 const __grid_constant__ raster_target target) {
    extern __shared__ screen_point points[]; // then the depths, and each warp's queue
    const piece_plan &plan = surface.largest;
    int vertices = batch.pieces * plan.vertex_count;
    screen_vertices kept = {points, (float *)(points + vertices)};
    uint32_t first_piece = blockIdx.x * batch.pieces;
    let_next_kernel_start();
    if (quad)
        project_grids<axes>(surface, batch, &target.view, kept);
    wait_for_kernel_before();
    if (!quad)
        project_points<axes>(surface, batch, &target.view, kept);
    int drawn = __syncthreads_count(threadIdx.x < batch.pieces &&
                                    is_drawn(surface, first_piece + threadIdx.x));
    if (!drawn)
        return;
    if (threadIdx.x == 0 && blockIdx.y == 0)
        atomicAdd(triangle_total(&target), (unsigned long long)(drawn * plan.triangle_count));

    warp_queue queue = {(uint16_t *)(kept.depths + vertices) + warp_in_block() * 32 * batch.turns};
    sift_list(batch, points, &queue);
    auto on_screen = [&](int nth) {
        listed_triangle listed = batch.triangles[nth];
        int number = nth - listed.piece * plan.triangle_count;
        return triangle_of(kept, {listed.a, listed.b, listed.c},
                           (first_piece + listed.piece) * IDS_PER_PIECE + number);
    };
    draw_queue(&target, queue, on_screen,
               [&](int nth) { clip_by_id(surface, &target, on_screen(nth).id); });
}

static int shared_bytes(const device_surface *surface, const batching *batch) {
    return batch->pieces * surface->largest.vertex_count * (sizeof(screen_point) + sizeof(float)) +
           batch->turns * THREADS * sizeof(uint16_t);
}

batching batches_choose(const device_surface *surface) {
    enum { QUAD_SEGMENTS_MAX = 56 }; // past this, walking the grid beats reading a list
    const piece_plan *plan = &surface->largest;
    int segments = plan->cuts[0].segments, resident = BLOCKS_PER_PROCESSOR * surface->processors;
    batching batch = {};
    if (surface->rules.dynamic ||
        (plan->sides == 4 && segments > QUAD_SEGMENTS_MAX && blocks_per_piece(surface) == 1))
        return batch;
    // Pieces differ in their pixels, so the blocks must fill the card at least twice.
    int most = least(BATCH_TRIANGLES / plan->triangle_count, surface->piece_count / (2 * resident));
    batch.pieces = greatest(1, least(most, THREADS / (segments + 1)));
    batch.band_height = blocks_for(segments + 1, THREADS / ((segments + 1) * batch.pieces));
    int turns = blocks_for(batch.pieces * plan->triangle_count, THREADS);
    batch.turns = blocks_for(turns, blocks_per_piece(surface));
    batch.slices = blocks_for(turns, batch.turns);
    return batch;
}

bool batches_prepare(const device_surface *surface, batching *batch, device *device, error *error) {
    size_t list_bytes = list_length(*batch) * sizeof(listed_triangle);
    size_t point_bytes = surface->largest.vertex_count * sizeof(domain_point);
    return (batch->triangles = (listed_triangle *)device_alloc(device, BUFFER_SCRATCH, "list",
                                                               list_bytes, error)) &&
           (batch->points = (domain_point *)device_alloc(device, BUFFER_SCRATCH, "points",
                                                         point_bytes, error)) &&
           cuda_ok(cudaFuncSetAttribute(KERNEL_FOR(draw_batches, surface),
                                        cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        shared_bytes(surface, batch)),
                   "reserving shared memory for a batch", error);
}

void batches_enqueue(const device_surface *surface, const batching *batch,
                     const raster_target *target, cudaStream_t stream) {
    begin_batches<<<BEGIN_BLOCKS, BEGIN_THREADS, 0, stream>>>(*surface, *batch, *target);
    enqueue_early(KERNEL_FOR(draw_batches, surface),
                  dim3(blocks_for(surface->piece_count, batch->pieces), batch->slices), THREADS,
                  shared_bytes(surface, batch), stream, *surface, *batch, *target);
}
