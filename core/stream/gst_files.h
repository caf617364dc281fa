
/* The files that a launch line's sinks write. */
#ifndef FOVEA_STREAM_GST_FILES_H
#define FOVEA_STREAM_GST_FILES_H

#include <fovea/plugin.h>

#include <gst/gst.h>

/* For `check`: refuses the fields of Fovea's own paths, which no element fills in. */
FV_MUST_CHECK fv_status fv_gst_check_files(fv_node *node, GstElement *pipeline);

/* For `start`: keeps a live stream from replacing what its sinks wrote before. */
FV_MUST_CHECK fv_status fv_gst_keep_files(fv_node *node, GstElement *pipeline);

#endif
