#include "measure/naming.h"

#include <string.h>

enum {
    MOST_LISTED = 8,
};

bool names_agree(const char *first, const char *second)
{
    g_autofree char *a = dataset_fold_name(first), *b = dataset_fold_name(second);
    return strcmp(a, b) == 0;
}

int class_named(const struct naming *naming, const char *name)
{
    g_autofree char *folded = dataset_fold_name(name);
    const void *exact = g_hash_table_lookup(naming->classes, name);
    return GPOINTER_TO_INT(exact ? exact : g_hash_table_lookup(naming->classes, folded)) - 1;
}

char *list_names(const GPtrArray *names)
{
    GString *list = g_string_new(names->len ? "" : "none");
    for (guint i = 0; i < MIN(names->len, MOST_LISTED); i++)
        g_string_append_printf(list, "%s'%s'", i ? ", " : "", (char *)names->pdata[i]);
    if (names->len > MOST_LISTED)
        g_string_append_printf(list, " and %u more", names->len - MOST_LISTED);
    return g_string_free(list, FALSE);
}

static fv_status require_class(const struct naming *naming, const char *name, int *index)
{
    *index = class_named(naming, name);
    if (*index >= 0)
        return FV_OK;
    g_autofree char *list = list_names(naming->dataset->classes);
    return fv_fail(FV_INVALID, "the dataset has no class '%s'; it has %s", name, list);
}

fv_status naming_init(struct naming *naming, const dataset_t *dataset, GStrv matches)
{
    const GPtrArray *names = dataset->classes;
    *naming = (struct naming){dataset, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              g_new0(bool, names->len)};
    for (guint i = names->len; i-- > 0;)
        g_hash_table_insert(naming->classes, dataset_fold_name(names->pdata[i]),
                            GUINT_TO_POINTER(i + 1));
    for (guint i = names->len; i-- > 0;)
        g_hash_table_insert(naming->classes, g_strdup(names->pdata[i]), GUINT_TO_POINTER(i + 1));
    g_autoptr(GHashTable) matched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; matches && *matches; matches++) {
        g_auto(GStrv) sides = g_strsplit(*matches, "=", 2);
        if (g_strv_length(sides) != 2)
            return fv_fail(FV_INVALID, "--match '%s' lacks a side; write LABEL=CLASS", *matches);
        int index;
        FV_TRY(require_class(naming, sides[1], &index));
        g_hash_table_insert(matched, g_strdup(sides[0]), GINT_TO_POINTER(index + 1));
    }
    /* Only now, so that two matches may swap a pair of names. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, matched);
    for (void *label, *index; g_hash_table_iter_next(&each, &label, &index);)
        g_hash_table_insert(naming->classes, g_strdup(label), index);
    return FV_OK;
}

void naming_clear(struct naming *naming)
{
    g_clear_pointer(&naming->classes, g_hash_table_unref);
    g_clear_pointer(&naming->scored, g_free);
}

fv_status naming_mark_scored(const struct naming *naming, const GPtrArray *chosen)
{
    for (guint i = 0; i < chosen->len; i++) {
        guint own;
        int index = -1;
        if (g_ptr_array_find_with_equal_func(naming->dataset->classes, chosen->pdata[i],
                                             g_str_equal, &own))
            index = (int)own;
        else
            FV_TRY(require_class(naming, chosen->pdata[i], &index));
        naming->scored[index] = true;
    }
    return FV_OK;
}
