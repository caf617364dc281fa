#include "base/document.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <yaml.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_DEPTH = 32,
    MAX_VALUES = 200000, /* with aliases counted each time that they are used */
};

struct anchor {
    const fv_value *value;
    size_t value_count;
    int height;
};

struct parser {
    yaml_parser_t yaml;
    yaml_event_t event; /* the one being looked at */
    fv_report *report;
    const char *bytes;
    size_t size;
    fv_value here; /* the event's place, and the file's folder */
    GHashTable *anchors;
    size_t value_count;
    int deepest; /* reached since the value being read began */
};

/* libyaml's words for the usual slips, and what fixes each. */
static const char *const fixes[][2] = {
    {"expected ',' or", "close the bracket, or put quotes around a value that has ${...} or {...}"},
    {"alphabetic or numeric", "put quotes around a value that starts with * or &"},
    {"block sequence entries", "put quotes around a lone \"-\""},
    {"escape", "in double quotes a backslash is an escape: use single quotes"},
    {"hexdecimal", "in double quotes a backslash is an escape: use single quotes"},
    {"tab", "indent with spaces"},
    {"cannot start any token",
     "indent with spaces, not tabs, and quote a value starting with % or @"},
    {"mapping values", "check the indentation, and quote a value that has ': ' in it"},
    {"end of stream", "close the quotes"},
    {"", "check the indentation here and above, and quote a value that starts with { or ["},
};

static fv_place place_of_byte(const struct parser *parser, size_t offset)
{
    fv_place place = {parser->here.place.file, 1, 1};
    for (size_t i = 0; i < offset; i++) {
        place.line += parser->bytes[i] == '\n';
        place.column = parser->bytes[i] == '\n' ? 1 : place.column + 1;
    }
    return place;
}

static fv_place place_of_mark(const struct parser *parser, yaml_mark_t mark)
{
    return (fv_place){parser->here.place.file, (int32_t)mark.line + 1, (int32_t)mark.column + 1};
}

/* libyaml takes these for text, and stumbles only later. So this looks upward from `line`, from 0,
 * through the nearest other line of content. */
static bool report_foreign_syntax(struct parser *parser, size_t line)
{
    g_autofree char *text = g_strndup(parser->bytes, parser->size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GRegex) foreign = g_regex_new(
        "^(?:\\xef\\xbb\\xbf)?\\s*(```|~~~|//)|^(?:[^#\"']|\"[^\"]*+\"|'[^']*+')*?\\s(//)",
        G_REGEX_RAW, 0, NULL);
    const size_t count = g_strv_length(lines);
    for (size_t at = MIN(line + 1, count), others = 0; at-- > 0 && others < 2;) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(foreign, lines[at], 0, &match)) {
            others += !strchr("#\r", lines[at][strspn(lines[at], " ")]);
            continue;
        }
        int start;
        g_match_info_fetch_pos(match, g_match_info_get_match_count(match) - 1, &start, NULL);
        fv_report_error(parser->report,
                        (fv_place){parser->here.place.file, (int32_t)at + 1, start + 1},
                        lines[at][start] == '/'
                            ? "a comment in YAML starts with #, and not with //"
                            : "this is the fence of a Markdown code block; keep only what is "
                              "between the two fences");
        return true;
    }
    return false;
}

static void report_syntax(struct parser *parser)
{
    const yaml_parser_t *yaml = &parser->yaml;
    const char *problem = yaml->problem ? yaml->problem : "out of memory";
    if (yaml->error == YAML_READER_ERROR) {
        fv_report_error(parser->report, place_of_byte(parser, yaml->problem_offset),
                        "%s; save the file as UTF-8 text", problem);
        return;
    }
    if (report_foreign_syntax(parser, yaml->problem_mark.line))
        return;
    size_t fix = 0;
    while (!strstr(problem, fixes[fix][0]))
        fix++;
    /* An unclosed quote is noticed only at the end of the file. */
    const yaml_mark_t mark =
        strstr(problem, "end of stream") ? yaml->context_mark : yaml->problem_mark;
    fv_report_error(parser->report, place_of_mark(parser, mark), "this is not YAML: %s; %s",
                    problem, fixes[fix][1]);
}

static bool advance(struct parser *parser)
{
    yaml_event_delete(&parser->event);
    if (!yaml_parser_parse(&parser->yaml, &parser->event)) {
        report_syntax(parser);
        return false;
    }
    parser->here.place = place_of_mark(parser, parser->event.start_mark);
    return true;
}

static bool account(struct parser *parser, size_t value_count, int depth)
{
    parser->value_count += value_count;
    parser->deepest = MAX(parser->deepest, depth);
    if (depth > MAX_DEPTH)
        fv_report_error(parser->report, parser->here.place,
                        "values are nested more than %d deep; flatten them", MAX_DEPTH);
    else if (parser->value_count > MAX_VALUES)
        fv_report_error(parser->report, parser->here.place,
                        "the file has more than %d values, counting aliases; split it", MAX_VALUES);
    return depth <= MAX_DEPTH && parser->value_count <= MAX_VALUES;
}

