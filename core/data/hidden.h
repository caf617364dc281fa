/* What steps such as `blur` have hidden in a frame. `marks` is what fv_hidden_marks() gave. */
#ifndef FOVEA_DATA_HIDDEN_H
#define FOVEA_DATA_HIDDEN_H

#include <fovea/image.h>

#include <glib.h>

/* Adds to a packet's metadata, as fv_packet_mark_hidden(). */
void fv_hidden_mark(GPtrArray **metadata, const fv_rect *rects, size_t count, const fv_image *mask);

/* References, in an array for the caller to release; NULL if no step hides anything. */
GPtrArray *fv_hidden_marks(const GPtrArray *metadata);

bool fv_hides_point(const GPtrArray *marks, fv_point point);

/* That share of it or more. */
bool fv_hides_box(const GPtrArray *marks, fv_box box, float share);

/* Sets each pixel that the box touches to 0. */
void fv_mask_erase(const fv_plane *mask, fv_box box);

/* A new reference to a mask like this one, but 0 wherever the frame is hidden; or NULL. */
fv_image *fv_mask_without_hidden(const GPtrArray *marks, const fv_image *mask,
                                 const fv_transform *to_source);

#endif
