#include "sink/mxvision_records.h"

#include "common/cleanup.h"

#include <fovea/outline.h>

#include <math.h>
#include <string.h>

enum {
    PIXEL_FORMAT_BGR_888 = 13,
};

static const int data_types[] = {[FV_FLOAT32] = 0, [FV_FLOAT16] = 1, [FV_INT8] = 2,
                                 [FV_INT32] = 3,   [FV_UINT8] = 4,   [FV_INT64] = 9};

static json_t *text_of(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

static json_t *base64_of(const void *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);
    return json_string_nocheck(text);
}

static double finite_or_zero(float number)
{
    return isfinite(number) ? number : 0;
}

static json_t *describe_class(int32_t class_id, const char *label, float score)
{
    return json_pack("{si so sf}", "classId", class_id, "className", text_of(label), "confidence",
                     finite_or_zero(score));
}

/* Zeros and ones, from the pixel of the box's first corner to that of its last. */
static json_t *describe_mask(const fv_packet *packet, fv_box box, const fv_mask *mask)
{
    const fv_image *source = fv_packet_source_image(packet);
    const int32_t right = source ? fv_image_describe(source)->width : FV_MAX_IMAGE_SIDE;
    const int32_t bottom = source ? fv_image_describe(source)->height : FV_MAX_IMAGE_SIDE;
    const int32_t left = (int32_t)fminf(fmaxf(box.x0, 0), (float)right - 1);
    const int32_t top = (int32_t)fminf(fmaxf(box.y0, 0), (float)bottom - 1);
    const int32_t width = (int32_t)fminf(fmaxf(box.x1 - box.x0, 0) + 1, (float)(right - left));
    const int32_t height = (int32_t)fminf(fmaxf(box.y1 - box.y0, 0) + 1, (float)(bottom - top));
    g_autofree uint8_t *pixels = g_malloc0_n(width, height);
    for (size_t i = 0; i < mask->count; i++) {
        const fv_mask_run *run = &mask->runs[i];
        const int32_t x = run->x - left, end = x >= 0 && x < width ? MIN(run->y1 - top, height) : 0;
        for (int32_t y = MAX(run->y0 - top, 0); y < end; y++)
            pixels[(size_t)y * width + x] = 1;
    }
    return json_pack("{s[] so si s[] s[ii]}", "className", "dataStr",
                     base64_of(pixels, (size_t)width * height), "dataType", data_types[FV_UINT8],
                     "headerVec", "shape", height, width);
}

json_t *record_of_object(const fv_packet *packet, const fv_object *object)
{
    json_t *found = describe_class(object->class_id, object->label, object->score);
    json_object_set_new(found, "headerVec", json_array());
    const fv_box box = object->box;
    const fv_mask *mask = fv_object_mask(object);
    return json_pack("{s[o] so* sf sf sf sf}", "classVec", found, "imageMask",
                     mask ? describe_mask(packet, box, mask) : NULL, "x0", finite_or_zero(box.x0),
                     "x1", finite_or_zero(box.x1), "y0", finite_or_zero(box.y0), "y1",
                     finite_or_zero(box.y1));
}

json_t *record_of_text_object(const fv_object *object)
{
    json_t *record = json_pack("{sf ss}", "confidence", finite_or_zero(object->score), "text", "");
    const fv_point *corners = fv_object_corners(object);
    for (int i = 0; i < 4; i++) {
        json_object_set_new(record, (char[]){'x', (char)('0' + i), '\0'},
                            json_real(finite_or_zero((float)corners[i].x)));
        json_object_set_new(record, (char[]){'y', (char)('0' + i), '\0'},
                            json_real(finite_or_zero((float)corners[i].y)));
    }
    return record;
}

json_t *record_of_pose(const fv_object *object)
{
    json_t *points = json_array();
    for (size_t i = 0; i < object->keypoint_count; i++) {
        const fv_keypoint point = object->keypoints[i];
        if (point.score != 0)
            json_array_append_new(points,
                                  json_pack("{si sf sf sf}", "name", (int)i, "score",
                                            finite_or_zero(point.score), "x",
                                            finite_or_zero(point.x), "y", finite_or_zero(point.y)));
    }
    return json_pack("{so sf}", "keyPointVec", points, "score", finite_or_zero(object->score));
}

