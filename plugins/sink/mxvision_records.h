/* Parts of a packet as the records of mxVision's JSON. Each result is a new reference. */
#ifndef FOVEA_SINK_MXVISION_RECORDS_H
#define FOVEA_SINK_MXVISION_RECORDS_H

#include <fovea/plugin.h>

#include <jansson.h>

json_t *record_of_object(const fv_packet *packet, const fv_object *object);
json_t *record_of_text_object(const fv_object *object);
json_t *record_of_pose(const fv_object *object);
json_t *record_of_attribute(const fv_attribute *found);
json_t *record_of_class(const fv_attribute *found);
json_t *record_of_text(const fv_attribute *found);
json_t *record_of_tensors(const fv_inference *inference, bool with_data);

/* With a class for each pixel of the source image. */
FV_MUST_CHECK fv_status record_of_mask(const fv_packet *packet, json_t **record);

/* Of the current image, in BGR. */
FV_MUST_CHECK fv_status record_of_image(const fv_packet *packet, bool with_data, json_t **record);

#endif
