#include "history.h"

#include "history_step.h"
#include "ranges.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MAX_PARAMETERS = 256,
};

static const fv_history_calls *calls;
static fv_history *store;
static const char *folder;

static GMutex heat_lock;
static GHashTable *heat_maps; /* by stream and step */

fv_status history_load(const fv_history_calls **loaded)
{
    g_autofree char *path = fv_module_path("outputs/history.so");
    if (fv_load_symbol(path, "fv_output_table", (void **)loaded) != FV_OK)
        return fv_fail(FV_FAILED, "error: %s; install libsqlite3", fv_error_message());
    return FV_OK;
}

void history_open(const fv_history_calls *loaded, const struct serve_options *options)
{
    calls = loaded;
    folder = options->data;
    store = calls->open(&(fv_history_options){.folder = folder,
                                              .max_age = options->keep_days * 86400,
                                              .max_megabytes = options->keep_megabytes,
                                              .serves = true});
    heat_maps =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)calls->heat_free);
}

void history_close(void)
{
    g_clear_pointer(&heat_maps, g_hash_table_unref);
    calls->close(g_steal_pointer(&store));
}

void history_prepare(fv_pipeline *pipeline)
{
    for (size_t i = 0; i < fv_pipeline_stream_count(pipeline); i++)
        history_step_add(pipeline, i, folder);
}

void history_begin_run(const fv_frame *frame, const json_t *source)
{
    g_autofree char *input = NULL;
    struct stat file;
    if (frame->index == 0 && frame->utc == 0 && frame->source && stat(frame->source, &file) == 0 &&
        S_ISREG(file.st_mode) && strcmp(json_get_text(source, "plugin"), "input") != 0) {
        json_auto_t *identity =
            json_pack("[O? o I I]", json_object_get(source, "properties"), json_text(frame->source),
                      (json_int_t)file.st_size, (json_int_t)file.st_mtime);
        g_autofree char *text = json_dumps(identity, JSON_COMPACT | JSON_SORT_KEYS);
        input = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    }
    calls->begin_run(store, frame->stream, input);
}

json_t *history_add_event(const json_t *result, size_t index, int64_t *ticket)
{
    json_t *event = calls->describe_event(result, index);
    *ticket = calls->add_event(store, event, false);
    return event;
}

void history_await_commit(int64_t ticket)
{
    calls->await_commit(store, ticket);
}

void history_add_heat(const fv_step_report *report)
{
    if (strcmp(report->plugin, "track") != 0)
        return;
    const fv_frame *frame = fv_packet_frame(report->packet);
    g_autofree char *key = g_strconcat(frame->stream, "\n", report->step, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&heat_lock);
    fv_heat *heat = g_hash_table_lookup(heat_maps, key);
    if (!heat) {
        heat = calls->heat_new(store, frame->stream, false);
        g_hash_table_insert(heat_maps, g_strdup(key), heat);
    }
    calls->heat_add(heat, report->packet);
    if (frame->last)
        g_hash_table_remove(heat_maps, key);
}

char *history_fault(void)
{
    return calls->fault(store);
}

static enum MHD_Result add_parameter(void *list, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                     const char *name, const char *value)
{
    for (const char *const *text = FV_CHOICES(name, value ? value : ""); *name && *text; text++) {
        char *plain = g_uri_unescape_string(*text, NULL);
        g_ptr_array_add(list, plain ? plain : g_strdup(*text));
    }
    return MHD_YES;
}

/* Fills in one of the two. */
static struct reply ask(const struct request *request, fv_history_query_fn query, json_t **answer)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                              parameters);
    if (parameters->len > 2 * MAX_PARAMETERS)
        return reply_error(MHD_HTTP_BAD_REQUEST, "a query has at most %d parameters",
                           MAX_PARAMETERS);
    g_ptr_array_add(parameters, NULL);
    const fv_status status = query(store, (const char *const *)parameters->pdata, answer);
    if (status == FV_OK)
        return (struct reply){0};
    return reply_error(status == FV_INVALID ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE,
                       "%s", fv_error_message());
}

static struct reply answer_in_json(const struct request *request, fv_history_query_fn query)
{
    json_t *answer = NULL;
    const struct reply refusal = ask(request, query, &answer);
    return answer ? reply_json(MHD_HTTP_OK, answer) : refusal;
}

struct reply history_list(const struct request *request, json_t **answer)
{
    return ask(request, calls->list, answer);
}

struct reply get_history_heat(const struct request *request)
{
    return answer_in_json(request, calls->heat_map);
}

struct reply get_history_status(const struct request *request)
{
    return answer_in_json(request, calls->status);
}

struct reply get_history_counts(const struct request *request)
{
    g_autofree char *format = request_query(request, "format");
    if (!format || !*format || strcmp(format, "json") == 0)
        return answer_in_json(request, calls->count);
    if (strcmp(format, "csv") != 0)
        return reply_error(MHD_HTTP_BAD_REQUEST, "'format' must be json or csv");
    json_auto_t *counts = NULL;
    const struct reply refusal = ask(request, calls->count, &counts);
    if (!counts)
        return refusal;
    char *text = calls->counts_to_csv(counts);
    g_autoptr(GBytes) table = g_bytes_new_take(text, strlen(text));
    const struct reply reply = reply_bytes("text/csv; charset=utf-8", table);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_CONTENT_DISPOSITION,
                            "attachment; filename=counts.csv");
    return reply;
}

struct reply get_history_file(const struct request *request)
{
    const char *kind = strrchr(request->route->path, '/') + 1;
    int64_t event = 0;
    int file = -1;
    const fv_status status =
        read_count(request->name, &event) ? calls->open_file(store, event, kind, &file) : FV_END;
    if (status == FV_END)
        return reply_error(MHD_HTTP_NOT_FOUND, "event '%s' has no %s, or it has been deleted",
                           request->name, kind);
    if (status != FV_OK)
        return reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "%s", fv_error_message());
    return reply_file(request, strcmp(kind, "clip") == 0 ? "video/mp4" : "image/jpeg", file);
}
