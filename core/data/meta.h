
/* Values of any fv_meta_type, and a holder's list of them. A value never changes once it is in one.
 */
#ifndef FOVEA_DATA_META_H
#define FOVEA_DATA_META_H

#include <fovea/meta.h>

#include <glib.h>

/* A reference-counted copy. `to_source` may be NULL. */
const void *fv_meta_new(const fv_meta_type *type, const void *value, const fv_transform *to_source);
const void *fv_meta_ref(const void *value);
void fv_meta_unref(const void *value);
const fv_meta_type *fv_meta_type_of(const void *value);

/* An array that owns references. */
GPtrArray *fv_meta_list_new(void);

/* In these, a list may be NULL while it is empty. The first consumes `value`. */
void fv_meta_list_put(GPtrArray **list, const void *value);
const void *fv_meta_list_get(const GPtrArray *list, const fv_meta_type *type, size_t index);
void fv_meta_list_remove(GPtrArray *list, const fv_meta_type *type);
void fv_meta_list_remove_pixels(GPtrArray *list);
void fv_meta_list_merge(GPtrArray **list, const GPtrArray *other, bool with_pixels);

/* Whether results have that key for something of core's, so that no plugin's type may take it. */
bool fv_is_key_of_core(const char *name);

/* fv_meta_list_put() of a plugin's value, whose type it checks. */
FV_MUST_CHECK fv_status fv_meta_list_add(GPtrArray **list, const fv_meta_type *type,
                                         const void *value, const fv_transform *to_source);

#endif
