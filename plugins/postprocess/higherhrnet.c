/* Bottom-up poses by associative embedding: the joints of one person have nearly the same tag. */
#include "postprocess/heat_maps.h"
#include "postprocess/outputs.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#define MOST_TAG_GAP 1.0f

enum {
    JOINTS = 17,
    MAX_PEOPLE = 30,
};

struct higherhrnet {
    double min_heat;
};

static const fv_property properties[] = {
    FV_NUMBER(struct higherhrnet, min_heat, .initial = 0.1, .min = 0, .max = 1,
              .help =
                  "Group only peaks above this; lower ones fill in the joints that are missing"),
};

struct joint {
    struct peaks peaks; /* the highest first */
    float tags[MAX_PEAKS];
};

struct person {
    const fv_keypoint *joints[JOINTS];
    float tag_sum, score_sum;
    int32_t count;
};

static int highest_first(const void *left, const void *right)
{
    const float a = ((const fv_keypoint *)left)->score, b = ((const fv_keypoint *)right)->score;
    return (a < b) - (a > b);
}

static float value_under(const struct maps *coarse, int32_t channel, const struct maps *fine,
                         float x, float y)
{
    return maps_value(coarse, channel,
                      (x + 0.5f) * (float)coarse->width / (float)fine->width - 0.5f,
                      (y + 0.5f) * (float)coarse->height / (float)fine->height - 0.5f);
}

/* Its heat is the mean of both outputs'. `heat` has room for one fine map. */
static void read_joint(const struct maps *coarse, const struct maps *fine, int32_t index,
                       float *heat, struct joint *joint)
{
    const float *own = fine->values + index * fine->channel_step;
    for (int32_t y = 0, at = 0; y < fine->height; y++) {
        for (int32_t x = 0; x < fine->width; x++, at++)
            heat[at] = (own[at] + value_under(coarse, index, fine, (float)x, (float)y)) / 2;
    }
    struct peaks *peaks = &joint->peaks;
    maps_find_peaks(&(struct maps){heat, fine->width, fine->height, 1, 0}, 0, 0, peaks);
    qsort(peaks->points, peaks->count, sizeof *peaks->points, highest_first);
    for (int32_t i = 0; i < peaks->count; i++)
        joint->tags[i] =
            value_under(coarse, JOINTS + index, fine, peaks->points[i].x, peaks->points[i].y);
}

static float tag_gap(const struct person *person, float tag)
{
    return fabsf(tag - person->tag_sum / (float)person->count);
}

/* Each peak, from the highest, joins the nearest person who lacks that joint, or starts one. */
static void group(const struct joint *joint, int32_t index, float min_heat, GArray *people)
{
    for (int32_t i = 0; i < MIN(joint->peaks.count, MAX_PEOPLE); i++) {
        const fv_keypoint *peak = &joint->peaks.points[i];
        if (!(peak->score > min_heat))
            break;
        guint nearest = people->len;
        float least = MOST_TAG_GAP;
        for (guint j = 0; j < MIN(people->len, MAX_PEOPLE); j++) {
            const struct person *other = &g_array_index(people, struct person, j);
            if (!other->joints[index] && tag_gap(other, joint->tags[i]) < least) {
                least = tag_gap(other, joint->tags[i]);
                nearest = j;
            }
        }
        g_array_set_size(people, MAX(people->len, nearest + 1));
        struct person *person = &g_array_index(people, struct person, nearest);
        person->joints[index] = peak;
        person->tag_sum += joint->tags[i];
        person->score_sum += peak->score;
        person->count++;
    }
}

/* The highest peak, however low, that has the person's tag; or NULL. */
static const fv_keypoint *fill_in(const struct joint *joint, const struct person *person)
{
    for (int32_t i = 0; i < joint->peaks.count; i++) {
        if (tag_gap(person, joint->tags[i]) < MOST_TAG_GAP / 2)
            return &joint->peaks.points[i];
    }
    return NULL;
}

static bool read_maps(const fv_tensor *tensor, int64_t channels, struct maps *maps)
{
    const int64_t *shape = tensor->shape;
    if (tensor->dtype != FV_FLOAT32 || tensor->rank != 4 || shape[0] != 1 || shape[1] != channels ||
        !element_count(tensor) || element_count(tensor) > INT32_MAX)
        return false;
    *maps =
        (struct maps){tensor->data, (int32_t)shape[3], (int32_t)shape[2], 1, shape[2] * shape[3]};
    return true;
}

static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    /* COCO's joints: the head and the trunk, which are surer, and then the limbs. */
    static const int32_t order[JOINTS] = {0, 1, 2, 3, 4, 5, 6, 11, 12, 7, 8, 9, 10, 13, 14, 15, 16};
    const struct higherhrnet *self = state;
    struct maps coarse, fine;
    if (inference->tensor_count != 2 ||
        !read_maps(&inference->tensors[0], JOINTS + JOINTS, &coarse) ||
        !read_maps(&inference->tensors[1], JOINTS, &fine))
        return fv_fail(
            FV_FAILED,
            "it needs an output of %d heat maps and their tags, and then one of finer heat maps",
            JOINTS);
    g_autofree float *heat = g_new(float, fine.channel_step);
    g_autofree struct joint *joints = g_new(struct joint, JOINTS);
    g_autoptr(GArray) people = g_array_new(FALSE, TRUE, sizeof(struct person));
    for (size_t i = 0; i < JOINTS; i++) {
        read_joint(&coarse, &fine, order[i], heat, &joints[order[i]]);
        group(&joints[order[i]], order[i], (float)self->min_heat, people);
    }
    for (guint i = 0; i < people->len; i++) {
        struct person *person = &g_array_index(people, struct person, i);
        for (size_t j = 0; j < JOINTS; j++)
            person->joints[j] = person->joints[j] ? person->joints[j] : fill_in(&joints[j], person);
        maps_add_person(&fine, inference, person->joints, JOINTS, person->score_sum / JOINTS, sink);
    }
    return FV_OK;
}

static fv_status finish(const void *state G_GNUC_UNUSED,
                        const fv_inference *inference G_GNUC_UNUSED,
                        const fv_candidate *candidate G_GNUC_UNUSED, fv_object *object)
{
    return skeleton_attach((fv_points){0}, object);
}

FV_DECODER(.name = "higherhrnet",
           .help = "HigherHRNet's heat maps with tags, and its finer heat maps: an object with "
                   "COCO's 17 keypoints for each person",
           .distinct = true, .state_size = sizeof(struct higherhrnet),
           .properties = FV_LIST(properties), .decode = decode, .finish = finish);
