/* What the emulator's files share. One lock guards all of its state, and device work runs under it
 * on whichever host thread waits. The functions here expect it held. */
#ifndef FOVEA_TESTS_EMULATOR_H
#define FOVEA_TESTS_EMULATOR_H

#include <cuda_runtime.h>

#include <mutex>

namespace emulator
{
constexpr int device_count = 2;
constexpr size_t guard_size = 65536; /* a multiple of any page size */
constexpr size_t shared_memory_limit = 48 << 10;

extern std::mutex lock;
using guard = std::lock_guard<std::mutex>;

/* devices.cpp */
extern thread_local int current_device;

/* faults.cpp */
[[noreturn]] __attribute__((format(printf, 1, 2))) void fail(const char *format, ...);
void explain_memory_faults();
bool asked_to_fail(const char *what);
bool fails_now(const char *what, uint64_t successes);

/* junk.cpp */
uint32_t random_below(uint32_t limit);
void fill_with_junk(void *memory, size_t size, uint32_t seed);
size_t changed_since_junk(const void *memory, size_t size, uint32_t seed);
bool is_junk(const uint8_t *memory, size_t begin, size_t end, uint32_t seed);

/* memory.cpp */
constexpr int no_device = -1;
void open_memory_of(int device); /* and close any other's */
bool in_device_space(const void *address);
bool is_allocated(const void *address, size_t size);
bool is_pinned(const void *address, size_t size);

/* streams.cpp */
enum class work_kind {
    other,
    upload,
    download,
    copy,
};
bool takes_work(cudaStream_t stream);
work_kind last_work(cudaStream_t stream);
void enqueue(cudaStream_t stream, std::function<void()> work, work_kind kind = work_kind::other);
void finish(cudaStream_t stream);

/* block.cpp */
extern thread_local bool in_kernel;
bool run_block(const std::function<void()> &body); /* says whether its threads ever met */

/* report.cpp. A thread's run of copies of one kind, as of an image's planes, counts as one. */
struct transfers {
    uint64_t count, bytes;
};
struct counters {
    transfers uploads, downloads, copies;
    uint64_t launches, allocations, releases, pinned_allocations;
};
extern counters counted;
} // namespace emulator

#endif
