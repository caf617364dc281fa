#include "source/display.h"

#include "source/filter_graph.h"
#include "source/nvdec.h"

#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>
#include <math.h>

/* yadif holds each frame back until it has the next. So each is sent twice, and comes out at once,
 * made from itself and the frame before. The copies pass untouched, and are dropped. */
#define DEINTERLACE "yadif=enable='mod(n,2)',select='not(mod(n,2))'"

/* Paper white is at 203 cd/m², and highlights up to 1,000 are compressed. Möbius keeps the colours
 * and the contrast of what is in range, and so of what a model has to see. */
#define TONE_MAP                                                                                   \
    "zscale=t=linear:npl=203:p=bt709,format=gbrpf32le,tonemap=mobius:desat=0:peak=4.9,"            \
    "zscale=t=bt709:m=bt709:r=tv,format=%s"

#define OVER_WHITE "format=gbrap,negate,premultiply=inplace=1,negate,format=rgb24"

/* Encoders round a size to their blocks, and state the difference as the pixels' shape. */
static const double aspect_tolerance = 0.02;

static const struct filter_graph_table *graphs;

static fv_status load_filters(void)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *path = graphs ? NULL : fv_module_path("codecs/avfilter.so");
    return path ? fv_load_symbol(path, "fv_filter_graph_table", (void **)&graphs) : FV_OK;
}

static void filter_clear(struct filter *self)
{
    if (self->graph)
        graphs->free(g_steal_pointer(&self->graph));
    g_clear_pointer(&self->kind, g_free);
    av_frame_free(&self->result);
}

/* Sends `*frame` so many times, and points it to the result. */
static fv_status filter_run(struct filter *self, const char *chain, int times, AVFrame **frame)
{
    AVFrame *input = *frame;
    g_autofree char *kind = g_strdup_printf("%s %dx%d %d %d %d", chain, input->width, input->height,
                                            input->format, input->colorspace, input->color_range);
    int result = 0;
    if (g_strcmp0(kind, self->kind) != 0) {
        FV_TRY(load_filters());
        filter_clear(self);
        self->kind = g_steal_pointer(&kind);
        self->result = av_frame_alloc();
        result = self->result ? graphs->open(chain, input, &self->graph) : AVERROR(ENOMEM);
    }
    for (int i = 0; i < times && result >= 0; i++)
        result = graphs->run(self->graph, input, self->result);
    if (result < 0 || !self->result->buf[0]) {
        filter_clear(self);
        return fv_fail(FV_FAILED, "%s", av_err2str(result < 0 ? result : AVERROR(EAGAIN)));
    }
    *frame = self->result;
    return FV_OK;
}

void display_clear(struct display *self)
{
    scaler_clear(&self->scaler);
    filter_clear(&self->deinterlacer);
    filter_clear(&self->colors);
    g_clear_pointer(&self->filtered, fv_image_unref);
}

static bool is_interlaced(const struct video_options *options, const AVFrame *frame)
{
#ifdef AV_FRAME_FLAG_INTERLACED
    const bool flagged = frame->flags & AV_FRAME_FLAG_INTERLACED;
#else
    const bool flagged = frame->interlaced_frame;
#endif
    const bool wanted =
        options->deinterlace == SETTING_AUTO ? flagged : options->deinterlace == SETTING_ON;
    return wanted && MIN(frame->width, frame->height) >= 8; /* yadif refuses the smallest */
}

static bool is_hdr(const struct video_options *options, const AVFrame *frame)
{
    return options->tone_map &&
           (frame->color_trc == AVCOL_TRC_SMPTE2084 || frame->color_trc == AVCOL_TRC_ARIB_STD_B67);
}

/* Screen recorders leave BGRA's fourth byte unset, and GIF's decoder has made white of it. */
static bool is_translucent(const AVFrame *frame)
{
    const uint64_t flags = av_pix_fmt_desc_get(frame->format)->flags;
    return (flags & AV_PIX_FMT_FLAG_ALPHA) && !(flags & AV_PIX_FMT_FLAG_PAL) &&
           frame->format != AV_PIX_FMT_BGRA;
}

static fv_status tone_map(struct display *self, AVFrame **frame)
{
    AVFrame *hdr = *frame;
    if (hdr->color_primaries == AVCOL_PRI_UNSPECIFIED)
        hdr->color_primaries = AVCOL_PRI_BT2020;
    if (hdr->colorspace == AVCOL_SPC_UNSPECIFIED)
        hdr->colorspace = AVCOL_SPC_BT2020_NCL;
    g_autofree char *chain =
        g_strdup_printf(TONE_MAP, hdr->width % 2 || hdr->height % 2 ? "yuv444p" : "yuv420p");
    return filter_run(&self->colors, chain, 1, frame);
}

static fv_status refuse(const struct display *self, const char *action, const char *setting)
{
    return fv_fail(FV_FAILED, "can't %s %s with FFmpeg's filters: %s%s", action, self->demuxer->uri,
                   fv_error_message(), setting);
}

