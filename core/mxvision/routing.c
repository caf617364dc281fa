/* The elements that pass on frames or objects, or some of them, and those that draw objects. */
#include "mxvision/translation.h"

#include <string.h>

#define USUAL_FRAME_RATE 25.0

MX_TRANSLATOR(mx_pass)
{
    const fv_value *leaky = mx_get(element->props, "leaky");
    if (leaky && strcmp(leaky->text, "0") != 0 && strcmp(leaky->text, "no") != 0)
        fv_report_warning(self->report, leaky->place,
                          "no queue is leaky in Fovea; a camera drops its oldest frames instead");
    return mx_arriving(element, 0);
}

static void add_gate(struct mx_translation *self, struct mx_element *element, const char *property)
{
    const int32_t skipped = mx_whole(element->props, property, 0, 0, 100);
    if (!skipped)
        return;
    struct mx_gate *gate = FV_ARENA_NEW(self->arena, struct mx_gate, 1);
    *gate = (struct mx_gate){element->gate, element->name, skipped,
                             element->gate ? element->gate->depth + 1 : 1};
    element->gate = gate;
}

MX_TRANSLATOR(mx_skipframe)
{
    add_gate(self, element, "frameNum");
    return mx_read(element, mx_source_key(element), 0);
}

MX_TRANSLATOR(mx_videodecoder)
{
    const struct mx_datum *video = mx_arriving(element, 0);
    if (video->kind == MX_SENT)
        return mx_refuse(element, NULL,
                         "cannot decode video that the application sends; put an "
                         "mxpi_rtspsrc before it, whose rtspUrl may be a file");
    if (!mx_expect(element, video, MX_VIDEO))
        return mx_broken();
    add_gate(self, element, "skipFrame");
    struct mx_datum *image = mx_derive(self, element, video);
    image->kind = MX_IMAGE;
    image->image.edits[0] =
        (struct mx_edit){MX_STRETCH, element->name,
                         .width = mx_whole(element->props, "vdecResizeWidth", 0, 0, MX_MAX_SIDE),
                         .height = mx_whole(element->props, "vdecResizeHeight", 0, 0, MX_MAX_SIDE)};
    image->image.edit_count = image->image.edits[0].width && image->image.edits[0].height;
    return image;
}

/* Each source has a native stream of its own, in which just one of the ports has frames. */
MX_TRANSLATOR(mx_merge)
{
    const fv_value *keys = mx_split(self->arena, mx_source_key(element), ",");
    const struct mx_datum *datum = NULL;
    for (size_t port = 0; port < element->input_count; port++) {
        if (!mx_arriving(element, port))
            continue;
        if (datum)
            return mx_refuse(element, NULL,
                             "would pass each frame on twice; end each branch in an "
                             "appsink of its own");
        datum = mx_read(element, port < keys->count ? keys->items[port] : NULL, port);
    }
    return datum;
}

static struct mx_datum *pick_from(struct mx_translation *self, const struct mx_element *element,
                                  const struct mx_datum *objects)
{
    struct mx_datum *chosen = mx_derive(self, element, objects);
    chosen->step =
        mx_add_step(self, element->name, "pick", mx_step_of(self, objects, element->gate));
    chosen->gate = element->gate;
    if (objects->crops)
        mx_put_text(self->arena, chosen->step->settings, "children", "true");
    return chosen;
}

MX_TRANSLATOR(mx_distributor)
{
    const struct mx_datum *datum = mx_read(element, mx_source_key(element), 0);
    const fv_value *classes = mx_get(element->props, "classIds");
    const fv_value *channels = mx_get(element->props, "channelIds");
    const fv_value *ports = mx_split(self->arena, classes ? classes : channels, ",");
    if (!classes == !channels || ports->count != element->output_count)
        return mx_refuse(
            element, classes ? "classIds" : "channelIds",
            "needs either classIds or channelIds, with a list for each of its %zu outputs",
            element->output_count);
    if (classes && !mx_expect(element, datum, MX_OBJECTS))
        return mx_broken();
    for (size_t port = 0; port < ports->count; port++) {
        const fv_value *ids = mx_split(self->arena, ports->items[port], "|");
        if (classes) {
            element->outputs[port] = pick_from(self, element, datum);
            mx_put(self->arena, element->outputs[port]->step->settings, "classes", ids);
        }
        for (size_t i = 0; channels && i < ids->count; i++) {
            fv_value *one = mx_new(self->arena, FV_VALUE_MAP, channels);
            mx_put(self->arena, one, "a channel", ids->items[i]);
            if (mx_whole((struct mx_settings){self->report, one}, "a channel", -1, 0, INT32_MAX) ==
                self->channel)
                element->outputs[port] = datum;
        }
    }
    return NULL;
}

