#include <fovea/plugin.h>

#include <math.h>

static fv_status add_objects(fv_packet *packet)
{
    fv_object *car = fv_packet_add_object(packet, "car");
    car->class_id = 2;
    car->score = 0.75f;
    car->box = (fv_box){1, 2, 31, 42};
    car->track = 5000000000;
    car->predicted = true;
    fv_object_set_keypoints(car, (fv_keypoint[]){{3, 4, 0.5f}, {5, 6, NAN}}, 2);
    FV_TRY(fv_object_set_attribute(car, FV_OPTIONS(fv_attribute, .name = "colour", .label = "grün",
                                                   .class_id = 0, .score = 0.25f)));
    FV_TRY(fv_object_set_attribute(car, FV_OPTIONS(fv_attribute, .name = "speed", .value = 12.5)));

    const uint32_t parent = car->id;
    fv_object *plate = fv_packet_add_object(packet, "plate");
    plate->parent = parent;
    plate->class_id = -1;
    plate->box = (fv_box){10, 30, 20, 35};
    return FV_OK;
}

static fv_status add_class_map(fv_packet *packet)
{
    static uint8_t classes[] = {0, 1, 1, 99, 1, 0, 1, 99};
    fv_image *image;
    FV_TRY(fv_image_wrap(&(fv_image_info){.format = FV_GRAY8, .width = 3, .height = 2},
                         (uint8_t *[]){classes}, (ptrdiff_t[]){4}, NULL, NULL, &image));
    const fv_transform to_source =
        fv_transform_between((fv_rect){0, 0, 3, 2}, (fv_rect){4, 8, 60, 20});
    const fv_status status = fv_packet_set_class_map(
        packet, FV_OPTIONS(fv_class_map, .image = image, .to_source = to_source,
                           .labels = FV_CHOICES("sky", "road"), .label_count = 2));
    fv_image_unref(image);
    return status;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    (void)state;
    FV_TRY(add_objects(packet));
    FV_TRY(add_class_map(packet));
    FV_TRY(fv_packet_add_class(packet, FV_OPTIONS(fv_attribute, .name = "scene", .label = "street",
                                                  .class_id = 7, .score = 0.5f)));
    FV_TRY(fv_packet_add_shape(packet,
                               FV_OPTIONS(fv_shape, .kind = FV_SHAPE_POLYGON,
                                          .points = (fv_point[]){{0, 0}, {9, 0}, {0, 8.5}},
                                          .point_count = 3, .caption = "yard", .active = true)));
    return fv_packet_add_event(packet,
                               FV_OPTIONS(fv_event, .type = "enter", .name = "gate", .track = 9,
                                          .label = "car", .data = "{\"count\": 3}"));
}

FV_PLUGIN(.name = "furnish", .help = "Give each frame one of everything that a result can hold",
          .makes = FV_OBJECTS | FV_EVENTS, .process = process);
