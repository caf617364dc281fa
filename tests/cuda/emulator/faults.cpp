/* Tells what a kernel or the host did wrong, and fails on purpose as FOVEA_EMULATOR_FAIL asks. */
#include "emulator.h"

#include <csignal>
#include <cstdarg>
#include <cstdio>

namespace emulator
{
void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("emulated CUDA: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (in_kernel)
        fprintf(stderr, ", in thread (%u, %u, %u) of block (%u, %u, %u)", threadIdx.x, threadIdx.y,
                threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
    fputc('\n', stderr);
    abort();
}

static struct sigaction earlier_action;

/* Returning repeats the access, for the earlier handler or the debugger to show where it was. */
static void on_memory_fault(int number, siginfo_t *info, void *)
{
    if (in_kernel)
        fprintf(stderr,
                "emulated CUDA: thread (%u, %u, %u) of block (%u, %u, %u) touched %p, which is out "
                "of bounds, freed, not yet allocated or another device's\n",
                threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z,
                info->si_addr);
    else if (in_device_space(info->si_addr))
        fprintf(stderr,
                "emulated CUDA: the host touched device memory at %p, or a copy did so out of its "
                "stream's order\n",
                info->si_addr);
    sigaction(number, &earlier_action, nullptr);
}

void explain_memory_faults()
{
    struct sigaction action = {};
    action.sa_sigaction = on_memory_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &earlier_action);
}

/* "what" is for both devices, and "what:1" for the second. */
bool asked_to_fail(const char *what)
{
    const char *asked = getenv("FOVEA_EMULATOR_FAIL");
    const size_t length = strlen(what);
    return asked && strncmp(asked, what, length) == 0 &&
           (!asked[length] || (asked[length] == ':' && asked[length + 1] == '0' + current_device));
}

bool fails_now(const char *what, uint64_t successes)
{
    constexpr uint64_t successes_allowed = 8;
    return successes >= successes_allowed && asked_to_fail(what);
}
} // namespace emulator

#ifndef __SANITIZE_ADDRESS__
struct source_place {
    const char *file;
    uint32_t line;
};

/* Kernels are always built with -fsanitize=alignment. This saves linking UBSan for that alone. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __ubsan_handle_type_mismatch_v1_abort(void *place, void *address)
{
    const auto *source = static_cast<const source_place *>(place);
    emulator::fail("%s:%u: misaligned address %p", source->file, source->line, address);
}
#endif
