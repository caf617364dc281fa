#include "measure/score.h"

#include <math.h>

enum {
    OVERLAPS = 10,  /* from 0.5 to 0.95 */
    OVERLAP_75 = 5, /* the one that is 0.75 */
    EVERY_OVERLAP = (1 << OVERLAPS) - 1,
};

enum size {
    ANY_SIZE,
    SMALL,
    MEDIUM,
    LARGE,
};

/* What became of one found box, with a bit for each overlap. */
struct verdict {
    double score;
    guint rank; /* within its picture */
    uint16_t hit, ignored;
};

struct slice {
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
    return !truth->crowd && !truth->ignored && has_size(truth, size);
}

/* Of one class; weaker ones do not count. Aerial pictures have objects by the thousand. */
static guint most_a_picture(const struct metric *metric)
{
    return metric->kind == OUTLINE_KEYPOINTS ? 20
           : metric->kind == OUTLINE_CORNERS ? G_MAXUINT
                                             : 100;
}

/* The free truth that overlaps most, preferring any that counts to all that do not; or -1. */
static int best_match(struct slice truths, const double *overlaps, const uint16_t *taken, int level,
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

static void judge_picture(const struct metric *metric, struct slice truths, struct slice found,
                          enum size size, GArray *verdicts)
{
    g_autofree uint16_t *taken = g_new0(uint16_t, truths.count + 1);
    g_autofree double *overlaps = g_new0(double, truths.count + 1);
    for (guint rank = 0; rank < MIN(found.count, most_a_picture(metric)); rank++) {
        const struct annotation *annotation = &found.annotations[rank];
        struct verdict verdict = {.score = annotation->score, .rank = rank};
        for (guint i = 0; i < truths.count; i++)
            overlaps[i] = similarity(metric, annotation, &truths.annotations[i]);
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

/* Takes the annotations of one class, or of one picture, off the front of a sorted slice. */
static struct slice take(struct slice *from, bool by_class, guint wanted)
{
    for (; from->count &&
           (by_class ? from->annotations->class_id : from->annotations->picture) < wanted;
         from->count--)
        from->annotations++;
    struct slice taken = {from->annotations, 0};
    for (; from->count &&
           (by_class ? from->annotations->class_id : from->annotations->picture) == wanted;
         from->count--, taken.count++)
        from->annotations++;
    return taken;
}

static int best_first(const void *left, const void *right)
{
    const struct verdict *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

static GArray *judge_class(const struct metric *metric, struct slice truths, struct slice found,
                           enum size size)
{
    GArray *verdicts = g_array_new(FALSE, FALSE, sizeof(struct verdict));
    while (found.count) {
        const guint picture = found.annotations->picture;
        judge_picture(metric, take(&truths, false, picture), take(&found, false, picture), size,
                      verdicts);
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
        const struct verdict *verdict = &g_array_index(verdicts, struct verdict, i);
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

/* The mean over the overlaps whose bits are in `levels`. */
static double recall(const GArray *verdicts, guint wanted, guint ranks, unsigned levels)
{
    double hits = 0;
    for (guint i = 0; i < verdicts->len; i++) {
        const struct verdict *verdict = &g_array_index(verdicts, struct verdict, i);
        if (verdict->rank < ranks)
            hits += __builtin_popcount(verdict->hit & ~verdict->ignored & levels);
    }
    return 100 * hits / __builtin_popcount(levels) / wanted;
}

static void score_size(const struct metric *metric, struct slice truths, struct slice found,
                       enum size size, struct score *score)
{
    guint wanted = 0;
    for (guint i = 0; i < truths.count; i++)
        wanted += counts(&truths.annotations[i], size);
    if (wanted == 0)
        return;
    g_autoptr(GArray) verdicts = judge_class(metric, truths, found, size);
    double curve[RECALL_LEVELS], sum = 0, *figures = score->figures;
    for (int level = 0; level < OVERLAPS; level++)
        sum += trace_curve(verdicts, wanted, level, curve);
    figures[size == ANY_SIZE ? AP : AP_SMALL + size - SMALL] = sum / OVERLAPS;
    figures[AR + size] = recall(verdicts, wanted, G_MAXUINT, EVERY_OVERLAP);
    if (size != ANY_SIZE)
        return;
    score->truths = wanted;
    figures[AP50] = trace_curve(verdicts, wanted, 0, score->curve);
    figures[AP75] = trace_curve(verdicts, wanted, OVERLAP_75, curve);
    figures[AR1] = recall(verdicts, wanted, 1, EVERY_OVERLAP);
    figures[AR10] = recall(verdicts, wanted, 10, EVERY_OVERLAP);
    figures[AR50] = recall(verdicts, wanted, G_MAXUINT, 1);
    figures[AR75] = recall(verdicts, wanted, G_MAXUINT, 1 << OVERLAP_75);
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
static struct slice sorted(GArray *annotations)
{
    g_array_sort(annotations, by_class_picture_and_score);
    return (struct slice){(struct annotation *)annotations->data, annotations->len};
}

struct score *score_annotations(const struct metric *metric, GArray *truths, GArray *found,
                                guint class_count)
{
    struct slice all_truths = sorted(truths), all_found = sorted(found);
    struct score *scores = g_new0(struct score, class_count + 1);
    for (guint id = 0; id < class_count; id++) {
        const struct slice its_truths = take(&all_truths, true, id);
        const struct slice its_found = take(&all_found, true, id);
        scores[id].found = its_found.count;
        for (int i = 0; i < FIGURE_COUNT; i++)
            scores[id].figures[i] = NAN;
        for (enum size size = ANY_SIZE; size <= LARGE; size++)
            score_size(metric, its_truths, its_found, size, &scores[id]);
    }
    scores[class_count] = average(scores, class_count);
    return scores;
}
