/* Where tracked objects stand, added up in memory and handed to the store every few seconds. */
#ifndef FOVEA_HISTORY_HEAT_H
#define FOVEA_HISTORY_HEAT_H

#include <fovea-private/history.h>

fv_heat *heat_new(fv_history *store, const char *stream, bool batch);
void heat_add(fv_heat *self, const fv_packet *packet);
void heat_free(fv_heat *self);

#endif
