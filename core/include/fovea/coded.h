/* A source's video as it was coded, for steps that record it without encoding it again. */
#ifndef FOVEA_CODED_H
#define FOVEA_CODED_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* For `check`: asks the source for it. Gives NULL, or the name of a step that stands in the way:
 * one with FV_REPLACES_SOURCE on any branch, or an earlier one that may change the image. The
 * latter is none for a step that records the source image, and not the current one. Later calls
 * give the same answer. */
FV_API const char *fv_node_want_coded(fv_node *node, bool of_source);

/* For a source: whether a step has asked for it or may yet, with nothing in the way. */
FV_API bool fv_node_coded_is_wanted(const fv_node *node);

/* For a source, once it has set the image: adds a copy of `value`, which holds what it has read
 * since the frame before. Of `type`, only the name, the size, `own` and `clear` count. */
FV_API FV_MUST_CHECK fv_status fv_packet_add_coded(fv_packet *packet, const fv_meta_type *type,
                                                   const void *value);

/* NULL past the end. The frame's own comes last, after those of up to 512 frames that a live
 * stream dropped before it. There is none unless the current image is the source's own. */
FV_API const void *fv_packet_coded(const fv_packet *packet, const fv_meta_type *type, size_t index);

FV_END_DECLS

#endif
