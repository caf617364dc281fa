#include "heat.h"

#include "store.h"

#include <math.h>

#define LONGEST_STEP_SECONDS 5.0 /* nothing is known of a longer gap between frames */

enum {
    FLUSH_MILLISECONDS = 5000,
    MAX_LABELS = 64,
};

struct fv_heat {
    fv_history *store;
    char *stream;
    bool batch;

    GMutex lock; /* guards the rest */
    GHashTable *cells_by_label;
    int64_t began;     /* when the first of those was added to */
    double frame_time; /* of the latest frame that was counted */
};

fv_heat *heat_new(fv_history *store, const char *stream, bool batch)
{
    fv_heat *self = g_new(fv_heat, 1);
    *self =
        (fv_heat){.store = store,
                  .stream = g_strdup(stream),
                  .batch = batch,
                  .cells_by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .frame_time = NAN};
    return self;
}

static gboolean hand_over(void *label, void *cells, void *heat)
{
    const fv_heat *self = heat;
    store_add(self->store, addition_of_heat(self->stream, label, self->began, cells, self->batch));
    return TRUE;
}

static void flush(fv_heat *self)
{
    g_hash_table_foreach_remove(self->cells_by_label, hand_over, self);
}

static size_t cell_along(double position, int32_t length, int cells)
{
    return (size_t)fmin(fmax(position * cells / length, 0), cells - 1);
}

static void add_object(fv_heat *self, const fv_object *object, const fv_image_info *image,
                       int64_t milliseconds, int64_t now)
{
    const char *label = object->label ? object->label : "";
    int64_t *cells = g_hash_table_lookup(self->cells_by_label, label);
    if (!cells) {
        if (g_hash_table_size(self->cells_by_label) == MAX_LABELS)
            flush(self);
        if (g_hash_table_size(self->cells_by_label) == 0)
            self->began = now;
        cells = g_new0(int64_t, HEAT_CELLS);
        g_hash_table_insert(self->cells_by_label, g_strdup(label), cells);
    }
    const fv_box box = object->box;
    cells[cell_along(box.y1, image->height, HEAT_ROWS) * HEAT_COLUMNS +
          cell_along((box.x0 + box.x1) / 2, image->width, HEAT_COLUMNS)] += milliseconds;
}

static bool has_tracks(const fv_packet *packet)
{
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (object->track)
            return true;
    }
    return false;
}

void heat_add(fv_heat *self, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const fv_image *image = fv_packet_source_image(packet);
    const int64_t now = g_get_real_time() / 1000;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!image || now - self->began >= FLUSH_MILLISECONDS ||
        now / QUARTER_MILLISECONDS != self->began / QUARTER_MILLISECONDS)
        flush(self);
    /* The next frame that was looked at stands for those that were not. */
    if (!image || ((frame->skipped || frame->error) && !has_tracks(packet)))
        return;
    const double gap = frame->time - self->frame_time;
    const int64_t milliseconds =
        !frame->discontinuity && gap > 0 && gap <= LONGEST_STEP_SECONDS
            ? llround(frame->time * 1000) - llround(self->frame_time * 1000)
            : llround(fmin(frame->duration, LONGEST_STEP_SECONDS) * 1000);
    self->frame_time = frame->time;
    const fv_object *object;
    for (size_t i = 0; milliseconds > 0 && (object = fv_packet_object(packet, i)); i++) {
        if (object->track)
            add_object(self, object, fv_image_describe(image), milliseconds, now);
    }
}

void heat_free(fv_heat *self)
{
    if (!self)
        return;
    flush(self);
    g_hash_table_unref(self->cells_by_label);
    g_mutex_clear(&self->lock);
    g_free(self->stream);
    g_free(self);
}
