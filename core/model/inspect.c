#include "model/inspect.h"

#include "model/engines.h"
#include "model/session.h"
#include "model/ultralytics.h"

#include <jansson.h>
#include <string.h>

#define BY_255 "std: 255"
#define IMAGENET "mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375]"

enum {
    USUAL_SIDE = 640,
    COCO_CLASSES = 80,
};

struct guess {
    const char *family;
    const char *input, *decoder;
    int64_t classes; /* 0 if unknown */
};

/* What the model takes as its image. */
struct image_input {
    const fv_tensor *tensor;
    int64_t width, height; /* negative for any */
    bool grey;
};

static int64_t from_end(const fv_tensor *tensor, int32_t axis)
{
    return axis <= tensor->rank ? tensor->shape[tensor->rank - axis] : 0;
}

static const fv_tensor *output_named(const fv_signature *signature, const char *name)
{
    for (size_t i = 0; i < signature->output_count; i++) {
        if (strcmp(signature->outputs[i].name, name) == 0)
            return &signature->outputs[i];
    }
    return NULL;
}

static int64_t cells(const struct image_input *image, int64_t coarsest)
{
    int64_t count = 0;
    for (int64_t stride = 8; stride <= coarsest; stride *= 2)
        count += ((image->width + stride - 1) / stride) * ((image->height + stride - 1) / stride);
    return image->width > 0 ? count : 0;
}

static struct guess guess_from_table(const fv_tensor *table, const struct image_input *image)
{
    const int64_t rows = from_end(table, 2), columns = from_end(table, 1);
    const char *yolo = "color: rgb, fit: letterbox, pad: 114, " BY_255;
    if (rows == cells(image, 32))
        return (struct guess){"YOLOX", "color: bgr, fit: letterbox, align: top-left, pad: 114",
                              "yolox", columns - 5};
    if (rows == cells(image, 64) && columns > 32)
        return (struct guess){
            "NanoDet-Plus",
            "color: bgr, mean: [103.53, 116.28, 123.675], std: [57.375, 57.12, 58.395]", "nanodet",
            columns - 32};
    if (rows > 4 && (columns < 0 || columns == cells(image, 32)))
        return (struct guess){"YOLOv8 or YOLO11", yolo, "yolov8", rows - 4};
    if (rows != 3 * cells(image, 32) && (columns == 6 || columns == 7))
        return (struct guess){"a detector that needs no NMS", yolo, "end-to-end", 0};
    return (struct guess){"YOLOv5 or v7", yolo, "yolov5", columns - 5};
}

static struct guess guess_family(const fv_signature *signature, const struct image_input *image)
{
    const fv_tensor *first = &signature->outputs[0], *logits = output_named(signature, "logits");
    const fv_tensor *scores = output_named(signature, "scores");
    const bool alone = signature->output_count == 1;
    if (output_named(signature, "kps_8"))
        return (struct guess){"YuNet", "color: bgr, fit: letterbox, align: top-left", "yunet", 1};
    if (logits && output_named(signature, "pred_boxes"))
        return (struct guess){"DETR; its later kinds need 'activation: sigmoid'",
                              "color: rgb, " IMAGENET, "detr", from_end(logits, 1) - 1};
    if (scores && output_named(signature, "boxes"))
        return scores->rank == 3 ? (struct guess){"an SSD; if its first class is no object, add "
                                                  "'background: true'",
                                                  "color: rgb, mean: 127, std: 128", "corners",
                                                  from_end(scores, 1)}
                                 : (struct guess){"a detector that needs no NMS",
                                                  "color: rgb, " BY_255, "end-to-end", 0};
    if (alone && first->rank == 4 && from_end(first, 1) != 1)
        return (struct guess){"a model for the step 'segment'", "color: rgb, " IMAGENET, NULL,
                              first->shape[1]};
    if (alone && (first->rank == 3 || (first->rank == 2 && first->shape[0] < 0 &&
                                       first->shape[1] == 7 && image->tensor->shape[0] == 1)))
        return guess_from_table(first, image);
    if (alone && first->rank >= 2)
        return (struct guess){"a model for the step 'classify'",
                              "color: rgb, fit: cover, zoom: 1.143, method: antialias, " IMAGENET,
                              NULL, first->shape[1]};
    return (struct guess){"no known kind; 'write_tensors' saves what it gives", "color: rgb", NULL,
                          0};
}

