#include "data/packet.h"

#include "base/base.h"
#include "data/meta.h"
#include "data/object.h"
#include "data/results.h"
#include "data/tensor.h"

#include <fovea/coded.h>

#include <math.h>
#include <string.h>

/* These take NULL. */
static const char *text_new(const char *text)
{
    return text ? g_ref_string_new(text) : NULL;
}

static const char *text_ref(const char *text)
{
    return text ? g_ref_string_acquire((char *)text) : NULL;
}

static void text_unref(const char *text)
{
    if (text)
        g_ref_string_release((char *)text);
}

struct kept_image {
    const char *step;
    struct fv_view view;
};

static const void *ref_inference(const void *inference)
{
    return fv_inference_ref(inference);
}

static void unref_inference(void *inference)
{
    fv_inference_unref(inference);
}

static void clear_kept_image(void *data)
{
    const struct kept_image *kept = data;
    text_unref(kept->step);
    fv_image_unref(kept->view.image);
}

static fv_packet *empty_packet(void)
{
    fv_packet *packet = g_new0(fv_packet, 1);
    packet->kept = g_array_new(FALSE, FALSE, sizeof(struct kept_image));
    g_array_set_clear_func(packet->kept, clear_kept_image);
    packet->objects = g_ptr_array_new_with_free_func((GDestroyNotify)fv_object_free);
    packet->events = fv_meta_list_new();
    packet->inferences = g_ptr_array_new_with_free_func(unref_inference);
    packet->searches = g_ptr_array_new_with_free_func(fv_search_unref);
    return packet;
}

fv_packet *fv_packet_new(const char *stream)
{
    fv_packet *packet = empty_packet();
    packet->frame = (fv_frame){.stream = text_new(stream), .index = -1, .time = NAN};
    packet->current.to_source = fv_transform_identity();
    packet->last_id = g_atomic_rc_box_new0(atomic_uint);
    return packet;
}

fv_packet *fv_packet_copy(const fv_packet *packet)
{
    fv_packet *copy = empty_packet();
    copy->frame = packet->frame;
    text_ref(copy->frame.stream);
    text_ref(copy->frame.source);
    text_ref(copy->frame.error);
    copy->source = fv_image_ref(packet->source);
    copy->released = packet->released;
    copy->current = packet->current;
    fv_image_ref(copy->current.image);
    copy->times_hidden = packet->times_hidden;
    copy->coded = packet->coded ? g_ptr_array_ref(packet->coded) : NULL;
    copy->last_id = g_atomic_rc_box_acquire(packet->last_id);
    fv_packet_merge(copy, packet);
    return copy;
}

void fv_packet_free(fv_packet *packet)
{
    if (!packet)
        return;
    text_unref(packet->frame.stream);
    text_unref(packet->frame.source);
    text_unref(packet->frame.error);
    fv_image_unref(packet->source);
    fv_image_unref(packet->current.image);
    g_array_unref(packet->kept);
    g_ptr_array_unref(packet->objects);
    g_ptr_array_unref(packet->events);
    g_clear_pointer(&packet->metadata, g_ptr_array_unref);
    g_clear_pointer(&packet->coded, g_ptr_array_unref);
    g_ptr_array_unref(packet->inferences);
    g_ptr_array_unref(packet->searches);
    g_atomic_rc_box_release(packet->last_id);
    g_free(packet);
}

static const struct fv_view *find_kept(const fv_packet *packet, const char *step)
{
    for (guint i = 0; i < packet->kept->len; i++) {
        const struct kept_image *kept = &g_array_index(packet->kept, struct kept_image, i);
        if (strcmp(kept->step, step) == 0)
            return &kept->view;
    }
    return NULL;
}

static void keep(fv_packet *packet, const char *step, const struct fv_view *view)
{
    if (!view->image || find_kept(packet, step))
        return;
    const struct kept_image kept = {text_new(step), *view};
    fv_image_ref(view->image);
    g_array_append_val(packet->kept, kept);
}

static void merge_objects(fv_packet *packet, const fv_packet *other, bool with_pixels)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < packet->objects->len; i++) {
        fv_object *object = packet->objects->pdata[i];
        g_hash_table_insert(by_id, &object->id, object);
    }
    for (guint i = 0; i < other->objects->len; i++) {
        const fv_object *theirs = other->objects->pdata[i];
        fv_object *ours = g_hash_table_lookup(by_id, &theirs->id);
        if (!ours)
            g_ptr_array_add(packet->objects, ours = fv_object_copy(theirs));
        else
            fv_object_merge(ours, theirs, with_pixels);
        if (!with_pixels && !g_hash_table_contains(by_id, &theirs->id))
            fv_meta_list_remove_pixels(fv_object_metadata(ours));
    }
}

