#include "analytics/label_vote.h"

#include "common/labels.h"

#include <glib.h>
#include <math.h>

/* Votes fade, so that a label follows a real change, as when a mask comes off. */
static const double memory_seconds = 2;
static const double least_kept = 0.8; /* at each vote, for a model that seldom looks */
static const double lead_to_win = 1.5;
/* A face that turns away keeps its mask, but one stray verdict does not last. */
static const double weight_of_unknown = 0.5;

void label_vote_cast(struct label_vote *self, const fv_object *object, double seconds)
{
    const double fading = fmax(exp(-seconds / memory_seconds), least_kept);
    struct label_tally *winner = self->tallies, *own = NULL;
    struct label_tally *weakest = winner->label ? winner + 1 : winner;
    for (size_t i = 0; i < G_N_ELEMENTS(self->tallies); i++) {
        struct label_tally *tally = &self->tallies[i];
        tally->weight *= fading;
        if (g_strcmp0(tally->label, object->label) == 0)
            own = tally;
        if (tally > weakest && tally->weight < weakest->weight)
            weakest = tally;
    }
    if (!own) {
        own = weakest;
        g_free(own->label);
        *own = (struct label_tally){g_strdup(object->label), object->class_id, 0};
    }
    own->weight += object->score * (g_str_equal(own->label, LABEL_UNKNOWN) ? weight_of_unknown : 1);
    if (own->weight > lead_to_win * winner->weight) {
        const struct label_tally former = *winner;
        *winner = *own;
        *own = former;
    }
}

bool label_vote_knows(const struct label_vote *self, const char *label)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->tallies); i++) {
        if (g_strcmp0(self->tallies[i].label, label) == 0)
            return true;
    }
    return false;
}

void label_vote_clear(struct label_vote *self)
{
    for (size_t i = 0; i < G_N_ELEMENTS(self->tallies); i++)
        g_free(self->tallies[i].label);
}
