/* usage: check_kernels [VARIANT [CASES [SEED]]]
 *
 * Fails if a variant differs from C, if a kernel has no variant and is not listed as needing none,
 * or if the variant named, or that this processor should have, was not the one that ran. */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_BUFFERS = 16,
};

struct buffer {
    uint8_t *mapping, *data;
    size_t mapping_size, size;
    bool output;
};

static struct buffer buffers[MAX_BUFFERS];
static int buffer_count;
static uint64_t random_state;
static fv_kernel definition, variant;
static int jobs_compared, jobs_that_wrote;
static bool differed;

static uint32_t next_random(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(random_state >> 33);
}

int32_t check_random(int32_t low, int32_t high)
{
    return (int32_t)(low + next_random() % ((int64_t)high - low + 1));
}

int32_t check_size(int32_t most)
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
    const ptrdiff_t stride = width * channels + (check_random(0, 2) ? check_random(1, 37) : 0);
    const size_t size = stride * (height - 1) + width * channels;
    uint8_t *data = guarded(size, 1, output);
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
    return guarded(size, sizeof(uint64_t), true);
}

static uint8_t *snapshot(const struct buffer *buffer)
{
    uint8_t *copy = malloc(buffer->size);
    if (!copy)
        exit(2);
    return memcpy(copy, buffer->data, buffer->size);
}

/* Inputs are compared too, since a kernel must leave them alone. */
static void compare(int index, const uint8_t *expected)
{
    const struct buffer *buffer = &buffers[index];
    for (size_t i = 0; i < buffer->size && !differed; i++) {
        differed = buffer->data[i] != expected[i];
        if (differed)
            printf("byte %zu of buffer %d is %d, where C gives %d\n", i, index, buffer->data[i],
                   expected[i]);
    }
}

void check_job(const void *job, int32_t rows)
{
    const int count = buffer_count;
    uint8_t *before[MAX_BUFFERS], *expected[MAX_BUFFERS];
    for (int i = 0; i < count; i++)
        before[i] = snapshot(&buffers[i]);
    definition(job, 0, rows);

    bool wrote = false;
    for (int i = 0; i < count; i++) {
        if (!buffers[i].output)
            compare(i, before[i]);
        wrote |= memcmp(buffers[i].data, before[i], buffers[i].size) != 0;
        expected[i] = snapshot(&buffers[i]);
        memcpy(buffers[i].data, before[i], buffers[i].size);
    }
    /* From the bottom up, which shows a band that spills into the next or leans on the last. */
    for (int32_t end = rows, begin; end > 0; end = begin) {
        begin = check_random(0, 1) ? 0 : check_random(0, end - 1);
        variant(job, begin, end);
    }
    for (int i = 0; i < count; i++) {
        compare(i, expected[i]);
        free(before[i]);
        free(expected[i]);
    }
    jobs_compared++;
    jobs_that_wrote += wrote;
}

static bool has_word(const char *words, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at += length) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

static bool check_kernel(const char *name, void (*one_case)(void), bool expect_variant, int cases,
                         uint64_t seed)
{
    jobs_compared = jobs_that_wrote = 0;
    differed = false;
    for (int i = 0; i < cases && !differed; i++) {
        random_state = (seed + i) * 0x9e3779b97f4a7c15u;
        one_case();
        if (differed)
            printf("to repeat it, run 1 case with seed %llu\n", (unsigned long long)seed + i);
        for (; buffer_count > 0; buffer_count--)
            munmap(buffers[buffer_count - 1].mapping, buffers[buffer_count - 1].mapping_size);
    }
    const char *fault = NULL;
    if (differed)
        fault = "differs from C";
    else if (expect_variant && variant == definition)
        fault = "has no variant";
    else if (jobs_compared < cases || jobs_that_wrote < (cases + 1) / 2)
        fault = "was hardly run";
    printf("%-20s %s\n", name, fault ? fault : variant == definition ? "ok (C, in bands)" : "ok");
    return !fault;
}

/* Asked of the processor directly, so that a fault in choosing the table can't hide itself. */
static const char *variant_of_this_processor(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? "avx2" : "c";
#elif defined(__aarch64__)
    return "neon";
#else
    return "c";
#endif
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : variant_of_this_processor();
    const int cases = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 400;
    const uint64_t seed = argc > 3 ? strtoull(argv[3], NULL, 10) : 1;
    const struct fv_kernels plain = fv_plain_kernels(), vector = fv_vector_kernels();
    setvbuf(stdout, NULL, _IONBF, 0);
    if (strcmp(vector.name, wanted) != 0) {
        printf("the %s kernels should have run, but the table holds %s\n", wanted, vector.name);
        return 1;
    }
    printf("checking the %s kernels against C\n", vector.name);

#define WORD(kernel) #kernel " "
    const char *scalar = " " FV_SCALAR_GEOMETRY_KERNELS(WORD) FV_SCALAR_FILTER_KERNELS(WORD);
    const bool vectorised = strcmp(wanted, "c") != 0;
    int results[2] = {0};
#define CHECK(kernel)                                                                              \
    definition = plain.kernel;                                                                     \
    variant = vector.kernel;                                                                       \
    results[check_kernel(#kernel, check_##kernel, vectorised && !has_word(scalar, #kernel), cases, \
                         seed)]++;
    FV_ALL_KERNELS(CHECK)
    printf("%d passed, %d failed\n", results[true], results[false]);
    return results[false] > 0;
}
