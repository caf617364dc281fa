#include "graph/stand_in.h"

#include <string.h>

static fv_value *map_of(fv_arena *arena, const fv_value *origin, const char *key,
                        const fv_value *item)
{
    fv_value *map = fv_value_new(arena, FV_VALUE_MAP, origin, 1);
    map->keys[0] = fv_value_new_text(arena, origin, key);
    map->items[0] = item;
    return map;
}

const fv_value *fv_stand_in_for_input(fv_report *report, const fv_value *steps)
{
    if (steps->kind != FV_VALUE_LIST || steps->count == 0)
        return steps;
    fv_arena *arena = report->arena;
    const fv_value *first = steps->items[0], *settings = fv_value_get(first, "input");
    if (fv_value_get(settings, "enabled") ||
        (!settings && (first->kind != FV_VALUE_TEXT || strcmp(first->text, "input") != 0)))
        return steps;
    if (fv_value_get(settings, "tensors"))
        fv_report_error(report, first->place,
                        "this stream takes tensors, which no file can stand in for; send them "
                        "from an application");
    const fv_value *name = fv_value_get(settings, "name");
    const fv_value *decode = fv_value_overlay(
        arena, map_of(arena, first, "uri", fv_value_new_text(arena, first, "${input}")),
        map_of(arena, first, "name", name ? name : fv_value_new_text(arena, first, "input")));
    fv_value *result = fv_value_new(arena, FV_VALUE_LIST, steps, steps->count);
    for (size_t i = 0; i < steps->count; i++)
        result->items[i] = i ? steps->items[i] : map_of(arena, first, "decode", decode);
    return result;
}
