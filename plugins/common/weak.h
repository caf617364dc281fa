/* A step that keeps weak boxes for `track` also tells it from which score a box is strong. */
#ifndef FOVEA_COMMON_WEAK_H
#define FOVEA_COMMON_WEAK_H

#include <fovea/meta.h>

FV_MUST_CHECK fv_status set_strong_score(fv_packet *packet, double score);

/* What the last such step said, or else `otherwise`. */
double strong_score_of(const fv_packet *packet, double otherwise);

#endif
