/* What `show` asks of its module. */
#ifndef FOVEA_SINK_WINDOW_H
#define FOVEA_SINK_WINDOW_H

#include <fovea/image.h>

struct window;

struct window_system {
    /* Shows nothing yet. `*window` has to be closed even if this fails. */
    fv_status (*open)(const char *title, struct window **window);

    /* Fits `image` into the window, which the first one gives its size; with NULL, repaints the
     * last one if need be. FV_END once the user has closed it. */
    fv_status (*show)(struct window *window, const fv_image *image);

    /* From any thread: ends a wait for a display that has stopped answering. */
    void (*interrupt)(struct window *window);

    void (*close)(struct window *window);
};

#endif
