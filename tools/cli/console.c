#include "cli.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24,
    REDRAW_MICROSECONDS = 100000,
};

static GMutex lock;
static bool on_terminal, progress_showing, downloading;
static fv_log_level least_level = FV_LOG_INFO;

static void erase_progress(void)
{
    if (progress_showing)
        fputs("\r\033[K", stderr);
    progress_showing = false;
}

/* A line that wrapped could not be erased. */
static void draw_progress(const char *line)
{
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, "\r%.*s\033[K", window.ws_col > 1 ? window.ws_col - 1 : 79, line);
    progress_showing = true;
}

char *console_disarm(char *text)
{
    for (char *at = text; *at; at++) {
        if (g_ascii_iscntrl(*at) && *at != '\n' && *at != '\t')
            *at = '?';
    }
    return text;
}

void console_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    erase_progress();
    fprintf(stderr, "%s\n", console_disarm(message));
}

void console_show_progress(const char *line)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!line)
        erase_progress();
    else if (on_terminal && !downloading)
        draw_progress(line);
}

char *console_bar(int64_t done, int64_t total)
{
    const double fraction = MIN(1.0, (double)done / (double)total);
    g_autofree char *filled = g_strnfill((gsize)(fraction * BAR_WIDTH), '=');
    return g_strdup_printf("[%-*s] %3d%%", BAR_WIDTH, filled, (int)(fraction * 100));
}

static void on_log(fv_log_level level, const char *message, void *user G_GNUC_UNUSED)
{
    static const char *const prefixes[] = {"debug: ", "", "warning: ", "error: "};
    if (level >= least_level)
        console_say("%s%s", prefixes[MIN(level, FV_LOG_ERROR)], message);
}

static void on_download(const char *name, int64_t done, int64_t total, void *user G_GNUC_UNUSED)
{
    static int64_t drawn_at;
    if (!downloading)
        console_say("downloading %s", name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    downloading = done != total;
    if (!downloading) {
        erase_progress();
    } else if (on_terminal && g_get_monotonic_time() - drawn_at > REDRAW_MICROSECONDS) {
        g_autofree char *bar = total ? console_bar(done, total) : g_strdup("");
        g_autofree char *line = g_strdup_printf("%s %.1f MB", bar, (double)done / 1e6);
        draw_progress(line);
        drawn_at = g_get_monotonic_time();
    }
}

void console_be_verbose(void)
{
    least_level = FV_LOG_DEBUG;
}

void console_start(void)
{
    on_terminal = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    fv_set_log_handler(on_log, NULL);
    fv_set_download_handler(on_download, NULL);
}
