/* Whether a GPU's kernels give the bytes of the CPU's. */
#ifndef FOVEA_KERNELS_SELF_TEST_H
#define FOVEA_KERNELS_SELF_TEST_H

#include "data/queue.h"

/* FV_BAD_DATA if a result is wrong, and FV_FAILED if there is none. Unless NULL, `timings` gets
 * each operation's name and milliseconds. */
FV_MUST_CHECK fv_status fv_kernels_self_test(fv_queue *queue, GString *timings);

#endif
