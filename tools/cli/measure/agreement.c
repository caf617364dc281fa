#include "measure/agreement.h"

#include "measure/score.h"

static GArray *marks_of(const findings_t *findings, GHashTable *classes)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(struct mark));
    for (guint i = 0; i < findings->list->len; i++) {
        const struct finding *finding = &g_array_index(findings->list, struct finding, i);
        if (!g_hash_table_contains(classes, finding->label))
            g_hash_table_insert(classes, (char *)finding->label,
                                GUINT_TO_POINTER(g_hash_table_size(classes)));
        struct mark mark = finding->mark;
        mark.class_id = GPOINTER_TO_UINT(g_hash_table_lookup(classes, finding->label));
        g_array_append_val(marks, mark);
    }
    return marks;
}

double agreement(const findings_t *reference, const findings_t *found)
{
    g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) truths = marks_of(reference, classes);
    g_autoptr(GArray) marks = marks_of(found, classes);
    const guint count = g_hash_table_size(classes);
    g_autofree struct score *scores = score_marks(truths, marks, count);
    return scores[count].figures[AP];
}
