#include <fovea/outline.h>
#include <fovea/plugin.h>

#include "common/boxes.h"
#include "common/coco_file.h"

#include <math.h>

struct read_coco {
    const char *path;
    bool oriented;
    json_t *image_ids;
    GHashTable *by_image; /* from an id's text to an array of `struct label` */
};

struct label {
    const char *name; /* interned */
    fv_box box;
    float score;
    fv_point corners[4];
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct read_coco, path, .required = true, .help = "The COCO label file"),
    FV_BOOL(struct read_coco, oriented,
            .help = "Each object's polygon is the four corners of an oriented box"),
};

/* Some tools put their numbers in quotes. */
static char *id_text(const json_t *id)
{
    return json_is_number(id) ? g_strdup_printf("%.17g", json_number_value(id))
                              : g_strdup(json_is_string(id) ? json_string_value(id) : "");
}

static double number_of(const json_t *value)
{
    const char *text = json_string_value(value);
    return text                    ? g_ascii_strtod(text, NULL)
           : json_is_number(value) ? json_number_value(value)
                                   : NAN;
}

/* Gives what the annotation lacks, or NULL. */
static const char *read_label(const json_t *item, const json_t *names, bool oriented,
                              struct label *label)
{
    g_autofree char *category = id_text(json_object_get(item, "category_id"));
    const json_t *box = json_object_get(item, "bbox"), *score = json_object_get(item, "score");
    float sides[4];
    for (size_t i = 0; i < 4; i++)
        sides[i] = (float)number_of(json_array_get(box, i));
    *label =
        (struct label){.name = g_intern_string(json_string_value(json_object_get(names, category))),
                       .box = {sides[0], sides[1], sides[0] + sides[2], sides[1] + sides[3]},
                       .score = json_is_number(score) ? (float)json_number_value(score) : 1};
    if (!label->name)
        return "a 'category_id' that is among the 'categories'";
    if (!isfinite(label->box.x1 + label->box.y1))
        return "a 'bbox' of x, y, width and height";
    const json_t *polygon = json_array_get(json_object_get(item, "segmentation"), 0);
    for (size_t i = 0; oriented && i < 4; i++) {
        label->corners[i] = (fv_point){number_of(json_array_get(polygon, 2 * i)),
                                       number_of(json_array_get(polygon, 2 * i + 1))};
        if (json_array_size(polygon) != 8 || !isfinite(label->corners[i].x + label->corners[i].y))
            return "a 'segmentation' of one polygon with four corners";
    }
    return NULL;
}

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct read_coco *self = state;
    json_auto_t *labels = NULL, *names = json_object();
    FV_TRY(coco_file_load(self->path, &labels));
    self->image_ids = coco_index_images(labels);
    self->by_image =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    size_t at;
    json_t *item;
    json_array_foreach(json_object_get(labels, "categories"), at, item)
    {
        g_autofree char *id = id_text(json_object_get(item, "id"));
        json_object_set(names, id, json_object_get(item, "name"));
    }
    json_array_foreach(json_object_get(labels, "annotations"), at, item)
    {
        const json_t *crowd = json_object_get(item, "iscrowd");
        if (json_is_true(crowd) || number_of(crowd) > 0)
            continue;
        struct label label;
        const char *lack = read_label(item, names, self->oriented, &label);
        if (lack)
            return fv_fail(FV_FAILED, "%s: annotations[%zu] needs %s", self->path, at, lack);
        g_autofree char *image = id_text(json_object_get(item, "image_id"));
        GArray *list = g_hash_table_lookup(self->by_image, image);
        if (!list) {
            list = g_array_new(FALSE, FALSE, sizeof label);
            g_hash_table_insert(self->by_image, g_steal_pointer(&image), list);
        }
        g_array_append_val(list, label);
    }
    return FV_OK;
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    const struct read_coco *self = state;
    g_autofree char *path = coco_path_of(fv_packet_frame(packet));
    json_auto_t *id = NULL;
    FV_TRY(coco_find_image(self->image_ids, self->path, path, &id));
    g_autofree char *image = id_text(id);
    const GArray *list = g_hash_table_lookup(self->by_image, image);
    for (guint i = 0; list && i < list->len; i++) {
        const struct label *label = &g_array_index(list, struct label, i);
        const fv_box box =
            box_intersection(label->box, box_of_image(fv_packet_source_image(packet)));
        if (box_area(box) <= 0)
            continue;
        fv_object *object = fv_packet_add_object(packet, label->name);
        object->box = box;
        object->score = label->score;
        fv_object_set_corners(object, self->oriented ? label->corners : NULL);
    }
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct read_coco *self = state;
    json_decref(self->image_ids);
    g_clear_pointer(&self->by_image, g_hash_table_unref);
}

FV_PLUGIN(.name = "read_coco",
          .help = "Give each picture its labelled boxes from a COCO file, in place of a detector's",
          .needs = FV_IMAGE, .makes = FV_OBJECTS, .flags = FV_KEEPS_IMAGE | FV_STATELESS,
          .state_size = sizeof(struct read_coco), .properties = FV_LIST(properties),
          .main_property = "path", .start = start, .process = process, .stop = stop);
