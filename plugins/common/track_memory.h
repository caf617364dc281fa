/* Something that a step remembers of each track, until the track ends. */
#ifndef FOVEA_COMMON_TRACK_MEMORY_H
#define FOVEA_COMMON_TRACK_MEMORY_H

#include <fovea/packet.h>

struct track_memory;

struct track_memory *track_memory_new(size_t entry_size);
void track_memory_free(struct track_memory *memory);

/* The track's entry, which starts zeroed. It lasts until the next track_memory_forget(). */
void *track_memory_get(struct track_memory *memory, int64_t track);

/* Drops the tracks that end in this packet. In case it misses an end, it also drops the longest
 * unused of a great many. */
void track_memory_forget(struct track_memory *memory, const fv_packet *packet);

#endif
