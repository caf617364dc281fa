/* Memory that is freed all at once: everything read from a pipeline file and its cards. */
#ifndef FOVEA_BASE_ARENA_H
#define FOVEA_BASE_ARENA_H

#include "base/base.h"

typedef struct fv_arena fv_arena;

fv_arena *fv_arena_new(void);
fv_arena *fv_arena_ref(fv_arena *arena);
void fv_arena_unref(fv_arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_arena, fv_arena_unref)

/* Zeroed, and never NULL. */
void *fv_arena_alloc(fv_arena *arena, size_t size);
#define FV_ARENA_NEW(arena, type, count) ((type *)fv_arena_alloc(arena, sizeof(type) * (count)))

/* Takes over text from GLib's allocator. */
const char *fv_arena_take(fv_arena *arena, char *text);

/* Calls `release` when the arena is freed. */
void fv_arena_defer(fv_arena *arena, GDestroyNotify release, void *data);

size_t fv_arena_bytes(const fv_arena *arena);

#endif
