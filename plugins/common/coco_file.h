/* A COCO label file, and which of its images a frame is. */
#ifndef FOVEA_COMMON_COCO_FILE_H
#define FOVEA_COMMON_COCO_FILE_H

#include <fovea/packet.h>

#include <jansson.h>

/* It has images and categories. The caller owns `*labels`. */
FV_MUST_CHECK fv_status coco_file_load(const char *path, json_t **labels);

/* A new map of its images' ids, for coco_find_image(). */
json_t *coco_index_images(const json_t *labels);

/* Gives a new reference to the id of the image with this path, or with the longest ending of it.
 * `file` is for messages. */
FV_MUST_CHECK fv_status coco_find_image(const json_t *index, const char *file, const char *path,
                                        json_t **id);

/* A video's frames are named as `write_images` names them with "{frame}.jpg". */
char *coco_path_of(const fv_frame *frame);

#endif