static void merge_shared(GPtrArray *ours, const GPtrArray *theirs, const void *(*ref)(const void *))
{
    for (guint i = 0; i < theirs->len; i++) {
        if (!g_ptr_array_find(ours, theirs->pdata[i], NULL))
            g_ptr_array_add(ours, (void *)ref(theirs->pdata[i]));
    }
}

static void show(fv_packet *packet, struct fv_view view)
{
    fv_image_unref(packet->current.image);
    packet->current = view;
}

static void show_again(fv_packet *packet, const struct fv_view *view)
{
    fv_image_ref(view->image);
    show(packet, *view);
}

/* The checker sees to it that the branch that has hidden more has hidden all that the other has. */
static void merge_images(fv_packet *packet, const fv_packet *other)
{
    if (other->times_hidden < packet->times_hidden)
        return;
    if (other->times_hidden > packet->times_hidden) {
        fv_packet_set_source_image(packet, fv_image_ref(other->source));
        show_again(packet, &other->current);
        packet->times_hidden = other->times_hidden;
    }
    for (guint i = 0; i < other->kept->len; i++) {
        const struct kept_image *kept = &g_array_index(other->kept, struct kept_image, i);
        keep(packet, kept->step, &kept->view);
    }
}

void fv_packet_merge(fv_packet *packet, const fv_packet *other)
{
    merge_images(packet, other);
    const bool with_pixels = other->times_hidden == packet->times_hidden;
    merge_objects(packet, other, with_pixels);
    merge_shared(packet->events, other->events, fv_meta_ref);
    fv_meta_list_merge(&packet->metadata, other->metadata, with_pixels);
    merge_shared(packet->inferences, other->inferences, ref_inference);
    merge_shared(packet->searches, other->searches, fv_search_ref);
    if (!packet->frame.error)
        packet->frame.error = text_ref(other->frame.error);
    packet->frame.skipped &= other->frame.skipped;
    packet->frame.searched |= other->frame.searched;
    packet->left_at = MAX(packet->left_at, other->left_at);
    packet->abandoned |= other->abandoned;
}

void fv_packet_forget_results(fv_packet *packet)
{
    g_ptr_array_set_size(packet->objects, 0);
    g_ptr_array_set_size(packet->inferences, 0);
    g_ptr_array_set_size(packet->searches, 0);
    for (guint i = packet->metadata ? packet->metadata->len : 0; i-- > 0;) {
        const fv_meta_type *type = fv_meta_type_of(packet->metadata->pdata[i]);
        if (type->transform || (type->draw && type->name != fv_class_type.name))
            g_ptr_array_remove_index(packet->metadata, i);
    }
    g_array_set_size(packet->kept, 0);
    packet->frame.searched = false;
}

const fv_frame *fv_packet_frame(const fv_packet *packet)
{
    return &packet->frame;
}

void fv_packet_set_error(fv_packet *packet, const char *message)
{
    if (!packet->frame.error)
        packet->frame.error = text_new(message);
}

void fv_packet_set_source_name(fv_packet *packet, const char *name)
{
    g_autofree char *redacted = name ? fv_redact(name) : NULL;
    /* A file's name holds no secret, whatever it looks like. */
    const bool is_file =
        name && strcmp(name, redacted) != 0 && g_file_test(name, G_FILE_TEST_EXISTS);
    text_unref(packet->frame.source);
    packet->frame.source = text_new(is_file ? name : redacted);
}

void fv_packet_set_index(fv_packet *packet, int64_t index)
{
    packet->frame.index = index;
}

void fv_packet_set_time(fv_packet *packet, double time, double duration)
{
    packet->frame.time = time;
    packet->frame.duration = duration;
}

void fv_packet_mark_discontinuity(fv_packet *packet)
{
    packet->frame.discontinuity = true;
}

const fv_image *fv_packet_source_image(const fv_packet *packet)
{
    return packet->source;
}

static const fv_image *open_view(const struct fv_view *view, fv_transform *to_source)
{
    if (view && to_source)
        *to_source = view->to_source;
    return view ? view->image : NULL;
}

const fv_image *fv_packet_image(const fv_packet *packet, fv_transform *to_source)
{
    return open_view(&packet->current, to_source);
}

const fv_image *fv_packet_step_image(const fv_packet *packet, const char *step,
                                     fv_transform *to_source)
{
    return open_view(find_kept(packet, step), to_source);
}

void fv_packet_keep_image(fv_packet *packet, const char *step)
{
    keep(packet, step, &packet->current);
}

