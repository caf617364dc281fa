#include "model/inspection.h"

#include "base/document.h"
#include "data/tensor.h"
#include "model/draft.h"
#include "model/engines.h"
#include "model/metadata.h"
#include "model/model.h"
#include "model/own_card.h"
#include "model/store.h"
#include "model/test_picture.h"

#include <string.h>

enum {
    COCO_CLASSES = 80,
    COCO_IDS = 91,
};

struct fv_inspection {
    struct fv_guessers guessers;
    fv_report *report;
    fv_card card; /* as the sample was fed */
    GPtrArray *models;
    fv_model *sampled;
    fv_model_sample sample;
    int32_t width, height; /* as declared; negative for any */
    const char *others, *failure;
    GArray *drafts;
    fv_draft plain;
};

struct fv_guesses {
    fv_inspection *inspection;
    const char *step, *decoder;
};

static const char *keep(const fv_inspection *self, const char *text)
{
    return fv_arena_take(self->report->arena, g_strdup(text));
}

static const fv_value *parse(fv_report *report, const char *text)
{
    return fv_document_parse(report, text, strlen(text), &(fv_value){.place.file = "a guess"});
}

static fv_status make_model(const fv_inspection *self, const fv_draft *draft, fv_model **model)
{
    g_autoptr(fv_report) report = fv_report_new();
    g_autofree char *text = fv_draft_to_yaml(draft);
    const fv_value *keys = parse(report, text);
    const fv_card *card =
        keys ? fv_card_with_keys(report, &self->card, keys, self->guessers.decoders) : NULL;
    FV_TRY(fv_report_conclude(report));
    *model = fv_model_new(card, report->arena);
    return FV_OK;
}

fv_status fv_inspection_model(fv_inspection *self, const fv_draft *draft, fv_model **model)
{
    FV_TRY(make_model(self, draft, model));
    g_ptr_array_add(self->models, *model);
    return fv_model_load(*model, NULL);
}

static void release_inference(void *inference)
{
    fv_inference_unref(inference);
}

const fv_inference *fv_inference_read_as(const fv_inference *inference, const fv_model *model)
{
    fv_tensor *tensors;
    fv_inference *twin = fv_inference_new(inference->tensor_count, &tensors, release_inference,
                                          (void *)fv_inference_ref(inference));
    for (size_t i = 0; i < inference->tensor_count; i++)
        tensors[i] = inference->tensors[i];
    fv_inference_inherit(twin, inference, inference->input_width, inference->input_height);
    twin->model = model;
    return twin;
}

static void ignore_candidate(void *user G_GNUC_UNUSED, const fv_candidate *candidate G_GNUC_UNUSED)
{
}

/* Labels that the user gave are left out, so that a wrong count is an error and no lost guess. */
static bool reads_sample(const fv_inspection *self, fv_draft draft)
{
    fv_model *model;
    draft.labels = NULL;
    if (make_model(self, &draft, &model) != FV_OK)
        return false;
    const fv_inference *twin = fv_inference_read_as(self->sample.inference, model);
    const fv_status status = fv_inference_decode(
        twin, FV_OPTIONS(fv_candidate_sink, .min_score = 0.5f, .add = ignore_candidate));
    fv_inference_unref(twin);
    fv_model_unref(model);
    return status == FV_OK;
}

static const char *labels_for(const fv_inspection *self, const fv_guess *guess)
{
    const fv_texts known = self->card.labels;
    if (known.count == 0)
        return guess->labels                    ? keep(self, guess->labels)
               : guess->classes == COCO_CLASSES ? "coco"
               : guess->classes == COCO_IDS     ? "coco91"
                                                : NULL;
    GString *list = g_string_new("[");
    for (size_t i = 0; i < known.count; i++)
        fv_append_quoted(g_string_append(list, i ? ", " : ""), known.items[i]);
    return fv_arena_take(self->report->arena, g_string_free(g_string_append_c(list, ']'), FALSE));
}

static void choose_size(const fv_inspection *self, const fv_guess *guess, fv_draft *draft)
{
    if ((self->width > 0 && self->height > 0) || guess->width < 0)
        return;
    const bool guessed = guess->width && guess->height;
    draft->width = guessed && self->width < 0 ? guess->width : self->card.input.width;
    draft->height = guessed && self->height < 0 ? guess->height : self->card.input.height;
}

static fv_draft draft_of(const fv_guesses *guesses, fv_guess guess)
{
    const fv_inspection *self = guesses->inspection;
    const bool bytes = self->sample.image->dtype == FV_UINT8;
    const bool grey = self->card.input.color == FV_CARD_GRAY;
    const char *normalization = bytes || !guess.normalization ? "" : guess.normalization;
    fv_draft draft = {
        .family = keep(self, guess.family ? guess.family : "a model"),
        .step = guesses->step,
        .evidence = guess.evidence,
        .color = grey        ? "gray"
                 : guess.bgr ? "bgr"
                             : "rgb",
        .normalization =
            grey && strchr(normalization, '[') ? FV_UNIT_RANGE : keep(self, normalization),
        .fit = keep(self, guess.fit ? guess.fit : "fit: stretch"),
        .others = self->others,
        .decoder = guesses->decoder,
        .output = keep(self, guess.output ? guess.output : ""),
        .labels = labels_for(self, &guess),
        .classes = guess.classes,
    };
    choose_size(self, &guess, &draft);
    return draft;
}

