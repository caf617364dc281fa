#include "graph/untrusted.h"

#include "graph/build.h"

#include <arpa/inet.h>
#include <glob.h>
#include <string.h>

/* Stricter than any parser, so that none can find another host in it: one "@" at most, and nothing
 * before it that could end the authority. */
#define CAMERA_URL                                                                                 \
    "^(?:rtsps?|https?)://(?:[\\w.~%!$&'()*+,;=:^-]*@)?([A-Za-z0-9.-]+|\\[[0-9A-Fa-f:]+\\])"       \
    "(:[0-9]{1,5})?(?:/[!-?A-~]*)?\\z"

struct validator {
    fv_scope *scope;
    struct fv_client client;
    const fv_plugin *plugin; /* of the step at hand; NULL if there is none of its name */
};

/* The untrusted input that a value holds. */
struct taint {
    const fv_value *setting; /* one of them, or NULL */
    bool name;
};

bool fv_untrusted_check_name(fv_report *report, const char *name)
{
    if (g_regex_match_simple("^[A-Za-z0-9][A-Za-z0-9_-]{0,63}\\z", name, G_REGEX_RAW, 0))
        return true;
    fv_report_error(report, (fv_place){.file = "name"},
                    "it is not a plain word; use 1 to 64 letters, digits, '-' and '_', starting "
                    "with a letter or a digit");
    return false;
}

/* Text is left out because it may be a broker's address, or an option of some library. */
bool fv_untrusted_may_fill(const fv_plugin *plugin, const fv_property *property)
{
    switch (property->type) {
    case FV_TYPE_BOOL:
    case FV_TYPE_INT:
    case FV_TYPE_NUMBER:
    case FV_TYPE_DURATION:
    case FV_TYPE_CHOICE:
    case FV_TYPE_NUMBERS:
    case FV_TYPE_POINTS:
    case FV_TYPE_LABELS:
        return true;
    case FV_TYPE_INPUT_PATH:
        return plugin && (plugin->flags & FV_SOURCE);
    default:
        return false;
    }
}

static bool is_in_network(const char *host, const char *network)
{
    g_auto(GStrv) parts = g_strsplit(network, "/", 2);
    struct in_addr address, base;
    guint64 bits;
    return parts[0] && parts[1] && g_ascii_string_to_unsigned(parts[1], 10, 0, 32, &bits, NULL) &&
           inet_pton(AF_INET, parts[0], &base) == 1 && inet_pton(AF_INET, host, &address) == 1 &&
           (uint64_t)ntohl(address.s_addr ^ base.s_addr) >> (32 - bits) == 0;
}

