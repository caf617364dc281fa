/* Text in any script, rendered once for all streams. Safe from any thread. */
#ifndef FOVEA_COMMON_LETTERING_H
#define FOVEA_COMMON_LETTERING_H

#include <fovea/image.h>

#include <glib.h>

struct lettering {
    fv_plane mask;    /* opacities, for canvas_stencil() */
    int32_t baseline; /* rows from the mask's top */
};

/* One line of `text`, `size` pixels to the em, shortened if it is very long. */
const struct lettering *lettering_get(const char *text, int32_t size);
void lettering_unref(const struct lettering *lettering);

typedef const struct lettering shared_lettering;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(shared_lettering, lettering_unref)

#endif
