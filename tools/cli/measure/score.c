#include "measure/score.h"

#include <math.h>

enum {
    OVERLAPS = 10,        /* from 0.5 to 0.95 */
    OVERLAP_75 = 5,       /* the one that is 0.75 */
    MOST_A_PICTURE = 100, /* of one class; weaker ones do not count */
};

enum size {
    ANY_SIZE,
    SMALL,
    MEDIUM,
    LARGE,
};

/* What became of one found box, with a bit for each overlap. */
struct benchmark {
    double score;
    guint rank; /* within its picture */
    uint16_t hit, ignored;
};

struct span {
    const struct annotation *annotations;
    guint count;
};

static bool has_size(const struct annotation *annotation, enum size size)
{
    static const double bounds[] = {0, 32 * 32, 96 * 96, INFINITY};
    return size == ANY_SIZE ||
           (annotation->area >= bounds[size - 1] && annotation->area <= bounds[size]);
}

static bool counts(const struct annotation *truth, enum size size)
{
    return !truth->crowd && has_size(truth, size);
}

/* Intersection over union; with a crowd, the share of the found box that lies in it. */
static double overlap(const struct annotation *found, const struct annotation *truth)
{
    const double width =
        MIN(found->x + found->width, truth->x + truth->width) - MAX(found->x, truth->x);
    const double height =
        MIN(found->y + found->height, truth->y + truth->height) - MAX(found->y, truth->y);
    if (width <= 0 || height <= 0)
        return 0;
    const double shared = width * height, own = found->width * found->height;
    return shared / (truth->crowd ? own : own + truth->width * truth->height - shared);
}

/* The free truth that overlaps most, preferring any that counts to all that do not; or -1. */
static int best_match(struct span truths, const double *overlaps, const uint16_t *taken, int level,
                      enum size size)
{
    double least = level == OVERLAPS - 1 ? 0.95 : 0.5 + level * ((0.95 - 0.5) / (OVERLAPS - 1));
    int best = -1;
    for (int counting = 1; counting >= 0 && best < 0; counting--) {
        for (guint i = 0; i < truths.count; i++) {
            const struct annotation *truth = &truths.annotations[i];
            const bool available = truth->crowd || !(taken[i] >> level & 1);
            if (overlaps[i] >= least && available && counts(truth, size) == counting) {
                least = overlaps[i];
                best = (int)i;
            }
        }
    }
    return best;
}

static void judge_picture(struct span truths, struct span found, enum size size, GArray *verdicts)
{
    g_autofree uint16_t *taken = g_new0(uint16_t, truths.count + 1);
    g_autofree double *overlaps = g_new0(double, truths.count + 1);
    for (guint rank = 0; rank < MIN(found.count, MOST_A_PICTURE); rank++) {
        const struct annotation *annotation = &found.annotations[rank];
        struct benchmark verdict = {.score = annotation->score, .rank = rank};
        for (guint i = 0; i < truths.count; i++)
            overlaps[i] = overlap(annotation, &truths.annotations[i]);
        for (int level = 0; level < OVERLAPS; level++) {
            const int match = best_match(truths, overlaps, taken, level, size);
            if (match >= 0) {
                taken[match] |= 1 << level;
                verdict.hit |= 1 << level;
            }
            if (match >= 0 ? !counts(&truths.annotations[match], size)
                           : !has_size(annotation, size))
                verdict.ignored |= 1 << level;
        }
        g_array_append_val(verdicts, verdict);
    }
}

/* Takes the annotations of one class, or of one picture, off the front of a sorted span. */
static struct span take(struct span *from, bool by_class, guint wanted)
{
    for (; from->count &&
           (by_class ? from->annotations->class_id : from->annotations->picture) < wanted;
         from->count--)
        from->annotations++;
    struct span taken = {from->annotations, 0};
    for (; from->count &&
           (by_class ? from->annotations->class_id : from->annotations->picture) == wanted;
         from->count--, taken.count++)
        from->annotations++;
    return taken;
}

