#include "sink/mxvision_records.h"

#include <fovea/outline.h>

#include <glib.h>
#include <string.h>

enum record {
    OBJECTS,
    CHILDREN,
    TEXT_OBJECTS,
    POSES,
    TRACKS,
    CLASSES,
    TEXT,
    ATTRIBUTES,
    TENSORS,
    MASK,
    IMAGE,
    FRAME,
    RECORD_COUNT,
};

static const struct {
    const char *word, *type, *field; /* the last holds them in a list of that type */
} kinds[RECORD_COUNT] = {
    {"objects", "MxpiObject", "objectVec"},
    {"children", "MxpiObject", "objectVec"},
    {"text_objects", "MxpiTextObject", "objectVec"},
    {"poses", "MxpiPose", "poseVec"},
    {"tracks", "MxpiTrackLet", "trackLetVec"},
    {"classes", "MxpiClass", "classVec"},
    {"text", "MxpiTextsInfo", "textsInfoVec"},
    {"attributes", "MxpiAttribute", "attributeVec"},
    {"tensors", "MxpiTensorPackage", "tensorPackageVec"},
    {"mask", "MxpiImageMask", "imageMaskVec"},
    {"image", "MxpiVision", "visionVec"},
    {"frame", "MxpiFrameInfo", NULL},
};

enum track_flag {
    NEW_OBJECT,
    TRACKED_OBJECT,
};

struct mxvision_json {
    fv_texts records;
    fv_map dump;
    bool data;
    int32_t channel;

    fv_node *node;
    int64_t looks; /* frames that were not skipped */
};

struct life {
    int64_t first_look, last_look, hits;
};

static const fv_property properties[] = {
    FV_TEXTS(struct mxvision_json, records,
             .help = "What to give, as mxpi_dataserialize does: any of objects, children, "
                     "text_objects, poses, tracks, classes, text, attributes (which is text too), "
                     "tensors, mask, image and frame"),
    FV_MAP(struct mxvision_json, dump,
           .help = "Or give them as mxpi_dumpdata does, each under a key: {detector: objects}"),
    FV_BOOL(struct mxvision_json, data, .initial = true,
            .help = "Include pixels, and in a dump the tensors' values"),
    FV_INT(struct mxvision_json, channel, .min = 0, .max = INT32_MAX,
           .help = "The channelId of the frame's record"),
};

static enum record record_named(const char *word)
{
    enum record record = OBJECTS;
    while (record < RECORD_COUNT && strcmp(kinds[record].word, word) != 0)
        record++;
    return record;
}

static fv_status check(fv_node *node, const void *state)
{
    const struct mxvision_json *self = state;
    if (self->records.count && self->dump.count)
        return fv_node_reject(node, "dump", "'records' and 'dump' are two forms; keep one");
    const fv_texts words =
        self->dump.count ? (fv_texts){self->dump.values, self->dump.count} : self->records;
    for (size_t i = 0; i < words.count; i++) {
        if (record_named(words.items[i]) == RECORD_COUNT)
            return fv_node_reject(
                node, self->dump.count ? "dump" : "records",
                "there is no record '%s'; 'fovea plugins mxvision_json' lists them",
                words.items[i]);
    }
    return FV_OK;
}

/* Adds the record if it is wanted. Gives what the records that descend from it go into. */
static json_t *add(json_t *parent, unsigned wanted, enum record kind, json_t *record)
{
    if (!(wanted & 1U << kind)) {
        json_decref(record);
        return parent;
    }
    if (!json_object_get(parent, kinds[kind].type))
        json_object_set_new(parent, kinds[kind].type, json_array());
    json_array_append_new(json_object_get(parent, kinds[kind].type), record);
    return record;
}

static void add_attribute(json_t *parent, unsigned wanted, const fv_attribute *found)
{
    if (found->label && found->class_id >= 0)
        add(parent, wanted, CLASSES, record_of_class(found));
    else if (found->label && wanted & 1U << ATTRIBUTES)
        add(parent, wanted, ATTRIBUTES, record_of_attribute(found));
    else if (found->label)
        add(parent, wanted, TEXT, record_of_text(found));
}

static json_t *add_object(json_t *parent, unsigned wanted, const fv_packet *packet,
                          const fv_object *object)
{
    if (wanted & 1U << TEXT_OBJECTS && fv_object_corners(object))
        return add(parent, wanted, TEXT_OBJECTS, record_of_text_object(object));
    if (wanted & 1U << POSES && object->keypoint_count)
        return add(parent, wanted, POSES, record_of_pose(object));
    const enum record kind = object->parent ? CHILDREN : OBJECTS;
    return wanted & 1U << kind ? add(parent, wanted, kind, record_of_object(packet, object))
                               : parent;
}

