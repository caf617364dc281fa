/* A model card, and the label files beside it. If there is a part "metadata", its lines of
 * "key=value" go into an ONNX file, as Ultralytics' do, and that file is read instead. A part
 * "step" has the keys that a step lays over the card. */
#include "fuzz.h"

#include "base/document.h"
#include "data/image.h"
#include "engines/onnxruntime/onnx_file.h"
#include "graph/registry.h"
#include "model/preprocess_plan.h"

#include <string.h>

enum {
    MAX_ENTRIES = 100,
};

/* The line "columns=N" is also the length of the output's last axis. */
static void write_model(GStrv lines)
{
    Onnx__TensorShapeProto__Dimension columns = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT;
    Onnx__TensorShapeProto shape = ONNX__TENSOR_SHAPE_PROTO__INIT;
    Onnx__TypeProto__Tensor tensor = ONNX__TYPE_PROTO__TENSOR__INIT;
    Onnx__TypeProto type = ONNX__TYPE_PROTO__INIT;
    Onnx__ValueInfoProto output = ONNX__VALUE_INFO_PROTO__INIT;
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    g_autoptr(onnx_file) file = g_new0(onnx_file, 1);
    shape.dim = onnx_append(file, NULL, &shape.n_dim, &columns);
    tensor.shape = &shape;
    type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    type.tensor_type = &tensor;
    output.type = &type;
    graph.output = onnx_append(file, NULL, &graph.n_output, &output);
    model.graph = &graph;
    for (; *lines; lines++) {
        char *value = strchr(*lines, '=');
        if (!value)
            continue;
        *value++ = '\0';
        if (strcmp(*lines, "columns") == 0) {
            columns.value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            columns.dim_value = g_ascii_strtoll(value, NULL, 10);
        } else if (model.n_metadata_props < MAX_ENTRIES) {
            Onnx__StringStringEntryProto entry = ONNX__STRING_STRING_ENTRY_PROTO__INIT;
            entry.key = *lines;
            entry.value = value;
            model.metadata_props = onnx_append(file, model.metadata_props, &model.n_metadata_props,
                                               onnx_keep(file, &entry, sizeof entry));
        }
    }
    g_autoptr(GBytes) bytes = onnx_write(&model);
    fuzz_write("model.onnx", g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* A card that was accepted must put the picture inside its tensor. */
static void check_plan(const fv_card *card, int32_t width, int32_t height)
{
    fv_tensor input = {.name = "image", .dtype = FV_FLOAT32, .rank = 4, .shape = {1, -1, -1, -1}};
    g_autoptr(fv_image) image = NULL;
    fv_pixels pixels;
    const fv_image_info info = {.format = FV_GRAY8, .width = width, .height = height};
    FUZZ_REQUIRE(fv_image_new(&info, &image, &pixels) == FV_OK);
    struct fv_preprocess_plan plan = {0};
    const fv_region *region =
        FV_OPTIONS(fv_region, .image = image, .to_source = fv_transform_identity());
    if (fv_plan_preprocessing(card, &(fv_signature){.inputs = &input, .input_count = 1}, region,
                              &plan) != FV_OK)
        return;
    const fv_rect target = plan.options.target;
    FUZZ_REQUIRE(target.x >= 0 && target.width > 0 &&
                 target.x + target.width <= plan.options.width);
    FUZZ_REQUIRE(target.y >= 0 && target.height > 0 &&
                 target.y + target.height <= plan.options.height);
}

void fuzz_card(const uint8_t *bytes, size_t size)
{
    static fv_report *registry_report;
    static fv_registry *registry;
    if (!registry_report)
        registry = fv_registry_new(registry_report = fv_report_new(), NULL);

    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    fuzz_write_parts(parts, "model.card");
    g_auto(GStrv) metadata = fuzz_lines(parts, "metadata");
    const bool bare = *metadata != NULL;
    if (bare)
        write_model(metadata);
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value origin = {.place.file = "step"};
    g_auto(GStrv) lines = fuzz_lines(parts, "step");
    const fv_value *step = *lines ? fv_document_load(report, "step", origin.place) : NULL;
    const fv_card *card = fv_card_resolve(
        report, fv_value_new_text(report->arena, &origin, bare ? "model.onnx" : "model.card"),
        step && step->kind == FV_VALUE_MAP ? step : NULL, registry->decoders, registry->engines);
    if (fv_report_conclude(report) != FV_OK)
        return;
    FUZZ_REQUIRE(card);
    for (size_t i = 0; i < card->labels.count; i++)
        FUZZ_REQUIRE(g_utf8_validate(card->labels.items[i], -1, NULL));
    check_plan(card, 64, 36);
    check_plan(card, 1, 300);
}
