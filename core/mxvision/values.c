#include "mxvision/values.h"

#include "base/properties.h"

#include <math.h>
#include <string.h>

const fv_value *mx_get(struct mx_settings settings, const char *key)
{
    const fv_value *value = fv_value_get(settings.map, key);
    return fv_value_is_blank(value) ||
                   !fv_value_expect(settings.report, value, FV_VALUE_TEXT, key, "text in quotes")
               ? NULL
               : value;
}

static bool read_number(const char *text, double least, double most, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return end > text && !end[strspn(end, " ")] && *number >= least && *number <= most;
}

double mx_number(struct mx_settings settings, const char *key, double usual, double least,
                 double most)
{
    const fv_value *value = mx_get(settings, key);
    double number = usual;
    if (!value || read_number(value->text, least, most, &number))
        return number;
    fv_report_error(settings.report, value->place, "%s is '%s'; give a number from %g to %g", key,
                    value->text, least, most);
    return usual;
}

int32_t mx_whole(struct mx_settings settings, const char *key, int32_t usual, int32_t least,
                 int32_t most)
{
    const double number = mx_number(settings, key, usual, least, most);
    if (number != floor(number))
        fv_report_error(settings.report, mx_get(settings, key)->place,
                        "%s is %g; give a whole number", key, number);
    return (int32_t)number;
}

bool mx_flag(struct mx_settings settings, const char *key, bool usual)
{
    const fv_value *value = mx_get(settings, key);
    bool flag = usual;
    if (value && !fv_parse_bool(value->text, &flag))
        fv_report_error(settings.report, value->place, "%s is '%s'; give true or false", key,
                        value->text);
    return flag;
}

int32_t mx_choice(struct mx_settings settings, const char *key, const char *const *choices)
{
    const fv_value *value = mx_get(settings, key);
    if (!value)
        return 0;
    for (int32_t i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(choices[i], value->text) == 0)
            return i;
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    fv_report_error(settings.report, value->place, "Fovea cannot honour %s '%s'; it takes %s", key,
                    value->text, list);
    return 0;
}

const fv_value *mx_split(fv_arena *arena, const fv_value *text, const char *separator)
{
    static const fv_value none = {.kind = FV_VALUE_LIST};
    if (!text)
        return &none;
    fv_value *list = mx_new(arena, FV_VALUE_LIST, text);
    g_auto(GStrv) parts = g_strsplit(text->text, separator, -1);
    for (size_t i = 0; parts[i]; i++) {
        if (*g_strstrip(parts[i]))
            mx_append(arena, list, mx_text(arena, text, parts[i]));
    }
    return list;
}

void mx_numbers(struct mx_settings settings, const char *key, double *numbers, size_t count,
                double least, double most)
{
    const fv_value *value = mx_get(settings, key);
    const fv_value *list = mx_split(settings.report->arena, value, ",");
    bool sound = list->count == count;
    for (size_t i = 0; sound && i < count; i++)
        sound = read_number(list->items[i]->text, least, most, &numbers[i]);
    if (value && !sound)
        fv_report_error(settings.report, value->place,
                        "%s is '%s'; give %zu numbers from %g to %g, with commas between", key,
                        value->text, count, least, most);
}

fv_value *mx_new(fv_arena *arena, fv_value_kind kind, const fv_value *origin)
{
    return fv_value_new(arena, kind, &(fv_value){.place = origin->place}, 0);
}

const fv_value *mx_text(fv_arena *arena, const fv_value *origin, const char *text)
{
    fv_value *value = mx_new(arena, FV_VALUE_TEXT, origin);
    value->text = fv_arena_take(arena, g_strdup(text));
    value->expanded = true;
    return value;
}

const fv_value *mx_real(fv_arena *arena, const fv_value *origin, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const char *format = number == floor(number) ? "%.0f" : "%.7g";
    return mx_text(arena, origin, g_ascii_formatd(text, sizeof text, format, number + 0.0));
}

const fv_value *mx_reals(fv_arena *arena, const fv_value *origin, const double *numbers,
                         size_t count)
{
    fv_value *list = mx_new(arena, FV_VALUE_LIST, origin);
    bool same = true;
    for (size_t i = 0; i < count; i++) {
        mx_append(arena, list, mx_real(arena, origin, numbers[i]));
        same &= strcmp(list->items[i]->text, list->items[0]->text) == 0;
    }
    return same && count ? list->items[0] : list;
}

/* The room doubles whenever the count reaches a power of two. */
static void add(fv_arena *arena, const fv_value ***items, size_t count, const fv_value *item)
{
    if ((count & (count - 1)) == 0) {
        const fv_value **larger = FV_ARENA_NEW(arena, const fv_value *, MAX(2 * count, 1));
        for (size_t i = 0; i < count; i++)
            larger[i] = (*items)[i];
        *items = larger;
    }
    (*items)[count] = item;
}

void mx_append(fv_arena *arena, fv_value *list, const fv_value *item)
{
    add(arena, &list->items, list->count++, item);
}

void mx_put(fv_arena *arena, fv_value *map, const char *key, const fv_value *item)
{
    for (size_t i = 0; i < map->count; i++) {
        if (strcmp(map->keys[i]->text, key) == 0) {
            map->items[i] = item;
            return;
        }
    }
    add(arena, &map->keys, map->count, mx_text(arena, item, key));
    mx_append(arena, map, item);
}

void mx_put_text(fv_arena *arena, fv_value *map, const char *key, const char *text)
{
    mx_put(arena, map, key, mx_text(arena, map, text));
}

void mx_put_number(fv_arena *arena, fv_value *map, const char *key, double number)
{
    mx_put(arena, map, key, mx_real(arena, map, number));
}
