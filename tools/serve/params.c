#include "params.h"

#include <fovea-private/edits.h>

#include <string.h>

#define HIDDEN "***"

/* A URL may be made of several params, of which the pipeline lists only one. */
static bool may_be_in_url(const json_t *pipeline, const char *name)
{
    const json_t *param;
    for (size_t i = 0; (param = json_array_get(json_object_get(pipeline, "params"), i)); i++) {
        if (strcmp(json_get_text(param, "name"), name) == 0)
            return g_strcmp0(json_get_text(param, "type"), "url") == 0;
    }
    return true;
}

/* Any part of a URL may be its password. */
static json_t *hide(const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text || !g_regex_match_simple("^\\w+://", text, G_REGEX_RAW, 0))
        return json_string(HIDDEN);
    g_autofree char *shown = fv_url_hide_secrets(text);
    return json_text(shown);
}

json_t *params_show(const json_t *pipeline, json_t *params)
{
    json_t *shown = json_object();
    for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        json_object_set_new(shown, name,
                            may_be_in_url(pipeline, name) ? hide(value) : json_deep_copy(value));
    }
    return shown;
}

static bool has_stars(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
    return strstr(text, HIDDEN) != NULL;
}

static fv_status ask_again(const char *name)
{
    return fv_fail(
        FV_INVALID,
        "to change the camera's address, give '%s' in full, with what " HIDDEN " stands for", name);
}

fv_status params_change(const json_t *pipeline, json_t *params, json_t *changes)
{
    json_auto_t *kept = params_show(pipeline, params);
    bool moved = false;
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at)) {
        const char *name = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (json_equal(value, json_object_get(kept, name)) ||
            (json_is_null(value) && !json_object_get(params, name)))
            continue;
        if (has_stars(value))
            return ask_again(name);
        moved |= may_be_in_url(pipeline, name);
        json_object_del(kept, name);
        if (json_is_null(value))
            json_object_del(params, name);
        else
            json_object_set(params, name, value);
    }
    /* A saved password goes only to the address that it was given with. */
    for (void *at = json_object_iter(kept); moved && at; at = json_object_iter_next(kept, at)) {
        if (has_stars(json_object_iter_value(at)))
            return ask_again(json_object_iter_key(at));
    }
    return FV_OK;
}
