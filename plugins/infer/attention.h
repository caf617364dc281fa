/* `infer` with `attention`: it looks at the parts of a video that matter, within a budget. */
#ifndef FOVEA_INFER_ATTENTION_H
#define FOVEA_INFER_ATTENTION_H

#include <fovea/plugin.h>

struct attention;

/* `budget` is in inputs of the card's size a second. With `is_limit`, a live stream gets no more
 * than that either. */
FV_MUST_CHECK fv_status attention_new(fv_node *node, fv_model *model, double budget, bool is_limit,
                                      struct attention **attention);
void attention_free(struct attention *self);

/* For the frames of a video, in order. */
FV_MUST_CHECK fv_status attention_process(struct attention *self, fv_packet *packet);

/* How often and where it has looked, for the profile; or NULL. */
char *attention_describe(const struct attention *self);

#endif
