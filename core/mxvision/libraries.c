/* Postprocessing libraries, each known by its name and played by a decoder or a step. */
#include "mxvision/side_files.h"

#include <string.h>

struct reading {
    fv_arena *arena;
    struct mx_settings config;
    fv_value *output, *step; /* of the model's card, and the settings of the step that reads it */
};

struct library {
    const char *name; /* in lower case, without "lib" and ".so" */
    enum mx_kind makes;
    void (*read)(const struct reading *reading, const struct library *library);
    const char *decoder, *coding;
    double min_score, iou;
};

static void copy_list(const struct reading *reading, const char *key, fv_value *map,
                      const char *name)
{
    const fv_value *value = mx_get(reading->config, key);
    if (value)
        mx_put(reading->arena, map, name, mx_split(reading->arena, value, ","));
}

static void read_classifier(const struct reading *reading,
                            const struct library *library G_GNUC_UNUSED)
{
    mx_put_number(reading->arena, reading->step, "top",
                  mx_whole(reading->config, "TOP_K", 1, 1, 1000));
    mx_put_text(reading->arena, reading->step, "activation",
                mx_flag(reading->config, "SOFTMAX", false) ? "softmax" : "none");
}

static void read_segmentation(const struct reading *reading,
                              const struct library *library G_GNUC_UNUSED)
{
    /* FRAMEWORK_TYPE and MODEL_TYPE give the layout, which `segment` tells from the shape. */
    mx_whole(reading->config, "FRAMEWORK_TYPE", 0, 0, 2);
}

static void read_crnn(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    mx_put_number(reading->arena, reading->step, "blank",
                  mx_whole(reading->config, "BLANK_INDEX", 0, 0, INT32_MAX));
}

static void read_yolo(const struct reading *reading, const struct library *library)
{
    const struct mx_settings config = reading->config;
    const int32_t version = mx_whole(config, "YOLO_VERSION", 3, 3, 5);
    const int32_t layout = mx_whole(config, "MODEL_TYPE", version == 5 ? 2 : 0, 0, 2);
    const fv_value *framework = mx_get(config, "FRAMEWORK");
    const bool finished = version == 4 && layout == 0 &&
                          (!framework || g_ascii_strcasecmp(framework->text, "MindSpore") == 0);
    const char *coding = library->coding               ? library->coding
                         : finished                    ? "fractions"
                         : layout == 2 || version == 5 ? "yolov5"
                                                       : "yolov3";
    mx_put_text(reading->arena, reading->output, "coding", coding);
    copy_list(reading, "BIASES", reading->output, "anchors");
    if (strcmp(coding, "fractions") != 0)
        mx_put_number(reading->arena, reading->output, "min_objectness",
                      mx_number(config, "OBJECTNESS_THRESH", 0.3, 0, 1));
}

static void read_yolox(const struct reading *reading, const struct library *library)
{
    copy_list(reading, "STRIDES", reading->output, "strides");
    const double objectness = mx_number(reading->config, "OBJECTNESS_THRESH", 0, 0, 1);
    /* Then the score no longer keeps a cell's weak classes out. */
    if (objectness > mx_number(reading->config, "SCORE_THRESH", library->min_score, 0, 1)) {
        mx_put_number(reading->arena, reading->output, "min_objectness", objectness);
        mx_put_text(reading->arena, reading->output, "best_class", "true");
    }
}

