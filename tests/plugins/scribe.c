#include <fovea/plugin.h>

#include <stdio.h>

struct scribe {
    const char *path;
    FILE *file;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct scribe, path, .initial_text = "scribe.txt", .help = "The file to write"),
};

static fv_status start(fv_node *node, void *state)
{
    struct scribe *self = state;
    char *path;
    FV_TRY(fv_node_output_path(node, self->path, NULL, &path));
    self->file = fopen(path, "w");
    fv_free(path);
    return self->file ? FV_OK : fv_fail(FV_FAILED, "cannot open");
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    FILE *file = ((struct scribe *)state)->file;
    fprintf(file, "%d\n", (int)fv_packet_frame(packet)->index);
    return fflush(file) == 0 ? FV_OK : fv_fail(FV_FAILED, "cannot write");
}

static void stop(fv_node *node, void *state)
{
    (void)node;
    if (((struct scribe *)state)->file)
        fclose(((struct scribe *)state)->file);
}

FV_PLUGIN(.name = "scribe", .help = "Write the frames' numbers, as the simplest writer would",
          .flags = FV_SINK, .state_size = sizeof(struct scribe), .properties = FV_LIST(properties),
          .start = start, .process = process, .stop = stop);