static fv_status run_filters(struct display *self, AVFrame **frame)
{
    const struct video_options *options = self->demuxer->options;
    if (is_interlaced(options, *frame) &&
        filter_run(&self->deinterlacer, DEINTERLACE, 2, frame) != FV_OK)
        return refuse(self, "deinterlace", "; set `deinterlace: false`");
    if (is_hdr(options, *frame)) {
        if (tone_map(self, frame) != FV_OK)
            return refuse(self, "tone-map", "; they need zscale, or set `tone_map: false`");
    } else if (is_translucent(*frame) && filter_run(&self->colors, OVER_WHITE, 1, frame) != FV_OK) {
        return refuse(self, "fill the transparent parts of", "");
    }
    return FV_OK;
}

/* Cameras put 10, 12 or 14 bits in a video of 16. The count only rises, so nothing flickers. */
static fv_status from_deep_grey(struct display *self, const AVFrame *frame, fv_image **image)
{
    const int32_t asked = self->demuxer->options->bits, before = self->bits;
    uint16_t used = 1 << 9;
    for (int y = 0; y < frame->height && !asked && before < 16; y++) {
        const uint16_t *row =
            (const uint16_t *)(frame->data[0] + (ptrdiff_t)y * frame->linesize[0]);
        for (int x = 0; x < frame->width; x++)
            used |= row[x];
    }
    self->bits = asked ? MAX(asked, 9) : MAX(before, (int32_t)(g_bit_storage(used) + 1) / 2 * 2);
    if (!asked && self->bits != before && (before || self->bits < 16))
        fv_node_log(self->demuxer->node, FV_LOG_INFO,
                    "%s uses %d of its 16 bits, and is read as having that many; `bits` sets the "
                    "number",
                    self->demuxer->uri, self->bits);
    const fv_image_info info = {.format = FV_GRAY8, .width = frame->width, .height = frame->height};
    return fv_image_from_16bit(&info, frame->data, (ptrdiff_t[]){frame->linesize[0]}, self->bits,
                               image);
}

static fv_status to_image(struct display *self, const AVFrame *frame, fv_image **image)
{
    if (frame->format == AV_PIX_FMT_CUDA)
        return nvdec_frame_to_image(frame, fv_node_queue(self->demuxer->node), &self->scaler,
                                    image);
    if (frame->format == AV_PIX_FMT_GRAY16 && frame->linesize[0] > 0)
        return from_deep_grey(self, frame, image);
    return frame_to_image(frame, &self->scaler, image);
}

static fv_status to_filtered_image(struct display *self, AVFrame *frame, fv_image **image)
{
    g_autoptr(AVFrame) fetched = NULL;
    if (frame->format == AV_PIX_FMT_CUDA) {
        fv_log_once(FV_LOG_WARNING, "interlaced and HDR video is filtered on the CPU");
        fetched = av_frame_alloc();
        int result = fetched ? av_hwframe_transfer_data(fetched, frame, 0) : AVERROR(ENOMEM);
        if (result < 0 || (result = av_frame_copy_props(fetched, frame)) < 0)
            return fv_fail(FV_FAILED, "can't fetch a frame from the GPU: %s", av_err2str(result));
        frame = fetched;
    }
    FV_TRY(run_filters(self, &frame));
    return to_image(self, frame, image);
}

static int32_t even(double side)
{
    return 2 * (int32_t)lround(fmin(side, INT32_MAX / 2) / 2);
}

/* One side grows, so that no detail is lost. */
static fv_status square_pixels(struct display *self, AVFrame *frame, const fv_image *stored,
                               fv_image **image)
{
    const struct demuxer *demuxer = self->demuxer;
    const double asked = demuxer->options->pixel_aspect;
    const double aspect =
        asked ? asked
              : av_q2d(av_guess_sample_aspect_ratio(demuxer->format, demuxer->stream, frame));
    if (!(aspect > 0) || fabs(aspect - 1) <= (asked ? 0 : aspect_tolerance)) {
        *image = fv_image_ref(stored);
        return FV_OK;
    }
    const int32_t width = aspect > 1 ? even(frame->width * aspect) : frame->width;
    const int32_t height = aspect < 1 ? even(frame->height / aspect) : frame->height;
    if (!asked && aspect != self->told_aspect)
        fv_log_once(FV_LOG_WARNING,
                    "the pixels of %s are not square, so its frames and all points in them are "
                    "%dx%d; `pixel_aspect: 1` keeps the stored %dx%d",
                    demuxer->uri, width, height, frame->width, frame->height);
    self->told_aspect = aspect;
    return fv_image_resize(stored, FV_OPTIONS(fv_resize_options, .width = width, .height = height),
                           image, NULL);
}

fv_status display_frame(struct display *self, AVFrame *frame, bool skipped, fv_image **image)
{
    if (skipped && self->filtered) {
        *image = fv_image_ref(self->filtered);
        return FV_OK;
    }
    g_clear_pointer(&self->filtered, fv_image_unref);
    const struct video_options *options = self->demuxer->options;
    const bool filtered =
        is_interlaced(options, frame) || is_hdr(options, frame) || is_translucent(frame);
    g_autoptr(fv_image) stored = NULL;
    g_autoptr(fv_image) square = NULL;
    FV_TRY(filtered ? to_filtered_image(self, frame, &stored) : to_image(self, frame, &stored));
    FV_TRY(square_pixels(self, frame, stored, &square));
    FV_TRY(fv_image_orient(square, demuxer_orientation(self->demuxer), image, NULL));
    self->filtered = filtered ? fv_image_ref(*image) : NULL;
    return FV_OK;
}
