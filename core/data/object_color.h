#ifndef FOVEA_DATA_OBJECT_COLOR_H
#define FOVEA_DATA_OBJECT_COLOR_H

#include <fovea/meta.h>

/* The one that is set for a label of its, or else that of their meaning, or else of its class. */
uint32_t fv_object_color_with(const fv_object *object, const fv_display_options *options);

#endif
