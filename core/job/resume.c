#include "job/resume.h"

#include <string.h>

static const char *text_of(const json_t *value, const char *otherwise)
{
    return json_is_string(value) ? json_string_value(value) : otherwise;
}

static fv_status compare_fingerprints(json_t *old, json_t *new)
{
    json_auto_t *both = json_copy(old);
    json_object_update_missing(both, new);
    const char *key;
    json_t *unused;
    json_object_foreach(both, key, unused)
    {
        const char *was = text_of(json_object_get(old, key), "not set");
        const char *is = text_of(json_object_get(new, key), "not set");
        /* A journal may show what is hidden in a URL by now. */
        g_autofree char *was_hidden = fv_redact(was);
        if (strcmp(was, is) != 0 && strcmp(was_hidden, is) != 0)
            return fv_fail(FV_INVALID, "'%s' has changed, from <%s> to <%s>", key, was, is);
    }
    return FV_OK;
}

static char *path_in(const char *input)
{
    const char *space = strchr(input, ' ');
    return fv_journal_unescape(space ? space + 1 : input);
}

static fv_status compare_input(const char *old, const char *new)
{
    if (g_strcmp0(old, new) == 0)
        return FV_OK;
    g_autofree char *was = path_in(old);
    g_autofree char *is = new ? path_in(new) : NULL;
    if (g_strcmp0(was, is) == 0)
        return fv_fail(FV_INVALID, "the finished input %s has changed, by its size or time", was);
    if (is && g_file_test(was, G_FILE_TEST_EXISTS))
        return fv_fail(FV_INVALID, "the input %s is new, and comes before the finished %s", is,
                       was);
    return fv_fail(FV_INVALID, "the finished input %s is gone", was);
}

static fv_status compare_inputs(const json_t *entries, const GPtrArray *inputs, guint *count)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *listed = json_object_get(json_array_get(entries, i), "inputs");
        for (size_t j = 0; j < json_array_size(listed); j++)
            FV_TRY(compare_input(text_of(json_array_get(listed, j), ""),
                                 fv_item_at(inputs, (*count)++)));
    }
    return FV_OK;
}

static fv_status compare_outputs(json_t *files)
{
    const char *name;
    json_t *account;
    json_object_foreach(files, name, account)
    {
        g_autofree char *path = fv_journal_unescape(name);
        if (!fv_journal_matches(path, account))
            return fv_fail(FV_INVALID, "the output %s %s", path,
                           g_file_test(path, G_FILE_TEST_EXISTS) ? "has changed" : "is gone");
    }
    return FV_OK;
}

static void replay(fv_progress *progress, json_t *entry)
{
    progress->recorded += json_array_size(json_object_get(entry, "inputs"));
    json_object_update(progress->files, json_object_get(entry, "files"));
    progress->earlier.frames = json_integer_value(json_object_get(entry, "frames"));
    progress->earlier.failed = json_integer_value(json_object_get(entry, "failed"));
    for (size_t i = 0; i < progress->graph->step_count; i++) {
        const json_t *notes = json_array_get(json_object_get(entry, "notes"), i);
        for (size_t j = 0; j < json_array_size(notes); j++)
            g_ptr_array_add(progress->nodes[i]->resume.recalled,
                            fv_journal_unescape(text_of(json_array_get(notes, j), "")));
    }
}

/* What a stream's journal holds. */
struct history {
    json_t *fingerprint, *entries;
    size_t usable; /* of the entries */
    bool finished;
};

static void clear_history(struct history *history)
{
    json_decref(history->fingerprint);
    json_decref(history->entries);
}

typedef struct history owned_history;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(owned_history, clear_history)

static json_t *last_entry(const struct history *history)
{
    return json_array_get(history->entries, json_array_size(history->entries) - 1);
}

static bool has_ended(const struct history *history)
{
    return json_is_true(json_object_get(last_entry(history), "finished"));
}

