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
    const char *decoder;
    double min_score, iou; /* where its file gives none; an `iou` of 0 if it suppresses nothing */
    const char *variant;   /* for `read` */
    const char *score_key; /* if not SCORE_THRESH; "" if `min_score` is fixed */
    const char *record;
};

static void copy_number(const struct reading *reading, const char *key, const char *name,
                        double most)
{
    if (mx_get(reading->config, key))
        mx_put_number(reading->arena, reading->output, name,
                      mx_number(reading->config, key, 0, 0, most));
}

static void require(const struct reading *reading, const char *key, const char *value)
{
    mx_choice(reading->config, key, FV_CHOICES(value));
}

static bool is_for_mindspore(const struct reading *reading, bool usual)
{
    const fv_value *framework = mx_get(reading->config, "FRAMEWORK");
    return framework ? g_ascii_strcasecmp(framework->text, "MindSpore") == 0 : usual;
}

static void copy_list(const struct reading *reading, const char *key, fv_value *map,
                      const char *name)
{
    const fv_value *value = mx_get(reading->config, key);
    if (value)
        mx_put(reading->arena, map, name, mx_split(reading->arena, value, ","));
}

static void read_classifier(const struct reading *reading, const struct library *library)
{
    const bool old = library->variant;
    mx_put_number(reading->arena, reading->step, "top",
                  old ? 1 : mx_whole(reading->config, "TOP_K", 1, 1, 1000));
    mx_put_text(reading->arena, reading->step, "activation",
                mx_flag(reading->config, "SOFTMAX", false) ? "softmax" : "none");
    const int32_t position = old ? mx_whole(reading->config, "CLASSIFIER_TENSOR", 0, 0, 1000) : 0;
    g_autofree char *output = g_strdup_printf("#%d", position);
    if (position)
        mx_put_text(reading->arena, reading->step, "output", output);
}

static void read_segmentation(const struct reading *reading,
                              const struct library *library G_GNUC_UNUSED)
{
    /* FRAMEWORK_TYPE and MODEL_TYPE give the layout, which `segment` tells from the shape. */
    mx_whole(reading->config, "FRAMEWORK_TYPE", 0, 0, 2);
}

static void read_unet(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    mx_whole(reading->config, "POST_TYPE", 0, 0, 1);
    require(reading, "RESIZE_TYPE", "1");
}

/* `variant` is the key that has the blank's class. */
static void read_crnn(const struct reading *reading, const struct library *library)
{
    mx_put_number(reading->arena, reading->step, "blank",
                  mx_whole(reading->config, library->variant, 0, 0, INT32_MAX));
}

static void read_yolo(const struct reading *reading, const struct library *library)
{
    const struct mx_settings config = reading->config;
    const int32_t version = mx_whole(config, "YOLO_VERSION", 3, 3, 5);
    const int32_t layout = mx_whole(config, "MODEL_TYPE", version == 5 ? 2 : 0, 0, 2);
    const bool finished = version == 4 && layout == 0 && is_for_mindspore(reading, true);
    const char *coding = library->variant              ? library->variant
                         : finished                    ? "fractions"
                         : layout == 2 || version == 5 ? "yolov5"
                                                       : "yolov3";
    mx_put_text(reading->arena, reading->output, "coding", coding);
    copy_list(reading, "BIASES", reading->output, "anchors");
    if (strcmp(coding, "fractions") != 0)
        mx_put_number(reading->arena, reading->output, "min_objectness",
                      mx_number(config, "OBJECTNESS_THRESH", 0.3, 0, 1));
}

static void read_yolox(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    copy_list(reading, "STRIDES", reading->output, "strides");
}

static void read_ssd_offsets(const struct reading *reading,
                             const struct library *library G_GNUC_UNUSED)
{
    mx_put_text(reading->arena, reading->output, "offsets", "true");
}

/* The older library can take its outputs in another order. */
static void read_old_ssd(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    require(reading, "OBJECT_NUM_TENSOR", "0");
    require(reading, "CONFIDENCE_TENSOR", "1");
    require(reading, "BBOX_TENSOR", "2");
    require(reading, "CLASSID_TENSOR", "3");
}

/* For the decoder `end-to-end`: what a row holds, and which outputs have the rest. */
static void read_as_rows(const struct reading *reading, const char *columns,
                         const char *const outputs[4])
{
    static const char *const parts[] = {"boxes", "scores", "classes", "count"};
    fv_arena *arena = reading->arena;
    mx_put_text(arena, reading->output, "decoder", "end-to-end");
    mx_put(arena, reading->output, "columns",
           mx_split(arena, mx_text(arena, reading->output, columns), " "));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (outputs[i])
            mx_put_text(arena, reading->output, parts[i], outputs[i]);
    }
    mx_put_number(arena, reading->step, "iou", 1);
}

static void read_caffe_ssd(const struct reading *reading,
                           const struct library *library G_GNUC_UNUSED)
{
    read_as_rows(reading, "skip class score x0 y0 x1 y1 skip",
                 (const char *[]){"#1", NULL, NULL, "#0"});
    mx_put_text(reading->arena, reading->output, "units", "fractions");
}

