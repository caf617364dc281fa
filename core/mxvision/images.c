/* The elements that work on images. Each only notes its edit. */
#include "mxvision/translation.h"

#include <math.h>
#include <string.h>

enum resize_type {
    STRETCH,
    FIT,
    LONG_SIDE,
    SHORT_SIDE,
    ONLY_PADDING,
};

enum padding {
    NO_PADDING,
    RIGHT_DOWN,
    AROUND,
};

const struct mx_datum *mx_as_image(struct mx_translation *self, const struct mx_element *element,
                                   const struct mx_datum *datum)
{
    if (datum->kind != MX_SENT)
        return mx_expect(element, datum, MX_IMAGE) ? datum : mx_broken();
    struct mx_step *source = datum->step;
    if (source->named && source->name != datum->name)
        return mx_refuse(element, NULL,
                         "takes a second picture for each frame, and a frame has "
                         "one; send them as tensors");
    source->name = datum->name;
    source->named = true;
    struct mx_datum *image = mx_derive(self, element, datum);
    image->kind = MX_IMAGE;
    image->image.color = MX_BGR;
    return image;
}

bool mx_claim_tensors(struct mx_translation *self, const struct mx_element *element,
                      const fv_value *names)
{
    const struct mx_step *source = self->steps->pdata[0];
    const fv_value *earlier = fv_value_get(source->settings, "tensors");
    bool same = !earlier || earlier->count == names->count;
    for (size_t i = 0; earlier && same && i < names->count; i++)
        same = strcmp(earlier->items[i]->text, names->items[i]->text) == 0;
    if (same)
        mx_put(self->arena, source->settings, "tensors", names);
    else
        mx_refuse(element, NULL,
                  "takes other tensors from the application than an earlier "
                  "element does; give it a stream of its own");
    return same;
}

static const struct mx_datum *source_image(struct mx_translation *self,
                                           const struct mx_element *element)
{
    return mx_as_image(self, element, mx_read(element, mx_source_key(element), 0));
}

static bool uses_opencv(struct mx_settings props)
{
    const char *key = mx_get(props, "handleMethod") ? "handleMethod" : "cvProcessor";
    return mx_choice(props, key, FV_CHOICES("ascend", "opencv")) == 1;
}

MX_TRANSLATOR(mx_imagedecoder)
{
    const struct mx_datum *sent = mx_arriving(element, 0);
    if (!mx_expect(element, sent, MX_SENT))
        return mx_broken();
    const struct mx_settings props = element->props;
    const bool rgb = mx_choice(props, "outputDataFormat", FV_CHOICES("BGR", "RGB"));
    const bool bitmap =
        mx_choice(props, "imageFormat", FV_CHOICES("jpg", "jpeg", "png", "bmp")) == 3;
    mx_choice(props, "dataType", FV_CHOICES("uint8", "float32"));
    struct mx_datum *image = mx_derive(self, element, mx_as_image(self, element, sent));
    image->image.color = uses_opencv(props) || bitmap                ? (rgb ? MX_RGB : MX_BGR)
                         : mx_flag(props, "formatAdaptation", false) ? MX_BGR
                                                                     : MX_YUV;
    return image;
}

static const struct mx_datum *with_edit(struct mx_translation *self,
                                        const struct mx_element *element,
                                        const struct mx_datum *image, struct mx_edit edit)
{
    if (image->kind == MX_BROKEN)
        return image;
    /* One place is kept for AIPP's crop. */
    if (image->image.edit_count == MX_MAX_EDITS - 1)
        return mx_refuse(element, NULL, "follows %d other edits of one image; use fewer",
                         MX_MAX_EDITS - 1);
    struct mx_datum *edited = mx_derive(self, element, image);
    edit.name = element->name;
    edited->image.edits[edited->image.edit_count++] = edit;
    return edited;
}

/* As the level before normalising, which is when Fovea pads. */
static void read_pad_color(struct mx_settings props, const struct mx_image *image, double pad[3])
{
    static const char *const keys[] = {"paddingColorR", "paddingColorG", "paddingColorB"};
    for (size_t i = 0; i < 3; i++)
        pad[i] = mx_number(props, keys[i], 0, 0, 255);
    mx_numbers(props, "RGBValue", pad, 3, 0, 255);
    for (size_t i = 0; image->normalised && i < 3; i++)
        pad[i] = CLAMP(round(pad[i] * image->std[i] + image->mean[i]), 0, 255);
}

