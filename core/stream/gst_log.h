#ifndef FOVEA_STREAM_GST_LOG_H
#define FOVEA_STREAM_GST_LOG_H

/* Before gst_init(): sends GStreamer's debug log through fv_log(). */
void fv_capture_gstreamer_log(void);

#endif
