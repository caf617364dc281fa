#include <fovea/plugin.h>

#include <stdio.h>
#include <stdlib.h>

struct census {
    const char *path;
    long total;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct census, path, .initial_text = "census.txt", .help = "The file to write"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    ((struct census *)state)->total += (long)fv_packet_object_count(packet);
    return FV_OK;
}

static fv_status merge_part(fv_node *node, void *state, const char *path)
{
    (void)node;
    char line[32];
    FILE *file = fopen(path, "r");
    const bool read = file && fgets(line, sizeof line, file);
    if (!file || fclose(file) != 0 || !read)
        return fv_fail(FV_FAILED, "cannot read %s", path);
    ((struct census *)state)->total += strtol(line, NULL, 10);
    return FV_OK;
}

static fv_status drain(fv_node *node, void *state)
{
    const struct census *self = state;
    char *path;
    FV_TRY(fv_node_output_path(node, self->path, NULL, &path));
    FILE *file = fopen(path, "w");
    fv_free(path);
    const bool written =
        file && fprintf(file, "%s%ld\n", fv_node_writes_part(node) ? "" : "all: ", self->total) > 0;
    return file && fclose(file) == 0 && written ? FV_OK : fv_fail(FV_FAILED, "cannot write");
}

FV_PLUGIN(.name = "census", .help = "Write the number of objects, and merge its own parts",
          .flags = FV_SINK | FV_REPEATABLE, .state_size = sizeof(struct census),
          .properties = FV_LIST(properties), .process = process, .drain = drain,
          .merge = FV_MERGE_CUSTOM, .merge_part = merge_part);
