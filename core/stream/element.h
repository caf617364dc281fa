/* The one GStreamer element, which wraps any step. Its buffers are empty, and carry a packet. */
#ifndef FOVEA_STREAM_ELEMENT_H
#define FOVEA_STREAM_ELEMENT_H

#include "stream/in_flight.h"

#include <gst/gst.h>

GstElement *fv_element_new(fv_stream *stream, fv_node *node);

/* The pads belong to the element. It has an input for each of its step's, in their order. */
GstPad *fv_element_input(GstElement *element, size_t index);
GstPad *fv_element_add_output(GstElement *element);

/* For the source's element: the start of the stream, a packet, and the end. The second consumes
 * `packet` and `in_flight`. */
void fv_element_begin(GstElement *element);
void fv_element_send(GstElement *element, fv_packet *packet, fv_frame_in_flight *in_flight);
void fv_element_end(GstElement *element);

#endif
