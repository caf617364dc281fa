/* Sources and sinks, and the elements that make bytes for the sinks. */
#include "base/url.h"
#include "mxvision/side_files.h"
#include "mxvision/translation.h"

#include <string.h>

MX_TRANSLATOR(mx_appsrc)
{
    struct mx_step *step = fv_item_at(self->steps, 0);
    return mx_product(self, element, MX_SENT,
                      step ? step : mx_add_step(self, element->name, "input", NULL));
}

MX_TRANSLATOR(mx_rtspsrc)
{
    const fv_value *address = mx_get(element->props, "rtspUrl");
    if (!address)
        return mx_refuse(element, NULL, "has no rtspUrl; give it the camera's URL");
    self->channel = mx_whole(element->props, "channelId", 0, 0, INT32_MAX);
    struct mx_step *step = mx_add_step(self, element->name, "decode", NULL);
    mx_put(self->arena, step->settings, "uri",
           fv_is_url(address->text) || fv_is_mistyped_url(address->text, NULL)
               ? mx_text(self->arena, address, address->text)
               : mx_absolute(self, address));
    const double timeout = mx_number(element->props, "timeout", 0, 0, 1e19) / 1e6;
    if (timeout >= 0.1)
        mx_put_number(self->arena, step->settings, "timeout", MIN(timeout, 3600));
    else if (timeout > 0)
        fv_report_warning(self->report, mx_get(element->props, "timeout")->place,
                          "timeout counts microseconds, and no camera is so quick; Fovea's own "
                          "holds instead");
    return mx_product(self, element, MX_VIDEO, step);
}

static struct mx_datum *new_bytes(struct mx_translation *self, const struct mx_element *element,
                                  const char *plugin, size_t most_parts)
{
    struct mx_datum *datum = mx_product(self, element, MX_BYTES, self->steps->pdata[0]);
    datum->gate = NULL;
    datum->bytes =
        (struct mx_bytes){plugin, mx_new(self->arena, FV_VALUE_MAP, element->name),
                          FV_ARENA_NEW(self->arena, const struct mx_datum *, most_parts), 0};
    return datum;
}

static bool is_covered(const struct mx_bytes *bytes, const struct mx_datum *part)
{
    for (size_t i = 0; i < bytes->part_count; i++) {
        for (const struct mx_datum *held = bytes->parts[i]->covers; held; held = held->covers) {
            if (held->step == part->step && held->kind == part->kind)
                return true;
        }
    }
    return false;
}

/* The step that gives a sink its datum, or NULL after an error. */
static struct mx_step *deliver(struct mx_translation *self, const struct mx_datum *datum,
                               const struct mx_gate *gate)
{
    if (datum->kind == MX_BROKEN)
        return NULL;
    if (datum->kind != MX_BYTES)
        return datum->kind == MX_IMAGE ? mx_make_image(self, datum, gate)
                                       : mx_step_of(self, datum, gate);
    const struct mx_bytes *bytes = &datum->bytes;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (size_t i = 0; i < bytes->part_count; i++) {
        const struct mx_datum *part = bytes->parts[i];
        if (is_covered(bytes, part))
            continue;
        struct mx_step *input = deliver(self, part, gate);
        if (!input)
            return NULL;
        /* A join takes its first input's image. */
        g_ptr_array_insert(inputs, part->kind == MX_IMAGE ? 0 : -1, input);
    }
    struct mx_step *step =
        mx_add_step(self, datum->name, bytes->plugin,
                    inputs->len ? inputs->pdata[0] : mx_step_of(self, datum, gate));
    for (guint i = 1; i < inputs->len; i++)
        mx_add_input(self, step, inputs->pdata[i]);
    step->settings = bytes->settings;
    return step;
}

MX_TRANSLATOR(mx_appsink)
{
    if (mx_flag(element->props, "drop", false))
        return mx_refuse(element, "drop", "cannot drop results; remove 'drop'");
    size_t sinks = 0;
    for (guint i = 0; i < self->elements->len; i++)
        sinks += ((const struct mx_element *)self->elements->pdata[i])->factory == element->factory;
    const struct mx_datum *datum = mx_arriving(element, 0);
    struct mx_step *step = deliver(self, datum, element->gate);
    if (!step)
        return NULL;
    /* A stream has one output, where several sinks' payloads are told apart by their names. */
    if (sinks > 1) {
        if (datum->kind != MX_BYTES)
            step = mx_add_step(self, element->name, "mxvision_json", step);
        step->name = element->name;
        step->named = true;
    }
    g_ptr_array_add(self->results, step);
    return NULL;
}

void mx_add_output(struct mx_translation *self, const fv_value *origin)
{
    struct mx_step *output = self->results->len ? mx_add_step(self, origin, "output", NULL) : NULL;
    for (guint i = 0; i < self->results->len; i++)
        mx_add_input(self, output, self->results->pdata[i]);
}

static void write_to(struct mx_translation *self, const struct mx_element *element,
                     const struct mx_datum *bytes, const fv_value *location)
{
    struct mx_step *input = deliver(self, bytes, element->gate);
    if (input)
        mx_put(self->arena, mx_add_step(self, element->name, "write_payload", input)->settings,
               "path", mx_absolute(self, location));
}

MX_TRANSLATOR(mx_filesink)
{
    const fv_value *location = mx_get(element->props, "location");
    if (!location)
        return mx_refuse(element, NULL, "has no location; name the file to write");
    if (mx_flag(element->props, "append", false))
        return mx_refuse(element, "append", "cannot append to an old file; remove 'append'");
    if (mx_expect(element, mx_arriving(element, 0), MX_BYTES))
        write_to(self, element, mx_arriving(element, 0), location);
    return NULL;
}

