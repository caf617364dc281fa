#include "common/coco_file.h"
#include "sink/coco_fields.h"
#include "sink/line_file.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    BLOCK_BYTES = 1 << 16,
    ENTRY_BYTES = 512, /* more than the ids and the name of an annotation or a category take */
};

struct write_coco {
    const char *path, *ids;
    struct line_file lines;
    json_t *image_ids, *category_ids; /* by name */
    json_t *skeletons;  /* by name, the further fields of the categories that have keypoints */
    FILE *images;       /* a data set's, kept out of memory until its annotations are complete */
    size_t image_bytes; /* of its whole lines */
    int64_t image_count, annotation_count;
};

/* The first letter of what is remembered for a run that resumes. Journals hold these. */
enum note {
    ANNOTATION_COUNT = 'a',
    CATEGORY = 'c',
    IMAGE = 'i',
    NAME = 'n',
    SKELETON = 's',
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_coco, path, .required = true, .help = "The JSON file to write"),
    FV_INPUT_PATH(struct write_coco, ids,
                  .help = "A COCO label file: write a list of results with its ids, as pycocotools "
                          "scores them, and not a data set"),
};

static fv_status check(fv_node *node, const void *state)
{
    if (fv_output_path_varies(((const struct write_coco *)state)->path))
        return fv_node_reject(node, "path",
                              "all frames go in one file; leave the {field} out of its path");
    return FV_OK;
}

static fv_status read_ids(struct write_coco *self)
{
    json_auto_t *labels = NULL;
    FV_TRY(coco_file_load(self->ids, &labels));
    self->image_ids = coco_index_images(labels);
    const json_t *categories = json_object_get(labels, "categories");
    for (size_t i = 0; i < json_array_size(categories); i++) {
        const json_t *category = json_array_get(categories, i);
        json_object_set(self->category_ids, json_string_value(json_object_get(category, "name")),
                        json_object_get(category, "id"));
    }
    return FV_OK;
}

static fv_status keep_image(struct write_coco *self, const char *line)
{
    if (fprintf(self->images, "%s\n", line) < 0 || fflush(self->images) != 0)
        return fv_fail(FV_FAILED, "cannot write a temporary file: %s", g_strerror(errno));
    self->image_bytes += strlen(line) + 1;
    return FV_OK;
}

static void add_category(struct write_coco *self, const char *label)
{
    json_object_set_new(self->category_ids, label,
                        json_integer((json_int_t)json_object_size(self->category_ids) + 1));
}

static void remember(const struct write_coco *self, enum note kind, const char *text)
{
    g_autofree char *note = g_strdup_printf("%c%s", kind, text);
    fv_node_remember(self->lines.node, note);
}

static fv_status recall(const fv_node *node, struct write_coco *self)
{
    const char *note;
    for (size_t i = 0; (note = fv_node_recall(node, i)); i++) {
        if (*note == ANNOTATION_COUNT)
            self->annotation_count = g_ascii_strtoll(note + 1, NULL, 10);
        if (*note == CATEGORY)
            add_category(self, note + 1);
        if (*note == SKELETON)
            json_object_update_new(self->skeletons, json_loads(note + 1, 0, NULL));
        if (*note == NAME)
            json_object_set(self->image_ids, note + 1, json_true());
        if (*note == IMAGE && self->images)
            FV_TRY(keep_image(self, note + 1));
        self->image_count += *note == IMAGE;
    }
    return FV_OK;
}

static fv_status start(fv_node *node, void *state)
{
    struct write_coco *self = state;
    self->category_ids = json_object();
    self->skeletons = json_object();
    if (self->ids)
        FV_TRY(read_ids(self));
    else
        self->image_ids = json_object();
    if (fv_node_writes_part(node))
        return line_file_open(&self->lines, node, self->path);
    if (!self->ids && !(self->images = tmpfile()))
        return fv_fail(FV_FAILED, "cannot make a temporary file: %s", g_strerror(errno));
    FV_TRY(recall(node, self));
    static const char *const results[] = {"[", NULL}, *const set[] = {"{\"annotations\": [", NULL};
    self->lines.headers = self->ids ? results : set;
    self->lines.is_document = true;
    return line_file_open(&self->lines, node, self->path);
}

