/* The types of metadata behind <fovea/outline.h>. */
#ifndef FOVEA_DATA_OUTLINE_H
#define FOVEA_DATA_OUTLINE_H

#include <fovea/meta.h>
#include <fovea/outline.h>

extern const fv_meta_type fv_corners_type, fv_mask_type;

/* A mask's RLE depends on its frame's size, which a type's `write_json` does not know. */
void fv_json_add_mask(fv_json *parent, fv_mask mask, int32_t width, int32_t height);

#endif
