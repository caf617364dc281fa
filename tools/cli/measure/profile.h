/* Where one stream's time goes, in memory that does not grow with its length. */
#ifndef FOVEA_CLI_MEASURE_PROFILE_H
#define FOVEA_CLI_MEASURE_PROFILE_H

#include "measure/steps.h"

struct profile;

/* `steps` points at the stream's `count` steps, which must outlive it. */
struct profile *profile_new(const struct step *const *steps, size_t count);
void profile_free(struct profile *profile);

/* To be called with every report, on the thread that made it. */
void profile_step(struct profile *profile, const fv_step_report *report);

/* Tells the table and the bottleneck. */
void profile_say(struct profile *profile, fv_manager *manager, const char *stream);

#endif
