#include "common/csv.h"
#include "sink/line_file.h"

#include <jansson.h>
#include <string.h>

enum rows {
    OBJECTS,
    EVENTS,
    BARE_EVENTS, /* as version 0.1 began their files, with no column past `data` */
};

struct write_csv {
    const char *path;
    int32_t rows;
    bool append;
    double max_age, max_megabytes;
    struct line_file lines;
    const char *headers[4]; /* that a file may have, */
    enum rows tables[3];    /* and the rows that go with each */
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_csv, path, .initial_text = "-",
                   .help = "The file to write, or \"-\" for standard output"),
    FV_BOOL(struct write_csv, append, .help = LINE_FILE_APPEND_HELP),
    FV_CHOICE(struct write_csv, rows, .choices = FV_CHOICES("objects", "events"),
              .help = "A row for each object or class, and for each frame without; or one for each "
                      "event and count, which is the default with `when`"),
    RETENTION_PROPERTIES(struct write_csv),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_csv *self = state;
    return line_file_check(node, self->path, self->max_age, self->max_megabytes);
}

/* With a byte order mark, since without one Excel does not read UTF-8. */
#define MARK "\xef\xbb\xbf"
#define FRAME_COLUMNS "stream,source,frame,time,utc,"
static const char *const headers[] = {
    [OBJECTS] = MARK FRAME_COLUMNS
    "width,height,status,error,id,parent,label,class,score,x0,y0,x1,y1,track,attributes",
    [EVENTS] = MARK FRAME_COLUMNS
    "type,step,name,track,label,data,direction,counted,count,start,end,partial,frames",
    [BARE_EVENTS] = MARK FRAME_COLUMNS "type,step,name,track,label,data",
};

/* Each cell is followed by a comma, and the row's last is then replaced. */
static void add_cell(GString *row, const json_t *value)
{
    char *text = value && !json_is_string(value) && !json_is_null(value)
                     ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(15))
                     : NULL;
    if (json_is_number(value))
        g_string_append_printf(row, "%s,", text);
    else
        csv_add_text(row, text ? text : json_is_string(value) ? json_string_value(value) : "");
    free(text);
}

static void add_cells(GString *row, const json_t *map, const char *const *keys)
{
    for (; *keys; keys++)
        add_cell(row, json_object_get(map, *keys));
}

static void end_row(GString *rows)
{
    rows->str[rows->len - 1] = '\n';
}

/* What an object or a frame has beyond the `known` keys, or NULL. */
static json_t *own_types_in(json_t *holder, const char *const *known)
{
    json_t *found = json_object(), *value;
    const char *key;
    json_object_foreach(holder, key, value)
    {
        if (!g_strv_contains(known, key))
            json_object_set(found, key, value);
    }
    if (json_object_size(found) == 0)
        g_clear_pointer(&found, json_decref);
    return found;
}

static json_t *attributes_of(json_t *item)
{
    if (json_object_get(item, "value") && !json_object_get(item, "box"))
        return json_pack("{sO}", json_string_value(json_object_get(item, "name")),
                         json_object_get(item, "value"));
    json_t *own = json_object_get(item, "box")
                      ? own_types_in(item, FV_CHOICES("label", "class", "score", "box", "track",
                                                      "predicted", "attributes", "children"))
                      : NULL;
    if (!own)
        return json_incref(json_object_get(item, "attributes"));
    json_object_update(own, json_object_get(item, "attributes"));
    return own;
}

/* An object and its children, a class, a measurement or the frame itself. Ids count them through
 * the frame. */
static void add_item(GString *rows, const char *lead, json_t *item, json_int_t parent,
                     json_int_t *last_id)
{
    const json_t *box = json_object_get(item, "box");
    json_auto_t *id = box ? json_integer(++*last_id) : NULL;
    json_auto_t *parent_id = parent ? json_integer(parent) : NULL;
    g_string_append(rows, lead);
    add_cell(rows, id);
    add_cell(rows, parent_id);
    add_cells(rows, item, FV_CHOICES("label", "class", "score"));
    for (size_t i = 0; i < 4; i++)
        add_cell(rows, json_array_get(box, i));
    json_auto_t *attributes = attributes_of(item);
    add_cell(rows, json_object_get(item, "track"));
    add_cell(rows, attributes);
    end_row(rows);
    const json_t *children = json_object_get(item, "children");
    for (size_t i = 0; i < json_array_size(children); i++)
        add_item(rows, lead, json_array_get(children, i), json_integer_value(id), last_id);
}

static void add_objects(GString *rows, GString *lead, json_t *result)
{
    json_auto_t *frame = json_pack(
        "{so*}", "attributes",
        own_types_in(result, FV_CHOICES("stream", "source", "frame", "time", "utc", "width",
                                        "height", "discontinuity", "skipped", "error", "objects",
                                        "classes", "segments", "events")));
    const json_t *lists[] = {json_object_get(result, "objects"),
                             json_object_get(result, "classes")};
    bool empty = json_array_size(lists[0]) == 0;
    /* A measurement is nothing that was found. */
    for (size_t i = 0; i < json_array_size(lists[1]); i++)
        empty &= !json_object_get(json_array_get(lists[1], i), "label");
    add_cells(lead, result, FV_CHOICES("width", "height"));
    csv_add_text(lead, json_object_get(result, "error")     ? "failed"
                       : json_object_get(result, "skipped") ? "skipped"
                       : empty                              ? "empty"
                                                            : "found");
    add_cell(lead, json_object_get(result, "error"));
    json_int_t last_id = 0;
    if ((empty && json_array_size(lists[1]) == 0) || json_object_size(frame))
        add_item(rows, lead->str, frame, 0, &last_id);
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (size_t i = 0; i < json_array_size(lists[list]); i++)
            add_item(rows, lead->str, json_array_get(lists[list], i), 0, &last_id);
    }
}

