/* The events that a sink has kept. What is read must be written and read back the same. */
#include "fuzz.h"

#include "stream/spool.h"

static char *read_and_write(const char *line)
{
    g_autoptr(GPtrArray) packets = fv_spool_decode(line, "stream");
    g_auto(GQueue) queue = G_QUEUE_INIT;
    for (guint i = 0; packets && i < packets->len; i++) {
        /* Each reading may take more of a garbled URL for a secret. */
        fv_packet_set_source_name(packets->pdata[i], NULL);
        g_queue_push_tail(&queue, packets->pdata[i]);
    }
    return fv_spool_encode(&queue);
}

void fuzz_spool(const uint8_t *bytes, size_t size)
{
    g_autofree char *line = g_strndup((const char *)bytes, size);
    g_autofree char *once = line ? read_and_write(line) : NULL;
    g_autofree char *twice = once ? read_and_write(once) : NULL;
    FUZZ_REQUIRE(g_strcmp0(once, twice) == 0);
}
