/* A step that reads tensors, and a model's outputs for it:
 *
 *     boxes: {min_score: 0.1}
 *     ==> output <==
 *     {decoder: yolov5}
 *     ==> tensors <==
 *     run 32 32 0                             the model's input size, and 1 if it saw an object
 *     rows float32 1 8 6 = 9 9 4 4 0.5 nan    a name, a type, a shape, and values that repeat
 */
#include "fuzz.h"

#include "data/image.h"
#include "model/inspection.h"
#include "testing/harness.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    WIDTH = 64,
    HEIGHT = 48,
    MAX_INPUT_SIDE = 8192,
    MAX_ELEMENTS = 1 << 13,
    MAX_LINES = 24,
};

static int64_t whole(const char *word, int64_t least, int64_t most)
{
    const int64_t number = word ? g_ascii_strtoll(word, NULL, 10) : 0;
    return CLAMP(number, least, most);
}

static void store(const fv_tensor *tensor, size_t index, const char *word)
{
    const size_t size = fv_dtype_size(tensor->dtype);
    const float real = (float)g_ascii_strtod(word, NULL);
    const int64_t bits = whole(word, INT64_MIN, INT64_MAX);
    memcpy((char *)tensor->data + index * size,
           tensor->dtype == FV_FLOAT32 ? (const void *)&real : &bits, size);
}

/* An axis may have no length, as when a detector finds nothing. */
static bool read_tensor(GStrv words, GPtrArray *memory, fv_tensor *tensor)
{
    static const char *const types[] = {"float32", "float16", "uint8", "int8", "int32", "int64"};
    if (g_strv_length(words) < 2)
        return false;
    *tensor = (fv_tensor){.name = g_strdup(words[0])};
    g_ptr_array_add(memory, (char *)tensor->name);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        tensor->dtype = strcmp(words[1], types[i]) == 0 ? (fv_dtype)i : tensor->dtype;
    int64_t room = MAX_ELEMENTS;
    for (words += 2; *words && **words != '=' && tensor->rank < FV_MAX_RANK; words++) {
        const int64_t length = tensor->shape[tensor->rank++] = whole(*words, 0, room);
        room /= MAX(length, 1);
    }
    const size_t bytes = fv_tensor_bytes(tensor), size = fv_dtype_size(tensor->dtype);
    char *data = g_malloc0(bytes);
    g_ptr_array_add(memory, data);
    tensor->data = data;
    size_t given = 0;
    for (; *words && words[given + 1] && given < bytes / size; given++)
        store(tensor, given, words[given + 1]);
    for (size_t at = given * size; given && at < bytes; at += size)
        memcpy(data + at, data + at - given * size, size);
    return true;
}

static void guess_card(const fv_harness *harness, const fv_inference *inference)
{
    const fv_tensor image = {.name = "images",
                             .rank = 4,
                             .shape = {1, 3, inference->input_height, inference->input_width}};
    const fv_signature signature = {.inputs = &image,
                                    .input_count = 1,
                                    .outputs = inference->tensors,
                                    .output_count = inference->tensor_count};
    const fv_registry *registry = harness->registry;
    fv_inspection_free(fv_inspection_of_sample(
        (struct fv_guessers){registry->plugins, registry->decoders, registry->engines}, &signature,
        inference));
}

