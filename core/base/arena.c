#include "base/arena.h"

#include <string.h>

struct fv_arena {
    GPtrArray *blocks;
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

static void clear_arena(void *arena)
{
    g_ptr_array_unref(((fv_arena *)arena)->blocks);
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

size_t fv_arena_bytes(const fv_arena *arena)
{
    return arena->bytes;
}
