/* An image's edits as steps, or as the `input` of a model's card. */
#include "mxvision/side_files.h"

static bool refuse_edit(struct mx_translation *self, const struct mx_edit *edit, const char *why)
{
    fv_report_error(self->report, edit->name->place, "'%s' %s", edit->name->text, why);
    return false;
}

static void put_size(fv_arena *arena, fv_value *settings, const struct mx_edit *edit)
{
    mx_put(arena, settings, "width", mx_real(arena, edit->name, edit->width));
    mx_put(arena, settings, "height", mx_real(arena, edit->name, edit->height));
}

static void put_letterbox(fv_arena *arena, fv_value *settings, const struct mx_edit *edit,
                          const double pad[3])
{
    mx_put_text(arena, settings, "fit", "letterbox");
    mx_put_text(arena, settings, "align", edit->centered ? "center" : "top-left");
    mx_put(arena, settings, "pad", mx_reals(arena, edit->name, pad, 3));
}

static bool can_be_step(struct mx_translation *self, const struct mx_edit *edit)
{
    if (edit->kind != MX_CROP_TO_SENT_BOX && edit->kind != MX_CROP && !edit->width)
        return refuse_edit(self, edit,
                           "has no size, and no model next to it to take one from; "
                           "give resizeWidth and resizeHeight");
    if (edit->kind == MX_LONG_SIDE ||
        (edit->kind == MX_FIT &&
         (!edit->padded || edit->pad[0] != edit->pad[1] || edit->pad[0] != edit->pad[2])))
        return refuse_edit(self, edit,
                           "can keep the aspect like this only just before a model; "
                           "give it a paddingType and a grey");
    return true;
}

static struct mx_step *add_edit(struct mx_translation *self, const struct mx_edit *edit,
                                struct mx_step *input)
{
    fv_arena *arena = self->arena;
    if (!can_be_step(self, edit))
        return NULL;
    if (edit->kind == MX_CROP_TO_SENT_BOX)
        return mx_add_step(self, edit->name, "crop_to_box", input);
    struct mx_step *step =
        mx_add_step(self, edit->name, edit->kind == MX_CROP ? "crop" : "resize", input);
    if (edit->kind == MX_SHORT_SIDE) {
        mx_put_number(arena, step->settings, "size", edit->width);
        mx_put_text(arena, step->settings, "fit", "short-side");
    } else {
        put_size(arena, step->settings, edit);
    }
    if (edit->kind == MX_FIT)
        put_letterbox(arena, step->settings, edit, edit->pad);
    if (edit->kind == MX_CROP && !edit->centered) {
        mx_put_number(arena, step->settings, "x", edit->x);
        mx_put_number(arena, step->settings, "y", edit->y);
    }
    if (edit->nearest)
        mx_put_text(arena, step->settings, "method", "nearest");
    return step;
}

/* The first `count` of `edits`, which begin with those of `image`. */
static struct mx_step *add_edits(struct mx_translation *self, const struct mx_image *image,
                                 const struct mx_edit *edits, size_t count, struct mx_step *step)
{
    for (size_t i = 0; step && i < count; i++) {
        step = add_edit(self, &edits[i], step);
        if (step)
            mx_note_image(self, edits[i].name, "image", image, step);
    }
    return step;
}

struct mx_step *mx_make_image(struct mx_translation *self, const struct mx_datum *image,
                              const struct mx_gate *gate)
{
    if (!image->crops && !image->image.normalised)
        return add_edits(self, &image->image, image->image.edits, image->image.edit_count,
                         mx_step_of(self, image, gate));
    fv_report_error(self->report, image->name->place,
                    "'%s' gives %s, which Fovea makes only for a model; cut or scale them in the "
                    "application",
                    image->name->text, image->crops ? "objects' crops" : "normalised pixels");
    return NULL;
}

