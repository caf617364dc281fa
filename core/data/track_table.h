/* Something that a step remembers of each track, until the track ends. */
#ifndef FOVEA_DATA_TRACK_TABLE_H
#define FOVEA_DATA_TRACK_TABLE_H

#include <fovea/packet.h>

typedef struct fv_track_table fv_track_table;

fv_track_table *fv_track_table_new(size_t entry_size);
void fv_track_table_free(fv_track_table *table);

/* The track's entry, which starts zeroed. It lasts until the next fv_track_table_expire(). */
void *fv_track_table_get(fv_track_table *table, int64_t track);

/* Drops the tracks that end in this packet. In case it misses an end, it also drops the longest
 * unused of a great many. */
void fv_track_table_expire(fv_track_table *table, const fv_packet *packet);

#endif
