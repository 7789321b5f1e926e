// The set-up of both CUDA variants, and the tuned one's choice of an effect.
#include "kernels/screen/cuda.cuh"

// The memory moves data on both edges of its clock.
static bool report_bandwidth(metrics *metrics, error *error) {
    const char *doing = "asking for the memory's clock and width";
    int ordinal, kilohertz, bits;
    if (!cuda_ok(cudaGetDevice(&ordinal), doing, error) ||
        !cuda_ok(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, ordinal), doing,
                 error) ||
        !cuda_ok(cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, ordinal), doing,
                 error))
        return false;
    metrics_set(metrics, "nominal_bytes_per_second", 2e3 * kilohertz * bits / 8);
    return true;
}

bool screen_cuda_prepare(screen_pass *pass, const problem *problem, size_t scratch_bytes,
                         device *device, metrics *metrics, error *error) {
    return screen_pass_prepare(pass, problem, scratch_bytes, device, error) &&
           (pass->effect != EFFECT_DISPLACEMENT ||
            raster_prepare(&pass->target, &pass->screen.mesh_view, device, error)) &&
           report_bandwidth(metrics, error);
}

struct tuned_pass {
    screen_pass pass;
    occlusion_plan plan;
    const relief_patch *relief;
};

static size_t scratch_bytes_for(const screen_params *params) {
    int width = params->camera.width, height = params->camera.height;
    if (params->effect == EFFECT_OCCLUSION)
        return occlusion_scratch_bytes(width, height);
    if (params->effect == EFFECT_SILHOUETTES)
        return silhouettes_scratch_bytes(width, height);
    return params->effect == EFFECT_SOFTENING ? sizeof(uint32_t) * width * height : 0;
}

static void *prepare(const problem *problem, device *device, metrics *metrics, error *error) {
    tuned_pass tuned = {};
    if (!screen_cuda_prepare(&tuned.pass, problem,
                             scratch_bytes_for((const screen_params *)problem->params), device,
                             metrics, error))
        return NULL;
    const screen_tables &tables = ((const screen_inputs *)problem->inputs)->tables;
    if (tuned.pass.effect == EFFECT_OCCLUSION && !occlusion_prepare(&tuned.plan, tables, error))
        return NULL;
    if (tuned.pass.effect == EFFECT_DISPLACEMENT &&
        !(tuned.relief = relief_upload(tables, device, error)))
        return NULL;
    return duplicate(&tuned, sizeof tuned);
}

static void launch(void *state, void *output, void *stream_handle) {
    const auto &[pass, plan, relief] = *(const tuned_pass *)state;
    cudaStream_t stream = (cudaStream_t)stream_handle;
    if (pass.effect == EFFECT_NORMALS)
        normals_enqueue(pass, (screen_normal *)output, stream);
    else if (pass.effect == EFFECT_OCCLUSION)
        occlusion_enqueue(pass, plan, (uint32_t *)output, stream);
    else if (pass.effect == EFFECT_DISPLACEMENT)
        displacement_enqueue(pass, relief, (unsigned long long *)output, stream);
    else if (pass.effect == EFFECT_SILHOUETTES)
        silhouettes_enqueue(pass, (uint32_t *)output, stream);
    else
        softening_enqueue(pass, (uint32_t *)output, stream);
}

extern "C" const variant_ops screen_tuned_ops = {
    .prepare = prepare, .launch = launch, .release = free};
