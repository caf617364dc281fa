#include "stream/gst_frames.h"

#include "data/image.h"

#include <gst/video/video.h>
#include <math.h>
#include <string.h>

/* Encoders need a time for each frame, which pictures lack. */
#define PICTURE_SECONDS (1.0 / 25)

static const GstVideoFormat formats[] = {
    [FV_GRAY8] = GST_VIDEO_FORMAT_GRAY8, [FV_RGB] = GST_VIDEO_FORMAT_RGB,
    [FV_BGR] = GST_VIDEO_FORMAT_BGR,     [FV_I420] = GST_VIDEO_FORMAT_I420,
    [FV_NV12] = GST_VIDEO_FORMAT_NV12,
};

static GstVideoInfo video_info_of(const fv_image_info *image, double rate)
{
    GstVideoInfo video;
    gst_video_info_set_format(&video, formats[image->format], image->width, image->height);
    gst_util_double_to_fraction(rate > 0 ? rate : 1 / PICTURE_SECONDS, &video.fps_n, &video.fps_d);
    if (fv_format_is_yuv(image->format)) {
        gst_video_colorimetry_from_string(&video.colorimetry,
                                          image->matrix == FV_BT709 ? "bt709" : "bt601");
        if (image->range == FV_RANGE_FULL)
            video.colorimetry.range = GST_VIDEO_COLOR_RANGE_0_255;
    }
    return video;
}

/* A copy, since many elements take GStreamer's default strides for granted and write in place. */
static GstBuffer *buffer_of(const GstVideoInfo *video, const fv_pixels *pixels)
{
    uint8_t *bytes = g_malloc0(video->size);
    for (int32_t i = 0; i < pixels->plane_count; i++) {
        const fv_plane *plane = &pixels->planes[i];
        for (int32_t y = 0; y < plane->height; y++)
            memcpy(bytes + video->offset[i] + (size_t)y * video->stride[i],
                   plane->data + y * plane->stride, (size_t)plane->width * plane->channels);
    }
    return gst_buffer_new_wrapped(bytes, video->size);
}

fv_status fv_sample_from_packet(const fv_packet *packet, double rate, double origin,
                                GstSample **sample)
{
    const fv_image *image = fv_packet_image(packet, NULL);
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(image, &pixels));
    const GstVideoInfo video = video_info_of(fv_image_describe(image), rate);
    g_autoptr(GstBuffer) buffer = buffer_of(&video, &pixels);

    const fv_frame *frame = fv_packet_frame(packet);
    const bool timed = isfinite(frame->time);
    const double time = timed ? frame->time - origin : (double)frame->index * PICTURE_SECONDS;
    const double duration = timed ? frame->duration : PICTURE_SECONDS;
    GST_BUFFER_PTS(buffer) = (GstClockTime)llround(MAX(0, time) * GST_SECOND);
    if (duration > 0)
        GST_BUFFER_DURATION(buffer) = (GstClockTime)llround(duration * GST_SECOND);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&video);
    *sample = gst_sample_new(buffer, caps, NULL, NULL);
    return FV_OK;
}

static void release_frame(void *frame)
{
    gst_video_frame_unmap(frame);
    g_free(frame);
}

fv_status fv_image_from_sample(GstSample *sample, fv_image **image)
{
    GstVideoInfo video;
    g_autofree GstVideoFrame *frame = g_new0(GstVideoFrame, 1);
    if (!gst_video_info_from_caps(&video, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(frame, &video, gst_sample_get_buffer(sample), GST_MAP_READ))
        return fv_fail(FV_BAD_DATA, "the elements gave a frame that cannot be read");

    fv_image_info info = {
        .format = FV_GRAY8,
        .width = video.width,
        .height = video.height,
        .matrix = video.colorimetry.matrix == GST_VIDEO_COLOR_MATRIX_BT709 ? FV_BT709 : FV_BT601,
        .range = video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255 ? FV_RANGE_FULL
                                                                        : FV_RANGE_LIMITED,
    };
    while (info.format < FV_NV12 && formats[info.format] != GST_VIDEO_INFO_FORMAT(&video))
        info.format++;
    uint8_t *const data[] = {frame->data[0], frame->data[1], frame->data[2]};
    const int *stride = frame->info.stride;
    const ptrdiff_t strides[] = {stride[0], stride[1], stride[2]};
    return fv_image_wrap(&info, data, strides, release_frame, g_steal_pointer(&frame), image);
}
