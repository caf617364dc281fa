/* For python_model.py: what fovea.Model does with an array, as a C program would write it. With
 * `keeps`, it too has the picture after the array is used again, from a copy that it makes while
 * the model runs. Gives the seconds that it took, or -1. */
#include <fovea/fovea.h>

#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

FV_API double call_model(fv_manager *manager, uint8_t *bgr, int32_t width, int32_t height,
                         bool keeps, fv_box *boxes, size_t *count)
{
    const double began = now();
    const fv_image_info info = {.format = FV_BGR, .width = width, .height = height};
    fv_image *image = NULL, *copy = NULL;
    fv_ticket *ticket = NULL;
    fv_packet *result = NULL;
    const bool done =
        fv_image_wrap(&info, &bgr, &(ptrdiff_t){3L * width}, NULL, NULL, &image) == FV_OK &&
        fv_manager_send(manager, "main", FV_OPTIONS(fv_input, .image = image), FV_FOREVER,
                        &ticket) == FV_OK &&
        (!keeps || fv_image_copy(image, &copy, &(fv_pixels){0}) == FV_OK) &&
        fv_ticket_wait(ticket, FV_FOREVER, &result) == FV_OK;
    *count = done ? fv_packet_object_count(result) : 0;
    for (size_t i = 0; i < *count; i++)
        boxes[i] = fv_packet_object(result, i)->box;
    fv_packet_free(result);
    fv_ticket_free(ticket);
    fv_image_unref(copy);
    fv_image_unref(image);
    return done ? now() - began : -1;
}
