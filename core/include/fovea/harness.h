/* Testing one plugin alone. It is loaded, checked and called as in a pipeline, but on the caller's
 * thread and with no stream around it. One thread uses a harness at a time. */
#ifndef FOVEA_HARNESS_H
#define FOVEA_HARNESS_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

typedef struct fv_harness fv_harness;

typedef struct fv_harness_options {
    size_t struct_size;
    const char *library;         /* the plugin's, unless it is built in or in FOVEA_PLUGIN_PATH */
    const char *const *settings; /* "property=value", over the step's own, ending in NULL */
    const char *device;          /* as in a pipeline file; by default "cpu" */
    bool as_source;              /* for an FV_ANY_PLACE plugin, which otherwise follows a step */
} fv_harness_options;

/* Checks and starts `step`, which is YAML as in a pipeline file: "gray" or "resize: {width: 8}".
 * The step before it is called "harness". `options` may be NULL. FV_INVALID if the checker refuses
 * the step; FV_FAILED if it does not start. */
FV_API FV_MUST_CHECK fv_status fv_harness_new(const char *step, const fv_harness_options *options,
                                              fv_harness **harness);

/* Stops the step, drained or not. Packets that were pulled stay valid. */
FV_API void fv_harness_free(fv_harness *harness);

typedef struct fv_harness_frame {
    size_t struct_size;
    const fv_image *image; /* shared; NULL for a packet without one */
    bool skipped;
    const char *error; /* it failed before it reached the step, for this reason */
    bool frameless;    /* as a live source sends while it has no frames; the above are ignored */
} fv_harness_frame;

/* A packet as a source would make it, numbered from 0 and timed at 25 frames a second. `frame` may
 * be NULL. The functions of packet.h add objects and events to it, or give it another time. */
FV_API FV_MUST_CHECK fv_status fv_harness_packet(fv_harness *harness, const fv_harness_frame *frame,
                                                 fv_packet **packet);

typedef struct fv_harness_tensors {
    size_t struct_size;
    const fv_tensor *tensors; /* copied */
    size_t tensor_count;
    const char *output;                /* as on a card: "{decoder: yolox, labels: coco}" */
    int32_t input_width, input_height; /* of the model; by default those of the packet's image */
} fv_harness_tensors;

/* Adds tensors as if a model had made them from the whole image, stretched to its input. Pushing
 * them through `boxes` tests a decoder with no model file. */
FV_API FV_MUST_CHECK fv_status fv_harness_add_tensors(fv_harness *harness, fv_packet *packet,
                                                      const fv_harness_tensors *tensors);

/* Hands the step a packet, and consumes it. FV_OK also if the step skipped or failed that packet,
 * as its frame then says. FV_END if it ended the stream, and FV_FAILED if it failed it. */
FV_API FV_MUST_CHECK fv_status fv_harness_push(fv_harness *harness, fv_packet *packet);

/* The oldest packet that the step has finished with, or the next that a source makes. FV_END if
 * there is none. */
FV_API FV_MUST_CHECK fv_status fv_harness_pull(fv_harness *harness, fv_packet **packet);

/* Ends the stream: pushes the packet that is marked `last`, and has the step finish its outputs. */
FV_API FV_MUST_CHECK fv_status fv_harness_drain(fv_harness *harness);

/* Asks the step to stop, as Ctrl-C does. This one call is safe from any thread. */
FV_API void fv_harness_interrupt(fv_harness *harness);

/* The seconds that the step has asked fv_node_wait() for. On the harness's thread, that returns at
 * once, and a wait with no end interrupts the step. */
FV_API double fv_harness_waited(const fv_harness *harness);

/* Conformance: the rules that every plugin must keep, whatever it does. */
typedef struct fv_conformance_rule {
    const char *name;
    const char *help;
} fv_conformance_rule;

/* NULL past the end. */
FV_API const fv_conformance_rule *fv_conformance_rule_at(size_t index);

typedef struct fv_conformance_options {
    size_t struct_size;
    const fv_harness_options *harness; /* may be NULL */
    const char *rule;                  /* by default, all */
    const char *before; /* a step that each packet passes first, such as "infer: {model: m}" */
} fv_conformance_options;

/* FV_OK if the step keeps the rules; FV_SKIP if none applies to it; FV_FAILED with each that it
 * breaks, one a line; FV_INVALID if the checker refuses it. The step really runs, and writes
 * its outputs. A crash is the caller's, which `fovea test-plugin` survives. Memory is counted for
 * the whole process, so nothing else should be running in it. `options` may be NULL. */
FV_API FV_MUST_CHECK fv_status fv_conformance_check(const char *step,
                                                    const fv_conformance_options *options);

FV_END_DECLS

#endif
