/* Copies planes. Those to or from the host go through pinned buffers, since from pageable memory
 * the driver would make the caller wait for the stream's earlier work. */
#include "kernels/cuda/module_calls.cuh"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string.h>

namespace fv_cuda
{
namespace
{
/* One holds a 1080p frame of any format; what is larger goes in turns. */
constexpr size_t buffer_size = 8 << 20;
constexpr int most_buffers = 16;

struct buffer {
    uint8_t *bytes;
    cudaEvent_t unused; /* happens when the device is done with `bytes` */
    bool taken;
    uint64_t returned; /* when, counted in returns */
};

/* A device's pinned buffers, made as they are needed and kept. */
class staging
{
  public:
    /* The device may still be using it. */
    buffer &take()
    {
        std::unique_lock<std::mutex> held(lock);
        buffer *chosen;
        while (!(chosen = choose()))
            one_returned.wait(held);
        chosen->taken = true;
        return *chosen;
    }

    void give_back(buffer &used)
    {
        const std::lock_guard<std::mutex> held(lock);
        used.taken = false;
        used.returned = ++returns;
        one_returned.notify_one();
    }

  private:
    /* One that is unused, or else a new one, or else the one that has been busy for longest. */
    buffer *choose()
    {
        buffer *oldest = nullptr;
        for (buffer &one : buffers) {
            if (one.taken)
                continue;
            if (!one.bytes || cudaEventQuery(one.unused) == cudaSuccess)
                return &one;
            if (!oldest || one.returned < oldest->returned)
                oldest = &one;
        }
        return oldest;
    }

    std::mutex lock;
    std::condition_variable one_returned;
    buffer buffers[most_buffers] = {};
    uint64_t returns = 0;
};

staging stagings[most_devices];

const char *make_ready(buffer &taken)
{
    if (!taken.unused)
        FV_CUDA_TRY("create an event", cudaEventCreateWithFlags(&taken.unused, event_flags));
    if (!taken.bytes) {
        void *bytes;
        FV_CUDA_TRY("allocate pinned memory", cudaMallocHost(&bytes, buffer_size));
        taken.bytes = static_cast<uint8_t *>(bytes);
    }
    return explain("finish its work", cudaEventSynchronize(taken.unused));
}

size_t row_bytes(const fv_plane &plane)
{
    return size_t(plane.width) * plane.channels;
}

/* Rows that go together, or a part of one row that is longer than a buffer. */
struct piece {
    uint8_t *host, *device, *staged;
    ptrdiff_t host_stride, device_stride;
    size_t bytes, rows;
};

/* How far a transfer has got. */
struct cursor {
    const fv_plane *host, *device;
    int32_t planes_left;
    size_t x, y;

    /* Calls `visit` for each of the next pieces that fit in `bytes` together, and moves on. */
    template <typename Visit> const char *fill(uint8_t *bytes, Visit visit)
    {
        for (size_t used = 0; planes_left > 0;) {
            const size_t row = row_bytes(*host), height = row ? host->height : 0;
            if (y == height) {
                *this = {host + 1, device + 1, planes_left - 1, 0, 0};
                continue;
            }
            const size_t width = std::min(row - x, buffer_size), room = buffer_size - used;
            const size_t rows = std::min(width == row ? height - y : 1, room / width);
            if (rows == 0)
                break;
            FV_PASS_ON(visit(piece{host->data + ptrdiff_t(y) * host->stride + x,
                                   device->data + ptrdiff_t(y) * device->stride + x, bytes + used,
                                   host->stride, device->stride, width, rows}));
            used += width * rows;
            x = (x + width) % row;
            y += x == 0 ? rows : 0;
        }
        return nullptr;
    }
};

cudaError_t copy_rows(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from, ptrdiff_t from_stride,
                      size_t bytes, size_t rows, cudaMemcpyKind kind, cudaStream_t stream)
{
    if (rows == 1 || (to_stride == from_stride && size_t(to_stride) == bytes))
        return cudaMemcpyAsync(to, from, bytes * rows, kind, stream);
    return cudaMemcpy2DAsync(to, to_stride, from, from_stride, bytes, rows, kind, stream);
}

/* Also after a failure, since the pieces before it are on their way. */
const char *mark_use(buffer &used, cudaStream_t stream, const char *cause)
{
    const cudaError_t error = cudaEventRecord(used.unused, stream);
    return cause ? cause : explain("record an event", error);
}

const char *upload_some(cursor &at, buffer &through, cudaStream_t stream)
{
    const char *cause = at.fill(through.bytes, [stream](const piece &part) {
        for (size_t y = 0; y < part.rows; y++)
            memcpy(part.staged + y * part.bytes, part.host + ptrdiff_t(y) * part.host_stride,
                   part.bytes);
        return explain("copy to the GPU",
                       copy_rows(part.device, part.device_stride, part.staged, part.bytes,
                                 part.bytes, part.rows, cudaMemcpyHostToDevice, stream));
    });
    return mark_use(through, stream, cause);
}

const char *download_some(cursor &at, buffer &through, cudaStream_t stream)
{
    cursor again = at;
    const char *cause = at.fill(through.bytes, [stream](const piece &part) {
        return explain("copy from the GPU",
                       copy_rows(part.staged, part.bytes, part.device, part.device_stride,
                                 part.bytes, part.rows, cudaMemcpyDeviceToHost, stream));
    });
    FV_PASS_ON(mark_use(through, stream, cause));
    FV_CUDA_TRY("finish its work", cudaEventSynchronize(through.unused));
    return again.fill(through.bytes, [](const piece &part) -> const char * {
        for (size_t y = 0; y < part.rows; y++)
            memcpy(part.host + ptrdiff_t(y) * part.host_stride, part.staged + y * part.bytes,
                   part.bytes);
        return nullptr;
    });
}

const char *transfer(fv_gpu_queue queue, cursor at,
                     const char *(*move_some)(cursor &, buffer &, cudaStream_t))
{
    FV_PASS_ON(enter(queue.device));
    const char *cause = nullptr;
    while (at.planes_left > 0 && !cause) {
        buffer &through = stagings[queue.device].take();
        cause = make_ready(through);
        if (!cause)
            cause = move_some(at, through, stream_of(queue));
        stagings[queue.device].give_back(through);
    }
    return cause;
}
} // namespace

const char *upload(fv_gpu_queue queue, const fv_plane *from, const fv_plane *to, int32_t count)
{
    return transfer(queue, {from, to, count, 0, 0}, upload_some);
}

const char *download(fv_gpu_queue queue, const fv_plane *from, const fv_plane *to, int32_t count)
{
    return transfer(queue, {to, from, count, 0, 0}, download_some);
}

const char *copy(fv_gpu_queue queue, const fv_plane *from, const fv_plane *to, int32_t count)
{
    FV_PASS_ON(enter(queue.device));
    for (int32_t i = 0; i < count; i++)
        FV_CUDA_TRY("copy on the GPU", copy_rows(to[i].data, to[i].stride, from[i].data,
                                                 from[i].stride, row_bytes(from[i]), from[i].height,
                                                 cudaMemcpyDeviceToDevice, stream_of(queue)));
    return nullptr;
}
} // namespace fv_cuda
