/* Running pipelines from an application.
 *
 * Every call is safe from any thread, except that none may overlap fv_manager_free(). Where a call
 * says so, a `stream` of NULL means every stream. Timeouts are seconds, or FV_FOREVER. */
#ifndef FOVEA_FOVEA_H
#define FOVEA_FOVEA_H

#include <fovea/packet.h>
#include <fovea/pipeline.h>

FV_BEGIN_DECLS

/* Runs each of the pipeline's models that is on this machine once, on the CPU, with the step that
 * reads it. FV_INVALID, in the manner of fv_pipeline_load_file(), if a card does not fit its model.
 */
FV_API FV_MUST_CHECK fv_status fv_pipeline_try_models(const fv_pipeline *pipeline);

typedef struct fv_manager fv_manager;

FV_API fv_manager *fv_manager_new(void);

/* Stops every stream. One that is stuck in a plugin for 5 seconds is left behind. */
FV_API void fv_manager_free(fv_manager *manager);

/* Adds a pipeline's stream, or with NULL all of them or none, without starting them. */
FV_API FV_MUST_CHECK fv_status fv_manager_add(fv_manager *manager, const fv_pipeline *pipeline,
                                              const char *stream);

/* fv_pipeline_load_file() or fv_pipeline_load_text(), and then fv_manager_add() of all. */
FV_API FV_MUST_CHECK fv_status fv_manager_load_file(fv_manager *manager, const char *path,
                                                    const fv_load_options *options);
FV_API FV_MUST_CHECK fv_status fv_manager_load_text(fv_manager *manager, const char *text,
                                                    const fv_load_options *options);

/* Starts a stream, or with NULL all that are new, and returns at once: inputs and models are opened
 * on the stream's own thread. A live stream that fails after it has worked restarts by itself. To
 * run one again that has ended, remove it and add it anew. */
FV_API FV_MUST_CHECK fv_status fv_manager_start(fv_manager *manager, const char *stream);

/* These take NULL for all, and wait until the streams have ended and their outputs are complete.
 * FV_FAILED if one failed, with its error; FV_TIMEOUT if one is still going.
 *
 * wait:   asks nothing of them.
 * drain:  ends their sources, so that the frames already read or sent are the last.
 * stop:   also abandons those frames.
 * remove: stops them and frees their names, whatever it returns. */
FV_API FV_MUST_CHECK fv_status fv_manager_wait(fv_manager *manager, const char *stream,
                                               double timeout);
FV_API FV_MUST_CHECK fv_status fv_manager_drain(fv_manager *manager, const char *stream,
                                                double timeout);
FV_API fv_status fv_manager_stop(fv_manager *manager, const char *stream, double timeout);
FV_API fv_status fv_manager_remove(fv_manager *manager, const char *stream, double timeout);

/* The claim on one send's result, which fv_manager_receive() and callbacks then never see. */
typedef struct fv_ticket fv_ticket;

/* What to send to a stream that starts with `input`: bytes or an image, tensors, or both.
 * Bytes and tensors are copied, and the image is shared. */
typedef struct fv_input {
    size_t struct_size;
    const void *bytes; /* a picture's file, as fv_picture_decode() takes it */
    size_t byte_count;
    const fv_image *image;
    const fv_tensor *tensors;
    size_t tensor_count;
    const char *source; /* comes back as the result's `source` */
    bool has_time;      /* it is a frame of a video, */
    double time;        /* at so many seconds */
    /* For an `input` step that has `objects`: the application's own detections are the objects of
     * this packet, which are copied. Without it, the frame counts as skipped. */
    const fv_packet *objects;
} fv_input;

/* A packet to add those to, with fv_packet_add_object(). Release it with fv_packet_free(). */
FV_API fv_packet *fv_packet_new_empty(void);

/* Waits while the stream's queue is full. FV_END if the stream takes no more. `ticket` may be NULL;
 * if not, the stream must have an `output` step. */
FV_API FV_MUST_CHECK fv_status fv_manager_send(fv_manager *manager, const char *stream,
                                               const fv_input *input, double timeout,
                                               fv_ticket **ticket);

/* Every ticket completes exactly once. FV_OK gives the result, whose frame has an `error` if the
 * picture was corrupt. FV_END or FV_FAILED: the stream stopped or failed first. After FV_TIMEOUT
 * it can be waited for again; after it has given its result, FV_INVALID. */
FV_API FV_MUST_CHECK fv_status fv_ticket_wait(fv_ticket *ticket, double timeout,
                                              fv_packet **result);

/* At any time, even after the manager has gone. */
FV_API void fv_ticket_free(fv_ticket *ticket);

/* The next result that reached the stream's `output` step. After the last: FV_END, or FV_FAILED if
 * the stream failed. The stream waits while that step's queue is full. */
