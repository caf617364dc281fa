/* The events that the analytics steps raise, and read from each other. */
#ifndef FOVEA_ANALYTICS_REPORT_H
#define FOVEA_ANALYTICS_REPORT_H

#include <fovea/plugin.h>

#include <jansson.h>

#define EVENT_TRACK_START "track_start"
#define EVENT_TRACK_END "track_end"
#define EVENT_CROSS "cross"
#define EVENT_ENTER "enter"
#define EVENT_ALERT "alert"

/* Why a track ends. */
#define REASON_LOST "lost"
#define REASON_DISCONTINUITY "discontinuity"
#define REASON_NO_FRAMES "no_frames"
#define REASON_END "end"

/* No track is absent for more seconds than this, and then comes back. */
#define LONGEST_ABSENCE 300

/* A measurement, to a thousandth. */
json_t *report_number(double value);

json_t *report_box(fv_box box);

/* Adds an event, and consumes `data`, which may be NULL. */
FV_MUST_CHECK fv_status report_event(fv_packet *packet, const char *type, const char *name,
                                     int64_t track, const char *label, json_t *data);

#endif