/* `journal` stays NULL if there is none. */
static fv_status read_history(const fv_graph *graph, fv_journal **journal, struct history *history)
{
    g_autoptr(GPtrArray) paths = fv_journal_paths(graph);
    for (guint i = 0; i < paths->len && !*journal; i++) {
        if (g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS))
            FV_TRY(fv_journal_open(paths->pdata[i], journal));
    }
    return *journal ? fv_journal_read(*journal, &history->fingerprint, &history->entries) : FV_OK;
}

static fv_status compare_job(fv_progress *progress, struct history *history)
{
    guint done = 0;
    if (!progress->inputs)
        return FV_FAILED; /* the search for them has said why */
    FV_TRY(fv_progress_describe(progress));
    FV_TRY(compare_fingerprints(history->fingerprint, progress->fingerprint));
    FV_TRY(compare_inputs(history->entries, progress->inputs, &done));

    /* With further inputs, the end is undone, since steps have closed their files for good. */
    const size_t count = json_array_size(history->entries);
    FV_TRY(compare_outputs(json_object_get(last_entry(history), "files")));
    history->finished = !progress->resends && has_ended(history) && done == progress->inputs->len;
    history->usable = history->finished ? count : progress->midway ? count - has_ended(history) : 0;
    json_auto_t *files = json_object();
    for (size_t i = 0; i < history->usable; i++)
        json_object_update(files, json_object_get(json_array_get(history->entries, i), "files"));
    return compare_outputs(files);
}

static void take_up(fv_progress *progress, const struct history *history)
{
    progress->resumed = true;
    progress->finished = history->finished;
    progress->entries = history->usable;
    progress->files = json_object();
    for (size_t i = 0; i < progress->entries; i++)
        replay(progress, json_array_get(history->entries, i));
    if (!progress->replays && !progress->nodes[0]->resume.has_videos)
        progress->frames_read = progress->nodes[0]->resume.next_file = progress->recorded;
}

static void announce(const fv_progress *progress)
{
    const char *name = progress->graph->name;
    const char *hint = progress->job->options.resume ? "" : "; delete its outputs to start afresh";
    const fv_step *memory = fv_graph_find_memory(progress->graph, progress->inputs->len > 0);
    if (progress->finished)
        return;
    if (progress->recorded && fv_progress_counts_inputs(progress))
        fv_log(FV_LOG_INFO, "stream '%s': carrying on after %u of %u inputs%s", name,
               progress->recorded, progress->inputs->len, hint);
    else if (progress->earlier.frames)
        fv_log(FV_LOG_INFO, "stream '%s': carrying on after %" G_GINT64_FORMAT " frames%s", name,
               progress->earlier.frames, hint);
    if (progress->resends && progress->earlier.frames)
        fv_log(FV_LOG_INFO, "stream '%s': the outputs that are not files get those again", name);
    else if (memory && progress->earlier.frames)
        fv_log(FV_LOG_INFO, "stream '%s': step '%s' has to see those again first", name,
               memory->name);
    else if (memory && !progress->midway && progress->inputs->len > 1)
        fv_log(FV_LOG_WARNING,
               "stream '%s' starts from its first input each time, since step '%s' may depend on "
               "earlier frames",
               name, memory->name);
}

static int finished_first(const void *left, const void *right, void *finished)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    const int order = g_hash_table_contains(finished, b) - g_hash_table_contains(finished, a);
    return order ? order : strcmp(a, b);
}

/* A job that was begun in byte order goes on in it. */
static void keep_earlier_order(GPtrArray *files, const json_t *entries)
{
    g_autoptr(GHashTable) finished = fv_text_set_new();
    bool same_order = true;
    guint count = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i),
                     *listed = json_object_get(entry, "inputs");
        if (json_object_get(entry, FV_ENTRY_HAS_PAGES))
            break;
        for (size_t j = 0; j < json_array_size(listed); j++) {
            char *path = path_in(text_of(json_array_get(listed, j), ""));
            same_order &= g_strcmp0(path, fv_item_at(files, count++)) == 0;
            g_hash_table_add(finished, path);
        }
    }
    if (same_order)
        return;
    g_ptr_array_sort_with_data(files, finished_first, finished);
    /* A finished file's other pages would come out of turn. */
    for (guint i = files->len; i-- > 1;) {
        if (g_str_equal(files->pdata[i], files->pdata[i - 1]) &&
            g_hash_table_contains(finished, files->pdata[i]))
            g_ptr_array_remove_index(files, i);
    }
}

