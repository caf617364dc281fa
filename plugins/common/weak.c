#include "common/weak.h"

static const fv_meta_type strong_score_type = {
    .struct_size = sizeof(fv_meta_type), .name = "fovea.strong_score", .size = sizeof(double)};

fv_status set_strong_score(fv_packet *packet, double score)
{
    return fv_packet_add_meta(packet, &strong_score_type, &score, NULL);
}

double strong_score_of(const fv_packet *packet, double otherwise)
{
    const double *score = fv_packet_meta(packet, &strong_score_type, 0);
    return score ? *score : otherwise;
}
