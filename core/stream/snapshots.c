/* A frame's packet as each step left it, kept as metadata of that frame. */
#include <fovea-private/mxvision.h>
#include <fovea/meta.h>

#include <glib.h>
#include <string.h>

struct snapshot {
    char *step;
    fv_packet *packet;
};

static const char *key(const void *value)
{
    return ((const struct snapshot *)value)->step;
}

static void own(void *value)
{
    struct snapshot *snapshot = value;
    *snapshot = (struct snapshot){g_strdup(snapshot->step), fv_packet_copy(snapshot->packet)};
}

static void clear(void *value)
{
    g_free(((struct snapshot *)value)->step);
    fv_packet_free(((struct snapshot *)value)->packet);
}

static const fv_meta_type snapshot_type = {.struct_size = sizeof snapshot_type,
                                           .name = "snapshots",
                                           .size = sizeof(struct snapshot),
                                           .many = true,
                                           .key = key,
                                           .holds_pixels = true,
                                           .own = own,
                                           .clear = clear};

/* The step's thread still has the packet to itself. */
static void take_snapshot(const fv_step_report *report, void *user G_GNUC_UNUSED)
{
    fv_packet *packet = (fv_packet *)report->packet;
    const struct snapshot snapshot = {(char *)report->step, packet};
    if (report->called && !report->last &&
        fv_packet_add_meta(packet, &snapshot_type, &snapshot, NULL) != FV_OK)
        fv_log_once(FV_LOG_WARNING, "%s", fv_error_message());
}

fv_status fv_manager_keep_snapshots(fv_manager *manager, const char *stream)
{
    return fv_manager_on_step(manager, stream, take_snapshot, NULL);
}

const fv_packet *fv_packet_snapshot(const fv_packet *packet, const char *step)
{
    const struct snapshot *snapshot;
    for (size_t i = 0; (snapshot = fv_packet_meta(packet, &snapshot_type, i)); i++) {
        if (strcmp(snapshot->step, step) == 0)
            return snapshot->packet;
    }
    return NULL;
}