/* A missing input is otherwise its own stream's failure, when that starts. */
static void find_inputs(fv_progress *progress, const struct history *history)
{
    fv_node *source = progress->nodes[0];
    if (fv_node_find_files(source) != FV_OK)
        return;
    keep_earlier_order(source->resume.files, history->entries);
    fv_progress_stamp_inputs(progress);
}

static fv_status refuse(const fv_progress *progress)
{
    return fv_fail(FV_INVALID,
                   "cannot resume stream '%s': %s; undo that, or delete %s to start afresh",
                   progress->graph->name, fv_error_message(), fv_journal_path(progress->journal));
}

fv_status fv_progress_recover(fv_progress *progress)
{
    g_auto(owned_history) history = {0};
    FV_TRY(read_history(progress->graph, &progress->journal, &history));
    find_inputs(progress, &history);
    if (last_entry(&history) && compare_job(progress, &history) != FV_OK)
        return refuse(progress);
    take_up(progress, &history);
    if (progress->inputs)
        announce(progress);
    return FV_OK;
}

bool fv_progress_was_interrupted(const fv_progress *progress)
{
    g_auto(owned_history) history = {0};
    fv_journal *journal = NULL;
    const bool readable = read_history(progress->graph, &journal, &history) == FV_OK;
    const bool unfinished = journal && (!readable || !has_ended(&history));
    fv_journal_close(journal);
    return unfinished;
}

/* What only a run that was asked to resume overlooks: after it, the outputs would be a mixture, or
 * lack the files that were deleted. */
static fv_status compare_strictly(const fv_progress *progress, const json_t *entry)
{
    const json_t *code = json_object_get(entry, "code"), *latest = json_object_get(entry, "latest");
    json_auto_t *now = fv_graph_stamp_code(progress->graph);
    if (code && !json_equal(code, now))
        return fv_fail(FV_INVALID, "a plugin has been built or installed anew");
    for (size_t i = 0; i < json_array_size(latest); i++) {
        g_autofree char *path = fv_journal_unescape(text_of(json_array_get(latest, i), ""));
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return fv_fail(FV_INVALID, "the output %s is gone", path);
    }
    return FV_OK;
}

/* Its results could not be made again. */
static bool has_lost_an_input(const json_t *entries)
{
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *listed = json_object_get(json_array_get(entries, i), "inputs");
        for (size_t j = 0; j < json_array_size(listed); j++) {
            g_autofree char *path = path_in(text_of(json_array_get(listed, j), ""));
            if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
                fv_fail(FV_INVALID, "the finished input %s is gone", path);
                return true;
            }
        }
    }
    return false;
}

fv_status fv_progress_recover_unasked(fv_progress *progress)
{
    g_auto(owned_history) history = {0};
    if (progress->recording)
        FV_TRY(read_history(progress->graph, &progress->journal, &history));
    if (last_entry(&history)) {
        find_inputs(progress, &history);
        const bool whole = compare_outputs(json_object_get(last_entry(&history), "files")) == FV_OK;
        if (whole && compare_job(progress, &history) == FV_OK &&
            compare_strictly(progress, last_entry(&history)) == FV_OK) {
            take_up(progress, &history);
            announce(progress);
            return FV_OK;
        }
        if (whole && json_equal(history.fingerprint, progress->fingerprint) &&
            has_lost_an_input(history.entries))
            return refuse(progress);
        fv_log(FV_LOG_INFO, "stream '%s' begins again, and does not carry on: %s",
               progress->graph->name, fv_error_message());
    }
    g_clear_pointer(&progress->journal, fv_journal_close);
    return FV_OK;
}
