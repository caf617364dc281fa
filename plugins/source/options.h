/* What the properties of `decode` ask of a video. */
#ifndef FOVEA_SOURCE_OPTIONS_H
#define FOVEA_SOURCE_OPTIONS_H

#include "common/tls.h"

/* For a choice that is usually made from the video itself. */
enum setting {
    SETTING_AUTO,
    SETTING_ON,
    SETTING_OFF,
};

/* A number is 0 where it was not given. */
struct video_options {
    const char *uri; /* borrowed for the video's life */
    struct login login;
    struct tls tls;
    double start;    /* a live video leaves this and `duration` to the caller */
    double duration; /* 0 for all the rest */
    double timeout;
    int32_t threads; /* 0 to follow the cores */
    int32_t every;   /* a frame whose number is no multiple of it may repeat the image before */
    double fps;
    int32_t video_track; /* from 1 */

    /* How its frames are shown. */
    enum setting deinterlace;
    bool tone_map;
    double pixel_aspect;
    int32_t bits;

    /* Of a web server. */
    enum setting live;
    double poll;

    /* Of a webcam. */
    int32_t width, height;
    int32_t format; /* among WEBCAM_FORMATS */
};

#endif
