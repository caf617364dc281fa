/* The library through which fused_pass.py times the fused pass. */
#include "card.cuh"
#include "kernels/cuda/kernels.cuh"

/* NV12 frames, in BT.601 of limited range, become the top of square NCHW float tensors of RGB. */
struct request {
    const uint8_t *frames; /* these two are the host's, with no gaps */
    float *tensors;
    int32_t count, width, height;
    int32_t side, fitted_height, pad;
    float mean[3], std[3];
    int32_t turns;
    double seconds; /* the answer: for one batch, without the transfers */
};

static fv_to_tensor_job job_for(const request &asked, uint8_t *frame, uint8_t *tensor)
{
    const int32_t width = asked.width, height = asked.height;
    fv_to_tensor_job job = {};
    job.source.info = {FV_NV12, width, height, FV_BT601, FV_RANGE_LIMITED};
    job.source.planes[0] = {frame, width, width, height, 1};
    job.source.planes[1] = {frame + width * height, width, width / 2, height / 2, 2};
    job.crop = {0, 0, width, height};
    job.target = {0, 0, asked.side, asked.fitted_height};
    job.color = FV_RGB;
    job.tensor = tensor;
    job.width = job.height = asked.side;
    job.layout = FV_NCHW;
    job.element_size = sizeof(float);
    for (int32_t c = 0; c < 3; c++) {
        job.pad[c] = (uint8_t)asked.pad;
        job.mean[c] = asked.mean[c];
        job.std[c] = asked.std[c];
    }
    return job;
}

static void run(request &asked)
{
    const size_t frame_size = (size_t)asked.width * asked.height * 3 / 2;
    const size_t tensor_size = sizeof(float) * 3 * asked.side * asked.side;
    card gpu;
    uint8_t *frames = gpu.take(frame_size * asked.count);
    uint8_t *tensors = gpu.take(tensor_size * asked.count);
    std::vector<fv_to_tensor_job> jobs(asked.count);
    for (int32_t i = 0; i < asked.count; i++)
        jobs[i] = job_for(asked, frames + i * frame_size, tensors + i * tensor_size);

    check(cudaMemcpyAsync(frames, asked.frames, frame_size * asked.count, cudaMemcpyHostToDevice,
                          gpu.stream));
    asked.seconds = gpu.time(asked.turns, [&](int32_t) {
        return fv_launch_to_tensors(jobs.data(), asked.count, gpu.stream);
    });
    check(cudaMemcpyAsync(asked.tensors, tensors, tensor_size * asked.count, cudaMemcpyDeviceToHost,
                          gpu.stream));
    check(cudaStreamSynchronize(gpu.stream));
}

extern "C" {

FV_API bool is_emulated()
{
    return EMULATED;
}

FV_API const char *reason_for_no_gpu()
{
    return why_no_gpu();
}

/* Returns NULL, or the cause of its failure. */
FV_API const char *time_fused_pass(request *asked)
{
    static std::string cause;
    try {
        run(*asked);
        return nullptr;
    } catch (const std::exception &error) {
        cause = error.what();
        return cause.c_str();
    }
}
}