/* `lines` starts at a "run". */
static void add_run(fv_harness *harness, fv_packet *packet, const char *output, GStrv lines,
                    GPtrArray *memory)
{
    fv_tensor tensors[MAX_LINES], stand_ins[MAX_LINES];
    size_t count = 0;
    for (size_t i = 1; i < MAX_LINES && lines[i] && !g_str_has_prefix(lines[i], "run "); i++) {
        g_auto(GStrv) words = g_strsplit(lines[i], " ", -1);
        stand_ins[count] = (fv_tensor){.dtype = FV_UINT8, .data = ""};
        count += read_tensor(words, memory, &tensors[count]);
    }
    g_auto(GStrv) run = g_strsplit(lines[0], " ", -1);
    if (g_strv_length(run) < 4)
        return;
    const fv_harness_tensors *given =
        FV_OPTIONS(fv_harness_tensors, .tensors = stand_ins, .tensor_count = count,
                   .output = output, .input_width = (int32_t)whole(run[1], 1, MAX_INPUT_SIDE),
                   .input_height = (int32_t)whole(run[2], 1, MAX_INPUT_SIDE));
    if (fv_harness_add_tensors(harness, packet, given) != FV_OK)
        return;
    /* The harness takes no empty tensors, and gives them no parent. */
    fv_inference *added = NULL;
    for (size_t i = 0; fv_packet_inference(packet, i); i++)
        added = (fv_inference *)fv_packet_inference(packet, i);
    FUZZ_REQUIRE(added);
    memcpy((fv_tensor *)added->tensors, tensors, count * sizeof *tensors);
    added->parent = whole(run[3], 0, 1) ? fv_packet_object(packet, 0)->id : 0;
    guess_card(harness, added);
}

static fv_packet *new_packet(fv_harness *harness)
{
    g_autoptr(fv_image) image = NULL;
    fv_pixels pixels;
    fv_packet *packet;
    const fv_image_info info = {.format = FV_GRAY8, .width = WIDTH, .height = HEIGHT};
    FUZZ_REQUIRE(fv_image_new(&info, &image, &pixels) == FV_OK);
    FUZZ_REQUIRE(
        fv_harness_packet(harness, FV_OPTIONS(fv_harness_frame, .image = image), &packet) == FV_OK);
    fv_object *parent = fv_packet_add_object(packet, "parent");
    parent->box = (fv_box){0, 0, WIDTH, HEIGHT};
    parent->track = 1;
    return packet;
}

static void check_result(const fv_packet *packet)
{
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        const fv_box box = object->box;
        FUZZ_REQUIRE(0 <= box.x0 && box.x0 < box.x1 && box.x1 <= WIDTH);
        FUZZ_REQUIRE(0 <= box.y0 && box.y0 < box.y1 && box.y1 <= HEIGHT);
        FUZZ_REQUIRE(i == 0 || (object->score > 0 && isfinite(object->score)));
    }
    if (fv_packet_object_count(packet) > 100)
        return;
    g_autofree char *text = fv_packet_to_json(packet);
    json_auto_t *result = json_loads(text, 0, NULL);
    FUZZ_REQUIRE(result);
    const json_t *classes = json_object_get(result, "classes");
    for (size_t i = 0; i < json_array_size(classes); i++)
        FUZZ_REQUIRE(json_is_number(json_object_get(json_array_get(classes, i), "score")));
}

void fuzz_decoders(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(fv_harness) harness = NULL;
    if (fv_harness_load(g_array_index(parts, struct fuzz_part, 0).text, NULL, &harness) != FV_OK ||
        !g_strv_contains(FV_CHOICES("boxes", "classify", "segment", "keypoints", "read_text",
                                    "embed", "to_image"),
                         harness->node->step->plugin->name))
        return;
    FUZZ_REQUIRE(fv_harness_start(harness) == FV_OK);
    fv_packet *packet = new_packet(harness);
    g_auto(GStrv) output = fuzz_lines(parts, "output");
    g_auto(GStrv) lines = fuzz_lines(parts, "tensors");
    for (size_t i = 0; i < MAX_LINES && lines[i]; i++) {
        if (g_str_has_prefix(lines[i], "run "))
            add_run(harness, packet, output[0], lines + i, memory);
    }
    g_autoptr(fv_packet) result = NULL;
    if (fv_harness_push(harness, packet) != FV_OK)
        FUZZ_REQUIRE(*fv_error_message());
    else if (fv_harness_pull(harness, &result) == FV_OK)
        check_result(result);
}
