#include "base/base.h"

/* Recursive, since a handler may call into the library. */
static GRecMutex lock;
static fv_log_fn log_handler;
static void *log_user;
static fv_download_fn download_handler;
static void *download_user;

void fv_set_log_handler(fv_log_fn handler, void *user)
{
    g_rec_mutex_lock(&lock);
    log_handler = handler;
    log_user = user;
    g_rec_mutex_unlock(&lock);
}

void fv_set_download_handler(fv_download_fn handler, void *user)
{
    g_rec_mutex_lock(&lock);
    download_handler = handler;
    download_user = user;
    g_rec_mutex_unlock(&lock);
}

void fv_log(fv_log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *clean = fv_clean_message(g_strchomp(message));

    g_rec_mutex_lock(&lock);
    if (log_handler)
        log_handler(level, clean, log_user);
    g_rec_mutex_unlock(&lock);
}

void fv_log_once(fv_log_level level, const char *format, ...)
{
    static GHashTable *logged;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_rec_mutex_lock(&lock);
    if (!logged)
        logged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_add(logged, g_strdup(message)))
        fv_log(level, "%s", message);
    g_rec_mutex_unlock(&lock);
}

void fv_report_download(const char *name, int64_t done, int64_t total)
{
    g_rec_mutex_lock(&lock);
    if (download_handler)
        download_handler(name, done, total, download_user);
    g_rec_mutex_unlock(&lock);
}
