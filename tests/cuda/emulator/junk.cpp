/* Repeatable randomness: for the order of threads, and for memory that nothing has written yet. */
#include "emulator.h"

namespace emulator
{
uint32_t random_below(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 32) * limit >> 32;
}

constexpr uint32_t junk_step = 0x9e3779b9;

/* Unchecked, since shared variables have ASan's red zones between them. */
__attribute__((no_sanitize("address", "undefined"))) void fill_with_junk(void *memory, size_t size,
                                                                         uint32_t seed)
{
    auto *words = static_cast<uint32_t *>(memory);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = seed += junk_step;
}

__attribute__((no_sanitize("address", "undefined"))) size_t
changed_since_junk(const void *memory, size_t size, uint32_t seed)
{
    const auto *words = static_cast<const uint32_t *>(memory);
    size_t changed = 0;
    for (size_t i = 0; i < size / sizeof *words; i++)
        changed += words[i] != (seed += junk_step);
    return changed * sizeof *words;
}

bool is_junk(const uint8_t *memory, size_t begin, size_t end, uint32_t seed)
{
    for (size_t i = begin; i < end; i++) {
        const uint32_t word = seed + uint32_t(i / 4 + 1) * junk_step;
        if (memory[i] != reinterpret_cast<const uint8_t *>(&word)[i % 4])
            return false;
    }
    return true;
}
} // namespace emulator
