/* What a dry run found in each frame. */
#ifndef FOVEA_CLI_MEASURE_DETECTIONS_H
#define FOVEA_CLI_MEASURE_DETECTIONS_H

#include "measure/dataset.h"
#include "measure/dry_run.h"

struct detection {
    const char *label; /* interned */
    int32_t class_id;  /* the model's */
    bool described;    /* no object, but a class given to its box or to the whole frame */
    struct annotation annotation; /* whose picture is the frame, and whose class is not yet known */
    const char *attribute;        /* of one that is described, its name; interned */
    bool of_frame;
};

struct frame_outcome {
    struct picture_size size;
    char *error;
    bool seen;   /* it got to the end, and some branch did not skip it */
    GArray *ids; /* of the objects taken so far, since branches share them */
};

typedef struct detections {
    GArray *frames;      /* of `struct frame_outcome` */
    GArray *list;        /* of `struct detection` */
    GPtrArray *labels;   /* all that its models and its detections have, interned */
    GHashTable *known;   /* those labels, and the models that they came from */
    GPtrArray *outlines; /* owns those of the list */
    enum outline_kind wanted;
    const char *step;
    GMutex lock;
} detections_t;

/* Runs it, and takes the objects as `step` left them; with NULL, as all its ends did. They
 * are rounded as in a line of results, so that they score the same as those. */
fv_status detections_collect(dry_run_t *run, const char *step, const char *title,
                             detections_t **result);

/* Likewise, with their outlines of one kind. */
fv_status detections_collect_outlines(dry_run_t *run, const char *step, const char *title,
                                      enum outline_kind wanted, detections_t **result);

void detections_free(detections_t *detections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(detections_t, detections_free)

#endif