FV_API FV_MUST_CHECK fv_status fv_manager_receive(fv_manager *manager, const char *stream,
                                                  double timeout, fv_packet **result);

/* Hands results to `callback` instead, in order, on a thread of the stream's, until it has ended.
 * Set it before the start. With NULL, for every new stream that has an `output`. */
typedef void (*fv_result_fn)(const fv_packet *result, void *user);
FV_API FV_MUST_CHECK fv_status fv_manager_on_result(fv_manager *manager, const char *stream,
                                                    fv_result_fn callback, void *user);

/* A packet as one step left it. */
typedef struct fv_step_report {
    const char *step, *plugin;
    size_t index; /* of the step, as in fv_manager_step_statistics() */
    bool last;    /* no step reads from it */
    bool called;  /* otherwise the packet only passed it by */
    const fv_packet *packet;
    /* Seconds on the monotonic clock: when the step before had finished with the packet, and when
     * this one began and ended. A source waits for its frame between the first two. */
    double arrived, began, ended;
} fv_step_report;

/* For a service, before the start: a stream that begins with `input` treats its outputs as a live
 * one does, adding to those of earlier runs and retrying one that fails. One that reads
 * files keeps the outputs of earlier runs under dated names. */
FV_API FV_MUST_CHECK fv_status fv_manager_keep_outputs(fv_manager *manager, const char *stream);

/* Calls `callback` after each step of each packet, on that step's thread and so from several at
 * once. The stream waits for it. Set it before the start; with NULL, for every new stream. */
typedef void (*fv_step_fn)(const fv_step_report *report, void *user);
FV_API FV_MUST_CHECK fv_status fv_manager_on_step(fv_manager *manager, const char *stream,
                                                  fv_step_fn callback, void *user);

typedef enum fv_stream_state {
    FV_STREAM_NEW = 0,
    FV_STREAM_STARTING = 1,
    FV_STREAM_RUNNING = 2,
    FV_STREAM_FINISHED = 3,
    FV_STREAM_FAILED = 4,
} fv_stream_state;

typedef struct fv_stream_statistics {
    size_t struct_size;
    fv_stream_state state;
    int64_t frames;          /* that went all the way, skipped and failed ones too */
    int64_t skipped, failed; /* of those */
    int64_t dropped;         /* at a live source */
    int64_t expected_frames; /* 0 if unknown */
    int64_t objects;
    double seconds;                         /* that it has been running for */
    bool takes_input;                       /* it has an `input` step */
    bool gives_results;                     /* it has an `output` step */
    int64_t earlier_frames, earlier_failed; /* by the runs that this one resumes */
    /* The name of a step that has been in one call for 30 seconds, or that ignores a stop; or
     * NULL. It lasts until the stream is removed. */
    const char *stuck_step;
    int64_t restarts; /* how often it has failed while live; it is FV_STREAM_STARTING meanwhile */
    bool restarting;  /* it has failed, and is not running again yet */
    bool interrupted; /* it is not live, and was drained or stopped with frames still to do */
    int64_t left_out; /* entries of its folder that are not read */
    int64_t lost_packets; /* of its camera */
} fv_stream_statistics;

typedef struct fv_step_statistics {
    size_t struct_size;
    const char *name; /* valid until the stream is removed */
    int64_t calls;
    /* Inside the plugin, less a source's waits for frames; for work on a GPU, just the asking. */
    double seconds;
    int32_t device; /* its GPU's number, or -1 on the CPU */
    int64_t uploads, uploaded_bytes, downloads, downloaded_bytes; /* to and from a GPU */
    int64_t dropped; /* what it gave up, such as messages for a broker that was away */
    bool down;       /* it is a live stream's sink, whose output fails and is being retried */
} fv_step_statistics;

/* Set `struct_size` first. The second gives FV_END past the last step. */
FV_API FV_MUST_CHECK fv_status fv_manager_statistics(fv_manager *manager, const char *stream,
                                                     fv_stream_statistics *statistics);
FV_API FV_MUST_CHECK fv_status fv_manager_step_statistics(fv_manager *manager, const char *stream,
                                                          size_t step,
                                                          fv_step_statistics *statistics);

/* What the step has to say of its work, for a profile; or NULL. Release it with fv_free(). */
FV_API char *fv_manager_step_note(fv_manager *manager, const char *stream, size_t step);

/* Why the stream has failed or is restarting, or else why a sink of it is down; NULL if all is
 * well. Release it with fv_free(). */
FV_API char *fv_manager_fault(fv_manager *manager, const char *stream);

/* Names the stream, step and plugin that the calling thread is in, or gives NULL. It is
 * async-signal-safe, so that a handler can tell which plugin has crashed. */
FV_API const char *fv_current_step(void);

FV_END_DECLS

#endif
