// Noise with each sample computed alone, by one thread.
#include "kernels/noise/job.cuh"

#include <type_traits>

// A thread carries a batch of unrelated samples through the octaves together, which hides latency
// and spreads the loop's cost. Two resident blocks leave it the registers for that.
enum { THREADS = 256, BATCH = 4, BLOCKS_RESIDENT = 2 };
// In a job that fills the card anyway, it takes several batches in turn, which spreads its set-up.
enum { TURNS = 6, TURNS_FROM_SAMPLES = 1 << 24 };

static __host__ __device__ uint3 grid_index(const struct noise_params &params, uint32_t sample) {
    uint32_t width = params.extent[0], height = params.extent[1], row = sample / width;
    return {sample % width, row % height, row / height};
}

static __device__ uint3 add_indices(const struct noise_params &params, uint3 index, uint3 stride) {
    uint32_t width = params.extent[0], height = params.extent[1];
    index = {index.x + stride.x, index.y + stride.y, index.z + stride.z};
    if (index.x >= width)
        index.x -= width, index.y++;
    if (index.y >= height)
        index.y -= height, index.z++;
    return index;
}

// A position is rounded as its precision says, and then held in the type `wide`.
template <int algorithm, int precision, typename wide>
static __device__ void locate(const struct noise_params &params, const double place[3],
                              wide at[3]) {
    using rounded = std::conditional_t<precision == NOISE_F32, float, double>;
    rounded position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = (rounded)(params.origin[axis] + params.step * place[axis]);
    const rounded skew = skew_of(position[0], position[1], position[2]);
    for (int axis = 0; axis < 3; axis++)
        at[axis] = algorithm == NOISE_SIMPLEX ? position[axis] + skew : position[axis];
}

template <int algorithm, int precision, typename wide, typename real>
static __device__ void sum_octaves(const struct noise_params &params,
                                   const struct perlin_tables *tables, const wide at[BATCH][3],
                                   real sums[BATCH]) {
    real amplitude = (real)first_amplitude(algorithm);
    wide frequency = 1;
#pragma unroll 1
    for (int octave = 0; octave < (int)params.octaves; octave++) {
        const struct lattice lattice = lattice_of(algorithm, params.seed, octave, tables);
#pragma unroll
        for (int n = 0; n < BATCH; n++) {
            uint32_t cell[3];
            real within[3];
            for (int axis = 0; axis < 3; axis++)
                within[axis] = (real)split(precision, at[n][axis], frequency, &cell[axis]);
            sums[n] = add_octave(lattice, cell[0], cell[1], cell[2], within[0], within[1],
                                 within[2], amplitude, sums[n]);
        }
        amplitude *= (real)0.5, frequency *= 2;
    }
}

static __device__ const struct perlin_tables *shared_copy(const struct perlin_tables *tables) {
    __shared__ struct perlin_tables copy;
    for (unsigned n = threadIdx.x; n < sizeof copy / sizeof(uint4); n += THREADS)
        ((uint4 *)&copy)[n] = ((const uint4 *)tables)[n];
    __syncthreads();
    return &copy;
}

// `stride` is the grid index of sample number THREADS.
template <int algorithm, int precision, typename wide, typename real>
static __global__ void __launch_bounds__(THREADS, BLOCKS_RESIDENT)
    fill_samples(struct noise_job job, uint3 stride, void *output, int turns) {
    const perlin_tables *tables =
        algorithm == NOISE_PERLIN2002 ? shared_copy(job.tables) : job.tables;
    uint32_t sample = blockIdx.x * (THREADS * BATCH * turns) + threadIdx.x;
    const uint32_t end = min(job.count, sample + THREADS * BATCH * turns);
    uint3 index = grid_index(job.params, sample);
#pragma unroll 1
    for (; sample < end; sample += THREADS * BATCH) {
        wide at[BATCH][3];
        if (job.places) {
#pragma unroll
            for (int n = 0; n < BATCH; n++) {
                const float *along = job.places[min(sample + n * THREADS, end - 1)].along;
                const double place[3] = {along[0], along[1], along[2]};
                locate<algorithm, precision>(job.params, place, at[n]);
            }
        } else {
#pragma unroll
            for (int n = 0; n < BATCH; n++) {
                const double place[3] = {(double)index.x, (double)index.y, (double)index.z};
                locate<algorithm, precision>(job.params, place, at[n]);
                index = add_indices(job.params, index, stride);
            }
        }
        real sums[BATCH] = {};
        sum_octaves<algorithm, precision, wide, real>(job.params, tables, at, sums);
        real *values = (real *)output + sample;
#pragma unroll
        for (int n = 0; n < BATCH; n++)
            if (sample + n * THREADS < end)
                values[n * THREADS] = sums[n];
    }
}

template <int algorithm> static auto kernel_for(const struct noise_params *params) {
    switch (params->precision) {
    case NOISE_F32:
        // A double splits a float to the same bits. The skew of simplex noise can double the reach.
        return 4 * noise_reach(params) < FLOAT_SPLIT_REACH
                   ? fill_samples<algorithm, NOISE_F32, float, float>
                   : fill_samples<algorithm, NOISE_F32, double, float>;
    case NOISE_F64:
        return fill_samples<algorithm, NOISE_F64, double, double>;
    case NOISE_MIXED:
        return fill_samples<algorithm, NOISE_MIXED, double, float>;
    default:
        return fill_samples<algorithm, NOISE_MIXED_SOFTFLOOR, double, float>;
    }
}

static void launch(void *state, void *output, void *stream) {
    const struct noise_job *job = (const struct noise_job *)state;
    const struct noise_params *params = &job->params;
    auto kernel = params->algorithm == NOISE_GRADIENT  ? kernel_for<NOISE_GRADIENT>(params)
                  : params->algorithm == NOISE_SIMPLEX ? kernel_for<NOISE_SIMPLEX>(params)
                                                       : kernel_for<NOISE_PERLIN2002>(params);
    const int turns = job->count < TURNS_FROM_SAMPLES ? 1 : TURNS;
    kernel<<<blocks_for(job->count, THREADS * BATCH * turns), THREADS, 0, (cudaStream_t)stream>>>(
        *job, grid_index(*params, THREADS), output, turns);
}

static const struct perlin_tables *upload_tables(struct device *device, struct error *error) {
    struct perlin_tables tables;
    for (size_t n = 0; n < COUNT_OF(tables.permutation); n++) {
        tables.permutation[n] = noise_permutation[n % COUNT_OF(noise_permutation)];
        const struct gradient gradient = perlin_direction(tables.permutation[n]);
        tables.gradients[n] = {gradient.x, __floats2half2_rn(gradient.y, gradient.z)};
    }
    return (struct perlin_tables *)device_upload(device, "tables", &tables, sizeof tables, error);
}

void *noise_prepare_job(const struct problem *problem, struct device *device, struct metrics *,
                        struct error *error) {
    struct noise_job job = {*(const struct noise_params *)problem->params};
    job.count = (uint32_t)noise_sample_count(&job.params);
    job.tables = upload_tables(device, error);
    if (!job.tables)
        return NULL;
    if (problem->inputs) {
        job.places = (const struct noise_place *)device_upload(
            device, "points", problem->inputs, job.count * sizeof *job.places, error);
        if (!job.places)
            return NULL;
    }
    return duplicate(&job, sizeof job);
}

extern "C" const struct variant_ops noise_direct_ops = {noise_prepare_job, launch, NULL, free};
