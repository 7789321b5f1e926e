// Tuned displacement. A block lifts a tile's corners into shared memory and draws from there. Most
// squares have one pixel's centre in their box, and their own threads draw it. The other centres
// are dealt out evenly over the warp, so a stretched square holds nobody up.
#include "kernels/screen/direct.h"
#include "kernels/screen/squares.cuh"

#include "kernels/common/scan.cuh"

enum { WARPS = 8, ROWS = 4 };
#if __CUDA_ARCH__ == 750
enum { BLOCKS_PER_PROCESSOR = 4 }; // all the threads that Turing holds
#else
enum { BLOCKS_PER_PROCESSOR = 5 };
#endif
enum { THREADS = 32 * WARPS, CORNERS_ACROSS = 32, CORNERS_DOWN = WARPS * ROWS };
// A corner's owner is up to one pixel away, and its normal looks two further.
enum { MARGIN = 3, DEPTHS_ACROSS = CORNERS_ACROSS + 5, DEPTHS_DOWN = CORNERS_DOWN + 5 };
// A place just short of the map's far edge is rounded to it.
enum { PATCHES_ACROSS = RELIEF_SIDE + 1 };

struct mesh_tile {
    corner corners[CORNERS_DOWN * CORNERS_ACROSS + 1];
    float depths[DEPTHS_DOWN * DEPTHS_ACROSS];
    uint16_t stretched[WARPS][ROWS * CORNERS_ACROSS]; // squares with more centres than one
};

const relief_patch *relief_upload(const screen_tables &tables, device *device, error *error) {
    relief_patch patches[PATCHES_ACROSS][PATCHES_ACROSS];
    for (int row = 0; row < PATCHES_ACROSS; row++)
        for (int column = 0; column < PATCHES_ACROSS; column++) {
            const float *top = tables.heights[row % RELIEF_SIDE];
            const float *bottom = tables.heights[(row + 1) % RELIEF_SIDE];
            int left = column % RELIEF_SIDE, right = (column + 1) % RELIEF_SIDE;
            patches[row][column] = {top[left], top[right] - top[left], bottom[left],
                                    bottom[right] - bottom[left]};
        }
    return (const relief_patch *)device_upload(device, "relief", patches, sizeof patches, error);
}

// relief_at, in one load.
static __device__ __forceinline__ float height_at(const relief_patch *relief, map_place place) {
    int column = float_as_bits(__fmul_rd(place.across, TINY));
    int row = float_as_bits(__fmul_rd(place.down, TINY));
    float4 words = __ldg((const float4 *)relief + (unsigned)(row * PATCHES_ACROSS + column));
    relief_patch patch = {words.x, words.y, words.z, words.w};
    float share = place.across - (float)column;
    float upper = fmaf(share, patch.top_step, patch.top);
    float lower = fmaf(share, patch.bottom_step, patch.bottom);
    return fmaf(place.down - (float)row, lower - upper, upper);
}

// Returns whether this thread saw any surface. All its loads are in flight before its first store.
static __device__ __forceinline__ bool load_depths(const screen_pass &pass, int2 origin,
                                                   mesh_tile &tile) {
    constexpr unsigned rows = THREADS / DEPTHS_ACROSS, rounds = (DEPTHS_DOWN + rows - 1) / rows;
    if (threadIdx.x >= rows * DEPTHS_ACROSS)
        return false;
    int x = origin.x - MARGIN + threadIdx.x % DEPTHS_ACROSS;
    int y = origin.y - MARGIN + threadIdx.x / DEPTHS_ACROSS;
    float depths[rounds], nearest = SCREEN_SKY;
#pragma unroll
    for (unsigned round = 0; round < rounds; round++)
        depths[round] = depth_or_sky(&pass, x, y + round * rows);
#pragma unroll
    for (unsigned round = 0, i = threadIdx.x; round < rounds; round++, i += rows * DEPTHS_ACROSS) {
        nearest = fminf(nearest, depths[round]);
        if (round < rounds - 1 || i < COUNT_OF(tile.depths))
            tile.depths[i] = depths[round];
    }
    return nearest != SCREEN_SKY;
}

// The nearer of the two pixels in a row that meet at a corner. It serves the corners above and
// below.
struct candidate {
    float depth, u;
    const float *at;
};

static __device__ __forceinline__ candidate nearer_of(const float *right, float u) {
    bool is_right = right[0] < right[-1];
    return {fminf(right[0], right[-1]), u + (is_right ? 0.5F : -0.5F),
            is_right ? right : right - 1};
}

// A corner with only sky around it is lifted too, and never drawn.
static __device__ __forceinline__ corner lift_corner(const screen_constants &screen,
                                                     const relief_patch *relief, candidate above,
                                                     candidate below, float u, float v) {
    const int down = DEPTHS_ACROSS;
    bool is_below = below.depth < above.depth;
    const float *at = is_below ? below.at : above.at;
    corner_owner owner = {is_below ? below.u : above.u, v + (is_below ? -0.5F : 0.5F),
                          fminf(above.depth, below.depth)};
    owner.normal =
        surface_normal(&screen, owner.u, owner.v, {at[-2], at[-1], owner.depth, at[1], at[2]},
                       {at[2 * down], at[down], owner.depth, at[-down], at[-2 * down]}, 1);
    float height = height_at(relief, place_on_map(&screen, owner));
    return corner_of(lifted_corner(&screen, u, v, owner, height));
}

static __device__ __forceinline__ square square_at(const corner *at) {
    return {at[0], at[1], at[CORNERS_ACROSS], at[CORNERS_ACROSS + 1]};
}

