/* The pictures that cards are tried on, and what is in them. */
#ifndef FOVEA_CLI_FIT_PICTURES_H
#define FOVEA_CLI_FIT_PICTURES_H

#include "measure/dataset.h"

#include <fovea-private/inspect.h>
#include <fovea/harness.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_harness, fv_harness_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_packet, fv_packet_free)

/* At most `most` pictures of a labelled set or a plain folder, with truths in pixels, in an order
 * in which any first few are spread over the set. Without labels, the bundled detectors give the
 * truths. */
fv_status pictures_load(const char *path, guint most, dataset_t **pictures, bool *labelled);

fv_status pictures_decode(const char *path, fv_image **image);

/* Has a harness of `boxes` read the tensors under the card of `model`. */
fv_status pictures_find_objects(fv_harness *boxes, const fv_image *image,
                                const fv_inference *inference, const fv_model *model,
                                fv_packet **packet);

struct annotation annotation_of(const fv_object *object, guint picture);

#endif
