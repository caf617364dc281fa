/* For `draw`: a canvas that takes places in the source image, with sizes to suit it. */
#ifndef FOVEA_SINK_SCENE_H
#define FOVEA_SINK_SCENE_H

#include "common/canvas.h"

#include <fovea/packet.h>

#define MAX_WORDS 8

struct scene {
    struct canvas canvas;
    fv_transform from_source;
    int32_t text_size, thickness;
};

/* Once `canvas` is set. */
void scene_choose_sizes(struct scene *scene);

/* One of a set of colours, all light enough for black text. */
struct paint scene_paint(const struct scene *scene, uint64_t key);

/* False if no part of the box is in the image. */
bool scene_locate(const struct scene *scene, fv_box box, fv_rect *rect);

void scene_line(const struct scene *scene, fv_point from, fv_point to, double thickness,
                struct paint paint);

/* Up to MAX_WORDS texts, ending in NULL, on a tag above (x, y) or else below it. Gives its height.
 */
int32_t scene_tag(const struct scene *scene, const char *const *words, int32_t x, int32_t y,
                  bool above, struct paint paint);

#endif
