#include "templates.h"

#include "history.h"

#include <string.h>

static void free_template(void *data)
{
    struct pipeline_template *tmpl = data;
    g_free(tmpl->name);
    g_strfreev(tmpl->settings);
    json_decref(tmpl->description);
    fv_pipeline_unref(tmpl->own);
    g_mutex_clear(&tmpl->lock);
    g_free(tmpl);
}

const struct pipeline_template *templates_find(const GPtrArray *templates, const char *name)
{
    for (guint i = 0; i < templates->len; i++) {
        const struct pipeline_template *tmpl = templates->pdata[i];
        if (g_strcmp0(tmpl->name, name) == 0)
            return tmpl;
    }
    return NULL;
}

static char *name_of(const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    char *dot = strrchr(name, '.');
    return g_utf8_make_valid(name, dot && dot != name ? dot - name : -1);
}

/* Hands "pipeline:name=value" to that pipeline, and "name=value" to all. */
static fv_status share_settings(const GPtrArray *templates, char **settings)
{
    for (guint i = 0; i < templates->len; i++) {
        struct pipeline_template *tmpl = templates->pdata[i];
        g_autoptr(GStrvBuilder) own = g_strv_builder_new();
        for (char **setting = settings; setting && *setting; setting++) {
            const size_t length = strcspn(*setting, ":=");
            g_autofree char *owner = (*setting)[length] == ':' ? g_strndup(*setting, length) : NULL;
            if (owner && !templates_find(templates, owner))
                return fv_fail(FV_INVALID,
                               "--set: error: there is no pipeline '%s'; use a "
                               "file's name, less its folder and extension",
                               owner);
            if (!owner || strcmp(owner, tmpl->name) == 0)
                g_strv_builder_add(own, *setting + (owner ? length + 1 : 0));
        }
        tmpl->settings = g_strv_builder_end(own);
    }
    return FV_OK;
}

static fv_status load_as_given(const struct pipeline_template *tmpl,
                               const struct serve_options *options, char **inputs, bool check_only,
                               fv_pipeline **pipeline)
{
    return fv_pipeline_load_file(tmpl->file,
                                 FV_OPTIONS(fv_load_options,
                                            .settings = (const char *const *)tmpl->settings,
                                            .inputs = (const char *const *)inputs,
                                            .device = options->device, .check_only = check_only),
                                 pipeline);
}

static json_t *describe(const struct pipeline_template *tmpl, const fv_pipeline *checked,
                        bool *lacks_param)
{
    json_t *streams = json_array(), *params = json_array(), *param;
    json_auto_t *seen = json_object();
    for (size_t i = 0; i < fv_pipeline_stream_count(checked); i++) {
        json_array_append_new(streams, json_text(fv_pipeline_stream_name(checked, i)));
        json_auto_t *graph = json_take(fv_pipeline_stream_to_json(checked, i));
        for (size_t j = 0; (param = json_array_get(json_object_get(graph, "params"), j)); j++) {
            *lacks_param |= json_is_true(json_object_get(param, "required"));
            if (!json_object_get(seen, json_get_text(param, "name")))
                json_array_append(params, param);
            json_object_set_new(seen, json_get_text(param, "name"), json_true());
        }
    }
    return json_pack("{ss so so}", "name", tmpl->name, "streams", streams, "params", params);
}

fv_status template_read(struct pipeline_template *tmpl, const struct serve_options *options)
{
    g_autoptr(fv_pipeline) checked = NULL;
    FV_TRY(load_as_given(tmpl, options, NULL, true, &checked));
    bool lacks_param = false;
    json_auto_t *description = describe(tmpl, checked, &lacks_param);
    fv_pipeline *own = NULL;
    /* A default that has gone from the file is a mistake, and no wish to end its streams. */
    if (!lacks_param || tmpl->inputs || tmpl->own) {
        FV_TRY(load_as_given(tmpl, options, tmpl->inputs, false, &own));
        history_prepare(own);
    }
    fv_pipeline_unref(tmpl->own);
    tmpl->own = own;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tmpl->lock);
    json_decref(tmpl->description);
    tmpl->description = json_incref(description);
    return FV_OK;
}

json_t *template_describe(struct pipeline_template *tmpl)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tmpl->lock);
    return json_deep_copy(tmpl->description);
}

size_t template_find_own(const struct pipeline_template *tmpl, const char *name)
{
    for (size_t i = 0; tmpl->own && i < fv_pipeline_stream_count(tmpl->own); i++) {
        if (strcmp(fv_pipeline_stream_name(tmpl->own, i), name) == 0)
            return i;
    }
    return SIZE_MAX;
}

fv_status templates_read(const struct serve_options *options, GPtrArray **result)
{
    GPtrArray *templates = *result = g_ptr_array_new_with_free_func(free_template);
    for (char **file = options->files; *file; file++) {
        g_autofree char *name = name_of(*file);
        if (templates_find(templates, name))
            return fv_fail(FV_INVALID, "%s: error: another pipeline is also named '%s'; rename one",
                           *file, name);
        struct pipeline_template *tmpl = g_new(struct pipeline_template, 1);
        *tmpl = (struct pipeline_template){.name = g_steal_pointer(&name),
                                           .file = *file,
                                           .inputs = templates->len ? NULL : options->inputs};
        g_ptr_array_add(templates, tmpl);
    }
    FV_TRY(share_settings(templates, options->settings));
    for (guint i = 0; i < templates->len; i++)
        FV_TRY(template_read(templates->pdata[i], options));
    return FV_OK;
}

/* Each as "name=value", in which JSON's numbers and lists are YAML's too. */
static fv_status read_params(json_t *params, GStrv *settings)
{
    if (!json_is_object(params))
        return fv_fail(FV_INVALID, "'params' must be an object, as in {\"min_score\": 0.5}");
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (void *at = json_object_iter(params); at; at = json_object_iter_next(params, at)) {
        const char *name = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (strchr(name, '=') || json_is_object(value) || json_is_null(value))
            return fv_fail(FV_INVALID,
                           "param '%s' must have a plain name, and be text, a number, a boolean or "
                           "a list",
                           name);
        g_autofree char *printed = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        g_autofree char *setting = g_strconcat(
            name, "=", json_is_string(value) ? json_string_value(value) : printed, NULL);
        g_strv_builder_add(list, setting);
    }
    *settings = g_strv_builder_end(list);
    return FV_OK;
}

fv_status template_load(const struct pipeline_template *tmpl, const struct serve_options *options,
                        const char *name, json_t *params, const fv_patch *patch,
                        fv_pipeline **pipeline)
{
    g_auto(GStrv) untrusted = NULL;
    if (params)
        FV_TRY(read_params(params, &untrusted));
    FV_TRY(fv_pipeline_load_patched(
        tmpl->file,
        FV_OPTIONS(fv_load_options, .settings = (const char *const *)tmpl->settings,
                   .inputs = params ? NULL : (const char *const *)tmpl->inputs,
                   .device = options->device, .stream = name,
                   .untrusted_stream = template_find_own(tmpl, name) == SIZE_MAX,
                   .untrusted_settings = (const char *const *)untrusted,
                   .allowed_hosts = (const char *const *)options->cameras),
        patch, pipeline));
    history_prepare(*pipeline);
    return FV_OK;
}
