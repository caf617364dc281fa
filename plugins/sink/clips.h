/* Videos of the seconds before and after events: the camera's own packets where they may be copied,
 * and otherwise encoded. */
#ifndef FOVEA_SINK_CLIPS_H
#define FOVEA_SINK_CLIPS_H

#include "sink/copier.h"
#include "sink/encoder.h"

/* The step has ENCODER_FLAGS, and calls copier_check() in its `check`. */
struct clip_options {
    double before, after, max_length; /* seconds */
    int32_t quality, preset;
    bool copy;      /* the step's property of that name, if it has one */
    bool of_source; /* film the source image, whatever steps have made of the current one */

    /* Sets `*path`, which is released with g_free(), for a new clip or for the next file of a long
     * one. `packet` may have no frame. */
    fv_status (*name_file)(void *user, const fv_packet *packet, char **path);
    /* The file has been created; and it is complete. Either may be NULL. */
    fv_status (*began)(void *user, const char *path);
    fv_status (*finished)(void *user, const char *path);
    void *user;
};

struct clips;

struct clips *clips_new(fv_node *node, const struct clip_options *options);
void clips_free(struct clips *self);

/* For every packet, those with no frame too. */
FV_MUST_CHECK fv_status clips_add(struct clips *self, const fv_packet *packet);

/* Whether a clip is under way, which an event would only make longer. */
bool clips_are_filming(const struct clips *self);

/* After clips_add(), for a packet with an event: begins a clip, or makes the present one longer.
 * `*path` is its file until the next call, or NULL if there is no video to begin with. `*offset` is
 * the event's second in it. Either pointer may be NULL. */
FV_MUST_CHECK fv_status clips_trigger(struct clips *self, const fv_packet *packet,
                                      const char **path, double *offset);

/* Ends the present clip, if there is one. */
FV_MUST_CHECK fv_status clips_finish(struct clips *self);

#endif