MX_TRANSLATOR(mx_selector)
{
    static const char *const limits[][2] = {{"ConfThresh", "min_score"},
                                            {"MinArea", "min_area"},
                                            {"MaxArea", "max_area"},
                                            {"TopN", "largest"},
                                            {"BottomN", "smallest"}};
    const struct mx_datum *objects = mx_read(element, mx_source_key(element), 0);
    const struct mx_settings filter = {self->report,
                                       fv_value_get(element->props.map, "FirstDetectionFilter")};
    if (!filter.map || filter.map->kind != FV_VALUE_MAP)
        return mx_refuse(element, "FirstDetectionFilter",
                         "needs an object as FirstDetectionFilter");
    if (!mx_expect(element, objects, MX_OBJECTS))
        return mx_broken();
    mx_choice(filter, "Type", FV_CHOICES("Area"));
    g_autoptr(GPtrArray) known = fv_words(FV_CHOICES("Type"));
    const struct mx_datum *chosen = pick_from(self, element, objects);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_ptr_array_add(known, (char *)limits[i][0]);
        if (mx_number(filter, limits[i][0], 0, 0, INT32_MAX) > 0)
            mx_put(self->arena, chosen->step->settings, limits[i][1], mx_get(filter, limits[i][0]));
    }
    fv_value_check_keys(self->report, filter.map, known, "FirstDetectionFilter", "key");
    return chosen;
}

MX_TRANSLATOR(mx_tracker)
{
    const fv_value *key = mx_get(element->props, "dataSourceDetection");
    const fv_value *features = mx_get(element->props, "dataSourceFeature");
    if (element->input_count > 1 || (features && strcmp(features->text, "auto") != 0))
        return mx_refuse(element, "dataSourceFeature",
                         "cannot use features, since Fovea tracks by motion; remove "
                         "dataSourceFeature and its link");
    const struct mx_datum *objects = mx_read(element, key ? key : mx_source_key(element), 0);
    if (!mx_expect(element, objects, MX_OBJECTS))
        return mx_broken();
    struct mx_step *step =
        mx_add_step(self, element->name, "track", mx_step_of(self, objects, element->gate));
    double frames = mx_number(element->props, "lostThreshold", 5, 0, 1000);
    for (const struct mx_gate *gate = element->gate; gate; gate = gate->previous)
        frames *= gate->skipped + 1;
    mx_put_number(self->arena, step->settings, "min_score", 0);
    if (mx_get(element->props, "trackThreshold"))
        mx_put_number(self->arena, step->settings, "min_iou",
                      mx_number(element->props, "trackThreshold", 0, 0, 1));
    mx_put_number(self->arena, step->settings, "max_age", MIN(frames / USUAL_FRAME_RATE, 300));
    mx_put_text(self->arena, step->settings, "keep", "all");
    mx_put_text(self->arena, step->settings, "smooth", "false");
    struct mx_datum *tracks = mx_product(self, element, MX_TRACKS, step);
    tracks->covers = objects;
    return tracks;
}

MX_TRANSLATOR(mx_osd_instances)
{
    static const char *const styles[] = {"colorMap",      "fontFace",     "fontScale",
                                         "fontThickness", "fontLineType", "rectThickness",
                                         "rectLineType"};
    const struct mx_datum *objects = mx_read(element, mx_source_key(element), 0);
    if (!mx_expect(element, objects, MX_OBJECTS))
        return mx_broken();
    g_autoptr(GString) given = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(styles); i++) {
        if (mx_get(element->props, styles[i]))
            g_string_append_printf(given, "%s%s", given->len ? ", " : "", styles[i]);
    }
    if (given->len)
        fv_report_warning(self->report, element->name->place,
                          "Fovea draws in its own colours and font, and not by %s", given->str);
    struct mx_datum *drawing = mx_derive(self, element, objects);
    drawing->kind = MX_DRAWING;
    drawing->bytes.settings = mx_new(self->arena, FV_VALUE_MAP, element->name);
    if (!mx_flag(element->props, "createText", true))
        mx_put_text(self->arena, drawing->bytes.settings, "captions", "false");
    return drawing;
}

/* Objects are in the source image's pixels, so they are drawn before the image's edits. */
MX_TRANSLATOR(mx_osd)
{
    const struct mx_datum *image =
        mx_as_image(self, element, mx_read(element, mx_get(element->props, "dataSourceImage"), 0));
    const struct mx_datum *drawing =
        mx_read(element, mx_get(element->props, "dataSourceOsd"), element->input_count - 1);
    if (!mx_expect(element, drawing, MX_DRAWING) || image->kind == MX_BROKEN)
        return mx_broken();
    if (image->crops)
        return mx_refuse(element, "dataSourceImage", "cannot draw on crops; give it the frame");
    struct mx_step *objects = mx_step_of(self, drawing, element->gate);
    struct mx_datum *drawn = mx_derive(self, element, image);
    drawn->step = mx_add_step(self, element->name, "draw", objects);
    drawn->step->settings = drawing->bytes.settings;
    drawn->gate = element->gate;
    /* What an earlier one drew is drawn again. */
    if (strcmp(image->step->plugin, "draw") == 0)
        mx_add_input(self, drawn->step, image->step);
    return drawn;
}
