/* The module's table. */
#include "heat.h"
#include "readers.h"
#include "sink/module.h"
#include "store.h"

static json_t *utc_now(void)
{
    const int64_t milliseconds = g_get_real_time() / 1000;
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(milliseconds / 1000);
    g_autofree char *text = g_date_time_format(moment, "%FT%T");
    return json_sprintf("%s.%03dZ", text, (int)(milliseconds % 1000));
}

static json_t *describe_event(const json_t *result, size_t index)
{
    json_t *event = json_object();
    for (const char *const *key = FV_CHOICES("stream", "frame", "time", "utc"); *key; key++)
        json_object_set(event, *key, json_object_get(result, *key));
    if (!json_object_get(event, "utc"))
        json_object_set_new(event, "utc", utc_now());
    json_object_update(event, json_array_get(json_object_get(result, "events"), index));
    return event;
}

static int64_t add_event(fv_history *self, const json_t *event, bool batch)
{
    return store_add(self, addition_of_event(event, batch));
}

static void add_file(fv_history *self, const char *path, bool growing, bool batch)
{
    store_add(self, addition_of_file(path, growing, batch));
}

static void attach(fv_history *self, const fv_frame *frame, const fv_event *event,
                   const fv_alert_files *files, bool batch)
{
    store_add(self, addition_of_attachment(frame, event, files, batch));
}

MODULE_TABLE(fv_history_calls) = {
    .open = store_open,
    .close = store_close,
    .is_served = store_is_served,
    .fault = store_fault,
    .flush = store_flush,
    .begin_run = store_begin_run,
    .describe_event = describe_event,
    .add_event = add_event,
    .await_commit = store_await_commit,
    .heat_new = heat_new,
    .heat_add = heat_add,
    .heat_free = heat_free,
    .name_file = store_name_file,
    .add_file = add_file,
    .attach = attach,
    .report_file = store_report_file,
    .list = list_events,
    .count = count_events,
    .heat_map = read_heat_map,
    .status = describe_status,
    .counts_to_csv = counts_to_csv,
    .open_file = open_event_file,
};
