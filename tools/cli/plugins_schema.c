/* The JSON Schema of pipeline files. templates/pipeline.schema.json has what is the same for every
 * installation, and this adds the plugins and decoders to its definitions. */
#include "plugins_text.h"

#include <fovea-private/card_keys.h>

#include <jansson.h>
#include <math.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static json_t *reference(const char *definition)
{
    return json_pack("{s:s+}", "$ref", "#/definitions/", definition);
}

/* These helpers consume their arguments. */
static json_t *either(json_t *one, json_t *other)
{
    return json_pack("{s:[oo]}", "anyOf", one, other);
}

static json_t *or_param(json_t *schema)
{
    return either(schema, reference("param"));
}

static json_t *number(double value)
{
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

static json_t *numeric(const fv_property *property)
{
    json_t *schema =
        json_pack("{s:s}", "type", property->type == FV_TYPE_INT ? "integer" : "number");
    const bool bounded = property->min != 0 || property->max != 0;
    const bool duration = property->type == FV_TYPE_DURATION;
    if ((bounded || duration) && isfinite(property->min))
        json_object_set_new(schema, "minimum", number(property->min));
    if (bounded && isfinite(property->max))
        json_object_set_new(schema, "maximum", number(property->max));
    return either(schema, reference(duration ? "duration_text" : "number_text"));
}

/* The words for completion, and a pattern for them in any case, as the checker takes them. */
static json_t *choice(const fv_property *property)
{
    json_t *words = json_array();
    g_autoptr(GString) pattern = g_string_new("^(");
    for (const char *const *word = property->choices; *word; word++) {
        json_array_append_new(words, json_string(*word));
        char *rest;
        const double value = g_ascii_strtod(*word, &rest);
        if (!*rest && isfinite(value))
            json_array_append_new(words, number(value));
        g_string_append(pattern, word == property->choices ? "" : "|");
        for (const char *at = *word; *at; at++) {
            if (g_ascii_isalnum(*at))
                g_string_append_printf(pattern, "[%c%c]", g_ascii_tolower(*at),
                                       g_ascii_toupper(*at));
            else
                g_string_append_c(pattern, '.');
        }
    }
    return either(json_pack("{s:o}", "enum", words),
                  json_pack("{s:s,s:s+}", "type", "string", "pattern", pattern->str, ")$"));
}

static json_t *list(json_t *item, int32_t least, int32_t most)
{
    json_t *schema =
        json_pack("{s:s,s:o,s:i}", "type", "array", "items", or_param(item), "minItems", least);
    if (most)
        json_object_set_new(schema, "maxItems", json_integer(most));
    return schema;
}

static json_t *list_or_one(json_t *item, const fv_property *property)
{
    json_t *several = list(item, property->min_count, property->max_count);
    return property->min_count > 1 ? several : either(several, json_incref(item));
}

static json_t *points(const fv_property *property)
{
    return list(list(numeric(property), 2, 2), property->min_count, property->max_count);
}

static json_t *value_of(const fv_property *property)
{
    switch (property->type) {
    case FV_TYPE_BOOL:
        return reference("boolean");
    case FV_TYPE_INT:
    case FV_TYPE_NUMBER:
    case FV_TYPE_DURATION:
        return numeric(property);
    case FV_TYPE_CHOICE:
        return choice(property);
    case FV_TYPE_NUMBERS:
        return list_or_one(numeric(property), property);
    case FV_TYPE_POINTS:
        return points(property);
    case FV_TYPE_POLYGONS:
        return either(json_pack("{s:s,s:o}", "type", "object", "additionalProperties",
                                or_param(points(property))),
                      list(points(property), 0, 0));
    case FV_TYPE_TEXTS:
    case FV_TYPE_LABELS:
        return list_or_one(reference("text"), property);
    case FV_TYPE_MAP:
        return json_pack("{s:s,s:o}", "type", "object", "additionalProperties", reference("text"));
    default:
        return reference("text");
    }
}

static json_t *property_schema(const fv_property *property)
{
    json_t *schema = or_param(value_of(property));
    if (!property->required)
        json_array_append_new(json_object_get(schema, "anyOf"), reference("blank"));
    g_autofree char *takes = fv_property_describe(property), *initial = property_default(property);
    json_object_set_new(schema, "description",
                        json_sprintf("%s (%s%s%s)",
                                     property->help ? property->help : property->name, takes,
                                     initial ? "; default " : "", initial ? initial : ""));
    return schema;
}

/* The `properties` of one of the template's definitions. */
static json_t *keys_of(json_t *definitions, const char *name)
{
    return json_object_get(json_object_get(definitions, name), "properties");
}

static void add_card_keys(json_t *definitions, const char *definition, fv_card_section section)
{
    const fv_property_list *table = fv_card_keys(section);
    for (const fv_property *row = table->items; row < table->items + table->count; row++)
        json_object_set_new(keys_of(definitions, definition), row->name, property_schema(row));
}

/* A map of the table's properties, and of the keys of the definition `shared`. */
static json_t *map_of(json_t *definitions, const fv_property_list *table, const char *shared,
                      json_t *required)
{
    json_t *keys = json_copy(keys_of(definitions, shared));
    for (const fv_property *row = table->items; row < table->items + table->count; row++) {
        json_object_set_new(keys, row->name, property_schema(row));
        if (row->type == FV_TYPE_MODEL)
            json_object_update(keys, keys_of(definitions, "card_keys"));
        if (row->required && required)
            json_array_append_new(required, json_string(row->name));
    }
    return json_pack("{s:s,s:o,s:b}", "type", "object", "properties", keys, "additionalProperties",
                     false);
}

static void add_name(json_t *definitions, const char *definition, const char *name)
{
    json_array_append_new(json_object_get(json_object_get(definitions, definition), "enum"),
                          json_string(name));
}

static void add_plugin(json_t *definitions, const fv_plugin *plugin)
{
    g_autoptr(json_t) required = json_array();
    json_t *map = map_of(definitions, &plugin->properties, "step_keys", required);
    json_t *schema = or_param(map), *forms = json_object_get(schema, "anyOf");
    /* A step that may be left out need not be complete. */
    if (json_array_size(required))
        json_object_set_new(
            map, "anyOf",
            json_pack("[{s:O},{s:[s]}]", "required", required, "required", "enabled"));
    else
        json_array_append_new(forms, reference("blank"));
    for (size_t i = 0; i < plugin->properties.count; i++) {
        if (g_strcmp0(plugin->properties.items[i].name, plugin->main_property) == 0)
            json_array_append_new(forms, value_of(&plugin->properties.items[i]));
    }
    json_object_set_new(schema, "description", json_string(plugin->help ? plugin->help : ""));
    json_object_set_new(keys_of(definitions, "step_map"), plugin->name, schema);
    add_name(definitions, "plugin_name", plugin->name);
    if (json_array_size(required) == 0)
        add_name(definitions, "bare_step", plugin->name);
}

/* Nothing is required, since the card may have it. */
static void add_decoder(json_t *definitions, const fv_decoder *decoder)
{
    json_array_append_new(json_object_get(json_object_get(definitions, "output"), "allOf"),
                          json_pack("{s:{s:{s:{s:s}},s:[s]},s:o}", "if", "properties", "decoder",
                                    "const", decoder->name, "required", "decoder", "then",
                                    map_of(definitions, &decoder->properties, "output", NULL)));
    add_name(definitions, "decoder_name", decoder->name);
}

int print_schema(fv_catalog *catalog)
{
    g_autofree char *path = fv_data_path("templates/pipeline.schema.json");
    json_error_t error;
    g_autoptr(json_t) schema = json_load_file(path, 0, &error);
    if (!schema) {
        console_say("fovea plugins: %s; install Fovea again", error.text);
        return EXIT_FAILED;
    }
    json_t *definitions = json_object_get(schema, "definitions");
    add_card_keys(definitions, "card_keys", FV_CARD_RUNNING);
    add_card_keys(definitions, "input", FV_CARD_INPUT);
    const fv_plugin *plugin;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++)
        add_plugin(definitions, plugin);
    const fv_decoder *decoder;
    for (size_t i = 0; (decoder = fv_catalog_decoder(catalog, i)); i++)
        add_decoder(definitions, decoder);
    const fv_engine *engine;
    for (size_t i = 0; (engine = fv_catalog_engine(catalog, i)); i++)
        add_name(definitions, "engine_name", engine->name);
    json_dumpf(schema, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    putchar('\n');
    return EXIT_DONE;
}
