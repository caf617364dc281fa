/* Telling a recording from a camera, where a web server states neither length nor duration. */
#ifndef FOVEA_SOURCE_DOWNLOAD_H
#define FOVEA_SOURCE_DOWNLOAD_H

#include "source/demuxer.h"

/* Reads packets into `unseen` for as long as they come much faster than they play, and tells
 * whether that was longer than a camera's buffer lasts, or to the end. */
bool download_is_recording(struct demuxer *demuxer);

#endif