static json_t *record_of_track(const struct mxvision_json *self, int64_t track)
{
    struct life *life = fv_node_track_state(self->node, track, sizeof *life);
    life->first_look = life->hits ? life->first_look : self->looks;
    life->hits += life->last_look != self->looks;
    life->last_look = self->looks;
    return json_pack("{sI sI si sI}", "age", (json_int_t)self->looks - life->first_look + 1, "hits",
                     (json_int_t)life->hits, "trackFlag",
                     life->hits > 1 ? TRACKED_OBJECT : NEW_OBJECT, "trackId", (json_int_t)track);
}

/* Each record goes inside that of its nearest wanted ancestor. */
static fv_status gather(const struct mxvision_json *self, const fv_packet *packet, unsigned wanted,
                        json_t *root)
{
    g_autoptr(GHashTable) homes = g_hash_table_new(NULL, NULL);
    json_t *record = NULL;
    if (wanted & 1U << IMAGE && fv_packet_image(packet, NULL)) {
        FV_TRY(record_of_image(packet, self->data, &record));
        root = add(root, wanted, IMAGE, record);
    }
    if (wanted & 1U << MASK && fv_packet_class_map(packet)) {
        FV_TRY(record_of_mask(packet, &record));
        add(root, wanted, MASK, record);
    }
    const fv_object *object;
    const fv_attribute *found;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        json_t *home = g_hash_table_lookup(homes, GUINT_TO_POINTER(object->parent));
        home = add_object(home ? home : root, wanted, packet, object);
        g_hash_table_insert(homes, GUINT_TO_POINTER(object->id), home);
        if (object->track)
            add(home, wanted, TRACKS, record_of_track(self, object->track));
        for (size_t j = 0; (found = fv_object_attribute(object, j)); j++)
            add_attribute(home, wanted, found);
    }
    for (size_t i = 0; (found = fv_packet_class(packet, i)); i++)
        add_attribute(root, wanted, found);
    const fv_inference *inference;
    for (size_t i = 0; wanted & 1U << TENSORS && (inference = fv_packet_inference(packet, i));
         i++) {
        json_t *home = g_hash_table_lookup(homes, GUINT_TO_POINTER(inference->parent));
        if (inference->model)
            add(home ? home : root, wanted, TENSORS,
                record_of_tensors(inference, self->data && self->dump.count));
    }
    return FV_OK;
}

static json_t *record_of_frame(const struct mxvision_json *self, const fv_packet *packet)
{
    return json_pack("{si sI sb}", "channelId", self->channel, "frameId",
                     (json_int_t)fv_packet_frame(packet)->index, "isEos", false);
}

static fv_status serialize(const struct mxvision_json *self, const fv_packet *packet, json_t *root)
{
    unsigned wanted = 0;
    for (size_t i = 0; i < self->records.count; i++)
        wanted |= 1U << record_named(self->records.items[i]);
    add(root, wanted, FRAME, record_of_frame(self, packet));
    return gather(self, packet, wanted, root);
}

/* Nine digits give a float32 back exactly. */
static char *to_text(const json_t *json)
{
    return json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(9));
}

static fv_status dump(const struct mxvision_json *self, const fv_packet *packet, json_t *root)
{
    json_t *entries = json_array();
    json_object_set_new(root, "metaData", entries);
    for (size_t i = 0; i < self->dump.count; i++) {
        const enum record kind = record_named(self->dump.values[i]);
        json_auto_t *found = json_object();
        FV_TRY(gather(self, packet, 1U << kind, found));
        json_t *list = json_object_get(found, kinds[kind].type);
        json_auto_t *content = kind == FRAME ? record_of_frame(self, packet)
                                             : json_pack("{so}", kinds[kind].field,
                                                         list ? json_incref(list) : json_array());
        g_autofree char *text = to_text(content);
        json_array_append_new(entries, json_pack("{ss ss ss+}", "content", text, "key",
                                                 self->dump.keys[i], "protoDataType",
                                                 kinds[kind].type, kind == FRAME ? "" : "List"));
    }
    return FV_OK;
}

static fv_status start(fv_node *node, void *state)
{
    ((struct mxvision_json *)state)->node = node;
    return FV_OK;
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    struct mxvision_json *self = state;
    g_autofree char *text = NULL;
    if (!fv_packet_frame(packet)->skipped) {
        json_auto_t *root = json_object();
        self->looks++;
        FV_TRY(self->dump.count ? dump(self, packet, root) : serialize(self, packet, root));
        text = to_text(root);
    }
    return fv_packet_set_payload(packet,
                                 FV_OPTIONS(fv_payload, .type = "application/json", .bytes = text,
                                            .byte_count = text ? strlen(text) : 0));
}

FV_PLUGIN(.name = "mxvision_json", .help = "Make the results a payload of JSON in mxVision's form",
          .makes = FV_PAYLOAD, .flags = FV_SEES_SKIPPED | FV_STATELESS,
          .state_size = sizeof(struct mxvision_json), .properties = FV_LIST(properties),
          .main_property = "records", .check = check, .start = start, .process = process);
