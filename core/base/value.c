#include "base/value.h"

#include <string.h>

fv_value *fv_value_new(fv_arena *arena, fv_value_kind kind, const fv_value *origin, size_t count)
{
    fv_value *value = FV_ARENA_NEW(arena, fv_value, 1);
    *value =
        (fv_value){.kind = kind, .place = origin->place, .folder = origin->folder, .count = count};
    if (kind == FV_VALUE_MAP)
        value->keys = FV_ARENA_NEW(arena, const fv_value *, count);
    if (kind == FV_VALUE_MAP || kind == FV_VALUE_LIST)
        value->items = FV_ARENA_NEW(arena, const fv_value *, count);
    return value;
}

fv_value *fv_value_new_text(fv_arena *arena, const fv_value *origin, const char *text)
{
    fv_value *value = fv_value_new(arena, FV_VALUE_TEXT, origin, 0);
    value->text = text;
    return value;
}

const fv_value *fv_value_get(const fv_value *map, const char *key)
{
    for (size_t i = 0; map && map->kind == FV_VALUE_MAP && i < map->count; i++) {
        if (strcmp(map->keys[i]->text, key) == 0)
            return map->items[i];
    }
    return NULL;
}

bool fv_value_is_blank(const fv_value *value)
{
    return !value || value->kind == FV_VALUE_NULL ||
           (value->kind == FV_VALUE_TEXT && !*value->text);
}

const fv_value *fv_value_overlay(fv_arena *arena, const fv_value *under, const fv_value *over)
{
    if (fv_value_is_blank(over))
        return under;
    if (!under || under->kind != FV_VALUE_MAP || over->kind != FV_VALUE_MAP)
        return over;
    fv_value *both = fv_value_new(arena, FV_VALUE_MAP, over, over->count + under->count);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    const fv_value *layers[] = {over, under};
    both->count = 0;
    for (size_t layer = 0; layer < G_N_ELEMENTS(layers); layer++) {
        for (size_t i = 0; i < layers[layer]->count; i++) {
            if (!g_hash_table_add(taken, (char *)layers[layer]->keys[i]->text))
                continue;
            both->keys[both->count] = layers[layer]->keys[i];
            both->items[both->count++] = layers[layer]->items[i];
        }
    }
    return both;
}

bool fv_is_url(const char *text)
{
    const char *scheme = g_uri_peek_scheme(text);
    return scheme && g_str_has_prefix(text + strlen(scheme), "://");
}

const char *fv_value_path(fv_arena *arena, const fv_value *value)
{
    const char *text = value->text;
    if (g_str_has_prefix(text, "~/"))
        return fv_arena_take(arena, g_build_filename(g_get_home_dir(), text + 2, NULL));
    if (!value->folder || g_path_is_absolute(text) || fv_is_url(text))
        return text;
    return fv_arena_take(arena, g_build_filename(value->folder, text, NULL));
}

bool fv_value_expect(fv_report *report, const fv_value *value, fv_value_kind kind, const char *name,
                     const char *expected)
{
    static const char *const found[] = {[FV_VALUE_NULL] = "empty",
                                        [FV_VALUE_TEXT] = "a single value",
                                        [FV_VALUE_LIST] = "a list",
                                        [FV_VALUE_MAP] = "a map"};
    if (value->kind == kind || value->kind == FV_VALUE_UNKNOWN)
        return value->kind == kind;
    const bool bare_braces = kind == FV_VALUE_TEXT && value->kind == FV_VALUE_MAP;
    fv_report_error(report, value->place, "%s is %s; it must be %s%s", name, found[value->kind],
                    expected, bare_braces ? " (text that starts with { needs quotes)" : "");
    return false;
}

static const char *fix_for_key(fv_report *report, const char *key, const GPtrArray *known)
{
    if (strchr(key, ':'))
        return "put a space after the colon";
    if (strchr(key, '='))
        return "write 'name: value', with a colon and a space";
    if (g_ascii_isdigit(*key))
        return "write decimals with a point, and put lists in [brackets]";
    return fv_report_suggest(report, key, known);
}

void fv_value_check_keys(fv_report *report, const fv_value *map, const GPtrArray *known,
                         const char *owner, const char *noun)
{
    for (size_t i = 0; map && map->kind == FV_VALUE_MAP && i < map->count; i++) {
        const char *key = map->keys[i]->text;
        if (g_ptr_array_find_with_equal_func((GPtrArray *)known, key, g_str_equal, NULL))
            continue;
        /* What has run into the name may be a password. */
        const int length = (int)strcspn(key, ":=");
        fv_report_error(report, map->keys[i]->place, "%s has no %s '%.*s%s'; %s", owner, noun,
                        length + (key[length] != '\0'), key, key[length] ? "..." : "",
                        fix_for_key(report, key, known));
    }
}

GPtrArray *fv_words(const char *const *words)
{
    GPtrArray *array = g_ptr_array_new();
    for (; words && *words; words++)
        g_ptr_array_add(array, (char *)*words);
    return array;
}
