/* A tracking data set in MOTChallenge's layout. */
#ifndef FOVEA_CLI_MEASURE_MOT_SEQUENCES_H
#define FOVEA_CLI_MEASURE_MOT_SEQUENCES_H

#include "measure/dataset.h"
#include "measure/mot_rows.h"

struct mot_sequence {
    char *name;
    char *input;    /* its video, or its folder of pictures */
    GArray *truths; /* of `struct track_box` */
    double fps;     /* of its pictures; 0 if unknown, or for a video */
};

/* `path` is a gt.txt, a sequence's folder, or a folder of those. The result owns its sequences. */
fv_status mot_load(const char *path, const struct dataset_options *options, GPtrArray **result);

#endif
