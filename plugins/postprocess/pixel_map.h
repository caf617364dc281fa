/* A model's output that has one or three numbers for each pixel. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_PIXEL_MAP_H
#define FOVEA_PLUGINS_POSTPROCESS_PIXEL_MAP_H

#include <fovea/plugin.h>

struct pixel_map {
    const fv_inference *inference;
    const fv_tensor *tensor;
    int32_t channels;
    int64_t row_step, pixel_step, channel_step;
    fv_rect part;           /* which shows no padding */
    fv_transform to_source; /* from the pixels of `part` */
};

/* False unless it is [1, channels, height, width], has its channels last, or has no such axis. */
bool pixel_map_of(const fv_inference *inference, const fv_tensor *tensor, struct pixel_map *map);

/* At a place within `part`. */
static inline float pixel_map_at(const struct pixel_map *map, int32_t x, int32_t y, int32_t channel)
{
    const int64_t at = (map->part.y + y) * map->row_step + (map->part.x + x) * map->pixel_step +
                       channel * map->channel_step;
    return map->tensor->dtype == FV_FLOAT32 ? ((const float *)map->tensor->data)[at]
                                            : (float)fv_tensor_value(map->tensor, (size_t)at);
}

/* Widens the two to hold all of its values. */
void pixel_map_extend_range(const struct pixel_map *map, double *least, double *most);

/* Of its first channel, under a box of the source image; NaN if none of that is in the map. */
double pixel_map_median(const struct pixel_map *map, fv_box box);

/* A level is value * gain + offset, for each channel. `format` has as many as the map. */
FV_MUST_CHECK fv_status pixel_map_to_image(const struct pixel_map *map, fv_format format,
                                           const double *gains, const double *offsets,
                                           fv_image **image);

#endif
