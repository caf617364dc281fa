/* Bottom-up poses: the peaks of heat maps are joints, and part affinity fields say which of them
 * belong to one limb. */
#include "postprocess/heat_maps.h"
#include "postprocess/outputs.h"

#include <fovea/outline.h>

#include <glib.h>
#include <math.h>

#define LEAST_HEAT 0.05f
#define LEAST_AFFINITY 0.05f

enum {
    JOINTS = 18,
    HEAT_MAPS = JOINTS + 1, /* the last is the background's */
    CHANNELS = 3 * HEAT_MAPS,
    BODY_LIMBS = 17, /* the others join shoulders to ears, and start no person */
    SAMPLES = 10,
    LEAST_JOINTS = 4,
};

static const struct {
    fv_limb joints;
    int32_t field; /* of its x; that of y follows */
} limbs[] = {
    {{1, 2}, 12},  {{1, 5}, 20},   {{2, 3}, 14},  {{3, 4}, 16},  {{5, 6}, 22},
    {{6, 7}, 24},  {{1, 8}, 0},    {{8, 9}, 2},   {{9, 10}, 4},  {{1, 11}, 6},
    {{11, 12}, 8}, {{12, 13}, 10}, {{1, 0}, 28},  {{0, 14}, 30}, {{14, 16}, 34},
    {{0, 15}, 32}, {{15, 17}, 36}, {{2, 16}, 18}, {{5, 17}, 26},
};

struct link {
    int32_t from, to;
    float score;
};

struct person {
    const fv_keypoint *joints[JOINTS];
    int32_t count;
    float score; /* the sum of its joints' and its limbs' */
};

/* How well the field points from one to the other, less a penalty for great length; 0 if it is
 * broken on the way. */
static float affinity(const struct maps *maps, int32_t field, fv_keypoint from, fv_keypoint to)
{
    const float dx = to.x - from.x, dy = to.y - from.y, length = hypotf(dx, dy);
    float sum = 0;
    int32_t weak = 0;
    for (int32_t i = 0; length > 0 && i < SAMPLES && weak <= 1; i++) {
        const float x = from.x + dx * (float)i / SAMPLES, y = from.y + dy * (float)i / SAMPLES;
        const float along =
            (dx * maps_value(maps, field, x, y) + dy * maps_value(maps, field + 1, x, y)) / length;
        sum += along;
        weak += !(along > LEAST_AFFINITY);
    }
    return length > 0 && weak <= 1 ? sum / SAMPLES + MIN((float)maps->height / 2 / length - 1, 0)
                                   : 0;
}

static int best_first(const void *left, const void *right)
{
    const float a = ((const struct link *)left)->score, b = ((const struct link *)right)->score;
    return (a < b) - (a > b);
}

static struct person *owner_of(const GArray *people, int32_t joint, const fv_keypoint *peak)
{
    for (guint i = 0; i < people->len; i++) {
        if (g_array_index(people, struct person, i).joints[joint] == peak)
            return &g_array_index(people, struct person, i);
    }
    return NULL;
}

static bool take_joint(struct person *person, int32_t joint, const fv_keypoint *peak)
{
    if (person->joints[joint])
        return false;
    person->joints[joint] = peak;
    person->count++;
    person->score += peak->score;
    return true;
}

/* Unless they have a joint in common. The other is left empty. */
static bool merge(struct person *person, struct person *other)
{
    for (size_t i = 0; i < JOINTS; i++) {
        if (person->joints[i] && other->joints[i])
            return false;
    }
    for (size_t i = 0; i < JOINTS; i++)
        person->joints[i] = person->joints[i] ? person->joints[i] : other->joints[i];
    person->count += other->count;
    person->score += other->score;
    *other = (struct person){0};
    return true;
}