static const fv_value *read_value(struct parser *parser, int depth);

static const fv_value *read_scalar(struct parser *parser)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    fv_arena *arena = parser->report->arena;
    const char *text = (const char *)parser->event.data.scalar.value;
    if (strlen(text) != parser->event.data.scalar.length) {
        fv_report_error(parser->report, parser->here.place,
                        "the text has a NUL in it; to keep a backslash, use single quotes");
        return NULL;
    }
    const bool plain = parser->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (plain && (strstr(text, " //") || g_str_has_prefix(text, "// ")))
        fv_report_warning(parser->report, parser->here.place,
                          "what follows // is part of this value; a comment in YAML starts with #");
    fv_value *value = fv_value_new_text(arena, &parser->here, fv_arena_take(arena, g_strdup(text)));
    if (plain && g_strv_contains(nulls, text))
        value->kind = FV_VALUE_NULL;
    return value;
}

/* Reads up to the event `end`. */
static bool read_children(struct parser *parser, int depth, yaml_event_type_t end, GPtrArray *into)
{
    while (advance(parser)) {
        if (parser->event.type == end)
            return true;
        const fv_value *child = read_value(parser, depth + 1);
        if (!child)
            break;
        g_ptr_array_add(into, (fv_value *)child);
    }
    return false;
}

static const fv_value *read_list(struct parser *parser, int depth)
{
    const fv_value origin = parser->here;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    if (!read_children(parser, depth, YAML_SEQUENCE_END_EVENT, children))
        return NULL;
    fv_value *list = fv_value_new(parser->report->arena, FV_VALUE_LIST, &origin, children->len);
    for (guint i = 0; i < children->len; i++)
        list->items[i] = children->pdata[i];
    return list;
}

/* `<<` names a map, or a list of them, whose entries fill the gaps in this one. */
static const fv_value *merge(struct parser *parser, const fv_value *map, const fv_value *merged)
{
    const bool several = merged->kind == FV_VALUE_LIST;
    if (several && merged->count > MAX_DEPTH) {
        fv_report_error(parser->report, merged->place, "'<<' merges at most %d maps", MAX_DEPTH);
        return NULL;
    }
    for (size_t i = 0; i < (several ? merged->count : 1); i++) {
        const fv_value *under = several ? merged->items[i] : merged;
        if (fv_value_expect(parser->report, under, FV_VALUE_MAP, "'<<'", "a map, such as *name"))
            map = fv_value_overlay(parser->report->arena, under, map);
    }
    return map;
}

static const fv_value *read_map(struct parser *parser, int depth)
{
    const fv_value origin = parser->here;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    if (!read_children(parser, depth, YAML_MAPPING_END_EVENT, children))
        return NULL;
    fv_value *map = fv_value_new(parser->report->arena, FV_VALUE_MAP, &origin, children->len / 2);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const fv_value *merged = NULL;
    map->count = 0;
    for (guint i = 0; i < children->len; i += 2) {
        const fv_value *key = children->pdata[i], *item = children->pdata[i + 1];
        if (!key->text) {
            fv_report_error(parser->report, key->place,
                            "a key must be plain text; put quotes around text that has { or [");
            continue;
        }
        const fv_value *earlier = g_hash_table_lookup(seen, key->text);
        g_hash_table_insert(seen, (char *)key->text, (fv_value *)key);
        if (earlier) {
            fv_report_error(parser->report, key->place,
                            "'%s' is given twice, also on line %d; remove one", key->text,
                            earlier->place.line);
        } else if (strcmp(key->text, "<<") == 0) {
            merged = item;
        } else {
            map->keys[map->count] = key;
            map->items[map->count++] = item;
        }
    }
    return merged ? merge(parser, map, merged) : map;
}

static const fv_value *read_alias(struct parser *parser, int depth)
{
    const char *name = (const char *)parser->event.data.alias.anchor;
    const struct anchor *anchor = g_hash_table_lookup(parser->anchors, name);
    if (!anchor) {
        fv_report_error(parser->report, parser->here.place,
                        "no anchor of this name ends before this alias; if it is text, such as a "
                        "password, put it in quotes");
        return NULL;
    }
    return account(parser, anchor->value_count, depth + anchor->height) ? anchor->value : NULL;
}

static char *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return g_strdup((const char *)event->data.scalar.anchor);
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return g_strdup((const char *)event->data.sequence_start.anchor);
    return g_strdup((const char *)event->data.mapping_start.anchor);
}

