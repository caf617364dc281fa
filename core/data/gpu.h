/* The GPUs of this machine, through the CUDA module. */
#ifndef FOVEA_DATA_GPU_H
#define FOVEA_DATA_GPU_H

#include "data/gpu_module.h"

#include <fovea/device.h>

/* Loads the module when first called. Fails with the reason unless GPU `device` can be used. */
FV_MUST_CHECK fv_status fv_gpu_find(int32_t device, const struct fv_gpu_module **module);

/* 0 leaves the reason in fv_error_message(). */
int32_t fv_gpu_count(void);

/* Whether that is because the machine has no driver or no card, and not because of a fault. */
bool fv_gpu_absent(void);
bool fv_gpu_has_driver(void);

FV_MUST_CHECK fv_status fv_gpu_describe(int32_t device, struct fv_gpu_properties *properties);

/* As engines are told it, for g_free(): its name and compute capability. */
FV_MUST_CHECK fv_status fv_gpu_name(int32_t device, char **name);

#endif