static void read_ssd(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    static const char *const positions[][2] = {
        {"OBJECT_BBOX_TENSOR", "0"}, {"OBJECT_CONFIDENCE_TENSOR", "1"},
        {"OBJECT_NUM_TENSOR", "0"},  {"CONFIDENCE_TENSOR", "1"},
        {"BBOX_TENSOR", "2"},        {"CLASSID_TENSOR", "3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(positions); i++)
        mx_choice(reading->config, positions[i][0], FV_CHOICES(positions[i][1]));
}

static const struct library libraries[] = {
    {"resnet50postprocess", MX_CLASSES, .read = read_classifier},
    {"resnet50postprocessor", MX_CLASSES, .read = read_classifier},
    {"deeplabv3post", MX_MASK, .read = read_segmentation},
    {"crnnpostprocess", MX_TEXT, .read = read_crnn},
    {"yolov3postprocess", MX_OBJECTS, read_yolo, "yolo-anchors", NULL, 0.3, 0.45},
    {"mpyolov3postprocessor", MX_OBJECTS, read_yolo, "yolo-anchors", NULL, 0.3, 0.45},
    {"mpyolov5postprocessor", MX_OBJECTS, read_yolo, "yolo-anchors", "yolov5", 0.3, 0.45},
    {"yolov4_mindspore_post", MX_OBJECTS, read_yolo, "yolo-anchors", "fractions", 0.3, 0.45},
    {"yolov4tiny_mindspore_post", MX_OBJECTS, read_yolo, "yolo-anchors", "fractions", 0.3, 0.45},
    {"yoloxpostprocess", MX_OBJECTS, read_yolox, "yolox", NULL, 0.3, 0.45},
    {"ssdmobilenetfpn_mindsporepost", MX_OBJECTS, read_ssd, "ssd", NULL, 0.5, 0.6},
    {"ssdmobilenetv1fpnpostprocess", MX_OBJECTS, read_ssd, "ssd", NULL, 0.5, 1},
    {"fasterrcnn_mindspore_post", MX_OBJECTS, NULL, "rcnn", NULL, 0.7, 0.5},
    {"msfasterrcnnpostprocessor", MX_OBJECTS, NULL, "rcnn", NULL, 0.7, 0.5},
};

static const struct library *find_library(const struct mx_element *element)
{
    const fv_value *path = mx_get(element->props, "postProcessLibPath");
    if (!path) {
        mx_refuse(element, NULL, "has no postProcessLibPath; name the library that it ran");
        return NULL;
    }
    g_autofree char *file = g_path_get_basename(path->text);
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autofree char *name = g_strconcat("lib", libraries[i].name, ".so", NULL);
        if (g_ascii_strcasecmp(name, file) == 0)
            return &libraries[i];
    }
    mx_refuse(element, "postProcessLibPath",
              "needs the library '%s', of which Fovea has no counterpart; remove it and read the "
              "model's tensors, or write a decoder",
              file);
    return NULL;
}

static void read_thresholds(const struct reading *reading, const struct library *library)
{
    mx_put_number(reading->arena, reading->step, "min_score",
                  mx_number(reading->config, "SCORE_THRESH", library->min_score, 0, 1));
    copy_list(reading, "SEPARATE_SCORE_THRESH", reading->step, "class_scores");
    mx_put_number(reading->arena, reading->step, "iou",
                  mx_number(reading->config, "IOU_THRESH", library->iou, 0, 1));
    if (strcmp(library->decoder, "rcnn") == 0)
        mx_put_number(reading->arena, reading->step, "max_objects",
                      mx_whole(reading->config, "MAX_PER_IMG", 128, 1, 1000));
}

const struct mx_datum *mx_postprocess(struct mx_translation *self, struct mx_element *element,
                                      const struct mx_datum *tensors)
{
    static const char *const plugins[] = {[MX_OBJECTS] = "boxes",
                                          [MX_CLASSES] = "classify",
                                          [MX_TEXT] = "read_text",
                                          [MX_MASK] = "segment"};
    fv_arena *arena = self->arena;
    mx_choice(element->props, "funcLanguage", FV_CHOICES("c++"));
    const struct library *library = find_library(element);
    if (!library || !mx_expect(element, tensors, MX_TENSORS))
        return mx_broken();
    if (fv_value_get(tensors->step->settings, "output"))
        return mx_refuse(element, NULL,
                         "is the second to read the tensors of '%s'; give it a "
                         "model element of its own",
                         tensors->name->text);
    if (tensors->crops && library->makes == MX_MASK)
        return mx_refuse(element, NULL, "cannot segment objects' crops; give it the whole frame");
    struct mx_step *step = mx_add_step(self, element->name, plugins[library->makes],
                                       mx_step_of(self, tensors, element->gate));
    const struct reading reading = {arena, mx_read_config(self, element),
                                    mx_new(arena, FV_VALUE_MAP, element->name), step->settings};
    mx_put(arena, tensors->step->settings, "output", reading.output);

    /* A card knows its own model better than the name of a library does. */
    const bool card_decodes = library->decoder && fv_value_get(tensors->card_output, "decoder");
    if (library->decoder && !card_decodes)
        mx_put_text(arena, reading.output, "decoder", library->decoder);
    if (library->read && !card_decodes)
        library->read(&reading, library);
    if (library->decoder)
        read_thresholds(&reading, library);
    if (tensors->crops && !library->decoder)
        mx_put(arena, step->settings, "attribute",
               mx_text(arena, element->name, element->name->text));
    if (tensors->crops && library->makes == MX_CLASSES)
        mx_put_number(arena, step->settings, "votes", 1);

    struct mx_datum *result = mx_product(self, element, library->makes, step);
    result->covers = result->crops = tensors->crops;
    /* An OCR model's blank is a class with no label. */
    const int32_t classes =
        library->makes == MX_TEXT ? 0 : mx_whole(reading.config, "CLASS_NUM", 0, 0, 100000);
    const fv_value *own = fv_value_get(tensors->card_output, "labels");
    if (own && own->kind == FV_VALUE_LIST)
        result->labels = own;
    if (!own)
        result->labels = mx_read_labels(self, element, classes, reading.output);
    return result;
}

MX_TRANSLATOR(mx_postprocessor)
{
    return mx_postprocess(self, element, mx_read(element, mx_source_key(element), 0));
}
