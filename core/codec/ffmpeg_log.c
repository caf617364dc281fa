/* FFmpeg prints to standard error unless it is told otherwise, passwords included. */
#include "base/base.h"

#include <fovea/source.h>

#include <libavutil/log.h>

static _Thread_local fv_message_fn watcher;
static _Thread_local void *watcher_user;

void fv_watch_ffmpeg_log(fv_message_fn callback, void *user)
{
    watcher = callback;
    watcher_user = user;
}

static void forward(void *context, int level, const char *format, va_list arguments)
{
    if (level > AV_LOG_WARNING)
        return;
    /* Whole, because an address that is cut short can't have its password recognised. */
    g_autofree char *message = g_strchomp(g_strdup_vprintf(format, arguments));
    const AVClass *kind = context ? *(const AVClass **)context : NULL;
    fv_log(FV_LOG_DEBUG, "FFmpeg: %s: %s", kind ? kind->class_name : "library", message);
    if (watcher)
        watcher(message, watcher_user);
}

/* The callback is one for the whole process. Setting it at load covers plugins too, and lets an
 * application that uses FFmpeg itself set its own afterwards. */
__attribute__((constructor)) static void capture_ffmpeg_log(void)
{
    av_log_set_callback(forward);
}
