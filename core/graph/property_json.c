#include "graph/property_json.h"

#include "base/properties.h"
#include "graph/graph.h"

#include <fovea-private/edits.h>

#include <math.h>

static const char *type_name(const fv_property *property)
{
    static const char *const names[FV_TYPE_POLYGONS + 1] = {
        [FV_TYPE_BOOL] = "boolean",      [FV_TYPE_INT] = "integer",     [FV_TYPE_NUMBER] = "number",
        [FV_TYPE_DURATION] = "duration", [FV_TYPE_CHOICE] = "choice",   [FV_TYPE_TEXT] = "text",
        [FV_TYPE_STEP] = "step",         [FV_TYPE_NUMBERS] = "numbers", [FV_TYPE_POINTS] = "points",
        [FV_TYPE_TEXTS] = "texts",       [FV_TYPE_LABELS] = "labels",   [FV_TYPE_MAP] = "map",
        [FV_TYPE_POLYGONS] = "polygons",
    };
    return names[property->type];
}

static json_t *text_to_json(const char *text)
{
    g_autofree char *redacted = text ? fv_redact(text) : NULL;
    g_autofree char *valid = text ? g_utf8_make_valid(redacted, -1) : NULL;
    return json_string(valid);
}

static json_t *number_to_json(double number)
{
    return number == floor(number) && fabs(number) <= INT32_MAX ? json_integer((json_int_t)number)
                                                                : json_real(number);
}

static json_t *texts_to_json(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, text_to_json(texts[i]));
    return list;
}

static json_t *numbers_to_json(fv_numbers numbers)
{
    json_t *list = json_array();
    for (size_t i = 0; i < numbers.count; i++)
        json_array_append_new(list, number_to_json(numbers.items[i]));
    return list;
}

static json_t *points_to_json(fv_points points)
{
    json_t *list = json_array();
    for (size_t i = 0; i < points.count; i++)
        json_array_append_new(list, json_pack("[oo]", number_to_json(points.items[i].x),
                                              number_to_json(points.items[i].y)));
    return list;
}

static json_t *map_to_json(fv_map map)
{
    json_t *object = json_object();
    for (size_t i = 0; i < map.count; i++)
        json_object_set_new(object, map.keys[i], text_to_json(map.values[i]));
    return object;
}

static json_t *polygons_to_json(fv_polygons polygons)
{
    json_t *object = json_object();
    for (size_t i = 0; i < polygons.count; i++)
        json_object_set_new(object, polygons.names[i], points_to_json(polygons.items[i]));
    return object;
}

static json_t *field_to_json(const fv_property *property, const void *state)
{
    switch (property->type) {
    case FV_TYPE_BOOL:
        return json_boolean(FV_FIELD(bool, state, property));
    case FV_TYPE_INT:
        return FV_FIELD(int32_t, state, property) == INT32_MIN
                   ? NULL
                   : json_integer(FV_FIELD(int32_t, state, property));
    case FV_TYPE_NUMBER:
    case FV_TYPE_DURATION:
        return number_to_json(FV_FIELD(double, state, property));
    case FV_TYPE_CHOICE:
        return FV_FIELD(int32_t, state, property) < 0
                   ? NULL
                   : text_to_json(property->choices[FV_FIELD(int32_t, state, property)]);
    case FV_TYPE_NUMBERS:
        return numbers_to_json(FV_FIELD(fv_numbers, state, property));
    case FV_TYPE_POINTS:
        return points_to_json(FV_FIELD(fv_points, state, property));
    case FV_TYPE_TEXTS:
    case FV_TYPE_LABELS:
        return texts_to_json(FV_FIELD(fv_texts, state, property).items,
                             FV_FIELD(fv_texts, state, property).count);
    case FV_TYPE_MAP:
        return map_to_json(FV_FIELD(fv_map, state, property));
    case FV_TYPE_POLYGONS:
        return polygons_to_json(FV_FIELD(fv_polygons, state, property));
    default:
        return text_to_json(FV_FIELD(const char *, state, property));
    }
}

/* NULL if it is unset: an empty list, no text, or a number that is out of its range. */
static json_t *value_to_json(const fv_property *property, const void *state)
{
    json_auto_t *value = state ? field_to_json(property, state) : NULL;
    const double number = json_number_value(value);
    const bool unset = json_is_number(value)
                           ? (property->min != 0 || property->max != 0) &&
                                 (number < property->min || number > property->max)
                           : (json_is_array(value) || json_is_object(value)) &&
                                 json_array_size(value) + json_object_size(value) == 0;
    return unset ? NULL : json_incref(value);
}

json_t *fv_property_to_json(const fv_property *property, const void *state)
{
    g_autofree char *takes = fv_property_describe(property);
    const bool bounded = property->min != 0 || property->max != 0;
    const char *const *choices = property->choices;
    // clang-format off
    return json_pack("{ss ss* ss ss* sb so* so* so* so* so* so*}",
        "name", property->name,
        "type", type_name(property),
        "takes", takes,
        "help", property->help,
        "required", property->required,
        "default", value_to_json(property, state),
        "min", bounded ? number_to_json(property->min) : NULL,
        "max", bounded ? number_to_json(property->max) : NULL,
        "min_count", property->min_count ? json_integer(property->min_count) : NULL,
        "max_count", property->max_count ? json_integer(property->max_count) : NULL,
        "choices", choices ? texts_to_json(choices, g_strv_length((char **)choices)) : NULL);
    // clang-format on
}

/* `state` may be NULL. */
static json_t *describe_properties(const fv_plugin *plugin, const void *state)
{
    g_autoptr(fv_report) ignored = fv_report_new();
    void *defaults = fv_arena_alloc(ignored->arena, plugin->state_size);
    fv_properties_read(ignored, &plugin->properties, NULL, plugin->name, (fv_place){.file = ""},
                       defaults);
    json_t *list = json_array();
    for (size_t i = 0; i < plugin->properties.count; i++) {
        const fv_property *property = &plugin->properties.items[i];
        if (!type_name(property))
            continue;
        json_t *described = fv_property_to_json(property, property->required ? NULL : defaults);
        json_object_set_new(described, "value", value_to_json(property, state));
        json_array_append_new(list, described);
    }
    return list;
}

char *fv_plugin_properties_to_json(const fv_plugin *plugin)
{
    json_auto_t *list = describe_properties(plugin, NULL);
    return json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

char *fv_pipeline_step_to_json(const fv_pipeline *pipeline, size_t stream, size_t index)
{
    const fv_graph *graph = fv_item_at(pipeline->graphs, stream);
    if (!graph || index >= graph->step_count)
        return NULL;
    const fv_step *step = graph->steps[index];
    json_t *from = json_array();
    for (size_t i = 0; i < step->input_count; i++)
        json_array_append_new(from, json_integer((json_int_t)step->inputs[i]->index));
    json_t *given = json_array();
    for (size_t i = 0; step->settings && i < step->settings->count; i++) {
        if (!fv_value_is_blank(step->settings->items[i]))
            json_array_append_new(given, json_string(step->settings->keys[i]->text));
    }
    g_autofree char *name = g_utf8_make_valid(step->name, -1);
    json_auto_t *described =
        json_pack("{ss so so so so sb}", "name", name, "from", from, "given", given, "properties",
                  describe_properties(step->plugin, step->state), "fixed",
                  texts_to_json(step->fixed, step->fixed ? g_strv_length((char **)step->fixed) : 0),
                  "when", step->when != NULL);
    return json_dumps(described, JSON_COMPACT | JSON_REAL_PRECISION(15));
}
