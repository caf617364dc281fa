/* Bottom-up poses: the peaks of heat maps are joints, and part affinity fields say which of them
 * belong to one limb. */
#include "common/boxes.h"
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
    MAX_PEAKS = 128, /* of one joint */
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

struct maps {
    const float *values;
    int32_t width, height;
    int64_t cell_step, channel_step;
};

/* In cells, where whole numbers are their centres. */
struct peaks {
    fv_keypoint points[MAX_PEAKS];
    int32_t count;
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

static float value_at(const struct maps *maps, int32_t channel, int32_t x, int32_t y)
{
    const int64_t cell =
        (int64_t)CLAMP(y, 0, maps->height - 1) * maps->width + CLAMP(x, 0, maps->width - 1);
    return maps->values[cell * maps->cell_step + channel * maps->channel_step];
}

static float value_between(const struct maps *maps, int32_t channel, float x, float y)
{
    const int32_t left = (int32_t)floorf(x), top = (int32_t)floorf(y);
    float sum = 0;
    for (int32_t row = top; row <= top + 1; row++) {
        for (int32_t column = left; column <= left + 1; column++)
            sum += (1 - fabsf(x - (float)column)) * (1 - fabsf(y - (float)row)) *
                   value_at(maps, channel, column, row);
    }
    return sum;
}

/* Of equal neighbours, the first counts. */
static bool is_peak(const struct maps *maps, int32_t joint, int32_t x, int32_t y, float heat)
{
    for (int32_t row = MAX(y - 1, 0); row <= MIN(y + 1, maps->height - 1); row++) {
        for (int32_t column = MAX(x - 1, 0); column <= MIN(x + 1, maps->width - 1); column++) {
            const float other = value_at(maps, joint, column, row);
            if (!(other <= heat) || (other == heat && (row < y || (row == y && column < x))))
                return false;
        }
    }
    return true;
}

/* The top of the parabola through three values. */
static float vertex(float before, float peak, float after)
{
    const float shift = (after - before) / (2 * (2 * peak - before - after));
    return isfinite(shift) ? CLAMP(shift, -0.5f, 0.5f) : 0;
}

static void keep_peak(struct peaks *peaks, fv_keypoint point)
{
    if (peaks->count < MAX_PEAKS) {
        peaks->points[peaks->count++] = point;
        return;
    }
    fv_keypoint *weakest = peaks->points;
    for (fv_keypoint *other = peaks->points; other < peaks->points + MAX_PEAKS; other++)
        weakest = other->score < weakest->score ? other : weakest;
    *weakest = point.score > weakest->score ? point : *weakest;
}

static void find_peaks(const struct maps *maps, int32_t joint, struct peaks *peaks)
{
    for (int32_t y = 0; y < maps->height; y++) {
        for (int32_t x = 0; x < maps->width; x++) {
            const float heat = value_at(maps, joint, x, y);
            if (!(heat > LEAST_HEAT) || !is_peak(maps, joint, x, y, heat))
                continue;
            const float across =
                vertex(value_at(maps, joint, x - 1, y), heat, value_at(maps, joint, x + 1, y));
            const float down =
                vertex(value_at(maps, joint, x, y - 1), heat, value_at(maps, joint, x, y + 1));
            keep_peak(peaks, (fv_keypoint){(float)x + across, (float)y + down, heat});
        }
    }
}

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
            (dx * value_between(maps, field, x, y) + dy * value_between(maps, field + 1, x, y)) /
            length;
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

/* A joint that was not found is in the middle of the box, and scores 0. */
static void add_person(const struct person *person, float across, float down,
                       const fv_candidate_sink *sink)
{
    fv_keypoint points[JOINTS];
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < JOINTS; i++) {
        const fv_keypoint *peak = person->joints[i];
        if (!peak)
            continue;
        points[i] = (fv_keypoint){(peak->x + 0.5f) * across, (peak->y + 0.5f) * down, peak->score};
        box = box_union(box, box_around(points[i].x, points[i].y, 2, 2));
    }
    for (size_t i = 0; i < JOINTS; i++) {
        if (!person->joints[i])
            points[i] = (fv_keypoint){(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2, 0};
    }
    sink->add(sink->user,
              FV_OPTIONS(fv_candidate, .box = box, .score = person->score / (float)person->count,
                         .keypoints = points, .keypoint_count = JOINTS));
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
        find_peaks(&maps, joint, &peaks[joint]);
    for (size_t limb = 0; limb < G_N_ELEMENTS(limbs); limb++)
        join_limbs(&maps, peaks, limb, people);
    for (guint i = 0; i < people->len; i++) {
        const struct person *person = &g_array_index(people, struct person, i);
        if (person->count >= LEAST_JOINTS)
            add_person(person, (float)inference->input_width / (float)maps.width,
                       (float)inference->input_height / (float)maps.height, sink);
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
