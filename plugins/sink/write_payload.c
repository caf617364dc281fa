#include "sink/line_file.h"

#include <string.h>

struct write_payload {
    const char *path;
    double max_age, max_megabytes;
    struct line_file file;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_payload, path, .required = true,
                   .help = "The file to write, or \"-\" for standard output"),
    RETENTION_PROPERTIES(struct write_payload),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_payload *self = state;
    return line_file_check(node, self->path, self->max_age, self->max_megabytes);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_payload *self = state;
    self->file.is_binary = true;
    self->file.max_age = self->max_age;
    self->file.max_megabytes = self->max_megabytes;
    return line_file_open(&self->file, node, self->path);
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    struct line_file *file = &((struct write_payload *)state)->file;
    const fv_payload *payload;
    for (size_t i = 0, written = 0; (payload = fv_packet_payload(packet, i)); i++) {
        if (!payload->byte_count)
            continue;
        const bool is_json = strcmp(payload->type, "application/json") == 0;
        if (written++ == 0)
            FV_TRY(line_file_select(file, packet));
        FV_TRY(line_file_write_bytes(file, payload->bytes, payload->byte_count, is_json));
    }
    return FV_OK;
}

static fv_status drain(fv_node *node G_GNUC_UNUSED, void *state)
{
    return line_file_close(&((struct write_payload *)state)->file);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    line_file_close(&((struct write_payload *)state)->file);
}

FV_PLUGIN(.name = "write_payload",
          .help = "Write each frame's payload after the last; JSON gets a line each",
          .needs = FV_PAYLOAD, .flags = FV_SINK | FV_RESUMABLE,
          .state_size = sizeof(struct write_payload), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop, .merge = FV_MERGE_APPEND);
