/* HOTA, CLEAR's MOTA and IDF1, as TrackEval defines them for MOTChallenge. */
#ifndef FOVEA_CLI_MEASURE_TRACK_SCORE_H
#define FOVEA_CLI_MEASURE_TRACK_SCORE_H

#include "measure/mot_rows.h"

enum {
    HOTA_LEVELS = 19, /* of overlap, from 0.05 to 0.95 */
};

/* Sums, so that sequences add up. */
struct track_counts {
    double truths, found;
    struct {
        double hits, association, overlap;
    } hota[HOTA_LEVELS];
    double hits, overlap, switches; /* CLEAR's */
    double identified;
};

enum track_figure {
    HOTA,
    DETA,
    ASSA,
    LOCA,
    MOTA,
    MOTP,
    IDF1,
    TRACK_FIGURE_COUNT,
};

/* Adds one sequence, from two arrays of `struct track_box`, which it changes. */
void track_counts_add(struct track_counts *counts, GArray *truths, GArray *found);

void track_counts_sum(struct track_counts *sum, const struct track_counts *other);

/* In percent. */
double track_figure(const struct track_counts *counts, enum track_figure figure);

#endif
