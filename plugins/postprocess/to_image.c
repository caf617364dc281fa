#include "common/boxes.h"
#include "common/cleanup.h"
#include "postprocess/mosaic.h"
#include "postprocess/outputs.h"
#include "postprocess/pixel_map.h"

#include <fovea/model_info.h>

#include <math.h>
#include <string.h>

struct to_image {
    fv_numbers range;
    double scale;
    const char *attribute, *output, *of;
};

static const fv_property properties[] = {
    FV_NUMBERS(struct to_image, range, .min_count = 2, .max_count = 2,
               .help = "The values that become black and white. By default they are the input's, "
                       "and for a map such as depth, each frame's least and most"),
    FV_NUMBER(struct to_image, scale, .min = 0, .max = 16,
              .help = "The result's size, in that of the image which it replaces; by default as "
                      "the model gives it, and 1 for crops"),
    FV_TEXT(struct to_image, attribute,
            .help = "Also give each object, under this name, the median value in the middle of its "
                    "box, such as its depth"),
    FV_TEXT(struct to_image, output, .help = "The model's output to read, if not its first"),
    OF_PROPERTY(struct to_image),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct to_image *self = state;
    if (self->range.count && self->range.items[0] == self->range.items[1])
        return fv_node_reject(node, "range", "'range' needs two different numbers, as in [0, 1]");
    return FV_OK;
}

/* One frame's outputs, and how they become levels. */
struct conversion {
    const struct to_image *settings;
    GArray *maps;
    fv_format format;
    bool is_map; /* one value for three channels, and so no picture */
    double gains[3], offsets[3];
};

static void release_map(void *map)
{
    fv_inference_unref(((struct pixel_map *)map)->inference);
}

static fv_status collect(void *user, fv_packet *packet G_GNUC_UNUSED, const fv_inference *inference)
{
    const struct conversion *conversion = user;
    const fv_tensor *tensor;
    FV_TRY(output_chosen(inference, conversion->settings->output, &tensor));
    struct pixel_map map;
    if (!pixel_map_of(inference, tensor, &map)) {
        g_autofree char *found = fv_tensor_describe(tensor);
        return fv_fail(FV_FAILED, "'%s' gives %s, not a picture of one or three channels",
                       fv_model_name(inference->model), found);
    }
    const struct pixel_map *first = (const struct pixel_map *)conversion->maps->data;
    if (conversion->maps->len &&
        (first->inference->model != inference->model || first->channels != map.channels))
        return fv_fail(FV_FAILED, "it reads several models; name one's step with 'of'");
    if (has_bad_numbers(tensor))
        return fail_for_bad_numbers(inference);
    fv_inference_ref(inference);
    g_array_append_val(conversion->maps, map);
    return FV_OK;
}

static void choose_levels(struct conversion *conversion)
{
    const struct pixel_map *maps = (const struct pixel_map *)conversion->maps->data;
    const fv_format fed =
        fv_model_normalization(maps->inference->model, conversion->offsets, conversion->gains);
    conversion->format = maps->channels == 1 ? FV_GRAY8 : fed == FV_BGR ? FV_BGR : FV_RGB;
    conversion->is_map = maps->channels == 1 && fed != FV_GRAY8;
    const fv_numbers range = conversion->settings->range;
    double black = INFINITY, white = -INFINITY;
    if (range.count) {
        black = range.items[0];
        white = range.items[1];
    } else if (maps->tensor->dtype == FV_UINT8) {
        black = 0;
        white = 255;
    } else if (conversion->is_map) {
        for (guint i = 0; i < conversion->maps->len; i++)
            pixel_map_extend_range(&maps[i], &black, &white);
    } else {
        return;
    }
    for (size_t channel = 0; channel < 3; channel++) {
        conversion->gains[channel] = white != black ? 255 / (white - black) : 0;
        conversion->offsets[channel] = -black * conversion->gains[channel];
    }
}

/* The middle of a box is the likeliest to show the object, and not what is behind it. */
static fv_status measure_objects(const struct conversion *conversion, fv_packet *packet)
{
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        const fv_box box = object->box;
        const fv_box middle = box_around((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2,
                                         (box.x1 - box.x0) / 2, (box.y1 - box.y0) / 2);
        double value = NAN;
        for (guint j = 0; j < conversion->maps->len && isnan(value); j++) {
            const struct pixel_map *map = &g_array_index(conversion->maps, struct pixel_map, j);
            if (!map->inference->parent || map->inference->parent == object->id)
                value = pixel_map_median(map, middle);
        }
        if (!isnan(value))
            FV_TRY(fv_object_set_attribute(
                object, FV_OPTIONS(fv_attribute, .name = conversion->settings->attribute,
                                   .class_id = -1, .value = value)));
    }
    return FV_OK;
}

