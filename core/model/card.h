/* Model cards: where a model's weights are, how to feed it and how to read it. */
#ifndef FOVEA_MODEL_CARD_H
#define FOVEA_MODEL_CARD_H

#include "model/other_inputs.h"

#include <fovea/engine.h>
#include <fovea/model.h>

#define FV_CARD_SUFFIX ".card"
#define FV_MAX_INPUT_SIDE 8192
#define FV_MAX_MODEL_BYTES INT32_MAX

/* The keys of a card that a step may also give. */
#define FV_CARD_STEP_KEYS                                                                          \
    "input", "output", "engine", "provider", "precision", "workers", "threads", "batch"

enum fv_card_color {
    FV_CARD_RGB,
    FV_CARD_BGR,
    FV_CARD_GRAY,
};

enum fv_card_fit {
    FV_CARD_STRETCH,
    FV_CARD_LETTERBOX,
    FV_CARD_SHORT_SIDE,
    FV_CARD_COVER,
    FV_CARD_HEIGHT,
    FV_CARD_NATIVE,
    FV_CARD_SURROUND,
};

enum fv_card_align {
    FV_CARD_CENTER,
    FV_CARD_TOP_LEFT,
};

struct fv_card_input {
    int32_t color, fit, align;
    int32_t width, height; /* for a model that takes any size */
    int32_t multiple_of;   /* of the sides that follow the picture */
    int32_t short_side;
    double max_aspect;
    double zoom;    /* a cover scales by this much more than it needs to */
    double context; /* a surround shows this much more than it needs to */
    int32_t method; /* an fv_resize_method */
    fv_numbers pad, mean, std;
    struct fv_other_inputs others;
};

static inline fv_format fv_card_format(const struct fv_card_input *input)
{
    return input->color == FV_CARD_GRAY ? FV_GRAY8 : input->color == FV_CARD_BGR ? FV_BGR : FV_RGB;
}

struct fv_card_source {
    const char *url, *sha256;
};

/* All of it lives in the arena of the report that it was read with. */
typedef struct fv_card {
    const char *name, *about, *license;
    const char *path;         /* of the card; NULL for a bare model file */
    const fv_value *document; /* as it was read, or NULL */
    const char *file;         /* the model file's name; for a bare one, its path as written */
    const char *folder;       /* where weights are looked for first; NULL for the working one */
    struct fv_card_source *sources;
    size_t source_count;
    struct fv_card_conversion {
        const char *from;    /* the name of the file that the sources give, if it is not ONNX */
        const char *command; /* only ever shown to the user */
    } convert;
    const fv_engine *engine;     /* NULL if there is none for its file */
    int32_t provider, precision; /* for a GPU */
    int32_t workers, threads, batch;
    struct fv_card_input input;
    bool input_assumed; /* nothing gave or guessed it, and a step's answers depend on it */
    fv_texts labels;
    const fv_decoder *decoder;
    void *decoder_state;
} fv_card;

/* The paths of the cards that a name can stand for, nearest first. `folder` is the pipeline's. */
GPtrArray *fv_card_paths(const char *folder);

/* The card that `model` names, under the FV_CARD_STEP_KEYS of the map `step`, which may be NULL.
 * After an error it is NULL, or a best guess that serves only to check the rest of the file. */
const fv_card *fv_card_resolve(fv_report *report, const fv_value *model, const fv_value *step,
                               const GPtrArray *decoders, const GPtrArray *engines);

/* That of a bare model file, whatever its suffix. */
const fv_card *fv_card_of_file(fv_report *report, const char *path, const GPtrArray *decoders,
                               const GPtrArray *engines);

/* `base`, which must outlive it, with the `input` and `output` of the map `keys` for its own. */
const fv_card *fv_card_with_keys(fv_report *report, const fv_card *base, const fv_value *keys,
                                 const GPtrArray *decoders);

#endif
