#include "graph/build.h"

void fv_device_check(fv_report *report, const fv_value *device)
{
    if (!device || g_strv_contains(FV_CHOICES("auto", "cpu"), device->text))
        return;
    if (g_regex_match_simple("^cuda(:[0-9]{1,3})?$", device->text, G_REGEX_RAW, 0))
        fv_report_error(report, device->place, "this build has no CUDA support; use auto or cpu");
    else
        fv_report_error(report, device->place, "'%s' is no device; use auto, cpu, cuda or cuda:N",
                        device->text);
}
