/* The elements that run a model: what stands for its .om file, and what it is fed. */
#include "base/document.h"
#include "base/folders.h"
#include "model/card.h"
#include "mxvision/side_files.h"

#include <string.h>

static const char *const aipp_suffixes[] = {".aippconfig", ".aipp", ".cfg",
                                            ".config",     ".conf", ".aipp.cfg"};

struct model {
    const fv_value *written; /* the modelPath */
    const fv_value *native;  /* what `infer` takes for it */
    const fv_value *card;    /* NULL for a bare ONNX file */
};

static bool is_onnx(const char *path)
{
    return g_regex_match_simple("\\.onnx$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *stem_of(const char *path)
{
    char *name = g_path_get_basename(path), *dot = strrchr(name, '.');
    if (dot)
        *dot = '\0';
    return name;
}

/* The value of the entry of an option that is for this model, or NULL. */
static const char *option_for(struct mx_translation *self, const struct mx_element *element,
                              const fv_value *written, const char *const *entries)
{
    g_autofree char *file = g_path_get_basename(written->text);
    g_autofree char *stem = stem_of(written->text);
    for (; entries && *entries; entries++) {
        const char *equals = strchr(*entries, '=');
        g_autofree char *name = equals ? g_strndup(*entries, equals - *entries) : NULL;
        const bool named =
            name &&
            g_strv_contains(FV_CHOICES(element->name->text, written->text, file, stem), name);
        if (named || (self->model_paths->len == 1 &&
                      (!equals || g_file_test(*entries, G_FILE_TEST_EXISTS)))) {
            g_hash_table_add(self->said, (char *)*entries);
            return named ? equals + 1 : *entries;
        }
    }
    return NULL;
}

static const fv_value *load_card(struct mx_translation *self, const fv_value *model)
{
    if (is_onnx(model->text) || self->options->no_models)
        return NULL;
    if (g_path_is_absolute(model->text))
        return fv_document_load(self->report, model->text, model->place);
    g_autoptr(GPtrArray) paths = fv_card_paths(".");
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *name = stem_of(paths->pdata[i]);
        if (strcmp(name, model->text) == 0)
            return fv_document_load(self->report, paths->pdata[i], model->place);
    }
    return NULL;
}

static const fv_value *find_model(struct mx_translation *self, const struct mx_element *element,
                                  const fv_value *written)
{
    const char *chosen = option_for(self, element, written, self->options->models);
    if (chosen) {
        const fv_value *value = mx_text(self->arena, written, chosen);
        const bool is_path = g_regex_match_simple("/|\\.(onnx|card|ya?ml)$", chosen,
                                                  G_REGEX_CASELESS | G_REGEX_RAW, 0);
        const char *path = is_path ? mx_locate(self, value, NULL) : NULL;
        return path ? mx_text(self->arena, written, path) : value;
    }
    const size_t kept = strlen(written->text) - (g_str_has_suffix(written->text, ".om") ? 3 : 0);
    g_autofree char *onnx =
        g_strdup_printf("%.*s%s", (int)kept, written->text, is_onnx(written->text) ? "" : ".onnx");
    if (self->options->no_models)
        return mx_text(self->arena, written, onnx);
    const char *path = is_onnx(written->text) ? NULL : mx_locate(self, written, FV_CARD_SUFFIX);
    path = path ? path : mx_locate(self, written, ".onnx");
    if (path)
        return mx_text(self->arena, written, path);
    fv_report_error(self->report, written->place,
                    "an .om file runs only on Ascend, and there is no '%s' to stand for it; put "
                    "the ONNX file that it was compiled from there, or a card, or name one with "
                    "--model",
                    onnx);
    return NULL;
}

/* A pipeline never names its AIPP file. It is the one with the model's name or, if the folder has
 * no other model of this pipeline, the only one there. */
static const char *find_named_aipp(struct mx_translation *self, const struct model *model)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(aipp_suffixes); i++) {
        const char *path =
            mx_locate(self, i % 2 ? model->native : model->written, aipp_suffixes[i / 2]);
        /* One that can be nothing else gets its error, if it is unreadable. */
        if (path && (strstr(aipp_suffixes[i / 2], "aipp") || mx_is_aipp_file(path)))
            return path;
    }
    return NULL;
}