/* Why an untrusted client may not name it, or NULL. */
static const char *check_url(const fv_value *value, const char *const *allowed)
{
    g_autoptr(GRegex) shape = g_regex_new(CAMERA_URL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (value->kind != FV_VALUE_TEXT || !g_regex_match(shape, value->text, 0, &match))
        return "it must be a camera's rtsp or http URL, not a file; write any '/', '?', '#' "
               "or '@' in its password with a % escape";
    g_autofree char *host = g_match_info_fetch(match, 1);
    g_autofree char *port = g_match_info_fetch(match, 2);
    g_autofree char *both = g_strconcat(host, port, NULL);
    for (; allowed && *allowed; allowed++) {
        if (g_ascii_strcasecmp(*allowed, host) == 0 || g_ascii_strcasecmp(*allowed, both) == 0 ||
            is_in_network(host, *allowed))
            return NULL;
    }
    return "its host is not among those allowed; the operator can add it with --allow-camera";
}

/* Whether writing to an output's pattern could replace a file. */
static bool could_replace(const char *pattern, const char *stem)
{
    if (strstr(pattern, "{utc}"))
        return false;
    g_autoptr(GString) wildcard = g_string_new(pattern);
    g_string_replace(wildcard, "\\", "\\\\", 0);
    g_string_replace(wildcard, "[", "\\[", 0);
    g_string_replace(wildcard, "{frame}", "*", 0);
    g_string_replace(wildcard, "{event}", "*", 0);
    g_string_replace(wildcard, "{stem}", stem, 0);
    glob_t found;
    const int outcome = glob(wildcard->str, GLOB_NOSORT, NULL, &found);
    globfree(&found);
    return outcome != GLOB_NOMATCH;
}

static struct taint taint_of(const struct validator *validator, const fv_value *value)
{
    struct taint taint = {0};
    fv_scope scope = *validator->scope;
    scope.used_stream = validator->client.named_the_stream ? &taint.name : NULL;
    g_autoptr(GHashTable) used = fv_scope_params_used(scope, value);
    const fv_value *settings = scope.layers[FV_LAYER_UNTRUSTED];
    for (size_t i = 0; i < settings->count; i++) {
        if (g_hash_table_contains(used, settings->items[i]))
            taint.setting = settings->items[i];
    }
    return taint;
}

static fv_place place_of(struct taint taint)
{
    return (fv_place){.file = taint.setting ? taint.setting->place.file : "name"};
}

static const fv_property *find_property(const fv_plugin *plugin, const char *key)
{
    for (size_t i = 0; plugin && i < plugin->properties.count; i++) {
        if (strcmp(plugin->properties.items[i].name, key) == 0)
            return &plugin->properties.items[i];
    }
    return NULL;
}

static bool is_text(const fv_property *property)
{
    return property->type == FV_TYPE_TEXT || property->type == FV_TYPE_TEXTS ||
           property->type == FV_TYPE_MAP;
}

/* The name gets into a path through ${stream}, and as the {stem} of a source that is no file. */
static void validate_output(const struct validator *validator, const fv_value *written,
                            bool holds_name)
{
    fv_scope *scope = validator->scope;
    const fv_value *value = fv_scope_expand(scope, written);
    if (value->kind == FV_VALUE_TEXT && (holds_name || strstr(value->text, "{stem}")) &&
        could_replace(fv_value_path(scope->report->arena, value), holds_name ? "*" : scope->stream))
        fv_report_error(scope->report, (fv_place){.file = "name"},
                        "a stream of that name would replace a file; choose another name");
}

static void validate_property(const struct validator *validator, const char *key,
                              const fv_value *written)
{
    fv_report *report = validator->scope->report;
    const struct taint taint = taint_of(validator, written);
    const fv_property *property = find_property(validator->plugin, key);
    if (property && property->type == FV_TYPE_OUTPUT_PATH && !taint.setting) {
        if (validator->client.named_the_stream && !validator->client.owns_outputs)
            validate_output(validator, written, taint.name);
        return;
    }
    if (!taint.setting && (!taint.name || (property && is_text(property))))
        return;
    if (!property || !fv_untrusted_may_fill(validator->plugin, property)) {
        fv_report_error(report, place_of(taint),
                        "it would fill '%s', which only the operator may; leave it out", key);
        return;
    }
    const char *problem =
        property->type == FV_TYPE_INPUT_PATH
            ? check_url(fv_scope_expand(validator->scope, written), validator->client.allowed_hosts)
            : NULL;
    if (problem)
        fv_report_error(report, place_of(taint), "%s", problem);
}

static void validate_step(struct validator *validator, const fv_registry *registry,
                          const fv_value *item, GPtrArray *names)
{
    fv_scope *scope = validator->scope;
    const int number = fv_step_note_name(scope, item, names);
    validator->plugin = NULL;
    if (item->kind != FV_VALUE_MAP || item->count == 0) {
        validate_property(validator, "steps", item);
        return;
    }
    const char *plugin = item->keys[0]->text;
    validator->plugin = fv_registry_find(registry, plugin);
    const fv_value *settings = item->items[0];
    if (settings->kind != FV_VALUE_MAP) {
        /* A param may hold the step's whole map, or else the value of its main property. */
        const bool whole = fv_scope_expand(scope, settings)->kind == FV_VALUE_MAP;
        const char *main = validator->plugin && !whole ? validator->plugin->main_property : NULL;
        validate_property(validator, main ? main : "steps", settings);
        settings = NULL;
    }
    if (validator->plugin)
        settings = fv_overrides_apply(scope->overrides, validator->plugin,
                                      names->pdata[names->len - 1], number, settings);

    const fv_value *enabled = fv_value_get(settings, "enabled");
    validate_property(validator, "enabled", enabled);
    if (!fv_scope_enabled(scope, settings))
        return;
    for (size_t i = 0; settings && i < settings->count; i++)
        validate_property(validator, settings->keys[i]->text, settings->items[i]);
}

bool fv_untrusted_validate(fv_scope *scope, const fv_registry *registry, const fv_value *steps,
                           struct fv_client client)
{
    if (!client.named_the_stream && scope->layers[FV_LAYER_UNTRUSTED]->count == 0)
        return true;
    struct validator validator = {.scope = scope, .client = client};
    /* Steps that came out of a param are filled in already, and no longer show with what. */
    if (steps->expanded && client.named_the_stream)
        fv_report_error(scope->report, (fv_place){.file = "name"},
                        "this pipeline's steps are a param, so it keeps its name; leave it out");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < steps->count; i++)
        validate_step(&validator, registry, steps->items[i], names);
    return scope->report->error_count == 0;
}
