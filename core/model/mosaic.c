#include <fovea/mosaic.h>

#include "base/base.h"
#include "data/image.h"
#include "data/tensor.h"
#include "kernels/batch.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

/* Each window is scaled straight from the image's own format, wherever that is. */
static fv_status paste(const fv_image *image, fv_mosaic_window window, fv_tensor_options options,
                       const fv_plane *canvas)
{
    fv_queue *queue = fv_image_queue(image);
    const fv_rect target = window.target;
    if (target.x < 0 || target.y < 0 || target.width < 1 || target.height < 1 ||
        target.width > canvas->width - target.x || target.height > canvas->height - target.y)
        return fv_fail(FV_INVALID, "a window of %dx%d at (%d, %d) is not inside the %dx%d input",
                       target.width, target.height, target.x, target.y, canvas->width,
                       canvas->height);
    options.crop = window.crop;
    options.target = (fv_rect){0};
    options.width = target.width;
    options.height = target.height;
    const ptrdiff_t row = (ptrdiff_t)target.width * canvas->channels;
    g_auto(fv_buffer) scaled = {0};
    FV_TRY(fv_buffer_take(queue, (size_t)row * target.height, &scaled));
    FV_TRY(fv_batch_to_tensor(&(struct fv_batch_item){image, &options}, 1, scaled));
    const fv_plane from = {scaled.data, row, target.width, target.height, canvas->channels};
    fv_plane to = from;
    to.data = canvas->data + target.y * canvas->stride + (ptrdiff_t)target.x * canvas->channels;
    to.stride = canvas->stride;
    return fv_copy_planes(queue, &from, queue, &to, 1);
}

static void free_buffer(void *buffer)
{
    fv_buffer_clear(buffer);
    g_free(buffer);
}

static fv_status compose(const struct fv_card_input *card, const fv_mosaic *mosaic,
                         fv_image **composed)
{
    fv_tensor_options options = {.struct_size = sizeof options,
                                 .width = mosaic->width,
                                 .height = mosaic->height,
                                 .crop = mosaic->windows[0].crop,
                                 .target = mosaic->windows[0].target,
                                 .color = fv_card_format(card),
                                 .layout = FV_NHWC,
                                 .dtype = FV_UINT8};
    for (size_t i = 0; i < G_N_ELEMENTS(options.pad); i++)
        options.pad[i] = (uint8_t)lround(card->pad.items[i % card->pad.count]);
    const fv_image_info info = {options.color, mosaic->width, mosaic->height, FV_BT601, 0};
    FV_TRY(fv_image_check(&info));
    const int32_t channels = options.color == FV_GRAY8 ? 1 : 3;
    fv_queue *queue = fv_image_queue(mosaic->image);
    fv_plane canvas = {NULL, (ptrdiff_t)info.width * channels, info.width, info.height, channels};
    g_auto(fv_buffer) memory = {0};
    FV_TRY(fv_buffer_take(queue, (size_t)canvas.stride * canvas.height, &memory));
    canvas.data = memory.data;
    /* The first also pads all the rest. */
    FV_TRY(fv_batch_to_tensor(&(struct fv_batch_item){mosaic->image, &options}, 1, memory));
    for (size_t i = 1; i < mosaic->window_count; i++)
        FV_TRY(paste(mosaic->image, mosaic->windows[i], options, &canvas));
    fv_buffer *owner = g_memdup2(&memory, sizeof memory);
    memory = (fv_buffer){0};
    return fv_image_wrap_on(queue, &info, &canvas.data, &canvas.stride, free_buffer, owner,
                            composed);
}

static const fv_inference *result_of(const fv_inference *whole, const fv_mosaic *mosaic,
                                     fv_mosaic_window window)
{
    const fv_rect target = window.target;
    const fv_transform to_image = fv_transform_between(target, window.crop);
    fv_inference *result = fv_inference_share(whole);
    result->to_source = fv_transform_chain(&to_image, &mosaic->to_source);
    result->content = (fv_box){(float)target.x, (float)target.y, (float)(target.x + target.width),
                               (float)(target.y + target.height)};
    fv_inference_set_origin(result, mosaic->image, result->content);
    return result;
}

fv_status fv_model_run_mosaic(fv_model *model, const fv_mosaic *given, const fv_inference **results)
{
    fv_mosaic mosaic;
    FV_TRY(fv_copy_sized(&mosaic, sizeof mosaic, given));
    if (!mosaic.image || !mosaic.windows || !mosaic.window_count)
        return fv_fail(FV_INVALID, "a mosaic needs an image and at least one window");
    g_autoptr(fv_image) composed = NULL;
    FV_TRY(compose(&fv_model_card(model)->input, &mosaic, &composed));
    const fv_inference *whole;
    FV_TRY(fv_model_run(model,
                        FV_OPTIONS(fv_region, .image = composed,
                                   .to_source = fv_transform_identity(), .unscaled = true),
                        1, &whole));
    for (size_t i = 0; i < mosaic.window_count; i++)
        results[i] = result_of(whole, &mosaic, mosaic.windows[i]);
    fv_inference_unref(whole);
    return FV_OK;
}
