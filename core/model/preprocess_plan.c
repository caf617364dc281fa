#include "model/preprocess_plan.h"

#include "data/image.h"

#include <math.h>
#include <string.h>

enum {
    /* The most that a cover scales of a long picture, in lengths of what it keeps. */
    MAX_COVER_EXCESS = 8,
    MOST_MOSAIC_SIDES = 3, /* of the card's, in a mosaic's longer side */
    /* What networks usually divide a side by, so that a shorter one may leave no cell at all. */
    USUAL_STRIDE = 32,
};

static fv_status refuse(const fv_card *card, const fv_tensor *input, const char *why)
{
    g_autofree char *described = fv_tensor_describe(input);
    return fv_fail(FV_FAILED, "'%s' takes %s, %s", card->name, described, why);
}

static int32_t scaled(int32_t length, double scale)
{
    return MAX(1, (int32_t)lround(length * scale));
}

/* YOLOX cuts the scaled size down, where the models that centre their picture round it. */
static fv_rect scale_size(fv_rect crop, double scale, bool centered)
{
    const double rounding = centered ? 0.5 : 1e-9;
    return (fv_rect){0, 0, MAX(1, (int32_t)(crop.width * scale + rounding)),
                     MAX(1, (int32_t)(crop.height * scale + rounding))};
}

static int32_t round_up(int32_t length, int32_t step)
{
    return (length + step - 1) / step * step;
}

/* Half a step of padding stays, as far as `full` has room: a model that was trained with a border
 * places the objects at the picture's edge worse without one. */
static int32_t padded(int32_t length, int32_t full, int32_t step)
{
    return step ? round_up(MIN(length + step / 2, full), step) : full;
}

static void keep_middle(fv_rect *rect, int32_t width, int32_t height)
{
    width = MIN(width, rect->width);
    height = MIN(height, rect->height);
    *rect = (fv_rect){rect->x + (rect->width - width) / 2, rect->y + (rect->height - height) / 2,
                      width, height};
}

/* As torchvision does it: scale the whole, with the long side cut down, and then take the middle.
 */
static void cover(const struct fv_card_input *card, struct fv_preprocess_plan *plan)
{
    fv_tensor_options *options = &plan->options;
    const fv_rect target = options->target;
    const double scale = MAX((double)scaled(target.width, card->zoom) / plan->part.width,
                             (double)scaled(target.height, card->zoom) / plan->part.height);
    if (card->method == FV_RESIZE_BILINEAR) {
        keep_middle(&options->crop, scaled(target.width, 1 / scale),
                    scaled(target.height, 1 / scale));
        plan->to_source = fv_transform_between(target, options->crop);
        return;
    }
    keep_middle(&plan->part, scaled(target.width, MAX_COVER_EXCESS / scale),
                scaled(target.height, MAX_COVER_EXCESS / scale));
    const fv_rect whole = scale_size(plan->part, scale, false);
    const fv_rect middle = {(int32_t)nearbyint((whole.width - target.width) / 2.0),
                            (int32_t)nearbyint((whole.height - target.height) / 2.0), target.width,
                            target.height};
    plan->scaling.width = whole.width;
    plan->scaling.height = whole.height;
    options->crop = middle;
    const fv_transform to_whole = fv_transform_between(target, middle);
    const fv_transform to_part = fv_transform_between(whole, plan->part);
    plan->to_source = fv_transform_chain(&to_whole, &to_part);
}

