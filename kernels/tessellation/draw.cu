// Tessellates a piece into shared memory and rasterises it from there. Most triangles lie between
// pixel centres: four logic operations dismiss them, and the rest are packed into full warps.
#include "kernels/tessellation/draw.cuh"

// A queue's entry for a triangle along the border is this plus its number.
enum { QUEUE_LENGTH = 192, ON_BORDER = 1 << 15 };

static __global__ void __launch_bounds__(BEGIN_THREADS)
    begin_pieces(const __grid_constant__ device_surface surface,
                 const __grid_constant__ raster_target target) {
    let_next_kernel_start();
    uint32_t thread = blockIdx.x * BEGIN_THREADS + threadIdx.x;
    if (thread < surface.piece_count)
        surface.plans[thread] = plan_piece(&surface.rules, surface.patches, thread);
    clear_output(&target, thread);
}

// Where pieces are few, a power of two of blocks share each, and take its lanes' triangles in turn.
static __device__ bool is_in_slice() {
    return (threadIdx.x & (gridDim.y - 1)) == blockIdx.y;
}

struct numbered_corners {
    struct corners corners;
    int number;
};

// The whole warp calls it. A lane has at most 3 of these triangles, so they fit an empty queue.
static __device__ void sift_border(const piece_plan *plan, const screen_point *points,
                                   warp_queue *queue) {
    for (int first = 32 * warp_in_block(); first < plan->border_triangles; first += blockDim.x) {
        int number = first + threadIdx.x % 32;
        corners corners = border_corners(plan, min(number, plan->border_triangles - 1));
        bool survives = may_cover(points[corners.a], points[corners.b], points[corners.c]);
        push_if(queue, survives & is_in_slice() & (number < plan->border_triangles),
                ON_BORDER + number);
    }
}

// The whole warp calls it, and it empties the queue. `read_inner` explains the other entries.
template <typename reader>
static __device__ __forceinline__ void draw_entries(const raster_target *target,
                                                    const piece_source *piece, screen_vertices kept,
                                                    warp_queue *queue, reader read_inner) {
    auto read = [&](int entry) -> numbered_corners {
        if (entry < ON_BORDER)
            return read_inner(entry);
        return {border_corners(piece->plan, entry - ON_BORDER), entry - ON_BORDER};
    };
    auto on_screen = [&](int entry) {
        numbered_corners triangle = read(entry);
        return triangle_of(kept, triangle.corners, piece->first_id + triangle.number);
    };
    draw_queue(target, *queue, on_screen, [&](int entry) {
        numbered_corners triangle = read(entry);
        clip_and_draw(target, *piece, triangle.corners, piece->first_id + triangle.number);
    });
    queue->length = 0;
}

// It has at most 16 rows of the inner grid.
static __device__ band band_of_thread(const piece_plan *plan) {
    unsigned bands = blockDim.x / plan->columns;
    int height = (plan->rows + bands - 1) / bands;
    int first_row = threadIdx.x / plan->columns * height;
    return {(int)(threadIdx.x % plan->columns), first_row, min(first_row + height, plan->rows)};
}

// A bit for each triangle in the band's cells that may cover a pixel.
static __device__ unsigned sift_band(const piece_plan *plan, band band,
                                     const screen_point *points) {
    int columns = plan->columns;
    int cells = min(band.end_row, plan->rows - 1) - band.first_row;
    if (band.column == columns - 1 || cells <= 0 || !is_in_slice())
        return 0;
    points += plan->border_vertices + (band.first_row + cells) * columns + band.column;
    screen_point upper_left = points[0], upper_right = points[1];
    unsigned survivors = 0;
#pragma unroll 4
    for (; cells > 0; cells--) {
        points -= columns;
        screen_point left = points[0], right = points[1];
        survivors = 4 * survivors + 2 * may_cover(left, upper_right, upper_left) +
                    may_cover(left, upper_right, right);
        upper_left = left;
        upper_right = right;
    }
    return survivors;
}

// The whole warp calls it. A queue entry is column << 7 | row << 1 | half.
static __device__ void draw_survivors(const raster_target *target, const piece_source *piece,
                                      screen_vertices kept, band band, unsigned survivors,
                                      warp_queue queue) {
    const piece_plan *plan = piece->plan;
    int columns = plan->columns, first_vertex = plan->border_vertices;
    int first_triangle = plan->border_triangles;
    do {
        int slot = queue.length + warp_sum_before(__popc(survivors));
        queue.length = min(__shfl_sync(~0U, slot + __popc(survivors), 31), QUEUE_LENGTH);
        for (; survivors && slot < QUEUE_LENGTH; slot++) {
            int bit = 31 - __clz(survivors);
            survivors ^= 1U << bit;
            queue.entries[slot] = (band.column << 7) + 2 * band.first_row + bit;
        }
        draw_entries(target, piece, kept, &queue, [&](int entry) -> numbered_corners {
            int row = entry >> 1 & 63, half = entry & 1, offset = row * columns + (entry >> 7);
            return {cell_corners(first_vertex + offset, columns, half),
                    first_triangle + 2 * (offset - row) + half};
        });
    } while (__any_sync(~0U, survivors));
}

// On the triangle domain a warp takes whole rings, so that what a ring shares is found once.
static __device__ int first_ring_of_warp(const piece_plan *plan) {
    int ring = inner_segments(plan, 0) - 2 * warp_in_block();
    return plan->vertex_count > plan->border_vertices ? ring : -1;
}