static int best_first(const void *left, const void *right)
{
    const struct benchmark *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

static GArray *judge_class(struct span truths, struct span found, enum size size)
{
    GArray *verdicts = g_array_new(FALSE, FALSE, sizeof(struct benchmark));
    while (found.count) {
        const guint picture = found.annotations->picture;
        judge_picture(take(&truths, false, picture), take(&found, false, picture), size, verdicts);
    }
    g_array_sort(verdicts, best_first);
    return verdicts;
}

/* Fills in the best precision at or past each level of recall, and gives their mean. */
static double trace_curve(const GArray *verdicts, guint wanted, int level, double *curve)
{
    for (int i = 0; i < RECALL_LEVELS; i++)
        curve[i] = 0;
    double hits = 0, tries = 0, sum = 0;
    int reached = 0;
    for (guint i = 0; i < verdicts->len; i++) {
        const struct benchmark *verdict = &g_array_index(verdicts, struct benchmark, i);
        if (verdict->ignored >> level & 1)
            continue;
        tries++;
        hits += verdict->hit >> level & 1;
        while (reached + 1 < RECALL_LEVELS && hits / wanted >= (reached + 1) * 0.01)
            reached++;
        curve[reached] = MAX(curve[reached], hits / tries);
    }
    for (int i = RECALL_LEVELS; i-- > 0;) {
        curve[i] = MAX(curve[i], i + 1 < RECALL_LEVELS ? curve[i + 1] : 0);
        sum += curve[i];
    }
    return 100 * sum / RECALL_LEVELS;
}

static double recall(const GArray *verdicts, guint wanted, guint most_a_picture)
{
    double hits = 0;
    for (guint i = 0; i < verdicts->len; i++) {
        const struct benchmark *verdict = &g_array_index(verdicts, struct benchmark, i);
        if (verdict->rank < most_a_picture)
            hits += __builtin_popcount(verdict->hit & ~verdict->ignored);
    }
    return 100 * hits / OVERLAPS / wanted;
}

static void score_size(struct span truths, struct span found, enum size size, struct score *score)
{
    guint wanted = 0;
    for (guint i = 0; i < truths.count; i++)
        wanted += counts(&truths.annotations[i], size);
    if (wanted == 0)
        return;
    g_autoptr(GArray) verdicts = judge_class(truths, found, size);
    double curve[RECALL_LEVELS], sum = 0, *figures = score->figures;
    for (int level = 0; level < OVERLAPS; level++)
        sum += trace_curve(verdicts, wanted, level, curve);
    figures[size == ANY_SIZE ? AP : AP_SMALL + size - SMALL] = sum / OVERLAPS;
    figures[AR100 + size] = recall(verdicts, wanted, MOST_A_PICTURE);
    if (size != ANY_SIZE)
        return;
    score->truths = wanted;
    figures[AP50] = trace_curve(verdicts, wanted, 0, score->curve);
    figures[AP75] = trace_curve(verdicts, wanted, OVERLAP_75, curve);
    figures[AR1] = recall(verdicts, wanted, 1);
    figures[AR10] = recall(verdicts, wanted, 10);
}

/* The mean over the classes that had something to find. */
static struct score average(const struct score *scores, guint count)
{
    struct score all = {0};
    guint present[FIGURE_COUNT] = {0};
    for (const struct score *score = scores; score < scores + count; score++) {
        all.truths += score->truths;
        all.found += score->found;
        for (int i = 0; i < FIGURE_COUNT; i++) {
            present[i] += !isnan(score->figures[i]);
            all.figures[i] += isnan(score->figures[i]) ? 0 : score->figures[i];
        }
        for (int i = 0; i < RECALL_LEVELS; i++)
            all.curve[i] += score->curve[i];
    }
    for (int i = 0; i < FIGURE_COUNT; i++)
        all.figures[i] = present[i] ? all.figures[i] / present[i] : NAN;
    for (int i = 0; i < RECALL_LEVELS; i++)
        all.curve[i] /= MAX(present[AP], 1);
    return all;
}

static int by_class_picture_and_score(const void *left, const void *right)
{
    const struct annotation *a = left, *b = right;
    if (a->class_id != b->class_id)
        return a->class_id < b->class_id ? -1 : 1;
    if (a->picture != b->picture)
        return a->picture < b->picture ? -1 : 1;
    return (a->score < b->score) - (a->score > b->score);
}

/* GLib's sort is stable, which decides ties as COCO's own code does. */
static struct span sorted(GArray *annotations)
{
    g_array_sort(annotations, by_class_picture_and_score);
    return (struct span){(struct annotation *)annotations->data, annotations->len};
}

struct score *score_annotations(GArray *truths, GArray *found, guint class_count)
{
    struct span all_truths = sorted(truths), all_found = sorted(found);
    struct score *scores = g_new0(struct score, class_count + 1);
    for (guint id = 0; id < class_count; id++) {
        const struct span its_truths = take(&all_truths, true, id);
        const struct span its_found = take(&all_found, true, id);
        scores[id].found = its_found.count;
        for (int i = 0; i < FIGURE_COUNT; i++)
            scores[id].figures[i] = NAN;
        for (enum size size = ANY_SIZE; size <= LARGE; size++)
            score_size(its_truths, its_found, size, &scores[id]);
    }
    scores[class_count] = average(scores, class_count);
    return scores;
}
