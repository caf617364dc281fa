/* Where a detector with `attention` looked. It answers for every frame of a video, even for those
 * in which it has no window; `track` gives the objects that it did not see. */
#ifndef FOVEA_COMMON_WINDOWS_H
#define FOVEA_COMMON_WINDOWS_H

#include <fovea/meta.h>
#include <fovea/model.h>

struct window {
    fv_box box;       /* in the source image */
    fv_box frame;     /* all of the image that it is a part of */
    float scale;      /* the model's pixels for one of the image's */
    const char *step; /* these two tell which inference is its own */
    fv_box content;
};

extern const fv_meta_type window_type;

static inline const struct window *packet_window(const fv_packet *packet, size_t index)
{
    return fv_packet_meta(packet, &window_type, index);
}

/* `labels` are those that the step looks for. They and its name must last as long as the stream. */
FV_MUST_CHECK fv_status mark_attended(fv_packet *packet, const char *step, fv_texts labels);
bool is_attended(const fv_packet *packet);

/* The window that the inference is of, or NULL. */
const struct window *window_of(const fv_packet *packet, const fv_inference *inference);

/* Whether such an object would have been in view of its detector, so that not finding it tells
 * something. */
bool was_in_view(const fv_packet *packet, const char *label, fv_box box);

/* A detector without attention may run beside one with it. A NULL `label` asks for any. */
FV_MUST_CHECK fv_status mark_plain_detector(fv_packet *packet, fv_texts labels);
bool has_plain_detector(const fv_packet *packet, const char *label);

/* Whether the box lies in the window and clear of its edges, but for those of the frame. An object
 * that reaches one may go on beyond it. */
bool window_shows_all_of(const struct window *window, fv_box box);

void windows_draw(const fv_packet *packet, fv_display_list *list);

#endif
