#ifndef SOLARIZE_H
#define SOLARIZE_H

#include <fovea/device.h>

FV_BEGIN_DECLS

/* Puts the work on the queue, and does not wait for it. */
fv_status solarize_on_gpu(fv_queue *queue, fv_plane plane, int32_t level);

FV_END_DECLS

#endif
