/* Large buffers, recycled, so that a steady stream asks the system for none. */
#ifndef FOVEA_DATA_POOL_H
#define FOVEA_DATA_POOL_H

#include <stddef.h>
#include <stdint.h>

#define FV_POOL_ALIGNMENT 64

/* Aligned memory with undefined content, or NULL if there is none. */
void *fv_pool_take(size_t size);
void fv_pool_give_back(void *memory);

/* How many buffers have come from the system so far. */
uint64_t fv_pool_allocations(void);

#endif
