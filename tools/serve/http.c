#include "http.h"

#include <string.h>

const char *request_header(const struct request *request, const char *name)
{
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

char *request_query(const struct request *request, const char *name)
{
    const char *text =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
    char *plain = g_uri_unescape_string(text, NULL);
    return plain ? plain : g_strdup(text);
}

bool read_count(const char *text, int64_t *number)
{
    return !text || g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, number, NULL);
}

struct reply reply_with(unsigned status, const char *type, struct MHD_Response *response)
{
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
         "media-src blob:; "
         "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "same-origin"},
        {"Cache-Control", "no-store"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (type)
        MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    return (struct reply){status, response};
}

struct reply reply_json(unsigned status, json_t *json)
{
    g_autofree char *line = json_line(json);
    json_decref(json);
    char *text = g_strconcat(line, "\n", NULL);
    return reply_with(
        status, "application/json",
        MHD_create_response_from_buffer_with_free_callback(strlen(text), text, g_free));
}

struct reply reply_bytes(const char *type, GBytes *bytes)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    return reply_with(MHD_HTTP_OK, type,
                      MHD_create_response_from_buffer_with_free_callback_cls(
                          size, (void *)data, (GDestroyNotify)g_bytes_unref, g_bytes_ref(bytes)));
}

struct reply reply_empty(unsigned status)
{
    return reply_with(status, NULL,
                      MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

struct reply reply_error(unsigned status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *cause = g_strdup_vprintf(format, values);
    va_end(values);
    fv_fail(FV_FAILED, "%s", cause);
    return reply_json(status, json_pack("{so}", "error", json_text(fv_error_message())));
}