static void add_period(GString *rows, const json_t *data)
{
    const bool live = json_object_get(data, "start_utc");
    add_cells(rows, data, live ? FV_CHOICES("start_utc", "end_utc") : FV_CHOICES("start", "end"));
    csv_add_text(rows, json_object_get(data, "partial") ? "true" : "false");
    add_cell(rows, json_object_get(data, "frames"));
}

/* A row for each of its counts, so that a pivot table can add them up; with none, one for the 0. */
static void add_counts(GString *rows, const GString *lead, const json_t *event, const json_t *data)
{
    const json_t *counts = json_object_get(data, "counts");
    json_auto_t *nothing =
        json_pack("{sO* si}", "name", json_object_get(event, "name"), "count", 0);
    for (size_t i = 0; i < MAX(json_array_size(counts), 1); i++) {
        const json_t *row = json_array_size(counts) ? json_array_get(counts, i) : nothing;
        g_string_append(rows, lead->str);
        add_cells(rows, event, FV_CHOICES("type", "step"));
        add_cells(rows, row,
                  FV_CHOICES("name", "track", "label", "data", "direction", "type", "count"));
        add_period(rows, data);
        end_row(rows);
    }
}

static void add_event(GString *rows, const GString *lead, const json_t *event, enum rows table)
{
    const json_t *data = json_object_get(event, "data");
    if (table == EVENTS && json_is_array(json_object_get(data, "counts")) &&
        g_strcmp0(json_string_value(json_object_get(event, "type")), "count") == 0) {
        add_counts(rows, lead, event, data);
        return;
    }
    g_string_append(rows, lead->str);
    add_cells(rows, event, FV_CHOICES("type", "step", "name", "track", "label", "data"));
    if (table == EVENTS) {
        add_cell(rows, json_object_get(data, "direction"));
        g_string_append(rows, ",,,,,,");
    }
    end_row(rows);
}

static void allow_table(struct write_csv *self, enum rows table)
{
    const guint count = g_strv_length((char **)self->headers);
    self->tables[count] = table;
    self->headers[count] = headers[table] + (strcmp(self->path, "-") == 0 ? strlen(MARK) : 0);
}

/* A file that is added to keeps its columns, unless `rows` asks for another kind. */
static fv_status start(fv_node *node, void *state)
{
    struct write_csv *self = state;
    const bool chosen = fv_node_has(node, "rows");
    if (chosen ? self->rows == EVENTS : fv_node_has(node, "when")) {
        allow_table(self, EVENTS);
        allow_table(self, BARE_EVENTS);
    }
    if (self->rows == OBJECTS && (self->append || !self->headers[0] || !fv_node_is_live(node)))
        allow_table(self, OBJECTS);
    self->lines.headers = self->headers;
    self->lines.append = self->append;
    self->lines.max_age = self->max_age;
    self->lines.max_megabytes = self->max_megabytes;
    return line_file_open(&self->lines, node, self->path);
}

static bool has_rows(enum rows table, const fv_packet *packet)
{
    return table == OBJECTS ? fv_packet_frame(packet)->index >= 0
                            : fv_packet_event_count(packet) > 0;
}

/* By way of the JSON line, so that the two always say the same. */
static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_csv *self = state;
    if (!has_rows(self->tables[0], packet))
        return FV_OK;
    FV_TRY(line_file_select(&self->lines, packet));
    const enum rows table = self->tables[self->lines.header];
    if (!has_rows(table, packet))
        return FV_OK;
    g_autofree char *line = fv_packet_to_json(packet);
    json_auto_t *result = json_loads(line, 0, NULL);
    g_autoptr(GString) lead = g_string_new(NULL);
    g_autoptr(GString) rows = g_string_new(NULL);
    add_cells(lead, result, FV_CHOICES("stream", "source", "frame", "time", "utc"));
    if (table == OBJECTS)
        add_objects(rows, lead, result);
    const fv_event *event;
    for (size_t i = 0; table != OBJECTS && (event = fv_packet_event(packet, i)); i++) {
        if (fv_node_wants_event(node, event))
            add_event(rows, lead, json_array_get(json_object_get(result, "events"), i), table);
    }
    return line_file_write_bytes(&self->lines, rows->str, rows->len, false);
}

static fv_status drain(fv_node *node G_GNUC_UNUSED, void *state)
{
    return line_file_close(&((struct write_csv *)state)->lines);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    line_file_close(&((struct write_csv *)state)->lines);
}

FV_PLUGIN(.name = "write_csv", .help = "Write results as a table for spreadsheets",
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED | FV_RESUMABLE,
          .state_size = sizeof(struct write_csv), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop, .merge = FV_MERGE_TABLE);
