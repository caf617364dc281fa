#include "sink/line_file.h"

struct write_json {
    const char *path;
    bool append;
    double max_age, max_megabytes;
    struct line_file lines;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_json, path, .initial_text = "-",
                   .help = "The file to write, or \"-\" for standard output"),
    FV_BOOL(struct write_json, append, .help = LINE_FILE_APPEND_HELP),
    RETENTION_PROPERTIES(struct write_json),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_json *self = state;
    return line_file_check(node, self->path, self->max_age, self->max_megabytes);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_json *self = state;
    self->lines.append = self->append;
    self->lines.max_age = self->max_age;
    self->lines.max_megabytes = self->max_megabytes;
    return line_file_open(&self->lines, node, self->path);
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    if (fv_packet_frame(packet)->index < 0 && fv_packet_event_count(packet) == 0)
        return FV_OK;
    struct line_file *lines = &((struct write_json *)state)->lines;
    FV_TRY(line_file_select(lines, packet));
    g_autofree char *json = fv_packet_to_json(packet);
    return line_file_write(lines, json);
}

static fv_status drain(fv_node *node G_GNUC_UNUSED, void *state)
{
    return line_file_close(&((struct write_json *)state)->lines);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    line_file_close(&((struct write_json *)state)->lines);
}

FV_PLUGIN(.name = "write_json", .help = "Write each frame's results as one line of JSON",
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED | FV_WRITES_LINES | FV_RESUMABLE,
          .state_size = sizeof(struct write_json), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop, .merge = FV_MERGE_APPEND);
