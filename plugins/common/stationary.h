/* The mark that `track` gives an object that keeps its place. */
#ifndef FOVEA_COMMON_STATIONARY_H
#define FOVEA_COMMON_STATIONARY_H

#include <fovea/meta.h>

fv_status mark_stationary(fv_object *object);
bool is_stationary(const fv_object *object);

#endif
