#include "measure/comparison.h"

#include <string.h>

#define POLL_SECONDS 0.02

enum {
    /* How many frames one source may be ahead of the other. With each stream's cap on its frames in
     * flight, that bounds the outputs that wait for their counterparts. */
    MOST_AHEAD = 1,
};

struct side {
    struct lockstep *lockstep;
    int number;
    struct frame_history *frame_history;
    struct dump *dump;
    GPtrArray *pairings; /* by the index of its step */
    GHashTable *waiting; /* its outputs that came first, by frame and step */
    int64_t frames_read;
    bool ended;
};

struct lockstep {
    struct side sides[2];
    double tolerance;
    GMutex lock;
    GCond moved;
};

/* The first variant's step of that name, or else of that plugin, if it is still free. */
static struct pairing *find_counterpart(const GPtrArray *pairings, const struct step *step,
                                        bool by_name)
{
    for (guint i = 0; i < pairings->len; i++) {
        struct pairing *pairing = pairings->pdata[i];
        const struct step *other = pairing->steps[0];
        if (!pairing->steps[1] && (other->index == 0) == (step->index == 0) &&
            (step->index == 0 || (by_name ? strcmp(other->name, step->name) == 0
                                          : strcmp(other->plugin->name, step->plugin->name) == 0)))
            return pairing;
    }
    return NULL;
}

static void pair_steps(comparison_t *comparison, GPtrArray *ours, GPtrArray *theirs)
{
    const GPtrArray *first = dry_run_steps(comparison->runs[0]);
    const GPtrArray *second = dry_run_steps(comparison->runs[1]);
    for (guint i = 0; i < first->len; i++)
        g_ptr_array_add(
            ours, g_memdup2(&(struct pairing){.steps = {first->pdata[i]}}, sizeof(struct pairing)));
    g_ptr_array_extend(comparison->pairings, ours, NULL, NULL);
    g_ptr_array_set_size(theirs, (int)second->len);
    for (int by_name = 1; by_name >= 0; by_name--) {
        for (guint i = 0; i < second->len; i++) {
            if (!theirs->pdata[i])
                theirs->pdata[i] = find_counterpart(ours, second->pdata[i], by_name);
            if (theirs->pdata[i])
                ((struct pairing *)theirs->pdata[i])->steps[1] = second->pdata[i];
        }
    }
    for (guint i = 1; i < second->len; i++) {
        if (theirs->pdata[i])
            continue;
        guint before = 0;
        g_ptr_array_find(comparison->pairings, theirs->pdata[i - 1], &before);
        theirs->pdata[i] =
            g_memdup2(&(struct pairing){.steps = {NULL, second->pdata[i]}}, sizeof(struct pairing));
        g_ptr_array_insert(comparison->pairings, (int)before + 1, theirs->pdata[i]);
    }
}

static struct side *other_side(const struct side *side)
{
    return &side->lockstep->sides[!side->number];
}

static void keep_pace(struct side *side)
{
    struct lockstep *lockstep = side->lockstep;
    const struct side *other = other_side(side);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lockstep->lock);
    side->frames_read++;
    g_cond_broadcast(&lockstep->moved);
    while (!other->ended && side->frames_read > other->frames_read + MOST_AHEAD)
        g_cond_wait(&lockstep->moved, &lockstep->lock);
}

/* The other side's output of the same step and frame. If that is yet to come, it keeps `*output`
 * for it. */
static step_output_t *meet(struct side *side, struct pairing *pairing, step_output_t **output)
{
    const struct faults faults = faults_in(*output);
    struct side *other = other_side(side);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&side->lockstep->lock);
    pairing->faults[side->number].not_numbers += faults.not_numbers;
    pairing->faults[side->number].overflows += faults.overflows;
    if (!pairing->steps[0] || !pairing->steps[1])
        return NULL;
    g_autofree char *key =
        g_strdup_printf("%" G_GINT64_FORMAT " %zu", (*output)->ordinal, pairing->steps[0]->index);
    g_autofree void *their_key = NULL;
    void *theirs = NULL;
    if (!g_hash_table_steal_extended(other->waiting, key, &their_key, &theirs) && !other->ended)
        g_hash_table_insert(side->waiting, g_steal_pointer(&key), g_steal_pointer(output));
    return theirs;
}

static void compare_outputs(struct lockstep *lockstep, struct pairing *pairing,
                            const step_output_t *first, const step_output_t *second)
{
    const struct difference difference = difference_between(first, second, lockstep->tolerance);
    const fv_frame *frame = fv_packet_frame(first->packet);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lockstep->lock);
    if (difference.matters && (!pairing->differing || frame->index < pairing->first_frame)) {
        pairing->first_frame = frame->index;
        g_free(pairing->first_source);
        pairing->first_source = g_strdup(frame->source);
    }
    pairing->frames++;
    pairing->differing += difference.matters;
    difference_merge(&pairing->difference, &difference);
}

