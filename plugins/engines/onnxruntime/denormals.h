/* Denormal numbers take an Intel processor a hundred times as long, and mean nothing to a network.
 * Two layers of PP-OCR's detector have so many that they take most of its time. */
#ifndef FOVEA_ENGINES_DENORMALS_H
#define FOVEA_ENGINES_DENORMALS_H

#include <glib.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

typedef unsigned denormal_mode;

/* This thread takes them for 0, until the g_auto() that holds the result goes out of scope. */
static inline denormal_mode denormals_flush(void)
{
#ifdef __x86_64__
    const denormal_mode before = _mm_getcsr();
    _mm_setcsr(before | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return before;
#else
    return 0;
#endif
}

static inline void denormals_restore(const denormal_mode *mode G_GNUC_UNUSED)
{
#ifdef __x86_64__
    _mm_setcsr(*mode);
#endif
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(denormal_mode, denormals_restore)

#endif
