/* What a step added to a packet, as against what it only passed on. */
#ifndef FOVEA_CLI_MEASURE_STEP_OUTPUT_H
#define FOVEA_CLI_MEASURE_STEP_OUTPUT_H

#include "cli.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_image, fv_image_unref)

typedef struct step_output {
    fv_packet *packet;
    int64_t ordinal; /* of the frame in this run, from 0 */
    bool new_image, new_class_map;
    GPtrArray *inferences; /* the packet's new ones */
} step_output_t;

void step_output_free(step_output_t *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_output_t, step_output_free)

/* Follows one stream's frames through its steps, and remembers only those in flight. */
struct frame_history;

/* `most_frames` is 0 for all. */
struct frame_history *frame_history_new(size_t step_count, int64_t most_frames);
void frame_history_free(struct frame_history *frame_history);

/* To be called with every report; NULL for a frame that it does not follow. With `passed_over`,
 * what is new in this step counts as new in the next too. */
step_output_t *frame_history_take(struct frame_history *frame_history, const fv_step_report *report,
                                  bool passed_over);

#endif