void fv_guesses_add(fv_guesses *guesses, const fv_guess *given)
{
    fv_guess guess;
    if (fv_copy_sized(&guess, sizeof guess, given) != FV_OK)
        return;
    const fv_draft draft = draft_of(guesses, guess);
    if (!draft.decoder || reads_sample(guesses->inspection, draft))
        g_array_append_val(guesses->inspection->drafts, draft);
}

/* At equal evidence a decoder comes first, since it has read the sample. */
static int likeliest_first(const void *left, const void *right)
{
    const fv_draft *a = left, *b = right;
    return a->evidence != b->evidence ? (int)b->evidence - (int)a->evidence
                                      : !a->decoder - !b->decoder;
}

static void gather_guesses(fv_inspection *self)
{
    for (guint i = 0; i < self->guessers.decoders->len; i++) {
        const fv_decoder *decoder = self->guessers.decoders->pdata[i];
        fv_guesses guesses = {self, "boxes", decoder->name};
        if (decoder->guess)
            decoder->guess(&self->sample, &guesses);
        else
            fv_guesses_add(&guesses, FV_OPTIONS(fv_guess, .family = decoder->name,
                                                .normalization = FV_UNIT_RANGE));
    }
    for (guint i = 0; self->guessers.plugins && i < self->guessers.plugins->len; i++) {
        const fv_plugin *plugin = self->guessers.plugins->pdata[i];
        if (plugin->guess)
            plugin->guess(&self->sample, &(fv_guesses){self, plugin->name, NULL});
    }
    g_array_sort(self->drafts, likeliest_first);
}

static bool find_image_input(fv_inspection *self)
{
    const fv_signature *signature = self->sample.signature;
    for (size_t i = 0; i < signature->input_count; i++) {
        const int64_t *shape = signature->inputs[i].shape;
        const bool last = shape[1] != 1 && shape[1] != 3 && (shape[3] == 1 || shape[3] == 3);
        const int64_t channels = shape[last ? 3 : 1];
        if (signature->inputs[i].rank != 4 || (channels != 1 && channels != 3 && channels >= 0))
            continue;
        self->sample.image = &signature->inputs[i];
        self->height = (int32_t)CLAMP(shape[last ? 1 : 2], -1, INT32_MAX);
        self->width = (int32_t)CLAMP(shape[last ? 2 : 3], -1, INT32_MAX);
        self->card.input.color = channels == 1 ? FV_CARD_GRAY : FV_CARD_RGB;
        return true;
    }
    return false;
}

/* With the input's own size and a scale of 1, a model answers in the pixels of its input. */
static const char *fill_others(const fv_inspection *self)
{
    const fv_signature *signature = self->sample.signature;
    GString *others = g_string_new(NULL);
    for (const fv_tensor *input = signature->inputs;
         input < signature->inputs + signature->input_count; input++) {
        if (input == self->sample.image)
            continue;
        fv_append_quoted(g_string_append(others, others->len ? ", " : ""), input->name);
        g_string_append(others, strstr(input->name, "size")    ? ": [width, height]"
                                : strstr(input->name, "shape") ? ": [height, width]"
                                                               : ": 1");
    }
    return fv_arena_take(self->report->arena, g_string_free(others, FALSE));
}

static fv_status run_sample(fv_inspection *self)
{
    static const double zero = 0, full = UINT8_MAX;
    static const int32_t usual_sides[] = {640, 224};
    struct fv_card_input *input = &self->card.input;
    const struct fv_card_input given = *input;
    g_autofree char *others = g_strconcat("{", self->others, "}", NULL);
    *input = (struct fv_card_input){
        .color = given.color,
        .pad = {&zero, 1},
        .mean = {&zero, 1},
        .std = {&full, 1},
        .others = given.others.count
                      ? given.others
                      : fv_other_inputs_read(self->report, parse(self->report, others))};
    for (size_t i = 0; i < G_N_ELEMENTS(usual_sides); i++) {
        input->width = self->width > 0 ? self->width : given.width ? given.width : usual_sides[i];
        input->height = self->height > 0 ? self->height
                        : given.height   ? given.height
                                         : usual_sides[i];
        if (MAX(input->width, input->height) > FV_MAX_INPUT_SIDE)
            return fv_fail(FV_FAILED, "its input is past the limit of %d pixels a side",
                           FV_MAX_INPUT_SIDE);
        if (fv_run_on_test_picture(self->sampled, FV_TEST_PATCHES, &self->sample.inference) ==
            FV_OK)
            return FV_OK;
    }
    return FV_FAILED;
}

