#include "stream/assembly.h"

#include "base/descriptors.h"
#include "stream/gst_log.h"
#include "stream/leaky_queue.h"

#include <errno.h>

struct fv_assembly {
    fv_stream *stream;
    GstElement *pipeline;
    GstElement *source;
    fv_leaky_queue *leaky_queue; /* once the source has turned out to be live */
};

static void *start_once(void *unused G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    gst_segtrap_set_enabled(FALSE);
    fv_capture_gstreamer_log();
    if (!gst_init_check(NULL, NULL, &error))
        return g_strdup(error ? error->message : "unknown error");
    g_autoptr(GstElement) queue = gst_element_factory_make("queue", NULL);
    return queue ? NULL : "its core elements are not installed";
}

fv_status fv_gstreamer_start(void)
{
    static GOnce once = G_ONCE_INIT;
    const char *error = g_once(&once, start_once, NULL);
    return error ? fv_fail(FV_FAILED, "cannot start GStreamer: %s", error) : FV_OK;
}

static void link_pads(GstPad *from, GstPad *to)
{
    gst_pad_link_full(from, to, GST_PAD_LINK_CHECK_NOTHING);
}

/* Puts a queue after `from`, and returns the queue's output. It has no bound of its own, since the
 * stream caps its frames in flight. */
static GstPad *add_queue(fv_assembly *assembly, GstPad *from)
{
    GstElement *queue = gst_element_factory_make("queue", NULL);
    g_object_set(queue, "max-size-buffers", 0u, "max-size-bytes", 0u, "max-size-time", (guint64)0,
                 "silent", TRUE, NULL);
    gst_bin_add(GST_BIN(assembly->pipeline), queue);
    link_pads(from, queue->sinkpads->data);
    assembly->stream->stages++;
    return queue->srcpads->data;
}

static bool wants_queue(const fv_step *from, const fv_node *node)
{
    const fv_step *to = node->step;
    /* A parallel step only hands the packet to a thread of its own. */
    if (to->plugin->flags & FV_PARALLEL)
        return node->serial;
    return from->input_count == 0 || from->reader_count > 1 || (to->plugin->flags & FV_OWN_THREAD);
}

static void add_steps(fv_assembly *assembly)
{
    fv_stream *stream = assembly->stream;
    g_autofree GstElement **elements = g_new(GstElement *, stream->graph->step_count);
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        const fv_step *step = stream->graph->steps[i];
        elements[i] = fv_element_new(stream, stream->nodes[i]);
        gst_bin_add(GST_BIN(assembly->pipeline), elements[i]);
        for (size_t j = 0; j < step->input_count; j++) {
            GstPad *output = fv_element_add_output(elements[step->inputs[j]->index]);
            if (wants_queue(step->inputs[j], stream->nodes[i]))
                output = add_queue(assembly, output);
            link_pads(output, fv_element_input(elements[i], j));
        }
        if (i == 0)
            assembly->source = elements[0];
    }
}

fv_status fv_assembly_new(fv_stream *stream, fv_assembly **result)
{
    /* A new pipeline's bus takes a pair, and has no way to report a lack. */
    if (fv_lacks_descriptors())
        return fv_fail(FV_FAILED, "stream '%s' cannot start: %s", stream->name, g_strerror(EMFILE));
    fv_assembly *assembly = g_new0(fv_assembly, 1);
    assembly->stream = stream;
    assembly->pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    stream->stages = 1;
    add_steps(assembly);

    /* Nothing reads the bus, and a message left on it would keep the pipeline alive. */
    gst_element_set_bus(assembly->pipeline, NULL);
    if (gst_element_set_state(assembly->pipeline, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
        fv_assembly_free(assembly);
        return fv_fail(FV_FAILED, "stream '%s': GStreamer could not start its threads",
                       stream->name);
    }
    fv_element_begin(assembly->source);
    *result = assembly;
    return FV_OK;
}

void fv_assembly_push(fv_assembly *assembly, fv_packet *packet, fv_frame_in_flight *in_flight)
{
    if (!in_flight->admitted && !assembly->leaky_queue)
        fv_stream_handle_status(
            assembly->stream,
            fv_leaky_queue_new(assembly->stream, assembly->source, &assembly->leaky_queue));
    if (assembly->leaky_queue)
        fv_leaky_queue_push(assembly->leaky_queue, packet, in_flight);
    else
        fv_element_send(assembly->source, packet, in_flight);
}

void fv_assembly_flush(fv_assembly *assembly)
{
    g_clear_pointer(&assembly->leaky_queue, fv_leaky_queue_free);
}

void fv_assembly_end(fv_assembly *assembly)
{
    fv_assembly_flush(assembly);
    fv_element_end(assembly->source);
}

void fv_assembly_free(fv_assembly *assembly)
{
    gst_element_set_state(assembly->pipeline, GST_STATE_NULL);
    gst_object_unref(assembly->pipeline);
    g_free(assembly);
}