/* Sets the tensor's size, where in it the picture goes, and the way back to the image. */
static void place(const struct fv_card_input *card, int32_t width, int32_t height,
                  struct fv_preprocess_plan *plan)
{
    fv_tensor_options *options = &plan->options;
    const fv_rect crop = options->crop;
    if (card->fit != FV_CARD_LETTERBOX) {
        options->width = width;
        options->height = height;
        options->target = (fv_rect){0, 0, width, height};
        plan->to_source = fv_transform_between(options->target, crop);
        plan->region = (fv_box){0, 0, (float)width, (float)height};
        if (card->fit == FV_CARD_COVER)
            cover(card, plan);
        return;
    }
    const bool centered = card->align == FV_CARD_CENTER;
    const double scale = MIN((double)width / crop.width, (double)height / crop.height);
    fv_rect target = scale_size(crop, scale, centered);
    options->width = padded(target.width, width, card->multiple_of);
    options->height = padded(target.height, height, card->multiple_of);
    target.x = centered ? (options->width - target.width) / 2 : 0;
    target.y = centered ? (options->height - target.height) / 2 : 0;
    options->target = target;
    plan->region =
        (fv_box){(float)target.x, (float)target.y, (float)(target.x + crop.width * scale),
                 (float)(target.y + crop.height * scale)};
    /* By the one scale and not the rounded sizes, as such models' labels were scaled in training.
     */
    plan->to_source = (fv_transform){{1 / scale, 0, crop.x - target.x / scale, 0, 1 / scale,
                                      crop.y - target.y / scale, 0, 0, 1}};
}

/* For the fits that keep all of the picture with no padding. */
static void place_scaled(const struct fv_card_input *card, double scale,
                         struct fv_preprocess_plan *plan)
{
    const int32_t step = card->multiple_of;
    int32_t sides[] = {plan->options.crop.width, plan->options.crop.height};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        sides[i] = step ? MAX(1, (int32_t)nearbyint(sides[i] * scale / step)) * step
                        : scaled(sides[i], scale);
    place(card, sides[0], sides[1], plan);
}

/* 1, unless the picture is under `short_side` or over `width` and `height`. */
static double native_scale(const struct fv_card_input *card, fv_rect crop)
{
    const double width = card->width ? card->width : FV_MAX_INPUT_SIDE;
    const double height = card->height ? card->height : FV_MAX_INPUT_SIDE;
    return MIN(MAX(1, (double)card->short_side / MIN(crop.width, crop.height)),
               MIN(width / crop.width, height / crop.height));
}

/* A line of text, padded on the right. It is squeezed only if the model has no room for it. */
static void place_line(const struct fv_card_input *card, int32_t fixed_width, int32_t height,
                       struct fv_preprocess_plan *plan)
{
    const fv_rect crop = plan->options.crop;
    const int32_t width = MIN(scaled(crop.width, (double)height / crop.height),
                              fixed_width ? fixed_width : FV_MAX_INPUT_SIDE);
    place(card, width, height, plan);
    plan->options.width =
        fixed_width ? fixed_width : round_up(MAX(width, card->width), MAX(card->multiple_of, 1));
}

/* On one axis: the pixels within `reach` around the crop's middle, and where they go in `side`. */
static void surround_axis(double reach, int32_t limit, int32_t side, int32_t *start,
                          int32_t *length, int32_t *target_start, int32_t *target_length)
{
    const double first = *start + (*length - reach) / 2, scale = side / reach;
    *start = (int32_t)lround(MAX(first, 0));
    *length = (int32_t)lround(MIN(first + reach, limit)) - *start;
    *target_start = (int32_t)lround(CLAMP((*start - first) * scale, 0, side - 1));
    *target_length =
        (int32_t)lround(CLAMP((*start + *length - first) * scale, *target_start + 1, side)) -
        *target_start;
}

/* As top-down pose models are trained: the crop grows about its middle to the input's shape, and
 * only what falls outside the image is padding. */
static void surround(double context, const fv_image_info *image, struct fv_preprocess_plan *plan)
{
    fv_tensor_options *options = &plan->options;
    fv_rect *crop = &options->crop, *target = &options->target;
    const double scale =
        context * MAX((double)crop->width / options->width, (double)crop->height / options->height);
    surround_axis(scale * options->width, image->width, options->width, &crop->x, &crop->width,
                  &target->x, &target->width);
    surround_axis(scale * options->height, image->height, options->height, &crop->y, &crop->height,
                  &target->y, &target->height);
    plan->part = *crop;
    plan->to_source = fv_transform_between(*target, *crop);
    plan->region = (fv_box){(float)target->x, (float)target->y, (float)(target->x + target->width),
                            (float)(target->y + target->height)};
}