static fv_map read_metadata(const fv_inspection *self)
{
    g_autofree char *path = fv_store_find(&self->card);
    g_autoptr(GHashTable) entries = fv_metadata_read(self->guessers.engines, path).entries;
    const char **keys = FV_ARENA_NEW(self->report->arena, const char *, g_hash_table_size(entries));
    const char **values =
        FV_ARENA_NEW(self->report->arena, const char *, g_hash_table_size(entries));
    size_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, entries);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value); count++) {
        keys[count] = keep(self, key);
        values[count] = keep(self, value);
    }
    return (fv_map){keys, values, count};
}

/* Consumes the report, in whose arena the card may be. */
static fv_inspection *new_inspection(struct fv_guessers guessers, fv_report *report,
                                     const fv_card *card)
{
    fv_inspection *self = g_new(fv_inspection, 1);
    *self =
        (fv_inspection){.guessers = guessers,
                        .report = report,
                        .card = *card,
                        .models = g_ptr_array_new_with_free_func((GDestroyNotify)fv_model_unref),
                        .sample.labels = card->labels,
                        .drafts = g_array_new(FALSE, FALSE, sizeof(fv_draft))};
    return self;
}

fv_inspection *fv_inspection_of_sample(struct fv_guessers guessers, const fv_signature *signature,
                                       const fv_inference *inference)
{
    fv_inspection *self =
        new_inspection(guessers, fv_report_new(), fv_model_card(inference->model));
    self->sample.signature = signature;
    self->sample.inference = fv_inference_ref(inference);
    if (inference->tensor_count && find_image_input(self)) {
        self->others = fill_others(self);
        gather_guesses(self);
    }
    return self;
}

static fv_status inspect(struct fv_guessers guessers, fv_report *report, const fv_card *card,
                         fv_inspection **inspection)
{
    g_autoptr(fv_inspection) self = new_inspection(guessers, report, card);
    self->card.decoder = NULL;
    self->card.input.multiple_of = 0;
    self->sampled = fv_model_new(&self->card, report->arena);
    FV_TRY(fv_model_load(self->sampled, NULL));
    self->sample.signature = fv_model_signature(self->sampled);
    if (self->sample.signature->output_count && find_image_input(self)) {
        self->others = fill_others(self);
        self->sample.metadata = read_metadata(self);
        if (run_sample(self) == FV_OK)
            gather_guesses(self);
        else
            self->failure = keep(self, fv_error_message());
        self->plain = draft_of(&(fv_guesses){self, "write_tensors", NULL}, (fv_guess){0});
    }
    *inspection = g_steal_pointer(&self);
    return FV_OK;
}

fv_status fv_inspection_new(struct fv_guessers guessers, const fv_card *card,
                            fv_inspection **inspection)
{
    return inspect(guessers, fv_report_new(), card, inspection);
}

fv_status fv_inspection_of_file(struct fv_guessers guessers, const char *path,
                                fv_inspection **inspection)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fv_fail(FV_INVALID, "there is no file '%s'; give the path of a model", path);
    g_autoptr(fv_report) report = fv_report_new();
    const fv_card *card = fv_card_of_file(report, path, guessers.decoders, guessers.engines);
    FV_TRY(fv_report_conclude(report));
    return inspect(guessers, g_steal_pointer(&report), card, inspection);
}

fv_status fv_inspection_of_settings(struct fv_guessers guessers, const char *settings,
                                    fv_model_facts *facts, fv_inspection **inspection)
{
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value *step = fv_document_parse(report, settings, strlen(settings),
                                             &(fv_value){.place.file = "pipeline"});
    const fv_value *model = fv_value_get(step, "model");
    const fv_card *card =
        model && fv_value_expect(report, model, FV_VALUE_TEXT, "'model'", "a name or a path")
            ? fv_card_resolve(report, model, step, guessers.decoders, guessers.engines)
            : NULL;
    FV_TRY(fv_report_conclude(report));
    if (!card || fv_store_check(card) != FV_OK)
        return card ? FV_INVALID : fv_fail(FV_INVALID, "no model was given");
    g_autofree char *path = card->path ? NULL : fv_store_find(card);
    g_autofree char *own = path ? fv_own_card(guessers.engines, path) : NULL;
    *facts = (fv_model_facts){.described = card->path || own,
                              .has_decoder = card->decoder != NULL,
                              .has_labels = card->labels.count > 0};
    return inspection ? inspect(guessers, g_steal_pointer(&report), card, inspection) : FV_OK;
}

void fv_inspection_free(fv_inspection *self)
{
    if (!self)
        return;
    if (self->sample.inference)
        fv_inference_unref(self->sample.inference);
    g_ptr_array_unref(self->models);
    fv_model_unref(self->sampled);
    g_array_unref(self->drafts);
    fv_report_free(self->report);
    g_free(self);
}

const fv_draft *fv_inspection_draft(const fv_inspection *self, size_t index)
{
    return index < self->drafts->len ? &g_array_index(self->drafts, fv_draft, index) : NULL;
}

const fv_tensor *fv_inspection_image(const fv_inspection *self)
{
    return self->sample.image;
}

const fv_signature *fv_inspection_signature(const fv_inspection *self)
{
    return self->sample.signature;
}

const fv_draft *fv_inspection_plain(const fv_inspection *self)
{
    return &self->plain;
}

const char *fv_inspection_failure(const fv_inspection *self)
{
    return self->failure;
}
