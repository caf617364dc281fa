#include "common/track_memory.h"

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

struct track_memory {
    size_t entry_size;
    GHashTable *entries;
    GQueue by_use; /* the longest unused first */
};

struct track_memory *track_memory_new(size_t entry_size)
{
    struct track_memory *memory = g_new0(struct track_memory, 1);
    memory->entry_size = entry_size;
    memory->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    return memory;
}

void track_memory_free(struct track_memory *memory)
{
    if (memory)
        g_hash_table_unref(memory->entries);
    g_free(memory);
}

void *track_memory_get(struct track_memory *memory, int64_t track)
{
    struct entry *entry = g_hash_table_lookup(memory->entries, &track);
    if (entry) {
        g_queue_unlink(&memory->by_use, &entry->link);
    } else {
        entry = g_malloc0(sizeof *entry + memory->entry_size);
        entry->track = track;
        entry->link.data = entry;
        g_hash_table_insert(memory->entries, &entry->track, entry);
    }
    g_queue_push_tail_link(&memory->by_use, &entry->link);
    return entry->data;
}

static void drop(struct track_memory *memory, struct entry *entry)
{
    if (!entry)
        return;
    g_queue_unlink(&memory->by_use, &entry->link);
    g_hash_table_remove(memory->entries, &entry->track);
}

void track_memory_forget(struct track_memory *memory, const fv_packet *packet)
{
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (strcmp(event->type, "track_end") == 0)
            drop(memory, g_hash_table_lookup(memory->entries, &event->track));
    }
    while (memory->by_use.length > MAX_TRACKS)
        drop(memory, memory->by_use.head->data);
}
