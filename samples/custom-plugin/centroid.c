
/* A result of the plugin's own type: where the light in each object's box has its centre. */
#include <fovea/plugin.h>

static void transform(void *value, const fv_transform *map)
{
    *(fv_point *)value = fv_transform_point(map, *(fv_point *)value);
}

static void write_json(const void *value, fv_json *parent, const char *key)
{
    fv_json *pair = fv_json_add_array(parent, key);
    fv_json_add_number(pair, NULL, ((const fv_point *)value)->x, 1);
    fv_json_add_number(pair, NULL, ((const fv_point *)value)->y, 1);
}

static void draw(const void *value, fv_display_list *list)
{
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_DOTS, .points = value,
                                         .point_count = 1, .color = 0xff00ffff, .width = 5));
}

static const fv_meta_type *const centroid =
    FV_OPTIONS(fv_meta_type, .name = "centroid", .size = sizeof(fv_point), .transform = transform,
               .write_json = write_json, .draw = draw);

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node, (void)state;
    fv_transform to_source, to_image;
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(fv_packet_image(packet, &to_source), &pixels));
    if (!fv_transform_invert(&to_source, &to_image))
        return FV_OK;
    const fv_plane *plane = &pixels.planes[0];
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        const fv_box box = fv_transform_box(&to_image, object->box);
        double light = 0, across = 0, down = 0;
        for (int y = box.y0 > 0 ? (int)box.y0 : 0; y < plane->height && (float)y < box.y1; y++) {
            for (int x = box.x0 > 0 ? (int)box.x0 : 0; x < plane->width && (float)x < box.x1; x++) {
                const double value = plane->data[y * plane->stride + x * plane->channels];
                light += value, across += value * (x + 0.5), down += value * (y + 0.5);
            }
        }
        /* In the current image's pixels; core takes it back to the source image. */
        if (light > 0)
            FV_TRY(fv_object_add_meta(object, centroid, &(fv_point){across / light, down / light},
                                      &to_source));
    }
    return FV_OK;
}

FV_PLUGIN(.name = "centroid", .help = "Give each object the centre of the light in its box",
          .needs = FV_IMAGE | FV_OBJECTS, .flags = FV_PARALLEL | FV_STATELESS, .process = process);