static fv_status plan_size(const fv_card *card, const fv_tensor *declared, int height_axis,
                           struct fv_preprocess_plan *plan)
{
    const fv_tensor_options *options = &plan->options;
    const struct fv_card_input *input = &card->input;
    const int64_t height = declared->shape[height_axis], width = declared->shape[height_axis + 1];
    const fv_rect crop = options->crop;
    if (plan->unscaled) {
        place(&(struct fv_card_input){.fit = FV_CARD_STRETCH}, crop.width, crop.height, plan);
    } else if (input->fit == FV_CARD_SHORT_SIDE) {
        const double scale =
            MIN((double)input->short_side / MIN(crop.width, crop.height),
                input->short_side * input->max_aspect / MAX(crop.width, crop.height));
        place_scaled(input, scale, plan);
    } else if (input->fit == FV_CARD_NATIVE) {
        if (MAX(width, height) > 0)
            return refuse(card, declared, "which is of one size, so its 'fit' cannot be 'native'");
        place_scaled(input, native_scale(input, crop), plan);
    } else if (input->fit == FV_CARD_HEIGHT && MAX(width, height) <= FV_MAX_INPUT_SIDE) {
        if (!input->height && height < 1)
            return refuse(card, declared, "so give 'height' in its card's 'input'");
        place_line(input, (int32_t)MAX(width, 0), input->height ? input->height : (int32_t)height,
                   plan);
    } else if (input->width && input->height) {
        place(input, input->width, input->height, plan);
    } else if (MAX(width, height) > FV_MAX_INPUT_SIDE) {
        return refuse(
            card, declared,
            "which is past the limit of " G_STRINGIFY(FV_MAX_INPUT_SIDE) " pixels a side");
    } else if (MIN(width, height) >= 1) {
        place(input, (int32_t)width, (int32_t)height, plan);
    } else {
        return refuse(card, declared, "so give 'width' and 'height' in its card's 'input'");
    }
    if ((width > 0 && width != options->width) || (height > 0 && height != options->height))
        return refuse(card, declared, "so remove the size from its card's 'input'");
    return FV_OK;
}

static fv_status plan_shape(const fv_card *card, const fv_tensor *declared,
                            struct fv_preprocess_plan *plan)
{
    fv_tensor_options *options = &plan->options;
    const int64_t channels = options->color == FV_GRAY8 ? 1 : 3;
    if (declared->rank != 4 || declared->dtype > FV_UINT8)
        return refuse(card, declared, "which is not one image of float32, float16 or uint8");
    if (declared->shape[0] > FV_MAX_BATCH)
        return refuse(card, declared,
                      "which is past the limit of " G_STRINGIFY(FV_MAX_BATCH) " images a batch");
    if (declared->shape[1] != channels && declared->shape[3] == channels)
        options->layout = FV_NHWC;
    const int channel_axis = options->layout == FV_NHWC ? 3 : 1;
    const int height_axis = options->layout == FV_NHWC ? 1 : 2;
    if (declared->shape[channel_axis] >= 0 && declared->shape[channel_axis] != channels)
        return refuse(card, declared, "which does not have the channels of its card's 'color'");

    FV_TRY(plan_size(card, declared, height_axis, plan));

    plan->tensor = *declared;
    plan->tensor.shape[0] = 1;
    plan->tensor.shape[channel_axis] = channels;
    plan->tensor.shape[height_axis] = options->height;
    plan->tensor.shape[height_axis + 1] = options->width;
    options->dtype = declared->dtype;
    if (card->input_assumed && declared->dtype != FV_UINT8)
        fv_log_once(FV_LOG_WARNING,
                    "'%s' has no card or 'input', so it gets pictures stretched, as RGB from 0 to "
                    "255, which few models expect; give its maker's preprocessing, as in 'input: "
                    "{mean: 127.5, std: 127.5}', or start from the card that 'fovea models inspect "
                    "%s' prints",
                    card->file, card->file);
    return FV_OK;
}