static void on_step(const fv_step_report *report, void *user)
{
    struct side *side = user;
    struct pairing *pairing = side->pairings->pdata[report->index];
    if (report->index == 0)
        keep_pace(side);
    if (side->dump)
        dump_step(side->dump, report);
    g_autoptr(step_output_t) ours =
        frame_history_take(side->frame_history, report, !pairing->steps[!side->number]);
    g_autoptr(step_output_t) theirs = ours ? meet(side, pairing, &ours) : NULL;
    if (ours && theirs)
        compare_outputs(side->lockstep, pairing, side->number ? theirs : ours,
                        side->number ? ours : theirs);
}

static void end_side(struct side *side)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&side->lockstep->lock);
    side->ended = true;
    g_cond_broadcast(&side->lockstep->moved);
}

static fv_status run_lockstep(struct lockstep *lockstep, comparison_t *comparison,
                              const struct comparison_options *options)
{
    struct side *sides = lockstep->sides;
    for (int i = 0; i < 2 && options->dump.folder; i++)
        FV_TRY(dump_new(&options->dump, i ? "2" : "1", sides[i].pairings->len, &sides[i].dump));
    for (int i = 0; i < 2; i++)
        FV_TRY(dry_run_start(comparison->runs[i], on_step, &sides[i]));
    for (int i = 0; !sides[0].ended || !sides[1].ended; i = !i) {
        if (process_interrupted())
            end_side(&sides[!i]);
        const fv_status status = dry_run_wait(comparison->runs[i], POLL_SECONDS);
        if (status != FV_TIMEOUT) {
            end_side(&sides[i]);
            FV_TRY(status);
        }
        const fv_stream_statistics now = dry_run_statistics(comparison->runs[i]);
        comparison->frames[i] = now.frames;
        comparison->failed[i] = now.failed;
        g_autofree char *line = g_strdup_printf("%" G_GINT64_FORMAT " frames", now.frames);
        console_show_progress(line);
    }
    return FV_OK;
}

static void free_pairing(void *data)
{
    g_free(((struct pairing *)data)->first_source);
    g_free(data);
}

static fv_status compare_dry_runs(comparison_t *comparison,
                                  const struct comparison_options *options)
{
    struct lockstep lockstep = {.tolerance = options->tolerance};
    for (int i = 0; i < 2; i++)
        lockstep.sides[i] = (struct side){
            .lockstep = &lockstep,
            .number = i,
            .frame_history = frame_history_new(dry_run_steps(comparison->runs[i])->len, 0),
            .pairings = g_ptr_array_new(),
            .waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify)step_output_free)};
    pair_steps(comparison, lockstep.sides[0].pairings, lockstep.sides[1].pairings);
    const fv_status status = run_lockstep(&lockstep, comparison, options);
    g_autofree char *why = g_strdup(fv_error_message());
    console_show_progress(NULL);

    for (int i = 0; i < 2; i++)
        end_side(&lockstep.sides[i]);
    for (int i = 0; i < 2; i++)
        dry_run_stop(comparison->runs[i]);
    bool dumped = true;
    for (int i = 0; i < 2; i++) {
        dumped &= dump_finish(lockstep.sides[i].dump);
        frame_history_free(lockstep.sides[i].frame_history);
        g_ptr_array_unref(lockstep.sides[i].pairings);
        g_hash_table_unref(lockstep.sides[i].waiting);
    }
    g_mutex_clear(&lockstep.lock);
    g_cond_clear(&lockstep.moved);
    if (status != FV_OK)
        return fv_fail(status, "%s", why);
    return dumped ? FV_OK : fv_fail(FV_FAILED, "the dump failed; fix that, or leave --dump out");
}

fv_status compare_variants(const struct variant *first, const struct variant *second,
                           const struct comparison_options *options, comparison_t **result)
{
    g_autoptr(comparison_t) comparison = g_new0(comparison_t, 1);
    comparison->pairings = g_ptr_array_new_with_free_func(free_pairing);
    const struct dry_run_options how = {.input = options->input,
                                        .most_frames = options->most_frames};
    FV_TRY(dry_run_new(first, &how, &comparison->runs[0]));
    FV_TRY(dry_run_new(second, &how, &comparison->runs[1]));
    FV_TRY(compare_dry_runs(comparison, options));
    *result = g_steal_pointer(&comparison);
    return FV_OK;
}

void comparison_free(comparison_t *comparison)
{
    for (int i = 0; i < 2; i++)
        g_clear_pointer(&comparison->runs[i], dry_run_free);
    g_ptr_array_unref(comparison->pairings);
    g_free(comparison);
}
