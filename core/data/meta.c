
#include "data/meta.h"

#include "base/base.h"

#include <string.h>

enum {
    MAX_VALUE_BYTES = 1 << 30,
};

struct meta {
    fv_meta_type type;
    max_align_t value[];
};

static struct meta *meta_of(const void *value)
{
    return (struct meta *)((char *)value - offsetof(struct meta, value));
}

const void *fv_meta_new(const fv_meta_type *type, const void *value, const fv_transform *to_source)
{
    struct meta *meta = g_atomic_rc_box_alloc(sizeof *meta + type->size);
    meta->type = *type;
    memcpy(meta->value, value, type->size);
    if (type->own)
        type->own(meta->value);
    if (to_source && type->transform)
        type->transform(meta->value, to_source);
    return meta->value;
}

const void *fv_meta_ref(const void *value)
{
    g_atomic_rc_box_acquire(meta_of(value));
    return value;
}

static void clear_meta(void *data)
{
    struct meta *meta = data;
    if (meta->type.clear)
        meta->type.clear(meta->value);
}

void fv_meta_unref(const void *value)
{
    g_atomic_rc_box_release_full(meta_of(value), clear_meta);
}

const fv_meta_type *fv_meta_type_of(const void *value)
{
    return &meta_of(value)->type;
}

GPtrArray *fv_meta_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)fv_meta_unref);
}

static bool has_type(const void *value, const fv_meta_type *type)
{
    const fv_meta_type *own = fv_meta_type_of(value);
    return own->size == type->size &&
           (own->name == type->name || !g_strcmp0(own->name, type->name));
}

/* The place of the value that this one would replace. */
static bool find_rival(const GPtrArray *list, const void *value, guint *place)
{
    const fv_meta_type *type = fv_meta_type_of(value);
    for (*place = 0; list && (!type->many || type->key) && *place < list->len; ++*place) {
        const void *held = list->pdata[*place];
        if (has_type(held, type) && (!type->many || !g_strcmp0(type->key(held), type->key(value))))
            return true;
    }
    return false;
}

void fv_meta_list_put(GPtrArray **list, const void *value)
{
    guint place;
    if (!*list)
        *list = fv_meta_list_new();
    if (find_rival(*list, value, &place))
        g_ptr_array_remove_index(*list, place);
    g_ptr_array_add(*list, (void *)value);
}

const void *fv_meta_list_get(const GPtrArray *list, const fv_meta_type *type, size_t index)
{
    for (guint i = 0; list && i < list->len; i++) {
        if (has_type(list->pdata[i], type) && index-- == 0)
            return list->pdata[i];
    }
    return NULL;
}

void fv_meta_list_remove(GPtrArray *list, const fv_meta_type *type)
{
    for (guint i = list ? list->len : 0; i-- > 0;) {
        if (has_type(list->pdata[i], type))
            g_ptr_array_remove_index(list, i);
    }
}

void fv_meta_list_remove_pixels(GPtrArray *list)
{
    for (guint i = list ? list->len : 0; i-- > 0;) {
        if (fv_meta_type_of(list->pdata[i])->holds_pixels)
            g_ptr_array_remove_index(list, i);
    }
}

void fv_meta_list_merge(GPtrArray **list, const GPtrArray *other, bool with_pixels)
{
    const bool was_empty = !*list || (*list)->len == 0;
    for (guint i = 0, place; other && i < other->len; i++) {
        const void *theirs = other->pdata[i];
        const fv_meta_type *type = fv_meta_type_of(theirs);
        if ((type->holds_pixels && !with_pixels) ||
            (!was_empty && g_ptr_array_find(*list, theirs, NULL)))
            continue;
        if (!*list || !find_rival(*list, theirs, &place)) {
            fv_meta_list_put(list, fv_meta_ref(theirs));
        } else if (type->merge) {
            void *both = (void *)fv_meta_new(type, (*list)->pdata[place], NULL);
            type->merge(both, theirs);
            fv_meta_unref((*list)->pdata[place]);
            (*list)->pdata[place] = both;
        }
    }
}

bool fv_is_key_of_core(const char *name)
{
    static const char *const keys_of_core[] = {
        "attributes", "box",   "children", "class",     "classes", "discontinuity", "error",
        "events",     "frame", "height",   "keypoints", "label",   "objects",       "payloads",
        "predicted",  "score", "segments", "shapes",    "skipped", "source",        "stream",
        "time",       "track", "utc",      "width",     "corners", "mask",          NULL};
    return g_strv_contains(keys_of_core, name);
}

fv_status fv_meta_list_add(GPtrArray **list, const fv_meta_type *type, const void *value,
                           const fv_transform *to_source)
{
    fv_meta_type known;
    FV_TRY(fv_copy_sized(&known, sizeof known, type));
    if (!known.name || !g_utf8_validate(known.name, -1, NULL) || !value || known.size == 0 ||
        known.size > MAX_VALUE_BYTES)
        return fv_fail(FV_INVALID, "metadata needs a value, and its type a .name and a .size");
    if (fv_is_key_of_core(known.name))
        return fv_fail(FV_INVALID, "results already have a key '%s'; choose another name",
                       known.name);
    fv_meta_list_put(list, fv_meta_new(&known, value, to_source));
    return FV_OK;
}
