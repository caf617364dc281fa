/* What the parts of the translator share.
 *
 * In mxVision a buffer follows `next`, and gathers each element's product under its name. Here
 * each element in turn makes a datum, which says which native step has that product. A step reads
 * from the steps that have what it needs, so queues and tees leave no trace. Work on images is only
 * noted until something uses them, since a model's card can do most of it in one pass. */
#ifndef FOVEA_MXVISION_TRANSLATION_H
#define FOVEA_MXVISION_TRANSLATION_H

#include "mxvision/values.h"

#include <fovea/pipeline.h>
#include <fovea/property.h>

#include <jansson.h>

enum {
    MX_MAX_EDITS = 8,
    MX_MAX_SIDE = 8192,
};

struct mx_step {
    const char *plugin;
    const fv_value *name; /* what to call it, if it has to be called anything */
    bool named;
    fv_value *settings;
    struct mx_step **inputs;
    size_t input_count;
};

/* An element that lets only some frames through, and so holds for all that follow it. */
struct mx_gate {
    const struct mx_gate *previous;
    const fv_value *name;
    int32_t skipped, depth;
};

enum mx_kind {
    MX_BROKEN, /* already reported, so say no more about it */
    MX_SENT,   /* by the application; its reader tells what it is */
    MX_VIDEO,
    MX_IMAGE,
    MX_TENSORS,
    MX_OBJECTS,
    MX_TRACKS,
    MX_CLASSES,
    MX_TEXT,
    MX_MASK,
    MX_DRAWING,
    MX_BYTES,
};

enum mx_color {
    MX_YUV,
    MX_BGR,
    MX_RGB,
    MX_GRAY,
};

struct mx_edit {
    enum {
        MX_STRETCH,
        MX_FIT,
        MX_LONG_SIDE,
        MX_SHORT_SIDE,
        MX_CROP,
        MX_CROP_TO_SENT_BOX,
    } kind;
    const fv_value *name;
    int32_t width, height; /* 0 for the model's; for a side's length, both */
    int32_t x, y;
    bool centered, padded, nearest;
    double pad[3]; /* red, green, blue */
};

struct mx_datum {
    enum mx_kind kind;
    const fv_value *name; /* of the element that made it */
    struct mx_step *step;
    const struct mx_gate *gate;    /* the last that `step` is behind */
    const struct mx_datum *covers; /* another that is whole in the same step's packets */
    const struct mx_datum *crops;  /* the objects whose crops it is of, or was made from */

    struct mx_image {
        enum mx_color color;
        struct mx_edit edits[MX_MAX_EDITS];
        size_t edit_count;
        double margin[4];
        bool normalised;
        double mean[3], std[3]; /* red, green, blue */
    } image;
    const char *record;          /* what `mxvision_json` is to call it, if not after its kind */
    const fv_value *card_output; /* of tensors: what their model's card says, or NULL */
    const fv_value *labels;      /* of objects: a list, or NULL if they are unknown */
    struct mx_bytes {            /* the step that a sink is to make, and what that reads */
        const char *plugin;
        fv_value *settings;
        const struct mx_datum **parts;
        size_t part_count;
    } bytes;
};

struct mx_element;
struct mx_translation;

typedef const struct mx_datum *(*mx_translate_fn)(struct mx_translation *self,
                                                  struct mx_element *element);

struct mx_factory {
    const char *name;
    mx_translate_fn translate;
    size_t most_inputs, most_outputs; /* a source has no inputs, and a sink no outputs */
    const char *properties;           /* with spaces between */
};

struct mx_link {
    struct mx_element *from;
    size_t port; /* that it leaves by */
};

struct mx_element {
    const fv_value *name;
    const struct mx_factory *factory;
    struct mx_settings props;
    const fv_value *forced_source; /* by another's nextMeta */
    struct mx_link *inputs;
    size_t input_count, output_count;

    /* In the native stream that is being made. No frame leaves by a port whose datum is NULL. */
    const struct mx_datum **outputs;
    const struct mx_gate *gate;
};

struct mx_translation {
    fv_report *report;
    fv_arena *arena;
    const fv_load_options *options;
    GPtrArray *model_paths; /* each different modelPath in the file */
    GHashTable *said;       /* the entries of the options that were used, and the notes logged */

    json_t *all_notes; /* by native stream */

    GPtrArray *elements; /* of one of mxVision's streams, each after its inputs */

    /* The native stream that is being made. */
    GPtrArray *steps, *results;
    size_t source_count;
    int32_t channel;
    json_t *notes;
};

/* elements.c: the stream's elements, each after its inputs; NULL after an error. */
GPtrArray *mx_elements_read(fv_report *report, const fv_value *stream);

/* data.c */
const struct mx_datum *mx_broken(void);

/* Reports at the property's value, or else at the element, and gives a broken datum. */
const struct mx_datum *mx_refuse(const struct mx_element *element, const char *property,
                                 const char *format, ...) FV_PRINTF(3);

