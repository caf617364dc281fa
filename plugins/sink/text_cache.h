/* Text in any script, rendered once for all streams. Safe from any thread. */
#ifndef FOVEA_SINK_TEXT_CACHE_H
#define FOVEA_SINK_TEXT_CACHE_H

#include <fovea/image.h>

#include <glib.h>

struct rendered_text {
    fv_plane mask;    /* opacities, for fv_canvas_stencil() */
    int32_t baseline; /* rows from the mask's top */
};

/* One line of `text`, `size` pixels to the em, shortened if it is very long. */
const struct rendered_text *text_cache_get(const char *text, int32_t size);
void rendered_text_unref(const struct rendered_text *rendered_text);

typedef const struct rendered_text shared_rendered_text;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shared_rendered_text, rendered_text_unref)

#endif