/* Consumes `entry`. */
static char *list_item(json_t *entry, bool first)
{
    char *text = json_dumps(entry, JSON_COMPACT | JSON_REAL_PRECISION(7));
    char *line = g_strconcat(first ? " " : ",", text, NULL);
    free(text);
    json_decref(entry);
    return line;
}

static void keep_skeleton(struct write_coco *self, const char *label, json_t *fields)
{
    if (!fields || json_object_get(self->skeletons, label))
        return;
    json_object_set(self->skeletons, label, fields);
    json_auto_t *entry = json_pack("{sO}", label, fields);
    char *note = json_dumps(entry, JSON_COMPACT);
    remember(self, SKELETON, note);
    free(note);
}

static fv_status add_annotation(struct write_coco *self, json_t *image_id, const json_t *object)
{
    const char *label = json_string_value(json_object_get(object, "label"));
    if (!self->ids && !json_object_get(self->category_ids, label)) {
        add_category(self, label);
        remember(self, CATEGORY, label);
    }
    keep_skeleton(self, label, json_object_get(object, "category"));
    json_t *category_id = json_object_get(self->category_ids, label);
    if (!category_id) {
        fv_log_once(FV_LOG_WARNING, "%s has no category '%s', so those objects are left out",
                    self->ids, label);
        return FV_OK;
    }
    json_t *fields = json_object_get(object, "fields");
    if (!fields)
        return FV_OK;
    json_t *entry = json_pack("{sI sO sO}", "id", (json_int_t)++self->annotation_count, "image_id",
                              image_id, "category_id", category_id);
    json_object_update(entry, fields);
    g_autofree char *line = list_item(entry, self->annotation_count == 1);
    return line_file_write(&self->lines, line);
}

static json_t *describe_object(const fv_object *object, const fv_image_info *frame, bool results)
{
    g_autofree char *label = g_utf8_make_valid(object->label, -1);
    return json_pack("{ss so* so*}", "label", label, "fields",
                     coco_annotation_fields(object, frame, results), "category",
                     results ? NULL : coco_category_fields(object));
}

/* All that the file gets of a frame, before anything is numbered. A part's file has one a line. */
static json_t *describe_frame(const fv_packet *packet, bool results)
{
    const fv_image_info *info = fv_image_describe(fv_packet_source_image(packet));
    json_t *objects = json_array();
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++)
        json_array_append_new(objects, describe_object(object, info, results));
    const fv_frame *frame = fv_packet_frame(packet);
    g_autofree char *path = coco_path_of(frame);
    return json_pack("{ss sb si si so}", "path", path, "still", isnan(frame->time) != 0, "width",
                     info->width, "height", info->height, "objects", objects);
}

static fv_status add_image(struct write_coco *self, const json_t *frame, const char *path,
                           json_t **id)
{
    g_autofree char *name = g_path_get_basename(path);
    const bool taken = json_object_get(self->image_ids, name);
    if (taken) {
        fv_log_once(FV_LOG_WARNING,
                    "several pictures have one name, so in %s the later ones keep their folders",
                    self->path);
    } else if (json_is_true(json_object_get(frame, "still"))) {
        /* A video's names never repeat, and are many. */
        json_object_set(self->image_ids, name, json_true());
        remember(self, NAME, name);
    }

    *id = json_integer(++self->image_count);
    g_autofree char *line = list_item(
        json_pack("{sO ss sO sO}", "id", *id, "file_name", taken ? path : name, "width",
                  json_object_get(frame, "width"), "height", json_object_get(frame, "height")),
        self->image_count == 1);
    remember(self, IMAGE, line);
    return keep_image(self, line);
}

static fv_status finish_data_set(struct write_coco *self)
{
    FV_TRY(line_file_write(&self->lines, "], \"images\": ["));
    rewind(self->images);
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    for (size_t left = self->image_bytes, size; left > 0; left -= size) {
        if ((size = fread(block, 1, MIN(left, BLOCK_BYTES), self->images)) == 0)
            return fv_fail(FV_FAILED, "cannot read a temporary file: %s", g_strerror(errno));
        FV_TRY(line_file_write_bytes(&self->lines, block, size, false));
    }
    FV_TRY(line_file_write(&self->lines, "], \"categories\": ["));
    const char *label;
    json_t *id;
    json_object_foreach(self->category_ids, label, id)
    {
        json_t *category = json_pack("{sO ss}", "id", id, "name", label);
        json_object_update(category, json_object_get(self->skeletons, label));
        g_autofree char *line = list_item(category, json_integer_value(id) == 1);
        FV_TRY(line_file_write(&self->lines, line));
    }
    return line_file_write(&self->lines,
                           "], \"info\": {\"description\": \"Model-labelled with Fovea\"}}");
}

