#include "data/search.h"

fv_search *fv_search_new(const void *step)
{
    fv_search *search = g_atomic_rc_box_new0(fv_search);
    search->step = step;
    search->regions = g_array_new(FALSE, FALSE, sizeof(struct fv_searched_region));
    search->detections = g_array_new(FALSE, FALSE, sizeof(fv_detection));
    search->labels = g_string_chunk_new(64);
    return search;
}

const void *fv_search_ref(const void *search)
{
    return g_atomic_rc_box_acquire((void *)search);
}

static void clear_search(void *data)
{
    const fv_search *search = data;
    g_array_unref(search->regions);
    g_array_unref(search->detections);
    g_string_chunk_free(search->labels);
}

void fv_search_unref(void *search)
{
    g_atomic_rc_box_release_full(search, clear_search);
}

void fv_search_add_detection(fv_search *search, fv_detection detection)
{
    detection.label =
        g_string_chunk_insert_const(search->labels, detection.label ? detection.label : "");
    g_array_append_val(search->detections, detection);
}
