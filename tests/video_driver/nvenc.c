/* NVENC, played by x264 with no loss. It reads a frame at once and waits for no stream, so the
 * pixels have to be there. DRIVER_SESSIONS limits the sessions, as a GeForce does; 0 is an H100. */
#include "driver.h"

#include <ffnvcodec/nvEncodeAPI.h>
#include <libavcodec/avcodec.h>
#include <libavutil/opt.h>
#include <stdatomic.h>

#define UNUSED G_GNUC_UNUSED

static atomic_int sessions;

struct session {
    AVCodecContext *x264;
    int64_t frames;
};

static NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *how, void **handle)
{
    const char *limit = g_getenv("DRIVER_SESSIONS");
    g_assert_cmpint(how->deviceType, ==, NV_ENC_DEVICE_TYPE_CUDA);
    if (sessions++ >= (limit ? g_ascii_strtoll(limit, NULL, 10) : INT_MAX)) {
        sessions--;
        return NV_ENC_ERR_UNSUPPORTED_DEVICE;
    }
    *handle = g_new0(struct session, 1);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS close_session(void *handle)
{
    g_autofree struct session *self = handle;
    avcodec_free_context(&self->x264);
    sessions--;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS count_codecs(void *handle UNUSED, uint32_t *count)
{
    *count = 1;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS list_codecs(void *handle, GUID *codecs, uint32_t room UNUSED, uint32_t *count)
{
    codecs[0] = NV_ENC_CODEC_H264_GUID;
    return count_codecs(handle, count);
}

static NVENCSTATUS get_cap(void *handle UNUSED, GUID codec UNUSED, NV_ENC_CAPS_PARAM *cap,
                           int *value)
{
    const bool is_side =
        cap->capsToQuery == NV_ENC_CAPS_WIDTH_MAX || cap->capsToQuery == NV_ENC_CAPS_HEIGHT_MAX;
    *value = is_side ? 4096 : 1;
    return NV_ENC_SUCCESS;
}

/* With B-frames, so that they are there unless they are turned off. */
static NVENCSTATUS get_preset(void *handle UNUSED, GUID codec UNUSED, GUID preset UNUSED,
                              NV_ENC_TUNING_INFO tuning UNUSED, NV_ENC_PRESET_CONFIG *config)
{
    config->presetCfg.frameIntervalP = 4;
    config->presetCfg.gopLength = 250;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS initialize(void *handle, NV_ENC_INITIALIZE_PARAMS *how)
{
    const NV_ENC_CONFIG *config = how->encodeConfig;
    const NV_ENC_CONFIG_H264 *h264 = &config->encodeCodecConfig.h264Config;
    if (how->encodeWidth < 145 || how->encodeHeight < 49)
        return NV_ENC_ERR_INVALID_PARAM;
    driver_log("encoder device=%d quality=%d bitrate=%u b_frames=%d", current_queue(NULL).device,
               config->rcParams.targetQuality, config->rcParams.averageBitRate,
               config->frameIntervalP - 1);
    AVCodecContext *x264 = avcodec_alloc_context3(avcodec_find_encoder_by_name("libx264"));
    ((struct session *)handle)->x264 = x264;
    x264->width = (int)how->encodeWidth;
    x264->height = (int)how->encodeHeight;
    x264->pix_fmt = AV_PIX_FMT_NV12;
    x264->time_base = (AVRational){(int)how->frameRateDen, (int)how->frameRateNum};
    x264->gop_size = (int)h264->idrPeriod;
    x264->thread_count = 1;
    x264->flags |= h264->disableSPSPPS ? AV_CODEC_FLAG_GLOBAL_HEADER : 0;
    x264->colorspace = (enum AVColorSpace)h264->h264VUIParameters.colourMatrix;
    x264->color_range =
        h264->h264VUIParameters.videoFullRangeFlag ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    av_opt_set(x264->priv_data, "preset", "ultrafast", 0);
    av_opt_set(x264->priv_data, "tune", "zerolatency", 0);
    av_opt_set_int(x264->priv_data, "qp", 0, 0);
    const int result = avcodec_open2(x264, NULL, NULL);
    g_assert_cmpint(result, ==, 0);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS set_streams(void *handle UNUSED, NV_ENC_CUSTREAM_PTR input UNUSED,
                               NV_ENC_CUSTREAM_PTR output UNUSED)
{
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS get_headers(void *handle, NV_ENC_SEQUENCE_PARAM_PAYLOAD *payload)
{
    const AVCodecContext *x264 = ((struct session *)handle)->x264;
    g_assert_cmpint(x264->extradata_size, <=, payload->inBufferSize);
    memcpy(payload->spsppsBuffer, x264->extradata, x264->extradata_size);
    *payload->outSPSPPSPayloadSize = x264->extradata_size;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS create_output(void *handle UNUSED, NV_ENC_CREATE_BITSTREAM_BUFFER *buffer)
{
    buffer->bitstreamBuffer = av_packet_alloc();
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS destroy_output(void *handle UNUSED, NV_ENC_OUTPUT_PTR buffer)
{
    av_packet_free((AVPacket **)&buffer);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS register_input(void *handle UNUSED, NV_ENC_REGISTER_RESOURCE *input)
{
    g_assert_cmpint(input->bufferFormat, ==, NV_ENC_BUFFER_FORMAT_NV12);
    g_assert_cmpint(input->pitch % 4, ==, 0);
    input->registeredResource = g_memdup2(input, sizeof *input);
    driver_log("registered");
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS unregister_input(void *handle UNUSED, NV_ENC_REGISTERED_PTR input)
{
    g_free(input);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS map_input(void *handle UNUSED, NV_ENC_MAP_INPUT_RESOURCE *input)
{
    input->mappedResource = input->registeredResource;
    input->mappedBufferFmt = NV_ENC_BUFFER_FORMAT_NV12;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS let_go(void *handle UNUSED, void *buffer UNUSED)
{
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS encode(void *handle, NV_ENC_PIC_PARAMS *picture)
{
    struct session *self = handle;
    if (picture->encodePicFlags & NV_ENC_PIC_FLAG_EOS)
        return NV_ENC_SUCCESS;
    if (self->frames == 2 && driver_lacks("a third frame"))
        return NV_ENC_ERR_GENERIC;
    const NV_ENC_REGISTER_RESOURCE *input = picture->inputBuffer;
    const int32_t width = (int32_t)input->width, height = (int32_t)input->height;
    g_autofree uint8_t *bytes = g_malloc((size_t)width * height * 3 / 2);
    const fv_plane from = {input->resourceToRegister, input->pitch, width, height * 3 / 2, 1};
    must(emulator()->download(current_queue(NULL), &from,
                              &(fv_plane){bytes, width, width, from.height, 1}, 1));
    driver_log("encoded");

    AVFrame *frame = av_frame_alloc();
    frame->format = AV_PIX_FMT_NV12;
    frame->width = frame->linesize[0] = frame->linesize[1] = width;
    frame->height = height;
    frame->data[0] = bytes;
    frame->data[1] = bytes + width * height;
    frame->pts = self->frames++;
    if (picture->encodePicFlags & NV_ENC_PIC_FLAG_FORCEIDR)
        frame->pict_type = AV_PICTURE_TYPE_I;
    AVPacket *encoded = picture->outputBitstream;
    const bool failed = avcodec_send_frame(self->x264, frame) < 0 ||
                        avcodec_receive_packet(self->x264, encoded) < 0;
    g_assert_false(failed);
    encoded->pts = (int64_t)picture->inputTimeStamp;
    av_frame_free(&frame);
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS lock_output(void *handle UNUSED, NV_ENC_LOCK_BITSTREAM *output)
{
    const AVPacket *encoded = output->outputBitstream;
    output->bitstreamBufferPtr = encoded->data;
    output->bitstreamSizeInBytes = encoded->size;
    output->outputTimeStamp = encoded->pts;
    output->pictureType =
        encoded->flags & AV_PKT_FLAG_KEY ? NV_ENC_PIC_TYPE_IDR : NV_ENC_PIC_TYPE_P;
    return NV_ENC_SUCCESS;
}

static const char *last_error(void *handle UNUSED)
{
    return "an error of the mock's";
}

NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t *version)
{
    *version = NVENCAPI_MAJOR_VERSION << 4 | NVENCAPI_MINOR_VERSION;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *functionList)
{
    NV_ENCODE_API_FUNCTION_LIST *calls = functionList;
    if (calls->version != NV_ENCODE_API_FUNCTION_LIST_VER)
        return NV_ENC_ERR_INVALID_VERSION;
    calls->nvEncOpenEncodeSessionEx = open_session;
    calls->nvEncDestroyEncoder = close_session;
    calls->nvEncGetEncodeGUIDCount = count_codecs;
    calls->nvEncGetEncodeGUIDs = list_codecs;
    calls->nvEncGetEncodeCaps = get_cap;
    calls->nvEncGetEncodePresetConfigEx = get_preset;
    calls->nvEncInitializeEncoder = initialize;
    calls->nvEncSetIOCudaStreams = set_streams;
    calls->nvEncGetSequenceParams = get_headers;
    calls->nvEncCreateBitstreamBuffer = create_output;
    calls->nvEncDestroyBitstreamBuffer = destroy_output;
    calls->nvEncRegisterResource = register_input;
    calls->nvEncUnregisterResource = unregister_input;
    calls->nvEncMapInputResource = map_input;
    calls->nvEncUnmapInputResource = calls->nvEncUnlockBitstream = let_go;
    calls->nvEncEncodePicture = encode;
    calls->nvEncLockBitstream = lock_output;
    calls->nvEncGetLastErrorString = last_error;
    return NV_ENC_SUCCESS;
}
