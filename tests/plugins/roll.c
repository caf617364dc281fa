#include <fovea/plugin.h>

#include <stdio.h>

struct roll {
    const char *to;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct roll, to, .required = true, .help = "The file to write"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    char *path;
    FV_TRY(fv_node_output_path(node, ((struct roll *)state)->to, packet, &path));
    const bool begun = fv_node_appends_to(node, path);
    FILE *file = fopen(path, begun ? "a" : "w");
    fv_free(path);
    const bool written = file && fprintf(file, "%s%d\n", begun ? "" : "frame\n",
                                         (int)fv_packet_frame(packet)->index) > 0;
    return file && fclose(file) == 0 && written ? FV_OK : fv_fail(FV_FAILED, "cannot write");
}

FV_PLUGIN(.name = "roll", .help = "Write a table of the frames' numbers, as a user's writer would",
          .flags = FV_SINK | FV_RESUMABLE, .state_size = sizeof(struct roll),
          .properties = FV_LIST(properties), .process = process, .merge = FV_MERGE_TABLE);
