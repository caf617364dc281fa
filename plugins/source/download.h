/* Telling a recording from a camera, where a web server states neither length nor duration. */
#ifndef FOVEA_SOURCE_DOWNLOAD_H
#define FOVEA_SOURCE_DOWNLOAD_H

#include <glib.h>
#include <libavformat/avformat.h>
#include <stdbool.h>

/* Reads packets into `packets` for as long as they come much faster than they play, and tells
 * whether that was longer than a camera's buffer lasts, or to the end. It keeps `heard_at` at the
 * time of the last one. */
bool download_is_recording(AVFormatContext *format, const AVStream *stream, GQueue *packets,
                           double *heard_at);

#endif
