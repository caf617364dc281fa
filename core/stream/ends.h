/* The application's two ends of a stream: the steps `input` and `output`. */
#ifndef FOVEA_STREAM_ENDS_H
#define FOVEA_STREAM_ENDS_H

#include "stream/in_flight.h"

/* NULL if the graph lacks that step. */
fv_bounded_queue *fv_inbox_for(const fv_graph *graph);
fv_bounded_queue *fv_outbox_for(const fv_graph *graph);

FV_MUST_CHECK fv_status fv_stream_send(fv_stream *stream, const fv_input *input, int64_t deadline,
                                       fv_ticket **ticket);
FV_MUST_CHECK fv_status fv_stream_receive(fv_stream *stream, int64_t deadline, fv_packet **result);
FV_MUST_CHECK fv_status fv_stream_set_callback(fv_stream *stream, fv_result_fn callback,
                                               void *user);

/* Makes an `input` step that waits for a send give a packet with no frame. */
void fv_stream_wake_input(fv_stream *stream);

#endif
