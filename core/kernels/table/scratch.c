#include "kernels/table/kernel.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

static pthread_key_t owner;
static _Thread_local void *memory;
static _Thread_local size_t capacity;

static void create_owner(void)
{
    pthread_key_create(&owner, free);
}

void *fv_scratch(size_t size)
{
    if (size > capacity) {
        static pthread_once_t once = PTHREAD_ONCE_INIT;
        pthread_once(&once, create_owner);
        free(memory);
        capacity = (size + 4095) & ~(size_t)4095;
        memory = aligned_alloc(64, capacity);
        /* As with GLib's small allocations: the limits on images keep this to a few rows. */
        if (!memory)
            abort();
        pthread_setspecific(owner, memory);
    }
    ASAN_POISON_MEMORY_REGION(memory, capacity);
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}
