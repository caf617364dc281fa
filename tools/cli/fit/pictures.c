#include "fit/pictures.h"

#include <math.h>

/* What a bundled detector scores lower need not be found, but is not wrong either. */
#define SURE_SCORE 0.4

fv_status pictures_decode(const char *path, fv_image **image)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
    if (!file)
        return fv_fail(FV_BAD_DATA, "%s", error->message);
    return fv_picture_decode(g_mapped_file_get_contents(file), g_mapped_file_get_length(file),
                             image);
}

struct annotation annotation_of(const fv_object *object, guint picture)
{
    const fv_box box = object->box;
    return (struct annotation){.picture = picture,
                               .class_id = (guint)object->class_id,
                               .x = box.x0,
                               .y = box.y0,
                               .width = box.x1 - box.x0,
                               .height = box.y1 - box.y0,
                               .area = (box.x1 - box.x0) * (box.y1 - box.y0),
                               .score = object->score};
}

static fv_status take_picture(const dataset_t *all, guint index, dataset_t *chosen)
{
    g_autoptr(fv_image) image = NULL;
    FV_TRY(pictures_decode(all->paths->pdata[index], &image));
    const fv_image_info *info = fv_image_describe(image);
    const struct picture_size said = g_array_index(all->sizes, struct picture_size, index);
    if (said.width && said.height && (said.width != info->width || said.height != info->height))
        return fv_fail(FV_BAD_DATA, "upright it is %dx%d, but its labels are for %dx%d",
                       info->width, info->height, said.width, said.height);
    const double across = all->fractions ? info->width : 1,
                 down = all->fractions ? info->height : 1;
    for (guint i = 0; i < all->truths->len; i++) {
        struct annotation truth = g_array_index(all->truths, struct annotation, i);
        if (truth.picture != index)
            continue;
        truth.picture = chosen->paths->len;
        truth.x *= across;
        truth.y *= down;
        truth.width *= across;
        truth.height *= down;
        truth.outline = NULL;
        g_array_append_val(chosen->truths, truth);
    }
    dataset_add_picture(chosen, all->paths->pdata[index], said);
    return FV_OK;
}

/* By indices with their bits reversed: the first, the middle, the quarters and so on. */
static void choose_pictures(const dataset_t *all, guint most, dataset_t *chosen)
{
    const guint bits = g_bit_storage(all->paths->len);
    for (guint i = 0; i >> bits == 0 && chosen->paths->len < most; i++) {
        guint index = 0;
        for (guint bit = 0; bit < bits; bit++)
            index = index << 1 | (i >> bit & 1);
        if (index < all->paths->len && take_picture(all, index, chosen) != FV_OK)
            fv_log(FV_LOG_WARNING, "%s is left out: %s", (char *)all->paths->pdata[index],
                   fv_error_message());
    }
}

fv_status pictures_find_objects(fv_harness *boxes, const fv_image *image,
                                const fv_inference *inference, const fv_model *model,
                                fv_packet **packet)
{
    FV_TRY(fv_harness_packet(boxes, FV_OPTIONS(fv_harness_frame, .image = image), packet));
    fv_packet_add_inference(*packet, fv_inference_read_as(inference, model));
    FV_TRY(fv_harness_push(boxes, g_steal_pointer(packet)));
    return fv_harness_pull(boxes, packet);
}

static void add_truth(dataset_t *pictures, const fv_object *object, guint picture)
{
    struct annotation truth = annotation_of(object, picture);
    if (!g_ptr_array_find_with_equal_func(pictures->classes, object->label, g_str_equal,
                                          &truth.class_id)) {
        truth.class_id = pictures->classes->len;
        g_ptr_array_add(pictures->classes, g_strdup(object->label));
    }
    truth.ignored = truth.score < SURE_SCORE;
    g_array_append_val(pictures->truths, truth);
}

static fv_status label_with(const char *step, dataset_t *pictures)
{
    g_autoptr(fv_harness) infer = NULL, boxes = NULL;
    FV_TRY(fv_harness_new(step, NULL, &infer));
    FV_TRY(fv_harness_new("boxes: {min_score: 0.15}", NULL, &boxes));
    for (guint i = 0; i < pictures->paths->len; i++) {
        g_autoptr(fv_image) image = NULL;
        g_autoptr(fv_packet) packet = NULL, found = NULL;
        FV_TRY(pictures_decode(pictures->paths->pdata[i], &image));
        FV_TRY(fv_harness_packet(infer, FV_OPTIONS(fv_harness_frame, .image = image), &packet));
        FV_TRY(fv_harness_push(infer, g_steal_pointer(&packet)));
        FV_TRY(fv_harness_pull(infer, &packet));
        const fv_inference *inference = fv_packet_inference(packet, 0);
        if (!inference)
            continue;
        FV_TRY(pictures_find_objects(boxes, image, inference, inference->model, &found));
        const fv_object *object;
        for (size_t j = 0; (object = fv_packet_object(found, j)); j++)
            add_truth(pictures, object, i);
    }
    return FV_OK;
}

static fv_status label(const char *path, dataset_t *pictures)
{
    fv_log(FV_LOG_INFO, "%s has no labels, so cards are held to what yolox-nano and yunet find",
           path);
    g_ptr_array_set_size(pictures->classes, 0);
    pictures->numbered = false;
    FV_TRY(label_with("infer: yolox-nano", pictures));
    if (label_with("infer: yunet", pictures) != FV_OK)
        fv_log(FV_LOG_WARNING, "faces are left out: %s", fv_error_message());
    for (guint i = 0; i < pictures->truths->len; i++) {
        if (!g_array_index(pictures->truths, struct annotation, i).ignored)
            return FV_OK;
    }
    return fv_fail(FV_FAILED, "they find nothing in %s; give labelled pictures", path);
}

fv_status pictures_load(const char *path, guint most, dataset_t **pictures, bool *labelled)
{
    g_autoptr(dataset_t) all = NULL, chosen = dataset_new();
    FV_TRY(dataset_load(path, &(struct dataset_options){.skip_missing = true, .unlabelled = true},
                        &all));
    for (guint i = 0; i < all->classes->len; i++)
        g_ptr_array_add(chosen->classes, g_strdup(all->classes->pdata[i]));
    chosen->numbered = all->numbered;
    choose_pictures(all, most, chosen);
    if (chosen->paths->len == 0)
        return fv_fail(FV_INVALID, "%s has no picture that can be read", path);
    *labelled = all->truths->len > 0;
    if (!*labelled)
        FV_TRY(label(path, chosen));
    *pictures = g_steal_pointer(&chosen);
    return FV_OK;
}