static const fv_value *read_value(struct parser *parser, int depth)
{
    const yaml_event_type_t type = parser->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(parser, depth);

    const size_t count_before = parser->value_count;
    const int deepest_before = parser->deepest;
    parser->deepest = depth;
    if (!account(parser, 1, depth))
        return NULL;
    g_autofree char *name = anchor_name(&parser->event);
    const fv_value *value = type == YAML_SCALAR_EVENT           ? read_scalar(parser)
                            : type == YAML_SEQUENCE_START_EVENT ? read_list(parser, depth)
                                                                : read_map(parser, depth);
    if (value && name) {
        struct anchor *anchor = FV_ARENA_NEW(parser->report->arena, struct anchor, 1);
        *anchor =
            (struct anchor){value, parser->value_count - count_before, parser->deepest - depth};
        g_hash_table_insert(parser->anchors, g_steal_pointer(&name), anchor);
    }
    parser->deepest = MAX(parser->deepest, deepest_before);
    return value;
}

/* Editors and templates leave a bare "---" at the end, so empty documents do not count. */
static const fv_value *read_document(struct parser *parser)
{
    const fv_value *document = NULL;
    while (advance(parser)) {
        const yaml_event_type_t type = parser->event.type;
        if (type == YAML_STREAM_END_EVENT)
            return document ? document
                            : fv_value_new(parser->report->arena, FV_VALUE_NULL, &parser->here, 0);
        if (type != YAML_DOCUMENT_START_EVENT)
            continue;
        const fv_place start = parser->here.place;
        const fv_value *value = advance(parser) ? read_value(parser, 0) : NULL;
        if (!value)
            break;
        if (value->kind != FV_VALUE_NULL && document)
            fv_report_error(parser->report, start,
                            "a second document starts here; keep one in each file");
        else if (value->kind != FV_VALUE_NULL)
            document = value;
    }
    return NULL;
}

/* Text that was copied from a web page looks right, and gives errors that make no sense. */
static void warn_of_false_space(const struct parser *parser)
{
    const char *bytes = parser->bytes;
    for (size_t at = 1; at + 1 < parser->size; at++) {
        if (memcmp(bytes + at, NO_BREAK_SPACE, 2) == 0 && strchr("\n :-", bytes[at - 1])) {
            fv_report_warning(parser->report, place_of_byte(parser, at),
                              "this is a no-break space, which YAML takes for a letter; replace "
                              "each with a plain space");
            return;
        }
    }
}

const fv_value *fv_document_parse(fv_report *report, const char *bytes, size_t size,
                                  const fv_value *origin)
{
    if (size > FV_MAX_FILE_BYTES) {
        fv_report_error(report, origin->place, "the text is past the limit of 1 MiB; split it");
        return NULL;
    }
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct parser parser = {
        .report = report, .bytes = bytes, .size = size, .here = *origin, .anchors = anchors};
    warn_of_false_space(&parser);
    yaml_parser_initialize(&parser.yaml);
    yaml_parser_set_input_string(&parser.yaml, (const unsigned char *)bytes, size);
    const fv_value *document = read_document(&parser);
    yaml_event_delete(&parser.event);
    yaml_parser_delete(&parser.yaml);
    return document;
}

/* With a NUL after its bytes. */
static const char *read_small_file(fv_report *report, const char *path, fv_place blame,
                                   size_t *size)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_ptr_array_add(report->files, g_strdup(path));
    FILE *file = fopen(path, "rbe");
    for (char block[4096]; file && !feof(file) && !ferror(file) && bytes->len <= FV_MAX_FILE_BYTES;)
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    *size = bytes->len;
    const int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        fv_report_error(report, blame, "cannot read '%s': %s", path, g_strerror(error));
    else if (*size > FV_MAX_FILE_BYTES)
        fv_report_error(report, blame, "'%s' is past the limit of 1 MiB; is it the right file?",
                        path);
    else
        return memcpy(fv_arena_alloc(report->arena, *size + 1), bytes->str, *size);
    return NULL;
}

const char *fv_read_small_text(fv_report *report, const char *path, fv_place blame)
{
    size_t size;
    const char *text = read_small_file(report, path, blame, &size);
    if (!text)
        return NULL;
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff")) {
        char *converted = g_convert(text, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL);
        text = converted ? fv_arena_take(report->arena, converted) : NULL;
    }
    if (!text || strlen(text) != size) {
        fv_report_error(report, blame, "'%s' is not UTF-8 text; save it as UTF-8", path);
        return NULL;
    }
    return text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

const fv_value *fv_document_load(fv_report *report, const char *path, fv_place blame)
{
    size_t size;
    const char *bytes = read_small_file(report, path, blame, &size);
    if (!bytes)
        return NULL;
    const char *folder = fv_arena_take(report->arena, g_path_get_dirname(path));
    const fv_value origin = {.place.file = fv_arena_take(report->arena, g_strdup(path)),
                             .folder = strcmp(folder, ".") == 0 ? NULL : folder};
    return fv_document_parse(report, bytes, size, &origin);
}
