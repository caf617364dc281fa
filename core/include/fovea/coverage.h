/* What the detectors found in a frame, and where they did not look: for a step that hides things,
 * whatever the steps between have made of the objects. A packet keeps this record only in a stream
 * that has a step with FV_REPLACES_SOURCE. */
#ifndef FOVEA_COVERAGE_H
#define FOVEA_COVERAGE_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* An object as its detector gave it. */
typedef struct fv_detection {
    const char *label;
    fv_box box;
    uint32_t object; /* its id, or 0 if it never was one */
} fv_detection;

/* NULL past the end. */
FV_API const fv_detection *fv_packet_detection(const fv_packet *packet, size_t index);

/* For a step that makes FV_OBJECTS: something that it found and leaves out of the results, as when
 * there are too many. Core records its objects by itself. */
FV_API void fv_packet_add_detection(fv_packet *packet, const char *label, fv_box box);

/* The detectors before a step. Any number of threads may use it. */
typedef struct fv_coverage fv_coverage;

/* For `start`. `labels` are those that matter, or none for all that the detectors know. */
FV_API fv_coverage *fv_coverage_new(const fv_node *node, fv_texts labels);
FV_API void fv_coverage_free(fv_coverage *coverage);

/* Where in the source image an object with one of the labels could be, unseen by any detector that
 * knows that label. `*mask` is NULL if nowhere. Otherwise it is FV_GRAY8, with a pixel for each 2x2
 * of the source image, which is 1 there and 0 elsewhere. */
FV_API FV_MUST_CHECK fv_status fv_coverage_gaps(const fv_coverage *coverage,
                                                const fv_packet *packet, fv_image **mask);

/* Tells what a step has hidden in the source image, so that nothing is drawn there which would show
 * it again. `mask` may be NULL, or is as that of fv_coverage_gaps(). */
FV_API void fv_packet_mark_hidden(fv_packet *packet, const fv_rect *rects, size_t count,
                                  const fv_image *mask);

/* For `check`: as it is set, the step makes an image of the tensors that it reads, so they may not
 * be from before a step that hides things. One that makes FV_IMAGE need not say so. */
FV_API void fv_node_show_tensors(fv_node *node);

FV_END_DECLS

#endif
