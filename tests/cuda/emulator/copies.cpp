/* Copies and fills. As in CUDA, only those that involve no pageable memory are asynchronous. */
#include "emulator.h"

#include <vector>

using namespace emulator;

static size_t extent(size_t pitch, size_t width, size_t height)
{
    return pitch * (height - 1) + width;
}

static void copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                      size_t height)
{
    for (size_t y = 0; y < height; y++)
        memcpy(static_cast<uint8_t *>(to) + y * to_pitch,
               static_cast<const uint8_t *>(from) + y * from_pitch, width);
}

static work_kind count_copy(cudaStream_t stream, cudaMemcpyKind direction, size_t bytes)
{
    const bool up = direction == cudaMemcpyHostToDevice, down = direction == cudaMemcpyDeviceToHost;
    const work_kind kind = up ? work_kind::upload : down ? work_kind::download : work_kind::copy;
    transfers &total = up ? counted.uploads : down ? counted.downloads : counted.copies;
    total.count += last_work(stream) != kind;
    total.bytes += bytes;
    return kind;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    const guard held(lock);
    if (!takes_work(stream))
        return cudaErrorInvalidResourceHandle;
    if (width == 0 || height == 0)
        return cudaSuccess;
    if (width > min(to_pitch, from_pitch) || max(to_pitch, from_pitch) > INT32_MAX)
        return cudaErrorInvalidPitchValue;
    const bool to_device = kind != cudaMemcpyDeviceToHost;
    const bool from_device = kind != cudaMemcpyHostToDevice;
    if (in_device_space(to) != to_device || in_device_space(from) != from_device)
        return cudaErrorInvalidMemcpyDirection;
    const size_t to_size = extent(to_pitch, width, height);
    const size_t from_size = extent(from_pitch, width, height);
    if ((to_device && !is_allocated(to, to_size)) ||
        (from_device && !is_allocated(from, from_size)))
        return cudaErrorInvalidValue;

    std::function<void()> work = [=] { copy_rows(to, to_pitch, from, from_pitch, width, height); };
    if (!from_device && !is_pinned(from, from_size)) {
        std::vector<uint8_t> staged(width * height);
        copy_rows(staged.data(), width, from, from_pitch, width, height);
        work = [=, staged = std::move(staged)] {
            copy_rows(to, to_pitch, staged.data(), width, width, height);
        };
    }
    if (!to_device && asked_to_fail("flipped-bit"))
        work = [=] {
            work();
            *static_cast<uint8_t *>(to) ^= 1;
        };
    enqueue(stream, std::move(work), count_copy(stream, kind, width * height));
    if (!to_device && !is_pinned(to, to_size))
        finish(stream);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    const guard held(lock);
    if (!takes_work(stream))
        return cudaErrorInvalidResourceHandle;
    if (width == 0 || height == 0)
        return cudaSuccess;
    if (width > pitch || !is_allocated(to, extent(pitch, width, height)))
        return cudaErrorInvalidValue;
    enqueue(stream, [=] {
        for (size_t y = 0; y < height; y++)
            memset(static_cast<uint8_t *>(to) + y * pitch, value, width);
    });
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    return cudaMemset2DAsync(to, size, value, size, 1, stream);
}
