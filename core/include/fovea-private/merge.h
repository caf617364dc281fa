/* Joining packets as a step with several inputs does. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_MERGE_H
#define FOVEA_PRIVATE_MERGE_H

#include <fovea/packet.h>

FV_BEGIN_DECLS

/* Adds to `packet` what another branch learned about the same frame, unless it failed there. If
 * only one of the two has been through a step that hides things, the images of the other are
 * dropped. */
FV_API void fv_packet_add_branch(fv_packet *packet, const fv_packet *branch);

FV_END_DECLS

#endif
