#include "job/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    VERSION = 1,
    TAIL_BYTES = 4096,
    LONGEST_NAME = 200, /* with room for the rest, within a file system's 255 */
};

struct fv_journal {
    char *path;
    FILE *file;
    GArray *ends; /* off_t, of each line that was read */
};

/* In the last folder of the pattern that does not vary. Streams can share a pattern that does. */
static char *path_beside(const char *pattern, const char *stream)
{
    g_autofree char *folder = g_path_get_dirname(pattern);
    g_autofree char *name = g_path_get_basename(pattern);
    while (fv_output_path_varies(folder)) {
        g_autofree char *inner = folder;
        folder = g_path_get_dirname(inner);
    }
    g_autofree char *whole =
        g_strconcat(stream, "\n", pattern + strcspn(pattern, "{"), "\n", name, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
    if (fv_output_path_varies(pattern) || strlen(name) > LONGEST_NAME)
        return g_strdup_printf("%s/.%.12s.fovea-journal", folder, digest);
    return g_strdup_printf("%s/.%s.fovea-journal", folder, name);
}

static GPtrArray *list_outputs(const fv_graph *graph)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < graph->step_count; i++) {
        g_autoptr(GPtrArray) outputs = fv_step_paths(graph->steps[i], FV_TYPE_OUTPUT_PATH);
        for (guint j = 0; j < outputs->len; j++) {
            if (!fv_output_is_stream(outputs->pdata[j]))
                g_ptr_array_add(all, g_strdup(outputs->pdata[j]));
        }
    }
    return all;
}

GPtrArray *fv_journal_paths(const fv_graph *graph)
{
    g_autoptr(GPtrArray) outputs = list_outputs(graph);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < outputs->len; i++)
        g_ptr_array_add(paths, path_beside(outputs->pdata[i], graph->name));
    return paths;
}

bool fv_journal_guards_one_file(const fv_graph *graph)
{
    g_autoptr(GPtrArray) outputs = list_outputs(graph);
    for (guint i = 0; i < outputs->len; i++) {
        if (!fv_output_path_varies(outputs->pdata[i]))
            return true;
    }
    return false;
}

static fv_status cannot(const char *verb, const char *path)
{
    return fv_fail(FV_FAILED, "cannot %s the journal %s: %s", verb, path, g_strerror(errno));
}

fv_status fv_journal_open(const char *path, fv_journal **journal)
{
    g_autofree char *folder = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(folder, 0777) == 0 ? fopen(path, "a+e") : NULL;
    if (!file)
        return cannot("open", path);
    if (flock(fileno(file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fclose(file);
        return fv_fail(FV_INVALID,
                       "another run is writing these outputs, and holds %s; wait for "
                       "it, or stop it",
                       path);
    }
    *journal = g_new(fv_journal, 1);
    **journal = (fv_journal){g_strdup(path), file, g_array_new(FALSE, FALSE, sizeof(off_t))};
    return FV_OK;
}

void fv_journal_close(fv_journal *journal)
{
    if (!journal)
        return;
    fclose(journal->file);
    g_array_unref(journal->ends);
    g_free(journal->path);
    g_free(journal);
}

void fv_journal_delete(fv_journal *journal)
{
    unlink(journal->path);
    fv_journal_close(journal);
}

const char *fv_journal_path(const fv_journal *journal)
{
    return journal->path;
}

bool fv_journal_is_empty(const fv_journal *journal)
{
    return lseek(fileno(journal->file), 0, SEEK_END) == 0;
}

static bool is_entry(json_t *entry)
{
    json_t *inputs, *files, *notes;
    return json_unpack(entry, "{so so so}", "inputs", &inputs, "files", &files, "notes", &notes) ==
               0 &&
           json_is_array(inputs) && json_is_object(files) && json_is_array(notes);
}

fv_status fv_journal_read(fv_journal *journal, json_t **fingerprint, json_t **entries)
{
    *entries = json_array();
    g_autofree char *line = NULL;
    size_t room = 0;
    off_t end = 0;
    /* A line without its end is what a crash or a full disk left of it. */
    for (ssize_t length; (length = getline(&line, &room, journal->file)) > 0;) {
        if (line[length - 1] != '\n')
            break;
        json_auto_t *read = json_loads(line, 0, NULL);
        const json_int_t version = json_integer_value(json_object_get(read, "fovea_journal"));
        if (end == 0 && version > VERSION)
            return fv_fail(FV_INVALID, "%s is of version %d, from a later Fovea; upgrade Fovea",
                           journal->path, (int)version);
        if (end == 0 && version == VERSION)
            *fingerprint = json_incref(json_object_get(read, "job"));
        if (end == 0 ? !json_is_object(*fingerprint) : !is_entry(read))
            return fv_fail(FV_INVALID, "%s is damaged on line %u; delete that line and the rest",
                           journal->path, journal->ends->len + 1);
        if (end > 0)
            json_array_append(*entries, read);
        end += length;
        g_array_append_val(journal->ends, end);
    }
    return ferror(journal->file) ? cannot("read", journal->path) : FV_OK;
}

fv_status fv_journal_keep(fv_journal *journal, size_t entries)
{
    const int file = fileno(journal->file);
    const off_t end = entries ? g_array_index(journal->ends, off_t, entries) : 0;
    if (lseek(file, 0, SEEK_END) == end)
        return FV_OK;
    return ftruncate(file, end) == 0 && fsync(file) == 0 ? FV_OK : cannot("write", journal->path);
}

static fv_status add_line(const fv_journal *journal, const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT);
    return dprintf(fileno(journal->file), "%s\n", text) > 0 ? FV_OK
                                                            : cannot("write", journal->path);
}

fv_status fv_journal_add(fv_journal *journal, const json_t *fingerprint, const json_t *entry)
{
    json_auto_t *head = json_pack("{si ss sO}", "fovea_journal", VERSION, "written_by",
                                  fv_version(), "job", fingerprint);
    if (fv_journal_is_empty(journal))
        FV_TRY(add_line(journal, head));
    return add_line(journal, entry);
}

char *fv_journal_escape(const char *text)
{
    return g_uri_escape_string(text, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH " \"[]{}", TRUE);
}

char *fv_journal_unescape(const char *text)
{
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup("");
}

static json_t *account_of(const char *path, json_int_t size)
{
    guchar tail[TAIL_BYTES];
    const ssize_t length = (ssize_t)MIN(size, TAIL_BYTES);
    const int file = size > 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    const bool whole = pread(file, tail, length, size - length) == length;
    close(file);
    if (!whole)
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, tail, length);
    return json_pack("{sI ss#}", "size", size, "tail", digest, 16);
}

json_t *fv_journal_measure(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? account_of(path, file.st_size) : NULL;
}

bool fv_journal_matches(const char *path, const json_t *account)
{
    json_auto_t *now = account_of(path, json_integer_value(json_object_get(account, "size")));
    return json_equal(now, account);
}
