#include "measure/variant.h"

#include <string.h>

/* Those on the command line so far. GLib gives the callbacks of main options no data. */
static GPtrArray *parsed;

static struct variant *variant_new(void)
{
    struct variant *variant = g_new0(struct variant, 1);
    variant->settings = g_ptr_array_new_with_free_func(g_free);
    variant->changes = g_string_new(NULL);
    return variant;
}

struct variant *variant_derive(const struct variant *base)
{
    struct variant *variant = variant_new();
    variant->file = g_strdup(base->file);
    variant->device = g_strdup(base->device);
    variant->stream = g_strdup(base->stream);
    for (guint i = 0; i < base->settings->len; i++)
        g_ptr_array_add(variant->settings, g_strdup(base->settings->pdata[i]));
    return variant;
}

void variant_free(struct variant *variant)
{
    g_free(variant->file);
    g_free(variant->device);
    g_free(variant->stream);
    g_ptr_array_unref(variant->settings);
    g_string_free(variant->changes, TRUE);
    g_free(variant);
}

static void note_change(struct variant *variant, const char *option, const char *value)
{
    /* A secret is not known for one until a file is loaded, so its name has to give it away. */
    const bool secret = g_regex_match_simple(
        "^[^=]*(pass|secret|token|key(?!point)|header)[^=]*=|=.*(:.*@|://|\\?.*=)", value,
        G_REGEX_CASELESS | G_REGEX_RAW, 0);
    g_autofree char *valid = g_utf8_make_valid(value, secret ? (gssize)strcspn(value, "=") : -1);
    g_string_append_printf(variant->changes, "%s%s%s%s", variant->changes->len ? " " : "", option,
                           valid, secret ? "=***" : "");
}

void variant_set(struct variant *variant, const char *setting)
{
    g_ptr_array_add(variant->settings, g_strdup(setting));
    note_change(variant, "", setting);
}

const char *variant_label(const struct variant *variant)
{
    return variant->changes->len ? variant->changes->str : variant->file;
}

static void replace(char **text, const char *with)
{
    g_free(*text);
    *text = g_strdup(with);
}

static gboolean on_versus(const char *option G_GNUC_UNUSED, const char *value,
                          void *data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    struct variant *variant = variant_derive(parsed->pdata[0]);
    g_ptr_array_add(parsed, variant);
    if (value && strchr(value, '=') && !g_file_test(value, G_FILE_TEST_EXISTS)) {
        variant_set(variant, value);
    } else if (value) {
        replace(&variant->file, value);
        note_change(variant, "", value);
    }
    return TRUE;
}

static gboolean on_change(const char *option, const char *value, void *data G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    struct variant *variant = parsed->pdata[parsed->len - 1];
    if (strcmp(option, "--set") == 0) {
        variant_set(variant, value);
        return TRUE;
    }
    g_autofree char *spaced = g_strconcat(option, " ", NULL);
    note_change(variant, spaced, value);
    if (strcmp(option, "--settings") == 0)
        return read_settings_file(value, variant->settings);
    replace(strcmp(option, "--device") == 0 ? &variant->device : &variant->stream, value);
    return TRUE;
}

GPtrArray *parse_variants(const struct command *command, char **arguments,
                          const GOptionEntry *options, size_t least, size_t most, GStrv *rest)
{
    const GOptionEntry shared[] = {
        {"set", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_change,
         "Give a param, or a STEP.PROPERTY, a value", "NAME=VALUE"},
        {"settings", 0, G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, on_change,
         "Take such settings from a file", "FILE"},
        {"device", 0, 0, G_OPTION_ARG_CALLBACK, on_change, "Run on auto, cpu or cuda:N", "DEVICE"},
        {"stream", 0, 0, G_OPTION_ARG_CALLBACK, on_change, "Use this stream of the file", "NAME"},
        {"versus", 0, G_OPTION_FLAG_FILENAME | G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK,
         on_versus, "Also with this file or setting, and any of the four options above that follow",
         "FILE|NAME=VALUE"},
    };
    g_autoptr(GArray) entries = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    g_array_append_vals(entries, shared, G_N_ELEMENTS(shared));
    for (; options->long_name; options++)
        g_array_append_vals(entries, options, 1);

    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    g_ptr_array_add(variants, variant_new());
    parsed = variants;
    g_auto(GStrv) given =
        parse_arguments(command, arguments, (GOptionEntry *)entries->data, least + 1, most + 1);
    parsed = NULL;
    if (!given)
        return NULL;
    for (guint i = 0; i < variants->len; i++) {
        struct variant *variant = variants->pdata[i];
        if (!variant->file)
            variant->file = g_strdup(given[0]);
    }
    *rest = g_strdupv(given + 1);
    return g_steal_pointer(&variants);
}
