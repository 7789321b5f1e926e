// The `cuda` variant: it draws the pieces, singly or in batches, or sums their counts and emits
// them.
#include "kernels/tessellation/cuda.cuh"

enum { PLAN_THREADS = 64 };

struct state {
    device_surface surface;
    bool to_mesh;
    batching batch;
    scan places; // one more than there are pieces, so that the last becomes the totals
    raster_target target;
};

static __global__ void __launch_bounds__(PLAN_THREADS)
    plan_pieces(const __grid_constant__ device_surface surface, unsigned long long *counts) {
    uint32_t piece = blockIdx.x * PLAN_THREADS + threadIdx.x;
    piece_plan plan = {};
    if (piece < surface.piece_count)
        surface.plans[piece] = plan = plan_piece(&surface.rules, surface.patches, piece);
    if (piece <= surface.piece_count)
        counts[piece] = (unsigned long long)plan.triangle_count << 32 | plan.vertex_count;
}

static void launch(void *opaque, void *output, void *opaque_stream) {
    state *self = (state *)opaque;
    cudaStream_t stream = (cudaStream_t)opaque_stream;
    if (self->to_mesh) {
        unsigned blocks = blocks_for(self->surface.piece_count + 1, PLAN_THREADS);
        plan_pieces<<<blocks, PLAN_THREADS, 0, stream>>>(self->surface, self->places.values);
        scan_enqueue(&self->places, stream);
        emit_enqueue(&self->surface, self->places.values, output, stream);
        return;
    }
    self->target.pixels = (unsigned long long *)output;
    if (self->batch.pieces)
        batches_enqueue(&self->surface, &self->batch, &self->target, stream);
    else
        draw_enqueue(&self->surface, &self->target, stream);
    raster_finish(&self->target, stream);
}

static bool upload(const tessellation_inputs *inputs, device_surface *to, device *device,
                   error *error) {
    const surface *from = &inputs->surface;
    *to = {NULL,
           from->map,
           inputs->rules,
           NULL,
           inputs->piece_count,
           largest_plan(inputs->rules, from->patches),
           device->info.processors};
    for (float *&plane : to->map.planes)
        if (plane && !(plane = (float *)device_upload(
                           device, "map", plane, from->map.texel_count * sizeof *plane, error)))
            return false;
    to->patches = (patch *)device_upload(device, "patches", from->patches,
                                         from->patch_count * sizeof(patch), error);
    return to->patches &&
           (to->plans = (piece_plan *)device_alloc(
                device, BUFFER_SCRATCH, "plans", inputs->piece_count * sizeof(piece_plan), error));
}

static bool prepare_image(state *self, const raster_view *view, device *device, error *error) {
    self->batch = batches_choose(&self->surface);
    return raster_prepare(&self->target, view, device, error) &&
           (self->batch.pieces ? batches_prepare(&self->surface, &self->batch, device, error)
                               : draw_prepare(&self->surface, error));
}

static void *prepare(const problem *problem, device *device, metrics *, error *error) {
    const tessellation_inputs *inputs = (const tessellation_inputs *)problem->inputs;
    state *self = (state *)allocate(1, sizeof *self);
    self->to_mesh = ((const tessellation_params *)problem->params)->output == OUTPUT_MESH;
    if (upload(inputs, &self->surface, device, error) &&
        (self->to_mesh ? scan_prepare(&self->places, inputs->piece_count + 1, device, error)
                       : prepare_image(self, &inputs->view, device, error)))
        return self;
    free(self);
    return NULL;
}

extern "C" const variant_ops tessellation_cuda_ops = {prepare, launch, NULL, free};
