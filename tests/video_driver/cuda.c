/* Contexts and memory. */
#include "driver.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    DEVICES = 2,
    TEXTURE_ALIGNMENT = 512,
    BLOCKING_SYNC_AND_MAP_HOST = 0x0c,
};

static struct fv_gpu_queue contexts[DEVICES]; /* each with a stream for its allocations */
static GMutex lock;
static _Thread_local struct fv_gpu_queue *current;
static _Thread_local int pushes;

void driver_log(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FILE *file = fopen(g_getenv("DRIVER_LOG"), "ae");
    g_assert_nonnull(file);
    fprintf(file, "%s\n", line);
    fclose(file);
}

bool driver_lacks(const char *what)
{
    return g_strcmp0(g_getenv("DRIVER_LACKS"), what) == 0;
}

static void *find_in_emulator(const char *symbol)
{
    return dlsym(dlopen(g_getenv("FOVEA_CUDA_MODULE"), RTLD_NOW), symbol);
}

const struct fv_gpu_module *emulator(void)
{
    return find_in_emulator("fv_gpu_module");
}

/* On any other thread, an allocation fails while a model is capturing a CUDA graph. */
static void require_ready_thread(void)
{
    bool (*ignores_captures)(void) = find_in_emulator("emulator_thread_ignores_captures");
    g_assert_true(ignores_captures());
}

void must(const char *cause)
{
    if (cause)
        g_error("%s", cause);
}

struct fv_gpu_queue current_queue(CUstream stream)
{
    g_assert_cmpint(pushes, >, 0);
    return (struct fv_gpu_queue){current->device, stream ? stream : current->stream};
}

CUresult cuInit(unsigned flags)
{
    return flags != 0;
}

CUresult cuDeviceGet(CUdevice *device, int number)
{
    *device = number;
    return number < 0 || number >= DEVICES;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device G_GNUC_UNUSED)
{
    g_assert_cmpint(attribute, ==, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    *value = TEXTURE_ALIGNMENT;
    return CUDA_SUCCESS;
}

/* With a flag that the runtime may add, and that FFmpeg would not accept. */
CUresult cuDevicePrimaryCtxGetState(CUdevice device G_GNUC_UNUSED, unsigned *flags, int *active)
{
    *flags = BLOCKING_SYNC_AND_MAP_HOST;
    *active = 1;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    require_ready_thread();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!contexts[device].stream)
        must(emulator()->open(device, &contexts[device]));
    *context = (CUcontext)&contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    require_ready_thread();
    g_assert_true(pushes == 0 || current == (struct fv_gpu_queue *)context);
    pushes++;
    current = (struct fv_gpu_queue *)context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    g_assert_cmpint(pushes, >, 0);
    pushes--;
    *context = (CUcontext)current;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t size)
{
    void *allocated;
    must(emulator()->allocate(current_queue(NULL), size, &allocated));
    must(emulator()->finish(current_queue(NULL)));
    *memory = (CUdeviceptr)allocated;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr memory)
{
    must(emulator()->release(current_queue(NULL), (void *)memory));
    must(emulator()->finish(current_queue(NULL)));
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error G_GNUC_UNUSED, const char **text)
{
    *text = "an error of the mock's";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return cuGetErrorName(error, text);
}
