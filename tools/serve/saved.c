#include "saved.h"

#include "edits.h"

#include <string.h>

enum {
    VERSION = 1,
    MAX_BARE_RECORDS = 1000, /* that only keep the name of a stream that is gone */
};

static bool is_sound(json_t *record)
{
    const char *text;
    json_t *params = NULL, *edits = NULL;
    return json_unpack(record, "{ss ss s?o s?o s?s !}", "pipeline", &text, "name", &text, "params",
                       &params, "edits", &edits, "removed", &text) == 0 &&
           (!params || json_is_object(params)) && (!edits || edits_are_sound(edits));
}

static fv_status parse(struct saved *self, const char *text, size_t size)
{
    const size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t error;
    json_auto_t *root = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &error);
    /* Jansson's own message quotes the text, which may be part of a password. */
    if (!root)
        return fv_fail(FV_INVALID, "it is not JSON, at line %d, column %d", error.line,
                       error.column);
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    json_t *records = json_object_get(root, "streams"), *record;
    if (version > VERSION)
        return fv_fail(FV_INVALID, "a later Fovea wrote it");
    if (version != VERSION || !json_is_array(records))
        return fv_fail(FV_INVALID, "it lacks its 'version' or its 'streams'");
    for (size_t i = 0; (record = json_array_get(records, i)); i++) {
        if (!is_sound(record) ||
            saved_find(self, json_get_text(record, "pipeline"), json_get_text(record, "name")))
            return fv_fail(FV_INVALID, "its stream number %zu is malformed or repeated", i + 1);
        json_array_append(self->records, record);
    }
    return FV_OK;
}

void saved_read(struct saved *self, const char *folder)
{
    *self = (struct saved){.records = json_array()};
    if (!folder)
        return;
    self->path = g_build_filename(folder, "streams.json", NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    size_t size;
    if (g_file_get_contents(self->path, &text, &size, &error)
            ? parse(self, text, size) == FV_OK
            : error->code == G_FILE_ERROR_NOENT || error->code == G_FILE_ERROR_NOTDIR)
        return;
    self->damage =
        g_strdup_printf("cannot use %s: %s; it is left as it is, so repair it or move it "
                        "away, and restart",
                        self->path, error ? error->message : fv_error_message());
}

void saved_clear(struct saved *self)
{
    json_decref(self->records);
    g_free(self->path);
    g_free(self->damage);
}

static void forget_oldest_names(json_t *records)
{
    size_t bare = 0;
    for (size_t i = json_array_size(records); i-- > 0;) {
        if (json_object_size(json_array_get(records, i)) == 2 && ++bare > MAX_BARE_RECORDS)
            json_array_remove(records, i);
    }
}

fv_status saved_write(struct saved *self)
{
    forget_oldest_names(self->records);
    if (self->damage)
        return fv_fail(FV_FAILED, "%s", self->damage);
    if (!self->path)
        return FV_OK;
    json_auto_t *root = json_pack("{si sO}", "version", VERSION, "streams", self->records);
    g_autofree char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    g_autoptr(GError) error = NULL;
    /* It holds the cameras' passwords. */
    if (!g_file_set_contents_full(self->path, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, &error))
        return fv_fail(FV_FAILED, "%s", error->message);
    return FV_OK;
}

json_t *saved_find(const struct saved *self, const char *pipeline, const char *name)
{
    json_t *record;
    for (size_t i = 0; (record = json_array_get(self->records, i)); i++) {
        if (strcmp(json_get_text(record, "pipeline"), pipeline) == 0 &&
            strcmp(json_get_text(record, "name"), name) == 0)
            break;
    }
    return record;
}

json_t *saved_open(struct saved *self, const char *pipeline, const char *name)
{
    json_t *record = saved_find(self, pipeline, name);
    if (record)
        return record;
    record = json_pack("{ss ss}", "pipeline", pipeline, "name", name);
    json_array_append_new(self->records, record);
    return record;
}