static void read_retinanet(const struct reading *reading,
                           const struct library *library G_GNUC_UNUSED)
{
    require(reading, "MODEL_TYPE", "0");
    read_as_rows(reading, "x0 y0 x1 y1", (const char *[]){"#0", "#1", "#2", "#3"});
}

/* Where `variant` is "source", the model gets the scale in `img_metas` and divides by it. */
static void read_rcnn(const struct reading *reading, const struct library *library)
{
    mx_put_number(reading->arena, reading->output, "top",
                  mx_whole(reading->config, "MAX_PER_IMG", 128, 1, 5000));
    if (!library->variant)
        return;
    mx_put_text(reading->arena, reading->output, "units", library->variant);
    mx_put_text(reading->arena, reading->step, "overlap", "larger");
}

static void read_mask_rcnn(const struct reading *reading, const struct library *library)
{
    read_rcnn(reading, library);
    mx_put_text(reading->arena, reading->output, "masks", "true");
    copy_number(reading, "MASK_THREAD_BINARY", "mask_threshold", 1);
}

/* From a PyTorch model it takes no masks, and by default every score. */
static void read_any_mask_rcnn(const struct reading *reading, const struct library *library)
{
    if (mx_whole(reading->config, "MODEL_TYPE", 0, 0, 1) == 0) {
        read_mask_rcnn(reading, library);
        return;
    }
    read_as_rows(reading, "x0 y0 x1 y1", (const char *[]){"#0", "#1", "#2", NULL});
    if (!mx_get(reading->config, "SCORE_THRESH"))
        mx_put_number(reading->arena, reading->step, "min_score", 0);
}

static void read_any_faster_rcnn(const struct reading *reading, const struct library *library)
{
    enum {
        TENSORFLOW,
        WITHOUT_NMS,
        FPN
    };
    const bool mindspore = is_for_mindspore(reading, false);
    const int32_t type = mx_whole(reading->config, "MODEL_TYPE", mindspore, TENSORFLOW, FPN);
    require(reading, "OBJECT_NUM_TENSOR", "0");
    if (type == TENSORFLOW) {
        require(reading, "CONFIDENCE_UNCUT_TENSOR", "1");
        require(reading, "BBOX_UNCUT_TENSOR", "2");
        require(reading, "CLASSID_UNCUT_TENSOR", "3");
        mx_put_text(reading->arena, reading->output, "decoder", "ssd");
        mx_put_number(reading->arena, reading->step, "iou", 1);
        return;
    }
    require(reading, "BBOX_TENSOR", "1");
    require(reading, "CONFIDENCE_TENSOR", "2");
    if (type == FPN)
        read_as_rows(reading, "x0 y0 x1 y1 score", (const char *[]){"#0", NULL, "#1", NULL});
    else if (mindspore)
        read_rcnn(reading, library);
}

static void read_psenet(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    const double scale = mx_number(reading->config, "PSE_SCALE", 1, 0.01, 100);
    mx_put_number(reading->arena, reading->output, "min_kernel_area",
                  mx_number(reading->config, "MIN_KERNEL_AREA", 5, 0, 1e5) / (scale * scale));
    copy_number(reading, "MIN_AREA", "min_area", 1e9);
}

/* IS_MINDSPORE gives the outputs' form, which the decoder tells from their shapes. */
static void read_ctpn(const struct reading *reading, const struct library *library G_GNUC_UNUSED)
{
    copy_number(reading, "TEXT_PROPOSALS_MIN_SCORE", "slice_score", 1);
    copy_number(reading, "TEXT_IOU_THRESH", "slice_iou", 1);
    copy_number(reading, "MAX_HORIZONTAL_GAP", "max_gap", 1000);
    if (mx_flag(reading->config, "IS_ORIENTED", false))
        mx_put_text(reading->arena, reading->output, "oriented", "true");
}

/* FILTER_SIZE and SIGMA smooth enlarged heat maps; the decoder interpolates their peaks instead. */
static void read_openpose(const struct reading *reading,
                          const struct library *library G_GNUC_UNUSED)
{
    require(reading, "KEYPOINT_NUM", "19");
}

static void read_higherhrnet(const struct reading *reading,
                             const struct library *library G_GNUC_UNUSED)
{
    require(reading, "KEYPOINT_NUM", "17");
    copy_number(reading, "SCORE_THRESH", "min_heat", 1);
}

