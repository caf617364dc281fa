#include "analytics/track_ids.h"

#include <glib.h>
#include <stdatomic.h>

struct track_ids {
    const char *stream; /* compared by address, as two pipelines may have streams of one name */
    int users;
    _Atomic int64_t last;
};

static GMutex lock;
static GSList *counters;

struct track_ids *track_ids_open(const fv_node *node)
{
    g_mutex_lock(&lock);
    const GSList *link = counters;
    while (link && ((struct track_ids *)link->data)->stream != fv_node_stream(node))
        link = link->next;
    if (!link)
        link = counters = g_slist_prepend(counters, g_new0(struct track_ids, 1));
    struct track_ids *self = link->data;
    self->stream = fv_node_stream(node);
    self->users++;
    g_mutex_unlock(&lock);
    return self;
}

int64_t track_ids_next(struct track_ids *self)
{
    return ++self->last;
}

void track_ids_close(struct track_ids *self)
{
    g_mutex_lock(&lock);
    if (--self->users == 0) {
        counters = g_slist_remove(counters, self);
        g_free(self);
    }
    g_mutex_unlock(&lock);
}
