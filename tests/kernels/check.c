/* usage: check_kernels [VARIANT [CASES [SEED [KERNEL]]]]
 *
 * VARIANT is c, avx2, neon, or the path of a CUDA module. Fails if a variant differs from C, if a
 * kernel has no variant and is not listed as needing none, or if the variant named, or that this
 * processor should have, was not the one that ran. Exits with 77 if a module finds no GPU. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct kernel {
    const char *name;
    void (*one_case)(void);
    enum fv_kernel_id id;
    size_t job_size;
    fv_kernel definition, variant;
};

static const struct kernel *checked;
static const char *gpu; /* the card's name or "emulated", when a module is checked */
static uint8_t *before[MAX_BUFFERS], *expected[MAX_BUFFERS];
static int jobs_compared, jobs_that_wrote;
static bool differed, failed;

/* Inputs are compared too, since a kernel must leave them alone. */
static void compare(int index, const uint8_t *wanted)
{
    const struct buffer *buffer = &buffers[index];
    for (size_t i = 0; i < buffer->size && !differed; i++) {
        differed = buffer->data[i] != wanted[i];
        if (differed)
            printf("byte %zu of buffer %d is %d, where C gives %d\n", i, index, buffer->data[i],
                   wanted[i]);
    }
}

static void remember_start(void)
{
    for (int i = 0; i < buffer_count; i++)
        before[i] = snapshot(buffers[i].data, buffers[i].size);
}

/* Keeps what the definition made, and puts back the bytes that it started from. */
static void remember_result(void)
{
    bool wrote = false;
    for (int i = 0; i < buffer_count; i++) {
        if (!buffers[i].output)
            compare(i, before[i]);
        wrote |= memcmp(buffers[i].data, before[i], buffers[i].size) != 0;
        expected[i] = snapshot(buffers[i].data, buffers[i].size);
        memcpy(buffers[i].data, before[i], buffers[i].size);
        free(before[i]);
    }
    jobs_that_wrote += wrote;
}

static void compare_result(void)
{
    for (int i = 0; i < buffer_count; i++) {
        if (!failed)
            compare(i, expected[i]);
        free(expected[i]);
    }
    jobs_compared++;
}

/* From the bottom up, which shows a band that spills into the next or leans on the last. */
static void run_in_bands(const void *job, int32_t rows)
{
    for (int32_t end = rows, begin; end > 0; end = begin) {
        begin = check_random(0, 1) ? 0 : check_random(0, end - 1);
        checked->variant(job, begin, end);
    }
}

void check_job(const void *job, int32_t rows)
{
    remember_start();
    checked->definition(job, 0, rows);
    remember_result();
    if (gpu)
        failed = !run_on_gpu(checked->id, job, checked->job_size, rows);
    else
        run_in_bands(job, rows);
    compare_result();
}

void check_batch(const struct fv_to_tensor_job *jobs, int32_t count)
{
    remember_start();
    for (int32_t i = 0; i < count; i++)
        checked->definition(&jobs[i], 0, jobs[i].height);
    remember_result();
    failed = !run_batch_on_gpu(jobs, count);
    compare_result();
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

static bool check_kernel(const struct kernel *kernel, bool expect_variant, int cases, uint64_t seed)
{
    checked = kernel;
    jobs_compared = jobs_that_wrote = 0;
    differed = failed = false;
    for (int i = 0; i < cases && !differed && !failed; i++) {
        begin_case(seed + i, gpu);
        kernel->one_case();
        if (differed || failed)
            printf("to repeat it, run 1 case with seed %llu\n", (unsigned long long)seed + i);
        end_case();
    }
    const bool only_c = !gpu && kernel->variant == kernel->definition;
    const char *fault = NULL;
    if (failed)
        fault = "failed";
    else if (differed)
        fault = "differs from C";
    else if (expect_variant && only_c)
        fault = "has no variant";
    else if (jobs_compared < cases || jobs_that_wrote < (cases + 1) / 2)
        fault = "was hardly run";
    printf("%-20s %s\n", kernel->name, fault ? fault : only_c ? "ok (C, in bands)" : "ok");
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
    const char *only = argc > 4 ? argv[4] : NULL;
    const struct fv_kernels plain = fv_plain_kernels(), vector = fv_vector_kernels();
    setvbuf(stdout, NULL, _IONBF, 0);
    if (strchr(wanted, '/')) {
        gpu = open_gpu(wanted);
        printf("checking the CUDA kernels (%s) against C\n", gpu);
    } else if (strcmp(vector.name, wanted) == 0) {
        printf("checking the %s kernels against C\n", vector.name);
    } else {
        printf("the %s kernels should have run, but the table holds %s\n", wanted, vector.name);
        return 1;
    }

#define WORD(kernel) #kernel " "
    const char *scalar =
        " " FV_SCALAR_GEOMETRY_KERNELS(WORD) FV_SCALAR_FILTER_KERNELS(WORD) FV_PAINT_KERNELS(WORD);
#define ROW(kernel)                                                                                \
    {#kernel,      check_##kernel, FV_KERNEL_##kernel, sizeof(struct fv_##kernel##_job),           \
     plain.kernel, vector.kernel},
    const struct kernel kernels[] = {FV_ALL_KERNELS(ROW)};
    const bool vectorised = strcmp(wanted, "c") != 0;
    int results[2] = {0};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        const bool expect_variant = vectorised && !has_word(scalar, kernels[i].name);
        if (!only || strcmp(only, kernels[i].name) == 0)
            results[check_kernel(&kernels[i], expect_variant, cases, seed)]++;
    }
    const struct kernel batch = {"to_tensors", check_to_tensors, .definition = plain.to_tensor};
    if (gpu && (!only || strcmp(only, batch.name) == 0))
        results[check_kernel(&batch, true, (cases + 3) / 4, seed)]++;
    if (gpu)
        close_gpu();
    printf("%d passed, %d failed\n", results[true], results[false]);
    return results[false] > 0 || results[true] == 0;
}
