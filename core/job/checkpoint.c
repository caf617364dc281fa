#include "job/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHORTEST_INTERVAL = 2 * G_USEC_PER_SEC,
    LONGEST_INTERVAL = 60 * G_USEC_PER_SEC,
    UNASKED_VIDEO_INTERVAL = 30 * G_USEC_PER_SEC,
    INTERVAL_PER_PAUSE = 100,
};

fv_status fv_progress_describe(fv_progress *progress)
{
    if (progress->fingerprint)
        return FV_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->job->describing);
    return fv_graph_fingerprint(progress->graph, progress->job->digests, &progress->fingerprint);
}

/* Before they are read, so that a file which changes meanwhile never passes for finished. */
void fv_progress_stamp_inputs(fv_progress *progress)
{
    const GPtrArray *files = progress->nodes[0]->resume.files;
    if (progress->inputs)
        return;
    progress->inputs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *stamp = fv_stamp_file(files->pdata[i]);
        g_autofree char *path = fv_journal_escape(files->pdata[i]);
        g_ptr_array_add(progress->inputs, g_strconcat(stamp, " ", path, NULL));
    }
    progress->replays =
        progress->resends || fv_graph_find_memory(progress->graph, files->len > 0) != NULL;
    progress->midway = !progress->replays || fv_graph_can_replay(progress->graph);
}

bool fv_progress_counts_inputs(const fv_progress *progress)
{
    return progress->inputs->len > 0 && !progress->nodes[0]->resume.has_videos;
}

static void schedule(fv_progress *progress, int64_t pause)
{
    const double asked = progress->job->options.checkpoint * G_USEC_PER_SEC;
    /* Less is saved where finished frames are read again, so fewer checkpoints pay. */
    const bool skips = fv_progress_counts_inputs(progress) && !progress->replays;
    const int64_t shortest =
        skips || progress->job->options.resume ? SHORTEST_INTERVAL : UNASKED_VIDEO_INTERVAL;
    const int64_t cheap = CLAMP(pause * INTERVAL_PER_PAUSE, shortest, LONGEST_INTERVAL);
    progress->due = g_get_monotonic_time() + (asked > 0 ? (int64_t)MIN(asked, 1e15) : cheap);
}

static fv_status delete_old_journals(const fv_graph *graph)
{
    g_autoptr(GPtrArray) paths = fv_journal_paths(graph);
    for (guint i = 0; i < paths->len; i++) {
        fv_journal *old;
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS))
            continue;
        FV_TRY(fv_journal_open(paths->pdata[i], &old));
        fv_journal_delete(old);
    }
    return FV_OK;
}

static fv_status open_journal(fv_progress *progress)
{
    g_autoptr(GPtrArray) paths = fv_journal_paths(progress->graph);
    return progress->journal ? FV_OK : fv_journal_open(paths->pdata[0], &progress->journal);
}

/* The journal first, so that it never tells of more than the files hold. */
static fv_status roll_back(fv_progress *progress)
{
    FV_TRY(open_journal(progress));
    FV_TRY(fv_journal_keep(progress->journal, progress->entries));
    const char *name;
    json_t *account;
    json_object_foreach(progress->files, name, account)
    {
        g_autofree char *path = fv_journal_unescape(name);
        if (truncate(path, json_integer_value(json_object_get(account, "size"))) != 0)
            return fv_fail(FV_FAILED, "cannot write to %s: %s", path, g_strerror(errno));
        for (size_t i = 0; i < progress->graph->step_count; i++)
            g_hash_table_add(progress->nodes[i]->resume.begun, g_strdup(path));
    }
    return FV_OK;
}

fv_status fv_progress_begin(fv_progress *progress)
{
    FV_TRY(progress->resumed ? roll_back(progress) : delete_old_journals(progress->graph));
    progress->recording &= !progress->nodes[0]->on_live_stream;
    if (!progress->recording)
        return FV_OK;
    /* Locked from the start against a second run, unless each frame has files of its own. Any
     * other failure comes again at the first checkpoint. */
    if (fv_journal_guards_one_file(progress->graph) && open_journal(progress) == FV_INVALID)
        return FV_INVALID;
    fv_progress_stamp_inputs(progress);
    for (size_t i = 0; i < progress->graph->step_count; i++) {
        struct fv_resume_state *resume = &progress->nodes[i]->resume;
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->nodes[i]->lock);
        resume->grown = fv_text_set_new();
        resume->folders = fv_text_set_new();
        resume->notes = progress->midway ? g_ptr_array_new_with_free_func(g_free) : NULL;
    }
    schedule(progress, 0);
    return FV_OK;
}

/* One call for each file system, since one for each of many small files would take far longer. */
static fv_status flush(GHashTable *folders, GHashTable *flushed)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, folders);
    for (const char *path; g_hash_table_iter_next(&each, (void **)&path, NULL);) {
        struct stat about;
        if (stat(path, &about) != 0 ||
            !g_hash_table_add(flushed, g_strdup_printf("%jx", (uintmax_t)about.st_dev)))
            continue;
        const int folder = open(path, O_RDONLY | O_CLOEXEC);
        const int problem = folder >= 0 && syncfs(folder) == 0 ? 0 : errno;
        close(folder);
        if (problem)
            return fv_fail(FV_FAILED, "cannot write to %s: %s", path, g_strerror(problem));
    }
    g_hash_table_remove_all(folders);
    return FV_OK;
}

