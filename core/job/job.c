#include "job/job.h"

#include <math.h>

static void clear_job(void *data)
{
    fv_job *job = data;
    g_hash_table_unref(job->digests);
    g_ptr_array_unref(job->journals);
    g_mutex_clear(&job->describing);
    g_mutex_clear(&job->lock);
    g_cond_clear(&job->changed);
}

static bool writes_a_file(const fv_graph *graph)
{
    g_autoptr(GPtrArray) paths = fv_journal_paths(graph);
    return paths->len > 0;
}

static fv_status check_resumable(const fv_graph *graph)
{
    FV_TRY(fv_graph_check_repeatable(graph, "resumed", false));
    if (!writes_a_file(graph))
        return fv_fail(FV_INVALID, "stream '%s' writes no file, so there is nothing to resume",
                       graph->name);
    return FV_OK;
}

fv_status fv_job_prepare(const GPtrArray *members, const fv_job_options *options)
{
    if (!(options->checkpoint >= 0 && isfinite(options->checkpoint)) || options->at_once < 0)
        return fv_fail(FV_INVALID, "the time between checkpoints and the number of streams at "
                                   "once cannot be negative");
    fv_job *job = g_atomic_rc_box_new0(fv_job);
    job->options = *options;
    job->began = g_get_monotonic_time();
    job->count = job->unfinished = members->len;
    job->digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    job->journals = g_ptr_array_new_with_free_func((GDestroyNotify)fv_journal_close);
    fv_status status = FV_OK;
    bool begun = false, interrupted = false;
    for (guint i = 0; i < members->len && status == FV_OK; i++) {
        fv_progress *progress = members->pdata[i];
        const fv_status able = check_resumable(progress->graph);
        progress->job = g_atomic_rc_box_acquire(job);
        progress->place = i;
        progress->resends = able != FV_OK && !options->resume && writes_a_file(progress->graph) &&
                            fv_graph_can_resend(progress->graph);
        progress->recording = able == FV_OK || progress->resends;
        if (options->resume)
            status = able == FV_OK ? fv_progress_recover(progress) : able;
        else if (progress->recording)
            interrupted |= fv_progress_was_interrupted(progress);
        begun |= progress->entries > 0;
    }
    for (guint i = 0; interrupted && i < members->len && status == FV_OK; i++)
        status = fv_progress_recover_unasked(members->pdata[i]);
    if (options->resume && status == FV_OK && !begun)
        fv_log(FV_LOG_INFO,
               "no journal tells of finished work, so the job starts at its beginning");
    g_atomic_rc_box_release_full(job, clear_job);
    return status;
}

fv_progress *fv_progress_new(const fv_graph *graph, fv_node **nodes)
{
    fv_progress *progress = g_new(fv_progress, 1);
    *progress = (fv_progress){.graph = graph, .nodes = nodes};
    return progress;
}

void fv_progress_free(fv_progress *progress)
{
    if (!progress)
        return;
    fv_journal_close(progress->journal);
    json_decref(progress->fingerprint);
    json_decref(progress->files);
    json_decref(progress->parting);
    g_clear_pointer(&progress->inputs, g_ptr_array_unref);
    if (progress->job)
        g_atomic_rc_box_release_full(progress->job, clear_job);
    g_free(progress);
}

void fv_job_cancel(fv_progress *progress)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->job->lock);
    progress->cancelled = true;
    g_cond_broadcast(&progress->job->changed);
}

fv_status fv_job_enter(fv_progress *progress)
{
    fv_job *job = progress->job;
    const guint at_once = job->options.at_once ? (guint)job->options.at_once : job->count;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    while (progress->place >= job->ended + at_once && !progress->cancelled)
        g_cond_wait(&job->changed, &job->lock);
    return progress->finished || progress->cancelled ? FV_END : FV_OK;
}

/* True for the stream that finishes a job which nobody asked to keep journals of. */
static bool leaves_nothing_to_resume(fv_job *job)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    return --job->unfinished == 0 && !job->options.resume;
}

fv_status fv_job_leave(fv_progress *progress, bool whole, struct fv_frame_counts done)
{
    fv_job *job = progress->job;
    fv_progress_record_interruption(progress);
    const fv_status status =
        whole && !leaves_nothing_to_resume(job) ? fv_progress_finish(progress, done) : FV_OK;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    if (progress->journal && fv_journal_is_empty(progress->journal))
        g_clear_pointer(&progress->journal, fv_journal_delete);
    if (whole && progress->journal && !job->options.resume)
        g_ptr_array_add(job->journals, g_steal_pointer(&progress->journal));
    g_clear_pointer(&progress->journal, fv_journal_close);
    job->ended++;
    while (job->ended == job->count && job->unfinished == 0 && job->journals->len)
        fv_journal_delete(g_ptr_array_steal_index_fast(job->journals, 0));
    g_cond_broadcast(&job->changed);
    return status;
}
