/* Text that was found and read, against its labels, by the rules of ICDAR 2015. */
#ifndef FOVEA_CLI_MEASURE_TEXT_SCORE_H
#define FOVEA_CLI_MEASURE_TEXT_SCORE_H

#include "measure/text_labels.h"

struct text_score {
    guint labelled, reported; /* less what is labelled as unreadable, and what lies on that */
    guint found;              /* pairs with an IoU above 0.5 */
    guint read;               /* of those, with the same letters and digits, in either case */
    guint exact;              /* or with the very same text */
    guint64 characters;       /* letters and digits in the labels of those pairs */
    guint64 edits;            /* that turn what was read into those */
};

/* Adds one picture, with two arrays of `struct word`. */
void text_score_add(struct text_score *score, const GArray *truths, const GArray *reported);

#endif