static void apply_aipp(struct mx_image *image, const struct mx_aipp *aipp)
{
    if (aipp->converts_to != MX_YUV)
        image->color = aipp->converts_to;
    else
        image->color = (image->color == MX_BGR) != aipp->swaps ? MX_BGR : MX_RGB;
    image->normalised = true;
    for (size_t i = 0; i < 3; i++) {
        const size_t channel = image->color == MX_BGR ? 2 - i : i;
        image->mean[channel] = aipp->mean[i];
        image->std[channel] = aipp->std[i];
    }
    if (!aipp->crops)
        return;
    struct mx_edit *last = image->edit_count ? &image->edits[image->edit_count - 1] : NULL;
    if (last && !last->width && last->kind != MX_CROP_TO_SENT_BOX) {
        last->width = aipp->width;
        last->height = aipp->height;
    }
    image->edits[image->edit_count++] = aipp->crop;
}

/* Stretching an object's crop and then cutting that is to crop the object with other margins. */
static bool fold_crop_edits(struct mx_translation *self, struct mx_image *image)
{
    while (image->edit_count && (image->edit_count > 1 || image->edits[0].kind >= MX_CROP)) {
        struct mx_edit *first = image->edits, next = image->edits[image->edit_count > 1];
        if (first->kind != MX_STRETCH ||
            (next.kind != MX_STRETCH && !(next.kind == MX_CROP && first->width)))
            return refuse_edit(self, &next, "cannot do this to objects' crops; resize them once");
        const double whole[] = {first->width, first->height}, part[] = {next.width, next.height};
        const double start[] = {next.x, next.y};
        for (size_t axis = 0; next.kind == MX_CROP && axis < 2; axis++) {
            double *before = &image->margin[axis], *after = &image->margin[axis + 2];
            const double pixel = (1 + *before + *after) / whole[axis];
            const double cut = next.centered ? (whole[axis] - part[axis]) / 2 : start[axis];
            *before -= pixel * cut;
            *after -= pixel * (whole[axis] - part[axis] - cut);
        }
        *first = (struct mx_edit){MX_STRETCH, next.name, next.width, next.height,
                                  .nearest = first->nearest};
        for (size_t i = 2; i < image->edit_count; i++)
            image->edits[i - 1] = image->edits[i];
        image->edit_count--;
    }
    return true;
}

static void in_model_order(const struct mx_image *image, const double rgb[3], double ordered[3])
{
    for (size_t i = 0; i < 3; i++)
        ordered[i] = rgb[image->color == MX_BGR ? 2 - i : i];
}

static void put_levels(fv_arena *arena, fv_value *input, const struct mx_image *image,
                       const fv_value *card)
{
    static const char *const colors[] = {
        [MX_YUV] = "rgb", [MX_BGR] = "bgr", [MX_RGB] = "rgb", [MX_GRAY] = "gray"};
    if (card && !image->normalised)
        return;
    mx_put_text(arena, input, "color", colors[image->color]);
    double mean[3], std[3];
    in_model_order(image, image->mean, mean);
    in_model_order(image, image->std, std);
    if (image->normalised && (card || mean[0] || mean[1] || mean[2]))
        mx_put(arena, input, "mean", mx_reals(arena, input, mean, 3));
    if (image->normalised && (card || std[0] != 1 || std[1] != 1 || std[2] != 1))
        mx_put(arena, input, "std", mx_reals(arena, input, std, 3));
}

/* The last edit, if it is one that a card can do. */
static bool put_geometry(fv_arena *arena, fv_value *input, const struct mx_image *image)
{
    const struct mx_edit *edit = &image->edits[image->edit_count - 1];
    if (edit->kind == MX_LONG_SIDE || edit->kind == MX_SHORT_SIDE) {
        mx_put_text(arena, input, "fit", "short-side");
        mx_put_number(arena, input, "short_side", edit->width);
        if (edit->kind == MX_LONG_SIDE)
            mx_put_number(arena, input, "max_aspect", 1);
    } else if (edit->width && edit->kind != MX_CROP) {
        put_size(arena, input, edit);
    }
    double pad[3];
    in_model_order(image, edit->pad, pad);
    if (edit->kind == MX_FIT)
        put_letterbox(arena, input, edit, pad);
    if (edit->nearest)
        mx_put_text(arena, input, "method", "nearest");
    return edit->kind < MX_CROP;
}