static fv_status clip_region(const fv_region *region, fv_rect *crop)
{
    const fv_image_info *info = fv_image_describe(region->image);
    const fv_rect rect = region->rect;
    *crop = (fv_rect){0, 0, info->width, info->height};
    if (!rect.x && !rect.y && !rect.width && !rect.height)
        return FV_OK;
    const int64_t right = MIN((int64_t)rect.x + rect.width, info->width);
    const int64_t bottom = MIN((int64_t)rect.y + rect.height, info->height);
    crop->x = MAX(rect.x, 0);
    crop->y = MAX(rect.y, 0);
    if (right <= crop->x || bottom <= crop->y)
        return fv_fail(FV_BAD_DATA, "the region at (%d, %d) has no pixels in the %dx%d image",
                       rect.x, rect.y, info->width, info->height);
    crop->width = (int32_t)(right - crop->x);
    crop->height = (int32_t)(bottom - crop->y);
    return FV_OK;
}

/* The one input that the card's `others` leaves. */
static fv_status find_image_input(const fv_card *card, const fv_signature *signature,
                                  const fv_tensor **image)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t left = 0;
    for (size_t i = 0; i < signature->input_count; i++) {
        const fv_tensor *input = &signature->inputs[i];
        g_string_append_printf(names, "%s'%s'", i ? ", " : "", input->name);
        if (!fv_other_input_find(&card->input.others, input->name)) {
            *image = input;
            left++;
        }
    }
    if (left == 1 && card->input.others.count == signature->input_count - 1)
        return FV_OK;
    fv_fail(FV_FAILED,
            "'%s' takes %s; its card's 'input' must fill all but the image, and no more, as in "
            "'others: {sizes: [width, height]}'",
            card->name, names->str);
    return FV_FAILED;
}

void fv_plan_input_sizes(const fv_card *card, const fv_signature *signature, fv_input_sizes *sizes)
{
    const struct fv_card_input *input = &card->input;
    const fv_tensor *declared;
    *sizes = (fv_input_sizes){.struct_size = sizeof *sizes};
    const bool follows_image = input->fit == FV_CARD_SHORT_SIDE || input->fit == FV_CARD_NATIVE;
    if (follows_image || find_image_input(card, signature, &declared) != FV_OK)
        return;
    /* Whatever is wrong with the card is told when the model is run. */
    struct fv_preprocess_plan square = {
        .options = {.color = fv_card_format(input), .crop = {0, 0, 1, 1}}};
    if (plan_shape(card, declared, &square) != FV_OK)
        return;
    sizes->multiple_of = input->fit == FV_CARD_LETTERBOX ? input->multiple_of : 0;
    sizes->width = sizes->multiple_of ? input->width : square.options.width;
    sizes->height = sizes->multiple_of ? input->height : square.options.height;
    sizes->longest_side =
        MIN(MOST_MOSAIC_SIDES * MAX(sizes->width, sizes->height), FV_MAX_INPUT_SIDE);
}