static void attach(GArray *people, size_t limb, const fv_keypoint *from, const fv_keypoint *to,
                   float score)
{
    const fv_limb joints = limbs[limb].joints;
    struct person *first = owner_of(people, joints.from, from);
    struct person *second = owner_of(people, joints.to, to);
    if (!first && !second && limb < BODY_LIMBS) {
        g_array_set_size(people, people->len + 1);
        first = &g_array_index(people, struct person, people->len - 1);
        take_joint(first, joints.from, from);
    }
    if (first && (second ? merge(first, second) : take_joint(first, joints.to, to)))
        first->score += score;
}

/* Greedily, so that each peak is in one limb of a kind. */
static void join_limbs(const struct maps *maps, const struct peaks *peaks, size_t limb,
                       GArray *people)
{
    const struct peaks *from = &peaks[limbs[limb].joints.from], *to = &peaks[limbs[limb].joints.to];
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(struct link));
    for (int32_t i = 0; i < from->count; i++) {
        for (int32_t j = 0; j < to->count; j++) {
            const struct link link = {
                i, j,
                affinity(maps, HEAT_MAPS + limbs[limb].field, from->points[i], to->points[j])};
            if (link.score > 0)
                g_array_append_val(links, link);
        }
    }
    g_array_sort(links, best_first);
    bool starts[MAX_PEAKS] = {0}, ends[MAX_PEAKS] = {0};
    for (guint i = 0; i < links->len; i++) {
        const struct link link = g_array_index(links, struct link, i);
        if (starts[link.from] || ends[link.to])
            continue;
        starts[link.from] = ends[link.to] = true;
        attach(people, limb, &from->points[link.from], &to->points[link.to], link.score);
    }
}

static fv_status decode(const void *state G_GNUC_UNUSED, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    const fv_tensor *output;
    FV_TRY(output_chosen(inference, NULL, &output));
    const int64_t *shape = output->shape;
    const bool last = output->rank == 4 && shape[3] == CHANNELS;
    if (output->dtype != FV_FLOAT32 || output->rank != 4 || shape[0] != 1 ||
        !(last || shape[1] == CHANNELS) || !element_count(output) ||
        element_count(output) > INT32_MAX) {
        g_autofree char *found = fv_tensor_describe(output);
        return fv_fail(FV_FAILED, "it gives %s, not %d heat maps and then %d of affinity", found,
                       HEAT_MAPS, CHANNELS - HEAT_MAPS);
    }
    const struct maps maps = {output->data, (int32_t)shape[last ? 2 : 3],
                              (int32_t)shape[last ? 1 : 2], last ? CHANNELS : 1,
                              last ? 1 : shape[2] * shape[3]};
    g_autofree struct peaks *peaks = g_new0(struct peaks, JOINTS);
    g_autoptr(GArray) people = g_array_new(FALSE, TRUE, sizeof(struct person));
    for (int32_t joint = 0; joint < JOINTS; joint++)
        maps_find_peaks(&maps, joint, LEAST_HEAT, &peaks[joint]);
    for (size_t limb = 0; limb < G_N_ELEMENTS(limbs); limb++)
        join_limbs(&maps, peaks, limb, people);
    for (guint i = 0; i < people->len; i++) {
        const struct person *person = &g_array_index(people, struct person, i);
        if (person->count >= LEAST_JOINTS)
            maps_add_person(&maps, inference, person->joints, JOINTS,
                            person->score / (float)person->count, sink);
    }
    return FV_OK;
}

static fv_status finish(const void *state G_GNUC_UNUSED,
                        const fv_inference *inference G_GNUC_UNUSED,
                        const fv_candidate *candidate G_GNUC_UNUSED, fv_object *object)
{
    fv_limb body[BODY_LIMBS];
    for (size_t i = 0; i < BODY_LIMBS; i++)
        body[i] = limbs[i].joints;
    fv_object_set_skeleton(object, body, BODY_LIMBS);
    return FV_OK;
}

FV_DECODER(.name = "openpose",
           .help = "OpenPose's 19 heat maps and 38 of part affinity, in one output: an object with "
                   "18 keypoints for each person. Its score adds joints and limbs, and may pass 1",
           .distinct = true, .decode = decode, .finish = finish);
