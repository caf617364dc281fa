#include "source/mjpeg.h"

#include <glib.h>

enum {
    MAX_PICTURE_BYTES = 64 << 20,
    MARKER = 0xff,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE = 0xd9,
};

static int take_byte(AVIOContext *input, GString *picture)
{
    const int byte = avio_r8(input);
    g_string_append_c(picture, (char)byte);
    return byte;
}

/* A segment may hold a thumbnail, with markers of its own. */
static void take_segment(AVIOContext *input, GString *picture)
{
    int length = take_byte(input, picture) << 8;
    length |= take_byte(input, picture);
    for (length -= 2; length > 0 && !input->eof_reached; length--)
        take_byte(input, picture);
}

/* False if the input ends first, or the picture is past the limit. */
static bool take_picture(struct mjpeg *self, AVIOContext *input, GString *picture)
{
    for (int byte = 0, before; !self->has_begun && !input->eof_reached;) {
        before = byte;
        byte = avio_r8(input);
        self->has_begun = before == MARKER && byte == START_OF_IMAGE;
    }
    self->has_begun = false;
    g_string_assign(picture, "\xff\xd8");
    for (int byte = 0; !input->eof_reached && picture->len < MAX_PICTURE_BYTES;) {
        const int before = byte;
        byte = take_byte(input, picture);
        if (before != MARKER || byte == MARKER)
            continue;
        /* Some cameras leave the end marker out. */
        self->has_begun = byte == START_OF_IMAGE;
        if (self->has_begun)
            picture->str[picture->len - 1] = (char)END_OF_IMAGE;
        if (self->has_begun || byte == END_OF_IMAGE)
            return true;
        if (byte > 1 && (byte < FIRST_RESTART || byte > END_OF_IMAGE))
            take_segment(input, picture);
    }
    return false;
}

int mjpeg_read(struct mjpeg *self, AVIOContext *input, AVPacket *packet)
{
    g_autoptr(GString) picture = g_string_new(NULL);
    while (!take_picture(self, input, picture)) {
        if (input->eof_reached)
            return input->error < 0 ? input->error : AVERROR_EOF;
    }
    const int result = av_new_packet(packet, (int)picture->len);
    if (result < 0)
        return result;
    memcpy(packet->data, picture->str, picture->len);
    packet->flags |= AV_PKT_FLAG_KEY;
    return 0;
}