static bool lists(const fv_value *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i]->text, text) == 0)
            return true;
    }
    return false;
}

/* Those of the property, or with none those of every result but images. */
static const fv_value *keys_of(struct mx_translation *self, const struct mx_element *element,
                               const char *property)
{
    const fv_value *given = mx_split(self->arena, mx_get(element->props, property), ",");
    if (given->count)
        return given;
    fv_value *keys = mx_new(self->arena, FV_VALUE_LIST, element->name);
    g_autoptr(GPtrArray) upstream = mx_upstream(element);
    for (guint i = upstream->len; i-- > 0;) {
        const struct mx_element *maker = upstream->pdata[i];
        const struct mx_datum *datum = maker->outputs[0];
        if (datum && datum->name == maker->name && datum->kind != MX_IMAGE && mx_record_of(datum))
            mx_append(self->arena, keys, maker->name);
    }
    return keys;
}

/* Adds the parts that the keys stand for, and gives a map from those keys to their records. */
static const fv_value *gather(struct mx_translation *self, const struct mx_element *element,
                              const fv_value *keys, struct mx_bytes *bytes)
{
    const fv_value *unwanted =
        mx_split(self->arena, mx_get(element->props, "filterMetaDataKeys"), ",");
    fv_value *records = mx_new(self->arena, FV_VALUE_MAP, element->name);
    for (size_t i = 0; i < keys->count; i++) {
        const char *key = keys->items[i]->text;
        const struct mx_datum *part = mx_find(element, key);
        if (lists(unwanted, key) || (part && part->kind == MX_BROKEN))
            continue;
        if (strcmp(key, "ReservedFrameInfo") == 0) {
            mx_put_text(self->arena, records, key, "frame");
            mx_put_number(self->arena, bytes->settings, "channel", self->channel);
        } else if (part && mx_record_of(part)) {
            mx_put_text(self->arena, records, key, mx_record_of(part));
            bytes->parts[bytes->part_count++] = part;
        } else {
            fv_report_warning(self->report, keys->items[i]->place,
                              "nothing before '%s' makes a record '%s', so it is left out; correct "
                              "the key",
                              element->name->text, key);
        }
    }
    /* What is not asked for is still worked out, and its failures are still told. */
    if (bytes->part_count == 0 && records->count == 0 && mx_record_of(mx_arriving(element, 0)))
        bytes->parts[bytes->part_count++] = mx_arriving(element, 0);
    return records;
}

static const fv_value *distinct_items(fv_arena *arena, const fv_value *map)
{
    fv_value *list = mx_new(arena, FV_VALUE_LIST, map);
    for (size_t i = 0; i < map->count; i++) {
        if (!lists(list, map->items[i]->text))
            mx_append(arena, list, map->items[i]);
    }
    return list;
}

MX_TRANSLATOR(mx_serialize)
{
    mx_choice(element->props, "eraseHeaderVecFlag", FV_CHOICES("1"));
    const fv_value *keys = keys_of(self, element, "outputDataKeys");
    struct mx_datum *datum = new_bytes(self, element, "mxvision_json", keys->count + 1);
    mx_put(self->arena, datum->bytes.settings, "records",
           distinct_items(self->arena, gather(self, element, keys, &datum->bytes)));
    return datum;
}

MX_TRANSLATOR(mx_dump)
{
    const fv_value *keys = keys_of(self, element, "requiredMetaDataKeys");
    struct mx_datum *datum = new_bytes(self, element, "mxvision_json", keys->count + 1);
    const fv_value *records = gather(self, element, keys, &datum->bytes);
    if (distinct_items(self->arena, records)->count != records->count)
        return mx_refuse(
            element, "requiredMetaDataKeys",
            "cannot tell two results of one kind apart; name one in requiredMetaDataKeys");
    mx_put(self->arena, datum->bytes.settings, "dump", records);
    if (!mx_flag(element->props, "dumpMemoryData", true))
        mx_put_text(self->arena, datum->bytes.settings, "data", "false");
    const fv_value *location = mx_get(element->props, "location");
    if (!location)
        return datum;
    write_to(self, element, datum, location);
    return mx_arriving(element, 0);
}

static struct mx_datum *encode(struct mx_translation *self, const struct mx_element *element,
                               const char *format)
{
    struct mx_datum *datum = new_bytes(self, element, "encode", 1);
    datum->bytes.parts[datum->bytes.part_count++] =
        mx_as_image(self, element, mx_read(element, mx_source_key(element), 0));
    mx_put_text(self->arena, datum->bytes.settings, "format", format);
    return datum;
}

MX_TRANSLATOR(mx_imageencoder)
{
    struct mx_datum *datum = encode(self, element, "jpeg");
    mx_put_number(self->arena, datum->bytes.settings, "quality",
                  mx_whole(element->props, "encodeLevel", 100, 1, 100));
    return datum;
}

MX_TRANSLATOR(mx_videoencoder)
{
    mx_choice(element->props, "outputFormat", FV_CHOICES("H264"));
    struct mx_datum *datum = encode(self, element, "h264");
    mx_put_number(self->arena, datum->bytes.settings, "key_interval",
                  mx_number(element->props, "iFrameInterval", 30, 1, 2048) /
                      mx_number(element->props, "srcRate", 30, 1, 240));
    const fv_value *rate = mx_get(element->props, "maxBitRate");
    if (rate)
        fv_report_warning(self->report, rate->place,
                          "Fovea holds the quality steady, and not maxBitRate; change it with "
                          "--set encode.quality=...");
    return datum;
}
