#include "postprocess/pixel_map.h"

#include "common/boxes.h"

#include <math.h>
#include <stdlib.h>

enum {
    MEDIAN_SAMPLES = 32, /* each way */
};

static bool is_channel_count(int64_t length)
{
    return length == 1 || length == 3;
}

/* A letterbox fills whole pixels of the input, while `to_source` has the exact scale, as boxes need
 * it. This maps the former to the latter, so that the picture's edges are the source's. */
static fv_transform unround(const fv_inference *inference)
{
    const fv_box content = inference->content;
    const fv_box wider = {content.x0 - 2, content.y0 - 2, content.x1 + 2, content.y1 + 2};
    fv_transform to_input;
    if (!fv_transform_invert(&inference->to_source, &to_input))
        return fv_transform_identity();
    const fv_box exact = fv_transform_box(&to_input, fv_inference_map_box(inference, wider));
    if (!(fabsf(exact.x0 - content.x0) + fabsf(exact.x1 - content.x1) <= 1 &&
          fabsf(exact.y0 - content.y0) + fabsf(exact.y1 - content.y1) <= 1 && box_area(exact) > 0 &&
          box_area(content) > 0))
        return fv_transform_identity();
    const double across = (double)(exact.x1 - exact.x0) / (content.x1 - content.x0);
    const double down = (double)(exact.y1 - exact.y0) / (content.y1 - content.y0);
    return (fv_transform){{across, 0, exact.x0 - content.x0 * across, 0, down,
                           exact.y0 - content.y0 * down, 0, 0, 1}};
}

static void place(struct pixel_map *map, fv_rect all)
{
    const fv_inference *inference = map->inference;
    /* For tensors that an application sent, the input's size may be unknown. */
    const fv_rect input = inference->input_width
                              ? (fv_rect){0, 0, inference->input_width, inference->input_height}
                              : all;
    const fv_transform to_map = fv_transform_between(input, all);
    const fv_box content = fv_transform_box(&to_map, inference->content);
    fv_rect part = {(int32_t)lroundf(content.x0), (int32_t)lroundf(content.y0), 0, 0};
    part.width = MIN((int32_t)lroundf(content.x1), all.width) - part.x;
    part.height = MIN((int32_t)lroundf(content.y1), all.height) - part.y;
    map->part = MIN(part.width, part.height) > 0 && MIN(part.x, part.y) >= 0 ? part : all;

    const fv_transform to_input = fv_transform_between(all, input), to_exact = unround(inference);
    map->to_source = (fv_transform){{1, 0, map->part.x, 0, 1, map->part.y, 0, 0, 1}};
    map->to_source = fv_transform_chain(&map->to_source, &to_input);
    map->to_source = fv_transform_chain(&map->to_source, &to_exact);
    map->to_source = fv_transform_chain(&map->to_source, &inference->to_source);
}

bool pixel_map_of(const fv_inference *inference, const fv_tensor *tensor, struct pixel_map *map)
{
    const int64_t *shape = tensor->shape;
    if (tensor->rank < 3 || tensor->rank > 4 || shape[0] != 1)
        return false;
    const bool planar = tensor->rank == 4 && is_channel_count(shape[1]);
    const int64_t channels = tensor->rank == 3 ? 1 : shape[planar ? 1 : 3];
    const int64_t height = shape[1 + planar], width = shape[2 + planar];
    if (!is_channel_count(channels) || MIN(width, height) < 1 ||
        MAX(width, height) > FV_MAX_IMAGE_SIDE)
        return false;
    const int64_t pixel_step = planar ? 1 : channels;
    *map = (struct pixel_map){.inference = inference,
                              .tensor = tensor,
                              .channels = (int32_t)channels,
                              .row_step = width * pixel_step,
                              .pixel_step = pixel_step,
                              .channel_step = planar ? width * height : 1};
    place(map, (fv_rect){0, 0, (int32_t)width, (int32_t)height});
    return true;
}

void pixel_map_extend_range(const struct pixel_map *map, double *least, double *most)
{
    for (int32_t y = 0; y < map->part.height; y++) {
        for (int32_t i = 0; i < map->part.width * map->channels; i++) {
            const double value = pixel_map_at(map, i / map->channels, y, i % map->channels);
            *least = value > -INFINITY ? MIN(*least, value) : *least;
            *most = MAX(*most, value);
        }
    }
}

static int ascending(const void *left, const void *right)
{
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

double pixel_map_median(const struct pixel_map *map, fv_box box)
{
    fv_transform to_map;
    if (!fv_transform_invert(&map->to_source, &to_map))
        return NAN;
    float values[MEDIAN_SAMPLES * MEDIAN_SAMPLES];
    size_t count = 0;
    for (int32_t row = 0; row < MEDIAN_SAMPLES; row++) {
        for (int32_t column = 0; column < MEDIAN_SAMPLES; column++) {
            const fv_point at = fv_transform_point(
                &to_map, (fv_point){box.x0 + (column + 0.5) / MEDIAN_SAMPLES * (box.x1 - box.x0),
                                    box.y0 + (row + 0.5) / MEDIAN_SAMPLES * (box.y1 - box.y0)});
            if (at.x >= 0 && at.x < map->part.width && at.y >= 0 && at.y < map->part.height)
                values[count++] = pixel_map_at(map, (int32_t)at.x, (int32_t)at.y, 0);
        }
    }
    qsort(values, count, sizeof *values, ascending);
    return count ? values[count / 2] : NAN;
}

fv_status pixel_map_to_image(const struct pixel_map *map, fv_format format, const double *gains,
                             const double *offsets, fv_image **image)
{
    fv_pixels pixels;
    FV_TRY(fv_image_new(
        &(fv_image_info){.format = format, .width = map->part.width, .height = map->part.height},
        image, &pixels));
    const struct pixel_map own = *map; /* which no store of a byte can alias */
    for (int32_t y = 0; y < own.part.height; y++) {
        uint8_t *row = pixels.planes[0].data + y * pixels.planes[0].stride;
        for (int32_t channel = 0; channel < own.channels; channel++) {
            const float gain = (float)gains[channel], offset = (float)offsets[channel] + 0.5f;
            for (int32_t x = 0; x < own.part.width; x++) {
                const float level = pixel_map_at(&own, x, y, channel) * gain + offset;
                row[x * own.channels + channel] = (uint8_t)(level > 0 ? MIN(level, 255) : 0);
            }
        }
    }
    return FV_OK;
}
