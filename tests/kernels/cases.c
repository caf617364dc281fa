/* What a case is made of: seeded random numbers, and buffers between pages that can't be read. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    POOL_ALIGNMENT = 64,
};

struct buffer buffers[MAX_BUFFERS];
int buffer_count;

static uint64_t random_state;
static bool large;
static int32_t sizes_given, longest; /* which of a case's sizes is extreme, if not negative */
static enum {
    NONE_POOLED,
    SOME_POOLED,
    ALL_POOLED,
} planes;

void begin_case(uint64_t seed, bool for_gpu)
{
    random_state = seed * 0x9e3779b97f4a7c15u;
    large = for_gpu && (seed % 16 == 0 || seed % 32 == 1);
    sizes_given = 0;
    longest = for_gpu && seed % 37 == 0 && !large ? check_random(0, 3) : -1;
    if (!for_gpu || seed % 4 == 1)
        planes = NONE_POOLED;
    else
        planes = seed % 4 == 3 ? SOME_POOLED : ALL_POOLED;
}

void end_case(void)
{
    for (; buffer_count > 0; buffer_count--)
        munmap(buffers[buffer_count - 1].mapping, buffers[buffer_count - 1].mapping_size);
}

static uint32_t next_random(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33);
}

int32_t check_random(int32_t low, int32_t high)
{
    return (int32_t)(low + next_random() % ((int64_t)high - low + 1));
}

int32_t check_count(int32_t most)
{
    switch (check_random(0, 3)) {
    case 0:
        return check_random(1, fv_min(most, 5));
    case 1:
        return fv_min(most, 16 * check_random(1, 6) + check_random(-1, 1));
    default:
        return check_random(1, most);
    }
}

int32_t check_size(int32_t most)
{
    if (sizes_given++ == longest)
        return check_random(0, 1) ? FV_MAX_IMAGE_SIDE : check_random(most, FV_MAX_IMAGE_SIDE);
    if (!large)
        return check_count(longest < 0 ? most : fv_min(most, 7));
    const int32_t size = check_random(most, 5 * most);
    return check_random(0, 1) ? size : (size + 15) / 16 * 16;
}

static uint8_t *guarded(size_t size, size_t alignment, bool output)
{
    const size_t page = sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    uint8_t *mapping = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer_count == MAX_BUFFERS || mapping == MAP_FAILED ||
        mprotect(mapping + page, usable, PROT_READ | PROT_WRITE) != 0) {
        fprintf(stderr, "no room for a test buffer of %zu bytes\n", size);
        exit(2);
    }
    const size_t offset = check_random(0, 3) ? (usable - size) / alignment * alignment : 0;
    buffers[buffer_count] =
        (struct buffer){mapping, mapping + page + offset, usable + 2 * page, size, output};
    return buffers[buffer_count++].data;
}

static void fill(uint8_t *bytes, size_t size)
{
    const int32_t kind = check_random(0, 3);
    uint8_t level = 0;
    for (size_t i = 0; i < size; i++) {
        if (kind < 2 || next_random() % 97 == 0)
            level = (uint8_t)next_random();
        bytes[i] = kind == 3 ? (level & 1) * 255 : level;
    }
}

static fv_plane random_plane(int32_t width, int32_t height, int32_t channels, bool output)
{
    const bool pooled = planes == ALL_POOLED || (planes == SOME_POOLED && check_random(0, 1));
    const ptrdiff_t row = width * channels;
    const ptrdiff_t stride = pooled ? (row + POOL_ALIGNMENT - 1) / POOL_ALIGNMENT * POOL_ALIGNMENT
                                    : row + (check_random(0, 2) ? check_random(1, 37) : 0);
    const size_t size = stride * (height - 1) + row;
    uint8_t *data = guarded(size, pooled ? POOL_ALIGNMENT : 1, output);
    fill(data, size);
    return (fv_plane){data, stride, width, height, channels};
}

fv_plane check_input(int32_t width, int32_t height, int32_t channels)
{
    return random_plane(width, height, channels, false);
}

fv_plane check_output(int32_t width, int32_t height, int32_t channels)
{
    return random_plane(width, height, channels, true);
}

void *check_input_memory(size_t size)
{
    return guarded(size, sizeof(uint64_t), false);
}

void *check_output_memory(size_t size)
{
    return guarded(size, planes == ALL_POOLED ? POOL_ALIGNMENT : sizeof(uint64_t), true);
}

uint8_t *snapshot(const void *bytes, size_t size)
{
    uint8_t *copy = malloc(size);
    if (!copy)
        exit(2);
    return memcpy(copy, bytes, size);
}