/* Where the result goes: the part of the current image that it replaces, and its own size. */
struct layout {
    fv_transform from_source; /* to the current image */
    fv_rect covered, size;
};

static fv_status lay_out(const struct conversion *conversion, const fv_packet *packet,
                         struct layout *layout)
{
    fv_transform to_source;
    const fv_image *current = fv_packet_image(packet, &to_source);
    if (!fv_transform_invert(&to_source, &layout->from_source))
        return fv_fail(FV_BAD_DATA, "the current image has no area in the source");
    fv_box covered = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    fv_point density = {0, 0};
    for (guint i = 0; i < conversion->maps->len; i++) {
        const struct pixel_map *map = &g_array_index(conversion->maps, struct pixel_map, i);
        if (map->inference->parent)
            continue;
        const fv_transform to_current = fv_transform_chain(&map->to_source, &layout->from_source);
        const fv_box box = fv_transform_box(
            &to_current, (fv_box){0, 0, (float)map->part.width, (float)map->part.height});
        covered = box_union(covered, box);
        density.x = MAX(density.x, map->part.width / (double)(box.x1 - box.x0));
        density.y = MAX(density.y, map->part.height / (double)(box.y1 - box.y0));
    }
    covered =
        density.x > 0 ? box_intersection(covered, box_of_image(current)) : box_of_image(current);
    if (!(box_area(covered) > 0))
        return fv_fail(FV_BAD_DATA, "the model saw none of the current image");
    const double scale = conversion->settings->scale;
    density = scale > 0 ? (fv_point){scale, scale} : density.x > 0 ? density : (fv_point){1, 1};
    const fv_point size = {round((covered.x1 - covered.x0) * density.x),
                           round((covered.y1 - covered.y0) * density.y)};
    if (!(MAX(size.x, size.y) <= FV_MAX_IMAGE_SIDE && size.x * size.y <= FV_MAX_IMAGE_PIXELS))
        return fv_fail(FV_BAD_DATA, "an image of %.0fx%.0f is past the limits; lower 'scale'",
                       size.x, size.y);
    const fv_image_info *info = fv_image_describe(current);
    fv_rect *rect = &layout->covered;
    rect->x = MIN((int32_t)lroundf(covered.x0), info->width - 1);
    rect->y = MIN((int32_t)lroundf(covered.y0), info->height - 1);
    rect->width = MAX((int32_t)lroundf(covered.x1) - rect->x, 1);
    rect->height = MAX((int32_t)lroundf(covered.y1) - rect->y, 1);
    layout->size = (fv_rect){0, 0, MAX((int32_t)size.x, 1), MAX((int32_t)size.y, 1)};
    return FV_OK;
}

/* What shows around crops, and gives its colour to a model that makes only luma. */
static fv_status make_canvas(const struct conversion *conversion, const fv_image *current,
                             const struct layout *layout, fv_image **canvas, fv_pixels *pixels)
{
    if (conversion->is_map) {
        FV_TRY(fv_image_new(&(fv_image_info){.format = FV_GRAY8,
                                             .width = layout->size.width,
                                             .height = layout->size.height},
                            canvas, pixels));
        const fv_plane *plane = &pixels->planes[0];
        for (int32_t y = 0; y < plane->height; y++)
            memset(plane->data + y * plane->stride, 0, (size_t)plane->width);
        return FV_OK;
    }
    const bool adds_color =
        conversion->format == FV_GRAY8 && fv_image_describe(current)->format != FV_GRAY8;
    g_autoptr(fv_image) part = NULL;
    g_autoptr(fv_image) converted = NULL;
    g_autoptr(fv_image) scaled = NULL;
    FV_TRY(fv_image_crop(current, layout->covered, &part, NULL));
    FV_TRY(fv_image_convert(part, adds_color ? FV_RGB : conversion->format, &converted));
    FV_TRY(fv_image_resize(converted,
                           FV_OPTIONS(fv_resize_options, .width = layout->size.width,
                                      .height = layout->size.height,
                                      .method = FV_RESIZE_BICUBIC_ANTIALIAS),
                           &scaled, NULL));
    return fv_image_copy(scaled, canvas, pixels);
}

static fv_status make_patch(const struct conversion *conversion, const struct pixel_map *map,
                            fv_image **patch)
{
    return pixel_map_to_image(map, conversion->format, conversion->gains, conversion->offsets,
                              patch);
}

