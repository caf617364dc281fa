#include "mxvision/side_files.h"

#include "base/document.h"
#include "base/folders.h"

#include <string.h>

const fv_value *mx_absolute(struct mx_translation *self, const fv_value *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path->text, NULL);
    return mx_text(self->arena, path, absolute);
}

const char *mx_locate(struct mx_translation *self, const fv_value *path, const char *suffix)
{
    const char *dot = strrchr(path->text, '.');
    const size_t kept =
        suffix && dot && !strchr(dot, '/') ? (size_t)(dot - path->text) : strlen(path->text);
    g_autofree char *wanted =
        g_strdup_printf("%.*s%s", (int)kept, path->text, suffix ? suffix : "");
    g_autofree char *name = g_path_get_basename(wanted);
    g_autoptr(GPtrArray) folders = fv_folders_in("FOVEA_MODEL_PATH");
    g_ptr_array_insert(folders, 0, g_strdup(path->folder ? path->folder : "."));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(wanted));
    g_ptr_array_add(paths, g_build_filename(folders->pdata[0], wanted, NULL));
    for (guint i = 0; i < folders->len; i++)
        g_ptr_array_add(paths, g_build_filename(folders->pdata[i], name, NULL));
    for (guint i = 0; i < paths->len; i++) {
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            return fv_arena_take(self->arena, g_canonicalize_filename(paths->pdata[i], NULL));
    }
    return NULL;
}

const fv_value *mx_read_lines(struct mx_translation *self, const char *path, fv_place blame)
{
    const char *text = fv_read_small_text(self->report, path, blame);
    if (!text)
        return NULL;
    fv_value origin = {.place = {path, 1, 1}};
    fv_value *lines = mx_new(self->arena, FV_VALUE_LIST, &origin);
    g_auto(GStrv) parts = g_regex_split_simple("\\r{0,2}\\n|\\r", text, G_REGEX_RAW, 0);
    for (size_t i = 0; parts[i]; i++, origin.place.line++)
        mx_append(self->arena, lines, mx_text(self->arena, &origin, parts[i]));
    while (lines->count && !*lines->items[lines->count - 1]->text)
        lines->count--;
    return lines;
}

/* NULL if the element names none, if side files are not to be opened, or after an error. */
static const fv_value *lines_of(struct mx_translation *self, const struct mx_element *element,
                                const char *property)
{
    const fv_value *written = mx_get(element->props, property);
    if (!written || self->options->no_models)
        return NULL;
    const char *path = mx_locate(self, written, NULL);
    if (path)
        return mx_read_lines(self, path, written->place);
    fv_report_error(self->report, written->place,
                    "there is no file '%s'; run Fovea in the folder that mxVision ran in, or put "
                    "the file beside the pipeline",
                    written->text);
    return NULL;
}

struct mx_settings mx_read_config(struct mx_translation *self, const struct mx_element *element)
{
    enum {
        MAX_KEYS = 1000
    };
    fv_arena *arena = self->arena;
    const fv_value *lines = lines_of(self, element, "postProcessConfigPath");
    fv_value *map = mx_new(arena, FV_VALUE_MAP, element->name);
    for (size_t i = 0; lines && i < lines->count && map->count <= MAX_KEYS; i++) {
        const fv_value *line = lines->items[i];
        g_autofree char *text = g_strndup(line->text, strcspn(line->text, "#"));
        g_auto(GStrv) sides = g_strsplit(text, "=", 2);
        if (sides[0] && sides[1] && !fv_value_get(map, g_strstrip(sides[0])))
            mx_put(arena, map, sides[0], mx_text(arena, line, g_strstrip(sides[1])));
    }
    if (map->count > MAX_KEYS)
        mx_refuse(element, "postProcessConfigPath", "has over %d settings; is it the right file?",
                  MAX_KEYS);
    const fv_value *content = fv_value_get(element->props.map, "postProcessConfigContent");
    if (fv_value_is_blank(content))
        return (struct mx_settings){self->report, map};
    if (content->kind == FV_VALUE_TEXT) {
        const fv_value origin = {.place.file = "postProcessConfigContent"};
        content = fv_document_parse(self->report, content->text, strlen(content->text), &origin);
    }
    if (content && !fv_value_expect(self->report, content, FV_VALUE_MAP, "postProcessConfigContent",
                                    "an object"))
        content = NULL;
    return (struct mx_settings){self->report, fv_value_overlay(arena, map, content)};
}

static bool is_heading(const char *line)
{
    return line[0] && line[1] && (line[0] == '#' || line[1] == '#');
}

const fv_value *mx_read_labels(struct mx_translation *self, const struct mx_element *element,
                               size_t classes, fv_value *output)
{
    fv_arena *arena = self->arena;
    const fv_value *written = mx_get(element->props, "labelPath");
    const fv_value *lines = lines_of(self, element, "labelPath");
    if (written && self->options->no_models)
        mx_put(arena, output, "labels", mx_text(arena, written, written->text));
    if (!written || !lines || lines->count == 0)
        return NULL;
    size_t headings = 0;
    while (headings < lines->count && is_heading(lines->items[headings]->text))
        headings++;
    const size_t count = lines->count - headings;
    if (classes && classes != count)
        fv_report_warning(self->report, written->place,
                          "this file has %zu labels, and CLASS_NUM is %zu; as in mxVision, they "
                          "count from its first",
                          count, classes);
    /* A card can name the file, unless it would read it otherwise than mxVision does. */
    bool plain = !classes || classes == count;
    fv_value *labels = mx_new(arena, FV_VALUE_LIST, written);
    for (size_t i = 0; i < headings + (classes ? classes : count); i++) {
        const char *line = i < lines->count ? lines->items[i]->text : "";
        g_autofree char *label = g_utf8_make_valid(line, -1);
        for (size_t end = strlen(label); end && label[end - 1] == '\t'; end--)
            label[end - 1] = '\0';
        plain &= g_utf8_validate(line, -1, NULL) && label[strspn(label, " ")];
        if (i >= headings)
            mx_append(arena, labels, mx_text(arena, written, label));
    }
    mx_put(arena, output, "labels", plain ? mx_text(arena, written, lines->place.file) : labels);
    if (plain && headings)
        mx_put_number(arena, output, "skip_labels", (double)headings);
    return labels;
}
