#include "source/image_sequence.h"

#include "source/files.h"

#include <string.h>
#include <sys/stat.h>

struct open_file {
    const char *path;
    char *bytes;
    size_t size;
    fv_picture *picture;
    size_t count; /* of its pages or frames */
};

/* A frame to come. */
struct slot {
    const char *path;
    fv_image *image, *reduced;
    fv_transform to_image;
    size_t count; /* of the pictures in the file */
    fv_status status;
    char *error;
    bool ready; /* under the sequence's lock */
};

struct image_sequence {
    fv_node *node;
    struct picture_options options;
    guint ahead;
    GQueue slots;           /* those asked for and not yet read, in order */
    GThreadPool *threads;   /* NULL if the reader does the work */
    struct open_file paged; /* one of several pages, which the reader decodes in their order */
    GMutex lock;
    GCond slot_ready;
};

static void free_slot(void *data)
{
    struct slot *slot = data;
    fv_image_unref(slot->image);
    fv_image_unref(slot->reduced);
    g_free(slot->error);
    g_free(slot);
}

static void close_file(struct open_file *file)
{
    fv_picture_close(file->picture);
    g_free(file->bytes);
    *file = (struct open_file){0};
}

static fv_status open_file(const char *path, struct open_file *file)
{
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > MAX_PICTURE_BYTES)
        return fv_fail(FV_BAD_DATA, "the file is past the limit of 1 GB for a picture");
    g_autoptr(GError) error = NULL;
    /* A lack of descriptors is no fault of the picture's, which must not pass for finished. */
    if (!g_file_get_contents(path, &file->bytes, &file->size, &error))
        return fv_fail(error->code == G_FILE_ERROR_MFILE || error->code == G_FILE_ERROR_NFILE
                           ? FV_FAILED
                           : FV_BAD_DATA,
                       "%s", error->message);
    FV_TRY(fv_picture_open(file->bytes, file->size, &file->picture));
    file->count = fv_picture_count(file->bytes, file->size);
    file->path = path;
    return FV_OK;
}

static fv_status load(const struct image_sequence *self, struct slot *slot)
{
    __attribute__((cleanup(close_file))) struct open_file file = {0};
    FV_TRY(open_file(slot->path, &file));
    slot->count = file.count;
    if (g_str_equal(fv_picture_format(file.bytes, file.size), "JPEG"))
        return fv_picture_decode_reduced(file.bytes, file.size, self->options.reduce_to,
                                         &slot->image, &slot->reduced, &slot->to_image);
    return fv_picture_read(file.picture, 0, self->options.bits, &slot->image);
}

static void prepare(void *data, void *image_sequence)
{
    struct slot *slot = data;
    struct image_sequence *self = image_sequence;
    slot->status = load(self, slot);
    if (slot->status != FV_OK)
        slot->error = g_strdup(fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    slot->ready = true;
    g_cond_signal(&self->slot_ready);
}

struct image_sequence *image_sequence_new(fv_node *node, struct picture_options options)
{
    struct image_sequence *self = g_new(struct image_sequence, 1);
    *self = (struct image_sequence){.node = node, .options = options, .ahead = 1};
    if (options.threads > 1 && fv_node_peek_file(node, 1)) {
        self->threads = g_thread_pool_new(prepare, self, options.threads, FALSE, NULL);
        self->ahead += options.threads;
    }
    return self;
}

void image_sequence_free(struct image_sequence *self)
{
    if (self->threads)
        g_thread_pool_free(self->threads, TRUE, TRUE);
    g_queue_clear_full(&self->slots, free_slot);
    close_file(&self->paged);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->slot_ready);
    g_free(self);
}

static bool is_page(const struct image_sequence *self, size_t ahead)
{
    const char *path = fv_node_peek_file(self->node, ahead);
    const char *before = ahead ? fv_node_peek_file(self->node, ahead - 1) : self->paged.path;
    return g_strcmp0(path, before) == 0 ||
           g_strcmp0(path, fv_node_peek_file(self->node, ahead + 1)) == 0;
}

static struct slot *next_slot(struct image_sequence *self)
{
    const char *path;
    while (self->slots.length < self->ahead &&
           (path = fv_node_peek_file(self->node, self->slots.length))) {
        struct slot *slot = g_new0(struct slot, 1);
        slot->path = path;
        if (is_page(self, self->slots.length))
            slot->ready = true;
        else if (self->threads)
            g_thread_pool_push(self->threads, slot, NULL);
        else
            prepare(slot, self);
        g_queue_push_tail(&self->slots, slot);
    }
    struct slot *slot = g_queue_pop_head(&self->slots);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (slot && !slot->ready)
        g_cond_wait(&self->slot_ready, &self->lock);
    return slot;
}

static fv_status read_page(struct image_sequence *self, const char *path, fv_packet *packet)
{
    struct open_file *file = &self->paged;
    if (g_strcmp0(file->path, path) != 0) {
        close_file(file);
        FV_TRY(open_file(path, file));
    }
    /* A data set may name one picture twice. */
    const size_t page = file->count > 1 ? fv_packet_page(packet) - 1 : 0;
    fv_image *image;
    FV_TRY(fv_picture_read(file->picture, page, self->options.bits, &image));
    fv_packet_set_source_image(packet, image);
    return FV_OK;
}

static fv_status take_picture(struct image_sequence *self, struct slot *slot, fv_packet *packet)
{
    close_file(&self->paged);
    if (slot->error)
        return fv_fail(slot->status, "%s", slot->error);
    if (slot->count > 1)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "%s has %zu pages or frames, and only the first is read", slot->path,
                    slot->count);
    fv_packet_set_source_image(packet, g_steal_pointer(&slot->image));
    if (slot->reduced)
        fv_packet_set_image(packet, g_steal_pointer(&slot->reduced), &slot->to_image);
    return FV_OK;
}

fv_status image_sequence_read(struct image_sequence *self, fv_packet *packet)
{
    struct slot *slot = next_slot(self);
    if (!slot)
        return FV_END;
    fv_node_next_file(self->node, packet);
    const double fps = self->options.fps;
    if (fps > 0)
        fv_packet_set_time(packet, (double)fv_packet_frame(packet)->index / fps, 1 / fps);
    const fv_status status = fv_packet_page(packet) ? read_page(self, slot->path, packet)
                                                    : take_picture(self, slot, packet);
    free_slot(slot);
    return status;
}