static const struct library libraries[] = {
    {"resnet50postprocess", MX_CLASSES, .read = read_classifier},
    {"resnet50postprocessor", MX_CLASSES, read_classifier, .variant = "old"},
    {"deeplabv3post", MX_MASK, .read = read_segmentation},
    {"unetmindsporepostprocess", MX_MASK, .read = read_unet},
    {"crnnpostprocess", MX_TEXT, read_crnn, .variant = "BLANK_INDEX"},
    {"crnnpostprocessor", MX_TEXT, read_crnn, .variant = "CLASS_NUM", .record = "attributes"},
    {"yolov3postprocess", MX_OBJECTS, read_yolo, "yolo-anchors", 0, .iou = 0.45},
    {"mpyolov3postprocessor", MX_OBJECTS, read_yolo, "yolo-anchors", 0.3, .iou = 0.45},
    {"mpyolov5postprocessor", MX_OBJECTS, read_yolo, "yolo-anchors", 0.3, 0.45,
     .variant = "yolov5"},
    {"yolov4_mindspore_post", MX_OBJECTS, read_yolo, "yolo-anchors", 0.3, 0.45,
     .variant = "fractions"},
    {"yolov4tiny_mindspore_post", MX_OBJECTS, read_yolo, "yolo-anchors", 0.3, 0.45,
     .variant = "fractions"},
    {"yoloxpostprocess", MX_OBJECTS, read_yolox, "yolox", 0.3, 0.45,
     .score_key = "OBJECTNESS_THRESH"},
    {"ssdmobilenetfpn_mindsporepost", MX_OBJECTS, NULL, "ssd", 0, .iou = 0.6},
    {"ssdmobilenetv1fpnpostprocess", MX_OBJECTS, NULL, "ssd", 0, .iou = 1},
    {"ssdmobilenetfpnpostprocessor", MX_OBJECTS, read_old_ssd, "ssd", 0.5, .iou = 1},
    {"ssdghostprocessor", MX_OBJECTS, read_ssd_offsets, "ssd", 0, .iou = 0.6},
    {"ssdvgg16postprocess", MX_OBJECTS, read_caffe_ssd, .decoder = "end-to-end"},
    {"retinanetpostprocess", MX_OBJECTS, read_retinanet, .decoder = "end-to-end"},
    {"fasterrcnnpostprocess", MX_OBJECTS, read_any_faster_rcnn, "rcnn", 0, 1, .variant = "source"},
    {"fasterrcnn_mindspore_post", MX_OBJECTS, read_rcnn, "rcnn", 0.7, 0.5, .variant = "source"},
    {"msfasterrcnnpostprocessor", MX_OBJECTS, read_rcnn, "rcnn", 0.7, .iou = 0.5},
    {"maskrcnnmindsporepost", MX_OBJECTS, read_any_mask_rcnn, "rcnn", 0.7, 0.5,
     .variant = "source"},
    {"maskrcnn_mindspore_post", MX_OBJECTS, read_mask_rcnn, "rcnn", 0.7, 0.5, .variant = "source"},
    {"msmaskrcnnpostprocessor", MX_OBJECTS, read_mask_rcnn, "rcnn", 0.7, 0.5, .variant = "input"},
    {"psenetpostprocess", MX_OBJECTS, read_psenet, "psenet", 0.9, .score_key = "MIN_SCORE",
     .record = "text_objects"},
    {"ctpnpostprocess", MX_OBJECTS, read_ctpn, "ctpn", 0.9, .score_key = "LINE_MIN_SCORE",
     .record = "text_objects"},
    {"openposepostprocess", MX_OBJECTS, read_openpose, "openpose", 0.4, .score_key = "",
     .record = "poses"},
    {"higherhrnetpostprocess", MX_OBJECTS, read_higherhrnet, "higherhrnet", 0, .score_key = "",
     .record = "poses"},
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

static void read_thresholds(const struct reading *reading, const struct library *library,
                            bool card_decodes)
{
    const struct mx_settings config = reading->config;
    /* A card's decoder knows no objectness, which is all that holds a YOLO's scores by default. */
    const double usual = card_decodes && library->read == read_yolo && library->min_score == 0
                             ? mx_number(config, "OBJECTNESS_THRESH", 0.3, 0, 1)
                             : library->min_score;
    const char *key = library->score_key ? library->score_key : "SCORE_THRESH";
    mx_put_number(reading->arena, reading->step, "min_score", mx_number(config, key, usual, 0, 1));
    if (!library->score_key)
        copy_list(reading, "SEPARATE_SCORE_THRESH", reading->step, "class_scores");
    if (library->iou > 0)
        mx_put_number(reading->arena, reading->step, "iou",
                      mx_number(config, "IOU_THRESH", library->iou, 0, 1));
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
    if (library->decoder)
        read_thresholds(&reading, library, card_decodes);
    if (library->read && !card_decodes)
        library->read(&reading, library);
    if (library->read == read_yolox)
        json_object_set_new(self->notes, "letterboxed", json_true());
    if (tensors->crops && !library->decoder)
        mx_put(arena, step->settings, "attribute",
               mx_text(arena, element->name, element->name->text));
    if (tensors->crops && library->makes == MX_CLASSES)
        mx_put_number(arena, step->settings, "votes", 1);

    struct mx_datum *result = mx_product(self, element, library->makes, step);
    result->covers = result->crops = tensors->crops;
    result->record = library->record;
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
