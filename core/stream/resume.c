/* Reading a stream's journal, and refusing it if the job is no longer the one that it tells of. */
#include "stream/job.h"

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
        if (strcmp(was, is) != 0)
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

static void replay(fv_stream *stream, json_t *entry)
{
    fv_progress *progress = stream->progress;
    progress->recorded += json_array_size(json_object_get(entry, "inputs"));
    json_object_update(progress->files, json_object_get(entry, "files"));
    stream->statistics.earlier_frames = json_integer_value(json_object_get(entry, "frames"));
    stream->statistics.earlier_failed = json_integer_value(json_object_get(entry, "failed"));
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        const json_t *notes = json_array_get(json_object_get(entry, "notes"), i);
        for (size_t j = 0; j < json_array_size(notes); j++)
            g_ptr_array_add(stream->nodes[i]->ledger.recalled,
                            fv_journal_unescape(text_of(json_array_get(notes, j), "")));
    }
}

static fv_status take_up(fv_stream *stream, json_t *fingerprint, const json_t *entries)
{
    fv_progress *progress = stream->progress;
    guint done = 0;
    FV_TRY(compare_fingerprints(fingerprint, progress->fingerprint));
    FV_TRY(compare_inputs(entries, progress->inputs, &done));

    /* With further inputs, the end is undone, since steps have closed their files for good. */
    const size_t count = json_array_size(entries);
    const json_t *last = json_array_get(entries, count - 1);
    const bool ended = json_is_true(json_object_get(last, "finished"));
    FV_TRY(compare_outputs(json_object_get(last, "files")));
    progress->finished = ended && done == progress->inputs->len;
    progress->entries = progress->finished ? count : progress->midway ? count - ended : 0;
    progress->files = json_object();
    for (size_t i = 0; i < progress->entries; i++)
        replay(stream, json_array_get(entries, i));
    stream->nodes[0]->ledger.next_file = progress->recorded;
    return compare_outputs(progress->files);
}

static void announce(const fv_stream *stream)
{
    const fv_progress *progress = stream->progress;
    const fv_step *memory = fv_graph_find_memory(stream->graph);
    if (progress->finished)
        return;
    if (progress->recorded)
        fv_log(FV_LOG_INFO, "stream '%s': carrying on after %u of %u inputs", stream->graph->name,
               progress->recorded, progress->inputs->len);
    else if (progress->inputs->len > 1 && memory)
        fv_log(FV_LOG_WARNING,
               "stream '%s' starts from its first input each time, since step '%s' may depend on "
               "earlier frames",
               stream->graph->name, memory->name);
}

fv_status fv_progress_recover(fv_stream *stream)
{
    fv_progress *progress = stream->progress;
    g_autoptr(GPtrArray) paths = fv_journal_paths(stream->graph);
    for (guint i = 0; i < paths->len && !progress->journal; i++) {
        if (g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS))
            FV_TRY(fv_journal_open(paths->pdata[i], &progress->journal));
    }
    json_auto_t *fingerprint = NULL;
    json_auto_t *entries = NULL;
    if (progress->journal)
        FV_TRY(fv_journal_read(progress->journal, &fingerprint, &entries));
    const bool begun = json_array_size(entries) > 0;

    /* Otherwise a missing input is its own stream's failure, when that starts. */
    if (fv_node_find_files(stream->nodes[0]) != FV_OK && !begun)
        return FV_OK;
    if (stream->nodes[0]->ledger.files)
        fv_progress_stamp_inputs(stream);
    if (begun && (!progress->inputs || fv_progress_describe(stream) != FV_OK ||
                  take_up(stream, fingerprint, entries) != FV_OK))
        return fv_fail(FV_INVALID,
                       "cannot resume stream '%s': %s; undo that, or delete %s to start afresh",
                       stream->graph->name, fv_error_message(), fv_journal_path(progress->journal));
    announce(stream);
    return FV_OK;
}
