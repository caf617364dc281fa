#include "base/arena.h"

#include <string.h>

struct deferred {
    GDestroyNotify release;
    void *data;
    const struct deferred *next;
};

struct fv_arena {
    GPtrArray *blocks;
    const struct deferred *deferred;
    size_t bytes;
};

fv_arena *fv_arena_new(void)
{
    fv_arena *arena = g_atomic_rc_box_new0(fv_arena);
    arena->blocks = g_ptr_array_new_with_free_func(g_free);
    return arena;
}

fv_arena *fv_arena_ref(fv_arena *arena)
{
    return g_atomic_rc_box_acquire(arena);
}

static void clear_arena(void *data)
{
    const fv_arena *arena = data;
    for (const struct deferred *at = arena->deferred; at; at = at->next)
        at->release(at->data);
    g_ptr_array_unref(arena->blocks);
}

void fv_arena_unref(fv_arena *arena)
{
    if (arena)
        g_atomic_rc_box_release_full(arena, clear_arena);
}

void *fv_arena_alloc(fv_arena *arena, size_t size)
{
    void *block = g_malloc0(MAX(size, 1));
    g_ptr_array_add(arena->blocks, block);
    arena->bytes += size;
    return block;
}

const char *fv_arena_take(fv_arena *arena, char *text)
{
    g_ptr_array_add(arena->blocks, text);
    arena->bytes += strlen(text);
    return text;
}

void fv_arena_defer(fv_arena *arena, GDestroyNotify release, void *data)
{
    struct deferred *deferred = FV_ARENA_NEW(arena, struct deferred, 1);
    *deferred = (struct deferred){release, data, arena->deferred};
    arena->deferred = deferred;
}

size_t fv_arena_bytes(const fv_arena *arena)
{
    return arena->bytes;
}
