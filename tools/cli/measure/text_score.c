#include "measure/text_score.h"

#include <fovea/outline.h>

#include <string.h>

#define LEAST_OVERLAP 0.5

static GArray *letters_and_digits(const char *text)
{
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(gunichar));
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    g_autofree char *folded = g_utf8_casefold(valid, -1);
    g_autofree char *plain = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
    for (const char *at = plain; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        if (g_unichar_isalnum(character) || g_unichar_ismark(character))
            g_array_append_val(kept, character);
    }
    return kept;
}

static guint edit_distance(const GArray *a, const GArray *b)
{
    g_autofree guint *row = g_new(guint, b->len + 1);
    for (guint j = 0; j <= b->len; j++)
        row[j] = j;
    for (guint i = 0; i < a->len; i++) {
        guint diagonal = row[0]++;
        for (guint j = 0; j < b->len; j++) {
            const guint replaced =
                diagonal + (g_array_index(a, gunichar, i) != g_array_index(b, gunichar, j));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b->len];
}

static void add_pair(struct text_score *score, const struct word *truth, const struct word *found)
{
    g_autoptr(GArray) meant = letters_and_digits(truth->text);
    g_autoptr(GArray) read = letters_and_digits(found->text);
    const guint edits = edit_distance(meant, read);
    const bool exact = g_strcmp0(truth->text, found->text) == 0;
    score->found++;
    score->read += meant->len ? edits == 0 : exact;
    score->exact += exact;
    score->characters += meant->len;
    score->edits += edits;
}

static double overlap(const struct word *a, const struct word *b)
{
    if (a->whole || b->whole)
        return a->whole == b->whole;
    const double shared = fv_corners_shared_area(a->corners, b->corners);
    return shared > 0
               ? shared / (fv_corners_area(a->corners) + fv_corners_area(b->corners) - shared)
               : 0;
}

static bool lies_on_unreadable(const struct word *found, const GArray *truths)
{
    for (guint i = 0; !found->whole && i < truths->len; i++) {
        const struct word *truth = &g_array_index(truths, struct word, i);
        if (!truth->text && fv_corners_shared_area(found->corners, truth->corners) >
                                LEAST_OVERLAP * fv_corners_area(found->corners))
            return true;
    }
    return false;
}

void text_score_add(struct text_score *score, const GArray *truths, const GArray *reported)
{
    g_autoptr(GPtrArray) unmatched = g_ptr_array_new();
    for (guint i = 0; i < reported->len; i++) {
        struct word *found = &g_array_index(reported, struct word, i);
        if (!lies_on_unreadable(found, truths))
            g_ptr_array_add(unmatched, found);
    }
    score->reported += unmatched->len;
    for (guint i = 0; i < truths->len; i++) {
        const struct word *truth = &g_array_index(truths, struct word, i);
        score->labelled += truth->text != NULL;
        for (guint j = 0; truth->text && j < unmatched->len; j++) {
            if (overlap(truth, unmatched->pdata[j]) > LEAST_OVERLAP) {
                add_pair(score, truth, g_ptr_array_steal_index(unmatched, j));
                break;
            }
        }
    }
}
