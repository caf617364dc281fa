#include <fovea/plugin.h>

#include <stdio.h>
#include <stdlib.h>

struct tally {
    const char *path;
    long total;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct tally, path, .initial_text = "tally.txt", .help = "The file to write"),
};

static fv_status start(fv_node *node, void *state)
{
    for (size_t i = 0; fv_node_recall(node, i); i++)
        ((struct tally *)state)->total = strtol(fv_node_recall(node, i), NULL, 10);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct tally *self = state;
    char total[32], *path;
    self->total += (long)fv_packet_object_count(packet);
    snprintf(total, sizeof total, "%ld\n", self->total);
    fv_node_remember(node, total);

    FV_TRY(fv_node_output_path(node, self->path, packet, &path));
    FILE *file = fopen(path, fv_node_appends_to(node, path) ? "a" : "w");
    fv_free(path);
    const bool written = file && fputs(total, file) >= 0;
    return file && fclose(file) == 0 && written ? FV_OK : fv_fail(FV_FAILED, "cannot write");
}

FV_PLUGIN(.name = "tally", .help = "Write the running total of objects, as a user's writer would",
          .flags = FV_SINK | FV_RESUMABLE, .state_size = sizeof(struct tally),
          .properties = FV_LIST(properties), .start = start, .process = process);
