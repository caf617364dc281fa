#include <fovea/plugin.h>

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

struct write_json {
    const char *path;
    FILE *file;
    char *open_path;
    GHashTable *begun; /* the files of a varying path that this run has already replaced */
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_json, path, .initial_text = "-",
                   .help = "The file to write, or \"-\" for standard output"),
};

static fv_status cannot_write(const struct write_json *self)
{
    return fv_fail(FV_FAILED, "cannot write to %s: %s",
                   strcmp(self->path, "-") == 0 ? "standard output" : self->open_path,
                   g_strerror(errno));
}

static fv_status close_file(struct write_json *self)
{
    FILE *file = g_steal_pointer(&self->file);
    return !file || file == stdout || fclose(file) == 0 ? FV_OK : cannot_write(self);
}

static fv_status open_file(fv_node *node, struct write_json *self, const fv_packet *packet)
{
    char *path;
    FV_TRY(fv_node_output_path(node, self->path, packet, &path));
    g_autofree char *wanted = g_strdup(path);
    fv_free(path);
    if (g_strcmp0(wanted, self->open_path) == 0)
        return FV_OK;
    FV_TRY(close_file(self));
    g_free(self->open_path);
    self->open_path = g_steal_pointer(&wanted);
    /* A frame's number or time never comes round again, so those paths need no remembering. */
    const bool fresh = strstr(self->path, "{frame}") || strstr(self->path, "{utc}") ||
                       g_hash_table_add(self->begun, g_strdup(self->open_path));
    self->file = fopen(self->open_path, fresh ? "we" : "ae");
    return self->file ? FV_OK : cannot_write(self);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_json *self = state;
    self->begun = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (strcmp(self->path, "-") == 0)
        self->file = stdout;
    else if (!fv_output_path_varies(self->path))
        return open_file(node, self, NULL);
    return FV_OK;
}

/* A reader that has paused, as a pager does, must not keep the stream from stopping. */
static fv_status wait_for_reader(const fv_node *node, FILE *file)
{
    struct pollfd output = {.fd = fileno(file), .events = POLLOUT};
    while (poll(&output, 1, 50) == 0) {
        if (fv_node_stopping(node))
            return FV_END;
    }
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_json *self = state;
    if (fv_packet_frame(packet)->index < 0 && fv_packet_event_count(packet) == 0)
        return FV_OK;
    if (fv_output_path_varies(self->path))
        FV_TRY(open_file(node, self, packet));
    FV_TRY(wait_for_reader(node, self->file));
    char *json = fv_packet_to_json(packet);
    /* One call, so that lines from several streams never mix; flushed, so that a reader is never
     * behind and a crash loses nothing. */
    const bool written = fprintf(self->file, "%s\n", json) >= 0 && fflush(self->file) == 0;
    const fv_status status = written ? FV_OK : cannot_write(self);
    fv_free(json);
    return status;
}

static fv_status drain(fv_node *node G_GNUC_UNUSED, void *state)
{
    return close_file(state);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct write_json *self = state;
    close_file(self);
    g_free(self->open_path);
    g_hash_table_unref(self->begun);
}

FV_PLUGIN(.name = "write_json", .help = "Write each frame's results as one line of JSON",
          .flags = FV_SINK | FV_SEES_SKIPPED | FV_SEES_FAILED | FV_WRITES_LINES,
          .state_size = sizeof(struct write_json), .properties = FV_LIST(properties),
          .start = start, .process = process, .drain = drain, .stop = stop);
