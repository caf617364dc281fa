#include "offers.h"

#include <string.h>

static void free_offer(void *data)
{
    struct offer *offer = data;
    g_free(offer->name);
    g_strfreev(offer->settings);
    json_decref(offer->description);
    fv_pipeline_unref(offer->at_start);
    g_free(offer);
}

const struct offer *offers_find(const GPtrArray *offers, const char *name)
{
    for (guint i = 0; i < offers->len; i++) {
        const struct offer *offer = offers->pdata[i];
        if (g_strcmp0(offer->name, name) == 0)
            return offer;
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
static fv_status share_settings(const GPtrArray *offers, char **settings)
{
    for (guint i = 0; i < offers->len; i++) {
        struct offer *offer = offers->pdata[i];
        g_autoptr(GStrvBuilder) own = g_strv_builder_new();
        for (char **setting = settings; setting && *setting; setting++) {
            const size_t length = strcspn(*setting, ":=");
            g_autofree char *owner = (*setting)[length] == ':' ? g_strndup(*setting, length) : NULL;
            if (owner && !offers_find(offers, owner))
                return fv_fail(FV_INVALID,
                               "--set: error: there is no pipeline '%s'; use a "
                               "file's name, less its folder and extension",
                               owner);
            if (!owner || strcmp(owner, offer->name) == 0)
                g_strv_builder_add(own, *setting + (owner ? length + 1 : 0));
        }
        offer->settings = g_strv_builder_end(own);
    }
    return FV_OK;
}

static fv_status load_as_given(const struct offer *offer, const struct serve_options *options,
                               char **inputs, bool check_only, fv_pipeline **pipeline)
{
    return fv_pipeline_load_file(offer->file,
                                 FV_OPTIONS(fv_load_options,
                                            .settings = (const char *const *)offer->settings,
                                            .inputs = (const char *const *)inputs,
                                            .device = options->device, .check_only = check_only),
                                 pipeline);
}

static json_t *describe(const struct offer *offer, const fv_pipeline *checked, bool *lacks_param)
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
    return json_pack("{ss so so}", "name", offer->name, "streams", streams, "params", params);
}

static fv_status examine(struct offer *offer, const struct serve_options *options, char **inputs)
{
    g_autoptr(fv_pipeline) checked = NULL;
    FV_TRY(load_as_given(offer, options, NULL, true, &checked));
    bool lacks_param = false;
    offer->description = describe(offer, checked, &lacks_param);
    if (lacks_param && !inputs)
        return FV_OK;
    return load_as_given(offer, options, inputs, false, &offer->at_start);
}

fv_status offers_read(const struct serve_options *options, GPtrArray **result)
{
    GPtrArray *offers = *result = g_ptr_array_new_with_free_func(free_offer);
    for (char **file = options->files; *file; file++) {
        g_autofree char *name = name_of(*file);
        if (offers_find(offers, name))
            return fv_fail(FV_INVALID, "%s: error: another pipeline is also named '%s'; rename one",
                           *file, name);
        struct offer *offer = g_new(struct offer, 1);
        *offer = (struct offer){.name = g_steal_pointer(&name), .file = *file};
        g_ptr_array_add(offers, offer);
    }
    FV_TRY(share_settings(offers, options->settings));
    for (guint i = 0; i < offers->len; i++)
        FV_TRY(examine(offers->pdata[i], options, i == 0 ? options->inputs : NULL));
    return FV_OK;
}

fv_status offer_load(const struct offer *offer, const struct serve_options *options,
                     const char *name, bool own_name, GStrv params, fv_pipeline **pipeline)
{
    return fv_pipeline_load_file(
        offer->file,
        FV_OPTIONS(fv_load_options, .settings = (const char *const *)offer->settings,
                   .device = options->device, .stream = name, .untrusted_stream = !own_name,
                   .untrusted_settings = (const char *const *)params,
                   .allowed_hosts = (const char *const *)options->cameras),
        pipeline);
}
