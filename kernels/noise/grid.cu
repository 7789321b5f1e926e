// Noise on a grid, with the work shared between neighbours.
//
// Cube noise is linear in its gradients, and each axis's weights depend on that coordinate alone.
// So corners blend along x into a line, lines along y into a face, and faces along z into a value.
// A thread owns a few rows of one x and walks along z. It keeps every octave's two faces in
// registers, where a sample costs four multiply-adds an octave, and replaces a face only when it
// leaves a cell. Lattice planes are held by their parity, so the one that stays is never moved.
#include "kernels/noise/job.cuh"

enum { WIDTH = 32, WARPS = 4, THREADS = WIDTH * WARPS };
// On each multiprocessor; it caps the registers, so that other warps cover a face's latency.
enum { BLOCKS_RESIDENT = 5 };
// The octaves of one pass; further passes add to the output.
enum { OCTAVES = 8 };

// A block's samples. Doubles take twice the registers and shared memory.
template <typename real> struct tile {
    static constexpr int rows = 2 * sizeof(float) / sizeof(real); // for each thread
    static constexpr int height = rows * WARPS;
    static constexpr int depth = 128 * sizeof(float) / sizeof(real);
};

// What the even and the odd lattice plane around a coordinate weigh. `slope` is for the gradient's
// component along this axis, and includes the distance; `value` is for everything else.
template <typename real> struct __align__(16) weights {
    real value[2], slope[2];
};

struct __align__(8) keys {
    uint32_t of[2];
};

template <typename real, int length> struct axis_table {
    struct weights<real> weights[OCTAVES][length];
    struct keys keys[OCTAVES][length];
};

template <typename real> struct tables {
    axis_table<real, WIDTH> x;
    axis_table<real, tile<real>::height> y;
    axis_table<real, tile<real>::depth> z; // its weights include the amplitude
    uint32_t stale[tile<real>::depth];     // bit 2 × octave + parity: that face changes here
};

// The noise on a plane of constant z, and its slope along z, for each of a thread's rows.
template <typename real> struct face { real value[tile<real>::rows], slope[tile<real>::rows]; };

template <typename real> struct line { real value, slope_y, slope_z; };

template <typename real, int length>
static __device__ void fill_table(const struct noise_params &params, int algorithm, int axis,
                                  uint32_t first, int first_octave,
                                  axis_table<real, length> &table) {
#pragma unroll 1
    for (int entry = threadIdx.x; entry < OCTAVES * length; entry += THREADS) {
        int row = entry / length, n = entry % length, octave = first_octave + row;
        double position = params.origin[axis] + params.step * (first + n);
        if (params.precision == NOISE_F32)
            position = (float)position;
        uint32_t cell;
        real within = (real)split(params.precision, position, (double)(1U << octave), &cell);
        real scale = axis == 2 ? ldexp((real)first_amplitude(algorithm), -octave) : 1;
        real eased = fade(within);
        struct lattice lattice = lattice_of(algorithm, params.seed, octave, NULL);
        for (int side = 0; side < 2; side++) {
            int parity = (cell + side) & 1;
            real weight = octave < params.octaves ? scale * (side ? eased : 1 - eased) : 0;
            table.weights[row][n].value[parity] = weight;
            table.weights[row][n].slope[parity] = weight * (within - side);
            table.keys[row][n].of[parity] = key_of(lattice, axis, cell + side);
        }
    }
}

template <typename real>
static __device__ void find_stale_faces(tables<real> &shared, int octaves) {
    for (int k = threadIdx.x; k < tile<real>::depth; k += THREADS) {
        uint32_t stale = 0;
        for (int slot = 0; slot < 2 * min(octaves, OCTAVES); slot++) {
            const struct keys *keys = shared.z.keys[slot / 2];
            stale |= (k == 0 || keys[k].of[slot % 2] != keys[k - 1].of[slot % 2]) << slot;
        }
        shared.stale[k] = stale;
    }
}

template <typename real>
static __device__ line<real> blend_line(struct lattice lattice, const weights<real> &along,
                                        struct keys x, uint32_t y, uint32_t z) {
    struct gradient even = gradient_of(lattice, x.of[0], y, z);
    struct gradient odd = gradient_of(lattice, x.of[1], y, z);
    return {fma(along.slope[1], (real)odd.x, along.slope[0] * even.x),
            fma(along.value[1], (real)odd.y, along.value[0] * even.y),
            fma(along.value[1], (real)odd.z, along.value[0] * even.z)};
}

