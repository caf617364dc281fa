/* What a COCO file says of one object, apart from ids. */
#ifndef FOVEA_PLUGINS_SINK_COCO_FIELDS_H
#define FOVEA_PLUGINS_SINK_COCO_FIELDS_H

#include <fovea/packet.h>

#include <jansson.h>

/* Of its annotation; NULL if its numbers are not finite. A keypoint has a score in a list of
 * `results`, and a visibility in a data set. */
json_t *coco_annotation_fields(const fv_object *object, const fv_image_info *frame, bool results);

/* Of its category: `keypoints` and `skeleton`, or NULL if it has no keypoints. */
json_t *coco_category_fields(const fv_object *object);

#endif
