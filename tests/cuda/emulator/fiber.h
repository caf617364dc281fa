/* Stacks that take turns on one host thread. */
#ifndef FOVEA_TESTS_EMULATOR_FIBER_H
#define FOVEA_TESTS_EMULATOR_FIBER_H

#include <cstddef>
#include <ucontext.h>

namespace emulator
{
struct fiber {
#ifdef __x86_64__
    void *stack_pointer;
#else
    ucontext_t context;
#endif
    void (*entry)();
    const void *stack;
    size_t stack_size;
};

/* It lasts for ever, and `entry` must not return. */
fiber *new_fiber(void (*entry)());

/* Returns when something switches back to `from`, which for a host thread is any zeroed fiber. */
void switch_fiber(fiber *from, fiber *to);
} // namespace emulator

#endif
