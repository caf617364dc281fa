#include "data/track_table.h"

#include <glib.h>
#include <string.h>

enum {
    MAX_TRACKS = 16384, /* more than `track` can follow at once */
};

struct entry {
    int64_t track;
    GList link;
    max_align_t data[];
};

struct fv_track_table {
    size_t entry_size;
    GHashTable *entries;
    GQueue by_use; /* the longest unused first */
};

fv_track_table *fv_track_table_new(size_t entry_size)
{
    fv_track_table *table = g_new0(fv_track_table, 1);
    table->entry_size = entry_size;
    table->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return table;
}

void fv_track_table_free(fv_track_table *table)
{
    if (table)
        g_hash_table_unref(table->entries);
    g_free(table);
}

void *fv_track_table_get(fv_track_table *table, int64_t track)
{
    struct entry *entry = g_hash_table_lookup(table->entries, &track);
    if (entry) {
        g_queue_unlink(&table->by_use, &entry->link);
    } else {
        entry = g_malloc0(sizeof *entry + table->entry_size);
        entry->track = track;
        entry->link.data = entry;
        g_hash_table_insert(table->entries, &entry->track, entry);
    }
    g_queue_push_tail_link(&table->by_use, &entry->link);
    return entry->data;
}

static void drop(fv_track_table *table, struct entry *entry)
{
    if (!entry)
        return;
    g_queue_unlink(&table->by_use, &entry->link);
    g_hash_table_remove(table->entries, &entry->track);
}

void fv_track_table_expire(fv_track_table *table, const fv_packet *packet)
{
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (strcmp(event->type, "track_end") == 0)
            drop(table, g_hash_table_lookup(table->entries, &event->track));
    }
    while (table->by_use.length > MAX_TRACKS)
        drop(table, table->by_use.head->data);
}
