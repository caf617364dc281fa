/* Progressive scale expansion: lines of text that touch are apart in the smallest of a model's
 * nested kernels, and grow from there through the larger ones. */
#include "postprocess/blobs.h"
#include "postprocess/outputs.h"

#include <math.h>

#define LEAST_LOGIT 1.0f

enum {
    TOO_SMALL = -1,
};

struct psenet {
    double min_kernel_area, min_area;
};

static const fv_property properties[] = {
    FV_NUMBER(struct psenet, min_kernel_area, .initial = 5, .min = 0, .max = 1e9,
              .help = "Leave out a smallest kernel of fewer of the map's pixels"),
    FV_NUMBER(struct psenet, min_area, .initial = 600, .min = 0, .max = 1e9,
              .help = "Leave out text of fewer of the map's pixels"),
};

struct expansion {
    const float *text; /* the first map, and the largest kernel */
    int32_t width, height;
    int32_t *labels;
};

static bool is_in(const struct expansion *self, const float *kernel, int32_t at)
{
    return kernel[at] > LEAST_LOGIT && self->text[at] > LEAST_LOGIT;
}

/* Breadth first from the pixels of `queue`, to which it adds those that it takes. */
static void spread(const struct expansion *self, const float *kernel, GArray *queue)
{
    const int32_t width = self->width;
    for (guint i = 0; i < queue->len; i++) {
        const int32_t at = g_array_index(queue, int32_t, i), x = at % width, y = at / width;
        const int32_t around[] = {y > 0 ? at - width : at, y + 1 < self->height ? at + width : at,
                                  x > 0 ? at - 1 : at, x + 1 < width ? at + 1 : at};
        for (size_t j = 0; j < G_N_ELEMENTS(around); j++) {
            if (self->labels[around[j]] == 0 && is_in(self, kernel, around[j])) {
                self->labels[around[j]] = self->labels[at];
                g_array_append_val(queue, around[j]);
            }
        }
    }
}

/* Labels the kernel's components, leaves their pixels in `queue` row by row, and counts them. */
static int32_t seed(const struct expansion *self, const float *kernel, double min_area,
                    GArray *queue)
{
    const int32_t pixels = self->width * self->height;
    int32_t count = 0;
    for (int32_t at = 0; at < pixels; at++) {
        if (self->labels[at] || !is_in(self, kernel, at))
            continue;
        self->labels[at] = ++count;
        g_array_set_size(queue, 0);
        g_array_append_val(queue, at);
        spread(self, kernel, queue);
        for (guint i = 0; queue->len < min_area && i < queue->len; i++)
            self->labels[g_array_index(queue, int32_t, i)] = TOO_SMALL;
    }
    g_array_set_size(queue, 0);
    for (int32_t at = 0; at < pixels; at++) {
        self->labels[at] = MAX(self->labels[at], 0);
        if (self->labels[at])
            g_array_append_val(queue, at);
    }
    return count;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const struct psenet *self = state;
    const fv_tensor *maps;
    FV_TRY(output_chosen(inference, NULL, &maps));
    if (maps->dtype != FV_FLOAT32 || maps->rank != 4 || maps->shape[0] != 1 ||
        !element_count(maps) || MAX(maps->shape[2], maps->shape[3]) > FV_MAX_IMAGE_SIDE) {
        g_autofree char *found = fv_tensor_describe(maps);
        return fv_fail(FV_FAILED, "it gives %s, not [1, kernels, height, width]", found);
    }
    const int32_t height = (int32_t)maps->shape[2], width = (int32_t)maps->shape[3];
    const int64_t pixels = (int64_t)width * height;
    g_autofree int32_t *labels = g_new0(int32_t, pixels);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(int32_t));
    const struct expansion expansion = {maps->data, width, height, labels};
    const float *kernel = expansion.text + (maps->shape[1] - 1) * pixels;
    const int32_t count = seed(&expansion, kernel, self->min_kernel_area, queue);
    while (kernel > expansion.text)
        spread(&expansion, kernel -= pixels, queue);

    g_autofree float *scores = g_new(float, pixels);
    for (int64_t at = 0; at < pixels; at++)
        scores[at] = labels[at] ? 1 / (1 + expf(-expansion.text[at])) : 0;
    const fv_point scale = {inference->input_width ? (double)inference->input_width / width : 1,
                            inference->input_height ? (double)inference->input_height / height : 1};
    g_autoptr(GArray) blobs = blobs_of_labels(labels, count, scores, width, height);
    for (guint i = 0; i < blobs->len; i++) {
        const struct blob *blob = &g_array_index(blobs, struct blob, i);
        if ((double)blob->pixels < self->min_area || !(blob->mean > sink->min_score))
            continue;
        fv_point corners[4];
        blob_corners(blob, 0, 0, scale, corners);
        sink->add(sink->user, FV_OPTIONS(fv_candidate, .corners = corners, .score = blob->mean));
    }
    return FV_OK;
}

FV_DECODER(.name = "psenet",
           .help = "Text detection by PSENet: maps of logits for ever smaller kernels, which grow "
                   "into oriented boxes",
           .distinct = true, .state_size = sizeof(struct psenet), .properties = FV_LIST(properties),
           .decode = decode);
