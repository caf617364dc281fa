#include "analytics/report.h"

#include <math.h>
#include <stdlib.h>

json_t *report_number(double value)
{
    return isfinite(value) ? json_real(round(value * 1000) / 1000) : json_null();
}

json_t *report_box(fv_box box)
{
    return json_pack("[oooo]", report_number(box.x0), report_number(box.y0), report_number(box.x1),
                     report_number(box.y1));
}

fv_status report_event(fv_packet *packet, const char *type, const char *name, int64_t track,
                       const char *label, json_t *data)
{
    char *text = data ? json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    const fv_status status =
        fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = type, .name = name, .track = track,
                                               .label = label, .data = text));
    free(text);
    json_decref(data);
    return status;
}
