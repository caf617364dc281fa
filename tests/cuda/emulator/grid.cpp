/* A launch: its limits, its blocks in a varying order, and their shared memory. */
#include "emulator.h"

#include <numeric>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

uint3 blockIdx;
dim3 blockDim, gridDim;

extern "C" uint8_t fv_static_shared_begin[], fv_static_shared_end[];

namespace emulator
{
uint8_t *dynamic_shared;

constexpr size_t parameter_limit = 4096;

static uint64_t volume(dim3 size)
{
    return uint64_t(size.x) * size.y * size.z;
}

static bool within_limits(dim3 grid, dim3 block)
{
    return volume(grid) > 0 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535 &&
           volume(block) > 0 && volume(block) <= 1024 && block.z <= 64;
}

/* It ends at a page that can't be touched, as nearly as its alignment lets it. */
static uint8_t *place_dynamic_shared(size_t size)
{
    static uint8_t *end;
    if (!end) {
        void *pages = mmap(nullptr, 3 * guard_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        end = static_cast<uint8_t *>(pages) + 2 * guard_size;
        if (pages == MAP_FAILED ||
            mprotect(end - guard_size, guard_size, PROT_READ | PROT_WRITE) != 0)
            fail("the system has no room for shared memory");
    }
    uint8_t *data = end - (size + 15) / 16 * 16;
    ASAN_POISON_MEMORY_REGION(end - guard_size, guard_size);
    ASAN_UNPOISON_MEMORY_REGION(data, size);
    return data;
}

/* Forwards, backwards, or in leaps that still reach each of `count`. */
static uint64_t random_step(uint64_t count)
{
    const uint32_t kind = random_below(3);
    uint64_t step = kind == 0 ? 1 : kind == 1 ? count - 1 : random_below(count);
    while (std::gcd(step, count) != 1)
        step++;
    return step;
}

static void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread)
{
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    const size_t dynamic_size = config.dynamicSmemBytes;
    const size_t static_size = fv_static_shared_end - fv_static_shared_begin;
    dynamic_shared = place_dynamic_shared(dynamic_size);

    const uint64_t count = volume(gridDim), step = random_step(count);
    uint64_t block = step == 1 ? 0 : count - 1;
    bool shares = dynamic_size > 0;
    for (uint64_t i = 0; i < count; i++, block = (block + step) % count) {
        const uint32_t seed = random_below(UINT32_MAX);
        if (i == 0 || shares) {
            fill_with_junk(fv_static_shared_begin, static_size, seed);
            fill_with_junk(dynamic_shared, (dynamic_size + 3) / 4 * 4, seed);
        }
        blockIdx = make_uint3(block % gridDim.x, block / gridDim.x % gridDim.y,
                              block / gridDim.x / gridDim.y);
        shares |= run_block(thread);
        if (i > 0)
            continue;
        /* Which of all the static variables are this kernel's shows only by what it writes. */
        const size_t static_used = changed_since_junk(fv_static_shared_begin, static_size, seed);
        if (static_used + dynamic_size > shared_memory_limit)
            fail("a block uses more than %zu bytes of shared memory", shared_memory_limit);
        shares |= static_used > 0;
    }
}

/* No page protection can keep a kernel from the host's memory, so its parameters are searched.
 * Pairs of small numbers are no addresses, though they may look like those of ASan's own pages. */
void refuse_host_pointers(const void *parameter, size_t size)
{
    const guard held(lock);
    const uintptr_t page = sysconf(_SC_PAGESIZE);
    for (size_t offset = 0; offset + sizeof(uintptr_t) <= size; offset += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, static_cast<const uint8_t *>(parameter) + offset, sizeof word);
        void *address = reinterpret_cast<void *>(word);
        if (word >> 46 == 0 || word >> 48 != 0 || uint32_t(word) <= UINT16_MAX ||
            in_device_space(address) || is_pinned(address, 1))
            continue;
        unsigned char resident;
        if (mincore(reinterpret_cast<void *>(word / page * page), 1, &resident) == 0)
            fail("a kernel was given the host's address %p, at byte %zu of a parameter of %zu",
                 address, offset, size);
    }
}

cudaError_t launch(const cudaLaunchConfig_t &config, size_t parameter_bytes,
                   std::function<void()> thread)
{
    const guard held(lock);
    if (!takes_work(config.stream))
        return cudaErrorInvalidResourceHandle;
    if (!within_limits(config.gridDim, config.blockDim))
        return cudaErrorInvalidConfiguration;
    if (config.dynamicSmemBytes > shared_memory_limit || parameter_bytes > parameter_limit)
        return cudaErrorInvalidValue;
    if (fails_now("launch", counted.launches))
        return cudaErrorLaunchFailure;
    enqueue(config.stream, [config, thread = std::move(thread)] { run_grid(config, thread); });
    counted.launches++;
    return cudaSuccess;
}
} // namespace emulator
