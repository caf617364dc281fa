#include <fovea/plugin.h>

struct infer {
    fv_model *model;
};

static const fv_property properties[] = {
    FV_MODEL(
        struct infer, model, .required = true,
        .help =
            "The model; `input`, `output`, `provider` and `precision` beside it change its card"),
};

static fv_status run_on_tensors(fv_model *model, const fv_packet *packet,
                                const fv_inference **result)
{
    const size_t count = fv_packet_inference_count(packet);
    if (count == 0)
        return fv_fail(FV_BAD_DATA, "the packet has neither an image nor tensors");
    const fv_inference *given = fv_packet_inference(packet, count - 1);
    return fv_model_run_tensors(model, given->tensors, given->tensor_count, result);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct infer *self = state;
    fv_region whole = {.struct_size = sizeof whole};
    whole.image = fv_packet_image(packet, &whole.to_source);
    const fv_inference *result;
    FV_TRY(whole.image ? fv_model_run(self->model, &whole, 1, &result)
                       : run_on_tensors(self->model, packet, &result));
    fv_packet_add_inference(packet, result);
    return FV_OK;
}

FV_PLUGIN(.name = "infer", .help = "Run a model on the current image", .makes = FV_TENSORS,
          .flags = FV_PARALLEL | FV_ON_DEVICE, .state_size = sizeof(struct infer),
          .properties = FV_LIST(properties), .process = process);
