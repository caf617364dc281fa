/* What the parts of the check share, and the cases need not know. */
#ifndef FOVEA_TESTS_KERNELS_HARNESS_H
#define FOVEA_TESTS_KERNELS_HARNESS_H

#include "check.h"

enum {
    MAX_BUFFERS = 256,
    EXIT_SKIPPED = 77,
};

struct buffer {
    uint8_t *mapping, *data;
    size_t mapping_size, size;
    bool output;
};

/* cases.c: the buffers of the case in hand. */
extern struct buffer buffers[MAX_BUFFERS];
extern int buffer_count;

/* For a GPU, some cases are large, and some have planes aligned as a pool's are. */
void begin_case(uint64_t seed, bool for_gpu);
void end_case(void);

/* A copy for the caller to free. */
uint8_t *snapshot(const void *bytes, size_t size);

/* gpu.c. Gives the words for what the module runs on, or exits: as skipped if there is no GPU. */
const char *open_gpu(const char *module_path);
void close_gpu(void);

/* Each moves the buffers to the device, runs there and moves them back, or prints what failed. */
bool run_on_gpu(enum fv_kernel_id kernel, const void *job, size_t job_size, int32_t rows);
bool run_batch_on_gpu(const struct fv_to_tensor_job *jobs, int32_t count);

#endif