static const char *find_aipp(struct mx_translation *self, const struct model *model)
{
    const fv_value *native = model->native;
    const char *named = find_named_aipp(self, model);
    if (named)
        return named;
    if (model->card)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(native->text);
    g_autoptr(GPtrArray) files = fv_files_in(folder, "");
    g_autoptr(GString) names = g_string_new(NULL);
    const char *found = NULL;
    size_t count = 0, neighbours = 0;
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        if (!g_regex_match_simple("\\.(aippconfig|aipp|cfg|config|conf)$", path, G_REGEX_RAW, 0) ||
            !mx_is_aipp_file(path))
            continue;
        found = fv_arena_take(self->arena, g_strdup(path));
        g_string_append_printf(names, "%s%s", count++ ? ", " : "", strrchr(path, '/') + 1);
    }
    g_autofree char *written_folder = g_path_get_dirname(model->written->text);
    for (guint i = 0; i < self->model_paths->len; i++) {
        g_autofree char *other = g_path_get_dirname(self->model_paths->pdata[i]);
        neighbours += strcmp(other, written_folder) == 0;
    }
    if (count == 0 || (count == 1 && neighbours == 1))
        return found;
    g_autofree char *stem = stem_of(model->written->text);
    fv_report_error(self->report, model->written->place,
                    "Fovea cannot tell whether this model was compiled with %s; call its AIPP file "
                    "%s.aippconfig, or give --aipp %s=FILE, or --aipp %s=none",
                    names->str, stem, stem, stem);
    return NULL;
}

/* The AIPP file's path, or NULL. What is sent straight to a model is most often tensors, so only a
 * file that is plainly this model's makes it pixels. */
static const char *choose_aipp(struct mx_translation *self, const struct mx_element *element,
                               const struct model *model, const struct mx_datum *image)
{
    if ((image->kind != MX_IMAGE && image->kind != MX_SENT) || image->image.normalised)
        return NULL;
    const char *chosen = option_for(self, element, model->written, self->options->aipp_files);
    if (self->options->no_models || g_strcmp0(chosen, "none") == 0)
        return NULL;
    if (chosen)
        return fv_arena_take(self->arena, g_strdup(chosen));
    if (image->kind == MX_SENT)
        return find_named_aipp(self, model);
    const size_t errors_before = self->report->error_count;
    const char *found = find_aipp(self, model);
    if (!found && !model->card && self->report->error_count == errors_before)
        fv_report_warning(self->report, model->written->place,
                          "there is no AIPP file beside this model, so it gets %s values from 0 to "
                          "255; name one with --aipp, or say --aipp none",
                          image->image.color == MX_BGR ? "BGR" : "RGB");
    return found;
}

static void say_what_stands_in(struct mx_translation *self, const struct model *model,
                               const char *aipp)
{
    const char *note = fv_arena_take(
        self->arena,
        g_strdup_printf("'%s' stands for '%s'%s%s", model->native->text, model->written->text,
                        aipp ? ", with the AIPP file " : "", aipp ? aipp : ""));
    if (g_hash_table_add(self->said, (char *)note))
        fv_log(FV_LOG_INFO, "%s", note);
}

/* Sorts what the ports bring into the first port's product, if it is no send, and the names of the
 * sends. False after an error. */
