/* What `labels` leaves out, to tell of a model that takes the objects for something else. */
#ifndef FOVEA_POSTPROCESS_LABEL_CENSUS_H
#define FOVEA_POSTPROCESS_LABEL_CENSUS_H

#include <fovea/plugin.h>

#include <glib.h>

/* Starts zeroed. */
struct label_census {
    int64_t frames; /* for the caller to count, after each one's boxes */
    struct frame_count {
        int64_t count, last;
    } wanted;
    GHashTable *unwanted; /* of struct frame_count, by label */
};

void label_census_note(struct label_census *self, const char *label, float score, bool wanted);

/* Logs the label that was left out the most, if that may be why little was found. */
void label_census_report(const struct label_census *self, const fv_node *node);

void label_census_clear(struct label_census *self);

#endif
