/* Helpers for all of core. */
#ifndef FOVEA_BASE_BASE_H
#define FOVEA_BASE_BASE_H

#include <fovea/base.h>

#include <glib.h>

/* Copies a caller's struct that starts with its own size into ours, which may be newer or older.
 * Fields that the caller does not know become zero, and so does all of it for NULL. */
FV_MUST_CHECK fv_status fv_copy_sized(void *ours, size_t our_size, const void *theirs);

static inline void *fv_item_at(const GPtrArray *items, size_t index)
{
    return items && index < items->len ? items->pdata[index] : NULL;
}

/* A set that owns its text. */
GHashTable *fv_text_set_new(void);

/* A timeout in seconds as a moment on GLib's monotonic clock, for fv_wait_until(). */
int64_t fv_deadline(double timeout);

/* Waits on `changed`. False, without waiting, once the deadline has passed. */
bool fv_wait_until(GCond *changed, GMutex *lock, int64_t deadline);

/* From now on, fv_redact() hides this text; or the passwords in it, which it could not find for
 * sure within a longer text. */
void fv_remember_secret(const char *secret);
void fv_remember_url(const char *address);
void fv_remember_launch_line(const char *as_written, const char *escaped);

/* For a process that reads files without end and runs none of them, as a fuzzer does. */
void fv_forget_secrets(void);

/* A copy of `text` without secrets or the passwords of addresses. */
char *fv_redact(const char *text);

/* The same for GStreamer's properties, such as user-pw=x. */
char *fv_redact_properties(const char *text);

/* fv_redact() and fv_escape_controls(). The second keeps the lines of a report that `text` quotes
 * from fv_error_message(). */
char *fv_clean_line(const char *text);
char *fv_clean_message(const char *text);

/* Like fv_fail(), for several lines, of which each has been through fv_clean_line(). */
fv_status fv_fail_with_lines(fv_status status, const char *lines);

void fv_report_download(const char *name, int64_t done, int64_t total);

#endif
