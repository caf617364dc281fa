/* A model card, and the label files beside it. If there is a part "metadata", its lines of
 * "key=value" go into an ONNX file, as Ultralytics' do, and that file is read instead. A part
 * "step" has the keys that a step lays over the card. */
#include "fuzz.h"

#include "base/document.h"
#include "data/image.h"
#include "graph/registry.h"
#include "model/feed.h"
#include "model/protobuf.h"

#include <string.h>

static void enclose(GByteArray **message, uint8_t number)
{
    g_autoptr(GByteArray) inner = *message;
    *message = g_byte_array_new();
    fv_proto_append(*message, number, inner->data, inner->len);
}

/* The line "columns=N" is also the length of the output's last axis. */
static void write_model(GStrv lines)
{
    static const uint8_t nesting[] = {SHAPE_DIMENSION, TENSOR_SHAPE, TYPE_TENSOR,
                                      VALUE_TYPE,      GRAPH_OUTPUT, MODEL_GRAPH};
    g_autoptr(GByteArray) model = g_byte_array_new();
    for (; *lines; lines++) {
        g_auto(GStrv) sides = g_strsplit(*lines, "=", 2);
        if (!sides[0] || !sides[1])
            continue;
        g_autoptr(GByteArray) field = g_byte_array_new();
        if (strcmp(sides[0], "columns") == 0) {
            const uint8_t length = g_ascii_strtoull(sides[1], NULL, 10) & 0x7f;
            g_byte_array_append(field, (const uint8_t[]){DIMENSION_VALUE << 3, length}, 2);
            for (size_t i = 0; i < sizeof nesting; i++)
                enclose(&field, nesting[i]);
        } else {
            fv_proto_append(field, ENTRY_KEY, sides[0], strlen(sides[0]));
            fv_proto_append(field, ENTRY_VALUE, sides[1], strlen(sides[1]));
            enclose(&field, MODEL_METADATA);
        }
        g_byte_array_append(model, field->data, field->len);
    }
    fuzz_write("model.onnx", model->len ? (const void *)model->data : "", model->len);
}

/* A card that was accepted must put the picture inside its tensor. */
static void plan_feed(const fv_card *card, int32_t width, int32_t height)
{
    fv_tensor input = {"image", FV_FLOAT32, 4, {1, -1, -1, -1}, NULL};
    g_autoptr(fv_image) image = NULL;
    fv_pixels pixels;
    const fv_image_info info = {.format = FV_GRAY8, .width = width, .height = height};
    FUZZ_REQUIRE(fv_image_new(&info, &image, &pixels) == FV_OK);
    struct fv_feed feed = {0};
    const fv_region *region =
        FV_OPTIONS(fv_region, .image = image, .to_source = fv_transform_identity());
    if (fv_feed_plan(card, &(fv_signature){.inputs = &input, .input_count = 1}, region, &feed) !=
        FV_OK)
        return;
    const fv_rect target = feed.options.target;
    FUZZ_REQUIRE(target.x >= 0 && target.width > 0 &&
                 target.x + target.width <= feed.options.width);
    FUZZ_REQUIRE(target.y >= 0 && target.height > 0 &&
                 target.y + target.height <= feed.options.height);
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
    if (*metadata)
        write_model(metadata);
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value origin = {.place.file = "step"};
    g_auto(GStrv) lines = fuzz_lines(parts, "step");
    const fv_value *step = *lines ? fv_document_load(report, "step", origin.place) : NULL;
    const fv_card *card = fv_card_resolve(
        report, fv_value_new_text(report->arena, &origin, *metadata ? "model.onnx" : "model.card"),
        step && step->kind == FV_VALUE_MAP ? step : NULL, registry->decoders);
    if (fv_report_conclude(report) != FV_OK)
        return;
    FUZZ_REQUIRE(card);
    for (size_t i = 0; i < card->labels.count; i++)
        FUZZ_REQUIRE(g_utf8_validate(card->labels.items[i], -1, NULL));
    plan_feed(card, 64, 36);
    plan_feed(card, 1, 300);
}
