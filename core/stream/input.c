#include "data/image.h"
#include "data/object.h"
#include "data/tensor.h"
#include "stream/ends.h"
#include "stream/ticket.h"

#include <math.h>
#include <string.h>

#define MAX_PICTURE_BYTES ((size_t)1 << 30)

struct input {
    int32_t queue;
    fv_texts tensors;
    bool objects;
};

static const fv_property properties[] = {
    FV_INT(struct input, queue, .initial = 16, .min = 1, .max = 100000,
           .help = "How many sends may wait before the sender has to"),
    FV_TEXTS(struct input, tensors,
             .help = "What the application calls the tensors that it sends, in the order in which "
                     "the model takes them"),
    FV_BOOL(struct input, objects,
            .help = "The application sends its own detections with each frame, for steps such as "
                    "`track` and `draw`; a frame that comes without is skipped, as by `every`"),
};

/* One send, waiting in the inbox. */
struct delivery {
    fv_stream *stream;
    GBytes *picture;
    fv_image *image;
    const fv_inference *tensors;
    fv_packet *objects;
    char *source;
    double time;
    fv_ticket *ticket;
    bool only_wakes;
};

static void free_delivery(void *data)
{
    struct delivery *delivery = data;
    if (delivery->ticket)
        fv_ticket_abandon(delivery->ticket, fv_stream_error(delivery->stream));
    g_bytes_unref(delivery->picture);
    fv_image_unref(delivery->image);
    fv_inference_unref(delivery->tensors);
    fv_packet_free(delivery->objects);
    g_free(delivery->source);
    g_free(delivery);
}

fv_bounded_queue *fv_inbox_for(const fv_graph *graph)
{
    const fv_step *first = graph->steps[0];
    if (!(first->plugin->flags & FV_APPLICATION))
        return NULL;
    return fv_bounded_queue_new(((const struct input *)first->state)->queue, free_delivery);
}

fv_packet *fv_packet_new_empty(void)
{
    return fv_packet_new("");
}

static fv_status check_objects(const fv_stream *stream, const fv_packet *objects)
{
    if (!((const struct input *)stream->source->step->state)->objects)
        return fv_fail(FV_INVALID,
                       "stream '%s' takes no detections; start it with 'input: {objects: true}'",
                       stream->name);
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(objects, i)); i++) {
        const fv_box box = object->box;
        if (!isfinite(box.x0 + box.y0 + box.x1 + box.y1 + object->score) || box.x1 < box.x0 ||
            box.y1 < box.y0)
            return fv_fail(FV_INVALID,
                           "a detection has the box [%g, %g, %g, %g] and the score %g; they must "
                           "be finite, and the corners in order",
                           box.x0, box.y0, box.x1, box.y1, object->score);
    }
    return FV_OK;
}

static fv_status check_send(const fv_stream *stream, const fv_input *input, bool with_ticket)
{
    const char *name = stream->name;
    if (!stream->inbox)
        return fv_fail(FV_INVALID, "stream '%s' takes no sends; start it with 'input'", name);
    if (with_ticket && !stream->outbox)
        return fv_fail(FV_INVALID, "stream '%s' gives no results; end it with 'output'", name);
    if (!!input->bytes + !!input->image != 1 && (input->bytes || !input->tensors))
        return fv_fail(FV_INVALID, "a send needs either bytes or an image, or tensors");
    if (input->bytes && input->byte_count > MAX_PICTURE_BYTES)
        return fv_fail(FV_INVALID, "a picture of %zu bytes is past the limit of 1 GiB",
                       input->byte_count);
    return input->objects ? check_objects(stream, input->objects) : FV_OK;
}

const char *fv_pipeline_input_tensor(const fv_pipeline *pipeline, size_t stream, size_t index)
{
    const fv_graph *graph = fv_item_at(pipeline->graphs, stream);
    if (!graph || !(graph->steps[0]->plugin->flags & FV_APPLICATION))
        return NULL;
    const fv_texts names = ((const struct input *)graph->steps[0]->state)->tensors;
    return index < names.count ? names.items[index] : NULL;
}

/* Tensors with the application's own names lose them, and go by their position from here on. */
static fv_status take_tensors(fv_texts names, const fv_input *input, const fv_inference **taken)
{
    if (!names.count || !input->tensor_count || !input->tensors[0].name)
        return fv_inference_from_tensors(input->tensors, input->tensor_count, taken);
    g_autofree fv_tensor *ordered = g_new(fv_tensor, names.count);
    for (size_t i = 0; i < names.count; i++) {
        size_t at = 0;
        while (at < input->tensor_count && g_strcmp0(input->tensors[at].name, names.items[i]) != 0)
            at++;
        if (at == input->tensor_count || input->tensor_count != names.count)
            return fv_fail(FV_INVALID,
                           "a send needs just the %zu 'tensors' of 'input', such as '%s'",
                           names.count, names.items[i]);
        ordered[i] = input->tensors[at];
        ordered[i].name = NULL;
    }
    return fv_inference_from_tensors(ordered, names.count, taken);
}

