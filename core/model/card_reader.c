#include "model/card.h"

#include "base/document.h"
#include "base/folders.h"
#include "base/properties.h"
#include "model/engines.h"
#include "model/labels.h"
#include "model/own_card.h"
#include "model/store.h"

#include <fovea-private/card_keys.h>

#include <string.h>

static const fv_property source_rows[] = {
    FV_TEXT(struct fv_card_source, url, .required = true),
    FV_TEXT(struct fv_card_source, sha256, .required = true),
};

static const fv_property convert_rows[] = {
    FV_TEXT(struct fv_card_conversion, from, .required = true),
    FV_TEXT(struct fv_card_conversion, command, .required = true),
};

/* Reads one of the card's maps, which may be absent. */
static bool read_section(fv_report *report, fv_property_list table, const fv_value *map,
                         const char *name, const char *const *other_keys, fv_place place,
                         void *state)
{
    if (!fv_value_is_blank(map) && !fv_value_expect(report, map, FV_VALUE_MAP, name, "a map"))
        return false;
    fv_properties_check_keys(report, &table, map, name, other_keys);
    return fv_properties_read(report, &table, map, name, map ? map->place : place, state);
}

static void read_sources(fv_report *report, fv_card *card, const fv_value *list)
{
    if (fv_value_is_blank(list) ||
        !fv_value_expect(report, list, FV_VALUE_LIST, "'sources'", "a list of {url, sha256}"))
        return;
    card->sources = FV_ARENA_NEW(report->arena, struct fv_card_source, list->count);
    for (size_t i = 0; i < list->count; i++) {
        struct fv_card_source *source = &card->sources[card->source_count];
        if (!read_section(report, (fv_property_list)FV_LIST(source_rows), list->items[i],
                          "a source", NULL, list->place, source))
            continue;
        if (g_regex_match_simple("^[0-9a-fA-F]{64}$", source->sha256, G_REGEX_DOLLAR_ENDONLY, 0))
            card->source_count++;
        else
            fv_report_error(report, fv_value_get(list->items[i], "sha256")->place,
                            "'sha256' must be 64 hexadecimal digits; sha256sum prints them");
    }
}

static void read_input(fv_report *report, fv_card *card, const fv_value *map, fv_place place)
{
    struct fv_card_input *input = &card->input;
    if (!read_section(report, *fv_card_keys(FV_CARD_INPUT), map, "'input'", FV_CHOICES("others"),
                      place, input) ||
        !map)
        return;
    input->others = fv_other_inputs_read(report, fv_value_get(map, "others"));
    if (input->zoom != 1 && input->fit != FV_CARD_COVER)
        fv_report_error(report, map->place, "'zoom' is for a centre crop; give 'fit: cover'");
    if (!fv_value_is_blank(fv_value_get(map, "context")) && input->fit != FV_CARD_SURROUND)
        fv_report_error(report, map->place, "'context' widens a crop; give 'fit: surround'");
    if (input->pad.count == 2 || input->mean.count == 2 || input->std.count == 2)
        fv_report_error(
            report, map->place,
            "'pad', 'mean' and 'std' need one number, or one for each of three channels");
    if ((input->fit == FV_CARD_SHORT_SIDE) && !input->short_side)
        fv_report_error(report, map->place, "'fit: short-side' needs a length; add 'short_side'");
    if (!input->width != !input->height && input->fit != FV_CARD_HEIGHT)
        fv_report_error(report, map->place, "'width' and 'height' go together; give both");
    if (input->multiple_of &&
        (input->fit == FV_CARD_STRETCH || input->fit == FV_CARD_COVER ||
         input->fit == FV_CARD_SURROUND || (input->fit == FV_CARD_LETTERBOX && !input->width)))
        fv_report_error(report, map->place,
                        "'multiple_of' trims a letterbox; give 'fit: letterbox', 'width' and "
                        "'height', or 'multiple_of: 0'");
}

static const fv_decoder *find_decoder(fv_report *report, const fv_value *name,
                                      const GPtrArray *decoders)
{
    if (!fv_value_expect(report, name, FV_VALUE_TEXT, "'decoder'", "a decoder's name"))
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < decoders->len; i++) {
        const fv_decoder *decoder = decoders->pdata[i];
        if (strcmp(decoder->name, name->text) == 0)
            return decoder;
        g_ptr_array_add(names, (char *)decoder->name);
    }
    fv_report_error(report, name->place, "there is no decoder '%s'; %s", name->text,
                    fv_report_suggest(report, name->text, names));
    return NULL;
}