static struct image_input find_image_input(const fv_signature *signature)
{
    for (size_t i = 0; i < signature->input_count; i++) {
        const fv_tensor *input = &signature->inputs[i];
        if (input->rank != 4)
            continue;
        const bool planar = input->shape[1] == 1 || input->shape[1] == 3;
        return (struct image_input){input, input->shape[planar ? 3 : 2],
                                    input->shape[planar ? 2 : 1],
                                    input->shape[planar ? 1 : 3] == 1};
    }
    return (struct image_input){0};
}

static void append_quoted(GString *text, const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    json_auto_t *value = json_string(valid);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    g_string_append(text, quoted);
    free(quoted);
}

static void append_others(GString *card, const fv_signature *signature, const fv_tensor *image)
{
    const char *separator = ", others: {";
    for (const fv_tensor *input = signature->inputs;
         input < signature->inputs + signature->input_count; input++) {
        if (input == image)
            continue;
        g_string_append(card, separator);
        append_quoted(card, input->name);
        g_string_append(card, strstr(input->name, "size")    ? ": [width, height]"
                              : strstr(input->name, "shape") ? ": [height, width]"
                                                             : ": 1");
        separator = ", ";
    }
    g_string_append(card, signature->input_count > 1 ? "}" : "");
}

static void append_guess(GString *card, const fv_signature *signature)
{
    const struct image_input image = find_image_input(signature);
    if (!image.tensor || signature->output_count == 0) {
        g_string_append(card, "# It takes no image, so an application must send it tensors.\n");
        return;
    }
    const struct guess guess = guess_family(signature, &image);
    g_string_append_printf(
        card,
        "# By its shapes, this is %s.\n# They cannot tell how it was trained: "
        "check 'input' against its maker's code, or with 'fovea eval'.\ninput: {%s",
        guess.family, image.grey ? "color: gray, " BY_255 : guess.input);
    if (image.width < 0 || image.height < 0)
        g_string_append_printf(card, ", width: %d, height: %d", USUAL_SIDE, USUAL_SIDE);
    append_others(card, signature, image.tensor);
    g_string_append(card, "}\noutput:\n");
    if (guess.decoder)
        g_string_append_printf(card, "  decoder: %s\n", guess.decoder);
    if (guess.classes == COCO_CLASSES || guess.classes == 91)
        g_string_append_printf(card, "  labels: coco%s\n",
                               guess.classes == COCO_CLASSES ? "" : "91");
    else if (guess.classes > 0)
        g_string_append_printf(
            card, "  labels: # a list of %" G_GINT64_FORMAT ", or a file with one on each line\n",
            guess.classes);
}

static char *list_tensors(const fv_signature *signature)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < signature->input_count + signature->output_count; i++) {
        const bool input = i < signature->input_count;
        const fv_tensor *tensor =
            input ? &signature->inputs[i] : &signature->outputs[i - signature->input_count];
        g_autofree char *described = fv_tensor_describe(tensor);
        g_string_append_printf(text, "%s%-7s %-16s %s", i ? "\n" : "", input ? "input" : "output",
                               tensor->name, described);
    }
    return g_string_free(text, FALSE);
}

fv_status fv_inspect_with(const GPtrArray *engines, const char *path, char **tensors, char **card)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fv_fail(FV_INVALID, "there is no file '%s'; give the path of a model", path);
    fv_session *session;
    FV_TRY(fv_session_acquire(fv_engine_for(engines, path), path,
                              (fv_engine_options){.device = FV_CPU, .threads = 1}, &session));
    *tensors = list_tensors(fv_session_signature(session));

    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *known = fv_ultralytics_card(engines, path);
    GString *draft = g_string_new("file: ");
    append_quoted(draft, file);
    g_string_append(draft, "\n");
    if (known)
        g_string_append_printf(draft, "# From its own metadata, so it needs no card.\n%s", known);
    else
        append_guess(draft, fv_session_signature(session));
    *card = g_string_free(draft, FALSE);
    fv_session_release(session);
    return FV_OK;
}