static fv_status drain(fv_node *node, void *state)
{
    struct write_coco *self = state;
    if (!fv_node_writes_part(node))
        FV_TRY(self->ids ? line_file_write(&self->lines, "]") : finish_data_set(self));
    return line_file_close(&self->lines);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct write_coco *self = state;
    line_file_close(&self->lines);
    g_clear_pointer(&self->images, fclose);
    json_decref(self->image_ids);
    json_decref(self->category_ids);
    json_decref(self->skeletons);
}

/* A file that was renamed gets its end. One that was emptied must not begin with that. */
static fv_status begin_another(fv_node *node, struct write_coco *self)
{
    if (locked_file_was_moved(&self->lines.file))
        FV_TRY(drain(node, self));
    stop(node, self);
    *self = (struct write_coco){.path = self->path, .ids = self->ids, .lines = self->lines};
    return start(node, self);
}

static fv_status write_part_line(struct write_coco *self, const json_t *frame)
{
    char *line = json_dumps(frame, JSON_COMPACT);
    const fv_status status = line_file_write(&self->lines, line);
    free(line);
    return status;
}

static fv_status add_frame(fv_node *node, struct write_coco *self, const json_t *frame)
{
    const char *path = json_string_value(json_object_get(frame, "path"));
    json_auto_t *id = NULL;
    if (self->ids)
        FV_TRY(coco_find_image(self->image_ids, self->ids, path, &id));
    if (fv_node_writes_part(node))
        return write_part_line(self, frame);
    /* So that a disk that fills up still has room for the file's end. */
    const json_t *objects = json_object_get(frame, "objects");
    const size_t entries = 2 * json_array_size(objects) + json_object_size(self->category_ids) + 2;
    const size_t fields = json_dumpb(objects, NULL, 0, JSON_COMPACT) +
                          json_dumpb(self->skeletons, NULL, 0, JSON_COMPACT);
    FV_TRY(
        locked_file_reserve(&self->lines.file, self->image_bytes + fields + entries * ENTRY_BYTES));
    if (!self->ids)
        FV_TRY(add_image(self, frame, path, &id));
    for (size_t i = 0; i < json_array_size(objects); i++)
        FV_TRY(add_annotation(self, id, json_array_get(objects, i)));
    g_autofree char *count = g_strdup_printf("%" G_GINT64_FORMAT, self->annotation_count);
    remember(self, ANNOTATION_COUNT, count);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_coco *self = state;
    if (fv_node_is_live(node) && locked_file_was_rotated(&self->lines.file))
        FV_TRY(begin_another(node, self));
    json_auto_t *frame = describe_frame(packet, self->ids);
    return add_frame(node, self, frame);
}

static fv_status merge_part(fv_node *node, void *state, const char *path)
{
    FILE *part = fopen(path, "re");
    if (!part)
        return fv_fail(FV_FAILED, "cannot read %s: %s", path, g_strerror(errno));
    fv_status status = FV_OK;
    g_autofree char *line = NULL;
    for (size_t room = 0; status == FV_OK && getline(&line, &room, part) > 0;) {
        json_auto_t *frame = json_loads(line, 0, NULL);
        status = json_is_string(json_object_get(frame, "path"))
                     ? add_frame(node, state, frame)
                     : fv_fail(FV_FAILED, "the part %s is corrupt", path);
    }
    fclose(part);
    return status;
}

FV_PLUGIN(.name = "write_coco", .help = "Write objects as a COCO data set, or as results to score",
          .needs = FV_IMAGE | FV_OBJECTS, .flags = FV_SINK | FV_RESUMABLE,
          .state_size = sizeof(struct write_coco), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop, .merge = FV_MERGE_CUSTOM, .merge_part = merge_part);
