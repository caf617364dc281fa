/* For LD_PRELOAD: /dev/video-mock has three modes, and prints the one that it is asked to stream.
 */
#include <errno.h>
#include <linux/fcntl.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct mode {
    unsigned format, width, height, rate;
} modes[] = {{V4L2_PIX_FMT_YUYV, 64, 48, 5},
             {V4L2_PIX_FMT_YUYV, 32, 24, 30},
             {V4L2_PIX_FMT_MJPEG, 64, 48, 60}};

static struct mode current = {V4L2_PIX_FMT_YUYV, 64, 48, 5};

int open(const char *path, int flags, int permissions)
{
    const char *real = strcmp(path, "/dev/video-mock") == 0 ? "/dev/null" : path;
    return (int)syscall(SYS_openat, AT_FDCWD, real, flags, permissions);
}

int open64(const char *path, int flags, int permissions)
{
    return open(path, flags, permissions);
}

/* With a width of 0, of any size. */
static const struct mode *find(unsigned format, unsigned width, unsigned index)
{
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        if (modes[i].format == format && (!width || modes[i].width == width) && index-- == 0)
            return &modes[i];
    }
    return NULL;
}

int ioctl(int device, unsigned request, void *argument)
{
    if (_IOC_TYPE(request) != 'V')
        return (int)syscall(SYS_ioctl, device, request, argument);
    struct v4l2_frmsizeenum *size = argument;
    struct v4l2_frmivalenum *interval = argument;
    struct v4l2_pix_format *picture = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_captureparm *timing = &((struct v4l2_streamparm *)argument)->parm.capture;
    const struct mode *mode;
    errno = EINVAL;
    switch (request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities =
            V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_INPUT:
        return *(int *)argument = 0;
    case VIDIOC_ENUMINPUT:
        return 0;
    case VIDIOC_ENUM_FRAMESIZES:
        if (!(mode = find(size->pixel_format, 0, size->index)))
            return -1;
        size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        size->discrete = (struct v4l2_frmsize_discrete){mode->width, mode->height};
        return 0;
    case VIDIOC_ENUM_FRAMEINTERVALS:
        if (!(mode = find(interval->pixel_format, interval->width, interval->index)))
            return -1;
        interval->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        interval->discrete = (struct v4l2_fract){1, mode->rate};
        return 0;
    case VIDIOC_S_FMT:
        if ((mode = find(picture->pixelformat, picture->width, 0)))
            current = *mode;
        __attribute__((fallthrough));
    case VIDIOC_G_FMT:
        *picture = (struct v4l2_pix_format){
            .width = current.width, .height = current.height, .pixelformat = current.format};
        return 0;
    case VIDIOC_G_PARM:
        timing->capability = V4L2_CAP_TIMEPERFRAME;
        return 0;
    case VIDIOC_S_PARM:
        current.rate = timing->timeperframe.denominator / timing->timeperframe.numerator;
        return 0;
    case VIDIOC_REQBUFS:
        fprintf(stderr, "the mock streams %.4s %ux%u at %u\n", (char *)&current.format,
                current.width, current.height, current.rate);
        return -1;
    default:
        return -1;
    }
}