/* The pipeline's geometry takes the place of all of the card's. */
static void undo_card_geometry(fv_arena *arena, fv_value *input, const fv_value *card)
{
    static const char *const neutral[][2] = {
        {"fit", "stretch"}, {"method", "bilinear"}, {"zoom", "1"}, {"multiple_of", "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(neutral); i++) {
        if (fv_value_get(fv_value_get(card, "input"), neutral[i][0]) &&
            !fv_value_get(input, neutral[i][0]))
            mx_put_text(arena, input, neutral[i][0], neutral[i][1]);
    }
}

/* `infer` picks objects by their labels, which for children must set them apart from parents. */
static bool put_objects(struct mx_translation *self, const struct mx_element *element,
                        const struct mx_datum *objects, const double margin[4], fv_value *settings)
{
    fv_arena *arena = self->arena;
    const bool any = !objects->crops || self->options->no_models;
    bool apart = any || objects->labels;
    for (const struct mx_datum *parents = objects->crops; !any && apart && parents;
         parents = parents->crops) {
        apart = parents->labels != NULL;
        for (size_t i = 0; apart && i < objects->labels->count * parents->labels->count; i++)
            apart = 0 != g_strcmp0(objects->labels->items[i % objects->labels->count]->text,
                                   parents->labels->items[i / objects->labels->count]->text);
    }
    if (!apart) {
        mx_refuse(element, NULL,
                  "runs on objects within objects; give each of their detectors a "
                  "labelPath, with no label in common");
        return false;
    }
    mx_put(arena, settings, "objects", any ? mx_text(arena, settings, "*") : objects->labels);
    if (margin[0] || margin[1] || margin[2] || margin[3])
        mx_put(arena, settings, "margin", mx_reals(arena, settings, margin, 4));
    return true;
}

struct mx_step *mx_feed_image(struct mx_translation *self, const struct mx_element *element,
                              const struct mx_datum *datum, const struct mx_aipp *aipp,
                              const fv_value *card, fv_value *settings)
{
    fv_arena *arena = self->arena;
    struct mx_image image = datum->image;
    if (aipp && aipp->converts_to == MX_YUV && image.color == MX_YUV)
        fv_report_warning(self->report, element->name->place,
                          "its AIPP file takes RGB888, but the hardware decoder gives YUV, so "
                          "Fovea starts from RGB; "
                          "for BGR, give the decoder \"cvProcessor\": \"opencv\"");
    if (aipp)
        apply_aipp(&image, aipp);
    if (datum->crops && !(fold_crop_edits(self, &image) &&
                          put_objects(self, element, datum->crops, image.margin, settings)))
        return NULL;
    fv_value *input = mx_new(arena, FV_VALUE_MAP, element->name);
    put_levels(arena, input, &image, card);
    const bool folded = image.edit_count && put_geometry(arena, input, &image);
    if (image.edit_count && !folded && image.edits[image.edit_count - 1].kind == MX_CROP)
        put_size(arena, input, &image.edits[image.edit_count - 1]);
    if (image.edit_count)
        undo_card_geometry(arena, input, card);
    mx_put(arena, settings, "input", input);
    struct mx_step *step =
        add_edits(self, &datum->image, image.edits, image.edit_count - folded,
                  mx_step_of(self, datum->crops ? datum->crops : datum, element->gate));
    if (!step)
        return NULL;
    step = mx_add_step(self, element->name, "infer", step);
    if (folded && !(aipp && aipp->crops))
        mx_note_image(self, datum->name, "view", &datum->image, step);
    return step;
}