/* Moves what a step has done since the last checkpoint into the entry. */
static void take_resume_state(fv_node *node, json_t *entry)
{
    struct fv_resume_state *resume = &node->resume;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, resume->grown);
    for (const char *path; g_hash_table_iter_next(&each, (void **)&path, NULL);) {
        g_autofree char *name = fv_journal_escape(path);
        json_object_set_new(json_object_get(entry, "files"), name, fv_journal_measure(path));
        g_hash_table_add(resume->folders, g_path_get_dirname(path));
    }
    g_hash_table_remove_all(resume->grown);

    json_t *notes = json_array();
    json_array_append_new(json_object_get(entry, "notes"), notes);
    for (guint i = 0; resume->notes && i < resume->notes->len; i++) {
        g_autofree char *note = fv_journal_escape(resume->notes->pdata[i]);
        json_array_append_new(notes, json_string(note));
    }
    if (resume->notes)
        g_ptr_array_set_size(resume->notes, 0);
    if (resume->latest && g_file_test(resume->latest, G_FILE_TEST_EXISTS)) {
        g_autofree char *name = fv_journal_escape(resume->latest);
        json_array_append_new(json_object_get(entry, "latest"), json_string(name));
    }
}

static json_t *make_entry(fv_progress *progress, bool finished, struct fv_frame_counts done)
{
    json_t *entry = json_pack("{sb sI sI s[] s{} s[] s[] so}", "finished", finished, "frames",
                              (json_int_t)progress->earlier.frames + done.frames, "failed",
                              (json_int_t)progress->earlier.failed + done.failed, "inputs", "files",
                              "notes", "latest", "code", fv_graph_stamp_code(progress->graph));
    const guint all = progress->inputs->len;
    const guint end = finished || !fv_progress_counts_inputs(progress)
                          ? all
                          : (guint)MIN(progress->frames_read, all);
    json_object_set_new(entry, FV_ENTRY_HAS_PAGES, json_true());
    for (; progress->recorded < end; progress->recorded++)
        json_array_append_new(json_object_get(entry, "inputs"),
                              json_string(progress->inputs->pdata[progress->recorded]));
    for (size_t i = 0; i < progress->graph->step_count; i++)
        take_resume_state(progress->nodes[i], entry);
    return entry;
}

static fv_status add_entry(fv_progress *progress, const json_t *entry)
{
    FV_TRY(fv_progress_describe(progress));
    g_autoptr(GHashTable) flushed = fv_text_set_new();
    for (size_t i = 0; i < progress->graph->step_count; i++) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&progress->nodes[i]->lock);
        FV_TRY(flush(progress->nodes[i]->resume.folders, flushed));
    }
    FV_TRY(open_journal(progress));
    return fv_journal_add(progress->journal, progress->fingerprint, entry);
}

static fv_status record(fv_progress *progress, bool finished, struct fv_frame_counts done)
{
    json_auto_t *entry = make_entry(progress, finished, done);
    return add_entry(progress, entry);
}

/* A run that was not asked to resume must not fail for want of a journal. */
static fv_status tolerate(fv_progress *progress, fv_status status)
{
    if (status == FV_OK || progress->job->options.resume)
        return status;
    fv_log(FV_LOG_WARNING, "stream '%s' goes on without a journal: %s", progress->graph->name,
           fv_error_message());
    progress->recording = false;
    return FV_OK;
}

bool fv_progress_count_packet(fv_progress *progress, bool has_frame)
{
    const bool done = progress->frames_read < progress->earlier.frames;
    progress->frames_read += has_frame;
    return done;
}

bool fv_progress_has_advanced(const fv_progress *progress)
{
    return progress->recording && progress->midway &&
           progress->frames_read > progress->earlier.frames;
}

bool fv_progress_is_due(const fv_progress *progress)
{
    /* The fingerprint is taken early, while the models' files are still those that were loaded. */
    if (!fv_progress_has_advanced(progress))
        return progress->recording && !progress->midway && !progress->fingerprint &&
               g_get_monotonic_time() >= progress->due;
    /* A later run with further inputs undoes the end, and carries on from the one before. */
    const bool last = progress->job->options.resume && fv_progress_counts_inputs(progress) &&
                      progress->frames_read == progress->inputs->len;
    return last || g_get_monotonic_time() >= progress->due;
}

fv_status fv_progress_checkpoint(fv_progress *progress, struct fv_frame_counts done, int64_t paused)
{
    /* The first reads the models, which is no guide to what the next will cost. */
    const int64_t waited = g_get_monotonic_time() - paused;
    fv_status status = fv_progress_describe(progress);
    const int64_t began = g_get_monotonic_time();
    if (status == FV_OK && progress->midway)
        status = record(progress, false, done);
    schedule(progress, waited + g_get_monotonic_time() - began);
    return tolerate(progress, status);
}

/* The files are measured before the writers close them, and flushed after: that may take longer
 * than the process is given to end. */
void fv_progress_note_interruption(fv_progress *progress, struct fv_frame_counts done)
{
    progress->parting = make_entry(progress, false, done);
}

void fv_progress_record_interruption(fv_progress *progress)
{
    const json_t *entry = progress->parting;
    if (entry && add_entry(progress, entry) != FV_OK)
        fv_log(FV_LOG_WARNING, "stream '%s' will do its last frames again: %s",
               progress->graph->name, fv_error_message());
}

fv_status fv_progress_finish(fv_progress *progress, struct fv_frame_counts done)
{
    if (!progress->recording || !progress->due)
        return FV_OK;
    /* Unasked, a job's first moments are not worth a flush. */
    if (!progress->job->options.resume && !progress->fingerprint &&
        g_get_monotonic_time() < progress->job->began + SHORTEST_INTERVAL)
        return FV_OK;
    return tolerate(progress, record(progress, true, done));
}
