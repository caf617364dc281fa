#include "base/properties.h"

#include "base/document.h"

#include <math.h>
#include <string.h>

/* One property on its way into its field. */
struct reading {
    fv_report *report;
    const fv_property *property;
    const char *name; /* in quotes, for messages */
};

static bool is_bounded(const fv_property *property)
{
    return property->min != 0 || property->max != 0;
}

static void describe_bounds(GString *text, const fv_property *property)
{
    char min[G_ASCII_DTOSTR_BUF_SIZE], max[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(min, sizeof min, "%.10g", property->min);
    g_ascii_formatd(max, sizeof max, "%.10g", property->max);
    if (is_bounded(property) && isinf(property->max))
        g_string_append_printf(text, " from %s up", min);
    else if (is_bounded(property))
        g_string_append_printf(text, " from %s to %s", min, max);
}

static void describe_length(GString *text, const fv_property *property)
{
    g_string_append(text, "a list of ");
    if (property->max_count && property->min_count == property->max_count)
        g_string_append_printf(text, "%d ", property->max_count);
    else if (property->max_count)
        g_string_append_printf(text, "%d to %d ", property->min_count, property->max_count);
    else if (property->min_count)
        g_string_append_printf(text, "at least %d ", property->min_count);
}

char *fv_property_describe(const fv_property *property)
{
    static const char *const kinds[] = {
        [FV_TYPE_BOOL] = "true or false",
        [FV_TYPE_INT] = "a whole number",
        [FV_TYPE_NUMBER] = "a number",
        [FV_TYPE_DURATION] = "a duration such as 90, 500ms, 2m or 1:30",
        [FV_TYPE_CHOICE] = "one of",
        [FV_TYPE_TEXT] = "text",
        [FV_TYPE_SECRET] = "secret text",
        [FV_TYPE_INPUT_PATH] = "a path or a URL",
        [FV_TYPE_OUTPUT_PATH] = "a path to write",
        [FV_TYPE_STEP] = "the name of an earlier step",
        [FV_TYPE_LAUNCH] = "a GStreamer launch line",
        [FV_TYPE_NUMBERS] = "numbers",
        [FV_TYPE_POINTS] = "[x, y] points",
        [FV_TYPE_TEXTS] = "texts",
        [FV_TYPE_LABELS] = "labels",
        [FV_TYPE_MAP] = "a map of texts",
        [FV_TYPE_MODEL] = "a card's name, a card's path or a model file",
        [FV_TYPE_POLYGONS] = "[x, y] points",
    };
    GString *text = g_string_new(NULL);
    if (property->type == FV_TYPE_POLYGONS)
        g_string_append(text, "a map or a list of polygons, each ");
    if ((property->type >= FV_TYPE_NUMBERS && property->type <= FV_TYPE_LABELS) ||
        property->type == FV_TYPE_POLYGONS)
        describe_length(text, property);
    g_string_append(text, kinds[property->type]);
    for (size_t i = 0; property->choices && property->choices[i]; i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", property->choices[i]);
    if (property->type == FV_TYPE_DURATION && is_bounded(property) && isfinite(property->max))
        g_string_append(text, ", in seconds");
    if (property->type != FV_TYPE_DURATION || isfinite(property->max))
        describe_bounds(text, property);
    return g_string_free(text, FALSE);
}

static const char *expectation(const struct reading *reading)
{
    return fv_arena_take(reading->report->arena, fv_property_describe(reading->property));
}

static bool expect(const struct reading *reading, const fv_value *value, fv_value_kind kind)
{
    return value->kind == kind ||
           fv_value_expect(reading->report, value, kind, reading->name, expectation(reading));
}

static bool refuse(const struct reading *reading, const fv_value *value)
{
    fv_report_error(reading->report, value->place, "%s cannot be '%s'; it must be %s",
                    reading->name, value->text, expectation(reading));
    return false;
}

bool fv_parse_bool(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

/* NaN unless the text starts with a number. */
static double parse_number(const char *text, const char **rest)
{
    const double number = g_ascii_strtod(text, (char **)rest);
    if (*rest == text)
        return NAN;
    *rest += strspn(*rest, " ");
    return number;
}

static double parse_duration(const char *text)
{
    static const struct {
        const char *unit;
        double seconds;
    } units[] = {{"", 1},     {"ms", 1e-3}, {"s", 1},    {"m", 60},
                 {"min", 60}, {"h", 3600},  {"d", 86400}};
    const char *rest;
    double number = parse_number(text, &rest);
    if (signbit(number))
        return NAN;
    for (int colons = 0; *rest == ':' && colons < 2; colons++) {
        const double part = parse_number(rest + 1, &rest);
        number = part >= 0 && part < 60 ? number * 60 + part : NAN;
        if (!*rest)
            return number;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(units) && !strchr(text, ':'); i++) {
        if (strcmp(rest, units[i].unit) == 0)
            return number * units[i].seconds;
    }
    return NAN;
}

static bool read_number(const struct reading *reading, const fv_value *value, double *field)
{
    const fv_property *property = reading->property;
    if (!expect(reading, value, FV_VALUE_TEXT))
        return false;
    const char *rest = "";
    const double number = property->type == FV_TYPE_DURATION ? parse_duration(value->text)
                                                             : parse_number(value->text, &rest);
    const bool whole = number == floor(number) && fabs(number) <= INT32_MAX;
    if (!isfinite(number) || *rest || (property->type == FV_TYPE_INT && !whole) ||
        (is_bounded(property) && (number < property->min || number > property->max)))
        return refuse(reading, value);
    *field = number;
    return true;
}

static bool read_choice(const struct reading *reading, const fv_value *value, int32_t *field)
{
    g_autoptr(GPtrArray) choices = fv_words(reading->property->choices);
    for (guint i = 0; i < choices->len; i++) {
        if (g_ascii_strcasecmp(value->text, choices->pdata[i]) == 0) {
            *field = (int32_t)i;
            return true;
        }
    }
    fv_report_error(reading->report, value->place, "%s cannot be '%s'; %s", reading->name,
                    value->text, fv_report_suggest(reading->report, value->text, choices));
    return false;
}

static bool read_path(const struct reading *reading, const fv_value *value, const char **field)
{
    for (const char *at = value->text; *at && !value->filled_in; at++) {
        if (g_ascii_iscntrl(*at)) {
            fv_report_error(reading->report, value->place,
                            "%s has a control character in it; in double quotes a backslash is an "
                            "escape: use / or single quotes",
                            reading->name);
            return false;
        }
    }
    const bool standard = strcmp(value->text, "-") == 0;
    *field = standard ? value->text : fv_value_path(reading->report->arena, value);
    return true;
}

static bool read_point(const struct reading *reading, const fv_value *value, fv_point *field)
{
    if (value->kind == FV_VALUE_LIST && value->count == 2)
        return read_number(reading, value->items[0], &field->x) &&
               read_number(reading, value->items[1], &field->y);
    if (value->kind != FV_VALUE_UNKNOWN)
        fv_report_error(reading->report, value->place, "this is not a point; %s must be %s",
                        reading->name, expectation(reading));
    return false;
}

static bool read_text(const struct reading *reading, const fv_value *value, const char **field)
{
    *field = "";
    if (!expect(reading, value, FV_VALUE_TEXT))
        return false;
    *field = value->text;
    return true;
}

/* A single value stands for a list of one. */
static bool read_list(const struct reading *reading, const fv_value *value, void *field)
{
    const fv_property *property = reading->property;
    if (value->kind != FV_VALUE_TEXT && !expect(reading, value, FV_VALUE_LIST))
        return false;
    const size_t count = value->kind == FV_VALUE_LIST ? value->count : 1;
    const fv_value *const *items = value->kind == FV_VALUE_LIST ? value->items : &value;
    if (count < (size_t)property->min_count ||
        (property->max_count && count > (size_t)property->max_count)) {
        fv_report_error(reading->report, value->place, "%s has %zu item%s; it must be %s",
                        reading->name, count, count == 1 ? "" : "s", expectation(reading));
        return false;
    }

    fv_arena *arena = reading->report->arena;
    bool sound = true;
    if (property->type == FV_TYPE_NUMBERS) {
        double *numbers = FV_ARENA_NEW(arena, double, count);
        for (size_t i = 0; i < count; i++)
            sound &= read_number(reading, items[i], &numbers[i]);
        *(fv_numbers *)field = (fv_numbers){numbers, count};
    } else if (property->type == FV_TYPE_POINTS || property->type == FV_TYPE_POLYGONS) {
        fv_point *points = FV_ARENA_NEW(arena, fv_point, count);
        for (size_t i = 0; i < count; i++)
            sound &= read_point(reading, items[i], &points[i]);
        *(fv_points *)field = (fv_points){points, count};
    } else {
        const char **texts = FV_ARENA_NEW(arena, const char *, count);
        for (size_t i = 0; i < count; i++)
            sound &= read_text(reading, items[i], &texts[i]);
        *(fv_texts *)field = (fv_texts){texts, count};
    }
    return sound;
}

static bool read_map(const struct reading *reading, const fv_value *value, fv_map *field)
{
    if (!expect(reading, value, FV_VALUE_MAP))
        return false;
    const char **keys = FV_ARENA_NEW(reading->report->arena, const char *, value->count);
    const char **values = FV_ARENA_NEW(reading->report->arena, const char *, value->count);
    bool sound = true;
    for (size_t i = 0; i < value->count; i++) {
        keys[i] = value->keys[i]->text;
        sound &= read_text(reading, value->items[i], &values[i]);
    }
    *field = (fv_map){keys, values, value->count};
    return sound;
}

static bool read_polygons(const struct reading *reading, const fv_value *value, fv_polygons *field)
{
    const bool named = value->kind != FV_VALUE_LIST;
    if (named && !expect(reading, value, FV_VALUE_MAP))
        return false;
    fv_arena *arena = reading->report->arena;
    const char **names = FV_ARENA_NEW(arena, const char *, value->count);
    fv_points *polygons = FV_ARENA_NEW(arena, fv_points, value->count);
    bool sound = true;
    for (size_t i = 0; i < value->count; i++) {
        names[i] =
            named ? value->keys[i]->text : fv_arena_take(arena, g_strdup_printf("%zu", i + 1));
        sound &= read_list(reading, value->items[i], &polygons[i]);
    }
    *field = (fv_polygons){names, polygons, value->count};
    return sound;
}

static void set_number(const fv_property *property, void *state, double number)
{
    if (property->type == FV_TYPE_BOOL)
        FV_FIELD(bool, state, property) = number != 0 && !isnan(number); /* NaN is no default */
    else if (property->type == FV_TYPE_INT || property->type == FV_TYPE_CHOICE)
        FV_FIELD(int32_t, state, property) = (int32_t)number;
    else
        FV_FIELD(double, state, property) = number;
}

static bool read_single(const struct reading *reading, const fv_value *value, void *state)
{
    const fv_property *property = reading->property;
    double number;
    if (fv_is_url(value->text))
        fv_remember_url(value->text);
    switch (property->type) {
    case FV_TYPE_BOOL:
        return fv_parse_bool(value->text, &FV_FIELD(bool, state, property)) ||
               refuse(reading, value);
    case FV_TYPE_INT:
    case FV_TYPE_NUMBER:
    case FV_TYPE_DURATION:
        if (!read_number(reading, value, &number))
            return false;
        set_number(property, state, number);
        return true;
    case FV_TYPE_CHOICE:
        return read_choice(reading, value, &FV_FIELD(int32_t, state, property));
    case FV_TYPE_INPUT_PATH:
    case FV_TYPE_OUTPUT_PATH:
        return read_path(reading, value, &FV_FIELD(const char *, state, property));
    case FV_TYPE_LAUNCH:
        FV_FIELD(const char *, state, property) =
            value->launch_text ? value->launch_text : value->text;
        fv_remember_launch_line(value->text, FV_FIELD(const char *, state, property));
        return true;
    case FV_TYPE_MODEL:
        return true;
    default:
        if (property->type == FV_TYPE_SECRET)
            fv_remember_secret(value->text);
        FV_FIELD(const char *, state, property) = value->text;
        return true;
    }
}

static bool has_items(const fv_property *property)
{
    return property->type >= FV_TYPE_NUMBERS && property->type != FV_TYPE_MODEL;
}

static bool read_property(const struct reading *reading, const fv_value *value, void *state)
{
    const fv_property *property = reading->property;
    if (property->type == FV_TYPE_MAP)
        return read_map(reading, value, &FV_FIELD(fv_map, state, property));
    if (property->type == FV_TYPE_POLYGONS)
        return read_polygons(reading, value, &FV_FIELD(fv_polygons, state, property));
    if (has_items(property))
        return read_list(reading, value, &FV_FIELD(char, state, property));
    return expect(reading, value, FV_VALUE_TEXT) && read_single(reading, value, state);
}

static bool read_default(const struct reading *reading, fv_place place, void *state)
{
    const fv_property *property = reading->property;
    const char *text = property->initial_text;
    if (property->type <= FV_TYPE_CHOICE)
        set_number(property, state, property->initial);
    if (!text)
        return true;
    const fv_value origin = {.place = place};
    const fv_value *value = has_items(property)
                                ? fv_document_parse(reading->report, text, strlen(text), &origin)
                                : fv_value_new_text(reading->report->arena, &origin, text);
    return value && read_property(reading, value, state);
}

/* Which is an error of its own, and says all that is needed. */
static bool has_misspelt(const fv_report *report, const fv_property_list *table,
                         const fv_value *map, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < table->count; i++)
        g_ptr_array_add(names, (char *)table->items[i].name);
    for (size_t i = 0; map && map->kind == FV_VALUE_MAP && i < map->count; i++) {
        const char *key = map->keys[i]->text;
        if (fv_closest_word(key, names) == name &&
            fv_report_has_error_at(report, map->keys[i]->place))
            return true;
    }
    return false;
}

bool fv_properties_read(fv_report *report, const fv_property_list *table, const fv_value *map,
                        const char *owner, fv_place place, void *state)
{
    bool sound = true;
    for (size_t i = 0; i < table->count; i++) {
        const fv_property *property = &table->items[i];
        g_autofree char *name = g_strdup_printf("'%s'", property->name);
        const struct reading reading = {report, property, name};
        const fv_value *value = fv_value_get(map, property->name);
        if (!fv_value_is_blank(value)) {
            sound &= read_property(&reading, value, state);
        } else if (property->required) {
            if (value || !has_misspelt(report, table, map, property->name))
                fv_report_error(report, value ? value->place : place, "%s needs %s; give it %s",
                                owner, name, expectation(&reading));
            sound = false;
        } else {
            sound &= read_default(&reading, place, state);
        }
    }
    return sound;
}

static size_t field_size(const fv_property *property)
{
    switch (property->type) {
    case FV_TYPE_BOOL:
        return sizeof(bool);
    case FV_TYPE_INT:
    case FV_TYPE_CHOICE:
        return sizeof(int32_t);
    case FV_TYPE_NUMBER:
    case FV_TYPE_DURATION:
        return sizeof(double);
    case FV_TYPE_MAP:
        return sizeof(fv_map);
    case FV_TYPE_POLYGONS:
        return sizeof(fv_polygons);
    case FV_TYPE_MODEL:
        return 0;
    default:
        return has_items(property) ? sizeof(fv_texts) : sizeof(const char *);
    }
}

void fv_properties_copy(const fv_property_list *table, const void *from, void *to)
{
    for (size_t i = 0; i < table->count; i++) {
        const fv_property *property = &table->items[i];
        memcpy((char *)to + property->offset, (const char *)from + property->offset,
               field_size(property));
    }
}

void fv_properties_check_keys(fv_report *report, const fv_property_list *table, const fv_value *map,
                              const char *owner, const char *const *other_keys)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (size_t i = 0; i < table->count; i++)
        g_ptr_array_add(known, (char *)table->items[i].name);
    g_ptr_array_extend_and_steal(known, fv_words(other_keys));
    fv_value_check_keys(report, map, known, owner, "property");
}