static void skip_labels(fv_report *report, fv_card *card, const fv_value *map)
{
    struct skipping {
        int32_t skip_labels;
    } given = {0};
    const fv_property rows[] = {
        FV_INT(struct skipping, skip_labels, .min = 0, .max = (double)MAX(card->labels.count, 1))};
    if (map && map->kind == FV_VALUE_MAP && card->labels.count &&
        fv_properties_read(report, &(fv_property_list)FV_LIST(rows), map, "'output'", map->place,
                           &given))
        card->labels = (fv_texts){card->labels.items + given.skip_labels,
                                  card->labels.count - given.skip_labels};
}

static void read_output(fv_report *report, fv_card *card, const fv_value *map, fv_place place,
                        const GPtrArray *decoders)
{
    const fv_value *name = fv_value_get(map, "decoder");
    card->labels = fv_labels_read(report, fv_value_get(map, "labels"), fv_value_is_blank(name));
    skip_labels(report, card, map);
    fv_property_list table = {0};
    if (!fv_value_is_blank(name)) {
        card->decoder = find_decoder(report, name, decoders);
        if (!card->decoder)
            return;
        table = card->decoder->properties;
        card->decoder_state = fv_arena_alloc(report->arena, card->decoder->state_size);
    }
    read_section(report, table, map, "'output'", FV_CHOICES("decoder", "labels", "skip_labels"),
                 place, card->decoder_state);
}

static const char *stem_of(fv_arena *arena, const char *path)
{
    char *name = g_path_get_basename(path), *dot = strrchr(name, '.');
    if (dot && dot != name)
        *dot = '\0';
    return fv_arena_take(arena, name);
}

/* These become parts of a path in the cache, which a card must not be able to leave. */
static void require_plain_name(fv_report *report, const fv_value *value)
{
    if (value && value->kind == FV_VALUE_TEXT && (strchr(value->text, '/') || *value->text == '.'))
        fv_report_error(report, value->place,
                        "'%s' must be a plain name; leave out any folder and leading dot",
                        value->text);
}

/* Reads all but the FV_CARD_STEP_KEYS, and returns the card's map. */
static const fv_value *read_card_file(fv_report *report, fv_card *card, const char *path,
                                      fv_place blame)
{
    const fv_value *root = fv_document_load(report, path, blame);
    if (!root || !fv_value_expect(report, root, FV_VALUE_MAP, "the card", "a map"))
        return NULL;
    read_section(report, *fv_card_keys(FV_CARD_ABOUT), root, "a card",
                 FV_CHOICES("sources", "convert", FV_CARD_STEP_KEYS), blame, card);
    card->path = root->place.file;
    card->folder = root->folder ? root->folder : ".";
    if (!card->name)
        card->name = stem_of(report->arena, path);
    if (!card->file)
        card->file = fv_arena_take(report->arena, g_strconcat(card->name, ".onnx", NULL));
    read_sources(report, card, fv_value_get(root, "sources"));

    const fv_value *convert = fv_value_get(root, "convert");
    if (convert)
        read_section(report, (fv_property_list)FV_LIST(convert_rows), convert, "'convert'", NULL,
                     blame, &card->convert);
    if (card->source_count) {
        require_plain_name(report, fv_value_get(root, "name"));
        require_plain_name(report, fv_value_get(root, "file"));
        require_plain_name(report, fv_value_get(convert, "from"));
    }
    return root;
}

GPtrArray *fv_card_paths(const char *folder)
{
    g_autoptr(GPtrArray) folders = fv_folders_in("FOVEA_MODEL_PATH");
    if (folder)
        g_ptr_array_insert(folders, 0, g_build_filename(folder, "models", NULL));
    g_ptr_array_add(folders, fv_data_path("pipelines/models"));
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < folders->len; i++)
        g_ptr_array_extend_and_steal(paths, fv_files_in(folders->pdata[i], FV_CARD_SUFFIX));
    return paths;
}