/* A copy of `from` under the element's name. */
struct mx_datum *mx_derive(struct mx_translation *self, const struct mx_element *element,
                           const struct mx_datum *from);

/* What `step` makes for the element. */
struct mx_datum *mx_product(struct mx_translation *self, const struct mx_element *element,
                            enum mx_kind kind, struct mx_step *step);

/* The elements whose products reach this one, the nearest first. */
GPtrArray *mx_upstream(const struct mx_element *element);

/* NULL if no frame comes by that port, or if nothing upstream has that key. */
const struct mx_datum *mx_arriving(const struct mx_element *element, size_t port);
const struct mx_datum *mx_find(const struct mx_element *element, const char *key);

/* What a key stands for; with NULL or "auto", what arrives at the port. */
const struct mx_datum *mx_read(const struct mx_element *element, const fv_value *key, size_t port);

/* The element's dataSource, by whichever name it is given, or NULL. */
const fv_value *mx_source_key(const struct mx_element *element);

/* Whether the datum is of that kind. If not, reports that the element needs one. */
bool mx_expect(const struct mx_element *element, const struct mx_datum *datum, enum mx_kind kind);

/* steps.c */
struct mx_step *mx_add_step(struct mx_translation *self, const fv_value *name, const char *plugin,
                            struct mx_step *input);
void mx_add_input(struct mx_translation *self, struct mx_step *step, struct mx_step *input);

/* The step that has the datum, for just the frames that pass `gate`. */
struct mx_step *mx_step_of(struct mx_translation *self, const struct mx_datum *datum,
                           const struct mx_gate *gate);
const fv_value *mx_steps_to_value(struct mx_translation *self, const fv_value *origin);

/* keys.c: what the step `mxvision_json` calls a datum, or NULL if it has no record. */
const char *mx_record_of(const struct mx_datum *datum);

/* These note where an application finds what has a key: each product of an element that is whole in
 * a step's packets; or an image, which is what that step leaves or, as a "view", gives its model.
 */
void mx_note_products(struct mx_translation *self, const struct mx_element *element);
void mx_note_image(struct mx_translation *self, const fv_value *key, const char *record,
                   const struct mx_image *image, const struct mx_step *step);

/* images.c: the image that a datum is, or that the application then has to send. */
const struct mx_datum *mx_as_image(struct mx_translation *self, const struct mx_element *element,
                                   const struct mx_datum *datum);

/* Notes that the application sends these as tensors. False if it has reported why not. */
bool mx_claim_tensors(struct mx_translation *self, const struct mx_element *element,
                      const fv_value *names);

/* ends.c */
void mx_add_output(struct mx_translation *self, const fv_value *origin);

/* feeding.c: steps for all of an image's edits; or for those that the card `input` cannot do,
 * and then the `infer`. Both give the last step, or NULL after an error. */
struct mx_aipp;
struct mx_step *mx_make_image(struct mx_translation *self, const struct mx_datum *image,
                              const struct mx_gate *gate);
struct mx_step *mx_feed_image(struct mx_translation *self, const struct mx_element *element,
                              const struct mx_datum *datum, const struct mx_aipp *aipp,
                              const fv_value *card, fv_value *settings);

/* libraries.c: reads tensors as the element's postProcessLibPath would. */
const struct mx_datum *mx_postprocess(struct mx_translation *self, struct mx_element *element,
                                      const struct mx_datum *tensors);

#define MX_TRANSLATOR(name)                                                                        \
    const struct mx_datum *name(struct mx_translation *self, struct mx_element *element)

/* ends.c */
MX_TRANSLATOR(mx_appsrc);
MX_TRANSLATOR(mx_rtspsrc);
MX_TRANSLATOR(mx_appsink);
MX_TRANSLATOR(mx_filesink);
MX_TRANSLATOR(mx_serialize);
MX_TRANSLATOR(mx_dump);
MX_TRANSLATOR(mx_imageencoder);
MX_TRANSLATOR(mx_videoencoder);

/* routing.c */
MX_TRANSLATOR(mx_pass);
MX_TRANSLATOR(mx_skipframe);
MX_TRANSLATOR(mx_videodecoder);
MX_TRANSLATOR(mx_merge);
MX_TRANSLATOR(mx_distributor);
MX_TRANSLATOR(mx_selector);
MX_TRANSLATOR(mx_tracker);
MX_TRANSLATOR(mx_osd_instances);
MX_TRANSLATOR(mx_osd);

/* images.c */
MX_TRANSLATOR(mx_imagedecoder);
MX_TRANSLATOR(mx_resize);
MX_TRANSLATOR(mx_center_crop);
MX_TRANSLATOR(mx_crop);
MX_TRANSLATOR(mx_normalize);

/* infer.c, libraries.c */
MX_TRANSLATOR(mx_infer);
MX_TRANSLATOR(mx_postprocessor);

#endif