template <typename real>
static __device__ __forceinline__ face<real>
blend_face(struct lattice lattice, const tables<real> &shared, int slot, int k) {
    const int octave = slot / 2, lane = threadIdx.x % WIDTH;
    const int top = threadIdx.x / WIDTH * tile<real>::rows;
    const weights<real> along_x = shared.x.weights[octave][lane];
    const struct keys x = shared.x.keys[octave][lane];
    const uint32_t z = shared.z.keys[octave][k].of[slot % 2];
    face<real> blended;
    line<real> lines[2];
    struct keys y[tile<real>::rows];
    for (int row = 0; row < tile<real>::rows; row++)
        y[row] = shared.y.keys[octave][top + row];
#pragma unroll
    for (int row = 0; row < tile<real>::rows; row++) {
        for (int parity = 0; parity < 2; parity++)
            if (row == 0 || y[row].of[parity] != y[row - 1].of[parity])
                lines[parity] = blend_line(lattice, along_x, x, y[row].of[parity], z);
        const weights<real> along = shared.y.weights[octave][top + row];
        real level = fma(along.value[1], lines[1].value, along.value[0] * lines[0].value);
        blended.value[row] =
            fma(along.slope[1], lines[1].slope_y, fma(along.slope[0], lines[0].slope_y, level));
        blended.slope[row] =
            fma(along.value[1], lines[1].slope_z, along.value[0] * lines[0].slope_z);
    }
    return blended;
}

// Walks `steps` along z from `sample`, and writes the first `rows` of the thread's rows.
template <typename real>
static __device__ __forceinline__ void walk(struct lattice lattice, const tables<real> &shared,
                                            real *output, uint32_t sample, uint32_t width,
                                            uint32_t slice, int rows, int steps, bool adding) {
    face<real> faces[2 * OCTAVES] = {};
    for (int k = 0; k < steps; k++, sample += slice) {
        // The finest octaves change most often, so they come first, and most steps leave early.
        uint32_t stale = shared.stale[k];
#pragma unroll
        for (int slot = 2 * OCTAVES - 1; slot >= 0; slot--) {
            if (slot % 2 == 1 && (stale & ((2U << slot) - 1)) == 0)
                break;
            if (stale >> slot & 1)
                faces[slot] = blend_face(lattice, shared, slot, k);
        }
        real sums[tile<real>::rows] = {};
        if (adding)
            for (int row = 0; row < tile<real>::rows; row++)
                sums[row] = output[sample + min(row, rows - 1) * width];
#pragma unroll
        for (int octave = 0; octave < OCTAVES; octave++) {
            const weights<real> along = shared.z.weights[octave][k];
            for (int parity = 0; parity < 2; parity++)
                for (int row = 0; row < tile<real>::rows; row++) {
                    const face<real> &face = faces[2 * octave + parity];
                    sums[row] = fma(along.value[parity], face.value[row], sums[row]);
                    sums[row] = fma(along.slope[parity], face.slope[row], sums[row]);
                }
        }
        for (int row = 0; row < tile<real>::rows; row++)
            if (row < rows)
                output[sample + row * width] = sums[row];
    }
}

template <int algorithm, typename real>
static __global__ void __launch_bounds__(THREADS, BLOCKS_RESIDENT)
    fill_tiles(struct noise_job job, uint32_t across, uint32_t down, int first_octave,
               real *output) {
    __shared__ tables<real> shared;
    const uint32_t left = blockIdx.x % across * WIDTH;
    const uint32_t top = blockIdx.x / across % down * tile<real>::height;
    const uint32_t front = blockIdx.x / across / down * tile<real>::depth;
    fill_table(job.params, algorithm, 0, left, first_octave, shared.x);
    fill_table(job.params, algorithm, 1, top, first_octave, shared.y);
    fill_table(job.params, algorithm, 2, front, first_octave, shared.z);
    __syncthreads();
    find_stale_faces(shared, (int)job.params.octaves - first_octave);
    __syncthreads();

    const uint32_t width = job.params.extent[0], height = job.params.extent[1];
    const uint32_t i = left + threadIdx.x % WIDTH, j = top + threadIdx.x / WIDTH * tile<real>::rows;
    if (i >= width || j >= height)
        return;
    const struct lattice lattice = {algorithm, 0, job.tables}; // the keys hold the salt
    walk(lattice, shared, output, (front * height + j) * width + i, width, width * height,
         (int)(height - j), min((int)(job.params.extent[2] - front), tile<real>::depth),
         first_octave > 0);
}

template <typename real>
static void launch_passes(const struct noise_job *job, real *output, cudaStream_t stream) {
    const int64_t *extent = job->params.extent;
    uint32_t across = blocks_for(extent[0], WIDTH),
             down = blocks_for(extent[1], tile<real>::height);
    uint32_t blocks = across * down * blocks_for(extent[2], tile<real>::depth);
    auto kernel = job->params.algorithm == NOISE_GRADIENT ? fill_tiles<NOISE_GRADIENT, real>
                                                          : fill_tiles<NOISE_PERLIN2002, real>;
    for (int octave = 0; octave < job->params.octaves; octave += OCTAVES)
        kernel<<<blocks, THREADS, 0, stream>>>(*job, across, down, octave, output);
}

static void launch(void *state, void *output, void *stream) {
    const struct noise_job *job = (const struct noise_job *)state;
    if (job->params.precision == NOISE_F64)
        launch_passes(job, (double *)output, (cudaStream_t)stream);
    else
        launch_passes(job, (float *)output, (cudaStream_t)stream);
}

extern "C" const struct variant_ops noise_grid_ops = {noise_prepare_job, launch, NULL, free};