/* The path of the card with that name or, after an error, with the closest. */
static const char *find_card(fv_report *report, const fv_value *model, const fv_value *step)
{
    g_autoptr(GPtrArray) paths = fv_card_paths(step && step->folder ? step->folder : ".");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++) {
        char *name = (char *)stem_of(report->arena, paths->pdata[i]);
        if (g_hash_table_contains(by_name, name))
            continue;
        g_hash_table_insert(by_name, name, paths->pdata[i]);
        g_ptr_array_add(names, name);
    }
    const char *name = model->text;
    if (!g_hash_table_contains(by_name, name)) {
        name = fv_closest_word(name, names);
        fv_report_error(report, model->place, "there is no model '%s'; %s%s", model->text,
                        fv_report_suggest(report, model->text, names),
                        name ? "" : ", or give the path of a card or a model file");
    }
    return name ? fv_arena_take(report->arena, g_strdup(g_hash_table_lookup(by_name, name))) : NULL;
}

/* What a bare model file says of itself, or NULL. */
static const fv_value *read_own_card(fv_report *report, const fv_card *card,
                                     const GPtrArray *engines)
{
    g_autofree char *path = fv_store_find(card);
    g_autofree char *text = path ? fv_own_card(engines, path) : NULL;
    const fv_value origin = {.place.file = card->file};
    return text ? fv_document_parse(report, text, strlen(text), &origin) : NULL;
}

const fv_card *fv_card_resolve(fv_report *report, const fv_value *model, const fv_value *step,
                               const GPtrArray *decoders, const GPtrArray *engines)
{
    fv_card *card = FV_ARENA_NEW(report->arena, fv_card, 1);
    const fv_value *root = NULL;
    if (fv_any_engine_reads(engines, model->text)) {
        const bool at_home = g_str_has_prefix(model->text, "~/");
        card->file = at_home ? fv_value_path(report->arena, model) : model->text;
        card->folder = model->folder;
        card->name = stem_of(report->arena, card->file);
        root = read_own_card(report, card, engines);
        g_autofree char *weights = fv_store_find(card);
        if (!weights)
            fv_report_excuses(report, card->file);
    } else {
        const bool is_path =
            g_regex_match_simple("/|\\.(card|ya?ml)$", model->text, G_REGEX_RAW, 0);
        const char *path =
            is_path ? fv_value_path(report->arena, model) : find_card(report, model, step);
        if (path && fv_report_excuses(report, path))
            return NULL;
        root = path ? read_card_file(report, card, path, model->place) : NULL;
        if (!root)
            return NULL;
    }
    card->document = root;
    const fv_value *input =
        fv_value_overlay(report->arena, fv_value_get(root, "input"), fv_value_get(step, "input"));
    const fv_value *output =
        fv_value_overlay(report->arena, fv_value_get(root, "output"), fv_value_get(step, "output"));
    const fv_value *keys = fv_value_overlay(report->arena, root, step);
    fv_properties_read(report, fv_card_keys(FV_CARD_RUNNING), keys, "a card", model->place, card);
    card->engine = fv_engine_choose(report, engines, keys, card->file, model->place);
    read_input(report, card, input, model->place);
    read_output(report, card, output, model->place, decoders);
    return card;
}

const fv_card *fv_card_of_file(fv_report *report, const char *path, const GPtrArray *decoders,
                               const GPtrArray *engines)
{
    fv_card *card = FV_ARENA_NEW(report->arena, fv_card, 1);
    card->file = fv_arena_take(report->arena, g_strdup(path));
    card->name = stem_of(report->arena, path);
    card->engine = fv_engine_for(engines, path);
    card->threads = 1;
    return fv_card_with_keys(report, card, read_own_card(report, card, engines), decoders);
}

const fv_card *fv_card_with_keys(fv_report *report, const fv_card *base, const fv_value *keys,
                                 const GPtrArray *decoders)
{
    fv_card *card = FV_ARENA_NEW(report->arena, fv_card, 1);
    *card = *base;
    card->input = (struct fv_card_input){0};
    card->decoder = NULL;
    card->decoder_state = NULL;
    const fv_place place = {.file = card->file};
    read_input(report, card, fv_value_get(keys, "input"), place);
    read_output(report, card, fv_value_get(keys, "output"), place, decoders);
    return card;
}
