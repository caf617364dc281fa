#include "measure/track_score.h"

#include "measure/hungarian.h"

#include <float.h>
#include <math.h>

#define LEAST_OVERLAP 0.5

/* The boxes of one frame that has both kinds. */
struct frame {
    struct track_box *truths, *found;
    guint rows, columns;
    double *overlaps; /* a row for each truth */
};

/* What a true track and a found one have in common. */
struct pair {
    gint64 key;
    guint truth, found;
    double alignment; /* their overlaps, each as a share of all that its two boxes have */
    double frames;    /* in which they overlap enough */
    double hits[HOTA_LEVELS];
};

struct sequence {
    GArray *truths, *found;
    GArray *true_lengths, *found_lengths; /* of double, by id */
    GHashTable *pairs;
};

static double overlap(const struct track_box *a, const struct track_box *b)
{
    const double shared = MAX(MIN(a->x1, b->x1) - MAX(a->x0, b->x0), 0) *
                          MAX(MIN(a->y1, b->y1) - MAX(a->y0, b->y0), 0);
    const double both = (a->x1 - a->x0) * (a->y1 - a->y0) + (b->x1 - b->x0) * (b->y1 - b->y0);
    return shared > 0 ? shared / (both - shared) : 0;
}

static guint count_in_frame(const GArray *boxes, guint first, int64_t frame)
{
    guint end = first;
    while (end < boxes->len && g_array_index(boxes, struct track_box, end).frame == frame)
        end++;
    return end - first;
}

static void each_frame(const struct sequence *sequence,
                       void (*visit)(const struct frame *frame, void *user), void *user)
{
    for (guint i = 0, j = 0; i < sequence->truths->len && j < sequence->found->len;) {
        struct frame frame = {.truths = &g_array_index(sequence->truths, struct track_box, i),
                              .found = &g_array_index(sequence->found, struct track_box, j)};
        const int64_t number = MIN(frame.truths->frame, frame.found->frame);
        i += frame.rows = count_in_frame(sequence->truths, i, number);
        j += frame.columns = count_in_frame(sequence->found, j, number);
        if (!frame.rows || !frame.columns)
            continue;
        const size_t cells = (size_t)frame.rows * frame.columns;
        frame.overlaps = g_new(double, cells);
        for (size_t cell = 0; cell < cells; cell++)
            frame.overlaps[cell] =
                overlap(&frame.truths[cell / frame.columns], &frame.found[cell % frame.columns]);
        visit(&frame, user);
        g_free(frame.overlaps);
    }
}

static double overlap_at(const struct frame *frame, guint row, guint column)
{
    return frame->overlaps[(size_t)row * frame->columns + column];
}

typedef double gain_fn(const struct frame *frame, guint row, guint column, void *user);

/* Each truth's found box, or UNPAIRED. */
static guint *match(const struct frame *frame, gain_fn *gain, void *user)
{
    g_autofree double *gains = g_new0(double, (size_t)frame->rows * frame->columns);
    for (guint row = 0; row < frame->rows; row++) {
        for (guint column = 0; column < frame->columns; column++) {
            if (overlap_at(frame, row, column) > 0)
                gains[(size_t)row * frame->columns + column] = gain(frame, row, column, user);
        }
    }
    return hungarian_pair(gains, frame->rows, frame->columns);
}

static double gain_if_enough(const struct frame *frame, guint row, guint column,
                             void *user G_GNUC_UNUSED)
{
    const double overlap = overlap_at(frame, row, column);
    return overlap >= LEAST_OVERLAP - DBL_EPSILON ? overlap : 0;
}

static void excuse_distractors(const struct frame *frame, void *user)
{
    g_autofree guint *columns = match(frame, gain_if_enough, user);
    for (guint row = 0; row < frame->rows; row++) {
        if (columns[row] != UNPAIRED && frame->truths[row].distractor)
            frame->found[columns[row]].left_out = true;
    }
}

/* Removes what is left out, and numbers the ids of the rest from 0. Gives each id's length. */
static GArray *renumber(GArray *boxes)
{
    g_autoptr(GHashTable) numbers =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    GArray *lengths = g_array_new(FALSE, TRUE, sizeof(double));
    guint kept = 0;
    for (guint i = 0; i < boxes->len; i++) {
        struct track_box box = g_array_index(boxes, struct track_box, i);
        if (box.left_out)
            continue;
        if (!g_hash_table_contains(numbers, &box.id)) {
            g_hash_table_insert(numbers, g_memdup2(&box.id, sizeof box.id),
                                GUINT_TO_POINTER(lengths->len));
            g_array_set_size(lengths, lengths->len + 1);
        }
        box.id = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &box.id));
        g_array_index(lengths, double, box.id)++;
        g_array_index(boxes, struct track_box, kept++) = box;
    }
    g_array_set_size(boxes, kept);
    return lengths;
}

