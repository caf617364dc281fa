#include "base/base.h"

static GPrivate last_error = G_PRIVATE_INIT(g_free);

const char *fv_error_message(void)
{
    const char *message = g_private_get(&last_error);
    return message ? message : "";
}

fv_status fv_fail(fv_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_private_replace(&last_error, fv_clean_message(g_strchomp(message)));
    return status;
}

fv_status fv_fail_with_lines(fv_status status, const char *lines)
{
    g_private_replace(&last_error, g_strdup(lines));
    return status;
}