// Even a small half is left to the rasteriser's second kernel: one thread would hold its block up.
static __device__ __noinline__ void draw_large_square(const raster_target &target, const corner *at,
                                                      uint32_t id) {
    square square = square_at(at);
    cell cell = {vertex_of(square.top_left), vertex_of(square.top_right),
                 vertex_of(square.bottom_left), vertex_of(square.bottom_right), id};
#pragma unroll 1
    for (int half = 0; half < 2; half++) {
        screen_triangle triangle = half_of(&cell, half);
        pixel_box box = box_on_screen(box_of(&triangle), &target.view);
        if (box.left < box.right && box.top < box.bottom)
            draw_large(&target, triangle);
    }
}

// The whole warp calls it, for up to 32 squares.
static __device__ __forceinline__ void draw_other_centres(const screen_pass &pass, int2 origin,
                                                          const mesh_tile &tile,
                                                          const uint16_t *places, int count) {
    int lane = threadIdx.x % 32, own_place = 0, centres = 0;
    if (lane < count) {
        own_place = places[lane];
        centres = square_box(square_at(tile.corners + own_place)).centres() - 1;
    }
    int before = warp_sum_before(centres), total = __shfl_sync(~0U, before + centres, 31);
    uint32_t first_id = first_id_of(&pass.screen, origin.x, origin.y);
#pragma unroll 1
    for (int done = 0, last_owner = -1; done < total; done += 32) {
        // Every square has a centre, so each that starts in this round sets a bit of its own.
        unsigned starts = or_of_lanes(__funnelshift_lc(0, 1, before - done));
        int owner = last_owner + __popc(starts << (31 - lane));
        last_owner += __popc(starts);
        unsigned both = __shfl_sync(~0U, before << 16 | own_place, owner), place = both & 0xFFFF;
        if (done + lane >= total)
            continue;
        square square = square_at(tile.corners + place);
        unsigned index = place / CORNERS_ACROSS * (pass.screen.width - CORNERS_ACROSS) + place;
        draw_centre(pass.target, square, square_box(square).centre(done + lane + 1 - (both >> 16)),
                    first_id + 2 * index);
    }
}

static __global__ void __launch_bounds__(THREADS, BLOCKS_PER_PROCESSOR)
    displace(const __grid_constant__ screen_pass pass, const relief_patch *relief) {
    __shared__ mesh_tile tile;
    // Near surfaces stretch most and are usually at the bottom, so the slowest tiles start first.
    int2 origin = {(int)blockIdx.x * (CORNERS_ACROSS - 1),
                   (int)(gridDim.y - 1 - blockIdx.y) * (CORNERS_DOWN - 1)};
    if (!__syncthreads_or(load_depths(pass, origin, tile)))
        return;
    const screen_constants &screen = pass.screen;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, top = warp * ROWS;
    int x = origin.x + lane, y = origin.y + top, first = top * CORNERS_ACROSS + lane;
    const float *depths = &tile.depths[(top + MARGIN) * DEPTHS_ACROSS + lane + MARGIN];
    float u = right_of_middle(&screen, x) - 0.5F, v = above_middle(&screen, y) + 0.5F;
    candidate above = nearer_of(depths - DEPTHS_ACROSS, u);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        candidate below = nearer_of(depths + row * DEPTHS_ACROSS, u);
        tile.corners[first + row * CORNERS_ACROSS] =
            lift_corner(screen, relief, above, below, u, v - row);
        above = below;
    }
    __syncthreads();

    uint16_t *stretched = tile.stretched[warp];
    int count = 0, large_rows = 0;
    uint32_t id = first_id_of(&screen, x, y);
    KEEP_IN_REGISTER(id); // or the compiler finds it again for each row
    square square = {{}, {}, tile.corners[first], tile.corners[first + 1]};
#pragma unroll
    for (int row = 0; row < ROWS; row++, id += 2 * screen.width) {
        if (row == ROWS - 1 && warp == WARPS - 1)
            break;
        int place = first + row * CORNERS_ACROSS;
        square = {square.bottom_left, square.bottom_right, tile.corners[place + CORNERS_ACROSS],
                  tile.corners[place + CORNERS_ACROSS + 1]};
        square_box box(square);
        int centres = box.centres();
        if (lane == CORNERS_ACROSS - 1 || depths[row * DEPTHS_ACROSS] == SCREEN_SKY)
            centres = 0;
        if (centres && box.is_large())
            large_rows |= 1 << row, centres = 0;
        if (centres)
            draw_centre(pass.target, square, box.first, id);
        unsigned lanes = __ballot_sync(~0U, centres > 1);
        if (centres > 1)
            stretched[count + __popc(lanes & ~(~0U << lane))] = place;
        count += __popc(lanes);
    }
    __syncwarp();
#pragma unroll 1
    for (int done = 0; done < count; done += 32)
        draw_other_centres(pass, origin, tile, stretched + done, count - done);
    // Last, when their call has no registers to save.
    for (; large_rows; large_rows &= large_rows - 1) {
        int row = __ffs(large_rows) - 1;
        draw_large_square(pass.target, tile.corners + first + row * CORNERS_ACROSS,
                          first_id_of(&screen, x, y + row));
    }
}

void displacement_enqueue(screen_pass pass, const relief_patch *relief, unsigned long long *pixels,
                          cudaStream_t stream) {
    pass.target.pixels = pixels;
    dim3 grid(blocks_for(pass.screen.width, CORNERS_ACROSS - 1),
              blocks_for(pass.screen.height, CORNERS_DOWN - 1));
    raster_begin(&pass.target, stream);
    displace<<<grid, THREADS, 0, stream>>>(pass, relief);
    raster_finish(&pass.target, stream);
}
