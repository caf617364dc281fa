#include "templates.h"

#include "history.h"

#include <string.h>

static void free_template(void *data)
{
    struct pipeline_template *tmpl = data;
    g_free(tmpl->name);
    g_strfreev(tmpl->settings);
    json_decref(tmpl->description);
    fv_pipeline_unref(tmpl->at_start);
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

static fv_status examine(struct pipeline_template *tmpl, const struct serve_options *options,
                         char **inputs)
{
    g_autoptr(fv_pipeline) checked = NULL;
    FV_TRY(load_as_given(tmpl, options, NULL, true, &checked));
    bool lacks_param = false;
    tmpl->description = describe(tmpl, checked, &lacks_param);
    if (lacks_param && !inputs)
        return FV_OK;
    FV_TRY(load_as_given(tmpl, options, inputs, false, &tmpl->at_start));
    history_prepare(tmpl->at_start);
    return FV_OK;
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
        *tmpl = (struct pipeline_template){.name = g_steal_pointer(&name), .file = *file};
        g_ptr_array_add(templates, tmpl);
    }
    FV_TRY(share_settings(templates, options->settings));
    for (guint i = 0; i < templates->len; i++)
        FV_TRY(examine(templates->pdata[i], options, i == 0 ? options->inputs : NULL));
    return FV_OK;
}

fv_status template_load(const struct pipeline_template *tmpl, const struct serve_options *options,
                        const char *name, bool own_name, GStrv params, fv_pipeline **pipeline)
{
    FV_TRY(fv_pipeline_load_file(
        tmpl->file,
        FV_OPTIONS(fv_load_options, .settings = (const char *const *)tmpl->settings,
                   .device = options->device, .stream = name, .untrusted_stream = !own_name,
                   .untrusted_settings = (const char *const *)params,
                   .allowed_hosts = (const char *const *)options->cameras),
        pipeline));
    history_prepare(*pipeline);
    return FV_OK;
}
