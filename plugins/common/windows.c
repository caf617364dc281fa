#include "common/windows.h"

#include "common/boxes.h"

#include <string.h>

/* In the model's pixels: a detector ends the box of a cut object about this short of the edge. */
static const float edge_slack = 4;

static void transform(void *value, const fv_transform *map)
{
    struct window *window = value;
    const fv_box box = fv_transform_box(map, window->box);
    window->scale *= (window->box.x1 - window->box.x0 + window->box.y1 - window->box.y0) /
                     (box.x1 - box.x0 + box.y1 - box.y0);
    window->box = box;
    window->frame = fv_transform_box(map, window->frame);
}

static void write_json(const void *value, fv_json *parent, const char *key)
{
    const struct window *window = value;
    const float sides[] = {window->box.x0, window->box.y0, window->box.x1, window->box.y1};
    fv_json *object = fv_json_add_object(parent, key);
    fv_json *box = fv_json_add_array(object, "box");
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        fv_json_add_number(box, NULL, sides[i], 1);
    fv_json_add_number(object, "scale", window->scale, 3);
}

const fv_meta_type window_type = {.struct_size = sizeof(fv_meta_type),
                                  .name = "windows",
                                  .size = sizeof(struct window),
                                  .many = true,
                                  .transform = transform,
                                  .write_json = write_json};

struct attended {
    const char *step;
    fv_texts labels;
};

static const fv_meta_type attended_type = {.struct_size = sizeof(fv_meta_type),
                                           .name = "fovea.attended",
                                           .size = sizeof(struct attended),
                                           .many = true};

fv_status mark_attended(fv_packet *packet, const char *step, fv_texts labels)
{
    return fv_packet_add_meta(packet, &attended_type, &(struct attended){step, labels}, NULL);
}

bool is_attended(const fv_packet *packet)
{
    return fv_packet_meta(packet, &attended_type, 0) != NULL;
}

const struct window *window_of(const fv_packet *packet, const fv_inference *inference)
{
    const struct window *window;
    for (size_t i = 0; (window = packet_window(packet, i)); i++) {
        if (g_strcmp0(window->step, inference->step) == 0 &&
            window->content.x0 == inference->content.x0 &&
            window->content.y0 == inference->content.y0)
            break;
    }
    return window;
}

bool window_shows_all_of(const struct window *window, fv_box box)
{
    const fv_box view = window->box, frame = window->frame;
    const float slack = edge_slack / window->scale;
    return (box.x0 >= view.x0 + slack || view.x0 < frame.x0 + slack) &&
           (box.y0 >= view.y0 + slack || view.y0 < frame.y0 + slack) &&
           (box.x1 <= view.x1 - slack || view.x1 > frame.x1 - slack) &&
           (box.y1 <= view.y1 - slack || view.y1 > frame.y1 - slack);
}

static const fv_meta_type plain_type = {.struct_size = sizeof(fv_meta_type),
                                        .name = "fovea.plain_detector",
                                        .size = sizeof(fv_texts),
                                        .many = true};

fv_status mark_plain_detector(fv_packet *packet, fv_texts labels)
{
    return fv_packet_add_meta(packet, &plain_type, &labels, NULL);
}

bool has_plain_detector(const fv_packet *packet, const char *label)
{
    const fv_texts *labels;
    for (size_t i = 0; (labels = fv_packet_meta(packet, &plain_type, i)); i++) {
        if (!label || fv_labels_include(*labels, label))
            return true;
    }
    return false;
}

/* Of that step, or of any if it is NULL. */
static bool is_in_window(const fv_packet *packet, const char *step, fv_box box)
{
    const struct window *window;
    for (size_t i = 0; (window = packet_window(packet, i)); i++) {
        if (window_shows_all_of(window, box) && (!step || strcmp(window->step, step) == 0))
            return true;
    }
    return false;
}

bool was_in_view(const fv_packet *packet, const char *label, fv_box box)
{
    bool is_followed = false;
    const struct attended *attended;
    for (size_t i = 0; (attended = fv_packet_meta(packet, &attended_type, i)); i++) {
        if (!fv_labels_include(attended->labels, label))
            continue;
        if (is_in_window(packet, attended->step, box))
            return true;
        is_followed = true;
    }
    /* A label that no detector knows is one that a later step gave. */
    return !is_followed && (!is_attended(packet) || has_plain_detector(packet, label) ||
                            is_in_window(packet, NULL, box));
}

void windows_draw(const fv_packet *packet, fv_display_list *list)
{
    const struct window *window;
    for (size_t i = 0; (window = packet_window(packet, i)); i++) {
        const fv_point corners[] = {{window->box.x0, window->box.y0},
                                    {window->box.x1, window->box.y1}};
        fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_BOX, .points = corners,
                                             .point_count = 2, .color = 0xffffffff,
                                             .fill = 0x28ffffff, .width = 0.5F));
    }
}
