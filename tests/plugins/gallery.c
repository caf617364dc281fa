#include <fovea/plugin.h>

#include <stdio.h>

struct gallery {
    const char *picture;
    int32_t threads;
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct gallery, picture, .required = true, .help = "The one picture to read"),
    FV_INT(struct gallery, threads, .initial = 1, .min = 1, .max = 2, .help = "Changes nothing"),
};

static fv_status find_files(fv_node *node, const void *state)
{
    fv_node_add_file(node, ((const struct gallery *)state)->picture);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)state;
    const char *path = fv_node_next_file(node, packet);
    if (!path)
        return FV_END;
    FILE *file = fopen(path, "rb");
    if (!file)
        return fv_fail(FV_BAD_DATA, "cannot open %s", path);
    char bytes[1 << 14];
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    fv_image *image;
    FV_TRY(fv_picture_decode(bytes, size, &image));
    fv_packet_set_source_image(packet, image);
    return FV_OK;
}

FV_PLUGIN(.name = "gallery", .help = "Read small pictures, as a user's source would",
          .makes = FV_IMAGE, .flags = FV_SOURCE | FV_REPEATABLE,
          .state_size = sizeof(struct gallery), .properties = FV_LIST(properties),
          .process = process, .find_files = find_files);
