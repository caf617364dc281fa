/* What one detector did with one frame. Once its step has returned, it never changes, and is shared
 * among branches as a packet's metadata is. */
#ifndef FOVEA_DATA_SEARCH_H
#define FOVEA_DATA_SEARCH_H

#include "data/polygon.h"

#include <fovea/coverage.h>

#include <glib.h>

struct fv_searched_region {
    const void *card; /* of the model that saw it; NULL if the step itself did */
    fv_polygon polygon;
};

typedef struct fv_search {
    const void *step;
    int32_t width, height; /* of the source image */
    uint32_t earlier_ids;  /* objects up to this id are not its own */
    GArray *regions;       /* struct fv_searched_region */
    GArray *detections;    /* fv_detection */
    GStringChunk *labels;
} fv_search;

fv_search *fv_search_new(const void *step);
const void *fv_search_ref(const void *search);
void fv_search_unref(void *search);

void fv_search_add_detection(fv_search *search, fv_detection detection);

#endif