/* Scaling to a box and then padding to that box is a letterbox. */
static const struct mx_datum *pad(struct mx_translation *self, const struct mx_element *element,
                                  const struct mx_datum *image, struct mx_edit padding)
{
    if (image->kind == MX_BROKEN)
        return image;
    struct mx_datum *padded = mx_derive(self, element, image);
    const size_t count = image->image.edit_count;
    struct mx_edit *last = &padded->image.edits[count ? count - 1 : 0];
    if (!count || last->kind == MX_SHORT_SIDE ||
        last->width != mx_whole(element->props, "paddingWidth", last->width, 1, MX_MAX_SIDE) ||
        last->height != mx_whole(element->props, "paddingHeight", last->height, 1, MX_MAX_SIDE))
        return mx_refuse(element, "paddingType",
                         "pads to another size than the image was scaled to, which Fovea cannot; "
                         "use Resizer_KeepAspectRatio_Fit");
    if (last->kind == MX_LONG_SIDE || (last->kind == MX_FIT && !last->padded)) {
        last->kind = MX_FIT;
        last->padded = true;
        last->centered = padding.centered;
        memcpy(last->pad, padding.pad, sizeof last->pad);
    }
    return padded;
}

static const struct mx_datum *resize(struct mx_translation *self, const struct mx_element *element,
                                     const struct mx_datum *image)
{
    const struct mx_settings props = element->props;
    const enum resize_type type = mx_choice(
        props, "resizeType",
        FV_CHOICES("Resizer_Stretch", "Resizer_KeepAspectRatio_Fit", "Resizer_KeepAspectRatio_Long",
                   "Resizer_KeepAspectRatio_Short", "Resizer_OnlyPadding"));
    const enum padding padding = mx_choice(
        props, "paddingType", FV_CHOICES("Padding_NO", "Padding_RightDown", "Padding_Around"));
    const int32_t interpolation = mx_whole(props, "interpolation", 0, 0, 4);
    const bool opencv = uses_opencv(props);
    struct mx_edit edit = {.kind = type == FIT ? MX_FIT : MX_STRETCH,
                           .width = mx_whole(props, "resizeWidth", 0, 0, MX_MAX_SIDE),
                           .height = mx_whole(props, "resizeHeight", 0, 0, MX_MAX_SIDE),
                           .centered = padding == AROUND,
                           .padded = padding != NO_PADDING || !opencv,
                           .nearest = !opencv && (interpolation == 2 || interpolation == 4)};
    read_pad_color(props, &image->image, edit.pad);
    if (!edit.width != !edit.height)
        return mx_refuse(element, NULL, "has only one of resizeWidth and resizeHeight; give both");
    if (type == LONG_SIDE || type == SHORT_SIDE) {
        edit.kind = type == LONG_SIDE ? MX_LONG_SIDE : MX_SHORT_SIDE;
        edit.width = edit.height = mx_whole(props, "scaleValue", 32, 1, MX_MAX_SIDE);
    }
    if (type != ONLY_PADDING)
        image = with_edit(self, element, image, edit);
    return padding == NO_PADDING || type == FIT ? image : pad(self, element, image, edit);
}

MX_TRANSLATOR(mx_resize)
{
    return resize(self, element, source_image(self, element));
}

MX_TRANSLATOR(mx_center_crop)
{
    if (!mx_get(element->props, "cropWidth") || !mx_get(element->props, "cropHeight"))
        return mx_refuse(element, NULL, "needs a size; give cropWidth and cropHeight");
    return with_edit(
        self, element, source_image(self, element),
        (struct mx_edit){MX_CROP, .width = mx_whole(element->props, "cropWidth", 1, 1, MX_MAX_SIDE),
                         .height = mx_whole(element->props, "cropHeight", 1, 1, MX_MAX_SIDE),
                         .centered = true});
}

MX_TRANSLATOR(mx_normalize)
{
    const struct mx_datum *given = source_image(self, element);
    if (given->image.normalised)
        return mx_refuse(element, NULL, "normalises a second time; do both in one");
    mx_choice(element->props, "processType", FV_CHOICES("1"));
    mx_choice(element->props, "dataType", FV_CHOICES("auto", "FLOAT32"));
    const int32_t format =
        mx_choice(element->props, "format", FV_CHOICES("auto", "BGR888", "RGB888"));
    struct mx_datum *datum = mx_derive(self, element, given);
    struct mx_image *image = &datum->image;
    image->normalised = true;
    image->color = format == 1                             ? MX_BGR
                   : format == 2 || image->color == MX_YUV ? MX_RGB
                                                           : image->color;
    image->std[0] = image->std[1] = image->std[2] = 1;
    mx_numbers(element->props, "alpha", image->mean, 3, -1e6, 1e6);
    mx_numbers(element->props, "beta", image->std, 3, 1e-6, 1e6);
    return datum;
}