static fv_status assemble(const struct conversion *conversion, fv_packet *packet)
{
    struct layout layout = {0};
    FV_TRY(lay_out(conversion, packet, &layout));
    g_autoptr(fv_image) canvas = NULL;
    fv_pixels pixels;
    FV_TRY(make_canvas(conversion, fv_packet_image(packet, NULL), &layout, &canvas, &pixels));
    const fv_transform from_current = fv_transform_between(layout.covered, layout.size);
    const fv_transform from_source = fv_transform_chain(&layout.from_source, &from_current);
    for (guint i = 0; i < conversion->maps->len; i++) {
        const struct pixel_map *map = &g_array_index(conversion->maps, struct pixel_map, i);
        const fv_transform to_canvas = fv_transform_chain(&map->to_source, &from_source);
        g_autoptr(fv_image) patch = NULL;
        FV_TRY(make_patch(conversion, map, &patch));
        FV_TRY(
            mosaic_paste(&pixels.planes[0], fv_image_describe(canvas)->format, patch, &to_canvas));
    }
    const fv_transform to_current = fv_transform_between(layout.size, layout.covered);
    fv_packet_set_image(packet, g_steal_pointer(&canvas), &to_current);
    return FV_OK;
}

/* Where the one output is all of the result, as it is. */
static fv_status show_alone(const struct conversion *conversion, fv_packet *packet)
{
    const struct pixel_map *map = (const struct pixel_map *)conversion->maps->data;
    if (fv_packet_source_image(packet))
        FV_TRY(fv_packet_restore_image(packet, NULL));
    fv_image *image;
    FV_TRY(make_patch(conversion, map, &image));
    fv_packet_set_image(packet, image, &map->to_source);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct to_image *self = state;
    g_autoptr(GArray) maps = g_array_new(FALSE, FALSE, sizeof(struct pixel_map));
    g_array_set_clear_func(maps, release_map);
    struct conversion conversion = {.settings = self, .maps = maps, .format = FV_RGB};
    FV_TRY(use_up_undecoded(node, packet, &conversion, collect));
    const fv_image *current = fv_packet_image(packet, NULL);
    /* A frame with no crops keeps the size of the others. */
    if (maps->len == 0)
        return current && self->scale > 0 ? assemble(&conversion, packet) : FV_OK;
    choose_levels(&conversion);
    if (self->attribute)
        FV_TRY(measure_objects(&conversion, packet));
    const bool needs_color = conversion.format == FV_GRAY8 && !conversion.is_map && current &&
                             fv_image_describe(current)->format != FV_GRAY8;
    const bool alone = maps->len == 1 && !((struct pixel_map *)maps->data)->inference->parent &&
                       self->scale == 0 && !needs_color;
    return alone || !current ? show_alone(&conversion, packet) : assemble(&conversion, packet);
}

/* The sample's picture runs from 0 to 1, which logits do not; and probabilities add up to 1. */
static bool looks_like_picture(const struct pixel_map *map)
{
    double least = INFINITY, most = -INFINITY, sum = 0;
    pixel_map_extend_range(map, &least, &most);
    for (int32_t channel = 0; channel < map->channels; channel++)
        sum += pixel_map_at(map, 0, 0, channel);
    return least > -0.5 && most > 0.5 && most < 1.5 && fabs(sum - 1) > 0.01;
}

static void guess(const fv_model_sample *sample, fv_guesses *guesses)
{
    const fv_inference *inference = sample->inference;
    const fv_tensor *output = inference->tensors;
    struct pixel_map map;
    if (!pixel_map_of(inference, output, &map))
        return;
    const int64_t *fed = sample->image->shape;
    const bool any_size = fed[2] < 0, grey = fed[1] == 1 || fed[3] == 1;
    if (map.channels == 1 && output->name && strstr(output->name, "depth"))
        fv_guesses_add(guesses,
                       FV_OPTIONS(fv_guess, .family = "depth estimation", .evidence = FV_BY_NAMES,
                                  .normalization = FV_IMAGENET_RGB,
                                  .fit = "fit: stretch, method: bicubic"));
    else if ((map.channels == 1) == grey && looks_like_picture(&map))
        fv_guesses_add(guesses,
                       FV_OPTIONS(fv_guess,
                                  .family = map.part.width > inference->input_width
                                                ? "super-resolution"
                                                : "a model from image to image",
                                  .evidence = FV_BY_LAYOUT, .normalization = FV_UNIT_RANGE,
                                  .fit = any_size ? "fit: native" : "fit: letterbox", .width = -1));
}

FV_PLUGIN(.name = "to_image",
          .help = "Make a model's output the current image, for super-resolution, low light or "
                  "depth",
          .needs = FV_TENSORS | FV_UNDECODED, .makes = FV_IMAGE,
          .flags = FV_PARALLEL | FV_STATELESS | FV_GUESSES_INPUT,
          .state_size = sizeof(struct to_image), .properties = FV_LIST(properties), .check = check,
          .process = process, .guess = guess);
