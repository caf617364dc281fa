/* usage: check_module MODULE
 *
 * Checks what a CUDA module promises beside its kernels: transfers of any shape, the order of
 * queues, use from many threads, and errors. Exits with 77 if the module finds no GPU. */
#include "data/gpu_module.h"
#include "kernels/table/table.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_SKIPPED = 77,
    MEGABYTE = 1 << 20,
};

static const struct fv_gpu_module *module;
static int32_t device_count;

#define EXPECT(condition) must((condition) ? NULL : "expected " #condition, __LINE__)
#define MUST(call) must(call, __LINE__)

static void must(const char *cause, int line)
{
    if (cause) {
        printf("line %d: %s\n", line, cause);
        exit(1);
    }
}

static bool says(const char *cause, const char *words)
{
    return cause && strstr(cause, words);
}

static struct fv_gpu_queue open_queue(int32_t number)
{
    struct fv_gpu_queue queue;
    MUST(module->open(number % device_count, &queue));
    return queue;
}

static size_t size_of(fv_plane plane)
{
    return plane.stride * plane.height;
}

static fv_plane on_host(fv_plane shape, uint32_t seed)
{
    shape.data = malloc(size_of(shape));
    EXPECT(shape.data);
    for (size_t i = 0; i < size_of(shape); i++)
        shape.data[i] = (uint8_t)((i + seed) * 2654435761u >> 19);
    return shape;
}

static fv_plane on_device(struct fv_gpu_queue queue, fv_plane shape, int32_t row_gap)
{
    void *memory;
    shape.stride = shape.width * shape.channels + row_gap;
    MUST(module->allocate(queue, size_of(shape), &memory));
    shape.data = memory;
    return shape;
}

/* Up, across and down again, which must leave the gaps between the host's rows alone. */
static void round_trip(struct fv_gpu_queue queue, const fv_plane *shapes, int32_t count,
                       uint32_t seed)
{
    fv_plane sent[3], first[3], second[3], received[3];
    for (int32_t i = 0; i < count; i++) {
        sent[i] = on_host(shapes[i], seed + i);
        received[i] = on_host(shapes[i], ~seed);
        first[i] = on_device(queue, shapes[i], 0);
        second[i] = on_device(queue, shapes[i], 24);
    }
    MUST(module->upload(queue, sent, first, count));
    MUST(module->copy(queue, first, second, count));
    MUST(module->download(queue, second, received, count));
    for (int32_t i = 0; i < count; i++) {
        const fv_plane expected = on_host(shapes[i], ~seed);
        for (int32_t y = 0; y < expected.height; y++)
            memcpy(fv_row(&expected, y), fv_row(&sent[i], y), expected.width * expected.channels);
        EXPECT(memcmp(expected.data, received[i].data, size_of(expected)) == 0);
        MUST(module->release(queue, first[i].data));
        MUST(module->release(queue, second[i].data));
        free(expected.data);
        free(sent[i].data);
        free(received[i].data);
    }
}

static const fv_plane small[] = {{NULL, 131, 41, 23, 3}, {NULL, 42, 21, 12, 2}, {NULL, 1, 1, 1, 1}};

static void planes_of_any_size(void)
{
    const fv_plane frame_4k[] = {{NULL, 3904, 3840, 2160, 1}, {NULL, 3840, 1920, 1080, 2}};
    const fv_plane long_rows[] = {small[0], {NULL, 9 * MEGABYTE + 7, 3 * MEGABYTE, 2, 3}, small[1]};
    const struct fv_gpu_queue queue = open_queue(1);
    round_trip(queue, small, 3, 1);
    round_trip(queue, frame_4k, 2, 2);
    round_trip(queue, long_rows, 3, 3);
    MUST(module->close(queue));
}

static void fill(struct fv_gpu_queue queue, fv_plane target, uint8_t level)
{
    const struct fv_fill_job job = {target, level};
    MUST(module->launch(queue, FV_KERNEL_fill, &job, target.height));
}

