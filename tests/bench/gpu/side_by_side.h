/* Timing threads that each repeat one piece of work, once all of them have warmed up. */
#ifndef FOVEA_TESTS_BENCH_GPU_SIDE_BY_SIDE_H
#define FOVEA_TESTS_BENCH_GPU_SIDE_BY_SIDE_H

#include <stdint.h>

/* The calls come on the worker's own thread, and end the process if they fail. */
struct work {
    void *(*start)(const void *task); /* one thread at a time; it warms up too */
    int32_t (*step)(void *worker);    /* gives the frames that it did */
    void (*stop)(void *worker);
};

/* Frames a second, of all threads together. */
double side_by_side(const struct work *work, const void *task, int32_t threads, double seconds);

#endif
