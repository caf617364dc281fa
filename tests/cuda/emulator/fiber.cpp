#include "fiber.h"

#include "emulator.h"

#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

#ifdef __x86_64__
/* swapcontext makes a system call each time, which would be most of a kernel's cost. */
extern "C" void fv_switch_stack(void **from, void *to);
asm(R"(
    .pushsection .text
    .type fv_switch_stack, @function
fv_switch_stack:
    .irp saved, rbx, rbp, r12, r13, r14, r15
    push %\saved
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp saved, r15, r14, r13, r12, rbp, rbx
    pop %\saved
    .endr
    ret
    .popsection
)");
#endif

namespace emulator
{
constexpr size_t stack_size = 256 << 10;

static fiber *leaving, *arriving;

static void arrive([[maybe_unused]] void *fake_stack)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->stack_size);
#endif
}

static void start()
{
    arrive(nullptr);
    arriving->entry();
}

fiber *new_fiber(void (*entry)())
{
    void *pages = mmap(nullptr, guard_size + stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, guard_size, PROT_NONE) != 0)
        fail("the system has no room for another thread's stack");
    uint8_t *stack = static_cast<uint8_t *>(pages) + guard_size;
    auto *created = new fiber{{}, entry, stack, stack_size};
#ifdef __x86_64__
    /* Tops at one offset in their pages would all compete for the same few cache lines. */
    void **top = reinterpret_cast<void **>(stack + stack_size - size_t(64) * random_below(512));
    constexpr int saved_registers = 6;
    top[-2] = reinterpret_cast<void *>(start);
    created->stack_pointer = top - 2 - saved_registers;
#else
    getcontext(&created->context);
    created->context.uc_stack.ss_sp = stack;
    created->context.uc_stack.ss_size = stack_size;
    makecontext(&created->context, start, 0);
#endif
    return created;
}

void switch_fiber(fiber *from, fiber *to)
{
    leaving = from;
    arriving = to;
    void *fake_stack = nullptr;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
#endif
#ifdef __x86_64__
    fv_switch_stack(&from->stack_pointer, to->stack_pointer);
#else
    swapcontext(&from->context, &to->context);
#endif
    arrive(fake_stack);
}
} // namespace emulator
