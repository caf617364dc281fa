/* With GST_DEBUG set, GStreamer prints to standard error, passwords included. */
#include "stream/gst_log.h"

#include "base/base.h"

#include <gst/gst.h>

static void forward(GstDebugCategory *category, GstDebugLevel level, const char *file,
                    const char *function, int line, GObject *object, GstDebugMessage *message,
                    void *user G_GNUC_UNUSED)
{
    if (level > gst_debug_category_get_threshold(category))
        return;
    g_autofree char *text =
        gst_debug_log_get_line(category, level, file, function, line, object, message);
    g_autofree char *known = fv_redact(text);
    g_autofree char *hidden = fv_redact_properties(known);
    fv_log(FV_LOG_INFO, "GStreamer: %s", hidden);
}

void fv_capture_gstreamer_log(void)
{
    /* An application that has started GStreamer, or a user who names a file, has chosen. */
    if (gst_is_initialized() || g_getenv("GST_DEBUG_FILE"))
        return;
    gst_debug_remove_log_function(NULL);
    gst_debug_add_log_function(forward, NULL, NULL);
}