/* The image at port 1, or else the decoder's. */
static const struct mx_datum *image_to_crop(struct mx_translation *self,
                                            const struct mx_element *element)
{
    const fv_value *key = mx_get(element->props, "dataSourceImage");
    if (element->input_count > 1 || (key && strcmp(key->text, "auto") != 0))
        return mx_as_image(self, element, mx_read(element, key, element->input_count - 1));
    g_autoptr(GPtrArray) upstream = mx_upstream(element);
    for (guint i = upstream->len; i-- > 0;) {
        const struct mx_datum *datum = ((const struct mx_element *)upstream->pdata[i])->outputs[0];
        if (datum && (datum->kind == MX_IMAGE || datum->kind == MX_BROKEN))
            return datum;
    }
    return mx_refuse(element, NULL, "has no image to crop; name one in dataSourceImage");
}

static const struct mx_datum *crop_fixed(struct mx_translation *self,
                                         const struct mx_element *element,
                                         const struct mx_datum *image)
{
    static const char *const keys[] = {"cropPointx0", "cropPointy0", "cropPointx1", "cropPointy1"};
    int32_t corners[4];
    for (size_t i = 0; i < 4; i++) {
        if (mx_split(self->arena, mx_get(element->props, keys[i]), ",")->count != 1)
            return mx_refuse(element, keys[i], "can cut one fixed box; give %s one number",
                             keys[i]);
        corners[i] = mx_whole(element->props, keys[i], 0, 0, MX_MAX_SIDE);
    }
    return with_edit(self, element, image,
                     (struct mx_edit){MX_CROP, .x = corners[0], .y = corners[1],
                                      .width = corners[2] - corners[0],
                                      .height = corners[3] - corners[1]});
}

static const struct mx_datum *crop_sent(struct mx_translation *self,
                                        const struct mx_element *element,
                                        const struct mx_datum *image, const struct mx_datum *box)
{
    if (box) {
        fv_value *names = mx_new(self->arena, FV_VALUE_LIST, element->name);
        mx_append(self->arena, names, mx_text(self->arena, box->name, box->name->text));
        if (!mx_claim_tensors(self, element, names))
            return mx_broken();
    }
    return with_edit(self, element, image, (struct mx_edit){.kind = MX_CROP_TO_SENT_BOX});
}

/* Objects are cut from the source image, whatever size they were found at. */
static const struct mx_datum *crop_objects(struct mx_translation *self,
                                           const struct mx_element *element,
                                           const struct mx_datum *image,
                                           const struct mx_datum *objects, const double margin[4])
{
    if (!mx_expect(element, objects, MX_OBJECTS) || image->kind == MX_BROKEN)
        return mx_broken();
    struct mx_datum *crops = mx_derive(self, element, image);
    crops->crops = objects;
    crops->image.edit_count = 0;
    memcpy(crops->image.margin, margin, sizeof crops->image.margin);
    return crops;
}

MX_TRANSLATOR(mx_crop)
{
    static const char *const sides[] = {"leftExpandRatio", "upExpandRatio", "rightExpandRatio",
                                        "downExpandRatio"};
    const struct mx_datum *image = image_to_crop(self, element);
    const fv_value *key = mx_source_key(element);
    const bool fixed = !mx_flag(element->props, "autoDetectFrame", true);
    const bool with_picture =
        key && g_strv_contains(FV_CHOICES("ExternalObjects", "appInput"), key->text) &&
        element->input_count == 1;
    const struct mx_datum *boxes = fixed || with_picture ? NULL : mx_read(element, key, 0);
    const bool found = boxes && boxes->kind != MX_SENT;
    double margin[4];
    for (size_t i = 0; i < 4; i++) {
        margin[i] = mx_number(element->props, sides[i], 0, 0, 1);
        if (margin[i] && !found)
            return mx_refuse(element, sides[i], "widens only a detector's boxes; remove %s",
                             sides[i]);
    }
    image = found   ? crop_objects(self, element, image, boxes, margin)
            : fixed ? crop_fixed(self, element, image)
                    : crop_sent(self, element, image, boxes);
    const bool resizes = mx_whole(element->props, "resizeWidth", 0, 0, MX_MAX_SIDE) ||
                         mx_whole(element->props, "resizeHeight", 0, 0, MX_MAX_SIDE) ||
                         mx_get(element->props, "resizeType");
    return resizes ? resize(self, element, image) : image;
}
