#include "cli.h"

#include <stdio.h>
#include <string.h>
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
static void draw_progress(const char *text)
{
    g_autofree char *line = fv_escape_controls(text);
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
        else if ((guchar)at[0] == 0xc2 && (guchar)at[1] >= 0x80 && (guchar)at[1] < 0xa0)
            at[0] = at[1] = '?';
    }
    return text;
}

void console_say_lines(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    erase_progress();
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *line = fv_escape_controls(lines[i]);
        fprintf(stderr, "%s\n", line);
    }
}

void console_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Only the library's report of a file's mistakes has lines of its own. */
    const char *report = fv_error_message();
    const char *quoted = strchr(report, '\n') ? strstr(message, report) : NULL;
    g_autofree char *start =
        g_strndup(message, quoted ? (size_t)(quoted - message) : strlen(message));
    g_autofree char *before = fv_escape_controls(start);
    g_autofree char *after = fv_escape_controls(quoted ? quoted + strlen(report) : "");
    g_autofree char *text = g_strconcat(before, quoted ? report : "", after, NULL);
    console_say_lines(text);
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
