#include "source/webcam.h"

#include <fcntl.h>
#include <glib.h>
#include <linux/videodev2.h>
#include <math.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const double usual_rate = 30;

/* In the order of WEBCAM_FORMATS, which is also that of preference. Raw video fills a USB 2 bus,
 * so it is slow at large sizes, and leaves no room for a second camera. */
static const struct format {
    uint32_t code;
    const char *for_ffmpeg;
} formats[] = {
    {0, NULL},
    {V4L2_PIX_FMT_MJPEG, "mjpeg"},
    {V4L2_PIX_FMT_H264, "h264"},
    {V4L2_PIX_FMT_YUYV, "yuyv422"},
    {V4L2_PIX_FMT_UYVY, "uyvy422"},
    {V4L2_PIX_FMT_NV12, "nv12"},
    {V4L2_PIX_FMT_GREY, "gray"},
};

struct mode {
    int32_t format, width, height;
    double rate; /* the highest; 0 if the camera does not tell */
};

static double highest_rate(int device, struct mode mode)
{
    struct v4l2_frmivalenum each = {
        .pixel_format = formats[mode.format].code, .width = mode.width, .height = mode.height};
    double highest = 0;
    for (; ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &each) == 0; each.index++) {
        const struct v4l2_fract interval =
            each.type == V4L2_FRMIVAL_TYPE_DISCRETE ? each.discrete : each.stepwise.min;
        if (interval.numerator)
            highest = fmax(highest, (double)interval.denominator / interval.numerator);
    }
    return highest;
}

/* A camera that takes any size, as a capture card does, has none. */
static GArray *list_modes(int device)
{
    GArray *modes = g_array_new(FALSE, FALSE, sizeof(struct mode));
    for (int32_t format = 1; format < (int32_t)G_N_ELEMENTS(formats); format++) {
        struct v4l2_frmsizeenum each = {.pixel_format = formats[format].code};
        for (; ioctl(device, VIDIOC_ENUM_FRAMESIZES, &each) == 0 &&
               each.type == V4L2_FRMSIZE_TYPE_DISCRETE;
             each.index++) {
            struct mode mode = {format, (int32_t)each.discrete.width, (int32_t)each.discrete.height,
                                0};
            mode.rate = highest_rate(device, mode);
            g_array_append_val(modes, mode);
        }
    }
    return modes;
}

/* The first that comes closest to the rate. Its format is 0 if none has the size and the format. */
static struct mode best_of(const GArray *modes, struct mode wanted)
{
    struct mode best = {.rate = -1};
    for (guint i = 0; i < modes->len; i++) {
        struct mode mode = g_array_index(modes, struct mode, i);
        mode.rate = fmin(mode.rate, wanted.rate);
        if (mode.width == wanted.width && mode.height == wanted.height &&
            (!wanted.format || mode.format == wanted.format) && mode.rate > best.rate)
            best = mode;
    }
    return best;
}

static fv_status refuse(const char *uri, const GArray *modes)
{
    const char *const names[] = {WEBCAM_FORMATS};
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < modes->len; i++) {
        const struct mode mode = g_array_index(modes, struct mode, i);
        g_string_append_printf(list, "%s%s %dx%d at up to %.4g fps", i ? ", " : "",
                               names[mode.format], mode.width, mode.height, mode.rate);
    }
    return fv_fail(FV_FAILED,
                   "%s has no mode of that `width`, `height`, `fps` and `format`; it has %s", uri,
                   list->str);
}

fv_status webcam_choose_mode(const struct video_options *options, char **settings)
{
    const struct mode asked = {options->format, options->width, options->height, options->fps};
    struct v4l2_format current = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    /* If it is away, FFmpeg's opening will say why. */
    const int device = open(options->uri, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    g_autoptr(GArray) modes = list_modes(device);
    ioctl(device, VIDIOC_G_FMT, &current);
    if (device >= 0)
        close(device);

    struct mode mode =
        best_of(modes, (struct mode){asked.format,
                                     asked.width ? asked.width : (int32_t)current.fmt.pix.width,
                                     asked.height ? asked.height : (int32_t)current.fmt.pix.height,
                                     asked.rate ? asked.rate : usual_rate});
    const bool too_slow = mode.rate > 0 && mode.rate < 0.99 * asked.rate;
    if (modes->len && (mode.format ? too_slow : asked.format || asked.width))
        return refuse(options->uri, modes);
    mode = mode.format ? mode : asked;

    GString *text = g_string_new(NULL);
    if (mode.format)
        g_string_append_printf(text, "input_format=%s ", formats[mode.format].for_ffmpeg);
    if (mode.width)
        g_string_append_printf(text, "video_size=%dx%d ", mode.width, mode.height);
    if (asked.rate || mode.rate)
        g_string_append_printf(text, "framerate=%ld/1000",
                               lround(1000 * (asked.rate ? asked.rate : mode.rate)));
    *settings = g_strchomp(g_string_free(text, FALSE));
    return FV_OK;
}