fv_status fv_plan_preprocessing(const fv_card *card, const fv_signature *signature,
                                const fv_region *region, struct fv_preprocess_plan *plan)
{
    const struct fv_card_input *input = &card->input;
    const fv_tensor *declared = NULL;
    FV_TRY(find_image_input(card, signature, &declared));

    fv_tensor_options *options = &plan->options;
    plan->parent = region->parent;
    plan->unscaled = region->unscaled;
    *options = *FV_OPTIONS(fv_tensor_options, .color = fv_card_format(input));
    FV_TRY(clip_region(region, &options->crop));
    plan->part = options->crop;
    plan->scaling = *FV_OPTIONS(fv_resize_options,
                                .method = plan->unscaled ? FV_RESIZE_BILINEAR : input->method);
    FV_TRY(plan_shape(card, declared, plan));
    if (input->fit == FV_CARD_SURROUND)
        surround(input->context, fv_image_describe(region->image), plan);
    if (plan->scaling.method != FV_RESIZE_BILINEAR && input->fit != FV_CARD_COVER) {
        options->crop = (fv_rect){0, 0, options->target.width, options->target.height};
        plan->scaling.width = options->target.width;
        plan->scaling.height = options->target.height;
    }
    for (size_t channel = 0; channel < 3; channel++) {
        options->pad[channel] = (uint8_t)lround(input->pad.items[channel % input->pad.count]);
        options->mean[channel] = (float)input->mean.items[channel % input->mean.count];
        options->std[channel] = (float)input->std.items[channel % input->std.count];
    }
    plan->to_source = fv_transform_chain(&plan->to_source, &region->to_source);
    return FV_OK;
}

fv_status fv_plan_attach(struct fv_preprocess_plan *plan, const fv_image *image, GPtrArray *keep)
{
    plan->image = image;
    if (plan->scaling.method == FV_RESIZE_BILINEAR)
        return FV_OK;
    g_autoptr(fv_image) part = NULL;
    g_autoptr(fv_image) converted = NULL;
    fv_image *resized;
    FV_TRY(fv_image_crop(image, plan->part, &part, NULL));
    /* Scaled as YUV, a small input would keep only half of its colour detail. */
    FV_TRY(fv_image_convert(part, plan->options.color, &converted));
    if (fv_image_resize(converted, &plan->scaling, &resized, NULL) != FV_OK)
        return FV_BAD_DATA;
    g_ptr_array_add(keep, resized);
    plan->image = resized;
    return FV_OK;
}

void fv_plan_pad_mosaic(const fv_card *card, struct fv_preprocess_plan *plan)
{
    const struct fv_card_input *input = &card->input;
    fv_tensor_options *options = &plan->options;
    int64_t *sides = &plan->tensor.shape[options->layout == FV_NHWC ? 1 : 2];
    if (!input->width || !input->height)
        return;
    sides[0] = options->height =
        round_up(options->height, round_up(input->height, input->multiple_of));
    sides[1] = options->width =
        round_up(options->width, round_up(input->width, input->multiple_of));
}

void fv_plan_bounds(const fv_card *card, fv_rect *smallest, fv_rect *largest)
{
    const struct fv_card_input *input = &card->input;
    const int32_t step = input->multiple_of;
    *smallest = *largest = (fv_rect){0};
    if (input->fit == FV_CARD_SHORT_SIDE) {
        const int32_t least = MIN(MAX(step, USUAL_STRIDE), input->short_side);
        const int32_t most =
            round_up((int32_t)ceil(input->short_side * input->max_aspect), MAX(step, 1));
        *smallest = (fv_rect){0, 0, least, least};
        *largest = (fv_rect){0, 0, most, most};
        return;
    }
    if (input->fit == FV_CARD_HEIGHT || input->fit == FV_CARD_NATIVE)
        return;
    *smallest = *largest = (fv_rect){0, 0, input->width, input->height};
    if (step) {
        *smallest = (fv_rect){0, 0, step, step};
        *largest = (fv_rect){0, 0, round_up(input->width, step), round_up(input->height, step)};
    }
}

bool fv_plans_match(const struct fv_preprocess_plan *a, const struct fv_preprocess_plan *b)
{
    const fv_tensor_options *ours = &a->options, *theirs = &b->options;
    bool same = ours->color == theirs->color &&
                memcmp(a->tensor.shape, b->tensor.shape, sizeof a->tensor.shape) == 0;
    for (size_t i = 0; i < 3; i++)
        same &= ours->pad[i] == theirs->pad[i] && ours->mean[i] == theirs->mean[i] &&
                ours->std[i] == theirs->std[i];
    return same;
}
