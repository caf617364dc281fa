/* The ids of a stream's tracks. All its `track` steps draw on one counter, so that ids from
 * different branches differ where they join. */
#ifndef FOVEA_ANALYTICS_TRACK_IDS_H
#define FOVEA_ANALYTICS_TRACK_IDS_H

#include <fovea/plugin.h>

struct track_ids;

struct track_ids *track_ids_open(const fv_node *node);
int64_t track_ids_next(struct track_ids *self);
void track_ids_close(struct track_ids *self);

#endif
