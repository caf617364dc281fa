/* Which page of its file a frame is. */
#ifndef FOVEA_DATA_PAGE_H
#define FOVEA_DATA_PAGE_H

#include <fovea/source.h>

void fv_packet_set_page(fv_packet *packet, int32_t page);

#endif
