#include "kernels/table/table.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct fv_kernels chosen;

struct fv_kernels fv_plain_kernels(void)
{
    struct fv_kernels kernels = {.name = "c"};
    fv_install_geometry_c(&kernels);
    fv_install_filter_c(&kernels);
    fv_install_paint_c(&kernels);
    return kernels;
}

struct fv_kernels fv_vector_kernels(void)
{
    struct fv_kernels kernels = fv_plain_kernels();
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) {
        kernels.name = "avx2";
        fv_install_geometry_avx2(&kernels);
        fv_install_filter_avx2(&kernels);
    }
#elif defined(__aarch64__)
    kernels.name = "neon";
    fv_install_geometry_neon(&kernels);
    fv_install_filter_neon(&kernels);
#endif
    return kernels;
}

static void choose(void)
{
    const char *asked = getenv("FOVEA_KERNELS");
    chosen = asked && strcmp(asked, "c") == 0 ? fv_plain_kernels() : fv_vector_kernels();
}

const struct fv_kernels *fv_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return &chosen;
}
