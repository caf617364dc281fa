
#ifndef FOVEA_DATA_DISPLAY_LIST_H
#define FOVEA_DATA_DISPLAY_LIST_H

#include <fovea/meta.h>

fv_display_list *fv_display_list_new_empty(void);

/* The shapes that are added from now on are of an object with this colour; with 0, of the frame. */
void fv_display_list_set_owner(fv_display_list *list, uint32_t color);

/* Whether it has what its kind needs. */
bool fv_shape_is_complete(const fv_shape *shape);

/* As the callbacks of an fv_meta_type. */
void fv_shape_own(void *value);
void fv_shape_clear(void *value);

#endif
