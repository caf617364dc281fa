#include "source/image_sequence.h"

#include <fovea/picture.h>

#include <sys/stat.h>

enum {
    MAX_FILE_SIZE = 1 << 30,
};

struct page {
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
    int32_t reduce_to;
    guint ahead;
    GQueue pages;         /* those asked for and not yet read, in order */
    GThreadPool *threads; /* NULL if the reader does the work */
    GMutex lock;
    GCond page_ready;
};

static void free_page(void *data)
{
    struct page *page = data;
    fv_image_unref(page->image);
    fv_image_unref(page->reduced);
    g_free(page->error);
    g_free(page);
}

static fv_status load(const struct image_sequence *self, struct page *page)
{
    struct stat status;
    if (stat(page->path, &status) == 0 && status.st_size > MAX_FILE_SIZE)
        return fv_fail(FV_BAD_DATA, "the file is past the limit of 1 GB for a picture");
    g_autofree char *bytes = NULL;
    size_t size = 0;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(page->path, &bytes, &size, &error))
        return fv_fail(FV_BAD_DATA, "%s", error->message);
    page->count = fv_picture_count(bytes, size);
    return fv_picture_decode_reduced(bytes, size, self->reduce_to, &page->image, &page->reduced,
                                     &page->to_image);
}

static void prepare(void *data, void *image_sequence)
{
    struct page *page = data;
    struct image_sequence *self = image_sequence;
    page->status = load(self, page);
    if (page->status != FV_OK)
        page->error = g_strdup(fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    page->ready = true;
    g_cond_signal(&self->page_ready);
}

struct image_sequence *image_sequence_new(fv_node *node, int32_t threads, int32_t reduce_to)
{
    struct image_sequence *self = g_new(struct image_sequence, 1);
    *self = (struct image_sequence){.node = node, .reduce_to = reduce_to, .ahead = 1};
    if (threads > 1 && fv_node_peek_file(node, 1)) {
        self->threads = g_thread_pool_new(prepare, self, threads, FALSE, NULL);
        self->ahead += threads;
    }
    return self;
}

void image_sequence_free(struct image_sequence *self)
{
    if (self->threads)
        g_thread_pool_free(self->threads, TRUE, TRUE);
    g_queue_clear_full(&self->pages, free_page);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->page_ready);
    g_free(self);
}

static struct page *next_page(struct image_sequence *self)
{
    const char *path;
    while (self->pages.length < self->ahead &&
           (path = fv_node_peek_file(self->node, self->pages.length))) {
        struct page *page = g_new0(struct page, 1);
        page->path = path;
        g_queue_push_tail(&self->pages, page);
        if (self->threads)
            g_thread_pool_push(self->threads, page, NULL);
        else
            prepare(page, self);
    }
    struct page *page = g_queue_pop_head(&self->pages);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (page && !page->ready)
        g_cond_wait(&self->page_ready, &self->lock);
    return page;
}

fv_status image_sequence_read(struct image_sequence *self, fv_packet *packet)
{
    struct page *page = next_page(self);
    if (!page)
        return FV_END;
    fv_node_next_file(self->node, packet);
    if (page->image && page->count > 1)
        fv_node_log(self->node, FV_LOG_WARNING,
                    "%s has %zu pages or frames, and only the first is read", page->path,
                    page->count);
    if (page->image)
        fv_packet_set_source_image(packet, g_steal_pointer(&page->image));
    if (page->reduced)
        fv_packet_set_image(packet, g_steal_pointer(&page->reduced), &page->to_image);
    const fv_status status = page->error ? fv_fail(page->status, "%s", page->error) : FV_OK;
    free_page(page);
    return status;
}
