/* NVDEC, which does not read the bitstream: its nth picture is the nth frame of the raw NV12 file
 * that DRIVER_FRAMES names. So a video needs sides that its codec does not pad, and no B-frames.
 * A surface is memory only while it is mapped, so the emulator stops whatever reads it later. */
#include "driver.h"

#include <ffnvcodec/dynlink_nvcuvid.h>

enum {
    MAX_SURFACES = 32,
    PITCH_ALIGNMENT = 256,
};

struct decoder {
    CUVIDDECODECREATEINFO info;
    char *frames;
    size_t size;
    int pictures, picture_on[MAX_SURFACES];
    unsigned long mapped;
};

CUresult cuvidGetDecoderCaps(CUVIDDECODECAPS *caps)
{
    caps->bIsSupported = !driver_lacks("this codec") && caps->nBitDepthMinus8 == 0;
    caps->nMinWidth = caps->nMinHeight = 48;
    caps->nMaxWidth = caps->nMaxHeight = 4096;
    caps->nMaxMBCount = 65536;
    return CUDA_SUCCESS;
}

CUresult cuvidCreateDecoder(CUvideodecoder *handle, CUVIDDECODECREATEINFO *info)
{
    g_assert_cmpint(info->OutputFormat, ==, cudaVideoSurfaceFormat_NV12);
    g_assert_cmpint(info->ulNumDecodeSurfaces, <=, MAX_SURFACES);
    struct decoder *self = *handle = g_new0(struct decoder, 1);
    self->info = *info;
    g_assert_true(g_file_get_contents(g_getenv("DRIVER_FRAMES"), &self->frames, &self->size, NULL));
    driver_log("decoder device=%d", current_queue(NULL).device);
    return CUDA_SUCCESS;
}

CUresult cuvidDestroyDecoder(CUvideodecoder handle)
{
    g_autofree struct decoder *self = handle;
    g_assert_cmpint(self->mapped, ==, 0);
    g_free(self->frames);
    return CUDA_SUCCESS;
}

CUresult cuvidDecodePicture(CUvideodecoder handle, CUVIDPICPARAMS *picture)
{
    struct decoder *self = handle;
    g_assert_cmpint(picture->CurrPicIdx, <, self->info.ulNumDecodeSurfaces);
    self->picture_on[picture->CurrPicIdx] = self->pictures++;
    return CUDA_SUCCESS;
}

/* The pixels arrive only as the stream gets to them. */
CUresult cuvidMapVideoFrame64(CUvideodecoder handle, int surface, unsigned long long *memory,
                              unsigned *pitch, CUVIDPROCPARAMS *how)
{
    struct decoder *self = handle;
    g_assert_cmpint(self->mapped, <, self->info.ulNumOutputSurfaces);
    self->mapped++;
    const int32_t width = (int32_t)self->info.ulTargetWidth;
    const int32_t rows = (int32_t)self->info.ulTargetHeight * 3 / 2;
    const size_t start = (size_t)self->picture_on[surface] * width * rows;
    g_assert_cmpint(start + (size_t)width * rows, <=, self->size);
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    cuMemAlloc_v2(memory, (size_t)*pitch * rows);
    const fv_plane from = {(uint8_t *)self->frames + start, width, width, rows, 1};
    const fv_plane to = {(uint8_t *)*memory, *pitch, width, rows, 1};
    must(emulator()->upload(current_queue(how->output_stream), &from, &to, 1));
    /* Its memory is not freed before that, even if nobody looks at the frame. */
    must(emulator()->follow(current_queue(NULL), current_queue(how->output_stream)));
    driver_log("decoded");
    return CUDA_SUCCESS;
}

CUresult cuvidUnmapVideoFrame64(CUvideodecoder handle, unsigned long long memory)
{
    ((struct decoder *)handle)->mapped--;
    return cuMemFree_v2(memory);
}
