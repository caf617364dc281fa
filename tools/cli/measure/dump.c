#include "measure/dump.h"

#include "measure/step_output.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

enum {
    NPY_PRELUDE = 10, /* the magic, the version and the header's length */
    NPY_ALIGNMENT = 64,
    OBJECT_COLUMNS = 6,
};

struct dump {
    char *folder;
    struct frame_history *frame_history;
    atomic_bool failed;
};

/* A name from a pipeline file or a model, as one part of a path. */
static char *plain_name(const char *name)
{
    char *plain = g_strndup(name, 80);
    for (char *at = plain; *at; at++) {
        if (*at == '/' || g_ascii_iscntrl(*at) || (at == plain && *at == '.'))
            *at = '_';
    }
    return plain;
}

static fv_status make_folder(const char *folder)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fv_fail(FV_INVALID, "cannot make the folder %s: %s", folder, g_strerror(errno));
    return FV_OK;
}

fv_status dump_new(const struct dump_options *options, const char *name, size_t step_count,
                   struct dump **result)
{
    if (options->frames < 0)
        return fv_fail(FV_INVALID, "--dump-frames must be 0 or more");
    g_autofree char *plain = plain_name(name);
    g_autofree char *folder = g_build_filename(options->folder, plain, NULL);
    FV_TRY(make_folder(folder));
    *result = g_new0(struct dump, 1);
    (*result)->folder = g_steal_pointer(&folder);
    (*result)->frame_history = frame_history_new(step_count, options->frames);
    return FV_OK;
}

static fv_status write_as(const char *stem, const char *suffix, const void *bytes, size_t size)
{
    g_autofree char *path = g_strconcat(stem, suffix, NULL);
    return write_whole_file(path, bytes, size);
}

static fv_status write_array(const char *stem, const fv_tensor *tensor)
{
    static const char *const types[] = {
        [FV_FLOAT32] = "f4", [FV_FLOAT16] = "f2", [FV_UINT8] = "u1",
        [FV_INT8] = "i1",    [FV_INT32] = "i4",   [FV_INT64] = "i8"};
    g_autoptr(GString) file = g_string_new_len("\x93NUMPY\1\0\0\0", NPY_PRELUDE);
    g_string_append_printf(file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>', types[tensor->dtype]);
    for (int32_t i = 0; i < tensor->rank; i++)
        g_string_append_printf(file, "%" G_GINT64_FORMAT ",", tensor->shape[i]);
    g_string_append(file, ")}");
    while ((file->len + 1) % NPY_ALIGNMENT)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    const uint16_t header_length = GUINT16_TO_LE(file->len - NPY_PRELUDE);
    memcpy(file->str + NPY_PRELUDE - sizeof header_length, &header_length, sizeof header_length);
    g_string_append_len(file, tensor->data, (gssize)fv_tensor_bytes(tensor));
    return write_as(stem, ".npy", file->str, file->len);
}

static fv_status write_image(const char *stem, const fv_image *image)
{
    const bool grey = fv_image_describe(image)->format == FV_GRAY8;
    g_autoptr(fv_image) on_host = NULL, plain = NULL;
    FV_TRY(fv_image_move(image, NULL, &on_host));
    FV_TRY(fv_image_convert(on_host, grey ? FV_GRAY8 : FV_RGB, &plain));
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(plain, &pixels));
    const fv_plane *plane = &pixels.planes[0];
    const size_t row = (size_t)plane->width * plane->channels;
    g_autofree uint8_t *dense = g_malloc(row * plane->height);
    for (int32_t y = 0; y < plane->height; y++)
        memcpy(dense + y * row, plane->data + y * plane->stride, row);
    FV_TRY(write_array(stem, &(fv_tensor){.dtype = FV_UINT8,
                                          .rank = grey ? 2 : 3,
                                          .shape = {plane->height, plane->width, 3},
                                          .data = dense}));
    void *png;
    size_t size;
    FV_TRY(fv_picture_encode(plain, FV_OPTIONS(fv_picture_options, .type = FV_PNG), &png, &size));
    const fv_status status = write_as(stem, ".png", png, size);
    fv_free(png);
    return status;
}

static fv_status write_tensors(const char *stem, const GPtrArray *inferences)
{
    for (guint i = 0; i < inferences->len; i++) {
        const fv_inference *inference = inferences->pdata[i];
        for (size_t j = 0; j < inference->tensor_count; j++) {
            const fv_tensor *tensor = &inference->tensors[j];
            g_autofree char *name = plain_name(tensor->name ? tensor->name : "tensor");
            g_autofree char *whole = inferences->len > 1
                                         ? g_strdup_printf("%s.%u.%s", stem, i, name)
                                         : g_strdup_printf("%s.%s", stem, name);
            FV_TRY(write_array(whole, tensor));
        }
    }
    return FV_OK;
}

static fv_status write_objects(const char *stem, const fv_packet *packet)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(float));
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        const fv_box box = object->box;
        const float row[OBJECT_COLUMNS] = {box.x0, box.y0,        box.x1,
                                           box.y1, object->score, (float)object->class_id};
        g_array_append_vals(rows, row, OBJECT_COLUMNS);
    }
    g_autofree char *whole = g_strconcat(stem, ".objects", NULL);
    return write_array(whole, &(fv_tensor){.dtype = FV_FLOAT32,
                                           .rank = 2,
                                           .shape = {rows->len / OBJECT_COLUMNS, OBJECT_COLUMNS},
                                           .data = rows->data});
}

static fv_status write_output(const struct dump *dump, const fv_step_report *report,
                              const step_output_t *output)
{
    const fv_packet *packet = output->packet;
    const fv_frame *frame = fv_packet_frame(packet);
    g_autofree char *folder = g_strdup_printf("%s/%06" G_GINT64_FORMAT, dump->folder, frame->index);
    g_autofree char *name = plain_name(report->step);
    g_autofree char *stem = g_strdup_printf("%s/%02zu-%s", folder, report->index, name);
    g_autofree char *classes = g_strconcat(stem, ".classes", NULL);
    FV_TRY(make_folder(folder));
    if (output->new_image)
        FV_TRY(write_image(stem, fv_packet_image(packet, NULL)));
    if (output->new_class_map)
        FV_TRY(write_image(classes, fv_packet_class_map(packet)->image));
    FV_TRY(write_tensors(stem, output->inferences));
    if (frame->searched)
        FV_TRY(write_objects(stem, packet));
    char *json = fv_packet_to_json(packet);
    const fv_status status = write_as(stem, ".json", json, strlen(json));
    fv_free(json);
    return status;
}

void dump_step(struct dump *dump, const fv_step_report *report)
{
    g_autoptr(step_output_t) output = frame_history_take(dump->frame_history, report, false);
    if (output && !dump->failed && write_output(dump, report, output) != FV_OK &&
        !atomic_exchange(&dump->failed, true))
        fv_log(FV_LOG_ERROR, "%s; the dump is incomplete", fv_error_message());
}

bool dump_finish(struct dump *dump)
{
    if (!dump)
        return true;
    const bool complete = !dump->failed;
    frame_history_free(dump->frame_history);
    g_free(dump->folder);
    g_free(dump);
    return complete;
}
