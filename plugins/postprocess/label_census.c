#include "postprocess/label_census.h"

#include <string.h>

static const float strong_score = 0.5F;
static const int64_t least_frames = 10;
static const double least_share = 0.1;

static struct frame_count *count_of(struct label_census *self, const char *label)
{
    if (!self->unwanted)
        self->unwanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct frame_count *frames = g_hash_table_lookup(self->unwanted, label);
    if (!frames) {
        frames = g_new0(struct frame_count, 1);
        g_hash_table_insert(self->unwanted, g_strdup(label), frames);
    }
    return frames;
}

void label_census_note(struct label_census *self, const char *label, float score, bool wanted)
{
    if (score <= strong_score)
        return;
    struct frame_count *frames = wanted ? &self->wanted : count_of(self, label);
    frames->count += frames->count == 0 || frames->last != self->frames;
    frames->last = self->frames;
}

void label_census_report(const struct label_census *self, const fv_node *node)
{
    if (!self->unwanted)
        return;
    const char *commonest = "";
    int64_t most = 0;
    GHashTableIter labels;
    g_hash_table_iter_init(&labels, self->unwanted);
    for (void *label, *frames; g_hash_table_iter_next(&labels, &label, &frames);) {
        const int64_t count = ((const struct frame_count *)frames)->count;
        if (count > most || (count == most && strcmp(label, commonest) < 0)) {
            most = count;
            commonest = label;
        }
    }
    /* Where the wanted labels are found nearly as often, the rest is just what else is in view. */
    if (most >= least_frames && most > 2 * self->wanted.count &&
        (double)most >= least_share * (double)self->frames)
        fv_node_log(node, FV_LOG_INFO,
                    "the model found a '%s' in %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                    " frames, and what 'labels' asks for in only %" G_GINT64_FORMAT
                    "; if it mistakes your objects for that, add it to 'labels'",
                    commonest, most, self->frames, self->wanted.count);
}

void label_census_clear(struct label_census *self)
{
    g_clear_pointer(&self->unwanted, g_hash_table_unref);
}