static struct pair *pair_at(const struct sequence *sequence, const struct frame *frame, guint row,
                            guint column)
{
    const guint truth = (guint)frame->truths[row].id, found = (guint)frame->found[column].id;
    const gint64 key = (gint64)truth * sequence->found_lengths->len + found;
    struct pair *pair = g_hash_table_lookup(sequence->pairs, &key);
    if (!pair) {
        pair = g_new(struct pair, 1);
        *pair = (struct pair){.key = key, .truth = truth, .found = found};
        g_hash_table_add(sequence->pairs, pair);
    }
    return pair;
}

static void align(const struct frame *frame, void *sequence)
{
    g_autofree double *by_row = g_new0(double, frame->rows),
                      *by_column = g_new0(double, frame->columns);
    for (guint row = 0; row < frame->rows; row++) {
        for (guint column = 0; column < frame->columns; column++) {
            by_row[row] += overlap_at(frame, row, column);
            by_column[column] += overlap_at(frame, row, column);
        }
    }
    for (guint row = 0; row < frame->rows; row++) {
        for (guint column = 0; column < frame->columns; column++) {
            const double overlap = overlap_at(frame, row, column);
            if (overlap == 0)
                continue;
            struct pair *pair = pair_at(sequence, frame, row, column);
            pair->alignment += overlap / (by_row[row] + by_column[column] - overlap);
            pair->frames += overlap >= LEAST_OVERLAP;
        }
    }
}

/* Intersection over union of two tracks that have so much in common. */
static double jaccard(const struct sequence *sequence, const struct pair *pair, double shared)
{
    return shared / (g_array_index(sequence->true_lengths, double, pair->truth) +
                     g_array_index(sequence->found_lengths, double, pair->found) - shared);
}

static double gain_for_hota(const struct frame *frame, guint row, guint column, void *sequence)
{
    const struct pair *pair = pair_at(sequence, frame, row, column);
    return jaccard(sequence, pair, pair->alignment) * overlap_at(frame, row, column);
}

struct tally {
    struct sequence *sequence;
    struct track_counts *counts;
    int64_t step; /* counts the frames that were visited */
    struct last_match {
        int64_t found, step; /* a step of 0 for none */
    } * last;                /* by true id */
};

static void count_hota(const struct frame *frame, struct tally *tally)
{
    g_autofree guint *columns = match(frame, gain_for_hota, tally->sequence);
    for (guint row = 0; row < frame->rows; row++) {
        if (columns[row] == UNPAIRED)
            continue;
        struct pair *pair = pair_at(tally->sequence, frame, row, columns[row]);
        const double overlap = overlap_at(frame, row, columns[row]);
        for (int level = 0; level < HOTA_LEVELS && overlap >= 0.05 + level * 0.05 - DBL_EPSILON;
             level++) {
            pair->hits[level]++;
            tally->counts->hota[level].hits++;
            tally->counts->hota[level].overlap += overlap;
        }
    }
}

/* A pair of the frame before stays one, whatever overlaps better. */
static double gain_for_clear(const struct frame *frame, guint row, guint column, void *user)
{
    const struct tally *tally = user;
    const struct last_match last = tally->last[frame->truths[row].id];
    const bool continued =
        last.step && last.step == tally->step && last.found == frame->found[column].id;
    const double gain = gain_if_enough(frame, row, column, NULL);
    return gain > 0 && continued ? 1000 + gain : gain;
}

static void count_frame(const struct frame *frame, void *user)
{
    struct tally *tally = user;
    count_hota(frame, tally);
    g_autofree guint *columns = match(frame, gain_for_clear, tally);
    tally->step++;
    for (guint row = 0; row < frame->rows; row++) {
        if (columns[row] == UNPAIRED)
            continue;
        struct last_match *last = &tally->last[frame->truths[row].id];
        const int64_t found = frame->found[columns[row]].id;
        tally->counts->hits++;
        tally->counts->overlap += overlap_at(frame, row, columns[row]);
        tally->counts->switches += last->step && last->found != found;
        *last = (struct last_match){found, tally->step};
    }
}

