/* Checks every variant of every kernel against its definition in C, on seeded random jobs. */
#ifndef FOVEA_TESTS_KERNELS_CHECK_H
#define FOVEA_TESTS_KERNELS_CHECK_H

#include "kernels/table/table.h"

/* A random number from `low` to `high`, both included. */
int32_t check_random(int32_t low, int32_t high);

/* A number from 1 to `most`; small ones and those near a vector's width are common. */
int32_t check_count(int32_t most);

/* The same for a width or height, which in a GPU's large cases is up to five times `most`. In a
 * few others, one size is up to the longest that there can be, and the rest are small. */
int32_t check_size(int32_t most);

/* A plane of random bytes, or of long runs and extremes, with an odd stride and address, or for a
 * GPU sometimes aligned ones. One of its ends is at a page that can't be read. It lasts until the
 * end of the case. */
fv_plane check_input(int32_t width, int32_t height, int32_t channels);

/* The same, for a plane that the kernel writes: it is compared, with the gaps between its rows. */
fv_plane check_output(int32_t width, int32_t height, int32_t channels);

/* Zeroed, aligned memory that the kernel reads, or writes and that is compared. */
void *check_input_memory(size_t size);
void *check_output_memory(size_t size);

/* Runs the definition, and then the variant in random bands from the same starting bytes, and
 * compares the outputs. Each `check_NAME` below builds one random job and calls this once. */
void check_job(const void *job, int32_t rows);

/* The same for a GPU's one launch of several fused passes, which `check_to_tensors` builds. */
void check_batch(const struct fv_to_tensor_job *jobs, int32_t count);
void check_to_tensors(void);

#define DECLARE_CHECK(kernel) void check_##kernel(void);
FV_ALL_KERNELS(DECLARE_CHECK)
#undef DECLARE_CHECK

#endif
