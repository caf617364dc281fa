#include "model/feed.h"

#include <math.h>

static fv_status refuse(const fv_card *card, const fv_tensor *input, const char *why)
{
    g_autofree char *described = fv_tensor_describe(input);
    return fv_fail(FV_FAILED, "'%s' takes %s, %s", card->name, described, why);
}

static int32_t scaled(int32_t length, double scale)
{
    return MAX(1, (int32_t)lround(length * scale));
}

static void size_from_card(const struct fv_card_input *card, fv_tensor_options *options)
{
    const fv_rect *crop = &options->crop;
    options->width = card->width;
    options->height = card->height;
    if (card->fit != FV_CARD_SHORT_SIDE)
        return;
    const double scale = MIN((double)card->short_side / MIN(crop->width, crop->height),
                             card->short_side * card->max_aspect / MAX(crop->width, crop->height));
    options->width = scaled(crop->width, scale);
    options->height = scaled(crop->height, scale);
}

static fv_status plan_shape(const fv_card *card, const fv_tensor *declared, struct fv_feed *feed)
{
    fv_tensor_options *options = &feed->options;
    const int64_t channels = options->color == FV_GRAY8 ? 1 : 3;
    if (declared->rank != 4 || declared->shape[0] > 1 || declared->dtype > FV_UINT8)
        return refuse(card, declared, "which is not one image of float32, float16 or uint8");
    if (declared->shape[1] != channels && declared->shape[3] == channels)
        options->layout = FV_NHWC;
    const int channel_axis = options->layout == FV_NHWC ? 3 : 1;
    const int height_axis = options->layout == FV_NHWC ? 1 : 2;
    if (declared->shape[channel_axis] >= 0 && declared->shape[channel_axis] != channels)
        return refuse(card, declared, "which does not have the channels of its card's 'color'");

    size_from_card(&card->input, options);
    const int64_t height = declared->shape[height_axis], width = declared->shape[height_axis + 1];
    if (options->width &&
        ((width > 0 && width != options->width) || (height > 0 && height != options->height)))
        return refuse(card, declared, "so remove the size from its card's 'input'");
    if (!options->width && (MIN(width, height) < 1 || MAX(width, height) > FV_MAX_IMAGE_SIDE))
        return refuse(card, declared, "so give 'width' and 'height' in its card's 'input'");
    if (!options->width) {
        options->width = (int32_t)width;
        options->height = (int32_t)height;
    }

    feed->tensor = *declared;
    feed->tensor.shape[0] = 1;
    feed->tensor.shape[channel_axis] = channels;
    feed->tensor.shape[height_axis] = options->height;
    feed->tensor.shape[height_axis + 1] = options->width;
    options->dtype = declared->dtype;
    return FV_OK;
}

/* YOLOX cuts the scaled size down where the models that centre their picture round it. */
static fv_rect letterbox(const fv_tensor_options *options, bool centered)
{
    const fv_rect *crop = &options->crop;
    const double scale =
        MIN((double)options->width / crop->width, (double)options->height / crop->height);
    const double rounding = centered ? 0.5 : 1e-9;
    const int32_t width = MAX(1, (int32_t)(crop->width * scale + rounding));
    const int32_t height = MAX(1, (int32_t)(crop->height * scale + rounding));
    if (!centered)
        return (fv_rect){0, 0, width, height};
    return (fv_rect){(options->width - width) / 2, (options->height - height) / 2, width, height};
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

fv_status fv_feed_plan(const fv_card *card, const struct fv_signature *signature,
                       const fv_region *region, struct fv_feed *feed)
{
    static const fv_format colors[] = {
        [FV_CARD_RGB] = FV_RGB, [FV_CARD_BGR] = FV_BGR, [FV_CARD_GRAY] = FV_GRAY8};
    const struct fv_card_input *input = &card->input;
    if (signature->input_count != 1)
        return fv_fail(FV_FAILED, "'%s' has %zu inputs, and an image can feed only one", card->name,
                       signature->input_count);

    fv_tensor_options *options = &feed->options;
    feed->image = region->image;
    *options = *FV_OPTIONS(fv_tensor_options, .color = colors[input->color]);
    FV_TRY(clip_region(region, &options->crop));
    FV_TRY(plan_shape(card, &signature->inputs[0], feed));
    options->target = input->fit == FV_CARD_LETTERBOX
                          ? letterbox(options, input->align == FV_CARD_CENTER)
                          : (fv_rect){0, 0, options->width, options->height};
    for (size_t channel = 0; channel < 3; channel++) {
        options->pad[channel] = (uint8_t)input->pad;
        options->mean[channel] = (float)input->mean.items[channel % input->mean.count];
        options->std[channel] = (float)input->std.items[channel % input->std.count];
    }
    const fv_transform to_image = fv_transform_between(options->target, options->crop);
    feed->to_source = fv_transform_chain(&to_image, &region->to_source);
    return FV_OK;
}
