#include "data/page.h"

#include <glib.h>

static void write_page(const void *page, fv_json *parent, const char *key)
{
    fv_json_add_integer(parent, key, *(const int32_t *)page);
}

static const fv_meta_type page_type = {.struct_size = sizeof page_type,
                                       .name = "page",
                                       .size = sizeof(int32_t),
                                       .write_json = write_page};

void fv_packet_set_page(fv_packet *packet, int32_t page)
{
    if (fv_packet_add_meta(packet, &page_type, &page, NULL) != FV_OK)
        g_assert_not_reached();
}

int32_t fv_packet_page(const fv_packet *packet)
{
    const int32_t *page = fv_packet_meta(packet, &page_type, 0);
    return page ? *page : 0;
}
