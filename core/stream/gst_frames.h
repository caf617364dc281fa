/* Images as GStreamer's raw video, and back. */
#ifndef FOVEA_STREAM_GST_FRAMES_H
#define FOVEA_STREAM_GST_FRAMES_H

#include <fovea/packet.h>

#include <gst/gst.h>

#define FV_GST_CAPS "video/x-raw,format={I420,NV12,RGB,BGR,GRAY8}"

/* The packet's current image with its timing. `rate` is the stream's frames a second, or 0.
 * Times count from `origin`, or a sink that keeps time would first wait for that long. */
FV_MUST_CHECK fv_status fv_sample_from_packet(const fv_packet *packet, double rate, double origin,
                                              GstSample **sample);

/* The image keeps the sample's buffer. */
FV_MUST_CHECK fv_status fv_image_from_sample(GstSample *sample, fv_image **image);

#endif