static struct fv_view source_view(const fv_packet *packet)
{
    return (struct fv_view){packet->source, fv_transform_identity(),
                            fv_polygon_of_image(packet->source), true};
}

void fv_packet_set_source_image(fv_packet *packet, fv_image *image)
{
    fv_image_unref(packet->source);
    packet->source = image;
    g_clear_pointer(&packet->coded, g_ptr_array_unref);
    fv_meta_list_remove_pixels(packet->metadata);
    for (guint i = 0; i < packet->objects->len; i++)
        fv_meta_list_remove_pixels(fv_object_metadata(packet->objects->pdata[i]));
    g_array_set_size(packet->kept, 0);
    fv_image_ref(image);
    show(packet, source_view(packet));
}

void fv_packet_set_image(fv_packet *packet, fv_image *image, const fv_transform *to_previous)
{
    if (!packet->source) {
        fv_packet_set_source_image(packet, image);
        return;
    }
    struct fv_view view = packet->current;
    view.image = image;
    view.is_source = false;
    if (to_previous) {
        const fv_polygon whole = fv_polygon_of_image(image);
        view.to_source = fv_transform_chain(to_previous, &view.to_source);
        fv_polygon_clip(&view.visible, &view.to_source, fv_polygon_bounds(&whole));
    }
    show(packet, view);
}

fv_status fv_packet_restore_image(fv_packet *packet, const char *step)
{
    const struct fv_view source = source_view(packet);
    const struct fv_view *view = step ? find_kept(packet, step) : &source;
    if (!view || !view->image)
        return fv_fail(FV_BAD_DATA, "the packet has no image from %s", step ? step : "its source");
    show_again(packet, view);
    return FV_OK;
}

void fv_packet_relocate_image(fv_packet *packet, fv_image *image)
{
    fv_image_unref(packet->current.image);
    packet->current.image = image;
}

fv_status fv_packet_add_coded(fv_packet *packet, const fv_meta_type *type, const void *value)
{
    return fv_meta_list_add(&packet->coded, type, value, NULL);
}

const void *fv_packet_coded(const fv_packet *packet, const fv_meta_type *type, size_t index)
{
    return packet->current.is_source ? fv_meta_list_get(packet->coded, type, index) : NULL;
}

size_t fv_packet_object_count(const fv_packet *packet)
{
    return packet->objects->len;
}

const fv_object *fv_packet_object(const fv_packet *packet, size_t index)
{
    return fv_item_at(packet->objects, index);
}

fv_object *fv_packet_edit_object(fv_packet *packet, size_t index)
{
    return fv_item_at(packet->objects, index);
}

void fv_packet_remove_object(fv_packet *packet, size_t index)
{
    if (index < packet->objects->len)
        g_ptr_array_remove_index(packet->objects, index);
}

fv_object *fv_packet_add_object(fv_packet *packet, const char *label)
{
    fv_object *object = fv_object_new(++*packet->last_id, label);
    g_ptr_array_add(packet->objects, object);
    return object;
}

size_t fv_packet_inference_count(const fv_packet *packet)
{
    return packet->inferences->len;
}

const fv_inference *fv_packet_inference(const fv_packet *packet, size_t index)
{
    return fv_item_at(packet->inferences, index);
}

/* For an image that a plugin made for itself, only its own bounds are known. */
static fv_polygon visible_in(const fv_packet *packet, const void *image)
{
    if (image == packet->current.image)
        return packet->current.visible;
    for (guint i = 0; i < packet->kept->len; i++) {
        const struct fv_view *view = &g_array_index(packet->kept, struct kept_image, i).view;
        if (image == view->image)
            return view->visible;
    }
    return fv_polygon_of_image(packet->source);
}

void fv_packet_add_inference(fv_packet *packet, const fv_inference *inference)
{
    const void *image = fv_inference_unplaced_image(inference);
    if (image && packet->source)
        fv_inference_place(inference, visible_in(packet, image));
    fv_inference_claim(inference, packet->step);
    g_ptr_array_add(packet->inferences, (void *)inference);
}

void fv_packet_remove_inference(fv_packet *packet, size_t index)
{
    if (index < packet->inferences->len)
        g_ptr_array_remove_index(packet->inferences, index);
}

void fv_packet_release_images(fv_packet *packet)
{
    if (packet->source)
        packet->released = *fv_image_describe(packet->source);
    g_clear_pointer(&packet->source, fv_image_unref);
    g_clear_pointer(&packet->current.image, fv_image_unref);
    g_clear_pointer(&packet->coded, g_ptr_array_unref);
    g_array_set_size(packet->kept, 0);
}
