
#include <fovea/plugin.h>

#include <stdlib.h>
#include <string.h>

struct annotate {
    const char *word;
};

static const fv_property properties[] = {
    FV_TEXT(struct annotate, word, .initial_text = "a", .help = "What to add"),
};

static void own(void *value)
{
    *(char **)value = strdup(*(char **)value);
}

static void clear(void *value)
{
    free(*(char **)value);
}

static void merge(void *value, const void *other)
{
    char *ours = *(char **)value, *both = NULL;
    const char *theirs = *(char *const *)other;
    const size_t length = strlen(ours);
    if (!(both = realloc(ours, length + strlen(theirs) + 1)))
        abort();
    memcpy(both + length, theirs, strlen(theirs) + 1);
    *(char **)value = both;
}

static void write_json(const void *value, fv_json *parent, const char *key)
{
    fv_json_add_text(parent, key, *(char *const *)value);
}

#define WORDS(...)                                                                                 \
    FV_OPTIONS(fv_meta_type, .size = sizeof(char *), .own = own, .clear = clear,                   \
               .write_json = write_json, __VA_ARGS__)

static fv_status add_shapes(fv_packet *packet)
{
    static const fv_point triangle[] = {{0, 100}, {60, 100}, {0, 160}}, place = {100, 150};
    FV_TRY(fv_packet_add_shape(packet, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_POLYGON,
                                                  .points = triangle, .point_count = 3,
                                                  .color = 0xff00ff00, .fill = 0x800000ff)));
    return fv_packet_add_shape(packet, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_TEXT, .points = &place,
                                                  .point_count = 1, .caption = "here",
                                                  .color = 0xffffff00));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const char *word = ((struct annotate *)state)->word;
    FV_TRY(fv_packet_add_meta(packet, WORDS(.name = "merged", .merge = merge), &word, NULL));
    FV_TRY(fv_packet_add_meta(packet, WORDS(.name = "first"), &word, NULL));
    FV_TRY(fv_packet_add_meta(packet, WORDS(.name = "listed", .many = true), &word, NULL));
    fv_object *object = fv_packet_edit_object(packet, 0);
    if (object)
        FV_TRY(fv_object_add_meta(object, WORDS(.name = "thumbnail", .holds_pixels = true), &word,
                                  NULL));
    FV_TRY(fv_packet_add_class(packet, FV_OPTIONS(fv_attribute, .name = word, .value = 12.5)));
    FV_TRY(add_shapes(packet));
    return strcmp(word, "objects")
               ? FV_OK
               : fv_packet_add_meta(packet, WORDS(.name = "objects"), &word, NULL);
}

FV_PLUGIN(.name = "annotate", .help = "Give each frame metadata, a measurement and shapes",
          .state_size = sizeof(struct annotate), .properties = FV_LIST(properties),
          .main_property = "word", .process = process);
