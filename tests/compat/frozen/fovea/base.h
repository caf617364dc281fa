/* Statuses, error messages and logging: what every other header builds on.
 *
 * Ownership, everywhere: `new` and `ref` return a reference that the caller owns, as does any
 * function that fills a `T **`. Getters and callback arguments are borrowed. A call documented to
 * consume a reference does so even when it fails. `unref` and `free` accept NULL. */
#ifndef FOVEA_BASE_H
#define FOVEA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FV_BEGIN_DECLS extern "C" {
#define FV_END_DECLS }
#else
#define FV_BEGIN_DECLS
#define FV_END_DECLS
#endif

#define FV_API __attribute__((visibility("default")))
#define FV_MUST_CHECK __attribute__((warn_unused_result))
#define FV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Builds an options argument, in C; C++ sets `struct_size` itself.
 * Fields left out are zero, which always means the default:
 *     fv_image_resize(image, FV_OPTIONS(fv_resize_options, .width = 640), &small, NULL); */
#define FV_OPTIONS(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

/* Returns from the calling function unless the call gives FV_OK. */
#define FV_TRY(call)                                                                               \
    do {                                                                                           \
        const fv_status fv_tried = (call);                                                         \
        if (fv_tried != FV_OK)                                                                     \
            return fv_tried;                                                                       \
    } while (0)

FV_BEGIN_DECLS

typedef enum fv_status {
    FV_OK = 0,
    FV_SKIP = 1,     /* the packet was left out on purpose; it travels on, marked */
    FV_END = 2,      /* there is no more, or the stream is stopping */
    FV_TIMEOUT = 3,  /* the wait ran out; trying again is safe */
    FV_BAD_DATA = 4, /* this picture or packet is at fault; the next one may be fine */
    FV_INVALID = 5,  /* an argument or a pipeline file is wrong */
    FV_FAILED = 6,   /* anything else: a full disk, a missing library, no memory */
} fv_status;

/* Timeouts are seconds. Zero only looks. */
#define FV_FOREVER (-1.0)

typedef void (*fv_release_fn)(void *owner);

/* "major.minor.patch" of the library that is running. */
FV_API const char *fv_version(void);

/* The path of something that is installed with Fovea, such as "pipelines". Release it with
 * fv_free(). */
FV_API char *fv_data_path(const char *name);

/* The same for a file in Fovea's folder of modules, such as "outputs/mqtt.so". */
FV_API char *fv_module_path(const char *name);

/* Loads a shared library for good, and gives the address of one of its symbols. FV_FAILED if it
 * does not load, FV_INVALID if it lacks the symbol. */
FV_API FV_MUST_CHECK fv_status fv_load_symbol(const char *library, const char *symbol,
                                              void **address);

/* Frees text that the library handed over as `char *`. */
FV_API void fv_free(void *memory);

/* Why this thread's last call gave FV_TIMEOUT or worse. Valid until the thread's next failure. */
FV_API const char *fv_error_message(void);

/* Records the cause for fv_error_message(), with passwords hidden and control characters
 * escaped, and returns `status`. The arguments may include fv_error_message() itself, to add
 * context to it. */
FV_API fv_status fv_fail(fv_status status, const char *format, ...) FV_PRINTF(2);

typedef enum fv_log_level {
    FV_LOG_DEBUG = 0,
    FV_LOG_INFO = 1,
    FV_LOG_WARNING = 2,
    FV_LOG_ERROR = 3,
} fv_log_level;

/* The library prints nothing by itself. Handlers are for the whole process, and are called one
 * at a time from any thread; NULL removes one. `total` is 0 while a download's size is unknown,
 * and equals `done` in its last call. */
typedef void (*fv_log_fn)(fv_log_level level, const char *message, void *user);
typedef void (*fv_download_fn)(const char *name, int64_t done, int64_t total, void *user);
FV_API void fv_set_log_handler(fv_log_fn handler, void *user);
FV_API void fv_set_download_handler(fv_download_fn handler, void *user);

/* A message is one line: passwords are hidden, and control characters escaped. */
FV_API void fv_log(fv_log_level level, const char *format, ...) FV_PRINTF(2);

/* The same, unless the process has already logged that very message this way. */
FV_API void fv_log_once(fv_log_level level, const char *format, ...) FV_PRINTF(2);

/* A copy in which line breaks and whatever else could drive a terminal are written as \n or \x1b.
 * Release it with fv_free(). */
FV_API char *fv_escape_controls(const char *text);

/* How many cores Fovea spreads work over: FOVEA_THREADS, or else all that it may run on. */
FV_API int32_t fv_thread_count(void);

FV_END_DECLS

#endif
