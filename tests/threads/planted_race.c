/* A race that ThreadSanitizer must report, or its silence elsewhere would mean nothing: a parallel
 * plugin that counts without a lock, in a real stream. With `locked: true` it must report none. */
#include <fovea/plugin.h>

#include <glib.h>

struct racer {
    bool locked;
    GMutex lock;
    int64_t count;
};

static const fv_property properties[] = {FV_BOOL(struct racer, locked)};

static fv_status count_packet(fv_node *node G_GNUC_UNUSED, void *state,
                              fv_packet *packet G_GNUC_UNUSED)
{
    struct racer *self = state;
    g_usleep(1000); /* so that calls overlap */
    g_autoptr(GMutexLocker) locker = self->locked ? g_mutex_locker_new(&self->lock) : NULL;
    self->count++;
    return FV_OK;
}

FV_PLUGIN(.name = "racer", .flags = FV_PARALLEL, .state_size = sizeof(struct racer),
          .properties = FV_LIST(properties), .process = count_packet);
