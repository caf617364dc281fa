/* A source that acts out a script, which tests/scenes.py writes. Each packet is a line of
 * `KIND TIME WIDTH HEIGHT DISCONTINUITY OBJECTS`, and then one for each object:
 * `LABEL SCORE X0 Y0 X1 Y1 COLOUR`. For the kind `silence`, TIME is how long to wait. */
#include <fovea/plugin.h>

#include <stdio.h>
#include <string.h>

struct replay {
    const char *path, *pixels;
    bool live;
    FILE *script, *pictures;
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct replay, path, .required = true),
    FV_INPUT_PATH(struct replay, pixels, .help = "Raw BGR frames, in place of black ones"),
    FV_BOOL(struct replay, live),
};

static fv_status start(fv_node *node, void *state)
{
    struct replay *self = state;
    if (self->live)
        fv_node_set_live(node);
    if (self->pixels && !(self->pictures = fopen(self->pixels, "re")))
        return fv_fail(FV_FAILED, "cannot open %s", self->pixels);
    self->script = fopen(self->path, "re");
    return self->script ? FV_OK : fv_fail(FV_FAILED, "cannot open %s", self->path);
}

static fv_status add_object(FILE *script, fv_packet *packet)
{
    char label[32], colour[32];
    fv_object *object = fv_packet_add_object(packet, NULL);
    fv_box *box = &object->box;
    if (fscanf(script, "%31s %f %f %f %f %f %31s", label, &object->score, &box->x0, &box->y0,
               &box->x1, &box->y1, colour) != 7)
        return fv_fail(FV_FAILED, "the script has a bad object");
    fv_object_set_label(object, label);
    if (strcmp(colour, "-") == 0)
        return FV_OK;
    return fv_object_set_attribute(object, FV_OPTIONS(fv_attribute, .name = "colour",
                                                      .label = colour, .class_id = -1, .score = 1));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct replay *self = state;
    char kind[32];
    double time;
    int discontinuity, objects;
    fv_image_info info = {.format = self->pictures ? FV_BGR : FV_GRAY8};
    if (fscanf(self->script, "%31s %lf %d %d %d %d", kind, &time, &info.width, &info.height,
               &discontinuity, &objects) != 6)
        return FV_END;
    if (strcmp(kind, "silence") == 0) {
        FV_TRY(fv_node_wait(node, time));
        return FV_SKIP;
    }
    fv_image *image;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, &image, &pixels));
    memset(pixels.planes[0].data, 0, pixels.planes[0].stride * info.height);
    fv_packet_set_source_image(packet, image);
    for (int y = 0; self->pictures && y < info.height; y++) {
        if (fread(pixels.planes[0].data + y * pixels.planes[0].stride, 3 * (size_t)info.width, 1,
                  self->pictures) != 1)
            return fv_fail(FV_FAILED, "%s is too short", self->pixels);
    }
    fv_packet_set_time(packet, time, 0);
    if (discontinuity)
        fv_packet_mark_discontinuity(packet);
    for (int i = 0; i < objects; i++)
        FV_TRY(add_object(self->script, packet));
    if (strcmp(kind, "failed") == 0)
        return fv_fail(FV_BAD_DATA, "the script fails this frame");
    return strcmp(kind, "skipped") == 0 ? FV_SKIP : FV_OK;
}

static void stop(fv_node *node, void *state)
{
    (void)node;
    const struct replay *self = state;
    if (self->script)
        fclose(self->script);
    if (self->pictures)
        fclose(self->pictures);
}

FV_PLUGIN(.name = "replay", .help = "Make frames with the objects of a script",
          .makes = FV_IMAGE | FV_OBJECTS, .flags = FV_SOURCE, .state_size = sizeof(struct replay),
          .properties = FV_LIST(properties), .start = start, .process = process, .stop = stop);