/* The most frames that are right if each true track is given one found track for good. */
static double count_identified(const struct sequence *sequence, const GList *pairs)
{
    /* Only tracks that ever meet get a row or a column, each numbered from 1. */
    g_autofree guint *row_of = g_new0(guint, sequence->true_lengths->len + 1);
    g_autofree guint *column_of = g_new0(guint, sequence->found_lengths->len + 1);
    guint rows = 0, columns = 0;
    for (const GList *item = pairs; item; item = item->next) {
        const struct pair *pair = item->data;
        if (pair->frames > 0 && !row_of[pair->truth])
            row_of[pair->truth] = ++rows;
        if (pair->frames > 0 && !column_of[pair->found])
            column_of[pair->found] = ++columns;
    }
    g_autofree double *frames = g_new0(double, (size_t)rows *columns + 1);
    for (const GList *item = pairs; item; item = item->next) {
        const struct pair *pair = item->data;
        if (pair->frames > 0)
            frames[(size_t)(row_of[pair->truth] - 1) * columns + column_of[pair->found] - 1] =
                pair->frames;
    }
    g_autofree guint *chosen = hungarian_pair(frames, rows, columns);
    double sum = 0;
    for (guint row = 0; row < rows; row++)
        sum += chosen[row] == UNPAIRED ? 0 : frames[(size_t)row * columns + chosen[row]];
    return sum;
}

void track_counts_add(struct track_counts *counts, GArray *truths, GArray *found)
{
    g_autoptr(GHashTable) pairs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct sequence sequence = {.truths = truths, .found = found, .pairs = pairs};
    g_array_sort(truths, track_box_compare);
    g_array_sort(found, track_box_compare);
    each_frame(&sequence, excuse_distractors, NULL);
    g_autoptr(GArray) true_lengths = sequence.true_lengths = renumber(truths);
    g_autoptr(GArray) found_lengths = sequence.found_lengths = renumber(found);
    counts->truths += truths->len;
    counts->found += found->len;
    each_frame(&sequence, align, &sequence);
    g_autofree struct last_match *last = g_new0(struct last_match, true_lengths->len + 1);
    each_frame(&sequence, count_frame, &(struct tally){&sequence, counts, 0, last});

    g_autoptr(GList) all = g_hash_table_get_keys(pairs);
    counts->identified += count_identified(&sequence, all);
    for (const GList *item = all; item; item = item->next) {
        const struct pair *pair = item->data;
        for (int level = 0; level < HOTA_LEVELS; level++)
            counts->hota[level].association +=
                pair->hits[level] * jaccard(&sequence, pair, pair->hits[level]);
    }
}

void track_counts_sum(struct track_counts *sum, const struct track_counts *other)
{
    sum->truths += other->truths;
    sum->found += other->found;
    sum->hits += other->hits;
    sum->overlap += other->overlap;
    sum->switches += other->switches;
    sum->identified += other->identified;
    for (int level = 0; level < HOTA_LEVELS; level++) {
        sum->hota[level].hits += other->hota[level].hits;
        sum->hota[level].association += other->hota[level].association;
        sum->hota[level].overlap += other->hota[level].overlap;
    }
}

static double hota_at(const struct track_counts *counts, int level, enum track_figure figure)
{
    const double hits = counts->hota[level].hits;
    const double detection = hits / MAX(counts->truths + counts->found - hits, 1);
    const double association = counts->hota[level].association / MAX(hits, 1);
    if (figure == LOCA)
        return hits > 0 ? counts->hota[level].overlap / hits : 1;
    return figure == DETA   ? detection
           : figure == ASSA ? association
                            : sqrt(detection * association);
}

double track_figure(const struct track_counts *counts, enum track_figure figure)
{
    if (figure == MOTA)
        return 100 * (2 * counts->hits - counts->found - counts->switches) / MAX(counts->truths, 1);
    if (figure == MOTP)
        return 100 * counts->overlap / MAX(counts->hits, 1);
    if (figure == IDF1)
        return 100 * counts->identified / MAX((counts->truths + counts->found) / 2, 1);
    double sum = 0;
    for (int level = 0; level < HOTA_LEVELS; level++)
        sum += hota_at(counts, level, figure);
    return 100 * sum / HOTA_LEVELS;
}
