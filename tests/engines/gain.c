/* An engine whose model is a text file with one number, by which it multiplies an 8x8 image. With
 * the number 0 it forgets its output, and on a GPU it gives its input back where that is. */
#include <fovea/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNT = 3 * 8 * 8,
};

static const fv_tensor tensors[] = {
    {.name = "image", .dtype = FV_FLOAT32, .rank = 4, .shape = {1, 3, 8, 8}},
    {.name = "out", .dtype = FV_FLOAT32, .rank = 4, .shape = {1, 3, 8, 8}},
};

static fv_status load(const char *path, const fv_engine_options *options, void **model,
                      fv_signature *signature)
{
    char line[32] = "", *end;
    FILE *file = fopen(path, "r");
    const bool read = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    float *gain = *model = malloc(sizeof *gain);
    *gain = strtof(line, &end);
    if (!read || end == line)
        return fv_fail(FV_FAILED, "%s holds no number", path);
    *signature = (fv_signature){&tensors[0], &tensors[1], 1, 1, options->device != FV_CPU};
    return FV_OK;
}

static fv_status begin(void *model, void **run)
{
    (void)model;
    *run = malloc(COUNT * sizeof(float));
    return *run ? FV_OK : fv_fail(FV_FAILED, "out of memory");
}

static fv_status execute(void *model, void *run, const fv_tensor *inputs, fv_tensor *outputs)
{
    const float gain = *(float *)model;
    outputs[0].queue = inputs[0].queue;
    outputs[0].data = inputs[0].queue ? inputs[0].data : gain != 0 ? run : NULL;
    for (size_t i = 0; i < COUNT && !inputs[0].queue; i++)
        ((float *)run)[i] = gain * ((const float *)inputs[0].data)[i];
    return FV_OK;
}

static void end(void *model, void *run)
{
    (void)model;
    free(run);
}

static fv_status probe(const fv_engine_options *options, char **detail)
{
    (void)options;
    *detail = strdup("version 1");
    return FV_OK;
}

FV_ENGINE(.name = "gain", .help = "Multiplies", .suffixes = FV_CHOICES(".gain"), .uses_gpu = true,
          .probe = probe, .load = load, .unload = free, .begin = begin, .run = execute, .end = end);
