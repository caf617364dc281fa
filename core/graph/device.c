#include "graph/build.h"

#include <string.h>

void fv_device_read(fv_report *report, const fv_value *value, struct fv_device_choice *choice)
{
    if (!value)
        return;
    const char *text = value->text;
    struct fv_device_choice read = {.place = value->place};
    if (strcmp(text, "cpu") == 0) {
        read.kind = FV_DEVICE_CPU;
    } else if (g_regex_match_simple("^cuda(:[0-9]{1,3})?\\z", text, G_REGEX_RAW, 0)) {
        read.kind = FV_DEVICE_CUDA;
        read.number =
            strchr(text, ':') ? (int32_t)g_ascii_strtoll(strchr(text, ':') + 1, NULL, 10) : 0;
    } else if (strcmp(text, "auto") != 0) {
        fv_report_error(report, value->place, "'%s' is no device; use auto, cpu, cuda or cuda:N",
                        text);
    }
    read.forced = choice->forced;
    read.check_only = choice->check_only;
    /* What its author kept off the GPU stays off it. */
    if (!choice->forced || read.kind == FV_DEVICE_CPU)
        *choice = read;
}

int32_t fv_device_resolve(fv_report *report, struct fv_device_choice choice)
{
    const struct fv_gpu_module *module;
    if (choice.kind == FV_DEVICE_CPU)
        return FV_CPU;
    if (fv_gpu_find(choice.number, &module) == FV_OK)
        return choice.number;
    if (choice.kind == FV_DEVICE_AUTO)
        return FV_CPU;
    /* A file may be written on a laptop for a machine that has a GPU. */
    (choice.check_only ? fv_report_warning : fv_report_error)(
        report, choice.place, "cuda:%d cannot be used here: %s; 'auto' falls back to the CPU",
        choice.number, fv_error_message());
    return choice.number;
}