static bool read_ports(struct mx_translation *self, const struct mx_element *element,
                       const struct mx_datum **first, fv_value *sent)
{
    const fv_value *keys = mx_split(self->arena, mx_source_key(element), ",");
    for (size_t port = 0; port < MAX(element->input_count, keys->count); port++) {
        const struct mx_datum *datum =
            mx_read(element, port < keys->count ? keys->items[port] : NULL,
                    MIN(port, element->input_count - 1));
        if (datum->kind == MX_BROKEN)
            return false;
        if (port == 0)
            *first = datum;
        const bool is_send = datum->kind == MX_SENT;
        if (!is_send && port == 0 && datum->kind != MX_TENSORS &&
            !mx_expect(element, datum, MX_IMAGE))
            return false;
        if (port > 0 && (!is_send || (*first)->kind == MX_TENSORS || (*first)->crops)) {
            mx_refuse(element, "dataSource",
                      "cannot take '%s' as a further input; only the "
                      "application's tensors can follow its own, or a whole image",
                      datum->name->text);
            return false;
        }
        bool repeated = false;
        for (size_t i = 0; i < sent->count; i++)
            repeated |= strcmp(sent->items[i]->text, datum->name->text) == 0;
        if (is_send && !repeated)
            mx_append(self->arena, sent, mx_text(self->arena, datum->name, datum->name->text));
    }
    if ((*first)->kind == MX_TENSORS && (*first)->crops) {
        mx_refuse(element, "dataSource",
                  "cannot take the tensors of objects' crops; join the two models in one file");
        return false;
    }
    return true;
}

static fv_value *without_first(fv_arena *arena, const fv_value *list)
{
    fv_value *rest = mx_new(arena, FV_VALUE_LIST, list);
    for (size_t i = 1; i < list->count; i++)
        mx_append(arena, rest, list->items[i]);
    return rest;
}

static const struct mx_datum *run_model(struct mx_translation *self, struct mx_element *element)
{
    fv_arena *arena = self->arena;
    struct model model = {.written = mx_get(element->props, "modelPath")};
    if (!model.written)
        return mx_refuse(element, NULL, "has no modelPath; name its .om file");
    const struct mx_datum *first = mx_broken();
    fv_value *sent = mx_new(arena, FV_VALUE_LIST, element->name);
    model.native = find_model(self, element, model.written);
    if (!read_ports(self, element, &first, sent) || !model.native)
        return mx_broken();
    model.card = load_card(self, model.native);
    const char *aipp_path = choose_aipp(self, element, &model, first);
    if (aipp_path && first->kind == MX_SENT) {
        first = mx_as_image(self, element, first);
        sent = without_first(arena, sent);
    }
    if (first->kind == MX_BROKEN || (sent->count && !mx_claim_tensors(self, element, sent)))
        return mx_broken();
    const struct mx_datum *image = first->kind == MX_IMAGE ? first : NULL;
    const struct mx_aipp *aipp =
        aipp_path ? mx_read_aipp(self, aipp_path, model.written->place) : NULL;
    say_what_stands_in(self, &model, aipp_path);

    fv_value *settings = mx_new(arena, FV_VALUE_MAP, element->name);
    mx_put(arena, settings, "model", model.native);
    if (image ? sent->count > 0 : sent->count < self->source_count)
        mx_put_text(arena, settings, "feed", image ? "both" : "tensors");
    if (mx_flag(element->props, "singleBatchInfer", false))
        mx_put_number(arena, settings, "batch", 1);
    struct mx_step *step =
        image ? mx_feed_image(self, element, image, aipp, model.card, settings)
              : mx_add_step(self, element->name, "infer", mx_step_of(self, first, element->gate));
    if (!step)
        return mx_broken();
    struct mx_datum *tensors = mx_product(self, element, MX_TENSORS, step);
    tensors->step->settings = settings;
    tensors->covers = tensors->crops = first->crops;
    tensors->card_output = fv_value_get(model.card, "output");
    return tensors;
}

MX_TRANSLATOR(mx_infer)
{
    mx_choice(element->props, "outputHasBatchDim", FV_CHOICES("1", "0"));
    const struct mx_datum *tensors = run_model(self, element);
    return mx_get(element->props, "postProcessLibPath") ? mx_postprocess(self, element, tensors)
                                                        : tensors;
}