json_t *record_of_attribute(const fv_attribute *found)
{
    return json_pack("{si ss so sf}", "attrId", 0, "attrName", "label", "attrValue",
                     text_of(found->label), "confidence", finite_or_zero(found->score));
}

json_t *record_of_class(const fv_attribute *found)
{
    return describe_class(found->class_id, found->label, found->score);
}

json_t *record_of_text(const fv_attribute *found)
{
    return json_pack("{s[o]}", "text", text_of(found->label));
}

json_t *record_of_tensors(const fv_inference *inference, bool with_data)
{
    json_t *tensors = json_array();
    for (size_t i = 0; i < inference->tensor_count; i++) {
        const fv_tensor *tensor = &inference->tensors[i];
        const size_t size = fv_tensor_bytes(tensor);
        json_t *shape = json_array();
        for (int32_t axis = 0; axis < tensor->rank; axis++)
            json_array_append_new(shape, json_integer(tensor->shape[axis]));
        json_array_append_new(
            tensors, json_pack("{so si ss ss ss sI si so}", "dataStr",
                               base64_of(tensor->data, with_data ? size : 0), "deviceId", 0,
                               "freeFunc", "0", "memType", "MXPI_MEMORY_HOST", "tensorDataPtr", "0",
                               "tensorDataSize", (json_int_t)size, "tensorDataType",
                               data_types[tensor->dtype], "tensorShape", shape));
    }
    return json_pack("{so}", "tensorVec", tensors);
}

fv_status record_of_mask(const fv_packet *packet, json_t **record)
{
    const fv_class_map *map = fv_packet_class_map(packet);
    const fv_image *source = fv_packet_source_image(packet);
    const fv_image_info *size = fv_image_describe(source ? source : map->image);
    fv_transform to_map = fv_transform_identity();
    if (source && !fv_transform_invert(&map->to_source, &to_map))
        return fv_fail(FV_BAD_DATA, "the class map covers none of the image");
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(map->image, &pixels));
    const fv_plane *plane = &pixels.planes[0];
    const size_t count = (size_t)size->width * size->height;
    g_autofree uint8_t *classes = g_malloc0(count);
    for (int32_t y = 0; y < size->height; y++) {
        for (int32_t x = 0; x < size->width; x++) {
            const fv_point at = fv_transform_point(&to_map, (fv_point){x + 0.5, y + 0.5});
            /* A scaled size is rounded, so the last pixels may lie just outside. */
            if (at.x >= 0 && at.y >= 0 && at.x < plane->width + 1 && at.y < plane->height + 1)
                classes[(size_t)y * size->width + x] =
                    plane->data[MIN((int32_t)at.y, plane->height - 1) * plane->stride +
                                MIN((int32_t)at.x, plane->width - 1)];
        }
    }
    json_t *names = json_array();
    for (size_t i = 0; i < map->label_count; i++)
        json_array_append_new(names, text_of(map->labels[i]));
    *record =
        json_pack("{so so si s[ii]}", "className", names, "dataStr", base64_of(classes, count),
                  "dataType", data_types[FV_UINT8], "shape", size->height, size->width);
    return FV_OK;
}

fv_status record_of_image(const fv_packet *packet, bool with_data, json_t **record)
{
    g_autoptr(fv_image) image = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_convert(fv_packet_image(packet, NULL), FV_BGR, &image));
    FV_TRY(fv_image_pixels(image, &pixels));
    const fv_plane *plane = &pixels.planes[0];
    const size_t row = (size_t)plane->width * 3, size = row * plane->height;
    g_autofree uint8_t *packed = g_malloc(size);
    for (int32_t y = 0; y < plane->height; y++)
        memcpy(packed + y * row, plane->data + y * plane->stride, row);
    *record = json_pack("{s{sI so ss} s{si si si si si}}", "visionData", "dataSize",
                        (json_int_t)size, "dataStr", base64_of(packed, with_data ? size : 0),
                        "dataType", "MXPI_DATA_TYPE_UINT8", "visionInfo", "format",
                        PIXEL_FORMAT_BGR_888, "height", plane->height, "heightAligned",
                        plane->height, "width", plane->width, "widthAligned", plane->width);
    return FV_OK;
}
