/* True tracks, as in MOTChallenge's gt.txt. */
#ifndef FOVEA_CLI_MEASURE_MOT_ROWS_H
#define FOVEA_CLI_MEASURE_MOT_ROWS_H

#include <fovea/base.h>

#include <glib.h>

struct track_box {
    int64_t frame, id; /* frames count from 1 */
    double x0, y0, x1, y1;
    bool left_out;   /* of the score */
    bool distractor; /* what is found in its place is left out too */
};

/* By frame, and then by id. */
int track_box_compare(const void *left, const void *right);

/* Adds a `struct track_box` for each line, and sorts them. `path` is for messages. In MOT20, carts
 * and the like are distractors too. */
FV_MUST_CHECK fv_status mot_read_rows(const char *text, const char *path, bool is_mot20,
                                      GArray *boxes);

#endif
