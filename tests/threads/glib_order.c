/* Tells ThreadSanitizer what GLib orders. GLib's locks are futexes and its counts are atomics, in
 * code that is not instrumented, so without this everything that they guard would look like a race.
 *
 * Linked into a program, these take the place of GLib's functions for every library in it, and so
 * also show how GStreamer's queues hand packets from thread to thread. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#pragma GCC visibility push(default)

#define REAL(function)                                                                             \
    ({                                                                                             \
        static __typeof__(function) *found;                                                        \
        if (!__atomic_load_n(&found, __ATOMIC_RELAXED))                                            \
            __atomic_store_n(&found, dlsym(RTLD_NEXT, #function), __ATOMIC_RELAXED);               \
        __atomic_load_n(&found, __ATOMIC_RELAXED);                                                 \
    })

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex)
{
    const gboolean taken = REAL(g_mutex_trylock)(mutex);
    if (taken)
        __tsan_acquire(mutex);
    return taken;
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    __tsan_release(mutex);
    const gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return signalled;
}

gboolean(g_once_init_enter)(volatile void *location)
{
    const gboolean first = REAL(g_once_init_enter)(location);
    __tsan_acquire((void *)location);
    return first;
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

struct first_call {
    GOnce *once;
    GThreadFunc function;
    void *argument;
};

static void *call_and_publish(void *data)
{
    const struct first_call *call = data;
    void *result = call->function(call->argument);
    __tsan_release((void *)&call->once->status);
    return result;
}

gpointer g_once_impl(GOnce *once, GThreadFunc func, gpointer arg)
{
    void *result = REAL(g_once_impl)(once, call_and_publish, &(struct first_call){once, func, arg});
    __tsan_acquire((void *)&once->status);
    return result;
}

static _Thread_local GDestroyNotify clear_box;

static void clear_after_the_other_owners(void *box)
{
    __tsan_acquire(box);
    if (clear_box)
        clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func)
{
    __tsan_release(mem_block);
    clear_box = clear_func;
    REAL(g_atomic_rc_box_release_full)(mem_block, clear_after_the_other_owners);
}

void g_atomic_rc_box_release(gpointer mem_block)
{
    g_atomic_rc_box_release_full(mem_block, NULL);
}

/* One that is not interned is a box and no more. */
void g_ref_string_release(char *str)
{
    g_atomic_rc_box_release(str);
}

/* For GLib's own bookkeeping, which it guards with locks that it calls directly. */
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
#define UNWATCHED(statement)                                                                       \
    do {                                                                                           \
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);                                             \
        statement;                                                                                 \
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);                                               \
    } while (0)

/* A pool's work comes after its push, and before the pool is freed. */
struct work {
    GFunc function;
    void *user;
};

static void work_after_the_push(void *task, void *data)
{
    __tsan_acquire(task);
    const struct work *work = data;
    work->function(task, work->user);
    __tsan_release(data);
}

GThreadPool *g_thread_pool_new(GFunc func, gpointer user_data, gint max_threads, gboolean exclusive,
                               GError **error)
{
    void *work = g_memdup2(&(struct work){func, user_data}, sizeof(struct work));
    GThreadPool *pool;
    UNWATCHED(
        pool = REAL(g_thread_pool_new)(work_after_the_push, work, max_threads, exclusive, error));
    return pool;
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer data, GError **error)
{
    __tsan_release(data);
    gboolean pushed;
    UNWATCHED(pushed = REAL(g_thread_pool_push)(pool, data, error));
    return pushed;
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait_)
{
    void *work;
    UNWATCHED(work = pool->user_data);
    UNWATCHED(REAL(g_thread_pool_free)(pool, immediate, wait_));
    if (wait_) {
        __tsan_acquire(work);
        g_free(work);
    }
}
