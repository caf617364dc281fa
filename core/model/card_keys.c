#include "model/card.h"

#include <fovea-private/card_keys.h>

static const fv_property about_rows[] = {
    FV_TEXT(fv_card, name, .help = "Its name in messages"),
    FV_TEXT(fv_card, about, .help = "One line on what it finds"),
    FV_TEXT(fv_card, license, .help = "The licence of its weights"),
    FV_TEXT(fv_card, file, .help = "The name of its model file; NAME.onnx by default"),
};

static const fv_property running_rows[] = {
    FV_CHOICE(fv_card, provider, .choices = FV_CHOICES("auto", "cuda", "tensorrt"),
              .help = "The execution provider on a GPU. auto is CUDA, or for fp16 TensorRT if that "
                      "is installed; one that is named must work"),
    FV_CHOICE(fv_card, precision, .choices = FV_CHOICES("fp32", "fp16"),
              .help = "Of its arithmetic on a GPU; fp32 is TF32 on cards that have it"),
    FV_INT(fv_card, workers, .min = 0, .max = 1024,
           .help = "The most runs at once; 0 for as many as the cores have room for, or on a GPU "
                   "2. A GPU takes at most 8"),
    FV_INT(fv_card, threads, .initial = 1, .min = 1, .max = 1024,
           .help = "Threads for one run; 1 gives the best throughput, and more lower latency"),
    FV_INT(fv_card, batch, .min = 0, .max = FV_MAX_BATCH,
           .help = "The most images in one run, if the model has a batch axis; 0 goes by their "
                   "size. A run never waits for a full batch, and a fixed one is padded"),
};

static const fv_property input_rows[] = {
    FV_CHOICE(struct fv_card_input, color, .choices = FV_CHOICES("rgb", "bgr", "gray"),
              .help = "The order of channels"),
    FV_CHOICE(struct fv_card_input, fit,
              .choices = FV_CHOICES("stretch", "letterbox", "short-side", "cover", "height",
                                    "native", "surround"),
              .help = "letterbox keeps the aspect ratio and pads; cover keeps it and takes the "
                      "centre; short-side and height keep it, with that side fixed; native keeps "
                      "the size; surround grows a crop to the input's shape, for top-down pose"),
    FV_CHOICE(struct fv_card_input, method,
              .choices = FV_CHOICES("bilinear", "nearest", "area", "antialias", "bicubic",
                                    "bicubic-antialias"),
              .help = "Interpolation, as in `resize`; all but bilinear cost a pass of their own"),
    FV_NUMBER(struct fv_card_input, zoom, .initial = 1, .min = 1, .max = 4,
              .help = "How much further a cover scales: 1.143 for resize to 256, crop 224"),
    FV_NUMBER(struct fv_card_input, context, .initial = 1.25, .min = 1, .max = 4,
              .help = "With `fit: surround`, how much more than the crop to show"),
    FV_CHOICE(struct fv_card_input, align, .choices = FV_CHOICES("center", "top-left"),
              .help = "Where a letterbox puts the picture"),
    FV_NUMBERS(struct fv_card_input, pad, .initial_text = "0", .min = 0, .max = 255, .min_count = 1,
               .max_count = 3, .help = "The padding's pixel value, or one for each channel"),
    FV_INT(struct fv_card_input, width, .min = 1, .max = FV_MAX_INPUT_SIDE,
           .help = "Needed if the model has dynamic shapes. With `fit: native`, the most; with "
                   "`fit: height`, what a shorter line is padded to"),
    FV_INT(struct fv_card_input, height, .min = 1, .max = FV_MAX_INPUT_SIDE, .help = "See `width`"),
    FV_INT(struct fv_card_input, multiple_of, .min = 0, .max = FV_MAX_INPUT_SIDE,
           .help = "Pad a letterbox, or a line of text, only up to a multiple of this; short-side "
                   "and native round their sides to one"),
    FV_INT(struct fv_card_input, short_side, .min = 1, .max = FV_MAX_INPUT_SIDE / 4.0,
           .help = "With `fit: short-side`, its length; with `fit: native`, the least"),
    FV_NUMBER(struct fv_card_input, max_aspect, .initial = 4, .min = 1, .max = 4,
              .help = "With `fit: short-side`, the most that the long side may be of the short"),
    FV_NUMBERS(struct fv_card_input, mean, .initial_text = "0", .min_count = 1, .max_count = 3,
               .help = "Normalisation: an element is (value - mean) / std, with pixel values from "
                       "0 to 255. One number, or one for each channel"),
    FV_NUMBERS(struct fv_card_input, std, .initial_text = "1", .min = 1e-6, .max = 1e6,
               .min_count = 1, .max_count = 3, .help = "See `mean`"),
};

const fv_property_list *fv_card_keys(fv_card_section section)
{
    static const fv_property_list tables[] = {
        [FV_CARD_ABOUT] = FV_LIST(about_rows),
        [FV_CARD_RUNNING] = FV_LIST(running_rows),
        [FV_CARD_INPUT] = FV_LIST(input_rows),
    };
    return &tables[section];
}
