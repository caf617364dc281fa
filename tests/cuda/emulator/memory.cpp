/* Device and pinned memory.
 *
 * Each device allocation has pages of its own, with unusable ones around them, in an address range
 * that is gone through in a circle so that freed addresses stay unusable for long. The pages can be
 * touched only while their device works, and only between the allocation and the release as their
 * streams reach them. What the allocation leaves of its pages is junk that must stay as it is. */
#include "emulator.h"

#include <map>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace emulator;

struct emulated_pool {
    int device;
};

namespace
{
constexpr size_t space_size = size_t(64) << 30, largest_allocation = size_t(8) << 30;
constexpr size_t alignment = 256;
constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct allocation {
    uint8_t *pages, *data;
    size_t pages_size, size;
    int device;
    bool usable, released;
};

uint8_t *space, *next_pages;
int open_device = no_device;
emulated_pool pools[device_count] = {{0}, {1}};

/* By their first page and first byte. Never destroyed, as other threads may be calling at exit. */
auto &allocations = *new std::map<const uint8_t *, allocation>;
auto &pinned = *new std::map<const uint8_t *, size_t>;

size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

template <typename Map> typename Map::pointer last_not_after(Map &map, const void *address)
{
    auto after = map.upper_bound(static_cast<const uint8_t *>(address));
    return after == map.begin() ? nullptr : &*--after;
}

bool contains(const uint8_t *first, size_t first_size, const void *address, size_t size)
{
    const size_t offset = uintptr_t(address) - uintptr_t(first);
    return offset <= first_size && size <= first_size - offset;
}

void protect(const allocation &memory, int access)
{
    if (mprotect(memory.pages, memory.pages_size, access) != 0)
        fail("the system has no room for more device memory");
}

uint8_t *find_pages(size_t size)
{
    if (!space) {
        void *reserved = mmap(nullptr, space_size, PROT_NONE, anonymous, -1, 0);
        if (reserved == MAP_FAILED)
            return nullptr;
        next_pages = space = static_cast<uint8_t *>(reserved);
        explain_memory_faults();
    }
    for (int laps = 0; laps < 2;) {
        uint8_t *pages = next_pages + guard_size, *end = pages + size + guard_size;
        const auto *other = last_not_after(allocations, end);
        if (end > space + space_size) {
            next_pages = space;
            laps++;
        } else if (other && other->first + other->second.pages_size > next_pages) {
            next_pages = other->second.pages + other->second.pages_size;
        } else {
            next_pages = pages + size;
            return pages;
        }
    }
    return nullptr;
}

uint32_t junk_seed(const allocation &memory)
{
    return uint32_t((memory.pages - space) >> 12) * 2654435761u;
}

void begin_use(allocation &memory)
{
    memory.usable = true;
    protect(memory, PROT_READ | PROT_WRITE);
    fill_with_junk(memory.pages, memory.pages_size, junk_seed(memory));
    ASAN_POISON_MEMORY_REGION(memory.pages, memory.pages_size);
    ASAN_UNPOISON_MEMORY_REGION(memory.data, memory.size);
}

void end_use(const allocation &memory)
{
    if (!memory.usable)
        fail("%p was freed on a stream that had not waited for its allocation", memory.data);
    ASAN_UNPOISON_MEMORY_REGION(memory.pages, memory.pages_size);
    const uint32_t seed = junk_seed(memory);
    if (!is_junk(memory.pages, 0, memory.data - memory.pages, seed) ||
        !is_junk(memory.pages, memory.data + memory.size - memory.pages, memory.pages_size, seed))
        fail("something wrote out of bounds of the %zu bytes at %p", memory.size, memory.data);
    if (mmap(memory.pages, memory.pages_size, PROT_NONE, anonymous | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        fail("the system would not take device memory back");
    const uint8_t *pages = memory.pages;
    allocations.erase(pages);
}
} // namespace

void emulator::open_memory_of(int device)
{
    if (device == open_device)
        return;
    for (const auto &[pages, memory] : allocations) {
        if (memory.usable && (memory.device == device || memory.device == open_device))
            protect(memory, memory.device == device ? PROT_READ | PROT_WRITE : PROT_NONE);
    }
    open_device = device;
}

bool emulator::in_device_space(const void *address)
{
    return space && contains(space, space_size, address, 1);
}

bool emulator::is_allocated(const void *address, size_t size)
{
    const auto *found = last_not_after(allocations, address);
    return found && !found->second.released &&
           contains(found->second.data, found->second.size, address, size);
}

bool emulator::is_pinned(const void *address, size_t size)
{
    const auto *found = last_not_after(pinned, address);
    return found && contains(found->first, found->second, address, size);
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties)
{
    if (properties->allocType != cudaMemAllocationTypePinned ||
        properties->location.type != cudaMemLocationTypeDevice || properties->location.id < 0 ||
        properties->location.id >= device_count)
        return cudaErrorInvalidValue;
    *pool = &pools[properties->location.id];
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    return pool ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void *value)
{
    return pool && value ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t size, cudaMemPool_t pool,
                                    cudaStream_t stream)
{
    const guard held(lock);
    if (!takes_work(stream) || !pool || pool->device != current_device)
        return cudaErrorInvalidResourceHandle;
    if (size == 0)
        return cudaErrorInvalidValue;
    if (size > largest_allocation || fails_now("allocate", counted.allocations))
        return cudaErrorMemoryAllocation;
    const size_t pages_size = round_up(size, sysconf(_SC_PAGESIZE));
    uint8_t *pages = find_pages(pages_size);
    if (!pages)
        return cudaErrorMemoryAllocation;
    uint8_t *data = pages + pages_size - round_up(size, alignment);
    allocation &created = allocations[pages];
    created = {pages, data, pages_size, size, current_device, false, false};
    enqueue(stream, [&created] { begin_use(created); });
    counted.allocations++;
    *memory = data;
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **memory, size_t size, cudaStream_t stream)
{
    return cudaMallocFromPoolAsync(memory, size, &pools[current_device], stream);
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream)
{
    const guard held(lock);
    if (!takes_work(stream))
        return cudaErrorInvalidResourceHandle;
    auto *found = last_not_after(allocations, memory);
    if (!found || found->second.data != memory || found->second.released ||
        found->second.device != current_device)
        return cudaErrorInvalidValue;
    found->second.released = true;
    enqueue(stream, [found] { end_use(found->second); });
    counted.releases++;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t size)
{
    const guard held(lock);
    *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, anonymous, -1, 0);
    if (*memory == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    pinned[static_cast<uint8_t *>(*memory)] = size;
    counted.pinned_allocations++;
    return cudaSuccess;
}
