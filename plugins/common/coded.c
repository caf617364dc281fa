#include "common/coded.h"

#include <stdatomic.h>

int64_t packet_first_pos(void)
{
    static atomic_uint runs;
    return (int64_t)(++runs % INT32_MAX) << 32;
}

static void free_format(void *opaque G_GNUC_UNUSED, uint8_t *format)
{
    avcodec_parameters_free(&(AVCodecParameters *){(void *)format});
}

AVCodecParameters *packet_add_format(AVPacket *key)
{
    AVCodecParameters *format = avcodec_parameters_alloc();
    av_buffer_unref(&key->opaque_ref);
    if (format)
        key->opaque_ref = av_buffer_create((void *)format, sizeof *format, free_format, NULL, 0);
    if (!key->opaque_ref)
        avcodec_parameters_free(&format);
    return format;
}

const AVCodecParameters *packet_format(const AVPacket *key)
{
    return (const void *)key->opaque_ref->data;
}

static void own_batch(void *batch)
{
    g_ptr_array_ref(((struct coded_batch *)batch)->packets);
}

static void clear_batch(void *batch)
{
    g_ptr_array_unref(((struct coded_batch *)batch)->packets);
}

const fv_meta_type coded_batch_type = {.struct_size = sizeof(fv_meta_type),
                                       .name = "fovea.coded_batch",
                                       .size = sizeof(struct coded_batch),
                                       .many = true,
                                       .own = own_batch,
                                       .clear = clear_batch};
