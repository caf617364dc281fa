#include "data/pool.h"

#include <glib.h>
#include <sanitizer/asan_interface.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_IDLE_BUFFERS = 64,
    MAX_IDLE_BYTES = 256 << 20,
};

/* Sits in the FV_POOL_ALIGNMENT bytes before each buffer. */
struct header {
    GList link;
    size_t capacity;
};

static GMutex lock;
static GQueue idle; /* the most recently used first, as it is likeliest to be in cache */
static size_t idle_bytes;
static atomic_uint_fast64_t allocations;

/* Eight sizes to each doubling, so that pictures of nearly the same size share buffers. */
static size_t capacity_for(size_t size)
{
    const size_t step = MAX((size_t)FV_POOL_ALIGNMENT, ((size_t)1 << g_bit_storage(size)) / 16);
    return (size + step - 1) / step * step;
}

static struct header *unlink_idle(GList *link)
{
    struct header *header = link->data;
    g_queue_unlink(&idle, link);
    idle_bytes -= header->capacity;
    return header;
}

static struct header *take_idle(size_t capacity)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    for (GList *link = idle.head; link; link = link->next) {
        if (((struct header *)link->data)->capacity == capacity)
            return unlink_idle(link);
    }
    return NULL;
}

void *fv_pool_take(size_t size)
{
    const size_t capacity = capacity_for(size);
    struct header *header = take_idle(capacity);
    if (!header) {
        header = aligned_alloc(FV_POOL_ALIGNMENT, FV_POOL_ALIGNMENT + capacity);
        if (!header)
            return NULL;
        *header = (struct header){.link.data = header, .capacity = capacity};
        allocations++;
    }
    char *memory = (char *)header + FV_POOL_ALIGNMENT;
    ASAN_POISON_MEMORY_REGION(memory, capacity);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void fv_pool_give_back(void *memory)
{
    if (!memory)
        return;
    struct header *header = (struct header *)((char *)memory - FV_POOL_ALIGNMENT);
    ASAN_POISON_MEMORY_REGION(memory, header->capacity);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_queue_push_head_link(&idle, &header->link);
    idle_bytes += header->capacity;
    while (idle.length > MAX_IDLE_BUFFERS || idle_bytes > MAX_IDLE_BYTES)
        free(unlink_idle(idle.tail));
}

uint64_t fv_pool_allocations(void)
{
    return allocations;
}
