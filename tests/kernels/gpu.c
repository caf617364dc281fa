/* Runs a case's job through a CUDA module, real or emulated. */
#include "harness.h"

#include "data/gpu_module.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEVICE_ALIGNMENT = 256,
    GUARD_SIZE = DEVICE_ALIGNMENT,
    GUARD_BYTE = 0xa5,
    JOBS_PER_LAUNCH = 32, /* of the fused pass, at the least */
};

/* A buffer on the device, as misaligned as it is on the host. An output has guard bytes around it.
 * An input ends with its allocation, where ASan or compute-sanitizer sees a read too many. */
struct mirror {
    uint8_t *memory;
    size_t before, size;
};

static const struct fv_gpu_module *module;
static struct fv_gpu_queue queue;
static uint64_t (*emulated_launches)(void);
static struct mirror mirrors[MAX_BUFFERS];

static void must(const char *cause)
{
    if (cause) {
        printf("%s\n", cause);
        exit(1);
    }
}

const char *open_gpu(const char *module_path)
{
    void *library = dlopen(module_path, RTLD_NOW | RTLD_LOCAL);
    module = library ? dlsym(library, "fv_gpu_module") : NULL;
    if (!module) {
        printf("%s is no CUDA module: %s\n", module_path, dlerror());
        exit(1);
    }
    int32_t devices;
    const char *cause = module->count(&devices);
    if (cause) {
        printf("SKIPPED, no kernel was checked on a GPU: %s\n", cause);
        exit(EXIT_SKIPPED);
    }
    static struct fv_gpu_properties card;
    must(module->describe(0, &card));
    /* The second, since a thread is on the first even if the module forgets to select one. */
    must(module->open(card.emulated ? 1 : 0, &queue));
    if (!card.emulated)
        return card.name;
    emulated_launches = dlsym(library, "fv_emulated_launches");
    must(emulated_launches ? NULL : "the emulator does not count its launches");
    return "emulated";
}

void close_gpu(void)
{
    must(module->finish(queue));
    must(module->close(queue));
}

static fv_plane as_row(uint8_t *bytes, size_t size)
{
    return (fv_plane){bytes, (ptrdiff_t)size, (int32_t)size, 1, 1};
}

static uint8_t *guard_bytes(size_t size)
{
    uint8_t *bytes = malloc(size);
    if (!bytes)
        exit(2);
    return memset(bytes, GUARD_BYTE, size);
}

static void upload_buffers(void)
{
    for (int i = 0; i < buffer_count; i++) {
        const struct buffer *buffer = &buffers[i];
        const size_t guard = buffer->output ? GUARD_SIZE : 0;
        const size_t before = guard + (uintptr_t)buffer->data % DEVICE_ALIGNMENT;
        const size_t size = before + buffer->size + guard;
        void *memory;
        must(module->allocate(queue, size, &memory));
        mirrors[i] = (struct mirror){memory, before, size};

        const fv_plane host = as_row(guard_bytes(size), size), device = as_row(memory, size);
        memcpy(host.data + before, buffer->data, buffer->size);
        must(module->upload(queue, &host, &device, 1));
        free(host.data);
    }
}

static bool is_guard(const uint8_t *bytes, size_t begin, size_t end)
{
    while (begin < end && bytes[begin] == GUARD_BYTE)
        begin++;
    return begin == end;
}

static bool download_buffers(void)
{
    bool intact = true;
    for (int i = 0; i < buffer_count; i++) {
        const struct mirror *mirror = &mirrors[i];
        const fv_plane host = as_row(guard_bytes(mirror->size), mirror->size);
        const fv_plane device = as_row(mirror->memory, mirror->size);
        must(module->download(queue, &device, &host, 1));
        must(module->release(queue, mirror->memory));
        memcpy(buffers[i].data, host.data + mirror->before, buffers[i].size);
        if (!is_guard(host.data, 0, mirror->before) ||
            !is_guard(host.data, mirror->before + buffers[i].size, mirror->size)) {
            printf("bytes beside buffer %d were written\n", i);
            intact = false;
        }
        free(host.data);
    }
    return intact;
}

/* A copy of a job, in which every pointer into a buffer points into its mirror. */
static void *on_device(const void *job, size_t size)
{
    uint8_t *copy = snapshot(job, size);
    for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
        uintptr_t word;
        memcpy(&word, copy + at, sizeof word);
        for (int i = 0; i < buffer_count; i++) {
            const size_t offset = word - (uintptr_t)buffers[i].data;
            if (offset < buffers[i].size) {
                const uint8_t *moved = mirrors[i].memory + mirrors[i].before + offset;
                memcpy(copy + at, &moved, sizeof moved);
            }
        }
    }
    return copy;
}

/* Spoils the job first, since a launcher must be done with it when it returns. */
static bool collect(const char *cause, void *job, size_t job_size)
{
    explicit_bzero(job, job_size);
    free(job);
    if (cause)
        printf("%s\n", cause);
    return download_buffers() && !cause;
}

bool run_on_gpu(enum fv_kernel_id kernel, const void *job, size_t job_size, int32_t rows)
{
    upload_buffers();
    void *moved = on_device(job, job_size);
    return collect(module->launch(queue, kernel, moved, rows), moved, job_size);
}

bool run_batch_on_gpu(const struct fv_to_tensor_job *jobs, int32_t count)
{
    upload_buffers();
    const size_t size = count * sizeof *jobs;
    void *moved = on_device(jobs, size);
    const uint64_t earlier = emulated_launches ? emulated_launches() : 0;
    if (!collect(module->to_tensors(queue, moved, count), moved, size))
        return false;
    const int launches = emulated_launches ? (int)(emulated_launches() - earlier) : 1;
    const bool fused = launches <= (count + JOBS_PER_LAUNCH - 1) / JOBS_PER_LAUNCH;
    if (!fused)
        printf("a batch of %d took %d launches\n", count, launches);
    return fused;
}