template <int axes>
static __device__ void project_rings(const raster_view *view, const piece_source *piece,
                                     screen_vertices kept) {
    const piece_plan *plan = piece->plan;
    cut cut = plan->cuts[CUT_INNER_U];
    int turned = plan->turned;
    for (int ring = first_ring_of_warp(plan); ring >= 0; ring -= blockDim.x / 16) {
        int first = plan->vertex_count - vertices_within(ring);
        for (int along = threadIdx.x % 32; along < max(3 * ring, 1); along += 32) {
            domain_point point = in_patch(ring_point(cut, {ring, along}), turned);
            keep_vertex(kept, first + along, to_screen(lone_clip_point(view, piece, axes, point)));
        }
    }
}

// The whole warp calls it. A queue entry is a ring's segments << 9 | the triangle's number in it.
static __device__ void draw_rings(const raster_target *target, const piece_source *piece,
                                  screen_vertices kept, warp_queue queue) {
    const piece_plan *plan = piece->plan;
    int lane = threadIdx.x % 32, vertex_count = plan->vertex_count;
    int ring = first_ring_of_warp(plan), done = 0;
    do {
        while (ring > 0 && queue.length <= QUEUE_LENGTH - 32) {
            int count = triangles_within(ring) - triangles_within(ring - 2);
            for (; done < count && queue.length <= QUEUE_LENGTH - 32; done += 32) {
                corners corners = ring_corners(vertex_count, {ring, min(done + lane, count - 1)});
                bool survives = (done + lane < count) & may_cover(kept.points[corners.a],
                                                                  kept.points[corners.b],
                                                                  kept.points[corners.c]);
                push_if(&queue, survives & is_in_slice(), ring << 9 | (done + lane));
            }
            if (done >= count)
                ring -= blockDim.x / 16, done = 0;
        }
        draw_entries(target, piece, kept, &queue, [&](int entry) -> numbered_corners {
            ring_place place = {entry >> 9, entry & 511};
            return {ring_corners(vertex_count, place),
                    plan->triangle_count - triangles_within(place.segments) + place.along};
        });
    } while (ring > 0);
}

template <int axes, bool quad>
static __global__ void __launch_bounds__(PIECE_THREADS_MAX, BLOCKS_PER_PROCESSOR)
    draw_pieces(const __grid_constant__ device_surface surface,
                const __grid_constant__ raster_target target) {
    extern __shared__ screen_point points[];
    __shared__ grid_line lines[LEVEL_MAX];
    __shared__ uint16_t queues[PIECE_THREADS_MAX / 32][QUEUE_LENGTH];
    __shared__ shared_piece shared;
    screen_vertices kept = {points, (float *)(points + surface.largest.vertex_count)};
    let_next_kernel_start();
    wait_for_kernel_before();
    piece_source piece = share_piece(&surface, &shared);
    const piece_plan &plan = shared.plan;
    if (!plan.triangle_count)
        return;
    if (threadIdx.x == 0 && blockIdx.y == 0)
        atomicAdd(triangle_total(&target), (unsigned long long)plan.triangle_count);

    if (quad && threadIdx.x < plan.rows)
        lines[threadIdx.x] = line_of(&surface.map, grid_row(&piece, threadIdx.x));
    for (int vertex = threadIdx.x; vertex < plan.border_vertices; vertex += blockDim.x) {
        domain_point point = in_patch(border_point(&plan, vertex), plan.turned);
        keep_vertex(kept, vertex, to_screen(lone_clip_point(&target.view, &piece, axes, point)));
    }
    __syncthreads();
    band band = {};
    if (quad && plan.columns)
        band = band_of_thread(&plan);
    if (!quad)
        project_rings<axes>(&target.view, &piece, kept);
    else if (band.first_row < band.end_row)
        project_band<axes>(&target.view, &surface.map, grid_column(&piece, band.column), lines,
                           band, {kept, plan.border_vertices + band.column, plan.columns});
    __syncthreads();

    warp_queue queue = {queues[warp_in_block()]};
    sift_border(&plan, points, &queue);
    if (quad)
        draw_survivors(&target, &piece, kept, band, sift_band(&plan, band, points), queue);
    else
        draw_rings(&target, &piece, kept, queue);
}

static int shared_bytes(const device_surface *surface) {
    return surface->largest.vertex_count * (sizeof(screen_point) + sizeof(float));
}

bool draw_prepare(const device_surface *surface, error *error) {
    return cuda_ok(cudaFuncSetAttribute(KERNEL_FOR(draw_pieces, surface),
                                        cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        shared_bytes(surface)),
                   "reserving shared memory for a patch", error);
}

void draw_enqueue(const device_surface *surface, const raster_target *target, cudaStream_t stream) {
    int blocks = greatest(blocks_for(surface->piece_count, BEGIN_THREADS), BEGIN_BLOCKS);
    begin_pieces<<<blocks, BEGIN_THREADS, 0, stream>>>(*surface, *target);
    int slices = 1;
    while (slices < 32 && 2 * slices <= blocks_per_piece(surface))
        slices *= 2;
    enqueue_early(KERNEL_FOR(draw_pieces, surface), dim3(surface->piece_count, slices),
                  piece_threads(surface), shared_bytes(surface), stream, *surface, *target);
}
