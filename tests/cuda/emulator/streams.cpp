/* Streams and events. Work runs as late as it may, which is when a missing wait hurts most. */
#include "emulator.h"

#include <deque>
#include <map>
#include <memory>
#include <thread>

using namespace emulator;

struct emulated_stream {
    int device = current_device;
    std::deque<std::function<void()>> waiting;
    uint64_t queued = 0, done = 0;
    std::map<std::thread::id, work_kind> last; /* each host thread's, as theirs interleave */
};

struct emulated_event {
    int device = current_device;
    std::shared_ptr<emulated_stream> stream; /* none until it is recorded */
    uint64_t position = 0;
    bool timed = false;
};

/* A driver's queue is bounded too, and makes the host wait when it is full. */
constexpr size_t most_waiting = 1024;

/* Never destroyed, as other threads may still be calling at exit. */
static auto &streams = *new std::map<cudaStream_t, std::shared_ptr<emulated_stream>>;
static auto &events = *new std::map<cudaEvent_t, std::unique_ptr<emulated_event>>;

static bool has_happened(const emulated_event &event)
{
    return !event.stream || event.stream->done >= event.position;
}

static void run_until(emulated_stream *stream, uint64_t position)
{
    while (stream && stream->done < position) {
        open_memory_of(stream->device);
        stream->waiting.front()();
        stream->waiting.pop_front();
        stream->done++;
    }
}

static void wait_until(emulated_stream *stream, uint64_t position)
{
    run_until(stream, position);
    open_memory_of(no_device);
}

bool emulator::takes_work(cudaStream_t stream)
{
    return streams.count(stream) && stream->device == current_device;
}

work_kind emulator::last_work(cudaStream_t stream)
{
    return stream->last[std::this_thread::get_id()];
}

void emulator::enqueue(cudaStream_t stream, std::function<void()> work, work_kind kind)
{
    if (stream->waiting.size() == most_waiting)
        wait_until(stream, stream->done + most_waiting / 2);
    stream->waiting.push_back(std::move(work));
    stream->queued++;
    stream->last[std::this_thread::get_id()] = kind;
}

void emulator::finish(cudaStream_t stream)
{
    wait_until(stream, stream->queued);
    stream->last[std::this_thread::get_id()] = work_kind::other;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    const guard held(lock);
    if (flags != cudaStreamNonBlocking)
        return cudaErrorInvalidValue;
    const auto created = std::make_shared<emulated_stream>();
    *stream = created.get();
    streams[*stream] = created;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const guard held(lock);
    if (!takes_work(stream))
        return cudaErrorInvalidResourceHandle;
    finish(stream);
    streams.erase(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    const guard held(lock);
    if (!streams.count(stream))
        return cudaErrorInvalidResourceHandle;
    finish(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
    const guard held(lock);
    if (!takes_work(stream) || !events.count(event))
        return cudaErrorInvalidResourceHandle;
    enqueue(stream, [recorded = *event] { run_until(recorded.stream.get(), recorded.position); });
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    const guard held(lock);
    *event = new emulated_event;
    (*event)->timed = !(flags & cudaEventDisableTiming);
    events[*event].reset(*event);
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    const guard held(lock);
    return events.erase(event) ? cudaSuccess : cudaErrorInvalidResourceHandle;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    const guard held(lock);
    if (!takes_work(stream) || !events.count(event) || event->device != stream->device)
        return cudaErrorInvalidResourceHandle;
    event->stream = streams[stream];
    event->position = stream->queued;
    stream->last[std::this_thread::get_id()] = work_kind::other;
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    const guard held(lock);
    if (!events.count(event))
        return cudaErrorInvalidResourceHandle;
    return has_happened(*event) ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    const guard held(lock);
    if (!events.count(event))
        return cudaErrorInvalidResourceHandle;
    wait_until(event->stream.get(), event->position);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop)
{
    const guard held(lock);
    for (cudaEvent_t event : {start, stop}) {
        if (!events.count(event) || !event->timed || !event->stream)
            return cudaErrorInvalidResourceHandle;
        if (!has_happened(*event))
            return cudaErrorNotReady;
    }
    *milliseconds = 1;
    return cudaSuccess;
}