static uint8_t first_byte(struct fv_gpu_queue queue, fv_plane plane)
{
    uint8_t byte = 0;
    const fv_plane from = {plane.data, 1, 1, 1, 1}, to = {&byte, 1, 1, 1, 1};
    MUST(module->download(queue, &from, &to, 1));
    return byte;
}

/* More than there are pinned buffers, from one host byte that changes at once. */
static void uploads_without_waiting(void)
{
    enum {
        COUNT = 50
    };
    const struct fv_gpu_queue queue = open_queue(0);
    fv_plane targets[COUNT];
    uint8_t level;
    const fv_plane source = {&level, 1, 1, 1, 1};
    for (int i = 0; i < COUNT; i++) {
        level = i;
        targets[i] = on_device(queue, source, 0);
        MUST(module->upload(queue, &source, &targets[i], 1));
    }
    for (int i = 0; i < COUNT; i++) {
        EXPECT(first_byte(queue, targets[i]) == i);
        MUST(module->release(queue, targets[i].data));
    }
    MUST(module->close(queue));
}

static void queues_in_order(void)
{
    const struct fv_gpu_queue writer = open_queue(1), reader = open_queue(1), far = open_queue(0);
    const fv_plane plane = on_device(writer, small[0], 0);
    fill(writer, plane, 1);
    MUST(module->follow(reader, writer));
    EXPECT(first_byte(reader, plane) == 1);

    fill(writer, plane, 2);
    MUST(module->finish(writer));
    EXPECT(first_byte(reader, plane) == 2);

    fill(writer, plane, 3);
    MUST(module->follow(far, writer));
    MUST(module->finish(far));
    EXPECT(first_byte(reader, plane) == 3);

    MUST(module->release(writer, plane.data));
    MUST(module->close(writer));
    MUST(module->close(reader));
    MUST(module->close(far));
}

static void *keep_busy(void *queue)
{
    for (uint32_t round = 0; round < 20; round++)
        round_trip(*(struct fv_gpu_queue *)queue, small, 3, (uint32_t)pthread_self() + round);
    return NULL;
}

/* More threads than pinned buffers, on queues that they share and that another thread opened. */
static void many_threads(void)
{
    enum {
        QUEUES = 6,
        THREADS = 40
    };
    struct fv_gpu_queue queues[QUEUES];
    pthread_t threads[THREADS];
    for (int i = 0; i < QUEUES; i++)
        queues[i] = open_queue(i);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, keep_busy, &queues[i % QUEUES]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < QUEUES; i++)
        MUST(module->close(queues[i]));
}

static void errors_leave_it_usable(void)
{
    struct fv_gpu_queue queue;
    struct fv_gpu_properties card;
    EXPECT(says(module->open(device_count, &queue), "there is no cuda:"));
    EXPECT(says(module->describe(-1, &card), "there is no cuda:"));
    queue = open_queue(0);
    void *memory;
    EXPECT(says(module->allocate(queue, (size_t)1 << 42, &memory), "out of memory"));
    EXPECT(says(module->launch(queue, -1, NULL, 1), "no kernel"));
    round_trip(queue, small, 3, 4);
    MUST(module->close(queue));
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    module = library ? dlsym(library, "fv_gpu_module") : NULL;
    if (!module) {
        printf("%s is no CUDA module: %s\n", argv[1], dlerror());
        return 1;
    }
    const char *cause = module->count(&device_count);
    if (cause) {
        printf("SKIPPED, the module was not checked on a GPU: %s\n", cause);
        return EXIT_SKIPPED;
    }
    struct fv_gpu_properties card;
    MUST(module->describe(0, &card));
    printf("checking the CUDA module (%s)\n", card.emulated ? "emulated" : card.name);

#define RUN(check) check(), printf("%-24s ok\n", #check)
    RUN(planes_of_any_size);
    RUN(uploads_without_waiting);
    RUN(queues_in_order);
    RUN(many_threads);
    RUN(errors_leave_it_usable);
    return 0;
}