fv_status fv_stream_send(fv_stream *stream, const fv_input *input, int64_t deadline,
                         fv_ticket **ticket)
{
    FV_TRY(check_send(stream, input, ticket != NULL));
    const fv_inference *tensors = NULL;
    if (input->tensors)
        FV_TRY(take_tensors(((const struct input *)stream->source->step->state)->tensors, input,
                            &tensors));
    fv_ticket *issued = ticket ? fv_ticket_new() : NULL;
    struct delivery *delivery = g_new(struct delivery, 1);
    *delivery = (struct delivery){
        .stream = stream,
        .picture = input->bytes ? g_bytes_new(input->bytes, input->byte_count) : NULL,
        .image = fv_image_ref(input->image),
        .tensors = tensors,
        .objects = input->objects ? fv_packet_copy(input->objects) : NULL,
        .source = g_strdup(input->source),
        .time = input->has_time ? input->time : NAN,
        .ticket = issued,
    };
    const fv_status status = fv_bounded_queue_put(stream->inbox, delivery, deadline);
    if (status == FV_OK) {
        if (ticket)
            *ticket = issued;
        return FV_OK;
    }
    fv_ticket_free(issued);
    const char *error = fv_stream_error(stream);
    if (error)
        return fv_fail(FV_FAILED, "%s", error);
    return fv_fail(status, "stream '%s' %s", stream->name,
                   status == FV_END ? "takes no more" : "has a full queue");
}

void fv_stream_wake_input(fv_stream *stream)
{
    if (!stream->inbox)
        return;
    const struct delivery nothing = {.stream = stream, .only_wakes = true};
    /* A full queue wakes it by itself. */
    G_GNUC_UNUSED const fv_status put =
        fv_bounded_queue_put(stream->inbox, g_memdup2(&nothing, sizeof nothing), fv_deadline(0));
}

static void write_count(const void *value, fv_json *parent, const char *key)
{
    fv_json_add_integer(parent, key, *(const int64_t *)value);
}

static const fv_meta_type pages_left_out = {.struct_size = sizeof pages_left_out,
                                            .name = "pages_left_out",
                                            .size = sizeof(int64_t),
                                            .write_json = write_count};

/* A send has one result, so the sender learns there that the file held more. */
static fv_status decode_first_page(struct delivery *delivery, fv_packet *packet)
{
    size_t size;
    const void *bytes = g_bytes_get_data(delivery->picture, &size);
    FV_TRY(fv_picture_decode(bytes, size, &delivery->image));
    const int64_t rest = (int64_t)fv_picture_count(bytes, size) - 1;
    if (rest == 0)
        return FV_OK;
    fv_log_once(FV_LOG_WARNING, "a picture that was sent has several pages or frames, and only the "
                                "first is read; send each by itself");
    return fv_packet_add_meta(packet, &pages_left_out, &rest, NULL);
}

static void add_objects(fv_packet *packet, const fv_packet *sent)
{
    const fv_object *object;
    for (size_t i = 0; sent && (object = fv_packet_object(sent, i)); i++) {
        g_ptr_array_add(packet->objects, fv_object_copy(object));
        *packet->last_id = MAX(*packet->last_id, object->id);
    }
}

static fv_status unpack(struct delivery *delivery, fv_packet *packet)
{
    if (delivery->only_wakes)
        return FV_SKIP;
    if (delivery->ticket)
        fv_in_flight_give_ticket(packet->in_flight, g_steal_pointer(&delivery->ticket));
    fv_packet_set_source_name(packet, delivery->source);
    fv_packet_set_time(packet, delivery->time, 0);
    if (delivery->picture)
        FV_TRY(decode_first_page(delivery, packet));
    if (delivery->tensors)
        fv_packet_add_inference(packet, g_steal_pointer(&delivery->tensors));
    if (delivery->image)
        fv_packet_set_source_image(packet, g_steal_pointer(&delivery->image));
    add_objects(packet, delivery->objects);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const fv_stream *stream = node->host;
    void *delivery;
    const int64_t began = g_get_monotonic_time();
    const fv_status taken =
        fv_bounded_queue_take(stream->inbox, fv_deadline(FV_FOREVER), &delivery);
    node->waited += g_get_monotonic_time() - began;
    FV_TRY(taken);
    const bool skipped =
        ((struct input *)state)->objects && !((struct delivery *)delivery)->objects;
    const fv_status status = unpack(delivery, packet);
    free_delivery(delivery);
    return status == FV_OK && skipped ? FV_SKIP : status;
}

static void interrupt(fv_node *node, void *state G_GNUC_UNUSED)
{
    fv_bounded_queue_close(((fv_stream *)node->host)->inbox);
}

static const fv_plugin fv_descriptor;

static void *describe_as_detector(void *unused G_GNUC_UNUSED)
{
    static fv_plugin detector;
    detector = fv_descriptor;
    detector.makes |= FV_OBJECTS;
    return &detector;
}

/* With `objects` the step is a detector, to the checker and to `blur` alike. */
static fv_status check(fv_node *node, const void *state)
{
    static GOnce once = G_ONCE_INIT;
    if (((const struct input *)state)->objects)
        node->step->plugin = g_once(&once, describe_as_detector, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "input", .help = "Take the pictures, images or tensors that an application sends",
          .makes = FV_IMAGE, .flags = FV_SOURCE | FV_APPLICATION,
          .state_size = sizeof(struct input), .properties = FV_LIST(properties), .check = check,
          .process = process, .interrupt = interrupt);
