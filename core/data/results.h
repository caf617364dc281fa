
/* The kinds of result that core defines, each a type of metadata as a plugin's own would be. */
#ifndef FOVEA_DATA_RESULTS_H
#define FOVEA_DATA_RESULTS_H

#include "data/meta.h"

#include <fovea/outline.h>

struct fv_keypoints {
    const fv_keypoint *points;
    size_t count;
    const fv_limb *limbs;
    size_t limb_count;
};

/* An object's, */
extern const fv_meta_type fv_attribute_type, fv_keypoints_type;

/* and a frame's. */
extern const fv_meta_type fv_class_type, fv_class_map_type, fv_shape_type, fv_payload_type;
extern const fv_meta_type fv_event_type;

/* The keys `label`, `class` and `score`. */
void fv_json_add_class(fv_json *map, const char *label, int32_t class_id, float score);

/* Adds the words that show an attribute to a caption. */
void fv_caption_add_attribute(GString *caption, const fv_attribute *attribute);
void fv_caption_add_number(GString *caption, const char *format, double number);

#endif
