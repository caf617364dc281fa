/* Guessing the card of a model that has none. A decoder or a step that can tell its own kind of
 * model gives a `guess` callback, which `fovea models inspect` and a bare model file then use. */
#ifndef FOVEA_GUESS_H
#define FOVEA_GUESS_H

#include <fovea/engine.h>
#include <fovea/property.h>

FV_BEGIN_DECLS

/* A model that has been run once, on a test picture with values from 0 to 1. */
typedef struct fv_model_sample {
    const fv_signature *signature; /* as declared, with -1 for a dynamic dimension */
    const fv_tensor *image;        /* the input that takes the picture, as declared */
    const fv_inference *inference; /* what it gave: at least one tensor, for a batch of one */
    fv_map metadata;
    fv_texts labels; /* if its metadata or the pipeline gives them */
} fv_model_sample;

/* How much speaks for a guess. The strongest is used. */
typedef enum fv_evidence {
    FV_POSSIBLE = 0,  /* nothing rules it out, so `--fit` tries it */
    FV_BY_SHAPES = 1, /* the shapes and values are typical of it */
    FV_BY_LAYOUT = 2, /* they would hardly fit anything else */
    FV_BY_NAMES = 3,  /* its tensors also have the names that this maker's exporter gives them */
} fv_evidence;

#define FV_UNIT_RANGE "std: 255"
#define FV_SIGNED_RANGE "mean: 127.5, std: 127.5"
#define FV_IMAGENET_RGB "mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375]"
#define FV_IMAGENET_BGR "mean: [103.53, 116.28, 123.675], std: [57.375, 57.12, 58.395]"

/* Its texts are copied. Those with a card's keys are YAML, as between braces, and may be NULL. */
typedef struct fv_guess {
    size_t struct_size;
    const char *family; /* "YOLOv6" */
    fv_evidence evidence;
    bool bgr;
    const char *normalization; /* FV_UNIT_RANGE and the like; NULL for values from 0 to 255 */
    const char *fit;           /* "fit: letterbox, pad: 114"; NULL to stretch */
    int32_t width, height; /* if the model takes any; 0 for the sample's, -1 if `fit` decides it */
    const char *output;    /* the keys beside `decoder`: "units: pixels" */
    int64_t classes;       /* 0 if unknown */
    const char *labels;    /* the value of that key; by default COCO's for 80 or 91 classes */
} fv_guess;

typedef struct fv_guesses fv_guesses;

/* A decoder's guess is dropped if that decoder, set as it says, then refuses the sample. */
FV_API void fv_guesses_add(fv_guesses *guesses, const fv_guess *guess);

FV_END_DECLS

#endif
